package depfiles

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/download"
	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

// An install is a command that installs Python packages.
type install struct {
	deploy.Command
	// inline holds what the command names itself.
	inline list
	// files are its requirements files, and folders the project's own packages.
	files, folders []string
	constraints    []include
	// isolated is set when it makes an environment of its own, as pipx does.
	isolated bool
}

func (in install) isDev() bool { return in.Stage == deploy.Develop }

// buildsImage reports whether the command fills the image that the project runs in.
func (in install) buildsImage() bool {
	name := strings.ToLower(path.Base(in.Origin))
	return !in.isDev() && (strings.Contains(name, "dockerfile") || strings.Contains(name, "containerfile"))
}

// valuedOptions are the installers' options that take a value.
const valuedOptions = `-r --requirement --requirements -c --constraint --constraints --override --overrides -b --build-constraint --build-constraints -e --editable
	-t --target --prefix --root --src -i --index-url --extra-index-url --index --default-index --index-strategy -f --find-links --trusted-host --platform
	--python-version --python-platform --implementation --abi --no-binary --only-binary --progress-bar --cache-dir --log --proxy --retries --timeout
	--default-timeout --cert --client-cert --exists-action --upgrade-strategy --use-feature --use-deprecated --report -C --config-settings --global-option
	--install-option --root-user-action -p --python -d --dest -w --wheel-dir --group -G --extra --link-mode --resolution --prerelease --exclude-newer
	--keyring-provider --torch-backend -P --upgrade-package --reinstall-package --with --with-requirements --from --spec --pip-args --suffix
	--directory --project --package --source --categories --optional --env-file`

var (
	pipProgram    = regexp.MustCompile(`^(pip|easy_install)[-\d.]*$`)
	pythonProgram = regexp.MustCompile(`^(py|python|pypy)[\d.]*$|^\$`)
	// toolAtVersion matches how uv and Poetry spell a pin.
	toolAtVersion = regexp.MustCompile(`^([\w.\[\],-]+)@(\d[\w.]*)$`)
)

// installArguments returns a command's arguments, with only the requirements left
// as operands. ok is false for a command that installs no Python package.
func installArguments(words []string) (args lockfile.Arguments, isolated, ok bool) {
	program := deploy.Command{Args: words}.Program()
	if at := slices.Index(words, "-m"); at > 0 && at+1 < len(words) && pythonProgram.MatchString(program) {
		program, words = words[at+1], words[at+1:]
	}
	if !pipProgram.MatchString(program) && !slices.Contains([]string{"uv", "uvx", "pipx", "pip-sync", "poetry", "pdm", "pipenv", "rye"}, program) {
		return args, false, false
	}
	args = lockfile.ParseArguments(words[1:], valuedOptions)
	keep := func(subcommands ...string) bool {
		operands, found := args.After(subcommands...)
		if found {
			args.Operands = operands
		}
		return found
	}
	switch {
	case program == "pip-sync", program == "uv" && keep("pip sync"):
		args.Options["-r"], args.Operands = append(args.Options["-r"], args.Operands...), nil
	case program == "uvx", program == "uv" && keep("tool run", "tool install"), program == "pipx" && keep("run"):
		from := args.Values("--from", "--spec")
		if len(from) == 0 {
			from = args.Operands[:min(1, len(args.Operands))]
		}
		// The other options are the tool's own.
		return lockfile.Arguments{Operands: slices.Concat(from, args.Values("--with"))}, true, true
	case program == "uv" && keep("run"):
		return lockfile.Arguments{Operands: args.Values("--with"), Options: map[string][]string{"-r": args.Values("--with-requirements")}}, true, true
	case program == "pipx":
		return args, true, keep("install", "inject")
	case strings.HasPrefix(program, "easy_install"):
	default:
		return args, false, keep("install", "pip install", "add", "download", "wheel")
	}
	return args, false, true
}

func requirementOptions(args lockfile.Arguments) []string {
	return args.Values("-r", "--requirement", "--requirements")
}

func constraintOptions(c deploy.Command, args lockfile.Arguments) []string {
	return append(args.Values("-c", "--constraint", "--constraints", "--override", "--overrides"),
		strings.Fields(c.Env["PIP_CONSTRAINT"]+" "+c.Env["UV_CONSTRAINT"])...)
}

// InstalledBy returns the project's files that a command installs from, and is bound by.
func InstalledBy(d *deploy.Deployment, c deploy.Command) (requirements, constraints []string) {
	args, _, ok := installArguments(c.Args)
	if !ok {
		return nil, nil
	}
	resolve := func(names []string) (files []string) {
		for _, name := range names {
			files = append(files, d.Resolve(c, name)...)
		}
		return files
	}
	return resolve(requirementOptions(args)), resolve(constraintOptions(c, args))
}

// readCommands finds the installs among the project's commands. It must run before
// any file is parsed, as a command's constraints become part of the files it names.
func (s *scanner) readCommands() {
	for _, c := range s.Deployment.Commands {
		args, isolated, ok := installArguments(c.Args)
		if !ok {
			continue
		}
		in := install{Command: c, isolated: isolated}
		for _, operand := range slices.Concat(args.Operands, args.Values("-e", "--editable")) {
			s.readOperand(&in, operand)
		}
		for _, name := range requirementOptions(args) {
			in.files = append(in.files, s.filesNamed(&in, name, &in.inline.declarations)...)
		}
		for _, name := range constraintOptions(c, args) {
			for _, file := range s.filesNamed(&in, name, &in.inline.constraints) {
				in.constraints = append(in.constraints, include{Location: vuln.Location{File: c.File, Line: c.Line}, target: name, file: file, constraint: true})
			}
		}
		in.inline.indexes = privateIndexes(args.Values("-i", "--index-url", "--extra-index-url", "--index", "--default-index")...)
		in.inline.includes = in.constraints
		for _, target := range slices.Concat(in.files, in.folders) {
			s.installedBy[target] = append(s.installedBy[target], in)
		}
		s.installs = append(s.installs, in)
	}
}

func (s *scanner) readOperand(in *install, operand string) {
	operand = toolAtVersion.ReplaceAllString(strings.TrimSuffix(operand, "@latest"), "$1==$2")
	f := lockfile.File{Path: in.File}
	d, err := parseRequirement(f, in.Line, operand)
	switch target := bareTarget(operand); {
	case target != "" && !strings.Contains(target, "://") && !vcsURL.MatchString(target):
		// A folder's manifest and an archive are read wherever they lie in the project.
		in.folders = append(in.folders, s.Deployment.ResolveFolder(in.Command, target)...)
	case err == nil:
		d.direct = true
		in.inline.declarations = append(in.inline.declarations, d)
	default:
		// The command may well be right, and only hold what salve cannot expand.
		entry := invalid(f, in.Line, operand, err)
		entry.Fault, entry.Why = false, "a command installs it, and salve cannot tell at which version; pin it in a requirements file"
		in.inline.faults = append(in.inline.faults, entry)
	}
}

// filesNamed returns the project's files that a command's -r or -c names. The
// requirements of one that the deployment writes itself are added to written.
func (s *scanner) filesNamed(in *install, name string, written *[]declaration) []string {
	inlines := slices.DeleteFunc(slices.Clone(s.Deployment.Inline), func(inline deploy.Inline) bool {
		return inline.File != in.File || path.Base(inline.Name) != path.Base(name)
	})
	if (name == "-" || name == "/dev/stdin") && in.Stdin != "" {
		inlines = []deploy.Inline{{Text: in.Stdin, File: in.File, Line: in.StdinLine}}
	}
	for _, inline := range inlines {
		l := parseRequirements(lockfile.File{Path: inline.File, Text: []byte(inline.Text)})
		for _, d := range l.declarations {
			d.Line += max(inline.Line, 1) - 1
			*written = append(*written, d)
		}
	}
	files := slices.DeleteFunc(s.Deployment.Resolve(in.Command, name), func(file string) bool { return lockReader(file) != nil || IsManifest(file) })
	if len(files)+len(inlines) == 0 && !IsManifest(name) && lockReader(name) == nil && !s.isExported(*in) && !s.Tree.IsExcluded(path.Join(in.Dir, name)) {
		in.inline.faults = append(in.inline.faults, vuln.Unchecked{File: in.File, Line: in.Line,
			Why: "it installs from " + download.Redact(name) + ", which is not in the project; save that file in the project"})
	}
	return files
}

// isExported reports whether a command's file writes requirements out of a lockfile or a manifest.
func (s *scanner) isExported(in install) bool {
	return slices.ContainsFunc(s.Deployment.Commands, func(c deploy.Command) bool {
		return c.Origin == in.Origin && (c.Program() == "pip-compile" || slices.Contains([]string{"poetry", "uv", "pdm", "pipenv", "hatch"}, c.Program()) &&
			slices.ContainsFunc(c.Args[1:], func(arg string) bool {
				return slices.Contains([]string{"export", "requirements", "lock", "compile"}, arg)
			}))
	})
}

// constraintsOn returns the constraints that production installs a file or a folder with.
func (s *scanner) constraintsOn(target string) []include {
	var all []include
	for _, in := range s.installedBy[target] {
		if !in.isDev() {
			all = append(all, in.constraints...)
		}
	}
	return all
}

// homeOf returns the folder of the subproject that a command installs into. That
// is where its file's other installs go, or else the nearest one around it.
func (s *scanner) homeOf(in install, owners map[string]string) string {
	for _, other := range slices.Concat([]install{in}, s.installs) {
		for _, file := range other.files {
			if other.Origin == in.Origin && isRequirementsFile(file) && owners[file] != "" {
				return owners[file]
			}
		}
	}
	start := s.ownerOf(in.Origin)
	for dir := start; ; dir = path.Dir(dir) {
		if s.projectDirs[dir] || slices.Contains(slices.Collect(maps.Values(owners)), dir) {
			return cmp.Or(s.members[dir], dir)
		}
		if dir == "." {
			return start
		}
	}
}

// installers are the packages that set an environment up, and are not run by the project.
var installers = strings.Fields("pip setuptools wheel uv poetry poetry-core poetry-plugin-export pipenv pdm hatch hatchling flit pip-tools pipx virtualenv build twine")

// addInstalls adds what commands name themselves. An image's packages join those
// of the subproject that it runs. Others make an environment of their own.
func (s *scanner) addInstalls(owners map[string]string) {
	seen := map[string]bool{}
	for _, in := range s.installs {
		key := fmt.Sprint(in.File, in.Line, in.Args, in.isDev())
		if seen[key] || len(in.inline.declarations)+len(in.inline.faults)+len(in.constraints) == 0 {
			continue
		}
		seen[key] = true
		home, l := s.homeOf(in, owners), in.inline
		l.declarations = nil
		for _, d := range in.inline.declarations {
			switch {
			case in.isDev() || slices.Contains(installers, d.Name) || isDevName(d.Name):
				s.addTool(home, d)
			case !s.isDeclared(home, d):
				d.unmanaged = lockfile.ByCommand
				l.declarations = append(l.declarations, d)
			}
		}
		if in.isDev() {
			for _, c := range in.constraints {
				s.addPossibleConstraints(home, c.file, true)
			}
			continue
		}
		if len(l.declarations) == 0 {
			s.result.Unchecked = append(s.result.Unchecked, l.faults...)
			continue
		}
		s.result.Files = append(s.result.Files, in.File)
		expanded, _ := s.expand(&l, visit{path: in.File})
		p := s.subprojects[home]
		switch {
		case in.buildsImage() && !in.isolated && (p != nil || len(s.subprojects) == 0):
			p = s.subproject(home)
		default:
			p = s.looseSubproject(home, lockfile.ByCommand)
		}
		p.requirements = append(p.requirements, expanded)
	}
}

// isDeclared reports whether a subproject's own files already account for what a
// command asks for: they pin the same release, or the command takes any.
func (s *scanner) isDeclared(dir string, d declaration) bool {
	p := s.subprojects[dir]
	if p == nil {
		return false
	}
	for _, l := range slices.Concat(p.requirements, p.manifests) {
		for _, other := range l.declarations {
			version, pinned := other.pin()
			if other.Name == d.Name && !other.dev && len(d.Extras) == 0 && !d.origin.isSet() && (d.Specifier == "" || pinned && d.allows(version)) {
				return true
			}
		}
	}
	return p.own[d.Name]
}

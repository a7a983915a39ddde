package host

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lists"
)

// An interpreter reads its libraries and closes them, so /proc does not show which
// it uses. They are found from the text of its program instead. Its standard
// library needs no entry, as that is upgraded with the interpreter itself.
type interpreter struct {
	// program matches the name of its executable, or of its shared library.
	program *regexp.Regexp
	// roots are patterns for the folders that hold its modules, and sources for its files.
	roots   []string
	sources string
	// imports matches, for grep -E, the part of a line that names other modules.
	imports string
	// variable holds further folders of a process's own code.
	variable string
}

var interpreters = []interpreter{
	{
		program: regexp.MustCompile(`^(lib|platform-)?python[\d.]*m?(\.so|$)`), sources: "*.py", variable: "PYTHONPATH",
		roots:   []string{"/usr/lib*/python*/*-packages", "/usr/local/lib*/python*/*-packages"},
		imports: `^\s*(from\s+\w+|import\s[^#]*)|(import_module|__import__)\(.\w+`,
	},
	{
		program: regexp.MustCompile(`^(lib)?perl[\d.]*(\.so|$)`), sources: "*.p[lm]", variable: "PERL5LIB",
		roots:   []string{"/usr/share/perl5/vendor_perl", "/usr/lib*/perl5/vendor_perl", "/usr/share/perl5", "/usr/lib/*/perl5/*"},
		imports: `\b(use|require)\s+((base|parent)\s[^;]*|[A-Z]\w*)`,
	},
	{
		program: regexp.MustCompile(`^(lib)?ruby[\d.-]*(\.so|$)`), sources: "*.r[bu]", variable: "RUBYLIB",
		roots:   []string{"/usr/*/ruby/vendor_ruby", "/usr/share/rubygems-integration/*/gems", "/usr/share/gems/gems"},
		imports: `\b(require|gem|autoload)\b[^#]*`,
	},
	{
		program: regexp.MustCompile(`^(lib)?node(js)?(\.so|$)`), sources: "*.*js", variable: "NODE_PATH",
		roots:   []string{"/usr/share/nodejs", "/usr/lib/nodejs", "/usr/lib/*/nodejs", "/usr/lib/node_modules"},
		imports: `\b(require\(|import\(|from )["'][@A-Za-z0-9_-]+`,
	},
	{
		program: regexp.MustCompile(`^(lib)?php(-fpm|-cgi)?[\d.]*(\.so|$)`), sources: "*.php",
		roots:   []string{"/usr/share/php", "/usr/share/pear"},
		imports: `\b(require|include)(_once)?\b[^;]*|^use\s+\w+`,
	},
}

var word = regexp.MustCompile(`\w+`)

// modules groups those of the files that are in its libraries by top-level module.
func (in interpreter) modules(files []string) map[string][]string {
	roots := strings.ReplaceAll(strings.Join(in.roots, "|"), "*", "[^/]*")
	place := regexp.MustCompile(`^(?:` + roots + `)/(?:auto/|@)?(\w+)`)
	modules := map[string][]string{}
	for _, file := range files {
		if match := place.FindStringSubmatch(file); match != nil && match[1] != "__pycache__" && match[1] != "vendor_perl" {
			modules[match[1]] = append(modules[match[1]], file)
		}
	}
	return modules
}

func (in interpreter) runs(p Process) bool {
	return slices.ContainsFunc(p.Files, func(file string) bool { return in.program.MatchString(path.Base(file)) })
}

// ProcessesUsing is [Host.Processes], and also finds which of the files each service
// has read without mapping them: its unit, its script, its jars, and the libraries
// that it imports. These join its Files, and are in Read.
func (h *Host) ProcessesUsing(ctx context.Context, files []string) ([]Process, error) {
	processes, err := h.Processes(ctx)
	if err != nil {
		return nil, err
	}
	var services []*Process
	for i, p := range processes {
		// Logins may count as part of sshd's unit.
		if strings.HasSuffix(p.Unit, ".service") && restartable(p.Unit) && !isSSHD(p.Unit) {
			services = append(services, &processes[i])
		}
	}
	files = leaves(files)
	code := map[string]bool{}
	for _, file := range files {
		code[withoutUsr(file)] = !notCode.MatchString(file)
	}
	for _, p := range services {
		p.Read = slices.DeleteFunc(lists.Without(append(slices.Concat(p.named(), p.jars), "/usr/lib/systemd/system/"+p.Unit), p.Files), func(file string) bool { return !code[withoutUsr(file)] })
	}
	for _, in := range interpreters {
		users := slices.DeleteFunc(slices.Clone(services), func(p *Process) bool { return !in.runs(*p) })
		if len(users) > 0 {
			if err := h.findImports(ctx, in, in.modules(files), users); err != nil {
				return nil, fmt.Errorf("cannot tell which services on %s use a library: %w", h.name, err)
			}
		}
	}
	for _, p := range services {
		p.Files = lists.Set(p.Files, p.Read)
	}
	return processes, nil
}

// notCode matches where packages keep settings and data.
var notCode = regexp.MustCompile(`^/(etc|run|tmp|dev|proc|sys|var/(lib|log|run|cache|spool|tmp))(/|$)`)

// named returns the paths that the process's arguments may stand for.
func (p *Process) named() []string {
	var paths []string
	for _, arg := range p.args {
		for name := range strings.FieldsFuncSeq(arg, func(r rune) bool { return strings.ContainsRune(" :=", r) }) {
			if !path.IsAbs(name) {
				name = path.Join(p.dir, name)
			}
			paths = append(paths, name)
		}
	}
	return paths
}

// importsScript prints lines of a module's name, and a text that names what it imports.
const importsScript = `for root in $1; do
	cd "$root" 2>/dev/null || continue
	grep -rIHoE --include="$2" -e "$3" . | sed -nE 's#^\./@?([A-Za-z0-9_]+)[^:]*:#\1 #p'
done | sort -u`

// mentionsScript prints which of the words on its input occur in a process's own
// code: its script, and the sources in the folders that it names or works in. It
// prints "*" if it cannot find or read that code.
const mentionsScript = `pid=$1 sources=$2 variable=$3 found=$4; shift 4
words=$(cat)
search() {
	case $(realpath -q -- "$1") in
	'' | / | /usr | /usr/bin | /usr/sbin | /usr/local/bin | /usr/local/sbin | /usr/lib | /usr/lib64 | /usr/libexec | /usr/share | /etc | /var | /tmp | /home | /run | /proc | /sys | /dev) return ;;
	esac
	timeout 20 grep -rIhowF --include="$sources" -e "$words" -- "$1/" 2>/dev/null
	[ $? != 124 ] || echo '*'
}
venv=${1%/bin/*}
if grep -qsi '^include-system-site-packages *= *false' "$venv/pyvenv.cfg"; then exit 0; fi
{
	[ ! -f "$venv/pyvenv.cfg" ] || search "$venv"
	for path; do
		if [ -d "$path" ]; then search "$path"; fi
		[ -f "$path" ] || continue
		case $path in $sources) ;; *) [ "$(head -c 2 -- "$path" | tr -d '\0')" = '#!' ] || continue ;; esac
		found=true
		grep -IhowF -e "$words" -- "$path"
		search "$(dirname -- "$(realpath -- "$path")")"
	done
	tr '\0' '\n' <"/proc/$pid/environ" | sed -n "s/^${variable:-=}=//p" | tr : '\n' | while IFS= read -r path; do search "$path"; done
	$found || echo '*'
} | sort -u`

// findImports adds the modules' files to each process whose own code mentions one
// of them, or a module that imports one.
func (h *Host) findImports(ctx context.Context, in interpreter, modules map[string][]string, users []*Process) error {
	if len(modules) == 0 {
		return nil
	}
	output, err := h.Output(ctx, Script(importsScript, strings.Join(in.roots, " "), in.sources, in.imports))
	if err != nil {
		return err
	}
	leadsTo := importers(output, slices.Collect(maps.Keys(modules)))
	words := []byte(strings.Join(slices.Collect(maps.Keys(leadsTo)), "\n"))
	// Workers repeat their parent.
	mentions := map[string][]string{}
	for _, p := range users {
		key := fmt.Sprint(p.Unit, p.dir, p.args)
		if _, seen := mentions[key]; !seen {
			inline := slices.ContainsFunc(p.args, func(arg string) bool { return arg == "-m" || arg == "-c" || arg == "-e" }) && in.program.MatchString(path.Base(p.args[0]))
			command := Script(mentionsScript, slices.Concat([]string{fmt.Sprint(p.PID), in.sources, in.variable, fmt.Sprint(inline)}, p.named(), []string{p.dir})...)
			command.Stdin = words
			if output, err = h.Output(ctx, command); err != nil {
				return err
			}
			mentions[key] = append(strings.Fields(output), word.FindAllString(strings.Join(p.args, " "), -1)...)
		}
		for module, files := range modules {
			if slices.ContainsFunc(mentions[key], func(name string) bool { return name == "*" || leadsTo[name][module] }) {
				p.Read = append(p.Read, files...)
			}
		}
	}
	return nil
}

// importers returns, for each module, which of the changed ones it is or imports,
// however indirectly. It reads the output of importsScript.
func importers(output string, changed []string) map[string]map[string]bool {
	importedBy := map[string][]string{}
	for line := range strings.Lines(output) {
		if names := word.FindAllString(line, -1); len(names) > 1 {
			for _, name := range names[1:] {
				importedBy[name] = append(importedBy[name], names[0])
			}
		}
	}
	leadsTo := map[string]map[string]bool{}
	for _, module := range changed {
		for queue := []string{module}; len(queue) > 0; queue = queue[1:] {
			name := queue[0]
			if leadsTo[name] == nil {
				leadsTo[name] = map[string]bool{}
			}
			if !leadsTo[name][module] {
				leadsTo[name][module], queue = true, append(queue, importedBy[name]...)
			}
		}
	}
	return leadsTo
}

package managers

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"salve/internal/lang/python/pydist"
	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// Install implements [manager.Manager].
func (m *Manager) Install(ctx context.Context) error {
	err := m.create(ctx)
	switch {
	case err != nil:
	case m.Has(uvLock):
		_, err = m.tool().Run(ctx, "uv", slices.Concat([]string{"sync", "--frozen", "--all-packages", "--python", m.program}, m.testOptions("--extra", "--group"))...)
	case m.Has(poetryLock):
		err = m.installWithPoetry(ctx)
	default:
		err = m.installWithPip(ctx)
	}
	if err == nil {
		err = m.installRunner(ctx)
	}
	return manager.Explain(err)
}

func (m *Manager) installWithPoetry(ctx context.Context) error {
	args := slices.Concat([]string{"install", "--no-interaction"}, m.testOptions("--extras", "--with"))
	_, err := m.tool().Run(ctx, "poetry", args...)
	if err != nil && strings.Contains(command.LastLines(err, manager.OutputLines), "--no-root") {
		// An application that is no package, from before Poetry minded.
		_, err = m.tool().Run(ctx, "poetry", append(args, "--no-root")...)
	}
	return err
}

type projectFile struct {
	Project *struct {
		Extras map[string]any `toml:"optional-dependencies"`
	}
	Groups map[string]any `toml:"dependency-groups"`
	Tool   struct {
		Poetry *struct {
			Extras map[string]any
			Group  map[string]any
		}
	}
	BuildSystem map[string]any `toml:"build-system"`
}

func (m *Manager) projectFile() projectFile {
	var p projectFile
	data, _ := m.Read(m.Path(pyproject))
	_ = toml.Unmarshal(data, &p) // the installer reports a broken file
	return p
}

// forTests picks the list that holds the test tools, or returns "".
func forTests(has func(name string) bool) string {
	for _, name := range []string{"test", "tests", "testing", "dev"} {
		if has(name) {
			return name
		}
	}
	return ""
}

// testOptions returns the options that add the extra and the group for tests.
func (m *Manager) testOptions(extraOption, groupOption string) []string {
	p := m.projectFile()
	poetry := p.Tool.Poetry
	var options []string
	if extra := forTests(func(name string) bool {
		return p.Project != nil && p.Project.Extras[name] != nil || poetry != nil && poetry.Extras[name] != nil
	}); extra != "" {
		options = append(options, extraOption, extra)
	}
	if group := forTests(func(name string) bool { return p.Groups[name] != nil || poetry != nil && poetry.Group[name] != nil }); group != "" {
		options = append(options, groupOption, group)
	}
	return options
}

func (m *Manager) pip(ctx context.Context, args ...string) error {
	_, err := m.tool().Run(ctx, filepath.Join(m.bin(), "pip"), append([]string{"install", "--quiet", "--no-compile"}, args...)...)
	return err
}

var (
	include = regexp.MustCompile(`(?m)^[ \t]*(?:-r|-c|--requirement|--constraint)[ \t=]*(\S+)`)
	// aside matches the files that tests have no use for.
	aside    = regexp.MustCompile(`(?i)(^|[/_.-])(docs?|documentation|sphinx|mkdocs|lint(ing)?|mypy|typing|release|constraints?)([/_.-]|$)`)
	forDevel = regexp.MustCompile(`(?i)dev|test|local|\bci\b`)
)

// installWithPip installs the files one by one, as they may not agree or may mix
// hashes with none. Production's go last, so that their pins are the ones tested.
func (m *Manager) installWithPip(ctx context.Context) error {
	documents, err := m.documents()
	if err != nil {
		return err
	}
	var files []string
	covered := map[string]bool{}
	for _, d := range documents {
		isAside := aside.MatchString(strings.TrimPrefix(d.path, m.Dir+"/")) || slices.Contains(m.constraints(), d.path)
		if !d.isList || isAside && !m.isInstalled(d.path) {
			continue
		}
		files = append(files, d.path)
		for _, match := range include.FindAllStringSubmatch(d.Text, -1) {
			covered[path.Join(path.Dir(d.path), match[1])] = true
		}
		if stem, compiled := strings.CutSuffix(d.path, ".txt"); compiled {
			covered[stem+".in"] = true
		}
	}
	for _, development := range []bool{true, false} {
		for _, file := range files {
			if !covered[file] && forDevel.MatchString(strings.TrimPrefix(file, m.Dir+"/")) == development {
				if err := m.pip(ctx, "--requirement", filepath.Join(m.Root, file)); err != nil {
					return err
				}
			}
		}
	}
	if err := m.installSelf(ctx, len(files) > 0); err != nil {
		return err
	}
	return m.installRest(ctx)
}

// installRest brings the environment to the production versions that no installed file
// has given it: the pins of a Dockerfile's commands, and those of its constraints. If
// the first try fails, as for want of a compiler, the tests do without them.
func (m *Manager) installRest(ctx context.Context) error {
	packages, err := m.Packages(ctx)
	if err != nil || m.pinsInstall != nil && !*m.pinsInstall {
		return err
	}
	env, err := pydist.OpenEnv(m.venv())
	if err != nil {
		return err
	}
	var pins []string
	for _, pkg := range packages {
		i := slices.IndexFunc(env.Distributions, func(dist *pydist.Distribution) bool { return dist.Name == pkg.Name })
		isOnly := !slices.ContainsFunc(packages, func(other vuln.Package) bool { return other.Name == pkg.Name && other.Version != pkg.Version })
		isWanted := i >= 0 && env.Distributions[i].Version != pkg.Version && env.Distributions[i].DirectURL == "" ||
			i < 0 && slices.ContainsFunc(pkg.Files(), m.isScript)
		if isOnly && isWanted && !pkg.Dev && !pkg.Resolved {
			pins = append(pins, pkg.Name+"=="+pkg.Version)
		}
	}
	if len(pins) > 0 {
		err = m.pip(ctx, pins...)
	}
	if m.pinsInstall == nil {
		m.pinsInstall = new(err == nil)
		return ctx.Err()
	}
	return err
}

// installSelf installs a project that is a package. One that has requirements
// files and names no build backend is an application, and runs from its folder.
func (m *Manager) installSelf(ctx context.Context, hasRequirements bool) error {
	p := m.projectFile()
	declared := p.Project != nil || p.Tool.Poetry != nil || m.Has("setup.cfg") && p.BuildSystem != nil
	if !m.Has("setup.py") && (!declared || hasRequirements && p.BuildSystem == nil) {
		return nil
	}
	target := "."
	if options := m.testOptions("extra", "group"); len(options) > 0 && options[0] == "extra" {
		target += "[" + options[1] + "]"
	} else if !hasRequirements {
		target += "[test,tests,testing]" // pip passes over those that setup.py lacks
	}
	return m.pip(ctx, "--editable", target)
}

// testRunners gives the distribution of each program that runs tests in its own interpreter.
var testRunners = map[string]string{
	"pytest": "pytest", "py.test": "pytest", "coverage": "coverage", "nose2": "nose2", "nosetests": "nose", "tox": "tox", "nox": "nox",
	"behave": "behave", "green": "green", "ward": "ward", "stestr": "stestr", "robot": "robotframework",
}

// installRunner adds the test command's own program if the project does not list
// it. The one on PATH would test the packages of another environment.
func (m *Manager) installRunner(ctx context.Context) error {
	var missing []string
	names := slices.Clone(m.wanted)
	for word := range strings.FieldsFuncSeq(m.Test, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()", r) }) {
		// A word such as "green" is more often an argument. The tests will ask for it if it is not.
		if name := testRunners[path.Base(word)]; slices.Contains([]string{"pytest", "coverage", "nose2", "tox", "nox"}, name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		if m.Installed(ctx, name) == "" {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	env, err := pydist.OpenEnv(m.venv())
	if err != nil {
		return err
	}
	var pins strings.Builder
	for _, dist := range env.Distributions {
		if dist.DirectURL == "" {
			pins.WriteString(dist.Name + "==" + dist.Version + "\n")
		}
	}
	constraints := filepath.Join(m.Spare, "constraints.txt")
	if err := os.WriteFile(constraints, []byte(pins.String()), 0o600); err != nil {
		return err
	}
	args := append([]string{"--constraint", constraints}, missing...)
	switch {
	case m.Has(uvLock):
		_, err = m.tool().Run(ctx, "uv", append([]string{"pip", "install", "--python", m.python()}, args...)...)
		return err
	case m.Installed(ctx, "pip") == "":
		if _, err := m.tool().Run(ctx, m.python(), "-m", "ensurepip", "--default-pip"); err != nil {
			return err
		}
	}
	return m.pip(ctx, args...)
}

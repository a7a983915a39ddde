package managers

import (
	"context"
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/python/pydist"
	"salve/internal/lists"
	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/manager"
	"salve/internal/source"
)

// The witness reaches a process in three ways. Salve's own environment loads it from
// a .pth file, whatever the variables say. Any other interpreter finds it on
// PYTHONPATH. If the tests replace that, the interpreter still writes byte code under
// PYTHONPYCACHEPREFIX, in folders that mirror those of the modules that it loads.

//go:embed witness.py
var witnessScript string

// siteCustomize then hands over to the module of that name which it hides.
const siteCustomize = `import os, sys, _salve_witness
here, this = os.path.dirname(__file__), sys.modules.pop("sitecustomize")
sys.path[:] = [place for place in sys.path if place != here]
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this
`

// standIn takes the place of a test runner that the environment lacks.
const standIn = "#!/bin/sh\n: >\"$0.wanted\"\necho \"${0##*/} is not installed in the new environment\" >&2\nexit 127\n"

// A process is what one Python of the tests did.
type process struct {
	prefix string
	// files are the modules that it loaded. There are none if it was killed.
	files []string
	// ranProject tells the tests from a tool, which has packages of its own.
	ranProject bool
}

// Watch implements [manager.Witness].
func (m *Manager) Watch(r command.Runner) (command.Runner, error) {
	m.processes, m.sites = nil, map[string]*pydist.Env{}
	record := m.Record()
	scripts := map[string]string{"path/_salve_witness.py": witnessScript, "path/sitecustomize.py": siteCustomize}
	for program := range testRunners {
		if _, err := os.Stat(filepath.Join(m.bin(), program)); err != nil {
			scripts["bin/"+program] = standIn
		}
	}
	if err := errors.Join(record.Reset(scripts), m.removeOtherEnvironments(), m.hookEnvironment()); err != nil {
		return r, err
	}
	paths := append([]string{record.Path("path")}, filepath.SplitList(r.Get("PYTHONPATH"))...)
	return r.Preferring(record.Path("bin")).Preferring(m.bin()).Without("PYTHONDONTWRITEBYTECODE").
		With("PYTHONPATH="+strings.Join(paths, string(os.PathListSeparator)), "PYTHONPYCACHEPREFIX="+record.Path("bytecode")), nil
}

func (m *Manager) hookEnvironment() error {
	tree := os.DirFS(m.venv())
	unix, _ := fs.Glob(tree, "lib/*/site-packages") // the patterns are valid
	windows, _ := fs.Glob(tree, "Lib/site-packages")
	for _, site := range append(unix, windows...) {
		if err := os.WriteFile(filepath.Join(m.venv(), site, "salve-witness.pth"), []byte(m.Record().Path("path")+"\nimport _salve_witness\n"), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// otherEnvironments returns those that the tests have made in the copy, as tox does.
func (m *Manager) otherEnvironments() []string {
	var found []string
	_ = filepath.WalkDir(m.Root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir() || name == m.Root:
		case entry.Name() == "node_modules", entry.Name() == ".git":
			return fs.SkipDir
		case source.IsEnvironment(name):
			found = append(found, name)
			return fs.SkipDir
		}
		return nil
	})
	return found
}

// removeOtherEnvironments keeps the next run from reusing the last one's versions.
func (m *Manager) removeOtherEnvironments() error {
	var err error
	for _, dir := range m.otherEnvironments() {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

// Supply implements [manager.Supplier].
func (m *Manager) Supply(ctx context.Context) (bool, error) {
	before := len(m.wanted)
	for program, name := range testRunners {
		if _, err := os.Stat(m.Record().Path("bin/" + program + ".wanted")); err == nil && !slices.Contains(m.wanted, name) {
			m.wanted = append(m.wanted, name)
		}
	}
	if len(m.wanted) == before {
		return false, nil
	}
	return true, manager.Explain(m.installRunner(ctx))
}

func (m *Manager) readProcesses() []process {
	all := lists.Map(m.Record().Logs(), func(log []string) process { return process{prefix: log[0], files: log[1:]} })
	var unrecorded process
	mirror := m.Record().Path("bytecode")
	_ = filepath.WalkDir(mirror, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			module, _, _ := strings.Cut(entry.Name(), ".")
			unrecorded.files = append(unrecorded.files, filepath.Join(strings.TrimPrefix(filepath.Dir(name), mirror), module+".py"))
		}
		return nil
	})
	all = append(all, unrecorded)
	for i, p := range all {
		all[i].ranProject = slices.ContainsFunc(p.files, m.isProjectCode)
	}
	return all
}

var installedPath = regexp.MustCompile(`[/\\](site-packages|dist-packages|bin|Scripts)[/\\]`)

func (m *Manager) isProjectCode(file string) bool {
	inside := strings.TrimPrefix(strings.TrimPrefix(file, m.Root), m.Origin)
	return file == "-c" || m.InProject(file) && !installedPath.MatchString(inside)
}

// Uses implements [manager.Witness].
func (m *Manager) Uses(name string) (uses []manager.Use, unseen string) {
	if m.processes == nil {
		m.processes = m.readProcesses()
	}
	ranOurs := slices.ContainsFunc(m.processes, func(p process) bool { return p.prefix == m.venv() && (p.ranProject || len(p.files) == 0) })
	for _, p := range m.processes {
		loaded := m.loaded(p, name)
		switch {
		case p.ranProject && len(loaded) > 0:
			uses = append(uses, loaded...)
		case p.prefix == m.venv():
			// A test runner is a dependency too, though it may leave the tests to others.
			if !slices.ContainsFunc(m.processes, func(other process) bool { return other.ranProject && other.prefix != m.venv() }) {
				uses = append(uses, loaded...)
			}
		case !ranOurs:
			uses = append(append(uses, loaded...), m.installedIn(p.prefix, name)...)
		}
	}
	if ranOurs || len(uses) > 0 {
		return uses, "the tests were not seen to load " + name
	}
	// Nothing is recorded by a Python that is started with -I or by `env -i`.
	for _, dir := range slices.Concat(m.otherEnvironments(), m.namedEnvironments()) {
		uses = append(uses, m.installedIn(dir, name)...)
	}
	return uses, "the tests were not seen to run in the new environment"
}

// loaded returns the copies of a distribution of which a process has loaded a module.
func (m *Manager) loaded(p process, name string) []manager.Use {
	var uses []manager.Use
	for _, file := range p.files {
		if !filepath.IsAbs(file) {
			continue
		}
		for _, dist := range m.distributionsAbove(file) {
			if dist.Name != name {
				continue
			}
			rel, _ := filepath.Rel(dist.Root, file) // both are absolute
			use := manager.Use{Version: dist.Version, Place: dist.Root}
			if _, owns := slices.BinarySearch(dist.Files, filepath.ToSlash(rel)); owns && !slices.Contains(uses, use) {
				uses = append(uses, use)
			}
		}
	}
	return uses
}

// distributionsAbove returns those of the nearest folder above a file that has any.
func (m *Manager) distributionsAbove(file string) []*pydist.Distribution {
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		env, known := m.sites[dir]
		if !known {
			if metadata, _ := fs.Glob(os.DirFS(dir), "*.*-info"); len(metadata) > 0 {
				env, _ = pydist.OpenEnv(dir) // what cannot be read is no evidence
			}
			m.sites[dir] = env
		}
		if env != nil {
			return env.Distributions
		}
	}
	return nil
}

func (m *Manager) installedIn(prefix, name string) []manager.Use {
	if prefix == "" {
		return nil
	}
	if _, known := m.sites[prefix]; !known {
		m.sites[prefix], _ = pydist.OpenEnv(prefix) // what cannot be read is no evidence
	}
	var uses []manager.Use
	if env := m.sites[prefix]; env != nil {
		for _, dist := range env.Distributions {
			if dist.Name == name {
				uses = append(uses, manager.Use{Version: dist.Version, Place: prefix})
			}
		}
	}
	return uses
}

var programPath = regexp.MustCompile(`(?:^|[\s="'(])(~|\$[({]?HOME[)}]?)?(/[^\s"':;]*)/bin/(?:python|pytest|activate)`)

// namedEnvironments returns those whose programs are named by an absolute path, in the
// test command, a file that it names, or the Makefile.
func (m *Manager) namedEnvironments() []string {
	text := m.Test
	for _, file := range append(strings.Fields(m.Test), "Makefile", "GNUmakefile", "justfile") {
		if filepath.IsLocal(file) {
			data, _ := m.Read(file) // most words are no files
			text += "\n" + string(data)
		}
	}
	var found []string
	for _, match := range programPath.FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			match[2] = filepath.Join(m.Runner.Get("HOME"), match[2])
		}
		found = append(found, match[2])
	}
	return found
}

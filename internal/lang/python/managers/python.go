// Package managers upgrades requirements files, and projects that uv or Poetry locks.
//
// pip cannot move a pin, and neither uv nor Poetry says which pins must move with
// one. So the versions are chosen here from the index's metadata, and the tool
// then has the last word: uv and Poetry as they lock, and pip as it installs. Before
// a conflict is reported, a real resolver is asked for another way.
package managers

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lang/python/apichange"
	"salve/internal/lang/python/pep508"
	"salve/internal/lang/python/pydist"
	"salve/internal/lang/python/pypi"
	"salve/internal/lists"
	"salve/internal/skill/deps/edit"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

const (
	uvLock     = "uv.lock"
	poetryLock = "poetry.lock"
	pyproject  = "pyproject.toml"
)

// Config is what the user says about Python.
type Config struct {
	Index *pypi.Client
	// Interpreter is a program's name or path, or "" to find the project's.
	Interpreter string
}

// A Manager is the [manager.Manager] of one Python project.
type Manager struct {
	manager.Project
	Config
	// program and version are those of the interpreter, once it is found.
	program, version string
	requirements     map[string][]pep508.Requirement
	code             *apichange.Project
	// deployed and bounding are nil until they are first needed.
	deployed []deploy.Runtime
	bounding []string
	// pinsInstall is nil until the pins in scripts have been tried.
	pinsInstall *bool
	// wanted has the test runners that the tests asked for, and the files do not list.
	wanted []string
	// processes are those of the last test run, and sites the folders that they loaded from.
	processes []process
	sites     map[string]*pydist.Env
}

// New returns a Manager.
func New(project manager.Project, config Config) *Manager {
	return &Manager{Project: project, Config: config, requirements: map[string][]pep508.Requirement{}}
}

// Tracked implements [manager.Manager].
func (m *Manager) Tracked() []string {
	files := slices.Concat(m.Listed, m.constraints())
	for _, dir := range append([]string{m.Dir}, m.Folders...) {
		files = append(files, path.Join(dir, pyproject))
	}
	return lists.Set(files)
}

// Check implements [manager.Manager].
func (m *Manager) Check(ctx context.Context) error {
	for lock, program := range map[string]string{uvLock: "uv", poetryLock: "poetry"} {
		if m.Has(lock) {
			if err := m.Needs(program, lock); err != nil {
				return err
			}
		}
	}
	return m.findInterpreter(ctx)
}

// UsualTest implements [manager.Manager].
func (m *Manager) UsualTest() string {
	if m.Has("manage.py") && !m.Has("pytest.ini") && !m.Has("conftest.py") {
		return "python manage.py test"
	}
	return "pytest -q"
}

// otherTool returns the command for a file that salve does not rewrite, or "".
func otherTool(file, name string) string {
	switch base := strings.ToLower(path.Base(file)); {
	case base == "pipfile", base == "pipfile.lock":
		return "pipenv upgrade " + name
	case base == "pdm.lock":
		return "pdm update " + name
	case strings.HasPrefix(base, "pylock."):
		return "the tool that wrote it"
	}
	return ""
}

// IsLock reports whether a file is uv's or Poetry's lockfile.
func IsLock(file string) bool { return path.Base(file) == uvLock || path.Base(file) == poetryLock }

// isScript reports whether a file names packages among other things, as a Dockerfile does.
func (m *Manager) isScript(file string) bool {
	return !isManifest(file) && (slices.Contains(m.Scripts, file) || slices.Contains([]string{".py", ".yml", ".yaml", ".ipynb", ".sh", ".ini", ".cfg", ".toml", ".json"}, path.Ext(file)))
}

// documents reads the files that are edited in place.
func (m *Manager) documents() ([]*document, error) {
	var all []*document
	for _, file := range m.Tracked() {
		if IsLock(file) || otherTool(file, "") != "" || path.Base(file) == "METADATA" || path.Base(file) == "PKG-INFO" {
			continue
		}
		if data, err := m.Read(file); err == nil {
			all = append(all, parse(file, data, m.isScript(file)))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return all, nil
}

func checkSupported(pkg vuln.Package) error {
	for _, file := range pkg.Files() {
		if tool := otherTool(file, pkg.Name); tool != "" {
			return manager.Block(manager.Unsupported, "salve does not rewrite %s; use %s", file, tool)
		}
	}
	return nil
}

// Versions implements [manager.Manager].
func (m *Manager) Versions(ctx context.Context, pkg vuln.Package, _ []string) ([]string, error) {
	if err := checkSupported(pkg); err != nil {
		return nil, err
	}
	releases, err := m.releases(ctx, pkg)
	versions := lists.Map(releases, func(r pypi.Version) string { return r.Version })
	return versions, err
}

// releases keeps to the package's own build, such as +cpu.
func (m *Manager) releases(ctx context.Context, pkg vuln.Package) ([]pypi.Version, error) {
	all, err := m.Index.Versions(ctx, pkg.Name, pkg.Indexes)
	switch {
	case errors.Is(err, pypi.ErrNotListed), errors.Is(err, pypi.ErrIndexNotAllowed):
		return nil, manager.Block(manager.Unsupported, "%v", err)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", manager.ErrUnreachable, err)
	}
	_, build, _ := strings.Cut(pkg.Version, "+")
	return slices.DeleteFunc(all, func(r pypi.Version) bool {
		_, local, _ := strings.Cut(r.Version, "+")
		return r.Yanked || local != build
	}), nil
}

// Upgrade implements [manager.Manager].
func (m *Manager) Upgrade(ctx context.Context, goal manager.Goal) ([]string, error) {
	if err := m.findInterpreter(ctx); err != nil {
		return nil, err
	}
	return nil, m.upgradeAnyWay(ctx, goal)
}

// Propose implements [manager.Manager].
func (m *Manager) Propose(ctx context.Context, pkg vuln.Package, to string) (string, error) {
	m.version = m.statedVersion()
	s, err := m.begin(ctx, manager.Goal{Package: pkg, Versions: []string{to}})
	if err == nil {
		err = s.solve(ctx)
	}
	if err != nil {
		return "", err
	}
	s.raiseFloor = true
	if err := s.rewrite(ctx); err != nil {
		return "", err
	}
	if err := s.completeFiles(ctx, nil); err != nil {
		return "", err
	}
	switch {
	case m.Has(uvLock):
		return "uv lock --upgrade-package " + strings.Join(s.pins(), " --upgrade-package "), nil
	case m.Has(poetryLock):
		return "poetry update --lock " + strings.Join(s.moved, " "), nil
	}
	return "", nil
}

// Direct implements [manager.Manager].
func (m *Manager) Direct(pkg vuln.Package) bool {
	documents, _ := m.documents() // what cannot be read declares nothing
	return len(pkg.Via) == 0 && slices.ContainsFunc(documents, func(d *document) bool {
		return slices.ContainsFunc(d.declarations, func(found declaration) bool { return found.name == pkg.Name })
	})
}

// Remove implements [manager.Manager].
func (m *Manager) Remove(ctx context.Context, pkg vuln.Package) error {
	if err := errors.Join(checkSupported(pkg), m.findInterpreter(ctx)); err != nil {
		return err
	}
	s, err := m.newSolver(ctx, pkg)
	if err != nil {
		return err
	}
	for _, e := range s.edges(ctx) {
		if e.Name == pkg.Name {
			return manager.Block(manager.ParentCap, "%s requires it", e.parent)
		}
	}
	for _, d := range s.documents {
		var changes []edit.Change
		for _, found := range d.declarations {
			if found.name == pkg.Name && found.whole != (span{}) {
				changes = append(changes, d.WholeLines(found.whole.start, found.whole.end))
			}
		}
		if err := m.save(d, changes); err != nil {
			return err
		}
	}
	return m.lock(ctx, nil)
}

func (m *Manager) save(d *document, changes []edit.Change) error {
	if len(changes) == 0 {
		return nil
	}
	data := d.Apply(changes...)
	*d = *parse(d.path, data, d.isScript)
	return m.Write(d.path, data)
}

// Package managers upgrades projects that npm, pnpm or Yarn locks.
//
// None of them has a command that takes an indirect package to a chosen version.
// So the version is forced for one resolution, and the force is then taken away:
// the tool keeps what is locked where the real ranges allow it, and nothing that
// salve added stays in package.json.
//
// What has to move is worked out from the registry's metadata, so that the tool
// resolves once for all upgrades, and not at all for one that a range rules out.
package managers

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"salve/internal/lang/javascript/apichange"
	registry "salve/internal/lang/javascript/npm"
	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

const (
	manifestName  = "package.json"
	pnpmWorkspace = "pnpm-workspace.yaml"
)

// A tool is one package manager. Only install runs scripts.
type tool interface {
	name() string
	lockfile() string
	// lock brings the lockfile in line with the manifests.
	lock(context.Context) error
	// move does so with all of the changes made.
	move(context.Context, []change) error
	install(context.Context) error
	// registry returns the one that npm's settings would not lead to, or "".
	registry(context.Context) string
}

// A Manager is the [manager.Manager] of one project and its workspaces.
type Manager struct {
	manager.Project
	// tool is nil for a lockfile that salve cannot have rewritten.
	tool      tool
	manifests []string
	client    Registry
	catalog   catalog
	// code is read for the first forecast, and warned has the warnings given so far.
	code   *apichange.Project
	warned []string
}

// A Registry is the one that the user's own settings name.
type Registry interface {
	// Listing returns the JSON record of a package.
	Listing(ctx context.Context, name string) ([]byte, error)
	// Source returns the folder that holds a release's files.
	Source(context.Context, registry.Release) (string, error)
}

// New returns a Manager.
func New(project manager.Project, client Registry) *Manager {
	m := &Manager{Project: project, client: client, catalog: newCatalog()}
	m.manifests = m.findManifests()
	all := []tool{pnpm{m}, newYarn(m), npm{m, "npm-shrinkwrap.json"}, npm{m, "package-lock.json"}}
	all = slices.DeleteFunc(all, func(t tool) bool { return !m.Has(t.lockfile()) })
	switch {
	case !m.Has(manifestName), len(all) > 1 && all[0].name() != all[1].name(), m.Has("bun.lock"), m.Has("bun.lockb"):
	case len(all) == 0:
		m.tool = npm{m: m}
	default:
		m.tool = all[0]
	}
	return m
}

func (m *Manager) unsupported(pkg vuln.Package) error {
	switch {
	case !m.Has(manifestName):
		return manager.Block(manager.Unsupported, "%s has no %s beside it", pkg.File, manifestName)
	case m.Has("bun.lock"), m.Has("bun.lockb"):
		return manager.Block(manager.Unsupported, "salve does not rewrite Bun's lockfile; use bun update %s", pkg.Name)
	}
	return manager.Block(manager.Unsupported, "%s has the lockfiles of several package managers; delete those that are not in use", m.Path(manifestName))
}

// Tracked implements [manager.Manager].
func (m *Manager) Tracked() []string {
	files := slices.Concat(m.Listed, m.manifests, []string{m.Path(pnpmWorkspace)})
	if m.Has(".pnp.cjs") {
		// The project may keep its installed state under version control.
		files = append(files, m.Path(".pnp.cjs"), m.Path(".yarn/cache")+"/")
	}
	return files
}

// Check implements [manager.Manager]. npm may be asked for releases, whichever tool locks.
func (m *Manager) Check(context.Context) error {
	if m.tool == nil {
		return nil
	}
	file := cmp.Or(m.tool.lockfile(), manifestName)
	return cmp.Or(m.Needs(m.tool.name(), file), m.Needs("npm", file), m.Needs("node", file))
}

// UsualTest implements [manager.Manager].
func (m *Manager) UsualTest() string {
	if m.tool == nil {
		return "npm test"
	}
	return m.tool.name() + " test"
}

// Activate implements [manager.Manager].
func (m *Manager) Activate(r command.Runner) command.Runner {
	return r.Preferring(filepath.Join(m.Runner.Dir, "node_modules", ".bin"))
}

func (m *Manager) runner() command.Runner {
	return m.Runner.Without("NODE_ENV").With("NO_COLOR=1", "npm_config_update_notifier=false", "npm_config_audit=false", "npm_config_fund=false",
		"COREPACK_ENABLE_AUTO_PIN=0", "YARN_ENABLE_TELEMETRY=0")
}

func (m *Manager) run(ctx context.Context, args ...string) error {
	_, err := m.runner().Run(ctx, m.tool.name(), args...)
	return err
}

// potent matches, by file, what makes a mere resolution run a program or contact
// a host of the project's choosing.
var potent = map[string]*regexp.Regexp{
	".npmrc":        regexp.MustCompile(`(?i)registry|git|shell|node.?options|pnpmfile|proxy|config|cache|logs`),
	".yarnrc":       regexp.MustCompile(`\S`),
	".yarnrc.yml":   regexp.MustCompile(`\S`),
	".pnpmfile.cjs": regexp.MustCompile(`\S`),
	".pnpmfile.mjs": regexp.MustCompile(`\S`),
	pnpmWorkspace:   regexp.MustCompile(`(?i)registr|git|pnpmfile|configDependencies|proxy`),
	manifestName:    regexp.MustCompile(`"packageManager"\s*:\s*"[^"]*://|configDependencies`),
}

func (m *Manager) askIfConfigured() error {
	for name, pattern := range potent {
		if data, _ := m.Read(m.Path(name)); pattern.Match(data) {
			return m.Consent.Ask(fmt.Sprintf("has %s follow %s, which can name programs and registries", m.tool.name(), m.Path(name)))
		}
	}
	return nil
}

// Install implements [manager.Manager].
func (m *Manager) Install(ctx context.Context) error {
	if m.tool == nil {
		return m.unsupported(vuln.Package{File: m.Dir})
	}
	// The tests may have linked it to a folder of the user's, which an install would empty.
	modules := filepath.Join(m.Runner.Dir, "node_modules")
	if _, err := os.Readlink(modules); err == nil {
		if err := os.Remove(modules); err != nil {
			return err
		}
	}
	return manager.Explain(m.tool.install(ctx))
}

// Propose implements [manager.Manager].
func (m *Manager) Propose(_ context.Context, pkg vuln.Package, to string) (string, error) {
	if m.tool == nil {
		return "", m.unsupported(pkg)
	}
	declarations, err := m.declarations(pkg)
	if err != nil {
		return "", err
	}
	ranges := make([]string, len(declarations))
	for i, d := range declarations {
		ranges[i], _ = movedRange(d.spec, to)
	}
	if len(declarations) == 0 {
		return "salve fix --package " + pkg.Name, nil
	}
	return m.tool.name() + " install", m.respecify(declarations, ranges)
}

// Direct implements [manager.Manager].
func (m *Manager) Direct(pkg vuln.Package) bool {
	declarations, _ := m.declarations(pkg) // what cannot be read declares nothing
	return len(pkg.Via) == 0 && slices.ContainsFunc(declarations, func(d declaration) bool { return d.direct })
}

// Remove implements [manager.Manager].
func (m *Manager) Remove(ctx context.Context, pkg vuln.Package) error {
	if m.tool == nil {
		return m.unsupported(pkg)
	}
	if err := m.askIfConfigured(); err != nil {
		return err
	}
	for {
		declarations, err := m.declarations(pkg)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(declarations, func(d declaration) bool { return d.direct })
		if i < 0 {
			return manager.Explain(m.tool.lock(ctx))
		}
		if err := m.drop(declarations[i]); err != nil {
			return err
		}
	}
}

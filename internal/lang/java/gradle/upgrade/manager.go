// Package upgrade changes the versions in Gradle builds.
//
// It makes the edit that a maintainer would, and checks it with salve's own resolution, so
// choosing versions runs no script unless there is a lockfile to renew. Gradle itself then
// says which versions were built and tested.
package upgrade

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"salve/internal/lang/java/gradle"
	"salve/internal/lang/java/gradle/build"
	"salve/internal/lang/java/gradle/resolve"
	"salve/internal/lists"
	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/edit"
	"salve/internal/skill/deps/manager"
	"salve/internal/source"
	"salve/internal/vuln"
)

// A Manager is the [manager.Manager] of one build.
type Manager struct {
	manager.Project
	reader *gradle.Reader
	// files are the copy's, which no upgrade adds to.
	files []string
	// reported is what Gradle resolved in the last Install.
	reported []gradle.Reported
}

// New returns a Manager.
func New(project manager.Project, reader *gradle.Reader) *Manager {
	return &Manager{Project: project, reader: reader}
}

// load reads the build as its files are now.
func (m *Manager) load(ctx context.Context) (*build.Build, error) {
	if m.files == nil {
		tree, err := source.Open(ctx, m.Root, source.Options{})
		if err != nil {
			return nil, err
		}
		m.files = tree.Files
	}
	open := func(name string) ([]byte, error) {
		data, err := m.Read(name)
		return []byte(edit.Open(data).Text), err
	}
	for _, b := range build.LoadAll(build.Files{All: m.files, Open: open}) {
		if b.Dir == m.Dir {
			return b, nil
		}
	}
	return nil, manager.Block(manager.Unsupported, "%s has no build script, so its lockfile cannot be renewed", m.Dir)
}

// Tracked implements [manager.Manager].
func (m *Manager) Tracked() []string {
	b, err := m.load(context.Background())
	if err != nil {
		return nil // Upgrade reports it
	}
	return lists.Set(b.Files, m.locksOf(b.Projects...))
}

func (m *Manager) locksOf(projects ...*build.Project) []string {
	return slices.DeleteFunc(slices.Clone(m.files), func(file string) bool {
		return !slices.ContainsFunc(projects, func(p *build.Project) bool {
			return file == path.Join(p.Dir, "gradle.lockfile") || path.Dir(file) == path.Join(p.Dir, "gradle/dependency-locks")
		})
	})
}

var installedGradle = regexp.MustCompile(`(^|[\s;&|(])gradle\s`)

// wrapper returns the name of the build's own launcher. It is empty if there is none,
// or if the user's tests run an installed Gradle.
func (m *Manager) wrapper() string {
	name := "gradlew"
	if runtime.GOOS == "windows" {
		name += ".bat"
	}
	if !m.Has(name) || installedGradle.MatchString(m.Test) {
		return ""
	}
	return name
}

// program returns how a person would start Gradle.
func (m *Manager) program() string {
	if name := m.wrapper(); name != "" {
		return "." + string(filepath.Separator) + name
	}
	return "gradle"
}

// run turns parallel work off, which would mix the projects' reports.
func (m *Manager) run(ctx context.Context, args ...string) (string, error) {
	program := "gradle"
	if name := m.wrapper(); name != "" {
		program = filepath.Join(m.Root, filepath.FromSlash(m.Path(name)))
	}
	return m.Runner.Run(ctx, program, append(args, "--no-daemon", "--quiet", "--console=plain", "-Dorg.gradle.parallel=false", "-Dorg.gradle.configuration-cache=false")...)
}

// Check implements [manager.Manager].
func (m *Manager) Check(context.Context) error {
	if m.wrapper() != "" {
		return nil
	} else if m.Has(build.Scripts[1]) {
		return m.Needs("gradle", build.Scripts[1])
	}
	return m.Needs("gradle", build.Scripts[0])
}

// UsualTest implements [manager.Manager].
func (m *Manager) UsualTest() string { return m.program() + " test" }

// Activate implements [manager.Manager]. A daemon would outlive the copy.
func (m *Manager) Activate(r command.Runner) command.Runner {
	return r.With("GRADLE_OPTS=" + strings.TrimSpace(r.Get("GRADLE_OPTS")+" -Dorg.gradle.daemon=false"))
}

// Versions implements [manager.Manager].
func (m *Manager) Versions(ctx context.Context, pkg vuln.Package, _ []string) ([]string, error) {
	b, err := m.load(ctx)
	if err != nil {
		return nil, err
	}
	versions, err := m.reader.Source(b).Versions(ctx, pkg.Name)
	if err != nil && ctx.Err() == nil {
		return nil, manager.Block(manager.Unsupported, "its releases cannot be listed: %v", err)
	}
	return slices.Clone(versions), err
}

// Install implements [manager.Manager]. It compiles the code and the tests, so that even an
// untested upgrade is known to build.
func (m *Manager) Install(ctx context.Context) error {
	b, err := m.load(ctx)
	if err != nil {
		return err
	}
	compile, reports := "assemble", []string{}
	for _, p := range b.Projects {
		if _, isJava := p.Plugins["java"]; isJava {
			compile = "testClasses"
		}
		if !p.Presumed && len(p.Classpaths()) > 0 {
			reports = append(reports, gradle.ReportTask(p.Path))
		}
	}
	out, err := m.run(ctx, append([]string{compile}, reports...)...)
	if err = manager.Explain(err); err != nil {
		if blocked, ok := errors.AsType[*manager.Blocked](err); ok && blocked.Cause == manager.Conflict {
			blocked.Cause = manager.BuildFails
		}
		return err
	}
	// The report also has the tools of plugins, which are no part of the inventory.
	m.reported = slices.DeleteFunc(gradle.ParseReport(out), func(r gradle.Reported) bool {
		p := b.Project(r.Project)
		return p == nil || p.Configurations[r.Configuration] == nil
	})
	return nil
}

// Installed implements [manager.Inspector]. Of several versions, it gives the lowest that
// salve did not foresee, and otherwise the highest.
func (m *Manager) Installed(ctx context.Context, name string) string {
	foreseen, _ := m.Packages(ctx) // without them, every version is a surprise
	var versions []string
	for _, r := range m.reported {
		if r.Name == name {
			versions = append(versions, r.Version)
		}
	}
	slices.SortFunc(versions, resolve.Compare)
	for i, version := range versions {
		if i == len(versions)-1 || !(vuln.Package{Name: name, Version: version}).IsAmong(foreseen) {
			return version
		}
	}
	return ""
}

// Upgrade implements [manager.Manager].
func (m *Manager) Upgrade(ctx context.Context, goal manager.Goal) ([]string, error) {
	remarks, b, err := m.raise(ctx, goal)
	if err != nil {
		return nil, err
	}
	return remarks, m.relock(ctx, b, goal.Package.Name)
}

// Propose implements [manager.Manager].
func (m *Manager) Propose(ctx context.Context, pkg vuln.Package, to string) (string, error) {
	_, b, err := m.raise(ctx, manager.Goal{Package: pkg, Versions: []string{to}})
	if err != nil {
		return "", err
	}
	if args := m.relocking(b, pkg.Name); args != nil {
		return m.program() + " " + strings.Join(args, " "), nil
	}
	return "", nil
}

// relocking returns the arguments that renew the lockfiles, or nil if there are none. What
// has to move with the package moves, and the rest stays.
func (m *Manager) relocking(b *build.Build, name string) (args []string) {
	for _, p := range b.Projects {
		if !p.Presumed && len(m.locksOf(p)) > 0 {
			args = append(args, gradle.ReportTask(p.Path))
		}
	}
	if args == nil {
		return nil
	}
	return append(args, "--update-locks", name)
}

func (m *Manager) relock(ctx context.Context, b *build.Build, name string) error {
	args := m.relocking(b, name)
	if args == nil {
		return nil
	}
	if err := m.Consent.Ask("runs the build's scripts, to renew its lockfiles"); err != nil {
		return err
	}
	out, err := m.run(ctx, args...)
	if failed := failedLine.FindString(out); err == nil && failed != "" {
		return manager.Block(manager.Conflict, "Gradle cannot resolve %s", strings.TrimSuffix(failed[4:], " FAILED"))
	}
	return manager.Explain(err)
}

// failedLine is how the report shows a failure, for which Gradle still exits with 0.
var failedLine = regexp.MustCompile(`--- .* FAILED`)

// declarations returns the scripts' own dependencies on a package.
func declarations(b *build.Build, name string) (all []*build.Dependency) {
	for _, p := range b.Projects {
		for _, c := range p.Configurations {
			for _, d := range c.Dependencies {
				if d.Name == name && !d.Implied {
					all = append(all, d)
				}
			}
		}
	}
	return all
}

// Direct implements [manager.Manager].
func (m *Manager) Direct(pkg vuln.Package) bool {
	b, err := m.load(context.Background())
	return err == nil && len(declarations(b, pkg.Name)) > 0
}

// Remove implements [manager.Manager]. It only deletes a line that declares nothing else.
func (m *Manager) Remove(ctx context.Context, pkg vuln.Package) error {
	b, err := m.load(ctx)
	if err != nil {
		return err
	}
	for left := declarations(b, pkg.Name); len(left) > 0; {
		at, others := left[0].At, countDependencies(b)-len(left)
		if err := m.change(at.File, func(f *edit.File) (edit.Change, bool) { return deleteLine(f, at.Line) }); err != nil {
			return err
		}
		if b, err = m.load(ctx); err != nil {
			return err
		}
		now := declarations(b, pkg.Name)
		if len(now) >= len(left) || countDependencies(b)-len(now) != others || len(b.Unreadable) > 0 {
			return manager.Block(manager.Unsupported, "%s:%d holds more than %s; remove it there yourself", at.File, at.Line, pkg.Name)
		}
		left = now
	}
	return m.relock(ctx, b, pkg.Name)
}

func countDependencies(b *build.Build) (count int) {
	for _, p := range b.Projects {
		for _, c := range p.Configurations {
			count += len(slices.DeleteFunc(slices.Clone(c.Dependencies), func(d *build.Dependency) bool { return d.Implied }))
		}
	}
	return count
}

// Package pomfix upgrades the dependencies of a Maven build, by editing its POMs as a
// maintainer would. It plans from the repository's POMs alone, and runs Maven only to compile.
package pomfix

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"salve/internal/download"
	"salve/internal/lang/java/maven"
	"salve/internal/lang/java/pomfiles"
	"salve/internal/lists"
	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// A Manager upgrades one build.
type Manager struct {
	manager.Project
	options pomfiles.Options
}

// New returns the Manager of a group whose folder has a pom.xml.
func New(project manager.Project, options pomfiles.Options) *Manager {
	return &Manager{project, options}
}

// Tracked implements [manager.Manager]. A parent in the project may lie outside the build's folder.
func (m *Manager) Tracked() []string {
	build := m.newDraft().build()
	return slices.DeleteFunc(lists.Set(build.Modules, build.Parents(), m.Listed), func(file string) bool {
		return !filepath.IsLocal(file) || path.Ext(file) != ".xml"
	})
}

// wrapper returns the name of the project's own launcher, or "".
func (m *Manager) wrapper() string {
	name := "mvnw"
	if runtime.GOOS == "windows" {
		name += ".cmd"
	}
	info, err := os.Stat(filepath.Join(m.Root, m.Dir, name))
	if err != nil || runtime.GOOS != "windows" && info.Mode()&0o100 == 0 || !m.Has(".mvn/wrapper/maven-wrapper.properties") {
		return ""
	}
	return name
}

// Check implements [manager.Manager].
func (m *Manager) Check(context.Context) error {
	if m.wrapper() != "" {
		return nil
	}
	return m.Needs("mvn", maven.FileName)
}

// UsualTest implements [manager.Manager].
func (m *Manager) UsualTest() string {
	if wrapper := m.wrapper(); wrapper != "" {
		return "./" + wrapper + " -B test"
	}
	return "mvn -B test"
}

// Activate implements [manager.Manager]. The POMs are the environment.
func (m *Manager) Activate(r command.Runner) command.Runner { return r }

// Install implements [manager.Manager]. It compiles the project and its tests from nothing,
// with the wrapper if the tests use that, and else with the installed Maven.
func (m *Manager) Install(ctx context.Context) error {
	if err := m.removeOutput("classes", "test-classes", "maven-status"); err != nil {
		return err
	}
	program := "mvn"
	if _, err := m.Runner.Find(program); m.wrapper() != "" && (err != nil || strings.Contains(m.Test, "mvnw")) {
		program = filepath.Join(m.Root, m.Dir, m.wrapper())
	}
	_, err := m.Runner.Run(ctx, program, "--batch-mode", "--quiet", "test-compile")
	err = manager.Explain(err)
	if blocked, ok := errors.AsType[*manager.Blocked](err); ok && blocked.Cause == manager.Conflict {
		blocked.Cause = manager.BuildFails
	}
	return err
}

// Versions implements [manager.Manager].
func (m *Manager) Versions(ctx context.Context, pkg vuln.Package, _ []string) ([]string, error) {
	d := m.newDraft()
	var named []maven.Repository
	for _, file := range []string{m.Path(maven.FileName), pkg.File} {
		if model, err := d.build().Module(ctx, file); err == nil {
			named = append(named, model.Repositories...)
		}
	}
	group, id, _ := strings.Cut(pkg.Name, ":")
	return d.versions(ctx, named, maven.Artifact{Group: group, ID: id})
}

// versions lists a package's releases, the lowest first.
func (d draft) versions(ctx context.Context, named []maven.Repository, a maven.Artifact) ([]string, error) {
	versions, err := d.build().Naming(named...).Versions(ctx, a.Group, a.ID)
	switch {
	case errors.Is(err, download.ErrNotFound):
		return nil, manager.Block(manager.NoFix, "%v", err)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", manager.ErrUnreachable, err)
	}
	return versions, nil
}

// Direct implements [manager.Manager].
func (m *Manager) Direct(pkg vuln.Package) bool { return len(pkg.Via) == 0 }

// Remove implements [manager.Manager]. Java loads much by name, so no dependency is proved unused.
func (m *Manager) Remove(_ context.Context, pkg vuln.Package) error {
	return manager.Block(manager.Unsupported, "salve removes no Maven dependency; delete %s from %s yourself", pkg.Name, pkg.File)
}

// Propose implements [manager.Manager].
func (m *Manager) Propose(ctx context.Context, pkg vuln.Package, to string) (string, error) {
	_, err := m.Upgrade(ctx, manager.Goal{Package: pkg, Versions: []string{to}})
	return "", err
}

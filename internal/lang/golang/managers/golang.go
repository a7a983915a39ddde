// Package managers upgrades Go modules with the go command.
package managers

import (
	"context"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"salve/internal/lang/golang/ecosystem"
	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/edit"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// stdlib is the package whose version is go.mod's toolchain.
const stdlib = "stdlib"

// A Manager is the [manager.Manager] of one module.
type Manager struct {
	manager.Project
	// toolchain holds the go command to one release. It is set with tidy, which
	// says that the module was tidy before any change.
	toolchain string
	tidy      bool
	uses      []use
	// built lists the modules that the last Install compiled, or that its tests would.
	built string
}

// New returns a Manager.
func New(project manager.Project) *Manager { return &Manager{Project: project} }

// Tracked implements [manager.Manager].
func (m *Manager) Tracked() []string {
	files := append([]string{m.Path("go.mod"), m.Path("go.sum")}, m.Scripts...)
	if vendor, _ := m.vendorFolder(); vendor != "" {
		files = append(files, vendor+"/")
	}
	for dir := m.Dir; ; dir = path.Dir(dir) {
		if files = append(files, path.Join(dir, "go.work"), path.Join(dir, "go.work.sum")); dir == "." {
			return files
		}
	}
}

// Check implements [manager.Manager].
func (m *Manager) Check(context.Context) error { return m.Needs("go", "go.mod") }

// UsualTest implements [manager.Manager].
func (m *Manager) UsualTest() string { return "go test ./..." }

// Activate implements [manager.Manager]. The module's files are its environment.
func (m *Manager) Activate(r command.Runner) command.Runner { return r }

func (m *Manager) modFile() (*modfile.File, error) {
	data, err := m.Read(m.Path("go.mod"))
	if err != nil {
		return nil, err
	}
	return modfile.Parse(m.Path("go.mod"), []byte(edit.Open(data).Text), nil)
}

// Versions implements [manager.Manager]. No list has the pseudo-versions, or the
// releases of Go, so those come from the advisories.
func (m *Manager) Versions(ctx context.Context, pkg vuln.Package, fixes []string) ([]string, error) {
	if pkg.Name == stdlib {
		return fixes, nil
	}
	if err := module.CheckPath(pkg.Name); err != nil {
		return nil, manager.Block(manager.Unsupported, "%v", err)
	}
	out, err := m.Runner.With("GOWORK=off").Run(ctx, "go", "list", "-mod=readonly", "-m", "-versions", "-f", "{{range .Versions}}{{.}} {{end}}", pkg.Name+"@v"+pkg.Version)
	if err != nil {
		return nil, manager.Explain(err)
	}
	versions := slices.DeleteFunc(slices.Clone(fixes), func(fix string) bool { return !module.IsPseudoVersion("v" + fix) })
	for tag := range strings.FieldsSeq(out) {
		versions = append(versions, tag[1:])
	}
	return versions, nil
}

// prepare learns what must stay as it is, before the first change.
func (m *Manager) prepare(ctx context.Context) error {
	if m.toolchain != "" {
		return nil
	}
	out, err := m.Runner.Run(ctx, "go", "env", "GOVERSION")
	if err != nil {
		return err
	}
	if m.toolchain = strings.TrimSpace(out); !release.MatchString(m.toolchain) {
		m.toolchain = "local"
	}
	_, err = m.run(ctx, "mod", "tidy", "-diff")
	m.tidy, m.uses = err == nil, m.findUses(ctx)
	return ctx.Err()
}

var (
	release  = regexp.MustCompile(`^go1\.\d+\.\d+$`)
	needsGo  = regexp.MustCompile(`(\S+) requires go >= ([\w.]+) \(running go ([\w.]+)`)
	unstable = regexp.MustCompile(`-.*`)
)

// run works on the module alone, and never switches to another release of Go.
func (m *Manager) run(ctx context.Context, args ...string) (string, error) {
	return m.Runner.With("GOWORK=off", "GOTOOLCHAIN="+m.toolchain).Run(ctx, "go", args...)
}

// Upgrade implements [manager.Manager]. A module cannot cap another, so there is
// no parent to raise.
func (m *Manager) Upgrade(ctx context.Context, goal manager.Goal) ([]string, error) {
	pkg, to := goal.Package, goal.Versions[0]
	if !m.Major && ecosystem.Go.Rules().IsMajor(pkg.Version, to) {
		return nil, manager.BlockMajor(pkg, to)
	}
	if pkg.Name == stdlib {
		return nil, m.editLine(pkg, to)
	}
	before, err := m.modFile()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, manager.Block(manager.Unsupported, "%s belongs to no module; change the version there", pkg.File)
	} else if err != nil {
		return nil, err
	}
	if err := m.MovePins(pkg, to); err != nil || slices.Contains(m.Scripts, pkg.File) && requiredVersion(before, pkg.Name) != pkg.Version {
		return nil, err
	}
	var vendored vendorTree
	if err = m.prepare(ctx); err == nil {
		vendored, err = m.pristineVendor(ctx)
	}
	if err == nil {
		if isReplacement(before, pkg) || path.Base(pkg.File) == "go.work" {
			err = m.editLine(pkg, to)
		} else {
			_, err = m.run(ctx, "get", pkg.Name+"@v"+to)
		}
	}
	if err == nil {
		err = m.settle(ctx, before, vendored)
	}
	if match := needsGo.FindStringSubmatch(command.LastLines(err, manager.OutputLines)); match != nil {
		return nil, manager.Block(manager.Runtime, "%s needs Go %s, and the project builds with %s", match[1], match[2], match[3])
	} else if err != nil {
		return nil, manager.Explain(err)
	}
	after, err := m.modFile()
	if err != nil || goLine(before) == goLine(after) {
		return nil, err
	}
	// The official images never download another release, and nor may a build without network.
	for _, r := range m.Runtimes("go", "golang") {
		if has := "go" + manager.Newest(r); version.Compare(has, "go"+goLine(after)) < 0 && version.Compare(has, "go"+goLine(before)) >= 0 {
			return nil, manager.BlockRuntime(fmt.Sprintf("%s %s needs Go %s", pkg.Name, to, goLine(after)), r)
		}
	}
	return []string{fmt.Sprintf("raises the go line from %s to %s", goLine(before), goLine(after))}, nil
}

// goLine returns the release of Go that a module needs. Without the line, the go command takes 1.16.
func goLine(mod *modfile.File) string {
	if mod.Go == nil {
		return "1.16"
	}
	return mod.Go.Version
}

func isReplacement(mod *modfile.File, pkg vuln.Package) bool {
	return slices.ContainsFunc(mod.Replace, func(r *modfile.Replace) bool {
		return r.New == module.Version{Path: pkg.Name, Version: "v" + pkg.Version}
	})
}

// settle brings go.sum and the vendor folder up to date. It tidies only a module
// that was tidy, and adds no toolchain line.
func (m *Manager) settle(ctx context.Context, before *modfile.File, vendored vendorTree) error {
	steps := [][]string{{"list", "-mod=mod", "-e", "-deps", "-test", "./..."}}
	if m.tidy {
		steps = [][]string{{"mod", "tidy"}}
	}
	if before.Toolchain == nil {
		steps = append(steps, []string{"mod", "edit", "-toolchain=none"})
	}
	for _, step := range steps {
		if _, err := m.run(ctx, step...); err != nil {
			return err
		}
	}
	return m.renewVendor(ctx, vendored)
}

// editLine changes the version on the line that declares a package.
func (m *Manager) editLine(pkg vuln.Package, to string) error {
	data, err := m.Read(pkg.File)
	if err != nil {
		return err
	}
	pattern := `(?m)` + regexp.QuoteMeta(pkg.Name) + `"?[ \t]+v(` + regexp.QuoteMeta(pkg.Version) + `)[ \t]*(?://.*)?$`
	if pkg.Name == stdlib {
		pattern, to = `(?m)^toolchain[ \t]+go(\S+)`, unstable.ReplaceAllString(to, "")
	}
	file := edit.Open(data)
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatchIndex(file.Text, -1) {
		if file.Line(match[2]) == pkg.Line {
			return m.Write(pkg.File, file.Apply(edit.Change{Start: match[2], End: match[3], With: to}))
		}
	}
	return manager.Block(manager.NotPinned, "go.mod does not list %s; run `go get %[1]s@v%s`", pkg.Name, to)
}

// Propose implements [manager.Manager].
func (m *Manager) Propose(_ context.Context, pkg vuln.Package, to string) (string, error) {
	finish := "go mod tidy"
	if m.Has("vendor/" + vendorList) {
		finish += " && go mod vendor"
	}
	return finish, m.editLine(pkg, to)
}

// Direct implements [manager.Manager].
func (m *Manager) Direct(pkg vuln.Package) bool {
	mod, err := m.modFile()
	return err == nil && slices.ContainsFunc(mod.Require, func(r *modfile.Require) bool { return r.Mod.Path == pkg.Name && !r.Indirect })
}

// Remove implements [manager.Manager].
func (m *Manager) Remove(ctx context.Context, pkg vuln.Package) error {
	before, err := m.modFile()
	if err := errors.Join(err, m.prepare(ctx)); err != nil {
		return manager.Explain(err)
	}
	vendored, err := m.pristineVendor(ctx)
	if err != nil {
		return manager.Explain(err)
	}
	if _, err = m.run(ctx, "mod", "edit", "-droprequire="+pkg.Name); err == nil {
		err = m.settle(ctx, before, vendored)
	}
	return manager.Explain(err)
}

// Install implements [manager.Manager]. It compiles the module, so that even an
// untested upgrade is known to build.
func (m *Manager) Install(ctx context.Context) error {
	_, err := m.Runner.Run(ctx, "go", "build", "-buildvcs=false", "-o", os.DevNull, "./...")
	if err = manager.Explain(err); err != nil {
		if blocked, ok := errors.AsType[*manager.Blocked](err); ok && blocked.Cause == manager.Conflict {
			blocked.Cause = manager.BuildFails
		}
		return err
	}
	const format = `{{with .Module}}{{with or .Replace .}}{{.Path}} {{.Version}}{{end}}{{end}}`
	m.built, err = m.Runner.Run(ctx, "go", "list", "-buildvcs=false", "-e", "-deps", "-test", "-f", format, "./...")
	return manager.Explain(err)
}

// Installed implements [manager.Inspector].
func (m *Manager) Installed(ctx context.Context, name string) string {
	if name == stdlib {
		out, _ := m.Runner.Run(ctx, "go", "env", "GOVERSION")
		return strings.TrimPrefix(strings.TrimSpace(out), "go")
	}
	for line := range strings.Lines(m.built) {
		if built, ok := strings.CutPrefix(strings.TrimSpace(line), name+" v"); ok {
			return built
		}
	}
	return ""
}

package managers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// raiseParent moves a parent to a release that allows one of the wanted versions of its child.
func (m *Manager) raiseParent(ctx context.Context, parent, child vuln.Package, wanted []string, steps *int) error {
	versions, releases, err := m.raisable(ctx, parent)
	if err != nil {
		return err
	}
	versions = slices.DeleteFunc(versions, func(version string) bool {
		spec, requires := releases[version].rangeOf(child.Name)
		return requires && !slices.ContainsFunc(wanted, func(to string) bool { return satisfies(spec, to) })
	})
	spec, _ := releases[parent.Version].rangeOf(child.Name)
	demand := fmt.Sprintf("%s %s requires %s %s", parent.Name, parent.Version, child.Name, spec)
	if len(versions) == 0 {
		if err := m.shed(ctx, parent, steps); !errors.Is(err, errKept) {
			return err
		}
		return manager.Block(manager.ParentCap, "%s, and no later release of %s allows %s", demand, parent.Name, wanted[0])
	}
	if versions, err = m.runnable(ctx, parent, versions); err == nil {
		err = m.raise(ctx, manager.Goal{Package: parent, Versions: versions}, steps)
	}
	if blocked, ok := errors.AsType[*manager.Blocked](err); ok {
		return &manager.Blocked{Cause: blocked.Cause, Why: demand + "; " + blocked.Why, Output: blocked.Output}
	}
	return err
}

var errKept = errors.New("every release above the package requires it")

// shed raises the nearest package above pkg that has a release which does without it.
func (m *Manager) shed(ctx context.Context, pkg vuln.Package, steps *int) error {
	locked, err := m.Packages(ctx)
	i := slices.IndexFunc(locked, func(other vuln.Package) bool {
		return len(pkg.Via) > 0 && other.Name == pkg.Via[len(pkg.Via)-1] && len(other.Via) < len(pkg.Via)
	})
	if err != nil || i < 0 {
		return cmp.Or(err, errKept)
	}
	parent := locked[i]
	versions, releases, err := m.raisable(ctx, parent)
	if err != nil {
		return err
	}
	versions = slices.DeleteFunc(versions, func(version string) bool {
		_, requires := releases[version].rangeOf(pkg.Name)
		return requires
	})
	if len(versions) == 0 {
		return m.shed(ctx, parent, steps)
	}
	return m.raise(ctx, manager.Goal{Package: parent, Versions: versions}, steps)
}

// raisable returns the later versions that a package may take, ascending, and their releases.
func (m *Manager) raisable(ctx context.Context, pkg vuln.Package) (versions []string, releases map[string]release, err error) {
	if releases, err = m.releases(ctx, pkg); err == nil {
		versions, err = m.Versions(ctx, pkg, nil)
	}
	if err == nil {
		versions, err = m.Harmless(ctx, pkg, versions)
	}
	return versions, releases, err
}

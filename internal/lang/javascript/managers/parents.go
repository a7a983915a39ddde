package managers

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// raiseParent moves a parent to a release that allows one of the wanted versions of its child.
func (s *survey) raiseParent(ctx context.Context, parent holder, child vuln.Package, wanted []string) (course, error) {
	demand := fmt.Sprintf("%s %s requires %s %s", parent.Name, parent.Version, child.Name, parent.spec)
	if parent.bundler {
		demand = fmt.Sprintf("%s %s bundles %s %s", parent.Name, parent.Version, child.Name, child.Version)
	}
	versions, releases, err := s.raisable(ctx, parent.Package)
	if err != nil {
		return stayFor(err)
	}
	versions = slices.DeleteFunc(versions, func(version string) bool {
		return !frees(releases[version], releases[parent.Version], parent.bundler, child, wanted)
	})
	if len(versions) == 0 {
		if c, found, err := s.shed(ctx, parent.Package); err != nil || found {
			return c.because(demand), err
		}
		if parent.bundler {
			return stay(manager.Bundled, "%s, and no later release of %s is known to have a fixed one", demand, parent.Name), nil
		}
		return stay(manager.ParentCap, "%s, and no later release of %s allows %s", demand, parent.Name, wanted[0]), nil
	}
	var c course
	if versions, err = s.runnable(ctx, parent.Package, versions); err != nil {
		c, err = stayFor(err)
	} else {
		c, err = s.course(ctx, parent.Package, versions)
	}
	return c.because(demand), err
}

// frees reports whether a parent's next release lets its child reach a wanted version.
// The registry does not say which version a tarball holds, so one that bundles the
// child counts only if its range rules the present version out.
func frees(next, inUse release, bundler bool, child vuln.Package, wanted []string) bool {
	spec, requires := next.rangeOf(child.Name)
	if _, required := inUse.rangeOf(child.Name); bundler && !required {
		// The child is deeper in the bundle, so all of that has to go.
		return !slices.ContainsFunc(slices.Collect(maps.Keys(next.Dependencies)), next.bundles)
	}
	if bundler && next.bundles(child.Name) && satisfies(spec, child.Version) {
		return false
	}
	return !requires || slices.ContainsFunc(wanted, func(to string) bool { return satisfies(spec, to) })
}

// because turns a parent's course into its child's, for which one obstacle is reason enough.
func (c course) because(demand string) course {
	if len(c.stays) > 0 {
		first := *c.stays[0]
		first.Why = demand + "; " + first.Why
		c.stays = []*manager.Blocked{&first}
	}
	return c
}

// shed raises the nearest package above pkg that has a release which does without it.
func (s *survey) shed(ctx context.Context, pkg vuln.Package) (_ course, found bool, _ error) {
	i := slices.IndexFunc(s.locked, func(other vuln.Package) bool {
		return len(pkg.Via) > 0 && other.Name == pkg.Via[len(pkg.Via)-1] && len(other.Via) < len(pkg.Via) && slices.Contains(pkg.RequiredBy, label(other))
	})
	if i < 0 {
		return course{}, false, nil
	}
	parent := s.locked[i]
	versions, releases, err := s.raisable(ctx, parent)
	if err != nil {
		c, err := stayFor(err)
		return c, true, err
	}
	versions = slices.DeleteFunc(versions, func(version string) bool {
		_, requires := releases[version].rangeOf(pkg.Name)
		return requires
	})
	if len(versions) == 0 {
		return s.shed(ctx, parent)
	}
	c, err := s.course(ctx, parent, versions)
	return c, true, err
}

// raisable returns the later versions that a package may take, ascending, and their releases.
func (m *Manager) raisable(ctx context.Context, pkg vuln.Package) (versions []string, releases map[string]release, err error) {
	if releases, err = m.releases(ctx, pkg); err != nil {
		return nil, nil, err
	}
	versions, known := m.catalog.raisable[label(pkg)]
	if !known {
		if versions, err = m.Versions(ctx, pkg, nil); err == nil {
			versions, err = m.Harmless(ctx, pkg, versions)
		}
		if err != nil {
			return nil, nil, err
		}
		m.catalog.raisable[label(pkg)] = versions
	}
	return slices.Clone(versions), releases, nil
}

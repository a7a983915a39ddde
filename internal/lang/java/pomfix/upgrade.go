package pomfix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"salve/internal/download"
	"salve/internal/lang/java/maven"
	"salve/internal/lang/java/pomfiles"
	"salve/internal/skill/deps/manager"
)

// maxTrials is how many of the goal's versions are written in turn, where the first does not resolve.
const maxTrials = 3

// Upgrade implements [manager.Manager]. It writes nothing unless every module then resolves
// as fully as before, since a POM that cannot be read hides its findings.
func (m *Manager) Upgrade(ctx context.Context, goal manager.Goal) (remarks []string, err error) {
	pkg, d := goal.Package, m.newDraft()
	lowest := goal.Versions[0]
	if goal.Versions = m.allowed(pkg.Version, goal.Versions, m.Major); len(goal.Versions) == 0 {
		return nil, manager.BlockMajor(pkg, lowest)
	}
	graphs := d.graphs(ctx)
	before, uses := faultsOf(graphs...), usesOf(graphs, pkg)
	if len(uses) == 0 {
		return nil, manager.Block(manager.Unsupported, "%s %s does not come from %s", pkg.Name, pkg.Version, m.Path(maven.FileName))
	}
	for rounds := len(uses); len(uses) > 0; rounds-- {
		if rounds == 0 {
			return nil, manager.Block(manager.Unmoved, "%s %s stays in %s", pkg.Name, pkg.Version, uses[0].graph.File)
		}
		// A module that declares it comes first, as those that use the module follow.
		first := max(0, slices.IndexFunc(uses, func(u use) bool { return !throughModule(u.node) }))
		var remark string
		if d, remark, err = (step{d, uses[first], goal}).take(ctx); err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		if remark != "" && !slices.Contains(remarks, remark) {
			remarks = append(remarks, remark)
		}
		graphs = d.graphs(ctx)
		uses = usesOf(graphs, pkg)
	}
	if err := newFault(before, graphs...); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return remarks, d.write()
}

func throughModule(n *maven.Node) bool {
	return n.Parent != nil && (n.Parent.Module != "" || throughModule(n.Parent))
}

// allowed keeps the versions of the same flavour, and without major those of the same major version.
func (m *Manager) allowed(from string, versions []string, major bool) []string {
	versions = slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return !major && m.Ecosystem.Rules().IsMajor(from, v) })
	if alike := slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return maven.Flavour(v) != maven.Flavour(from) }); len(alike) > 0 {
		return alike
	}
	return versions
}

// newFault returns the error for something that the graphs cannot read, and could before.
func newFault(before map[string]error, graphs ...*pomfiles.Graph) error {
	now := faultsOf(graphs...)
	for _, about := range slices.Sorted(maps.Keys(now)) {
		if err := now[about]; before[about] != nil {
			continue
		} else if download.IsFault(err) || errors.Is(err, download.ErrOffline) {
			return fmt.Errorf("%w: %w", manager.ErrUnreachable, err)
		}
		return manager.Block(manager.Conflict, "the build would no longer resolve: %v", now[about])
	}
	return nil
}

// A step moves one use of a package to one of the goal's versions.
type step struct {
	draft
	use
	goal manager.Goal
}

// take tries the ways in the order that a maintainer would: the version where the project
// writes it, a newer release of what decides it, the parent's property for it, and a new
// entry in dependencyManagement.
func (s step) take(ctx context.Context) (_ draft, remark string, _ error) {
	n := s.node
	if n.Chosen && n.WrittenAt.File != "" && !s.Major {
		return draft{}, "", manager.Block(manager.OwnCap, "%s:%d asks for %s %s", n.WrittenAt.File, n.WrittenAt.Line, n.Name(), n.Written)
	}
	if own, ok := s.ownPlace(ctx, &n.Dependency); ok {
		d, err := s.try(ctx, own)
		// A property that other packages share may name a version which they lack.
		if isBlocked(err) && n.WrittenAt.File != "" && propertyIn(n.Written) != "" {
			d, err = s.try(ctx, s.element(n.WrittenAt, "version", n.ID))
			remark = fmt.Sprintf("%s no longer follows %s, since the others that do have no such release", n.Name(), n.Written)
		}
		return d, remark, err
	}
	for _, h := range s.holders(ctx) {
		if d, remark, err := s.raise(ctx, h); err != nil || remark != "" {
			return d, remark, err
		}
	}
	return s.override(ctx)
}

// override sets a version against the one that a parent, a BOM or a library gives.
func (s step) override(ctx context.Context) (_ draft, remark string, _ error) {
	n := s.node
	if name := s.inheritedProperty(&n.Dependency); name != "" {
		if d, err := s.try(ctx, s.newProperty(name)); !isBlocked(err) {
			return d, fmt.Sprintf("sets the parent's property %s; remove it once the parent has caught up", name), err
		}
	}
	d, err := s.try(ctx, s.newEntry())
	return d, fmt.Sprintf("pins %s in <dependencyManagement>; remove the entry once what brings it has caught up", n.Name()), err
}

func isBlocked(err error) bool {
	_, blocked := errors.AsType[*manager.Blocked](err)
	return blocked
}

// try writes the goal's versions to a place in turn, until the module resolves with one.
func (s step) try(ctx context.Context, at place) (d draft, first error) {
	for _, version := range s.goal.Versions[:min(len(s.goal.Versions), maxTrials)] {
		d, g, err := s.trial(ctx, at, version)
		if err == nil && !s.isMet(g) {
			err = manager.Block(manager.Unmoved, "%s %s stays in %s, where a property of the command or a published parent decides it", s.node.Name(), s.node.Version, g.File)
		}
		if !isBlocked(err) {
			return d, err
		}
		first = cmp.Or(first, err)
	}
	return draft{}, first
}

// trial writes a version to a place, and resolves the module again.
func (s step) trial(ctx context.Context, at place, version string) (draft, *pomfiles.Graph, error) {
	d, err := at(version)
	if err != nil {
		return draft{}, nil, err
	}
	g := pomfiles.Resolve(ctx, d.build(), s.graph.File, s.graph.Arguments)
	return d, g, newFault(faultsOf(s.graph), g)
}

// versionIn returns the package's version in a graph, or "" if it has gone.
func (s step) versionIn(g *pomfiles.Graph) string {
	for _, n := range g.Nodes {
		if n.Name() == s.node.Name() && n.Classifier == s.node.Classifier {
			return n.Version
		}
	}
	return ""
}

func (s step) isMet(g *pomfiles.Graph) bool {
	version := s.versionIn(g)
	return version == "" || slices.Contains(s.goal.Versions, version)
}

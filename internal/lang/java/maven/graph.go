package maven

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
)

// maxNodes bounds one graph. The largest real ones have a few thousand.
const maxNodes = 50_000

// A Node is the one version of an artifact that a graph holds.
type Node struct {
	// Dependency is the declaration that won, after management and relocation. Its Version
	// is exact unless Err is set, and its Scope is the one in the whole graph.
	Dependency
	// Parent is the node that declared it, or nil for a direct dependency.
	Parent *Node
	// RequiredBy holds every node that asks for it, at any version.
	RequiredBy []*Node
	// Module is the path of its POM, if it is one of the project's own modules.
	Module string
	// Managed is the root's entry in dependencyManagement for it, or nil.
	Managed *Dependency
	// Chosen is set when the version is today's choice from a range.
	Chosen bool
	// Err is why its own dependencies are unknown, and Unversioned is set if its version is too.
	Err         error
	Unversioned bool

	model    *Model
	in       scope
	excluded []Exclusion
	requests []*edge
}

// An edge is one declaration of a dependency.
type edge struct {
	Dependency
	from *Node
	// fixedScope is set when the scope does not depend on that of from.
	fixedScope bool
}

// A walk is one breadth-first pass, so the first request for an artifact is the nearest.
type walk struct {
	*Resolver
	root    *Model
	in      scope
	managed map[key]*Dependency
	// limits are the ranges met so far, in this pass or an earlier one.
	limits  map[key][]Range
	winners map[key]*Node
	nodes   []*Node
	// outbid are the requests for a version outside the limits.
	outbid []*edge
	// again is set when a range rules out a version that was already taken.
	again bool
}

// Resolve returns a model's dependencies, direct and indirect, the nearest first. Where two
// versions meet, the nearer wins, unless a range rules it out. What cannot be read is a
// node with Err set, and no error.
func (r *Resolver) Resolve(ctx context.Context, root *Model) ([]*Node, error) {
	in, err := r.scope()
	if err != nil {
		return nil, err
	}
	w := &walk{Resolver: r, root: root, in: in.with(root.Repositories), managed: map[key]*Dependency{}, limits: map[key][]Range{}, again: true}
	for i := range slices.Backward(root.Managed) {
		w.managed[root.Managed[i].key()] = &root.Managed[i]
	}
	for w.again {
		w.winners, w.nodes, w.outbid, w.again = map[key]*Node{}, nil, nil, false
		for level := w.edges(nil, root); len(level) > 0 && !w.again; {
			w.prefetch(ctx, level)
			known := len(w.nodes)
			for _, e := range level {
				w.visit(ctx, e)
			}
			if len(w.nodes) > maxNodes {
				return nil, errors.New("its dependencies are too many to resolve; check the repositories that it uses")
			}
			level = nil
			for _, n := range w.nodes[known:] {
				if n.model != nil && !n.HoldsItsDependencies() {
					level = append(level, w.edges(n, n.model)...)
				}
			}
		}
	}
	for _, e := range w.outbid {
		if winner := w.winners[e.key()]; winner != nil {
			winner.request(e)
		} else {
			n := w.add(e)
			n.Err, n.Unversioned = errors.New("no version is within all the ranges that ask for it; set its version in <dependencyManagement>"), IsRange(e.Version)
		}
	}
	settleScopes(w.nodes)
	return w.nodes, ctx.Err()
}

// edges returns what a node asks for, or with nil what the root does.
func (w *walk) edges(from *Node, m *Model) []*edge {
	var edges []*edge
	for _, d := range m.Dependencies {
		if from != nil && (d.Optional || d.Scope == "test" || d.Scope == "provided" || from.excludes(d.Artifact)) {
			continue
		}
		e := &edge{Dependency: d, from: from, fixedScope: from == nil}
		w.manage(e, true)
		edges = append(edges, e)
	}
	return edges
}

func (n *Node) excludes(a Artifact) bool {
	return n != nil && slices.ContainsFunc(n.excluded, func(e Exclusion) bool { return e.Matches(a) })
}

// manage applies the root's dependencyManagement. That of other POMs has no say below them.
func (w *walk) manage(e *edge, version bool) {
	entry := w.managed[e.key()]
	if entry == nil {
		return
	}
	e.Exclusions = slices.Concat(e.Exclusions, entry.Exclusions)
	if e.from != nil && version && entry.Version != "" {
		e.takeVersion(entry)
	}
	if e.from != nil && entry.Scope != "" {
		e.Scope, e.fixedScope = entry.Scope, true
	}
}

func (w *walk) scopeOf(e *edge) scope {
	if e.from == nil {
		return w.in
	}
	return e.from.in
}

// prefetch reads in parallel the POMs that visiting a level will need.
func (w *walk) prefetch(ctx context.Context, level []*edge) {
	var group errgroup.Group
	group.SetLimit(maxParallelRequests)
	seen := map[key]bool{}
	for _, e := range level {
		if id := e.key(); w.winners[id] == nil && !seen[id] && e.Scope != "system" {
			seen[id] = true
			group.Go(func() (err error) {
				a := e.Artifact
				if a.Version, err = w.choose(ctx, a, w.limits[id], w.scopeOf(e)); err == nil {
					_, err = w.model(ctx, a, request{in: w.scopeOf(e)})
				}
				return err
			})
		}
	}
	_ = group.Wait() // visit meets the same errors
}

func (w *walk) visit(ctx context.Context, e *edge) {
	for range maxAncestors {
		id := e.key()
		if e.from != nil && id == w.root.key() {
			return
		}
		winner := w.winners[id]
		if limit, err := ParseRange(e.Version); err == nil && !slices.ContainsFunc(w.limits[id], func(r Range) bool { return slices.Equal(r, limit) }) {
			w.limits[id] = append(w.limits[id], limit)
			w.again = w.again || winner != nil && !winner.Unversioned && !limit.Holds(winner.Version)
		}
		if winner != nil {
			winner.request(e)
			return
		}
		a := e.Artifact
		version, err := w.choose(ctx, a, w.limits[id], w.scopeOf(e))
		if err == nil {
			err = checkParts(a.Group, a.ID, version)
		}
		if err != nil {
			n := w.add(e)
			n.Err, n.Unversioned = err, true
			return
		} else if !within(w.limits[id], version) {
			w.outbid = append(w.outbid, e)
			return
		}
		var m *Model
		if a.Version = version; e.Scope != "system" {
			m, err = w.model(ctx, a, request{in: w.scopeOf(e)})
		}
		if m == nil || m.Relocation == nil || m.Relocation.String() == a.String() {
			n := w.add(e)
			n.Version, n.Chosen, n.Err = version, isOpen(e.Version), err
			if m != nil {
				n.model, n.Module, n.in = m, m.File, n.in.with(m.Repositories)
				if len(m.Faults) > 0 {
					n.Err = m.Faults[0]
				}
			}
			return
		}
		defer func() { // later requests by the old name meet the same node
			if w.winners[id] == nil {
				w.winners[id] = w.winners[e.key()]
			}
		}()
		if e.Group, e.ID, e.Version = m.Relocation.Group, m.Relocation.ID, m.Relocation.Version; e.from.excludes(e.Artifact) {
			return
		}
		w.manage(e, e.Name() != a.Name())
	}
	w.add(e).Err = errors.New("its relocations form a cycle; depend on another version")
}

func (w *walk) add(e *edge) *Node {
	n := &Node{Dependency: e.Dependency, Parent: e.from, Managed: w.managed[e.key()], in: w.scopeOf(e), excluded: e.Exclusions}
	if e.from != nil {
		n.excluded = slices.Concat(e.from.excluded, e.Exclusions)
	}
	n.request(e)
	w.winners[e.key()], w.nodes = n, append(w.nodes, n)
	return n
}

func (n *Node) request(e *edge) {
	n.requests = append(n.requests, e)
	if e.from != nil && e.from != n && !slices.Contains(n.RequiredBy, e.from) {
		n.RequiredBy = append(n.RequiredBy, e.from)
	}
}

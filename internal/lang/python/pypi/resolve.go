package pypi

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/python/pep508"
	"salve/internal/status"
)

// With no Python given, Resolve takes the newest 3.x in this span that every
// pinned release supports.
const (
	newestDefaultMinor = 13
	oldestDefaultMinor = 6
)

// A Request is what a project asks an installer for.
type Request struct {
	Requirements, Constraints []pep508.Requirement
	// Python is a version such as "3.12", or "" when it is not known.
	Python string
	// Indexes are those that the project names.
	Indexes    []string
	Resolution Resolution
}

// Resolved is a package that an install would hold.
type Resolved struct {
	Name, Version string
	// Parents are the packages that require it, sorted. The project itself is
	// not among them.
	Parents []string
}

// Unresolved is a package whose version or whose requirements are not known.
type Unresolved struct {
	Name, Why string
	// Pinned is set when the version is known, but not all its requirements.
	// The package is then among the resolved ones too.
	Pinned bool
	// Err is set when the index did not give the listing or the metadata.
	Err error
}

// Resolve returns what an installer would choose today on Linux, sorted by
// name. The request's pins are kept whatever else they conflict with. A package
// that fails is reported, and the rest still resolves; the error is only for a
// bad request or an ended context.
func (c *Client) Resolve(ctx context.Context, req Request) ([]Resolved, []Unresolved, error) {
	task := c.status.Begin("Resolving Python requirements", 0, status.Items)
	defer task.Done()
	facts := newFacts(ctx, c, c.scope(req.Indexes), task)
	defer facts.close()

	target, err := chooseTarget(facts, req)
	if err != nil {
		return nil, nil, err
	}
	s := newSolver(facts, target, req)
	g := s.solve()
	resolved, unresolved := s.report(g, req)
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	return resolved, unresolved, nil
}

// A target is the interpreter that a resolution is for.
type target struct {
	env    pep508.Environment
	python pep508.Version
	// assumed is set when the request did not name it.
	assumed bool
}

func newTarget(python string) (target, error) {
	env := pep508.Linux(python)
	version, err := pep508.ParseVersion(env["python_full_version"])
	if err != nil || !strings.Contains(python, ".") {
		return target{}, fmt.Errorf("%q is not a Python version such as 3.12", python)
	}
	return target{env: env, python: version}, nil
}

func chooseTarget(facts *facts, req Request) (target, error) {
	if req.Python != "" {
		return newTarget(req.Python)
	}
	var pinned []*future[release]
	for _, r := range req.Requirements {
		if version, ok := r.Pin(); ok && r.Marker == "" {
			pinned = append(pinned, facts.release(r.Name, version))
		}
	}
	minor, fewest := newestDefaultMinor, len(pinned)+1
	for candidate := newestDefaultMinor; candidate >= oldestDefaultMinor && fewest > 0; candidate-- {
		t, _ := newTarget(fmt.Sprintf("3.%d", candidate))
		misfits := 0
		for _, pin := range pinned {
			if !supports(pin.wait().requiresPython, t.python) {
				misfits++
			}
		}
		if misfits < fewest {
			minor, fewest = candidate, misfits
		}
	}
	t, err := newTarget(fmt.Sprintf("3.%d", minor))
	t.assumed = true
	return t, err
}

func (s *solver) report(g *graph, req Request) ([]Resolved, []Unresolved) {
	resolved, unresolved := []Resolved{}, []Unresolved{}
	for _, n := range g.order {
		if n.version == "" {
			unresolved = append(unresolved, Unresolved{Name: n.name, Why: s.abandoned[n.name], Err: s.unlisted[n.name]})
			continue
		}
		resolved = append(resolved, Resolved{Name: n.name, Version: n.version, Parents: n.parents()})
		if r := s.facts.release(n.name, n.version).wait(); r.doubt != "" {
			unresolved = append(unresolved, Unresolved{Name: n.name, Why: r.doubt, Pinned: true, Err: r.err})
		}
	}
	// Whatever the project itself names is accounted for, one way or another.
	for _, r := range req.Requirements {
		version, isPin := r.Pin()
		switch n := g.nodes[r.Name]; {
		case isPin && (n == nil || !r.Allows(n.version)):
			resolved = append(resolved, Resolved{Name: r.Name, Version: version})
			if r.Applies(s.target.env, nil) {
				unresolved = append(unresolved, Unresolved{Name: r.Name, Pinned: true,
					Why: "it is asked for more than once, and the requirements of " + version + " were not followed"})
			}
		case n == nil:
			unresolved = append(unresolved, Unresolved{Name: r.Name,
				Why: "its marker leaves out CPython " + s.target.env["python_version"] + " on Linux, which versions are resolved for"})
		}
	}
	slices.SortStableFunc(resolved, func(a, b Resolved) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Version, b.Version))
	})
	slices.SortStableFunc(unresolved, func(a, b Unresolved) int { return strings.Compare(a.Name, b.Name) })
	same := func(a, b Resolved) bool { return a.Name == b.Name && a.Version == b.Version }
	return slices.CompactFunc(resolved, same), slices.Compact(unresolved)
}

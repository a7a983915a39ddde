// Package typeflow resolves dynamic calls by variable type analysis (VTA; Sundaresan
// et al., "Practical Virtual Method Call Resolution for Java", 2000).
//
// Each variable, field and container that can hold an interface or a function is a node,
// and each assignment an edge. Types and functions flow along the edges, whatever the
// order of statements. Fields are merged by struct type, and containers by element type.
// Nothing flows through reflection or unsafe code.
//
// The nodes and edges are those of golang.org/x/tools/go/callgraph/vta, which govulncheck
// uses, and a test compares the two. That package cannot be cancelled, and needs an
// edge from every call to every target that its types allow. Here each function is
// read once for all rounds, and calls with the same targets share their edges.
package typeflow

import (
	"context"
	"go/types"
	"iter"
	"slices"

	"salve/internal/lang/golang/origins"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"
)

// An Analysis holds the constraints of one program. It is not safe for concurrent use.
type Analysis struct {
	program   *ssa.Program
	functions map[*ssa.Function]*function
	// unread holds the functions that are known, and have no constraints yet.
	unread []*function
	sites  map[ssa.CallInstruction]*site

	nodes   []nodeFacts
	origins int32
	// shared holds the nodes that several functions may use.
	shared  map[place]node
	globals map[*ssa.Global]node
	// panicked holds what is given to panic, and so comes out of recover.
	panicked node
	// types holds the [typeFacts] of identical types, and named is a shortcut to it.
	types typeutil.Map
	named map[*types.Named]*typeFacts

	hierarchy
}

// A function is the constraints that come from one.
type function struct {
	*ssa.Function
	// selectedBy is what has to flow to a call to make it a target: the function itself,
	// or the type of a method's receiver.
	selectedBy            node
	params, free, results []node
	edges                 []edge
	sites                 []*site
	// names holds the functions that it calls directly, or uses as values.
	names []*ssa.Function
}

// A site is a dynamic call.
type site struct {
	call  ssa.CallInstruction
	index int
	// value is the interface or the function that is called.
	value         node
	args, results []node
	allowed       *candidates
}

// Targets are the functions that a dynamic call may run. Many calls share one value.
type Targets struct {
	Funcs []*ssa.Function
	// places holds the indexes of the first Funcs, by the origin that selects them.
	places  map[int32][]int
	indexed int
}

// A Resolution holds the targets of each dynamic call. Those of a function that it was not
// computed for are all that their types allow, as in class hierarchy analysis.
type Resolution struct {
	analysis *Analysis
	bySite   []*Targets
}

// New returns the analysis of a program that is built, with [ssa.InstantiateGenerics].
func New(program *ssa.Program) *Analysis {
	a := &Analysis{
		program: program, functions: map[*ssa.Function]*function{}, sites: map[ssa.CallInstruction]*site{},
		nodes: make([]nodeFacts, 1), shared: map[place]node{}, globals: map[*ssa.Global]node{}, named: map[*types.Named]*typeFacts{},
		hierarchy: newHierarchy(),
	}
	a.panicked = a.newNode(nodeFacts{})
	return a
}

// Add makes functions known, with all that they name and the methods of what they put
// into interfaces. Only a known function can be a target. It fails only when ctx ends.
func (a *Analysis) Add(ctx context.Context, funcs ...*ssa.Function) error {
	for _, fn := range funcs {
		a.function(fn)
	}
	for ; len(a.unread) > 0 && ctx.Err() == nil; a.unread = a.unread[1:] {
		a.read(a.unread[0])
	}
	return ctx.Err()
}

// Size returns the numbers of known functions and of nodes.
func (a *Analysis) Size() (functions, nodes int) { return len(a.functions), len(a.nodes) }

// Names returns the functions that a known one calls directly, or uses as values.
func (a *Analysis) Names(fn *ssa.Function) []*ssa.Function { return a.functions[fn].names }

// ByTypes returns the resolution in which each call has every target that its types allow.
func (a *Analysis) ByTypes() *Resolution { return &Resolution{analysis: a} }

func (r *Resolution) of(s *site) *Targets {
	if s.index < len(r.bySite) && r.bySite[s.index] != nil {
		return r.bySite[s.index]
	}
	return r.analysis.targets(s.allowed)
}

// Callees returns what a call in a known function may run. The caller must not change it.
func (r *Resolution) Callees(call ssa.CallInstruction) []*ssa.Function {
	if callee := call.Common().StaticCallee(); callee != nil {
		return []*ssa.Function{callee}
	}
	if s := r.analysis.sites[call]; s != nil {
		return r.of(s).Funcs
	}
	return nil
}

// Dynamic yields each dynamic call in a known function, with its targets.
func (r *Resolution) Dynamic(fn *ssa.Function) iter.Seq2[ssa.CallInstruction, *Targets] {
	return func(yield func(ssa.CallInstruction, *Targets) bool) {
		for _, s := range r.analysis.functions[fn].sites {
			if !yield(s.call, r.of(s)) {
				return
			}
		}
	}
}

// Refine returns the targets to which values flow, if only these known functions run and
// pass their arguments to the targets in r. It fails only when ctx ends.
func (r *Resolution) Refine(ctx context.Context, funcs []*ssa.Function) (*Resolution, error) {
	a := r.analysis
	g := &graph{nodes: slices.Clone(a.nodes), hubs: map[*Targets]*hub{}}
	for _, fn := range funcs {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		f := a.functions[fn]
		g.edges = append(g.edges, f.edges...)
		for _, s := range f.sites {
			g.connect(a, s, r.of(s))
		}
	}
	type question struct {
		flowing *origins.Set
		among   *Targets
	}
	solver, answers := g.solver(ctx), map[question]*Targets{}
	refined := &Resolution{analysis: a, bySite: make([]*Targets, len(a.sites))}
	for _, fn := range funcs {
		for _, s := range a.functions[fn].sites {
			q := question{solver.Flowing(int32(s.value)), r.of(s)}
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			if answers[q] == nil {
				answers[q] = a.selected(q.among, q.flowing)
			}
			refined.bySite[s.index] = answers[q]
		}
	}
	return refined, nil
}

// selected returns the targets whose origins flow to a call, in their order. It goes
// through whichever of the two is the smaller.
func (a *Analysis) selected(among *Targets, flowing *origins.Set) *Targets {
	originOf := func(fn *ssa.Function) int32 { return a.nodes[a.functions[fn].selectedBy].origin }
	if flowing.Len() >= len(among.Funcs) {
		return &Targets{Funcs: slices.DeleteFunc(slices.Clone(among.Funcs), func(fn *ssa.Function) bool { return !flowing.Has(originOf(fn)) })}
	}
	if among.places == nil {
		among.places = map[int32][]int{}
	}
	for ; among.indexed < len(among.Funcs); among.indexed++ {
		origin := originOf(among.Funcs[among.indexed])
		among.places[origin] = append(among.places[origin], among.indexed)
	}
	var places []int
	for origin := range flowing.All() {
		places = append(places, among.places[origin]...)
	}
	slices.Sort(places)
	chosen := &Targets{}
	for _, at := range places {
		chosen.Funcs = append(chosen.Funcs, among.Funcs[at])
	}
	return chosen
}

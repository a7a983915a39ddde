package typeflow

import (
	"context"
	"go/types"
)

// A graph is the nodes and edges of one round.
type graph struct {
	nodes []nodeFacts
	edges []edge
	hubs  map[*Targets]*hub
}

// A hub stands between the calls that have the same targets and those targets, so that
// m calls of n functions take m+n edges for each argument.
type hub struct {
	receiver      node
	args, results []node
}

func (g *graph) newNode(like node) node {
	if like == 0 {
		return 0
	}
	g.nodes = append(g.nodes, nodeFacts{isPointer: g.nodes[like].isPointer})
	return node(len(g.nodes) - 1)
}

// connect passes a call's arguments to its targets, and their results back.
func (g *graph) connect(a *Analysis, s *site, targets *Targets) {
	if len(targets.Funcs) == 0 {
		return
	}
	h := g.hubs[targets]
	if h == nil {
		h = g.newHub(a, s, targets)
		g.hubs[targets] = h
	}
	g.edges = appendFlow(g.edges, h.receiver, s.value)
	for at, arg := range s.args {
		g.edges = appendAssignment(g.edges, g.nodes, h.args[at], arg)
	}
	for at, result := range s.results {
		g.edges = appendFlow(g.edges, result, h.results[at])
	}
}

func (g *graph) newHub(a *Analysis, s *site, targets *Targets) *hub {
	h := &hub{}
	for _, arg := range s.args {
		h.args = append(h.args, g.newNode(arg))
	}
	for _, result := range a.functions[targets.Funcs[0]].results {
		h.results = append(h.results, g.newNode(result))
	}
	for _, target := range targets.Funcs {
		f := a.functions[target]
		params := f.params
		if s.call.Common().IsInvoke() && len(params) > 0 {
			// A receiver that is a function may be called in turn.
			if _, isFunc := f.Params[0].Type().Underlying().(*types.Signature); isFunc {
				if h.receiver == 0 {
					h.receiver = g.newNode(s.value)
				}
				g.edges = appendFlow(g.edges, params[0], h.receiver)
			}
			params = params[1:]
		}
		for at, param := range params {
			g.edges = appendAssignment(g.edges, g.nodes, param, h.args[at])
		}
		for at, result := range f.results {
			g.edges = appendFlow(g.edges, h.results[at], result)
		}
	}
	return h
}

// A solver finds the origins that flow to a node, and visits only the nodes behind those
// that are asked for. It runs Tarjan's algorithm against the edges, so each cycle gets one set.
type solver struct {
	ctx   context.Context
	nodes []nodeFacts
	// The edges into node n come from sources[first[n]:first[n+1]].
	first   []int32
	sources []node
	// sets is nil for a node until it is solved.
	sets  []*set
	union *unions
	// depth is a node's place on the stack, from 1 up.
	depth []int32
	stack []node
}

func newSolver(ctx context.Context, g *graph, origins int32) *solver {
	s := &solver{
		ctx: ctx, nodes: g.nodes, first: make([]int32, len(g.nodes)+1), sources: make([]node, len(g.edges)),
		sets: make([]*set, len(g.nodes)), union: newUnions(origins), depth: make([]int32, len(g.nodes)),
	}
	for _, e := range g.edges {
		s.first[e.to]++
	}
	for n := range g.nodes {
		s.first[n+1] += s.first[n]
	}
	for _, e := range g.edges {
		s.first[e.to]--
		s.sources[s.first[e.to]] = e.from
	}
	return s
}

// flowingTo returns nil once the context has ended.
func (s *solver) flowingTo(n node) *set {
	if s.sets[n] == nil {
		s.visit(n)
	}
	return s.sets[n]
}

// visit returns the lowest place on the stack that flows to n.
func (s *solver) visit(n node) int32 {
	s.stack = append(s.stack, n)
	s.depth[n] = int32(len(s.stack))
	lowest := s.depth[n]
	for _, from := range s.sources[s.first[n]:s.first[n+1]] {
		switch {
		case s.sets[from] != nil:
		case s.depth[from] == 0:
			lowest = min(lowest, s.visit(from))
		default:
			lowest = min(lowest, s.depth[from])
		}
	}
	if lowest < s.depth[n] || s.ctx.Err() != nil {
		return lowest
	}
	cycle := s.stack[lowest-1:]
	for _, member := range cycle {
		s.union.addOrigin(s.nodes[member].origin)
		for _, from := range s.sources[s.first[member]:s.first[member+1]] {
			s.union.addSet(s.sets[from])
		}
	}
	flowing := s.union.finish()
	for _, member := range cycle {
		s.sets[member] = flowing
	}
	s.stack = s.stack[:lowest-1]
	return lowest
}

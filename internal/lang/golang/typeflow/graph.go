package typeflow

import (
	"context"
	"go/types"

	"salve/internal/lang/golang/origins"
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

// solver returns one for the graph as it is now.
func (g *graph) solver(ctx context.Context) *origins.Solver {
	// The edges into node n come from sources[first[n]:first[n+1]].
	first, sources, nodes := make([]int32, len(g.nodes)+1), make([]int32, len(g.edges)), g.nodes
	for _, e := range g.edges {
		first[e.to]++
	}
	for n := range nodes {
		first[n+1] += first[n]
	}
	for _, e := range g.edges {
		first[e.to]--
		sources[first[e.to]] = int32(e.from)
	}
	return origins.NewSolver(ctx, func(n int32) (int32, []int32) { return nodes[n].origin, sources[first[n]:first[n+1]] })
}

package calls

import (
	"cmp"
	"go/token"
	"slices"

	"salve/internal/lang/golang/program"
	"salve/internal/reach/shortest"
	"salve/internal/vuln"
)

// A Graph holds the functions that the project's code leads to.
type Graph struct {
	// Fault says which package does not compile, or is empty.
	Fault string
	// Counters count the work that it took.
	Counters map[string]int

	source   *program.Program
	nodes    []node
	bySymbol map[string][]shortest.Node
	// edges holds the resolved calls, and of the others those on a best path.
	edges []shortest.Edge[step]
	paths *shortest.Paths[step]
	// callers holds the resolved edges into each node, once asked for.
	callers [][]shortest.Edge[step]
}

type node struct {
	Symbol string
	// Wrapper is set if SSA made the function only to call the one with that symbol.
	Own, Wrapper bool
	// Command is what starts its package, if that is a dependency's program.
	Command *vuln.Evidence
}

// A step has no position when no line makes the call.
type step struct {
	At       token.Pos
	Guess    string
	Doubtful bool
}

func newGraph(source *program.Program, nodes []node, edges []shortest.Edge[step]) *Graph {
	g := &Graph{source: source, nodes: nodes, edges: edges, bySymbol: map[string][]shortest.Node{}, paths: shortest.Search(edges, len(nodes))}
	for id, n := range nodes {
		if id > 0 && !n.Wrapper {
			g.bySymbol[n.Symbol] = append(g.bySymbol[n.Symbol], shortest.Node(id))
		}
	}
	return g
}

// isResolved reports whether an edge rests on no guess made inside a dependency.
func isResolved(nodes []node, edge shortest.Edge[step]) bool {
	return edge.From != shortest.Start && !edge.Label.Doubtful && (edge.Label.Guess == "" || nodes[edge.From].Own)
}

// A Path is a chain of calls from the project's code.
type Path struct {
	Steps []vuln.Evidence
	// Cost is lower for the more certain and the shorter path.
	Cost int64
	// Doubt says why a call on it can be neither shown nor ruled out, and DoubtAt is that call. It is empty for most paths.
	Doubt   string
	DoubtAt vuln.Evidence
}

// Calls reports whether a path leads to a function, or to a package's initializer.
func (g *Graph) Calls(symbol string) bool { return len(g.bySymbol[symbol]) > 0 }

// Path returns the best path to a symbol, if there is one.
func (g *Graph) Path(symbol string) (path Path, found bool) {
	if !g.Calls(symbol) {
		return path, false
	}
	best := slices.MinFunc(g.bySymbol[symbol], func(a, b shortest.Node) int { return cmp.Compare(g.paths.Cost(a), g.paths.Cost(b)) })
	path.Cost = g.paths.Cost(best)
	pending := ""
	for _, edge := range g.paths.To(best) {
		if command := g.nodes[edge.To].Command; edge.From == shortest.Start && command != nil {
			path.Steps = append(path.Steps, *command)
			path.Steps[0].Symbol = g.nodes[edge.To].Symbol
		}
		if edge.Label.Doubtful && path.Doubt == "" {
			if path.Doubt = edge.Label.Guess; edge.Label.At.IsValid() {
				path.DoubtAt = g.source.Step(edge.Label.At, g.nodes[edge.To].Symbol)
			}
		}
		guess, last := cmp.Or(pending, edge.Label.Guess), len(path.Steps)-1
		switch {
		case edge.Label.At.IsValid():
			at := g.source.Step(edge.Label.At, g.nodes[edge.To].Symbol)
			at.Guess, pending = guess, ""
			path.Steps = append(path.Steps, at)
		case last < 0:
			pending = guess
		default: // a wrapper, or an init function
			path.Steps[last].Symbol = g.nodes[edge.To].Symbol
			path.Steps[last].Guess = cmp.Or(path.Steps[last].Guess, guess)
		}
	}
	return path, true
}

// Sites returns the project's lines from which resolved calls lead to any of the
// symbols.
func (g *Graph) Sites(symbols []string) []vuln.Evidence {
	if g.callers == nil {
		g.callers = make([][]shortest.Edge[step], len(g.nodes))
		for _, edge := range g.edges {
			if isResolved(g.nodes, edge) {
				g.callers[edge.To] = append(g.callers[edge.To], edge)
			}
		}
	}
	var queue []shortest.Node
	for _, symbol := range symbols {
		queue = append(queue, g.bySymbol[symbol]...)
	}
	var sites []vuln.Evidence
	for seen := make([]bool, len(g.nodes)); len(queue) > 0; queue = queue[1:] {
		for _, edge := range g.callers[queue[0]] {
			switch own := g.nodes[edge.From].Own; {
			case own && edge.Label.At.IsValid():
				sites = append(sites, g.source.Step(edge.Label.At, g.nodes[edge.To].Symbol))
			case !own && !seen[edge.From]:
				seen[edge.From], queue = true, append(queue, edge.From)
			}
		}
	}
	return sites
}

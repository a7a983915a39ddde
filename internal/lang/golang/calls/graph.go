package calls

import (
	"go/token"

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
	stored   Stored
	nodes    []node
	bySymbol map[string][]shortest.Node
	// paths start at the project's last line, and attacks at an entry point.
	paths, attacks *shortest.Paths[step]
	// callers holds the resolved edges into each node, once asked for.
	callers [][]shortest.Edge[step]
}

type node struct {
	Symbol string
	// Wrapper is set if SSA made the function only to call the one with that symbol, and for an Entry.
	Own, Wrapper bool
	// Setup is set for a function that a server calls before its first client comes.
	Setup bool
	// Command is what starts its package, if that is a dependency's program.
	Command *vuln.Evidence
	Entry   *entry
}

// A step has no position when no line makes the call.
type step struct {
	At               token.Pos
	Guess            string
	Likely, Doubtful bool
}

func newGraph(source *program.Program, stored Stored) *Graph {
	g := &Graph{source: source, stored: stored, nodes: stored.Nodes, bySymbol: map[string][]shortest.Node{}}
	g.paths, g.attacks = search(stored.Nodes, stored.Edges)
	for id, n := range g.nodes {
		if id > 0 && !n.Wrapper {
			g.bySymbol[n.Symbol] = append(g.bySymbol[n.Symbol], shortest.Node(id))
		}
	}
	return g
}

// search returns the best paths from any of the project's code, and those from its entry points.
func search(nodes []node, edges []shortest.Edge[step]) (paths, attacks *shortest.Paths[step]) {
	paths = shortest.SearchAmong(edges, len(nodes), func(i int) bool { return nodes[edges[i].To].Entry == nil })
	return paths, shortest.SearchAmong(edges, len(nodes), func(i int) bool {
		edge := &edges[i]
		if edge.From == shortest.Start {
			return nodes[edge.To].Entry != nil
		}
		return !nodes[edge.To].Setup || nodes[edge.From].Own
	})
}

// isResolved reports whether an edge rests on no guess made inside a dependency.
func isResolved(nodes []node, edge shortest.Edge[step]) bool {
	return edge.From != shortest.Start && !edge.Label.Doubtful && (edge.Label.Guess == "" || nodes[edge.From].Own)
}

// Calls reports whether a path leads to a function, or to a package's initializer.
func (g *Graph) Calls(symbol string) bool { return len(g.bySymbol[symbol]) > 0 }

// Uses returns those of a symbol that was watched.
func (g *Graph) Uses(symbol string) []Use { return g.stored.Uses[symbol] }

// IsOpaque reports whether some of the project's code shows only which functions it names.
func (g *Graph) IsOpaque() bool { return g.stored.Opaque }

// Sites returns the project's lines from which resolved calls lead to any of the
// symbols.
func (g *Graph) Sites(symbols []string) []vuln.Evidence {
	if g.callers == nil {
		g.callers = make([][]shortest.Edge[step], len(g.nodes))
		for _, edge := range g.stored.Edges {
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

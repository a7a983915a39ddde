package calls

import (
	"cmp"

	"salve/internal/lang/golang/frameworks"
	"salve/internal/reach/shortest"
	"salve/internal/vuln"
)

// A Path is a chain of calls from an entry point, or else from the project's last line on it.
type Path struct {
	Steps []vuln.Evidence
	// Cost is lower for the more certain and the shorter path.
	Cost int64
	// Exposed is set if it starts at an entry point.
	Exposed bool
	// Guesses counts the steps that are not proven, and Unlikely those of them that may well be wrong.
	Guesses, Unlikely int
	// Doubt says why a call on it can be neither shown nor ruled out, and DoubtAt is that call. It is empty for most paths.
	Doubt   string
	DoubtAt vuln.Evidence
}

// unexposedCost makes a path from start-up code worse than one from an entry point with a guess, and better than one with two.
const unexposedCost = guessCost + guessCost/2

// IsSound reports whether a path has no guess but one that is likely.
func (p Path) IsSound() bool { return p.Doubt == "" && p.Unlikely == 0 && p.Guesses <= 1 }

// Path returns the best path to a symbol, if there is one.
func (g *Graph) Path(symbol string) (path Path, found bool) {
	if !g.Calls(symbol) {
		return path, false
	}
	return g.best(g.bySymbol[symbol]), true
}

// PathTo returns the best path to a use of a symbol.
func (g *Graph) PathTo(use Use, symbol string) Path {
	path := g.best(use.In)
	g.extend(&path, use.Step, symbol, "")
	if use.Step.Guess != "" {
		path.Cost += guessCost
	}
	return path
}

// Entry returns the path that is only an entry point of a kind, if there is one. It prefers a server to a route.
func (g *Graph) Entry(kind frameworks.Kind) (path Path, found bool) {
	var servers, routes []shortest.Node
	for id, n := range g.nodes {
		if n.Entry != nil && n.Entry.Kind == kind && n.Entry.Server {
			servers = append(servers, shortest.Node(id))
		} else if n.Entry != nil && n.Entry.Kind == kind {
			routes = append(routes, shortest.Node(id))
		}
	}
	if len(servers) == 0 {
		servers = routes
	}
	return g.best(servers), len(servers) > 0
}

// best returns the best path to any of some nodes.
func (g *Graph) best(nodes []shortest.Node) (path Path) {
	var edges []shortest.Edge[step]
	for _, paths := range []*shortest.Paths[step]{g.attacks, g.paths} {
		for _, n := range nodes {
			cost := paths.Cost(n)
			if paths == g.paths {
				cost += unexposedCost
			}
			if _, reached := paths.Last(n); reached && (edges == nil || cost < path.Cost) {
				edges, path.Cost, path.Exposed = paths.To(n), cost, paths == g.attacks
			}
		}
	}
	pending := ""
	for _, edge := range edges {
		to := g.nodes[edge.To]
		switch {
		case edge.From == shortest.Start && to.Command != nil:
			path.Steps = append(path.Steps, *to.Command)
			path.Steps[0].Symbol = to.Symbol
		case to.Entry != nil:
			path.Steps = append(path.Steps, g.source.Step(edge.Label.At, ""))
		default:
			pending = g.extend(&path, edge.Label, to.Symbol, pending)
		}
		if to.Entry != nil {
			path.Steps[0].Symbol, path.Steps[0].EntryPoint = to.Entry.Label, true
		}
	}
	if last := len(path.Steps) - 1; last >= 0 {
		path.Steps[last].Guess = cmp.Or(path.Steps[last].Guess, pending)
	}
	return path
}

// extend adds the call of a symbol to a path. It takes and returns a guess that no step has been found for.
func (g *Graph) extend(path *Path, call step, symbol, pending string) string {
	if call.Doubtful && path.Doubt == "" {
		if path.Doubt = call.Guess; call.At.IsValid() {
			path.DoubtAt = g.source.Step(call.At, symbol)
		}
	}
	if call.Guess != "" {
		if path.Guesses++; !call.Likely {
			path.Unlikely++
		}
	}
	guess, last := cmp.Or(pending, call.Guess), len(path.Steps)-1
	switch {
	case call.At.IsValid():
		at := g.source.Step(call.At, symbol)
		at.Guess = guess
		path.Steps = append(path.Steps, at)
	case last < 0 || path.Steps[last].EntryPoint:
		return guess
	default: // a wrapper, or an init function
		path.Steps[last].Symbol = symbol
		path.Steps[last].Guess = cmp.Or(path.Steps[last].Guess, guess)
	}
	return ""
}

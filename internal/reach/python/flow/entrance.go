package flow

import (
	"cmp"
	"slices"

	"salve/internal/reach/graph"
	"salve/internal/vuln"
)

// Entrances returns the lines at which the project's production code enters a
// dependency on its way to any of the uses. Inside dependencies only resolved
// calls are followed: by guesses, almost every line would lead everywhere.
func (s *Solver) Entrances(uses []Use) []vuln.Evidence {
	walk := entranceWalk{Solver: s, seen: map[graph.Node]bool{}}
	for _, use := range uses {
		switch path := use.Path; {
		case len(use.calls) > 0:
			for _, call := range use.calls {
				walk.from(call.at, s.nodes[call.to].symbol())
			}
		case path.tail != nil:
			walk.from(path.tail.at, cmp.Or(path.tail.symbol, s.nodes[path.tail.to].symbol()))
		default:
			walk.into(path.node, "")
		}
	}
	slices.SortFunc(walk.found, func(a, b vuln.Evidence) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Symbol, b.Symbol))
	})
	return slices.Compact(walk.found)
}

// An entranceWalk goes back along the trail, as far as the project.
type entranceWalk struct {
	*Solver
	seen  map[graph.Node]bool
	found []vuln.Evidence
}

// from takes a step back, to a site that leads to symbol.
func (w *entranceWalk) from(at site, symbol string) {
	switch n := w.nodes[at.node]; {
	case n.phase != Production:
	case n.module != nil && n.module.owner.IsProject():
		if symbol != "" && (at.how == direct || at.how == byName) {
			place := n.place(at.line)
			place.Symbol = symbol
			w.found = append(w.found, place)
		}
	case at.how == direct:
		w.into(at.node, symbol)
	}
}

// into takes every step back from a node. A joint goes by the symbol after it.
func (w *entranceWalk) into(to graph.Node, after string) {
	if w.seen[to] {
		return
	}
	w.seen[to] = true
	symbol := cmp.Or(w.nodes[to].symbol(), after)
	for _, i := range w.edgesInto(to) {
		edge := w.edges[i]
		w.from(site{node: edge.From, line: edge.Label.line, how: edge.Label.how}, symbol)
	}
	// The trail keeps only one of a function's repeated calls.
	if f := w.nodes[to].frame; f != nil {
		for _, c := range f.callers {
			if c.frame.module.owner.IsProject() {
				w.from(c.frame.at(c.call).as(direct), symbol)
			}
		}
	}
}

// edgesInto returns the indexes of production's edges that end at a node.
func (s *Solver) edgesInto(to graph.Node) []int32 {
	if s.incoming == nil {
		s.incoming = make([][]int32, len(s.nodes))
		for i, edge := range s.edges[:s.ends[Production]] {
			s.incoming[edge.To] = append(s.incoming[edge.To], int32(i))
		}
	}
	return s.incoming[to]
}

// keepCall adds a call that may meet the condition to those that are known. For a
// dependency's call it adds the ones before it, if the condition rests on them.
func keepCall(known []lastStep, call lastStep, inProject bool, before Use) []lastStep {
	switch {
	case before.Outcome == Refuted:
		return known
	case inProject || len(before.calls) == 0:
		return append(known, call)
	}
	return append(known, before.calls[:min(len(before.calls), max(0, maxCallsChecked-len(known)))]...)
}

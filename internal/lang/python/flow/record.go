package flow

import (
	"cmp"
	"slices"

	"salve/internal/reach"
	"salve/internal/reach/shortest"
	"salve/internal/vuln"
)

// recordCalls gives the graph a node for each of the solver's, and production's calls.
// Inside dependencies only resolved calls count: by guesses, almost every line would lead everywhere.
func (s *Solver) recordCalls() {
	for i, n := range s.nodes {
		symbol := ""
		if n.phase != Unreached {
			symbol = cmp.Or(s.labels[shortest.Node(i)], n.symbol())
		}
		s.graph.AddNode(symbol)
	}
	for _, edge := range s.edges[:s.ends[Production]] {
		s.recordCall(site{node: edge.From, line: edge.Label.line, how: edge.Label.how}, reach.Node(edge.To))
	}
	// The edges keep only one of a function's repeated calls.
	for _, f := range s.frames {
		for _, c := range f.callers {
			if c.frame.module.owner.IsProject() {
				s.recordCall(c.frame.at(c.call).as(direct), reach.Node(f.node))
			}
		}
	}
}

func (s *Solver) recordCall(at site, to reach.Node) {
	switch n := s.nodes[at.node]; {
	case n.phase != Production:
	case n.module != nil && !n.junction && n.module.owner.IsProject():
		if at.how == direct || at.how == byName || at.how == oneOfSeveral {
			s.graph.AddSite(n.place(at.line), to)
		}
	case at.how == direct:
		s.graph.AddCall(reach.Node(at.node), to)
	}
}

// A trail is the steps of a path so far. One step can pass through nodes that have
// neither a place nor a name, and is pending until it comes to one with a name.
type trail struct {
	done    reach.Trail
	pending vuln.Evidence
}

func (s *Solver) take(t trail, at site, symbol string) trail {
	if t.pending.File == "" {
		t.pending = s.nodes[at.node].place(at.line)
	}
	t.pending.Guess, t.pending.Symbol = cmp.Or(guesses[at.how].why, t.pending.Guess), symbol
	if n := s.nodes[at.node]; n.file != "" && s.labels[at.node] != "" {
		t.pending.Symbol, t.pending.EntryPoint = s.labels[at.node], true
	}
	switch {
	case symbol == "":
		return t
	case t.pending.File == "":
		return trail{done: t.done}
	}
	return trail{done: s.graph.Extend(t.done, t.pending)}
}

func (s *Solver) trailTo(phase reach.Phase, to shortest.Node) trail {
	t, known := s.trails[phase][to]
	if edge, ok := s.paths[phase].Last(to); ok && !known {
		t = s.take(s.trailTo(phase, edge.From), site{node: edge.From, line: edge.Label.line, how: edge.Label.how}, s.graph.Names[s.graph.Nodes[to]])
		if s.trails[phase] == nil {
			s.trails[phase] = map[shortest.Node]trail{}
		}
		s.trails[phase][to] = t
	}
	return t
}

func (p Path) record() reach.Trail {
	if p.Phase == Unreached {
		return 0
	}
	var tail []*lastStep
	for last := p.tail; last != nil; last = last.before {
		tail = append(tail, last)
	}
	s, t := p.solver, p.solver.trailTo(p.trail, p.node)
	for _, last := range slices.Backward(tail) {
		t = s.take(t, last.at, cmp.Or(last.symbol, s.nodes[last.to].symbol()))
	}
	return t.done
}

// Steps returns the path as evidence, from the project's own line on.
func (p Path) Steps() []vuln.Evidence {
	if p.Phase == Unreached {
		return nil
	}
	return p.solver.graph.Evidence(p.record())
}

// Record adds a use's path to the graph.
func (s *Solver) Record(use Use) reach.Path {
	p, calls := use.Path, use.calls
	path := reach.Path{Phase: p.Phase, Trail: p.record(), Cost: p.cost + p.penalty, Guessed: p.Guessed(), Inferred: p.inferred, Unexposed: p.unexposed}
	if len(calls) == 0 && p.tail != nil {
		calls = []lastStep{*p.tail}
	} else if len(calls) == 0 && p.Phase != Unreached {
		path.Ends = []reach.Node{reach.Node(p.node)}
	}
	// Only these calls of the symbol count, so each gets a node of its own.
	for _, call := range calls {
		end := s.graph.AddNode(cmp.Or(call.symbol, s.nodes[call.to].symbol()))
		s.recordCall(call.at, end)
		path.Ends = append(path.Ends, end)
	}
	return path
}

// Definitions holds the best path to each of the dependencies' symbols that any phase
// reaches, by module and then by [Symbol.key].
type Definitions map[string]map[string]reach.Path

func (sym Symbol) key() string { return string(rune('0'+sym.kind)) + sym.name }

// Path returns the best path to a symbol, or the zero Path.
func (d Definitions) Path(sym Symbol) reach.Path { return d[sym.module.Name][sym.key()] }

// Definitions adds the paths to all that is reached to the graph.
func (s *Solver) Definitions() Definitions {
	all := Definitions{}
	for _, n := range s.nodes {
		if m := n.module; m != nil && n.frame == m.body && m.loaded && !m.owner.IsProject() {
			paths := map[string]reach.Path{}
			add := func(name string, kind symbolKind) {
				sym := Symbol{m, name, kind}
				if _, known := paths[sym.key()]; !known {
					if path := s.reach(sym); path.Phase != Unreached {
						paths[sym.key()] = s.Record(Use{Path: path})
					}
				}
			}
			add("", moduleSymbol)
			for _, f := range m.frames {
				if f.running && f.def.Name != "" {
					add(f.def.Name, functionSymbol)
				}
			}
			for _, c := range m.code.Classes {
				add(c.Name, classSymbol)
				for _, member := range c.Members {
					if !member.Def {
						add(c.Name+"."+member.Name, variableSymbol)
					}
				}
			}
			for _, b := range m.code.Globals {
				if !b.Def {
					add(b.Name, variableSymbol)
				}
			}
			all[m.Name] = paths
		}
	}
	return all
}

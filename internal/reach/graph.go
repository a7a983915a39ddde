package reach

import (
	"cmp"
	"slices"

	"salve/internal/vuln"
)

// A Graph is what a front end found in one unit of a project: which packages are
// loaded, the best path to each function that can run, and the calls between those.
// It holds facts and no verdict, and it is stored as it is. Which symbol a node is,
// by the language's own rules of naming, is in the unit's [Unit.Table].
type Graph struct {
	// Packages has one entry for each of the unit's packages.
	Packages []Package
	// Assumption is what every dismissal has to assume, or empty.
	Assumption string
	// Inputs holds the [Stamp] of each file and folder that was read, by path.
	Inputs map[string]string
	// Editable holds the project's name for those of them that may have a [Movable.Shape].
	Editable map[string]string
	// Incomplete is set if a download failed. Such a graph is used, and not kept.
	Incomplete bool

	// Nodes holds each node's symbol. One with none only joins others.
	Nodes []Name
	Calls []Call
	Steps []Step
	// Names holds the strings that the lists above share.
	Names []string

	counters  Counters
	nameIndex map[string]Name
	callers   [][]Call
}

// A Package is what a graph knows of one dependency as a whole.
type Package struct {
	Source
	// Unread is a sentence on why nothing is known of its use, or empty.
	Unread string
	// Phase is the first in which it is loaded, and Steps lead there. Unless that is
	// [Production], Says is a sentence that states it.
	Phase Phase
	Steps []vuln.Evidence
	Says  string
	// RunsIn says where it runs, or is nil.
	RunsIn []vuln.Place
	// Outlined is set if none of its functions were followed, so that its fix need not be read.
	Outlined bool
	// Gap is unread code that could run any part of it, or nil.
	Gap *Gap
	// Assumption is what finding it unloaded assumes, or empty.
	Assumption string
}

// A Gap is code that can run, and was not read.
type Gap struct {
	// Why names the code and the cause, as a clause.
	Why string
	// Steps lead to where it is asked for.
	Steps []vuln.Evidence
}

// A Phase is a set of starting points. Each builds on those before it, and code
// belongs to the first that reaches it.
type Phase uint8

// The phases.
const (
	// Unreached is the phase of code that nothing reaches.
	Unreached Phase = iota
	// Production starts from what the project ships and runs.
	Production
	// Doubt starts from code that could not be read, and from programs that may be started.
	Doubt
	// Tooling starts from tests and tools.
	Tooling
)

// A Name is an index into [Graph.Names]. The zero Name is the empty string.
type Name int32

// A Node is an index into [Graph.Nodes].
type Node int32

// A Call is an edge that production can take, and that rests on no guess made inside
// a dependency. It starts at a node, or if File is set, at a line of the project.
type Call struct {
	From, To Node
	File     Name
	Line     int32
}

// A Step is one line of evidence. Paths that start alike share their steps.
type Step struct {
	Before                       Trail
	File, Symbol, Package, Guess Name
	Line                         int32
	EntryPoint                   bool
}

// A Trail is a list of steps: one more than the index of the last in [Graph.Steps].
// The zero Trail is empty.
type Trail int32

// A Path is the best way to some code. The zero Path leads nowhere.
type Path struct {
	Phase Phase
	Trail Trail
	// Cost is lower for the more certain path, and then for the shorter.
	Cost int64
	// Guessed is set if it rests on a guess, which its steps may leave out.
	// Inferred is set if that is its only one, and is a likely dispatch.
	Guessed, Inferred bool
	// Unexposed is set if it starts at no entry point that an attacker can use, but in
	// start-up code or in an operator's command.
	Unexposed bool
	// Ends are the nodes whose running is a use of that code.
	Ends []Node
}

// IsProof reports whether a path shows that an attacker can make its code run.
func (p Path) IsProof() bool {
	return p.Phase == Production && !p.Unexposed && (!p.Guessed || p.Inferred)
}

// Before reports whether p is a better path than other.
func (p Path) Before(other Path) bool {
	return p.Phase != Unreached && (other.Phase == Unreached || cmp.Or(cmp.Compare(p.Phase, other.Phase), cmp.Compare(p.Cost, other.Cost)) < 0)
}

// Name returns the name of a string, and adds it if it is new.
func (g *Graph) Name(text string) Name {
	if g.nameIndex == nil {
		if g.nameIndex = map[string]Name{}; len(g.Names) == 0 {
			g.Names = []string{""}
		}
		for i, known := range g.Names {
			g.nameIndex[known] = Name(i)
		}
	}
	name, known := g.nameIndex[text]
	if !known {
		name = Name(len(g.Names))
		g.nameIndex[text], g.Names = name, append(g.Names, text)
	}
	return name
}

// AddNode adds a node for a symbol.
func (g *Graph) AddNode(symbol string) Node {
	g.Nodes = append(g.Nodes, g.Name(symbol))
	return Node(len(g.Nodes) - 1)
}

// AddCall adds an edge between two nodes.
func (g *Graph) AddCall(from, to Node) {
	g.Calls, g.callers = append(g.Calls, Call{From: from, To: to}), nil
}

// AddSite adds an edge from a line of the project.
func (g *Graph) AddSite(at vuln.Evidence, to Node) {
	g.Calls, g.callers = append(g.Calls, Call{To: to, File: g.Name(at.File), Line: int32(at.Line)}), nil
}

// Extend returns a trail with more steps at its end.
func (g *Graph) Extend(trail Trail, steps ...vuln.Evidence) Trail {
	for _, at := range steps {
		g.Steps = append(g.Steps, Step{trail, g.Name(at.File), g.Name(at.Symbol), g.Name(at.Package), g.Name(at.Guess), int32(at.Line), at.EntryPoint})
		trail = Trail(len(g.Steps))
	}
	return trail
}

// Evidence returns a trail's steps, from the first.
func (g *Graph) Evidence(trail Trail) (steps []vuln.Evidence) {
	for ; trail != 0; trail = g.Steps[trail-1].Before {
		s := g.Steps[trail-1]
		steps = append(steps, vuln.Evidence{File: g.Names[s.File], Line: int(s.Line), Symbol: g.Names[s.Symbol], Package: g.Names[s.Package], Guess: g.Names[s.Guess], EntryPoint: s.EntryPoint})
	}
	slices.Reverse(steps)
	return steps
}

// Sites returns the lines at which the project's code enters a dependency on its way
// to any of the nodes, sorted.
func (g *Graph) Sites(ends []Node) (sites []vuln.Evidence) {
	if g.callers == nil {
		g.callers = make([][]Call, len(g.Nodes))
		for _, call := range g.Calls {
			g.callers[call.To] = append(g.callers[call.To], call)
		}
	}
	seen := map[Node]bool{}
	// A node with no symbol goes by that of the node after it.
	var visit func(to Node, after Name)
	visit = func(to Node, after Name) {
		if seen[to] {
			return
		}
		seen[to] = true
		symbol := cmp.Or(g.Nodes[to], after)
		for _, call := range g.callers[to] {
			if call.File == 0 {
				visit(call.From, symbol)
			} else if symbol != 0 {
				sites = append(sites, vuln.Evidence{File: g.Names[call.File], Line: int(call.Line), Symbol: g.Names[symbol]})
			}
		}
	}
	for _, end := range ends {
		visit(end, 0)
	}
	slices.SortFunc(sites, func(a, b vuln.Evidence) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Symbol, b.Symbol))
	})
	return slices.Compact(sites)
}

// Package returns the entry of a release, or nil.
func (g *Graph) Package(pkg vuln.Package) *Package {
	at := slices.IndexFunc(g.Packages, func(p Package) bool { return p.Package.Name == pkg.Name && p.Package.Version == pkg.Version })
	if at < 0 {
		return nil
	}
	return &g.Packages[at]
}

// Counters count a solver's work, and its losses of precision by cause.
type Counters map[string]int

// Add adds other counters to these.
func (c Counters) Add(other Counters) {
	for name, count := range other {
		c[name] += count
	}
}

// Count adds to one of the graph's counters, which are not stored.
func (g *Graph) Count(name string, count int) {
	if g.counters == nil {
		g.counters = Counters{}
	}
	g.counters[name] += count
}

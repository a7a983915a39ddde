package callgraph

import (
	"slices"

	"salve/internal/reach"
	"salve/internal/reach/shortest"
	"salve/internal/vuln"
)

// An edgeKind says how sure it is that one node leads to another.
type edgeKind uint8

const (
	direct edgeKind = iota
	// entered leads to an entry point, and started to any other code of the project's.
	entered
	started
	inferred
	byName
	initializes
	dispatched
	calledBack
	reflected
	listed
	// spelled is reflection that rests on a word alone.
	spelled
)

const guessCost = 1 << 16

var (
	costs   = [...]int32{direct: 1, entered: 1, inferred: 1 << 10, started: 1 << 13, byName: guessCost, initializes: 1 << 13, dispatched: guessCost, calledBack: guessCost, reflected: guessCost, listed: guessCost, spelled: 16 * guessCost}
	guesses = [...]string{
		inferred:   "it is one of several implementations in the project",
		byName:     "the receiver's type is not known, and this method has the name",
		dispatched: "it is one of several implementations",
		calledBack: "it overrides a method that the JDK or a container may call",
		reflected:  "reflection may call it",
		spelled:    "its name occurs here, so reflection may call it",
		listed:     "a framework may read this resource",
	}
)

type label struct {
	line int32
	kind edgeKind
}

type paths struct {
	best *shortest.Paths[label]
	// entries holds the name of each entry point, and resourceAt the resource of each node that is one.
	entries    map[*Method]string
	resourceAt map[shortest.Node]Namer
	// into holds, for each node, the first of the edges that end at it, and nextInto the one after each. Both are one more than the index.
	into, nextInto []int32
}

func (p *Program) connect(from, to shortest.Node, line int32, kind edgeKind) {
	p.edges = append(p.edges, shortest.Edge[label]{From: from, To: to, Cost: costs[kind], Label: label{line, kind}})
}

// Enter finds the best path to each method, given the names of the entry points.
func (p *Program) Enter(entries map[*Method]string) {
	p.entries = entries
	for _, m := range p.nodes {
		if entries[m] != "" {
			p.connect(shortest.Start, m.node, 0, entered)
		}
	}
	p.best = shortest.Search(p.edges, len(p.nodes))
	p.into, p.nextInto = make([]int32, len(p.nodes)), make([]int32, len(p.edges))
	for i, edge := range slices.Backward(p.edges) {
		p.nextInto[i], p.into[edge.To] = p.into[edge.To], int32(i+1)
	}
}

// Counts returns the size of the solution.
func (p *Program) Counts() reach.Counters {
	counts := reach.Counters{"java nodes": len(p.nodes), "java edges": len(p.edges), "java sites": len(p.sites)}
	for _, edge := range p.edges {
		if int(edge.Label.kind) < len(guesses) && guesses[edge.Label.kind] != "" {
			counts["java guess: "+guesses[edge.Label.kind]]++
		}
	}
	return counts
}

// A Path is the best way to some code, with its steps.
type Path struct {
	reach.Path
	Steps []vuln.Evidence
}

// Cost returns that of the best path to a method which runs.
func (p *Program) Cost(m *Method) int64 { return p.best.Cost(m.node) }

// PathTo returns the best way to a method which runs. Its last step is the method itself.
func (p *Program) PathTo(m *Method) Path { return p.pathTo(m.node) }

// PathToClass returns how a class that is loaded comes to be.
func (p *Program) PathToClass(c *Class) Path {
	path, d := p.pathTo(c.loaded), c.definitions[0]
	path.Steps = append(path.Steps, d.Place(d.Line, c.Name))
	return path
}

// Place returns a step of evidence in a definition.
func (d *Definition) Place(line int32, symbol string) vuln.Evidence {
	return Namer{Archive: d.Archive, File: d.Path, Line: max(line, 0)}.Place(symbol)
}

// Place returns a step of evidence.
func (n Namer) Place(symbol string) vuln.Evidence {
	at := vuln.Evidence{File: n.File, Line: max(int(n.Line), 1), Symbol: symbol}
	if n.Archive != nil {
		at.Package = n.Archive.Label()
	}
	return at
}

// pathTo gives a step for each call: its line, and the method that it calls.
func (p *Program) pathTo(node shortest.Node) Path {
	path := Path{Path: reach.Path{Phase: reach.Production, Cost: p.best.Cost(node), Unexposed: true}}
	var at Namer
	guess, inferences := "", 0
	for _, edge := range p.best.To(node) {
		kind := edge.Label.kind
		if from := p.nodes[edge.From]; from != nil {
			at = Namer{Archive: from.Definition.Archive, File: from.Definition.Path, Line: max(edge.Label.line, from.Line)}
		} else if resource, ok := p.resourceAt[edge.From]; ok {
			at = resource
		}
		if int(kind) < len(guesses) && guesses[kind] != "" {
			guess, path.Guessed = guesses[kind], true
			if inferences += 2; kind == inferred {
				inferences--
			}
		}
		path.Unexposed = path.Unexposed && kind != entered || kind == initializes
		to := p.nodes[edge.To]
		switch {
		case to == nil:
		case kind == entered:
			path.Steps = append(path.Steps, to.Definition.Place(to.Line, p.entries[to]))
			path.Steps[0].EntryPoint = true
		case at.File != "":
			step := at.Place(to.Symbol())
			step.Guess, guess = guess, ""
			path.Steps = append(path.Steps, step)
		}
	}
	if m := p.nodes[node]; m != nil && (len(path.Steps) == 0 || !m.Class.Own) {
		path.Steps = append(path.Steps, m.Definition.Place(m.Line, m.Symbol()))
		path.Steps[len(path.Steps)-1].Guess = guess
	}
	path.Inferred = inferences == 1
	return path
}

// Callers returns the methods with a call or a lambda that may run a method.
func (p *Program) Callers(m *Method) (callers []*Method) {
	seen := map[*Method]bool{}
	var add func(shortest.Node, bool)
	add = func(node shortest.Node, isSite bool) {
		for i := p.into[node]; i != 0; i = p.nextInto[i-1] {
			switch edge := p.edges[i-1]; {
			case edge.From == shortest.Start || edge.Label.kind > dispatched:
			case p.nodes[edge.From] == nil && !isSite:
				add(edge.From, true)
			case p.nodes[edge.From] != nil && !seen[p.nodes[edge.From]]:
				seen[p.nodes[edge.From]], callers = true, append(callers, p.nodes[edge.From])
			}
		}
	}
	if m.Runs() {
		add(m.node, false)
	}
	return callers
}

// Sites returns the project's lines from which calls with no guess lead to any of the methods.
func (p *Program) Sites(methods []*Method) (sites []vuln.Evidence) {
	type visit struct {
		node   shortest.Node
		symbol string
	}
	var todo []visit
	for _, m := range methods {
		todo = append(todo, visit{m.node, m.Symbol()})
	}
	for seen := map[shortest.Node]bool{}; len(todo) > 0; todo = todo[1:] {
		at := todo[0]
		if seen[at.node] {
			continue
		} else if seen[at.node] = true; p.nodes[at.node] != nil {
			at.symbol = p.nodes[at.node].Symbol()
		}
		for i := p.into[at.node]; i != 0; i = p.nextInto[i-1] {
			switch edge := p.edges[i-1]; {
			case edge.Label.kind != direct:
			case p.nodes[edge.From] != nil && p.nodes[edge.From].Definition.IsOwn():
				sites = append(sites, p.nodes[edge.From].Definition.Place(edge.Label.line, at.symbol))
			default:
				todo = append(todo, visit{edge.From, at.symbol})
			}
		}
	}
	return sites
}

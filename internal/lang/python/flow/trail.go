package flow

import (
	"strings"

	"salve/internal/lang/python/summary"
	"salve/internal/reach"
	"salve/internal/reach/shortest"
	"salve/internal/vuln"
)

// A node is a place in the trail that the analysis leaves: a function, a module,
// a class that has instances, one of the project's other files, or a junction that
// only links other nodes.
type node struct {
	phase reach.Phase
	// junction is set if it only links other nodes, though it belongs to a module.
	junction bool
	// lastFrom is one more than the start of the last edge to it, or 0.
	lastFrom shortest.Node
	lastCost int32
	frame    *frame
	module   *module
	class    *class
	file     string
}

// A site is a line from which code is reached.
type site struct {
	node shortest.Node
	line int32
	// how is the kind of step that an escape from here makes.
	how link
	// why is the cause of an escape from here, for the counters.
	why cause
	// name is the attribute that the step goes by, if any.
	name nameID
}

func (at site) as(how link) site {
	at.how = how
	return at
}

// A step labels an edge of the trail.
type step struct {
	line int32
	how  link
}

// A link is a way in which one piece of code leads to another.
type link uint8

const (
	handedOn link = iota
	direct
	// root makes a project's function a starting point, with no caller implied.
	root
	oneOfSeveral
	specialMethod
	byName
	byNameAnywhere
	byReference
	byLookup
	byString
	byEntryPoint
	byFramework
	byUnreadCode
	byStarting
	presumedServer
)

// guesses gives the cost and the explanation of each link that is not certain.
var guesses = map[link]struct {
	cost int32
	why  string
}{
	handedOn:       {1500, "stored or passed on, so it may be called"},
	oneOfSeveral:   {1000, "one of several functions that are called from here"},
	specialMethod:  {1200, "a special method of an object made here"},
	byName:         {1000, "matched by name: the receiver's type is not known"},
	byNameAnywhere: {2500, "an object of this class is in use, and other code uses the name"},
	byReference:    {1100, "handed on here, so it may be called"},
	byLookup:       {1500, "may be found by a computed lookup"},
	byString:       {1200, "named in a string that may be imported"},
	byEntryPoint:   {1200, "a plugin in the entry point group named here"},
	byFramework:    {1500, "may be called by a base class, a metaclass or a user"},
	byUnreadCode:   {1500, "named in code that was not read"},
	byStarting:     {1200, "named in a string that may be run as a command"},
	presumedServer: {1000, "a server, presumed to run the project"},
}

// guessCost is the least that a path with a guess in it costs.
const guessCost = 1000

func (s *Solver) newNode(n node) shortest.Node {
	s.nodes = append(s.nodes, n)
	return shortest.Node(len(s.nodes) - 1)
}

// link records that at leads to a node.
func (s *Solver) link(at site, to shortest.Node) {
	if s.nodes[to].phase == Unreached {
		s.nodes[to].phase = s.phase
	}
	// A function often leads to the same place again and again.
	if target := &s.nodes[to]; at.node != to && (target.lastFrom != at.node+1 || linkCosts[at.how] < target.lastCost) {
		target.lastFrom, target.lastCost = at.node+1, linkCosts[at.how]
		s.edges = append(s.edges, shortest.Edge[step]{From: at.node, To: to, Cost: linkCosts[at.how], Label: step{at.line, at.how}})
	}
}

var linkCosts = func() (costs [presumedServer + 1]int32) {
	for how := range costs {
		costs[how] = max(guesses[link(how)].cost, 1)
	}
	return costs
}()

// junction returns a site that at leads to, for several steps to share.
func (s *Solver) junction(at site) site {
	junction := s.newNode(node{})
	s.link(at.as(direct), junction)
	return site{node: junction, how: at.how, name: at.name}
}

// A Path is the best way found to some code.
type Path struct {
	// Phase is Unreached when there is none.
	Phase  reach.Phase
	solver *Solver
	// penalty counts against it in a comparison, and is no sign of a guess.
	cost, penalty int64
	// These are as in [reach.Path].
	inferred, unexposed bool
	// It follows the trail of a phase to a node, then takes the steps of tail.
	trail reach.Phase
	node  shortest.Node
	tail  *lastStep
}

// A lastStep is a step from a site to a symbol, after those before it.
type lastStep struct {
	before *lastStep
	at     site
	to     shortest.Node
	// symbol names what it leads to, if that has no node.
	symbol string
}

// Guessed reports whether any step of the path is a guess.
func (p Path) Guessed() bool { return p.cost >= guessCost }

// Before reports whether p is a better path than other.
func (p Path) Before(other Path) bool {
	if p.Phase == Unreached || other.Phase == Unreached {
		return p.Phase != Unreached
	}
	return p.Phase < other.Phase || p.Phase == other.Phase && p.cost+p.penalty < other.cost+other.penalty
}

func (s *Solver) pathTo(to shortest.Node) Path {
	phase := s.nodes[to].phase
	if phase == Unreached {
		return Path{}
	}
	if s.paths[phase] == nil {
		s.paths[phase] = shortest.Search(s.edges[:s.ends[phase]], len(s.nodes))
	}
	return Path{Phase: phase, solver: s, cost: s.paths[phase].Cost(to), trail: phase, node: to}
}

// pathThrough returns the path to a site, with a last step from it to symbol.
func (s *Solver) pathThrough(at site, symbol string) Path {
	return s.attackPath(at.node).then(lastStep{at: at, symbol: symbol})
}

func (p Path) then(last lastStep) Path {
	if p.Phase != Unreached {
		last.before, p.tail = p.tail, &last
		if linkCosts[last.at.how] >= guessCost {
			p.inferred = !p.Guessed() && p.solver.isLikely(last.at.node, last.to, last.at.how)
		}
		p.cost += int64(linkCosts[last.at.how])
	}
	return p
}

// place returns evidence for a line of the node's file.
func (n node) place(line int32) vuln.Evidence {
	if n.junction {
		return vuln.Evidence{}
	}
	m := n.module
	if n.class != nil && line == 0 {
		line = n.class.def.Line
	}
	if m == nil {
		return vuln.Evidence{File: n.file, Line: int(line)}
	}
	if line == 0 && m.owner.IsProject() && m.code != nil && len(m.code.Funcs[0].Code) > 0 {
		line = m.code.Funcs[0].Code[0].Line // unlike the first line, it moves with the code
	}
	file := m.File
	if file == "" {
		file = m.Native
	}
	return vuln.Evidence{File: file, Line: max(int(line), 1), Package: m.owner.label()}
}

// where returns a site's file and line, for a sentence.
func (s *Solver) where(at site) string { return reach.Place(s.nodes[at.node].place(at.line)) }

func (n node) symbol() string {
	switch {
	case n.junction:
	case n.class != nil:
		return n.module.Name + "." + n.class.def.Name
	case n.frame != nil && n.frame.def.Name != "":
		return n.module.Name + "." + strings.ReplaceAll(n.frame.def.Name, ".<locals>", "")
	case n.module != nil:
		return n.module.Name
	}
	return ""
}

func (f *frame) at(in *summary.Instr) site { return site{node: f.node, line: in.Line} }

// markSharedCalls makes a guess of each call that leads to functions of several names, or to
// many overrides. Such a call takes its callee from a place where those of many callers meet.
func (s *Solver) markSharedCalls() {
	for i := range s.edges {
		edge := &s.edges[i]
		if f := s.nodes[edge.To].frame; edge.Label.how == direct && f != nil && s.sharedCalls[site{node: edge.From, line: edge.Label.line}] {
			edge.Label.how, edge.Cost = oneOfSeveral, linkCosts[oneOfSeveral]
		}
	}
}

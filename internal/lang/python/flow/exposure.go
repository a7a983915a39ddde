package flow

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/python/checkout"
	"salve/internal/lang/python/framework"
	"salve/internal/lang/python/summary"
	"salve/internal/reach/shortest"
)

// exposure is what is known of the ways in which an attacker can make code run.
type exposure struct {
	model  framework.Model
	routes []route
	// listeners are the project's calls that start an HTTP server.
	listeners []instruction
	// routeTo holds the kind of the route to each function and class that has one.
	routeTo map[shortest.Node]framework.Kind
	// isService is set if an attacker has a route. If not, the project is a program or a
	// library, and all its code is exposed.
	isService bool
	// labels names the nodes of routes and of the project's variables.
	labels    map[shortest.Node]string
	variables map[Symbol]shortest.Node

	defUses map[*frame]*defUse
	members map[memberKey][]Symbol
}

// exposed stands among the phases for the paths that start where an attacker can.
const exposed = phases

// unexposedCost makes a path that an attacker cannot start lose to one with an inferred call.
// importCost makes it lose to any, if it only runs as a dependency is imported.
const (
	unexposedCost = 1600
	importCost    = 1 << 20
)

// findExposure finds the routes, and adds the edges that only paths from them take.
func (s *Solver) findExposure() {
	s.routeTo, s.labels, s.variables = map[shortest.Node]framework.Kind{}, map[shortest.Node]string{}, map[Symbol]shortest.Node{}
	s.model, s.paths[Production] = s.mergeModels(), nil // an earlier search lacks the new nodes
	if s.findRoutes(); !s.isService {
		return
	}
	for _, r := range s.routes {
		if r.kind != framework.Operator {
			start := s.newNode(node{phase: Production, file: r.file})
			s.labels[start] = r.label
			s.edges = append(s.edges, shortest.Edge[step]{To: start, Cost: r.cost, Label: step{how: root}})
			s.refer(site{node: start, line: r.line, how: direct}, r.target)
		}
	}
	for _, f := range s.projectFrames() {
		s.referToTypes(f.module, f.def.Types, site{node: f.node, line: f.def.Line, how: direct})
		for i := range f.def.Code {
			s.referFrom(instruction{&f.def.Code[i], f})
		}
	}
	for _, m := range s.owner(s.program.Project).modules {
		for _, c := range m.classes {
			s.referFromClass(c)
		}
	}
}

// refer adds an edge that changes which path is shown, and never what is reached.
func (s *Solver) refer(at site, to shortest.Node) {
	if to != shortest.Start && to != at.node && s.nodes[to].phase == Production {
		s.edges = append(s.edges, shortest.Edge[step]{From: at.node, To: to, Cost: linkCosts[at.how], Label: step{at.line, at.how}})
	}
}

func (s *Solver) referToTypes(m *module, types []string, at site) {
	for _, name := range types {
		for _, sym := range s.denoteName(m, name) {
			s.refer(at, s.nodeOf(sym))
		}
	}
}

// referFromClass links a class to its fields' types, and to the methods that a library's base may call.
func (s *Solver) referFromClass(c *class) {
	m := c.frame.module
	s.referToTypes(m, c.def.Types, site{node: c.node, line: c.def.Line, how: direct})
	if slices.ContainsFunc(c.lineage, func(ancestor *class) bool { return !ancestor.frame.module.owner.IsProject() }) {
		for _, b := range c.def.Members {
			for _, f := range m.framesNamed(c.def.Name + "." + b.Name) {
				s.refer(site{node: c.node, line: b.Line, how: byFramework}, f.node)
			}
		}
	}
}

// referFrom links code to the project's function, class or variable that it names. That leads
// past decorators, and to what a handler only declares, such as its form or its dependencies.
func (s *Solver) referFrom(read instruction) {
	if read.Op != summary.Global && read.Op != summary.Attr || read.Flags&summary.FromImport != 0 {
		return
	}
	for _, sym := range s.denote(read, 0) {
		to := s.nodeOf(sym)
		if to == shortest.Start {
			continue
		}
		for _, user := range s.code(read.frame).readers[read.Dst] {
			called, how := user.Op == summary.Call && user.A == read.Dst, direct
			if sym.kind == functionSymbol && !called && (user.Op != summary.Call || !isSpelled(s.spelling(user.frame, user.A), s.model.Injectors)) {
				how = byReference
			}
			s.refer(user.site().as(how), to)
			// What a definition calls has run long before any request.
			if holder := s.holderOf(user); holder != shortest.Start && (!called || sym.kind != functionSymbol) {
				s.refer(site{node: holder, line: user.Line, how: how}, to)
			}
		}
	}
}

// nodeOf returns the node of one of the project's definitions, or Start.
func (s *Solver) nodeOf(sym Symbol) shortest.Node {
	if !sym.module.owner.IsProject() || sym.IsModule() {
		return shortest.Start
	}
	if c := sym.class(); c != nil {
		return c.node
	}
	if frames := sym.module.framesNamed(sym.name); sym.kind == functionSymbol && len(frames) > 0 {
		return frames[len(frames)-1].node
	}
	if _, known := s.variables[sym]; !known && sym.kind == variableSymbol && s.graph.Nodes == nil {
		s.variables[sym] = s.newNode(node{phase: s.nodes[sym.module.node].phase, module: sym.module})
		s.labels[s.variables[sym]] = sym.String()
	}
	return s.variables[sym]
}

// holderOf returns the node of the definition that an instruction is part of: a function that
// it is a default, an annotation or a decorator of, a class, or a module's variable. It is Start if there is none.
func (s *Solver) holderOf(in instruction) shortest.Node {
	f, m := in.frame, in.frame.module
	for range maxTraceSteps {
		switch in.Op {
		case summary.MakeFunc:
			return s.nodeOf(Symbol{m, m.code.Funcs[in.B].Name, functionSymbol})
		case summary.MakeClass:
			return s.nodeOf(Symbol{m, m.code.Classes[in.B].Name, classSymbol})
		case summary.SetGlobal:
			return s.nodeOf(append(defined(m, in.Name), Symbol{m, in.Name, variableSymbol})[0])
		case summary.Escape:
			in = in.annotated()
			continue
		case summary.Move:
			for _, c := range m.classes {
				if c.frame == f && slices.ContainsFunc(c.def.Members, func(b summary.Binding) bool { return b.Reg == in.Dst }) {
					return c.node
				}
			}
		}
		readers := s.code(f).readers[in.Dst]
		if len(readers) == 0 {
			break
		}
		in = readers[0]
	}
	return shortest.Start
}

// annotated returns the definition that an instruction is in an annotation of, or an unwritten one.
func (in instruction) annotated() instruction {
	code, passed := in.frame.def.Code, false
	for i := range code {
		if next := &code[i]; passed && (next.Op == summary.SetGlobal || (next.Op == summary.MakeFunc || next.Op == summary.MakeClass) && next.Line <= in.Line) {
			return instruction{next, in.frame}
		}
		passed = passed || &code[i] == in.Instr
	}
	return instruction{unwritten, in.frame}
}

// isAttackersEdge reports whether an edge can be on a path that an attacker starts.
func (s *Solver) isAttackersEdge(i int) bool {
	edge := s.edges[i]
	switch {
	case i >= s.ends[Production]:
		return i >= s.ends[Tooling]
	case s.isService:
		return edge.From != shortest.Start && !s.isModule(edge.To)
	}
	// A command runs a dependency's module, where an import only prepares it.
	return !s.isModule(edge.To) || s.nodes[edge.To].module.owner.IsProject() || s.nodes[edge.From].module == nil
}

func (s *Solver) isModule(n shortest.Node) bool {
	m := s.nodes[n].module
	return m != nil && m.node == n
}

// attackPath returns the path to a node that best shows an attack.
func (s *Solver) attackPath(to shortest.Node) Path {
	plain := s.pathTo(to)
	if plain.Phase != Production || s.phase < phases { // the routes are found last
		return plain
	}
	if s.paths[exposed] == nil {
		s.paths[exposed] = shortest.SearchAmong(s.edges, len(s.nodes), s.isAttackersEdge)
	}
	plain.unexposed, plain.penalty = true, unexposedCost
	if _, found := s.paths[exposed].Last(to); !found {
		return plain
	}
	path := Path{Phase: Production, solver: s, cost: s.paths[exposed].Cost(to), trail: exposed, node: to}
	if path.Guessed() && path.cost < 2*guessCost {
		path.inferred = slices.ContainsFunc(s.paths[exposed].To(to), func(edge shortest.Edge[step]) bool { return s.isLikely(edge.From, edge.To, edge.Label.how) })
	}
	if plain.Before(path) && slices.ContainsFunc(s.paths[Production].To(to), func(edge shortest.Edge[step]) bool {
		return s.isModule(edge.To) && !s.nodes[edge.To].module.owner.IsProject()
	}) {
		plain.penalty = importCost
	}
	return path.or(plain)
}

// isLikely reports whether a guess is a dispatch that a reader would expect: to the
// project's own code, or from it to one of the few callees that it is seen to have.
func (s *Solver) isLikely(from, to shortest.Node, how link) bool {
	inProject := func(n shortest.Node) bool { return s.nodes[n].module != nil && s.nodes[n].module.owner.IsProject() }
	switch how {
	case byReference, byFramework:
		return inProject(from) && inProject(to)
	case oneOfSeveral, specialMethod:
		return inProject(from) || inProject(to)
	}
	return false
}

// pathToUse returns the path to where an instruction is run, or to the definition that it is part of.
func (s *Solver) pathToUse(in instruction) (Path, site) {
	path, at := s.attackPath(in.frame.node), in.site()
	if !s.isService || !in.frame.module.owner.IsProject() {
		return path, at
	}
	if holder := s.holderOf(in); holder != shortest.Start {
		if declared := s.attackPath(holder); !declared.unexposed && declared.Before(path) {
			path, at.node = declared, holder
		}
	}
	return path, at
}

var taskFile = regexp.MustCompile(`(?i)(^|/)((gnu)?makefile|justfile|taskfile\.ya?ml)$`)

// isUndeployed reports whether a node is in a script of a service's that nothing deployed is seen to start or to import.
func (s *Solver) isUndeployed(n node) bool {
	m := n.module
	if m == nil || !m.owner.IsProject() || !s.isService {
		return false
	}
	// A Makefile's "serve" or "run" is mostly the developer's.
	deployed := slices.DeleteFunc(slices.Clone(s.roots.Commands), func(c checkout.Command) bool { return taskFile.MatchString(c.File) })
	isNamed := func(word string) bool {
		return word == path.Base(m.File) || strings.HasPrefix(strings.ReplaceAll(word, ":", ".")+".", m.Name+".")
	}
	switch {
	case len(deployed) == 0:
		return false
	case m.main != nil && n.frame == m.main:
		return !s.scripts[m.Module] || !slices.ContainsFunc(deployed, func(c checkout.Command) bool {
			return slices.Contains(c.Words, path.Base(m.File)) || slices.Contains(c.Words, m.Name)
		})
	}
	return m.Parent.File == "" && !m.IsPackage() && len(m.importers) == 0 &&
		!slices.ContainsFunc(deployed, func(c checkout.Command) bool { return slices.ContainsFunc(c.Words, isNamed) }) &&
		!slices.ContainsFunc(m.owner.mentions, func(said *mention) bool {
			return said.module != nil && said.module != m && said.Kind == summary.Value && isNamed(said.Text)
		}) &&
		!slices.ContainsFunc(s.routes, func(r route) bool { return r.file == m.File })
}

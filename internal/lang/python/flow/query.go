package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
	"salve/internal/reach"
	"salve/internal/reach/shortest"
	"salve/internal/vuln"
)

// Loaded returns the best path to any module of a dependency.
func (s *Solver) Loaded(o *program.Owner) Path {
	var best Path
	if last := s.owner(o).tooling; last != nil {
		best = s.pathThrough(last.at, last.symbol)
		best.Phase = Tooling
	}
	for _, m := range s.owner(o).modules {
		best = best.or(s.pathTo(m.node))
	}
	return best
}

func (p Path) or(other Path) Path {
	if other.Before(p) {
		return other
	}
	return p
}

// reach returns the best path to a symbol: a call of a function, an instance or
// a method of a class, a read of a variable, or the import of a module.
func (s *Solver) reach(sym Symbol) Path {
	var best Path
	m := sym.module
	switch sym.kind {
	case moduleSymbol:
		return s.pathTo(m.node)
	case variableSymbol:
		if dot := strings.LastIndexByte(sym.name, '.'); dot >= 0 {
			return s.reachClassVariable(Symbol{m, sym.name[:dot], classSymbol}, sym)
		}
		return s.reachVariable(sym)
	case classSymbol:
		for _, c := range sym.classes() {
			if c.frame.module.owner.IsProject() {
				best = best.or(s.pathThrough(c.made.as(direct), sym.String()))
				if s.isService {
					best = best.or(s.attackPath(c.node).then(lastStep{at: site{node: c.node, how: direct}, symbol: sym.String()}))
				}
			} else {
				best = best.or(s.attackPath(c.node))
			}
		}
		if best.Phase == Production {
			return best
		}
	}
	if sym.kind != classSymbol {
		for _, f := range m.framesNamed(sym.name) {
			best = best.or(s.attackPath(f.node))
		}
		return best
	}
	for _, f := range m.frames {
		if rest, ok := strings.CutPrefix(f.def.Name, sym.name); ok && (rest == "" || rest[0] == '.' && !isClassHook(f)) {
			best = best.or(s.attackPath(f.node))
		}
	}
	return best
}

// isClassHook reports whether a method runs because its class is subclassed, not used.
func isClassHook(f *frame) bool {
	return slices.Contains(classHooks, summary.LastPart(f.def.Name))
}

// classes returns the classes that a symbol defines, with their subclasses.
func (sym Symbol) classes() []*class {
	var all []*class
	for _, c := range sym.module.classes {
		if c.def.Name == sym.name {
			c.eachDescendant(func(d *class) { all = append(all, d) })
		}
	}
	return all
}

func (s *Solver) reachClassVariable(owner, sym Symbol) Path {
	best := s.reach(owner)
	if best.Phase == Production && !best.Guessed() {
		return best
	}
	holders := []Symbol{owner}
	for _, read := range s.instructions(summary.Attr, summary.LastPart(sym.name)) {
		// Once production has the class, only the project's own read would be a better path.
		if best.Phase == Production && !read.frame.module.owner.IsProject() {
			continue
		}
		if path := s.attackPath(read.frame.node); path.Before(best) && s.holds(s.reg(read.frame, read.A), func(v *value) bool { return v.class != nil && v.class.inherits(holders) }) {
			best = best.or(s.pathThrough(read.site(), sym.String()))
		}
	}
	return best
}

func (s *Solver) reachVariable(sym Symbol) Path {
	var best Path
	m := sym.module
	sees := func(other *module) bool { return other == m || other != nil && other.importsAll(m, nil) }
	for _, read := range s.instructions(summary.Global, sym.name) {
		if sees(read.frame.module) {
			best = best.or(s.pathThrough(read.site(), sym.String()))
		}
	}
	for _, read := range s.instructions(summary.Attr, sym.name) {
		if s.holds(s.reg(read.frame, read.A), func(v *value) bool { return v.kind == moduleValue && sees(v.module) }) {
			best = best.or(s.pathThrough(read.site(), sym.String()))
		}
	}
	// Code that the analysis cannot follow reads it without a line to show.
	if c := m.globals[sym.name]; best.Phase == Unreached && s.IsRead(c) {
		best = s.pathThrough(site{node: m.node, line: m.bindings[sym.name].Line, how: byLookup}, sym.String())
	}
	return best
}

func (m *module) importsAll(from *module, seen []*module) bool {
	return !slices.Contains(seen, m) && slices.ContainsFunc(m.stars, func(star *module) bool {
		return star == from || star != nil && star.importsAll(from, append(seen, m))
	})
}

// An instruction is one step of code that can run.
type instruction struct {
	*summary.Instr
	frame *frame
}

func (in instruction) site() site { return in.frame.at(in.Instr).as(direct) }

// index finds the code that can run by the names in it.
type index struct {
	byName map[summary.Op]map[string][]instruction
	// These are made when they are first asked for, once all is solved.
	byString, toSettings []instruction
	byAssignee           map[string][]assignment
	spelled              map[string][]spelledName
}

// instructions returns the instructions of one kind that have a name. The caller
// must not change the result.
func (s *Solver) instructions(op summary.Op, name string) []instruction {
	if s.byName == nil {
		s.byName = map[summary.Op]map[string][]instruction{}
	}
	if s.byName[op] == nil {
		found := map[string][]instruction{}
		for _, f := range s.frames {
			for i := range f.def.Code {
				if in := &f.def.Code[i]; in.Op == op {
					found[in.Name] = append(found[in.Name], instruction{in, f})
				}
			}
		}
		s.byName[op] = found
	}
	return s.byName[op][name]
}

// Gap returns unread code that could run any part of a dependency, or nil. Given names, it
// returns only code that could use one from outside: not the package's own, and of compiled
// code only what holds the name, in the project or in a package that requires this one.
func (s *Solver) Gap(o *program.Owner, names ...string) *reach.Gap {
	for _, gap := range slices.Concat(s.owner(o).doubts, s.blind) {
		from := s.nodes[gap.node.node].owner()
		if len(names) == 0 || from != s.owner(o) && (gap.native == nil || (from.IsProject() || from.Requires(o)) && slices.ContainsFunc(names, gap.native.source.Text.HasPart)) {
			return s.located(gap)
		}
	}
	return nil
}

// NativeGap returns a dependency's compiled code that is called and could in turn
// call its Python code, or nil. Given names, only code that holds one counts.
func (s *Solver) NativeGap(o *program.Owner, names ...string) *reach.Gap {
	for _, m := range s.owner(o).native {
		if len(names) == 0 && !m.source.Text.Listed || slices.ContainsFunc(names, m.source.Text.Mentions) {
			return s.located(s.unread[m])
		}
	}
	return nil
}

// UsesNative reports whether a dependency has compiled code that is called, and
// that can import.
func (s *Solver) UsesNative(o *program.Owner) bool { return len(s.owner(o).native) > 0 }

func (s *Solver) located(gap *Gap) *reach.Gap {
	if gap == nil {
		return nil
	}
	return &reach.Gap{Why: gap.Why, Steps: s.pathTo(gap.node.node).Steps()}
}

// Unread returns why the module that would hold a dotted name was not read, or "".
func (s *Solver) Unread(dotted string) string {
	if pm, _ := s.program.Locate(dotted); pm != nil && s.module(pm).source.Summary == nil {
		return pm.Name + " " + s.module(pm).source.Problem
	}
	return ""
}

// MissingImports returns the imports that nothing read provides.
func (s *Solver) MissingImports() []MissingImport {
	for i, missing := range s.missing {
		if missing.Guarded {
			continue
		}
		path := s.pathTo(missing.at.node)
		s.missing[i].Guarded = path.Guessed() || slices.ContainsFunc(s.paths[path.trail].To(path.node), func(edge shortest.Edge[step]) bool {
			return s.guardedImports[site{node: edge.From, line: edge.Label.line}]
		})
	}
	return s.missing
}

// ComputedImport returns the first place in production code that imports a name
// which is not known.
func (s *Solver) ComputedImport() (vuln.Evidence, bool) { return s.inProduction(s.computed) }

// ComputedLookup returns the first place in production code that reads an unknown
// name from an unknown value, if that could find the symbol.
func (s *Solver) ComputedLookup(sym Symbol) (vuln.Evidence, bool) {
	if !slices.ContainsFunc(sym.holder().classes(), func(c *class) bool { return c.escaped }) &&
		!slices.ContainsFunc(sym.module.owner.modules, func(m *module) bool { return m.escaped }) {
		return vuln.Evidence{}, false
	}
	return s.inProduction(s.lookups)
}

func (s *Solver) inProduction(at *site) (vuln.Evidence, bool) {
	if at == nil || s.nodes[at.node].phase == Tooling {
		return vuln.Evidence{}, false
	}
	return s.nodes[at.node].place(at.line), true
}

// framesNamed returns the frames of a solved module's functions of one name.
func (m *module) framesNamed(name string) []*frame {
	if m.byName == nil {
		m.byName = map[string][]*frame{}
		for _, f := range m.frames {
			m.byName[f.def.Name] = append(m.byName[f.def.Name], f)
		}
	}
	return m.byName[name]
}

// holder returns the class that a method belongs to, or a class itself.
func (sym Symbol) holder() Symbol {
	return Symbol{sym.module, strings.TrimSuffix(sym.name, "."+summary.LastPart(sym.name)), classSymbol}
}

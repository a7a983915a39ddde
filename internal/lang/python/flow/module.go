package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
	"salve/internal/reach/shortest"
)

// A module is what is known of one of the program's modules.
type module struct {
	*program.Module
	owner *owner
	// code is empty for a module that could not be summarised.
	code   *summary.Module
	source *program.Code
	node   shortest.Node
	value  *value
	// native stands for all that a compiled module holds.
	native   *value
	body     *frame
	main     *frame
	bindings map[string]summary.Binding
	globals  map[string]Var
	// stars are the modules that it imports * from; nil is one that was not read.
	stars []*module
	// patched holds the variables that other code assigns.
	patched  map[string]bool
	frames   []*frame
	byName   map[string][]*frame
	classes  []*class
	traits   trait
	mentions []*mention
	named    naming
	// importers are the project's functions whose import statements name it.
	importers []*frame
	// imported holds the top-level modules that its import statements name, once they are asked for.
	imported map[string]bool
	// located are the modules whose files it asks for, and may start as programs.
	located []*module

	loaded, escaped, exposed, enumerated, usedNative bool
	declarations                                     map[string]*declaration
}

var noCode = &summary.Module{Funcs: []summary.Func{{Regs: int32(summary.FirstParam)}}}

// module reads a module without running it.
func (s *Solver) module(pm *program.Module) *module {
	m := s.modules[pm]
	if m != nil {
		return m
	}
	m = s.newModule(pm, s.program.Read(pm))
	s.modules[pm] = m
	s.findImports(m)
	return m
}

func (s *Solver) newModule(pm *program.Module, source *program.Code) *module {
	m := &module{Module: pm, owner: s.owner(pm.Owner), source: source, globals: map[string]Var{}}
	if m.code = m.source.Summary; m.code == nil {
		m.code = noCode
	}
	m.value = &value{kind: moduleValue, module: m}
	if pm.Native != "" {
		m.native = &value{kind: nativeValue, module: m}
	}
	m.body = s.newFrame(m, &m.code.Funcs[0], nil, nil)
	m.node = m.body.node
	m.bindings = make(map[string]summary.Binding, len(m.code.Globals))
	for _, b := range m.code.Globals {
		m.bindings[b.Name] = b
	}
	return m
}

// findImports reads the modules that m imports * from, and starts to read its other imports.
func (s *Solver) findImports(m *module) {
	for _, name := range m.code.Imports {
		found, _ := s.find(m, name)
		for _, next := range found {
			if !s.isOnlyTool(next.Owner) {
				s.program.ReadAhead(next)
			}
		}
	}
	for _, name := range m.code.Stars {
		found, complete := s.find(m, name)
		for _, from := range found {
			m.stars = append(m.stars, s.module(from))
		}
		if !complete {
			m.stars = append(m.stars, nil)
		}
	}
}

// find returns the modules that an import in from can mean. complete is false if
// it can also mean one that the program does not hold.
func (s *Solver) find(from *module, name string) (found []*program.Module, complete bool) {
	rest := strings.TrimLeft(name, ".")
	var parts []string
	if rest != "" {
		parts = strings.Split(rest, ".")
	}
	var starts []*program.Module
	standard := false
	if dots := len(name) - len(rest); dots > 0 {
		start := from.Package()
		for ; dots > 1 && start != nil; dots-- {
			start = start.Parent
		}
		starts = append(starts, start)
	} else if len(parts) > 0 {
		standard = isStandard(parts[0])
		starts = append(starts, s.program.Installed(parts[0]))
		if from != nil && from.owner.IsProject() && !standard {
			starts = append(starts, s.program.Local(parts[0])...)
			// A script, and any Python 2 module, also finds its neighbours.
			if sibling := from.Package().Child(parts[0]); !slices.Contains(starts, sibling) && sibling != from.Module {
				starts = append(starts, sibling)
			}
		}
		if from != nil && starts[0] == nil && !standard && !from.owner.IsProject() {
			starts[0] = s.program.Vendored(from.Module, parts[0])
		}
		parts = parts[1:]
	}
	for _, start := range starts {
		if start == nil || start.Owner == nil {
			continue
		}
		if m, missing := start.Descend(parts); len(missing) == 0 {
			found = append(found, m)
		}
	}
	return s.withoutOthersCopies(from, found), len(found) > 0 && !standard
}

// loadModule loads a module and the packages above it.
func (s *Solver) loadModule(pm *program.Module, at site) *module {
	if s.isOnlyTool(pm.Owner) {
		return s.loadTool(pm, at)
	}
	m := s.module(pm)
	if by := s.nodes[at.node].owner(); s.phase < Tooling && s.roots.DevIsApart && pm.Owner.Package.Dev && by != nil && !by.IsProject() && !by.Package.Dev {
		// A library's optional import fails where development packages are not installed.
		s.postponed = append(s.postponed, func() { s.loadModule(pm, at) })
		return m
	}
	s.enter(m.body, at)
	if m.loaded {
		return m
	}
	m.loaded = true
	if pm.File != "" || pm.Native != "" {
		m.owner.modules = append(m.owner.modules, m)
	}
	if parent := pm.Parent; parent != nil && parent.Owner != nil {
		above := s.loadModule(parent, site{node: m.node, how: direct})
		s.add(s.global(above, summary.LastPart(pm.Name)), m.value)
	}
	if m.owner.IsProject() {
		s.runMain(m, site{how: root})
		s.rootModule(m)
	}
	if _, lazy := m.bindings["__getattr__"]; lazy {
		// The import system itself asks a module for names that it may lack.
		s.watch(s.global(m, "__getattr__"), func(v *value) {
			if v.frame != nil {
				s.enter(v.frame, site{node: m.node, line: v.frame.def.Line, how: specialMethod})
			}
		})
	}
	s.checkReadable(m)
	for _, work := range s.onLoad[pm] {
		work(m)
	}
	return m
}

// whenLoaded does work once some code has imported a module.
func (s *Solver) whenLoaded(pm *program.Module, work func(*module)) {
	if m := s.modules[pm]; m != nil && m.loaded {
		work(m)
	} else {
		s.onLoad[pm] = append(s.onLoad[pm], work)
	}
}

// runMain runs the part of a module that runs only when it is the main program.
func (s *Solver) runMain(m *module, at site) {
	if m.code.Main == 0 {
		return
	}
	if m.main == nil {
		m.main = s.newFrame(m, &m.code.Funcs[m.code.Main], m.body, nil)
	}
	s.enter(m.main, at)
}

func (s *Solver) importStatement(f *frame, in *summary.Instr) {
	at, result := f.at(in).as(direct), s.reg(f, in.Dst)
	if !s.importName(f.module, in.Name, at, result) {
		s.importAbsent(f.module, in, at, result)
	}
	if f.module.owner.IsProject() && s.phase == Production {
		s.checkPresent(f, in)
	}
	if in.Flags&summary.Guarded != 0 && (f == f.module.body || !f.module.owner.IsProject()) {
		s.guardedImports[site{node: at.node, line: at.line}] = true
	}
	if in.Op == summary.ImportStar {
		s.watch(result, func(v *value) {
			if v.kind == moduleValue {
				for _, name := range v.module.code.All {
					s.importChild(v.module, name, at)
				}
			}
		})
	}
}

// importName imports a module into result, and reports whether there is one.
func (s *Solver) importName(from *module, name string, at site, result Var) bool {
	found, _ := s.find(from, name)
	for _, pm := range found {
		s.add(result, s.loadModule(pm, at).value)
	}
	s.imported(name, at)
	top, _, _ := strings.Cut(name, ".")
	if isStandard(top) {
		s.useStandard(top, at)
		s.add(result, s.external(name))
		return true
	}
	return len(found) > 0
}

// importAbsent handles an import that names no file. Below a package that does
// exist it can still work, through an alias that the package has set up.
func (s *Solver) importAbsent(from *module, in *summary.Instr, at site, result Var) {
	for prefix := in.Name; strings.Contains(strings.TrimLeft(prefix, "."), "."); {
		prefix = prefix[:strings.LastIndexByte(prefix, '.')]
		reached := s.NewVar()
		if !s.importName(from, prefix, at, reached) {
			continue
		}
		rest := strings.Split(in.Name[len(prefix)+1:], ".")
		for i, part := range rest {
			s.importName(nil, strings.Join(rest[i:], "."), at.as(byString), result)
			reached = s.loadAll(at, reached, part)
		}
		s.Flow(reached, result)
		s.add(result, s.absent)
		return
	}
	if strings.HasPrefix(in.Name, ".") {
		// As above, with the package itself as the prefix.
		s.importName(nil, strings.TrimLeft(in.Name, "."), at.as(byString), nothing)
		s.add(result, s.unknown)
		return
	}
	// Code that needs it may have had it put in sys.modules.
	if in.Flags&summary.Guarded == 0 || from.owner.IsProject() {
		s.add(result, s.unknown)
	}
	s.add(result, s.absent)
	s.notFound(in, at)
}

func (s *Solver) importChild(m *module, name string, at site) {
	if child := m.Child(name); child != nil {
		s.loadModule(child, at.as(direct))
	}
}

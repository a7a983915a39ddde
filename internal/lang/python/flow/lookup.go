package flow

import (
	"strings"

	"salve/internal/lang/python/summary"
)

// reflection is the state of lookups whose names are computed.
type reflection struct {
	// lookups is the first lookup of an unknown name on an unknown value. From
	// then on each string in the program counts as the use of a name.
	lookups *site
	// stores is the same for assignments.
	stores *site
	// patterns are the built names that are looked up on unknown values.
	patterns []*pattern
	// loose are those that say too little to go by alone, such as "_*".
	loose []pattern
	// unheld are the strings that count as used, by the name that nothing has yet.
	unheld map[string]*mention
	// stored are the names that code assigns on unknown values.
	stored map[string]bool
	// setByName are the attributes that setattr is known to assign.
	setByName map[string]bool
	keywords  map[keywordUse]bool
	// words are the program's strings, which can fill them in.
	words map[string]bool
	// looseChecked is the size of the program when they were last tried.
	looseChecked int
	// searchedClasses holds where each owner calls __subclasses__ on an unknown class.
	searchedClasses map[*owner]site
	standardUsed    map[string]bool
	// importHooks wait for the modules whose names they look things up by.
	importHooks   []func(name string, at site)
	importedNames map[string]site
	importedOrder []string
}

// operandNames returns what an instruction's name operand can be.
func operandNames(in *summary.Instr) []string {
	if len(in.Names) == 0 {
		return []string{anyName}
	}
	return in.Names
}

// lookUp handles getattr and its like.
func (s *Solver) lookUp(f *frame, in *summary.Instr, receiver Var, how shape) {
	at, result := f.at(in), s.reg(f, in.Dst)
	for _, text := range operandNames(in) {
		if !strings.ContainsAny(text, "*.") {
			s.watch(receiver, func(v *value) { s.loadAs(how, at, v, text, result) })
			continue
		}
		if !isPattern(text) {
			found := receiver
			for part := range strings.SplitSeq(text, ".") {
				found = s.loadAll(at, found, part)
			}
			s.Flow(found, result)
			continue
		}
		s.add(result, s.unknown)
		if f.isImportHook() && text != anyName {
			s.lookUpByImports(at, receiver, text)
			continue
		}
		s.watch(receiver, func(v *value) {
			switch {
			case in.Flags&summary.Forwarded != 0:
				// The names that reach __getattr__ count as used already.
				s.escape(v, at)
			case how == shape{} && text == anyName && v.kind == instanceValue:
				s.whenFinished(v.class, func() { s.exposeData(v.class, at.as(byLookup)) })
			case v.kind == unknownValue && text != anyName:
				s.usePattern(pattern{text, at.as(byLookup), f.module.owner})
			case v.kind == unknownValue || text == anyName && (in.Flags&summary.Listed != 0 || v.kind == instanceValue && !f.dispatches(in, receiver)):
				s.escape(v, at)
				s.opensLookups(at)
			default:
				s.exposeMatching(v, text, at.as(byLookup))
			}
		})
	}
}

// dispatches reports whether a lookup may pick a method by outside input. A
// library that only fetches from an object it was given is taken to be told the
// name by the program.
func (f *frame) dispatches(in *summary.Instr, receiver Var) bool {
	return in.Flags&summary.CalledHere != 0 || f.module.owner.IsProject() || f.takesSelf() && receiver == f.regs[summary.FirstParam]
}

// isImportHook reports whether Python calls f with the name of each module that
// is imported.
func (f *frame) isImportHook() bool {
	return strings.HasSuffix(f.def.Name, ".find_spec") || strings.HasSuffix(f.def.Name, ".find_module")
}

// lookUpByImports fills a pattern with each module name that the program imports.
func (s *Solver) lookUpByImports(at site, receiver Var, text string) {
	hook := func(name string, importer site) {
		name = strings.Replace(text, "*", name, 1)
		s.watch(receiver, func(v *value) {
			if v.kind != instanceValue || v.class.finished && v.class.has(name) {
				s.escapeAll(s.loadAll(at, s.constant(v), name), importer.as(byLookup))
			}
		})
	}
	s.importHooks = append(s.importHooks, hook)
	for _, name := range s.importedOrder {
		hook(name, s.importedNames[name])
	}
}

// imported tells the import hooks of a module's name.
func (s *Solver) imported(name string, at site) {
	top, _, _ := strings.Cut(name, ".")
	if _, known := s.importedNames[top]; known || top == "" {
		return
	}
	s.importedNames[top], s.importedOrder = at, append(s.importedOrder, top)
	for _, hook := range s.importHooks {
		hook(top, at)
	}
}

// setComputed handles setattr.
func (s *Solver) setComputed(c *call) {
	at, receiver, given := c.site(), s.argument(c, 0), s.argument(c, 2)
	for _, text := range operandNames(c.Instr) {
		if !isPattern(text) {
			s.storeAttribute(at, receiver, text, given)
			s.setByName[text] = true
			continue
		}
		s.escapeAll(given, at)
		s.watch(receiver, func(v *value) {
			switch v.kind {
			case instanceValue, classValue:
				s.whenFinished(v.class, func() { s.assignAny(v, at) })
			case unknownValue, moduleValue:
				s.escape(v, at)
				if s.opensStores(at); v.kind == moduleValue {
					s.patchGlobal(v.module, anyName, nothing)
				}
			default:
				s.escape(v, at.as(byFramework))
			}
		})
	}
}

// assignAny handles the assignment of an unknown attribute of a known object.
func (s *Solver) assignAny(v *value, at site) {
	c := v.class
	if v.kind == classValue {
		// What is assigned may be a method, which would receive the instances.
		s.escape(c.instance, at)
		c.eachDescendant(s.opened)
	}
	if c.assignedAny {
		return
	}
	c.assignedAny = true
	s.openFields(c)
	for _, name := range c.attributeNames() {
		if c.hasSetter(name) {
			s.runSetters(c, name)
		}
	}
}

func (s *Solver) findSubclasses(v *value, at site) {
	at = at.as(byLookup)
	if v.kind == classValue {
		s.whenFinished(v.class, func() { s.discover(v.class, at) })
		return
	}
	by := s.nodes[at.node].owner()
	if _, known := s.searchedClasses[by]; v.kind != unknownValue || known || by == nil {
		return
	}
	s.searchedClasses[by] = at
	for _, m := range by.modules {
		for _, c := range m.classes {
			if c.classEscaped {
				s.discover(c, at)
			}
		}
	}
}

// classEscaped lets the subclasses of a class escape too, if its own distribution
// asks unknown classes for theirs.
func (s *Solver) classEscaped(c *class) {
	if at, searched := s.searchedClasses[c.frame.module.owner]; searched {
		s.discover(c, at)
	}
}

// runCode handles exec and eval. What they run is bounded by the code in the
// distribution's own strings.
func (s *Solver) runCode(c *call) {
	s.callUnknown(c)
	m := c.frame.module
	if len(c.Args) < 2 {
		s.escapeModule(m, c.site())
	}
	if m.owner.IsProject() {
		// The project's may be anything that the modules it imports can do.
		for _, name := range m.variableNames() {
			s.watch(s.global(m, name), func(v *value) {
				if v.kind == moduleValue {
					s.exposeModule(v.module, anyName, c.site().as(byLookup))
				}
			})
		}
	}
	s.opensLookups(c.site())
	s.addTrait(m, generatesCode, c.site())
}

package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/summary"
)

// A declaration is an annotation's type, as one module spells it. It narrows the unknown
// value to the escaped instances of the classes that it names. A known value is kept
// whatever its class, so a wrong annotation loses no object that was followed.
type declaration struct {
	module *module
	text   string
	// admitted is made when an unknown value first meets the declaration.
	admitted Var
}

// declare makes result hold the values of given, as a variable of a declared type does.
func (s *Solver) declare(m *module, text string, given, result Var) {
	d := m.declarations[text]
	if d == nil {
		if m.declarations == nil {
			m.declarations = map[string]*declaration{}
		}
		d = &declaration{module: m, text: text}
		m.declarations[text] = d
	}
	s.Watch(given, constraint{kind: isDeclared, subject: d, result: result})
}

func (s *Solver) narrow(d *declaration, v *value, result Var) {
	if v != s.unknown {
		s.add(result, v)
		return
	}
	if d.admitted == nothing {
		d.admitted = s.NewVar()
		for name := range strings.SplitSeq(d.text, "|") {
			s.admit(d, s.resolveType(d.module, name))
		}
	}
	s.Flow(d.admitted, result)
}

var scalarTypes = wordSet(`builtins.str builtins.bytes builtins.int builtins.float builtins.bool`)

// admit adds the unknown values that are of some types to a declaration. A type that is no
// class, or that never gets a value, admits all.
func (s *Solver) admit(d *declaration, types Var) {
	s.atRest = append(s.atRest, func() {
		if s.Len(types) == 0 {
			s.add(d.admitted, s.unknown)
		}
	})
	s.watch(types, func(v *value) {
		switch {
		case v.kind == externalValue && scalarTypes[v.path]:
			s.add(d.admitted, s.declaredScalar)
		case v.kind != classValue:
			s.add(d.admitted, s.unknown)
		default:
			s.whenFinished(v.class, func() {
				if v.class.isStructural() {
					s.add(d.admitted, s.unknown)
				} else {
					s.trustsTypes = true
					s.Flow(s.escapedInstances(v.class), d.admitted)
				}
			})
		}
	})
}

// isStructural reports whether objects can be of a class's type without inheriting from it.
func (c *class) isStructural() bool {
	return c.unplaced || c.defines("__subclasshook__") || c.hasBase("typing.Protocol") || c.hasBase("typing.TypedDict") || c.hasBase("builtins.type") ||
		slices.ContainsFunc(c.metaclasses, func(meta *value) bool {
			return meta.kind != classValue || !meta.class.finished || meta.class.defines("__instancecheck__")
		})
}

// escapedInstances returns those of a class and of its subclasses.
func (s *Solver) escapedInstances(c *class) Var {
	if c.escapedInstances == nil {
		c.escapedInstances = &instances{all: s.NewVar()}
		c.eachDescendant(func(d *class) {
			if d.escaped {
				s.addEscaped(c.escapedInstances, d)
			}
		})
	}
	return c.escapedInstances.all
}

// instances holds the first few of a class's escaped instances, and then a group of the others.
type instances struct {
	all    Var
	others *group
}

func (s *Solver) addEscaped(to *instances, c *class) {
	if s.Len(to.all) < maxReceivers {
		s.add(to.all, c.instance)
		return
	}
	if to.others == nil {
		to.others = s.newGroup()
		s.add(to.all, &to.others.value)
	}
	s.add(to.others.members, c.instance)
}

// resolveType returns what a dotted name in an annotation stands for. It runs no code.
func (s *Solver) resolveType(m *module, dotted string) Var {
	parts := strings.Split(dotted, ".")
	found := nothing
	if _, bound := m.bindings[parts[0]]; bound || isBuiltin(parts[0]) {
		found = s.global(m, parts[0])
	} else if at := slices.IndexFunc(m.code.TypeImports, func(i summary.TypeImport) bool { return i.Name == parts[0] }); at >= 0 {
		if from, complete := s.find(m, m.code.TypeImports[at].Module); complete {
			found = s.NewVar()
			for _, pm := range from {
				s.whenLoaded(pm, func(loaded *module) { s.add(found, loaded.value) })
			}
			parts = append([]string{"", m.code.TypeImports[at].Member}, parts[1:]...)
		}
	}
	for _, part := range parts[1:] {
		next := s.NewVar()
		s.watch(found, func(v *value) {
			if v.kind == moduleValue {
				s.Flow(s.global(v.module, part), next)
			} else {
				s.add(next, s.unknown)
			}
		})
		found = next
	}
	return found
}

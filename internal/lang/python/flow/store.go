package flow

import (
	"maps"
	"slices"
)

func (s *Solver) storeAttribute(at site, receiver Var, name string, given Var) {
	lost := false
	lose := func() {
		if !lost {
			lost = true
			s.escapeAll(given, at.because(unknownStore))
		}
	}
	s.watchWhole(receiver, func(v *value) {
		switch v.kind {
		case groupValue:
			s.storeInGroup(at, v.group, name, given)
		case moduleValue:
			s.patchGlobal(v.module, name, given)
		case classValue:
			s.whenFinished(v.class, func() { s.storeMember(at, v.class, name, given) })
		case instanceValue:
			s.whenFinished(v.class, func() { s.storeField(at, v.class, name, given, lose) })
		case scalarValue, containerValue:
		case unknownValue, declaredScalar:
			s.store(name)
			lose()
		default:
			lose()
			// A mark on a function is there for code that searches for it.
			if v.frame != nil && !isSpecial(name) {
				s.escape(v, at.as(byFramework))
			}
		}
	})
}

func (s *Solver) storeMember(at site, c *class, name string, given Var) {
	if name == "__bases__" {
		s.escapeAll(given, at)
		s.misplace(c, s.unknown)
	}
	s.Flow(given, s.ownMember(c, name).values)
	if given != nothing {
		return
	}
	// It may be a deletion, which uncovers what the class inherits.
	for _, ancestor := range c.lineage[1:] {
		if m := ancestor.members[name]; m != nil && m.def {
			s.escapeAll(m.values, at)
			s.escape(c.instance, at)
		}
	}
}

func (s *Solver) storeField(at site, c *class, name string, given Var, lose func()) {
	if name == "__dict__" || name == "__class__" {
		s.openFields(c)
		s.escape(c.instance, at)
		if name == "__class__" {
			s.misplace(c, s.unknown)
			s.watch(given, func(v *value) { s.exposeMatching(v, anyName, at) })
		}
		lose()
		return
	}
	s.Flow(given, s.field(c, name))
	if (!c.has(name) || c.defines(name)) && !slices.Contains(c.addedFields, name) {
		c.addedFields = append(c.addedFields, name)
		s.gained(c, name)
	}
	if c.foreign || c.defines("__setattr__") {
		lose()
	}
	if c.unplaced {
		s.store(name)
	}
	if !c.hasSetter(name) {
		return
	}
	s.watch(s.instanceAttribute(c, name), func(v *value) {
		switch v.kind {
		case setterValue:
			s.enter(v.frame, at.as(direct))
			v.frame.hidden = append(v.frame.hidden, at)
			if len(v.frame.def.Params) > 1 {
				s.Flow(given, s.param(v.frame, 1))
			}
		case unknownValue:
			lose()
		}
	})
}

// ownMember returns a class's member, adding it if the class statement lacks it.
func (s *Solver) ownMember(c *class, name string) *member {
	m := c.members[name]
	if m != nil {
		return m
	}
	m = &member{values: s.NewVar()}
	c.members[name], c.addedMembers = m, append(c.addedMembers, name)
	c.eachDescendant(func(d *class) {
		a := s.attributeOf(d, name)
		if a.ofInstance != nothing {
			s.bindMember(d.instance, m, a.ofInstance)
		}
		if a.ofClass != nothing {
			s.bindMember(d.value, m, a.ofClass)
		}
		s.gained(d, name)
	})
	// Python may call it without naming it, and a later subclass does not list it.
	if isSpecial(name) {
		s.escapeAll(m.values, c.made)
	}
	return m
}

// openFields records that any field of a class's instances may be assigned any value.
func (s *Solver) openFields(c *class) {
	if c.openFields {
		return
	}
	c.openFields = true
	for _, name := range slices.Sorted(maps.Keys(c.attributes)) {
		s.openField(c, name)
	}
}

func (s *Solver) openField(c *class, name string) {
	a := c.attributes[name]
	if a == nil || slices.ContainsFunc(c.lineage, func(ancestor *class) bool {
		m := ancestor.members[name]
		return m != nil && m.def
	}) {
		return
	}
	for _, out := range []Var{a.ofInstance, a.ofClass} {
		if out != nothing {
			s.add(out, s.unknown)
		}
	}
}

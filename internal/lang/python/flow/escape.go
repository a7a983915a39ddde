package flow

import (
	"slices"

	"salve/internal/lang/python/summary"
)

// escapeAll lets every value of a cell escape, now and later.
func (s *Solver) escapeAll(c *cell, at site) {
	if c != s.nothing && c != s.dataCell && c != s.unknownCell {
		s.watch(c, func(v *value) { s.escape(v, at) })
	}
}

// escape records that code which the analysis cannot follow may hold v.
func (s *Solver) escape(v *value, at site) {
	switch v.kind {
	case unknownValue, dataValue, absentValue:
	case externalValue:
		s.escapeExternal(v.path, at)
	case nativeValue:
		s.useNative(v)
	case moduleValue:
		s.escapeModule(v.module, at)
	case superValue:
		s.escape(v.instance, at)
	case classValue, instanceValue:
		if v.class.finished {
			s.escapeObject(v, at)
		} else {
			s.whenFinished(v.class, func() { s.escapeObject(v, at) })
		}
	default:
		s.escapeFunction(v, at)
	}
}

func (s *Solver) escapeFunction(v *value, at site) {
	f := v.frame
	s.enter(f, at)
	switch {
	case at.how == root:
	case at.name == "":
		f.hidden = append(f.hidden, at)
	case !slices.Contains(f.names, at.name):
		f.names = append(f.names, at.name)
	}
	// A property keeps its object only while it is read from one.
	if v.kind != boundValue && (at.name == "" || v.kind < getterValue) && !f.openSelf && len(f.def.Params) > 0 {
		f.openSelf = true
		s.add(s.param(f, 0), s.unknown)
	}
	if f.open {
		return
	}
	f.open = true
	for i := 1; i < len(f.def.Params); i++ {
		s.add(s.param(f, i), s.unknown)
	}
	s.escapeAll(s.reg(f, summary.Result), site{node: f.node, line: f.def.Line})
}

// escapeObject lets a class or an instance escape. Either leads to the other, so
// unknown code can then make instances and use their attributes by name.
func (s *Solver) escapeObject(v *value, at site) {
	c := v.class
	if v.kind == classValue && at.how != root {
		c.hidden = append(c.hidden, at)
	}
	if v.kind == classValue || !c.instantiated {
		s.instantiate(c, at)
	}
	made := site{node: c.node, how: specialMethod}
	if v.kind == classValue && !c.classEscaped {
		c.classEscaped = true
		s.classEscaped(c)
		made := made.as(direct)
		if at.how == root {
			made.how = root
		}
		if c.defines("__init__") {
			s.escapeAll(s.instanceAttribute(c, "__init__"), made)
		}
		if c.defines("__new__") {
			s.watch(s.classAttribute(c, "__new__"), func(v *value) {
				if v.frame != nil {
					s.add(s.self(v.frame), c.value)
					v = v.frame.form(boundValue)
				}
				s.escape(v, made)
			})
		}
	}
	if c.escaped {
		return
	}
	c.escaped = true
	for _, name := range c.attributeNames() {
		if !isSpecial(name) {
			s.gained(c, name)
		} else if !isImplicit(name) && name != "__init__" && name != "__new__" && name != "__init_subclass__" {
			s.escapeAll(s.instanceAttribute(c, name), made)
		}
	}
	for _, name := range c.addedNames() {
		s.gained(c, name)
	}
}

// addedNames returns the attributes that code has given the class or its
// instances from outside its methods.
func (c *class) addedNames() []string {
	added := slices.Clip(c.addedFields)
	for _, ancestor := range c.lineage {
		added = append(added, ancestor.addedMembers...)
	}
	return added
}

// expose lets an instance escape with every attribute that it has.
func (s *Solver) expose(c *class, at site) {
	s.escape(c.instance, at)
	s.soil(c)
	s.exposeMatching(c.instance, anyName, at)
}

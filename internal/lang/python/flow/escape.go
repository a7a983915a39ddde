package flow

import (
	"maps"
	"slices"

	"salve/internal/lang/python/summary"
)

// escapeAll lets every value of a variable escape, now and later.
func (s *Solver) escapeAll(c Var, at site) {
	if !s.isPlain(c) {
		s.Watch(c, constraint{kind: escapes, at: at})
	}
}

// isPlain reports whether a variable is one of those that hold nothing to follow.
func (s *Solver) isPlain(v Var) bool { return v == nothing || v == s.scalarVar || v == s.unknownVar }

// escape records that code which the analysis cannot follow may hold v.
func (s *Solver) escape(v *value, at site) {
	switch v.kind {
	case unknownValue, scalarValue, declaredScalar, dataValue, builtinMethod, absentValue:
	case groupValue:
		s.escapeGroup(v.group, at)
	case containerValue:
		s.escapeContainer(v.container, at)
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
	case at.name == 0:
		f.hidden = append(f.hidden, at)
	case !slices.Contains(f.names, at.name):
		f.names = append(f.names, at.name)
	}
	// A property keeps its object only while it is read from one.
	if v.kind != boundValue && (at.name == 0 || v.kind < getterValue) && !f.openSelf && len(f.def.Params) > 0 {
		f.openSelf = true
		s.add(s.param(f, 0), s.unknown)
	}
	if f.open {
		return
	}
	f.open = true
	s.countEscape("functions", at)
	for i, p := range f.def.Params {
		if i > 0 || p.Kind != summary.Positional {
			s.add(s.param(f, i), s.unknown)
		}
	}
	s.escapeAll(s.reg(f, summary.Result), site{node: f.node, line: f.def.Line, why: returnedToUnknown})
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
			s.escapeAttribute(c, "__init__", made)
		}
		if c.defines("__new__") {
			s.watch(s.classAttribute(c, "__new__"), func(v *value) {
				if v.frame != nil {
					s.addReceiver(v.frame, c.value)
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
	s.countEscape("classes", at)
	for _, ancestor := range c.lineage {
		if ancestor.escapedInstances != nil {
			s.addEscaped(ancestor.escapedInstances, c)
		}
	}
	// An unknown value that is declared to be a string may be one of these.
	passesForScalar := slices.ContainsFunc(c.externalBases, func(path string) bool { return scalarTypes[path] })
	for _, name := range c.attributeNames() {
		if passesForScalar && isScalarMethod(name) {
			s.use(name, made.as(byNameAnywhere), nil)
		}
		if !isSpecial(name) {
			s.gained(c, name)
		} else if !isImplicit(name) && name != "__init__" && name != "__new__" && name != "__init_subclass__" {
			s.escapeAttribute(c, name, made)
		}
	}
	for _, name := range c.addedNames() {
		s.gained(c, name)
	}
	for _, name := range slices.Sorted(maps.Keys(c.attributes)) {
		s.gained(c, name)
	}
	for _, field := range c.settable {
		s.add(field, s.scalar)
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
	s.openFields(c)
	s.exposeMatching(c.instance, anyName, at)
}

package flow

import (
	"slices"

	"salve/internal/lang/python/summary"
)

// An attribute is a name as one class and its instances see it. Each cell is
// made when it is first needed.
type attribute struct {
	// field holds what is assigned on instances.
	field *cell
	// ofInstance and ofClass hold what reading the name gives, with methods bound.
	ofInstance, ofClass *cell
	// registered is set once the name knows that the class has escaped with it.
	registered bool
}

func (s *Solver) attributeOf(c *class, name string) *attribute {
	a := c.attributes[name]
	if a == nil {
		a = &attribute{}
		c.attributes[name] = a
	}
	return a
}

func (s *Solver) field(c *class, name string) *cell {
	a := s.attributeOf(c, name)
	if a.field == nil {
		a.field = &cell{}
	}
	return a.field
}

func (s *Solver) instanceAttribute(c *class, name string) *cell {
	a := s.attributeOf(c, name)
	if a.ofInstance == nil {
		a.ofInstance = &cell{}
		s.resolve(c.instance, c.lineage, name, a.ofInstance)
		s.flow(s.field(c, name), a.ofInstance)
	}
	return a.ofInstance
}

func (s *Solver) classAttribute(c *class, name string) *cell {
	a := s.attributeOf(c, name)
	if a.ofClass == nil {
		a.ofClass = &cell{}
		s.resolve(c.value, c.lineage, name, a.ofClass)
	}
	return a.ofClass
}

// resolve gives out the members of that name along a lineage, bound to receiver.
func (s *Solver) resolve(receiver *value, lineage []*class, name string, out *cell) {
	c := receiver.class
	hidden, isMethod := false, false
	for _, ancestor := range lineage {
		if m := ancestor.members[name]; m != nil && !hidden {
			s.bindMember(receiver, m, out)
			hidden, isMethod = m.always && !c.ambiguous, isMethod || m.def
		}
	}
	switch {
	case (!c.has(name) || !hidden && c.defines("__getattr__")) && !isSpecial(name) || c.unplaced:
		// It comes from somewhere else: __getattr__, setattr, a base or a metaclass.
		s.add(out, s.unknown)
		s.use(name, c.made, c.frame.module.owner)
	case !isMethod && (c.dirty || c.escaped && s.stored[name]),
		!hidden && (isMethod || !c.has(name)):
		s.add(out, s.unknown)
	}
}

func (s *Solver) bindMember(receiver *value, m *member, out *cell) {
	c, onInstance := receiver.class, receiver.kind == instanceValue
	s.watch(m.cell, func(v *value) {
		switch v.kind {
		case functionValue:
			if onInstance {
				s.add(s.self(v.frame), receiver)
				v = v.frame.form(boundValue)
			}
		case classMethod:
			s.add(s.self(v.frame), c.value)
			v = v.frame.form(boundValue)
		case staticMethod:
			v = v.frame.form(functionValue)
		case getterValue, setterValue, descriptorGetter:
			if onInstance || v.kind == descriptorGetter {
				s.add(s.self(v.frame), receiver)
			}
		case unknownValue, nativeValue, absentValue:
			// It may be a method, which would receive the object.
			if onInstance || m.def {
				s.escape(receiver, c.made)
			}
		case instanceValue:
			descriptor := v.class
			s.whenFinished(descriptor, func() {
				if descriptor.defines("__get__") || descriptor.defines("__set__") || descriptor.foreign {
					s.escape(receiver, c.made)
					s.add(out, s.unknown)
				}
			})
		}
		s.add(out, v)
	})
}

func (s *Solver) attribute(f *frame, in *summary.Instr) {
	at, result, how := f.at(in), s.reg(f, in.Dst), shapeOf(f, in)
	if in.Name == "entry_points" && in.Flags&summary.FromImport == 0 && f.module.owner.IsProject() && !f.choosesGroup() {
		s.loadGroups(anyName, at.as(byEntryPoint))
	}
	if in.Name == "iterdir" || in.Name == "glob" || in.Name == "rglob" {
		s.acquire(f.module, listsFolders, at)
	}
	s.watch(s.reg(f, in.A), func(v *value) {
		if v.kind == moduleValue && in.Flags&summary.FromImport != 0 {
			s.importChild(v.module, in.Name, at)
		}
		s.loadAs(how, at, v, in.Name, result)
	})
}

// loadAs is load for a result whose use is known.
func (s *Solver) loadAs(how shape, at site, v *value, name string, result *cell) {
	if v != s.unknown || isSpecial(name) {
		s.load(at, v, name, result)
		return
	}
	s.useAs(how, name, at, s.nodes[at.node].owner())
	s.add(result, v)
}

// loadAll reads an attribute from every value of a cell.
func (s *Solver) loadAll(at site, receiver *cell, name string) *cell {
	result := &cell{}
	s.watch(receiver, func(v *value) { s.load(at, v, name, result) })
	return result
}

// load reads an attribute of one value into result.
func (s *Solver) load(at site, v *value, name string, result *cell) {
	if (isSpecial(name) || name == "mro") && s.loadSpecial(at, v, name, result) {
		return
	}
	switch v.kind {
	case unknownValue:
		s.use(name, at, s.nodes[at.node].owner())
		s.add(result, v)
	case dataValue:
		s.add(result, s.unknown)
	case absentValue, nativeValue:
		s.add(result, v)
	case externalValue:
		s.loadExternal(at, v, name, result)
	case moduleValue:
		s.loadGlobal(at, v.module, name, result)
	case classValue, instanceValue, superValue:
		if v.class.finished {
			s.loadMember(at, v, name, result)
		} else {
			s.whenFinished(v.class, func() { s.loadMember(at, v, name, result) })
		}
	case getterValue, setterValue:
		if name == "setter" || name == "deleter" || name == "getter" {
			s.add(result, v.frame.form(accessorDecorator))
			return
		}
		fallthrough
	case descriptorGetter:
		s.escape(v, at)
		s.add(result, s.unknown)
	default:
		// What is stored on a function has escaped.
		s.use(name, at, s.nodes[at.node].owner())
		s.add(result, s.unknown)
	}
}

func (n node) owner() *owner {
	if n.module == nil {
		return nil
	}
	return n.module.owner
}

func (s *Solver) loadMember(at site, v *value, name string, result *cell) {
	var found *cell
	switch v.kind {
	case classValue:
		found = s.classAttribute(v.class, name)
	case instanceValue:
		found = s.instanceAttribute(v.class, name)
	default:
		s.whenFinished(v.instance.class, func() { s.readMembers(at, v, s.superAttribute(v, name), result) })
		return
	}
	s.readMembers(at, v, found, result)
}

// readMembers gives result the values of found, running any property among them.
func (s *Solver) readMembers(at site, receiver *value, found, result *cell) {
	s.watch(found, func(v *value) {
		switch {
		case v.kind == descriptorGetter:
			s.escape(v.frame.form(boundValue), at.as(direct))
			s.flow(s.reg(v.frame, summary.Result), result)
			s.add(result, s.unknown)
		case receiver.kind == classValue:
			s.add(result, v)
		case v.kind == getterValue:
			s.enter(v.frame, at.as(direct))
			s.flow(s.reg(v.frame, summary.Result), result)
		case v.kind != setterValue:
			s.add(result, v)
		}
	})
}

func (s *Solver) makeSuper(f *frame, in *summary.Instr) {
	at, result := f.at(in), s.reg(f, in.Dst)
	result.unbounded = true
	s.watch(s.reg(f, in.B), func(after *value) {
		if after.kind != classValue {
			s.escapeAll(s.reg(f, in.A), at)
			s.add(result, s.unknown)
			return
		}
		s.watch(s.reg(f, in.A), func(self *value) {
			if self.kind == instanceValue || self.kind == classValue {
				s.add(result, &value{kind: superValue, class: after.class, instance: self})
				return
			}
			// The object is of this class or of some subclass that has escaped.
			s.add(result, s.unknown)
			s.add(result, &value{kind: superValue, class: after.class, instance: after.class.instance})
		})
	})
}

// superAttribute returns what reading a name from a super object gives.
func (s *Solver) superAttribute(super *value, name string) *cell {
	receiver, found := super.instance, &cell{}
	lineage := receiver.class.lineage
	if at := slices.Index(lineage, super.class); at >= 0 {
		lineage = lineage[at+1:]
	} else {
		// A metaclass's method, whose first argument is a class of any lineage.
		s.escape(receiver, receiver.class.made)
		receiver, lineage = super.class.instance, super.class.lineage[1:]
	}
	if !slices.ContainsFunc(lineage, func(c *class) bool { return c.members[name] != nil }) {
		switch name {
		case "__new__":
			return constantCell(s.external("builtins.object.__new__"))
		case "__setattr__":
			s.soil(receiver.class)
		case "__getattribute__", "__getattr__":
			s.opensLookups(receiver.class.made)
			s.escape(receiver, receiver.class.made)
		}
		s.add(found, s.unknown)
	}
	if name == "__new__" {
		receiver = receiver.class.value
	}
	s.resolve(receiver, lineage, name, found)
	return found
}

package flow

import (
	"slices"

	"salve/internal/lang/python/summary"
)

// An attribute is a name as one class and its instances see it. Each variable is
// made when it is first needed.
type attribute struct {
	// field holds what is assigned on instances.
	field Var
	// ofInstance and ofClass hold what reading the name gives, with methods bound.
	ofInstance, ofClass Var
	// registered is set once the name knows that the class has escaped with it.
	registered bool
}

func (s *Solver) attributeOf(c *class, name string) *attribute {
	a := c.attributes[name]
	if a == nil {
		a = &attribute{}
		c.attributes[name] = a
		s.gained(c, name)
	}
	return a
}

func (s *Solver) field(c *class, name string) Var {
	a := s.attributeOf(c, name)
	if a.field == nothing {
		a.field = s.NewVar()
	}
	return a.field
}

func (s *Solver) instanceAttribute(c *class, name string) Var {
	a := s.attributeOf(c, name)
	if a.ofInstance == nothing {
		a.ofInstance = s.NewVar()
		s.resolve(c.instance, c.lineage, name, a.ofInstance)
		s.Flow(s.field(c, name), a.ofInstance)
	}
	return a.ofInstance
}

func (s *Solver) classAttribute(c *class, name string) Var {
	a := s.attributeOf(c, name)
	if a.ofClass == nothing {
		a.ofClass = s.NewVar()
		s.resolve(c.value, c.lineage, name, a.ofClass)
	}
	return a.ofClass
}

// resolve gives out the members of that name along a lineage, bound to receiver.
func (s *Solver) resolve(receiver *value, lineage []*class, name string, out Var) {
	c := receiver.class
	hidden, isMethod := false, false
	for _, ancestor := range lineage {
		if m := ancestor.members[name]; m != nil && !hidden {
			s.bindMember(receiver, m, out)
			hidden, isMethod = m.always && !c.ambiguous, isMethod || m.def
		}
	}
	// Once the object escapes, a field may be set under a name that no code shows.
	if !isMethod && c.escaped {
		s.add(out, s.scalar)
	} else if !isMethod {
		c.settable = append(c.settable, out)
	}
	switch lacks := !c.has(name); {
	case !hidden && c.defines("__getattr__") && !isSpecial(name) || c.unplaced || lacks && !isSpecial(name) && (c.managed || c.foreign):
		// It may be that of another object, by way of __getattr__, a base or a metaclass.
		s.add(out, s.unknown)
		s.use(name, c.made, c.frame.module.owner)
	case !isMethod && (c.openFields || c.escaped && s.stored[name]),
		!hidden && isMethod && c.isOpen(), lacks && (c.isOpen() || isSpecial(name) || c.defines("__getattribute__")):
		s.add(out, s.unknown)
	}
	if !c.has(name) && !c.managed && !c.foreign {
		c.untilOpen = append(c.untilOpen, func() {
			s.add(out, s.unknown)
			s.use(name, c.made, c.frame.module.owner)
		})
	}
}

func (s *Solver) bindMember(receiver *value, m *member, out Var) {
	kind := isBound
	if m.def {
		kind = isBoundDef
	}
	s.Watch(m.values, constraint{kind: kind, subject: receiver, result: out})
}

// bind gives out what a member's value is when it is read from receiver.
func (s *Solver) bind(receiver, v *value, isDef bool, out Var) {
	c, onInstance := receiver.class, receiver.kind == instanceValue
	switch v.kind {
	case functionValue:
		if onInstance {
			s.addReceiver(v.frame, receiver)
			v = v.frame.form(boundValue)
		}
	case classMethod:
		s.addReceiver(v.frame, c.value)
		v = v.frame.form(boundValue)
	case staticMethod:
		v = v.frame.form(functionValue)
	case getterValue, setterValue, descriptorGetter:
		if onInstance || v.kind == descriptorGetter {
			s.addReceiver(v.frame, receiver)
		}
	case unknownValue, nativeValue, absentValue:
		// It may be a method, which would receive the object.
		if onInstance || isDef {
			s.escape(receiver, c.made.because(unknownMember))
		}
	case instanceValue:
		s.whenFinished(v.class, func() {
			if v.class.isDescriptor() {
				s.bindDescriptor(receiver, out)
			}
		})
	case groupValue:
		s.watch(s.descriptorsIn(v.group), func(*value) { s.bindDescriptor(receiver, out) })
	}
	s.add(out, v)
}

func (c *class) isDescriptor() bool { return c.foreign || c.defines("__get__") || c.defines("__set__") }

func (s *Solver) bindDescriptor(receiver *value, out Var) {
	s.escape(receiver, receiver.class.made.because(unknownMember))
	s.add(out, s.unknown)
}

// descriptorsIn returns a variable that holds the unknown value once a member of a group is a descriptor.
func (s *Solver) descriptorsIn(g *group) Var {
	if g.descriptors == nothing {
		g.descriptors = s.NewVar()
		s.watch(g.members, func(member *value) {
			if member.kind == instanceValue {
				s.whenFinished(member.class, func() {
					if member.class.isDescriptor() {
						s.add(g.descriptors, s.unknown)
					}
				})
			}
		})
	}
	return g.descriptors
}

func (s *Solver) attribute(f *frame, in *summary.Instr) {
	at := f.at(in)
	if in.Name == "entry_points" && in.Flags&summary.FromImport == 0 && f.module.owner.IsProject() && !f.choosesGroup() {
		s.loadGroups(anyName, at.as(byEntryPoint))
	}
	if in.Name == "iterdir" || in.Name == "glob" || in.Name == "rglob" {
		s.addTrait(f.module, listsFolders, at)
	}
	s.Watch(s.reg(f, in.A), constraint{kind: loads, at: at, subject: in, result: s.reg(f, in.Dst)})
}

// loadAttribute does what an Attr instruction does with one receiver.
func (s *Solver) loadAttribute(at site, in *summary.Instr, v *value, result Var) {
	f := s.nodes[at.node].frame
	switch {
	case v.kind == moduleValue && in.Flags&summary.FromImport != 0:
		s.importChild(v.module, in.Name, at)
	case in.Flags&summary.OnlyCalled != 0 && (v.isScalar() || v.container != nil):
		c := &call{frame: f, Instr: &f.def.Code[in.B], result: s.reg(f, f.def.Code[in.B].Dst)}
		if v.isScalar() && s.callScalarMethod(c, v, in.Name, in.A >= 0 || f.readsFields()) || v.container != nil && s.callContainerMethod(c, v.container, in.Name) {
			s.add(result, s.method)
			return
		}
	case v == s.unknown:
		s.loadAs(shapeOf(f, in), at, v, in.Name, result)
		return
	}
	s.load(at, v, in.Name, result)
}

// loadAs is load for a result whose use is known.
func (s *Solver) loadAs(how shape, at site, v *value, name string, result Var) {
	if v != s.unknown || isSpecial(name) {
		s.load(at, v, name, result)
		return
	}
	s.useAs(how, name, at, s.nodes[at.node].owner())
	s.add(result, v)
}

// loadAll reads an attribute from every value of a variable.
func (s *Solver) loadAll(at site, receiver Var, name string) Var {
	result := s.NewVar()
	s.watchWhole(receiver, func(v *value) { s.load(at, v, name, result) })
	return result
}

// load reads an attribute of one value into result.
func (s *Solver) load(at site, v *value, name string, result Var) {
	if v.kind == groupValue {
		s.loadFromGroup(at, v.group, name, result)
		return
	}
	if (isSpecial(name) || name == "mro") && s.loadSpecial(at, v, name, result) {
		return
	}
	switch v.kind {
	case unknownValue:
		s.use(name, at, s.nodes[at.node].owner())
		s.add(result, v)
	case scalarValue, declaredScalar:
		s.loadFromScalar(at, v, name, result)
	case containerValue:
		s.loadFromContainer(at, v, name, result)
	case dataValue, builtinMethod:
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
		s.add(result, s.unknown)
	}
}

func (n node) owner() *owner {
	if n.module == nil {
		return nil
	}
	return n.module.owner
}

func (s *Solver) loadMember(at site, v *value, name string, result Var) {
	var found Var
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
func (s *Solver) readMembers(at site, receiver *value, found, result Var) {
	s.Watch(found, constraint{kind: isRead, at: at, subject: receiver, result: result})
}

func (s *Solver) readMember(at site, receiver, v *value, result Var) {
	switch {
	case v.kind == descriptorGetter:
		s.escape(v.frame.form(boundValue), at.as(direct))
		s.Flow(s.result(v.frame), result)
		s.add(result, s.unknown)
	case receiver.kind == classValue:
		s.add(result, v)
	case v.kind == getterValue:
		s.enter(v.frame, at.as(direct))
		s.Flow(s.result(v.frame), result)
	case v.kind != setterValue:
		s.add(result, v)
	}
}

func (s *Solver) makeSuper(f *frame, in *summary.Instr) {
	at, result := f.at(in), s.reg(f, in.Dst)
	s.Unbound(result)
	s.watch(s.reg(f, in.B), func(after *value) {
		if after.kind != classValue {
			s.escapeAll(s.reg(f, in.A), at)
			s.add(result, s.unknown)
			return
		}
		s.watchWhole(s.reg(f, in.A), func(self *value) {
			switch self.kind {
			case groupValue:
				s.add(result, s.superOf(self.group, after.class))
			case instanceValue, classValue:
				s.add(result, s.superValue(after.class, self))
			default:
				// The object is of this class or of some subclass that has escaped.
				s.add(result, s.unknown)
				s.add(result, s.superValue(after.class, after.class.instance))
			}
		})
	})
}

// superValue returns super(after, receiver).
func (s *Solver) superValue(after *class, receiver *value) *value {
	if after.supers[receiver] == nil {
		if after.supers == nil {
			after.supers = map[*value]*value{}
		}
		after.supers[receiver] = &value{kind: superValue, class: after, instance: receiver}
	}
	return after.supers[receiver]
}

// superAttribute returns what reading a name from a super object gives.
func (s *Solver) superAttribute(super *value, name string) Var {
	receiver, found := super.instance, s.NewVar()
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
			return s.constant(s.external("builtins.object.__new__"))
		case "__setattr__":
			s.openFields(receiver.class)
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

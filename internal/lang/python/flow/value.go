package flow

import (
	"slices"

	"salve/internal/lang/python/summary"
	"salve/internal/reach/pointsto"
)

// A value is an abstract object: something that a variable can hold. Values are
// compared by identity.
type value struct {
	kind       valueKind
	overflowed bool
	// id is set once a variable holds it.
	id        pointsto.Object
	frame     *frame     // for the kinds of function
	class     *class     // for a class or an instance
	module    *module    // for a module
	container *container // for a container
	group     *group     // for a group
	path      string     // for an external, such as "os.path.join"
	// instance is, for a super object, the instance or class that it stands for.
	instance *value
}

type valueKind uint8

const (
	// unknownValue stands for any value that has escaped.
	unknownValue valueKind = iota
	// scalarValue is a string, a number, True or a tuple of those.
	scalarValue
	// declaredScalar is an unknown value that is declared to be a string or a number. It
	// may be of a subclass.
	declaredScalar
	// dataValue is an object of the standard library that is not followed. Whatever is put
	// in it escapes, and whatever is taken out is unknown.
	dataValue
	// containerValue is a list, a set, a tuple, a dictionary or a generator.
	containerValue
	// builtinMethod is a method of a scalar or a container. Its call is handled where it is read.
	builtinMethod
	// externalValue belongs to the standard library.
	externalValue
	// absentValue comes from a module that is not installed.
	absentValue
	// nativeValue comes from a compiled module.
	nativeValue
	moduleValue
	classValue
	instanceValue
	superValue
	// groupValue stands for several classes, instances or super objects.
	groupValue

	functionValue
	// boundValue is a method whose first parameter has been supplied.
	boundValue
	staticMethod
	classMethod
	getterValue
	setterValue
	// descriptorGetter is the getter of a property-like class of a library's own.
	descriptorGetter
	// accessorDecorator is a property's "setter" or "deleter" attribute.
	accessorDecorator
	valueKinds
)

func (v *value) isScalar() bool { return v.kind == scalarValue || v.kind == declaredScalar }

// A Var is the set of values that a variable, an attribute or a result can hold. None and
// False are no values, so the set of one that holds only those is empty.
type Var = pointsto.Var

// nothing is the variable that discards what it is given.
const nothing Var = 0

// maxValues bounds a variable. Further values escape and are held as unknown, which
// loses precision but never a call.
const maxValues = 24

// A constraint is what is to be done with each value of a variable. The common kinds are
// plain data, and the others are a function.
type constraint struct {
	kind   constraintKind
	result Var
	at     site
	// subject depends on the kind.
	subject any
}

type constraintKind uint8

const (
	escapes    constraintKind = iota
	loads                     // subject is the Attr
	isCalled                  // subject is the call
	isRead                    // it is a member that is read; subject is the receiver
	isBound                   // it is a member that is bound; subject is the receiver
	isBoundDef                // the same, for a member that a def statement binds
	isLent
	isReleased   // subject is the name, and the line of at is the index of its holder
	isDeclared   // subject is the declaration
	isIterated   // subject is the position that is wanted, or ""
	isGivenToSee // subject is a func(*value)
	isGivenWhole // the same, but a group is given as it is
)

// takesGroups reports whether a constraint handles a group itself. Any other is applied to the members.
func (c *constraint) takesGroups() bool {
	switch c.kind {
	case escapes, isReleased, loads, isRead, isBound, isBoundDef, isDeclared, isLent, isIterated, isGivenWhole:
		return true
	}
	return false
}

func (s *Solver) apply(c *constraint, o pointsto.Object) {
	v := s.values[o]
	if v.kind == groupValue && !c.takesGroups() {
		s.Watch(v.group.members, *c)
		return
	}
	switch c.kind {
	case escapes:
		s.escape(v, c.at)
	case loads:
		s.loadAttribute(c.at, c.subject.(*summary.Instr), v, c.result)
	case isCalled:
		s.call(c.subject.(*call), v)
	case isRead:
		s.readMember(c.at, c.subject.(*value), v, c.result)
	case isBound, isBoundDef:
		s.bind(c.subject.(*value), v, c.kind == isBoundDef, c.result)
	case isReleased:
		s.releaseHeld(c.subject.(*name), int(c.at.line), v)
	case isLent:
		s.lend(v, c.at)
	case isDeclared:
		s.narrow(c.subject.(*declaration), v, c.result)
	case isIterated:
		s.iterate(c.at, v, c.subject.(string), c.result)
	case isGivenToSee, isGivenWhole:
		c.subject.(func(*value))(v)
	}
}

func (s *Solver) overflow(_ Var, o pointsto.Object) {
	v := s.values[o]
	switch {
	case v.overflowed:
	case v.group != nil:
		s.watch(v.group.members, func(member *value) { s.overflow(nothing, member.id) })
	default:
		s.escape(v, origin(v).because(saturation))
	}
	v.overflowed = true
}

func (s *Solver) idOf(v *value) pointsto.Object {
	if v.id == 0 {
		v.id, s.values = pointsto.Object(len(s.values)), append(s.values, v)
	}
	return v.id
}

func (s *Solver) add(to Var, v *value) { s.Add(to, s.idOf(v)) }

func (s *Solver) constant(v *value) Var { return s.Constant(s.idOf(v)) }

// watch calls see once for every value of a variable, now and later.
func (s *Solver) watch(of Var, see func(*value)) {
	s.Watch(of, constraint{kind: isGivenToSee, subject: see})
}

// watchWhole is watch for a function that handles groups.
func (s *Solver) watchWhole(of Var, see func(*value)) {
	s.Watch(of, constraint{kind: isGivenWhole, subject: see})
}

// valuesOf returns what a variable holds now, the oldest first, with a group's members in its place.
func (s *Solver) valuesOf(of Var) (values []*value) {
	for o := range s.Objects(of) {
		if v := s.values[o]; v.kind == groupValue {
			values = append(values, s.valuesOf(v.group.members)...)
		} else {
			values = append(values, v)
		}
	}
	slices.Reverse(values)
	return values
}

// made returns a variable, and makes it if this is its first use.
func (s *Solver) made(v *Var) Var {
	if *v == nothing {
		*v = s.NewVar()
	}
	return *v
}

// origin returns the place that made a value, to blame when it is lost track of.
func origin(v *value) site {
	switch {
	case v.frame != nil:
		return site{node: v.frame.parent.node, line: v.frame.def.Line}
	case v.class != nil:
		return v.class.made
	case v.module != nil:
		return site{node: v.module.node}
	case v.container != nil:
		return v.container.made

	}
	return site{}
}

// holds reports whether a variable, or a group in it, holds a value that passes a test.
func (s *Solver) holds(of Var, test func(*value) bool) bool {
	for o := range s.Objects(of) {
		if v := s.values[o]; v.group == nil && test(v) || v.group != nil && s.holds(v.group.members, test) {
			return true
		}
	}
	return false
}

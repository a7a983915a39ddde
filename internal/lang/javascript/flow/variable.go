package flow

import (
	"slices"

	"salve/internal/lang/javascript/summary"
	"salve/internal/reach/pointsto"
)

// A Var holds the objects that a register or a property may be.
type Var = pointsto.Var

// nothing is the variable of a value that can be neither called nor read, such as a number.
const nothing Var = 0

// maxObjects is the number of objects that a variable is followed with. Any more escape.
const maxObjects = 12

// A constraint is what is to be done with each object of a variable. The common kinds are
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
	escapes       constraintKind = iota
	isReleased                   // result holds the objects that it is a property of
	loads                        // subject is the Load
	isStoredIn                   // subject is the Store, and result holds what is stored
	isCalled                     // subject is the call, and result holds its "this"
	isAwaited                    // result is that of the await
	isPrinted                    // see [summary.Print]
	isInChain                    // subject is the object whose chain it is in
	isCoerced                    // result holds the object that may take its implicit methods from it
	mayUseName                   // it is the value of a property; subject is the name
	isReceiver                   // subject is the call of a method
	isParent                     // subject is the escaped object that inherits from it
	isGrandparent                // the same, for a parent of a parent
	isGivenToSee                 // subject is a func(*object)
)

func (s *Solver) apply(c *constraint, id pointsto.Object) {
	switch o := s.objects[id]; c.kind {
	case escapes:
		s.escape(o, c.at)
	case isReleased:
		s.release(o, c.result, c.at)
	case loads:
		s.eachName(c.at.function.module, c.subject.(*summary.Op).Name, func(name summary.Pattern) { s.Flow(s.read(o, name, c.at), c.result) })
	case isStoredIn:
		s.storeAs(c.subject.(*summary.Op), o, c.result, c.at)
	case isCalled:
		s.invoke(c.subject.(*call), o, c.result)
	case isAwaited:
		s.await(o, c.result, c.at)
	case isPrinted:
		s.print(o, c.at)
	case isInChain:
		s.extendChain(c.subject.(*object), o)
	case isCoerced:
		for i := 0; i < len(implicit) && o.holdsFields(); i++ {
			s.Watch(s.field(o, implicit[i]), constraint{kind: isReleased, at: c.at, result: c.result})
		}
	case mayUseName:
		if o == s.unknown {
			s.use(*c.subject.(*summary.Pattern), c.at)
		}
	case isReceiver:
		s.callOn(c.subject.(*call), o)
	case isParent:
		s.exposeParent(c.subject.(*object), o, c.at)
	case isGrandparent:
		s.exposeGrandparent(c.subject.(*object), o, c.at)
	case isGivenToSee:
		c.subject.(func(*object))(o)
	}
}

func (s *Solver) overflow(_ Var, id pointsto.Object) {
	o := s.objects[id]
	s.escape(o, o.born.because("it is one of many values that pass through one variable"))
}

func (s *Solver) idOf(o *object) pointsto.Object {
	if o.id == 0 {
		o.id, s.objects = pointsto.Object(len(s.objects)), append(s.objects, o)
	}
	return o.id
}

func (s *Solver) add(to Var, o *object) {
	if o != nil {
		s.Add(to, s.idOf(o))
	}
}

// holding returns a variable that holds one object.
func (s *Solver) holding(o *object) Var {
	if o.alone == nothing {
		o.alone = s.Constant(s.idOf(o))
	}
	return o.alone
}

// watch calls see once with each object that is ever in a variable.
func (s *Solver) watch(of Var, see func(*object)) {
	s.Watch(of, constraint{kind: isGivenToSee, subject: see})
}

// objectsOf returns what a variable holds now, the oldest first.
func (s *Solver) objectsOf(of Var) (objects []*object) {
	for id := range s.Objects(of) {
		objects = append(objects, s.objects[id])
	}
	slices.Reverse(objects)
	return objects
}

// made returns a variable, and makes it if this is its first use.
func (s *Solver) made(v *Var) Var {
	if *v == nothing {
		*v = s.NewVar()
	}
	return *v
}

// unbounded is made for the solver's own bookkeeping, which has no limit.
func (s *Solver) unbounded(v *Var) Var { return s.Unbound(s.made(v)) }

func (s *Solver) countEscape(o *object, at site) {
	cause := at.guess
	if _, byName := s.names.guessed[cause]; byName {
		cause = "its name is looked up on a value of unknown type"
	}
	if o.kind == functionKind {
		s.escapes["functions escaped: "+cause]++
	} else {
		s.escapes["objects escaped: "+cause]++
	}
}

// count gives the graph the size of the solution, and the escapes by cause.
func (s *Solver) count() {
	count := func(name string, n int) { s.Graph.Count("javascript: "+name, n) }
	s.Count(count)
	count("modules read", len(s.modules))
	count("functions met", len(s.nodes))
	count("objects", len(s.objects))
	count("call graph edges", len(s.edges))
	for cause, n := range s.escapes {
		count(cause, n)
	}
}

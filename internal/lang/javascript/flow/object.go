package flow

import (
	"slices"

	"salve/internal/lang/javascript/summary"
)

type kind uint8

const (
	plainKind     kind = iota // a literal, an instance or a module's exports
	unknownKind               // anything that has escaped, or is not the program's
	functionKind              // a function or a class
	prototypeKind             // the prototype that a function is born with
	getterKind
	setterKind
	requireKind // a module's require
	handleKind  // see [handle]
)

// An object stands for all that one expression ever makes.
type object struct {
	kind kind
	born site

	fields map[string]*cell
	names  []string
	// onField is called for each field, also those that are yet to come.
	onField []func(name string, values *cell)
	// rest holds what is stored under computed names, and dynamic is set if anything is.
	rest    *cell
	dynamic bool
	// parents are its prototypes, and sources the objects that it was spread from.
	parents, sources, accessors *cell
	// chain holds the object, all that it takes properties from, and their accessors.
	chain *cell
	reads map[summary.Pattern]*cell

	// escaped: code that is not followed holds it. exposed: such code holds
	// something that inherits from it, and those are the receivers.
	escaped, exposed, coerced bool
	receivers                 *cell

	function *function
	instance *object
	// An accessor calls target for the properties that fit name. One call stands for all.
	name   summary.Pattern
	target *object
	call   *call
	handle *handle
}

func lazily(c **cell) *cell {
	if *c == nil {
		*c = &cell{}
	}
	return *c
}

func roomy(c **cell) *cell {
	lazily(c).roomy = true
	return *c
}

// holdsFields reports whether the solver keeps the object's properties.
func (o *object) holdsFields() bool {
	return o.kind == plainKind || o.kind == functionKind || o.kind == prototypeKind
}

func (s *Solver) field(o *object, name string) *cell {
	if values := o.fields[name]; values != nil {
		return values
	}
	if o.fields == nil {
		o.fields = map[string]*cell{}
	}
	values := &cell{}
	o.fields[name], o.names = values, append(o.names, name)
	if name == "prototype" && o.kind == functionKind {
		prototype := &object{kind: prototypeKind, born: o.born}
		s.add(s.field(prototype, "constructor"), o)
		s.add(values, prototype)
	}
	for _, f := range o.onField {
		f(name, values)
	}
	return values
}

func (o *object) eachField(f func(name string, values *cell)) {
	o.onField = append(o.onField, f)
	for _, name := range o.names {
		f(name, o.fields[name])
	}
}

// maxChain is the number of objects that one is followed to take properties from.
// A helper that mixes objects together would otherwise join each to all the others.
const maxChain = 48

func (s *Solver) chain(o *object) *cell {
	if o.chain == nil {
		holders := 0
		s.add(roomy(&o.chain), o)
		s.watch(o.chain, func(holder *object) {
			if !holder.holdsFields() {
				return
			}
			if holders++; holders > maxChain {
				at := o.born.because("it is one of many objects that are mixed together")
				s.add(o.chain, s.unknown)
				s.escape(o, at)
				s.escape(holder, at)
			} else {
				s.flow(lazily(&holder.parents), o.chain)
				s.flow(lazily(&holder.sources), o.chain)
				s.flow(roomy(&holder.accessors), o.chain)
			}
		})
	}
	return o.chain
}

// overlap reports whether two patterns could be one name.
func overlap(a, b summary.Pattern) bool {
	return !a.Exact && !b.Exact || a.Exact && b.Fits(a.Prefix) || b.Exact && a.Fits(b.Prefix)
}

// read returns what an object's property may be. An inherited value counts even
// where another hides it.
func (s *Solver) read(o *object, name summary.Pattern, at site) *cell {
	switch {
	case o.kind == handleKind:
		return holding(s.member(o, name, at))
	case !o.holdsFields():
		s.use(name, at)
		return s.unknowns
	case name.Exact && name.Prefix == "prototype" && o.kind == functionKind:
		return s.field(o, "prototype")
	case name.Exact && name.Prefix == "__proto__":
		s.escape(o, at.because(notFollowed))
		return s.unknowns
	}
	if values := o.reads[name]; values != nil {
		return values
	}
	if o.reads == nil {
		o.reads = map[summary.Pattern]*cell{}
	}
	values := &cell{}
	o.reads[name] = values
	s.watch(values, func(v *object) {
		if v == s.unknown {
			s.use(name, at)
		}
	})
	s.watch(s.chain(o), func(holder *object) { s.readFrom(holder, o, name, values, at) })
	return values
}

func (s *Solver) readFrom(holder, receiver *object, name summary.Pattern, values *cell, at site) {
	switch {
	case holder.kind == getterKind && overlap(holder.name, name):
		s.flow(s.access(holder, receiver, nil, at), values)
	case holder.kind == getterKind, holder.kind == setterKind:
	case !holder.holdsFields():
		s.flow(s.read(holder, name, at), values)
	case name.Exact:
		s.flow(s.field(holder, name.Prefix), values)
		s.flow(lazily(&holder.rest), values)
	default:
		s.flow(lazily(&holder.rest), values)
		holder.eachField(func(own string, held *cell) {
			// No loop over an object's keys meets these two.
			if name.Fits(own) && own != "prototype" && (own != "constructor" || holder.kind != prototypeKind) {
				s.flow(held, values)
			}
		})
	}
}

// access runs an accessor, with a value if it is a setter, and returns its result.
func (s *Solver) access(accessor, receiver *object, value *cell, at site) *cell {
	if accessor.call == nil {
		accessor.call = &call{at: at, arguments: []*cell{{}}, result: &cell{}}
	}
	s.flow(value, accessor.call.arguments[0])
	s.invoke(accessor.call, accessor.target, holding(receiver))
	return accessor.call.result
}

// implicit are the methods that the language calls by itself.
var implicit = []string{"toString", "valueOf", summary.SymbolKey}

func (s *Solver) store(o *object, name summary.Pattern, values *cell, at site) {
	switch {
	case o.kind == handleKind:
		return
	case !o.holdsFields():
		s.escapeAll(values, at.because("it is stored on a value of unknown type"))
		return
	case !name.Exact:
		o.dynamic = true
		s.flow(values, lazily(&o.rest))
	case values != nil:
		s.flow(values, s.field(o, name.Prefix))
		if slices.Contains(implicit, name.Prefix) {
			s.coerce(o, at)
		}
	}
	s.watch(s.chain(o), func(holder *object) {
		if holder.kind == setterKind && overlap(holder.name, name) {
			s.access(holder, o, values, at)
		}
	})
}

// coerce takes it that the language calls an object's implicit methods.
func (s *Solver) coerce(o *object, at site) {
	if o.coerced || o.kind == prototypeKind {
		return
	}
	o.coerced = true
	at = at.because("the language calls it by itself")
	for _, name := range implicit {
		s.watch(s.chain(o), func(holder *object) {
			if holder.holdsFields() {
				s.watch(s.field(holder, name), func(method *object) { s.release(method, holding(o), at) })
			}
		})
	}
}

func (s *Solver) inherit(o *object, parents *cell, at site) {
	if o.holdsFields() {
		s.flow(parents, lazily(&o.parents))
		s.coerce(o, at)
	} else if o.kind != handleKind {
		s.watch(parents, func(parent *object) { s.escape(s.heir(parent, at), at.because(notFollowed)) })
	}
}

// heir returns a new object that inherits from parent.
func (s *Solver) heir(parent *object, at site) *object {
	o := &object{born: at}
	s.inherit(o, holding(parent), at)
	return o
}

// instance returns the object that stands for all that "new" makes of a function.
func (s *Solver) instance(constructor *object) *object {
	if constructor.instance == nil {
		constructor.instance = &object{born: constructor.born}
		s.inherit(constructor.instance, s.field(constructor, "prototype"), constructor.born)
	}
	return constructor.instance
}

func (s *Solver) spread(o *object, sources *cell, at site) {
	if o.kind == handleKind {
		return
	}
	s.watch(sources, func(source *object) {
		if !o.holdsFields() {
			s.escapeAll(s.read(source, summary.Pattern{}, at), at.because("it is copied to a value of unknown type"))
			return
		}
		s.add(lazily(&o.sources), source)
		if !source.holdsFields() {
			return
		}
		// Copying runs the source's getters, and the target's setters.
		s.watch(roomy(&source.accessors), func(accessor *object) {
			if accessor.kind == getterKind {
				s.read(source, accessor.name, at)
			}
		})
		s.watch(s.chain(o), func(holder *object) {
			if holder.kind == setterKind {
				s.access(holder, o, s.read(source, holder.name, at), at)
			}
		})
	})
	s.coerce(o, at)
}

func (s *Solver) addAccessor(o *object, kind kind, name summary.Pattern, targets *cell, at site) {
	s.watch(targets, func(target *object) {
		if o.holdsFields() {
			s.add(roomy(&o.accessors), &object{kind: kind, born: at, name: name, target: target})
			if name.Prefix == summary.SymbolKey {
				s.release(target, holding(o), at.because("the language calls it by itself"))
			}
		} else if o.kind != handleKind {
			s.escape(target, at.because("it is an accessor of a value of unknown type"))
		}
	})
}

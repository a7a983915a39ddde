package flow

import (
	"slices"

	"salve/internal/lang/javascript/summary"
	"salve/internal/reach/pointsto"
)

type kind uint8

const (
	plainKind     kind = iota // a literal, an instance or a module's exports
	unknownKind               // anything that has escaped, or is not the program's
	functionKind              // a function or a class
	prototypeKind             // the prototype that a function is born with
	arrayKind
	mapKind
	setKind
	primitiveKind // see [summary.Primitive]
	harmlessKind  // a built-in function that keeps nothing and calls nothing
	getterKind
	setterKind
	requireKind // a module's require
	handleKind  // see [handle]
)

// An object stands for all that one expression ever makes.
type object struct {
	kind kind
	// id is set once a variable holds it, and alone holds just it.
	id    pointsto.Object
	alone Var
	born  site

	fields []field
	// places holds the index of each field, once there are many.
	places map[string]int
	// onField is called for each field, also those that are yet to come.
	onField []func(name string, values Var)
	// rest holds what is stored under computed names, and dynamic is set if anything is.
	rest Var
	// all is the result of anyField.
	all     Var
	dynamic bool
	// parents are its prototypes, and sources the objects that it was spread from.
	parents, sources, accessors Var
	// chain holds the object, all that it takes properties from, and their accessors.
	chain Var
	// holders is the part of chain that its reads and stores have been applied to.
	holders []*object
	// inherits counts those of them that have fields.
	inherits int32
	reads    []access
	stores   []access
	// readIndex holds the variable of each read, once there are many.
	readIndex map[summary.Pattern]Var

	// escaped: code that is not followed holds it. exposed: such code holds
	// something that inherits from it, and those are the receivers.
	escaped, exposed, coerced, opened, printed bool
	// items holds all of an array's items, and pair the entries of a map.
	items, pair Var
	receivers   Var
	lineage     *lineage

	function *function
	instance *object
	*accessorOf
	handle *handle
}

// An accessorOf calls target for the properties that fit name. One call stands for all.
type accessorOf struct {
	name   summary.Pattern
	target *object
	call   *call
}

// An access is a read of a property into values, or a store from them.
type access struct {
	name   *summary.Pattern
	values Var
	line   int32
	from   *function
}

func (a access) site() site { return site{function: a.from, line: a.line} }

// holdsFields reports whether the solver keeps the object's properties.
func (o *object) holdsFields() bool {
	return o.kind == plainKind || o.kind == functionKind || o.kind == prototypeKind || o.isCollection()
}

func (o *object) isCollection() bool {
	return o.kind == arrayKind || o.kind == mapKind || o.kind == setKind
}

type field struct {
	name   string
	values Var
	// written is set once something may be stored in it. Until then it has only been read.
	written bool
}

// fewFields is the number of fields that are searched, and have no index.
const fewFields = 12

// place returns the index of an object's field, and adds the field if it is new.
func (s *Solver) place(o *object, name string) int {
	if at, known := o.places[name]; known {
		return at
	}
	for i := 0; i < len(o.fields) && o.places == nil; i++ {
		if o.fields[i].name == name {
			return i
		}
	}
	at := len(o.fields)
	if o.fields = append(o.fields, field{name: name, values: s.NewVar()}); o.places != nil {
		o.places[name] = at
	} else if len(o.fields) > fewFields {
		o.places = map[string]int{}
		for i, own := range o.fields {
			o.places[own.name] = i
		}
	}
	if name == "prototype" && o.kind == functionKind {
		prototype := &object{kind: prototypeKind, born: o.born}
		s.add(s.target(prototype, "constructor"), o)
		s.add(s.target(o, name), prototype)
	}
	return at
}

// field returns the variable of an object's own property, to read from.
func (s *Solver) field(o *object, name string) Var {
	at := s.place(o, name)
	return o.fields[at].values
}

// target returns that variable, to store in.
func (s *Solver) target(o *object, name string) Var {
	at := s.place(o, name)
	own := o.fields[at]
	if o.fields[at].written = true; !own.written {
		for _, f := range o.onField {
			f(name, own.values)
		}
	}
	return own.values
}

// eachField calls f once for each field that is ever stored in.
func (o *object) eachField(f func(name string, values Var)) {
	o.onField = append(o.onField, f)
	for _, own := range slices.Clone(o.fields) { // f may store in more
		if own.written {
			f(own.name, own.values)
		}
	}
}

// anyField returns all that a lookup of any name may find among an object's own properties.
func (s *Solver) anyField(o *object) Var {
	if o.all == nothing {
		s.Flow(s.made(&o.rest), s.made(&o.all))
		s.fieldsFitting(o, summary.Pattern{}, o.all)
	}
	return o.all
}

func (s *Solver) fieldsFitting(o *object, name summary.Pattern, result Var) {
	o.eachField(func(own string, held Var) {
		// No loop over an object's keys meets these two.
		if name.Fits(own) && own != "prototype" && (own != "constructor" || o.kind != prototypeKind) {
			s.Flow(held, result)
		}
	})
}

// maxChain is the number of objects that one is followed to take properties from.
// A helper that mixes objects together would otherwise join each to all the others.
const maxChain = 48

func (s *Solver) chain(o *object) Var {
	if o.chain == nothing {
		s.add(s.unbounded(&o.chain), o)
		s.Watch(o.chain, constraint{kind: isInChain, subject: o})
	}
	return o.chain
}

// extendChain applies an object's reads and stores to one more holder of its properties.
func (s *Solver) extendChain(o, holder *object) {
	o.holders = append(o.holders, holder)
	reads, stores := o.reads, o.stores
	for _, read := range reads {
		s.readFrom(holder, o, *read.name, read.values, read.site())
	}
	for _, store := range stores {
		s.storeThrough(holder, o, store)
	}
	if !holder.holdsFields() {
		return
	}
	if o.inherits++; o.inherits > maxChain {
		at := o.born.because("it is one of many objects that are mixed together")
		s.add(o.chain, s.unknown)
		s.escape(o, at)
		s.escape(holder, at)
	} else {
		s.Flow(s.made(&holder.parents), o.chain)
		s.Flow(s.made(&holder.sources), o.chain)
		s.Flow(s.unbounded(&holder.accessors), o.chain)
	}
}

// overlap reports whether two patterns could be one name.
func overlap(a, b summary.Pattern) bool {
	return !a.Exact && !b.Exact || a.Exact && b.Fits(a.Prefix) || b.Exact && a.Fits(b.Prefix)
}

// read returns what an object's property may be. An inherited value counts even
// where another hides it.
func (s *Solver) read(o *object, name summary.Pattern, at site) Var {
	switch {
	case o.kind == handleKind:
		return s.holding(s.member(o, name, at))
	case o.kind == primitiveKind && !name.Exact:
		return s.primitives
	case o.kind == primitiveKind && !primitiveMethods[name.Prefix] && !builtInNames[name.Prefix]:
		return s.primitives
	case !o.holdsFields() && name.Exact && slices.Contains(harmless, name.Prefix):
		s.use(name, at)
		return s.holding(s.harmless)
	case !o.holdsFields():
		s.use(name, at)
		return s.unknowns
	case o.isCollection() && name.Exact && (name.Prefix == "length" || name.Prefix == "size"):
		return nothing
	case o.isCollection() && name.Exact && o.hasBuiltIn(name.Prefix):
		s.escape(o, at.because(notFollowed))
		return s.unknowns
	case name.Exact && name.Prefix == "prototype" && o.kind == functionKind:
		return s.field(o, "prototype")
	case name.Exact && name.Prefix == "__proto__":
		s.escape(o, at.because(notFollowed))
		return s.unknowns
	}
	if values := o.earlierRead(name); values != nothing {
		return values
	}
	read := access{s.intern(name), s.NewVar(), at.line, at.function}
	holders := o.holders
	o.addRead(read)
	if !s.names.isUsed(name, at.function.module.Package) {
		s.Watch(read.values, constraint{kind: mayUseName, at: at, subject: read.name})
	}
	s.chain(o)
	for _, holder := range holders {
		s.readFrom(holder, o, name, read.values, at)
	}
	return read.values
}

func (o *object) earlierRead(name summary.Pattern) Var {
	if o.readIndex != nil {
		return o.readIndex[name]
	}
	for _, read := range o.reads {
		if *read.name == name {
			return read.values
		}
	}
	return nothing
}

func (o *object) addRead(read access) {
	if o.reads = append(o.reads, read); o.readIndex != nil {
		o.readIndex[*read.name] = read.values
	} else if len(o.reads) > manyReads {
		o.readIndex = map[summary.Pattern]Var{}
		for _, read := range o.reads {
			o.readIndex[*read.name] = read.values
		}
	}
}

// manyReads is the number of an object's reads past which they have an index.
const manyReads = 32

func (s *Solver) intern(name summary.Pattern) *summary.Pattern {
	known := s.patterns[name]
	if known == nil {
		known = new(name)
		s.patterns[name] = known
	}
	return known
}

func (s *Solver) readFrom(holder, receiver *object, name summary.Pattern, values Var, at site) {
	switch {
	case holder.kind == getterKind && overlap(holder.name, name):
		s.Flow(s.runAccessor(holder, receiver, nothing, at), values)
	case holder.kind == getterKind, holder.kind == setterKind:
	case !holder.holdsFields():
		s.Flow(s.read(holder, name, at), values)
	case name.Exact:
		s.Flow(s.field(holder, name.Prefix), values)
		s.Flow(s.made(&holder.rest), values)
	case name == summary.Pattern{}:
		s.Flow(s.anyField(holder), values)
	default:
		s.Flow(s.made(&holder.rest), values)
		s.fieldsFitting(holder, name, values)
	}
}

// runAccessor runs an accessor, with a value if it is a setter, and returns its result.
func (s *Solver) runAccessor(accessor, receiver *object, value Var, at site) Var {
	if accessor.call == nil {
		accessor.call = &call{at: at, arguments: []Var{s.NewVar()}, result: s.NewVar()}
	}
	s.Flow(value, accessor.call.arguments[0])
	s.invoke(accessor.call, accessor.target, s.holding(receiver))
	return accessor.call.result
}

// implicit are the methods that the language calls by itself.
var implicit = []string{"toString", "valueOf", summary.SymbolKey}

func (s *Solver) store(o *object, name summary.Pattern, values Var, at site) {
	switch {
	case o.kind == handleKind:
		return
	case !o.holdsFields():
		s.escapeAll(values, at.because("it is stored on a value of unknown type"))
		return
	case !name.Exact:
		o.dynamic = true
		s.Flow(values, s.made(&o.rest))
	case values != nothing:
		s.Flow(values, s.target(o, name.Prefix))
		if slices.Contains(implicit, name.Prefix) {
			s.coerce(o, at)
		}
	}
	if o.isCollection() {
		return
	}
	store, holders := access{s.intern(name), values, at.line, at.function}, o.holders
	o.stores = append(o.stores, store)
	s.chain(o)
	for _, holder := range holders {
		s.storeThrough(holder, o, store)
	}
}

// storeThrough runs a holder if it is a setter of what is stored.
func (s *Solver) storeThrough(holder, receiver *object, store access) {
	if holder.kind == setterKind && overlap(holder.name, *store.name) {
		s.runAccessor(holder, receiver, store.values, store.site())
	}
}

// coerce takes it that the language calls an object's implicit methods.
func (s *Solver) coerce(o *object, at site) {
	if o.coerced || o.kind == prototypeKind {
		return
	}
	o.coerced = true
	at = at.because("the language calls it by itself")
	s.Watch(s.chain(o), constraint{kind: isCoerced, at: at, result: s.holding(o)})
}

func (s *Solver) inherit(o *object, parents Var, at site) {
	if o.holdsFields() {
		s.Flow(parents, s.made(&o.parents))
		s.coerce(o, at)
	} else if o.kind != handleKind {
		s.watch(parents, func(parent *object) { s.escape(s.heir(parent, at), at.because(notFollowed)) })
	}
}

// heir returns a new object that inherits from parent.
func (s *Solver) heir(parent *object, at site) *object {
	o := &object{born: at}
	s.inherit(o, s.holding(parent), at)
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

func (s *Solver) spread(o *object, sources Var, at site) {
	if o.kind == handleKind {
		return
	}
	s.watch(sources, func(source *object) {
		if source.kind == primitiveKind {
			return
		}
		if !o.holdsFields() {
			s.escapeAll(s.read(source, summary.Pattern{}, at), at.because("it is copied to a value of unknown type"))
			return
		}
		s.add(s.made(&o.sources), source)
		if !source.holdsFields() {
			return
		}
		// Copying runs the source's getters, and the target's setters.
		s.watch(s.unbounded(&source.accessors), func(accessor *object) {
			if accessor.kind == getterKind {
				s.read(source, accessor.name, at)
			}
		})
		s.watch(s.chain(o), func(holder *object) {
			if holder.kind == setterKind {
				s.runAccessor(holder, o, s.read(source, holder.name, at), at)
			}
		})
	})
	s.coerce(o, at)
}

func (s *Solver) addAccessor(o *object, kind kind, name summary.Pattern, targets Var, at site) {
	s.watch(targets, func(target *object) {
		if o.holdsFields() {
			s.add(s.unbounded(&o.accessors), &object{kind: kind, born: at, accessorOf: &accessorOf{name: name, target: target}})
			if name.Prefix == summary.SymbolKey {
				s.release(target, s.holding(o), at.because("the language calls it by itself"))
			}
		} else if o.kind != handleKind {
			s.escape(target, at.because("it is an accessor of a value of unknown type"))
		}
	})
}

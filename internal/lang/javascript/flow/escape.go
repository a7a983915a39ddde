package flow

import (
	"slices"

	"salve/internal/lang/javascript/summary"
)

const notFollowed = "it is handed to code that is not followed"

func (s *Solver) escapeAll(values Var, at site) {
	if values != s.unknowns && values != s.primitives {
		s.Watch(values, constraint{kind: escapes, at: at})
	}
}

// escape gives an object to code that is not followed. A function then counts as
// called, and so does all that the object holds. What it inherits counts once its
// name is used.
func (s *Solver) escape(o *object, at site) {
	if o.escaped {
		return
	}
	o.escaped = true
	s.countEscape(o, at)
	switch o.kind {
	case handleKind:
		s.record(o.handle, Use{Escaped: true}, at)
		return
	case requireKind:
		s.refer(o.born.function.module, summary.Pattern{}, at)
		return
	case functionKind:
		s.enterBlindly(o.function, at)
	}
	if !o.holdsFields() {
		return
	}
	self := s.holding(o)
	release := constraint{kind: isReleased, at: at, result: self}
	s.add(s.made(&o.rest), s.unknown)
	s.Watch(o.rest, release)
	if o.kind == mapKind {
		s.add(s.target(o, summary.MapKeys), s.unknown)
	}
	s.Watch(s.unbounded(&o.accessors), release)
	s.escapeAll(s.made(&o.sources), at)
	o.eachField(func(name string, values Var) {
		if name == "prototype" && o.kind == functionKind {
			// The field is only now being made, and cannot be asked for.
			s.later(func() {
				s.add(o.function.this(), s.instance(o))
				s.escape(s.instance(o), at)
			})
		} else {
			s.Watch(values, release)
		}
	})
	s.Watch(s.made(&o.parents), constraint{kind: isParent, at: at, subject: o})
}

// enterBlindly calls a function with arguments that are not known.
func (s *Solver) enterBlindly(f *function, at site) {
	if s.enter(f, at, nil); f.blind {
		return
	}
	f.blind = true
	s.passAt(f, len(f.Params)+summary.MaxPosition, s.unknowns)
	for _, parameter := range f.Params {
		s.add(f.module.variable(parameter), s.unknown)
	}
	s.add(f.this(), s.unknown)
	s.escapeAll(f.module.variable(f.Result), f.start().because("it is returned to code that is not followed"))
}

// release escapes a property's value or accessor, which may be called on its holders.
func (s *Solver) release(value *object, holders Var, at site) {
	if value.accessorOf != nil {
		value = value.target
	}
	if value.kind == functionKind {
		s.Flow(holders, value.function.this())
	}
	s.escape(value, at)
}

// A lineage is all that an escaped object inherits from.
type lineage struct {
	holders []*object
	// foreign is set if that leads out of the program. The base class there may call any of its methods.
	foreign bool
}

// exposeParent exposes one more object that an escaped one inherits from.
func (s *Solver) exposeParent(o, parent *object, at site) {
	if o.lineage == nil {
		o.lineage = &lineage{}
	}
	if parent.kind == handleKind {
		s.escape(parent, at)
	}
	if parent == o || !parent.holdsFields() || slices.Contains(o.lineage.holders, parent) {
		return
	}
	o.lineage.holders = append(o.lineage.holders, parent)
	s.add(s.made(&parent.receivers), o)
	s.expose(parent, at)
	s.Watch(s.made(&parent.sources), constraint{kind: isParent, at: at, subject: o})
	if o.lineage.foreign {
		s.open(parent, at)
	}
	s.Watch(s.made(&parent.parents), constraint{kind: isGrandparent, at: at, subject: o})
}

func (s *Solver) exposeGrandparent(o, next *object, at site) {
	if next == s.unknown && !o.lineage.foreign {
		o.lineage.foreign = true
		for _, holder := range o.lineage.holders {
			s.open(holder, at)
		}
	}
	s.exposeParent(o, next, at)
}

// expose lets an object's properties escape one by one, as their names are used.
func (s *Solver) expose(o *object, at site) {
	if o.exposed {
		return
	}
	o.exposed = true
	s.add(s.made(&o.rest), s.unknown)
	s.watch(o.rest, func(v *object) { s.release(v, o.receivers, at) })
	o.eachField(func(name string, values Var) {
		if name == "prototype" && o.kind == functionKind {
			return
		}
		s.watch(values, func(v *object) {
			if v.kind == functionKind && v.function.module.Package.IsProject() { // it counts as called anyway
				s.Flow(o.receivers, v.function.this())
			}
			s.whenUsed(name, at, func(use site) { s.release(v, o.receivers, use) })
		})
	})
	s.watch(s.unbounded(&o.accessors), func(accessor *object) {
		release := func(use site) { s.release(accessor.target, o.receivers, use) }
		if !accessor.name.Exact || accessor.kind == setterKind { // copying settings into it may call any setter
			release(at)
		} else {
			s.whenUsed(accessor.name.Prefix, at, release)
		}
	})
}

// open releases the methods of a class whose base class is not the program's.
func (s *Solver) open(o *object, at site) {
	if o.opened {
		return
	}
	o.opened, at = true, at.because("its base class is not followed, and may call it")
	o.eachField(func(name string, values Var) {
		if name != "prototype" {
			s.watch(values, func(v *object) { s.release(v, o.receivers, at) })
		}
	})
	s.watch(s.unbounded(&o.accessors), func(accessor *object) { s.release(accessor.target, o.receivers, at) })
}

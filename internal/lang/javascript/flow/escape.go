package flow

import "salve/internal/lang/javascript/summary"

const notFollowed = "it is handed to code that is not followed"

func (s *Solver) escapeAll(values *cell, at site) {
	s.watch(values, func(o *object) { s.escape(o, at) })
}

// escape gives an object to code that is not followed. A function then counts as
// called, and so does all that the object holds. What it inherits counts once its
// name is used.
func (s *Solver) escape(o *object, at site) {
	if o.escaped {
		return
	}
	o.escaped = true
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
	self := holding(o)
	release := func(v *object) { s.release(v, self, at) }
	s.add(lazily(&o.rest), s.unknown)
	s.watch(o.rest, release)
	s.watch(roomy(&o.accessors), func(accessor *object) { release(accessor.target) })
	s.escapeAll(lazily(&o.sources), at)
	o.eachField(func(name string, values *cell) {
		if name == "prototype" && o.kind == functionKind {
			// The field is only now being made, and cannot be asked for.
			s.later(func() {
				s.add(o.function.this(), s.instance(o))
				s.escape(s.instance(o), at)
			})
		} else {
			s.watch(values, release)
		}
	})
	s.exposeLineage(o, at)
}

// enterBlindly calls a function with arguments that are not known.
func (s *Solver) enterBlindly(f *function, at site) {
	s.enter(f, at, nil)
	for _, parameter := range f.Params {
		s.add(f.module.cell(parameter), s.unknown)
	}
	s.add(f.this(), s.unknown)
	s.escapeAll(f.module.cell(f.Result), f.start().because("it is returned to code that is not followed"))
}

// release escapes a property's value, which may be called on its holders.
func (s *Solver) release(value *object, holders *cell, at site) {
	if value.kind == functionKind {
		s.flow(holders, value.function.this())
	}
	s.escape(value, at)
}

// exposeLineage exposes all that an escaped object inherits from. If that leads
// out of the program, the base class there may call any of its methods.
func (s *Solver) exposeLineage(o *object, at site) {
	var lineage []*object
	seen, foreign := map[*object]bool{o: true}, false
	var visit func(*object)
	visit = func(parent *object) {
		if parent.kind == handleKind {
			s.escape(parent, at)
		}
		if seen[parent] || !parent.holdsFields() {
			return
		}
		seen[parent], lineage = true, append(lineage, parent)
		s.add(lazily(&parent.receivers), o)
		s.expose(parent, at)
		s.watch(lazily(&parent.sources), visit)
		if foreign {
			s.open(parent, at)
		}
		s.watch(lazily(&parent.parents), func(next *object) {
			if next == s.unknown && !foreign {
				foreign = true
				for _, holder := range lineage {
					s.open(holder, at)
				}
			}
			visit(next)
		})
	}
	s.watch(lazily(&o.parents), visit)
}

// expose lets an object's properties escape one by one, as their names are used.
func (s *Solver) expose(o *object, at site) {
	if o.exposed {
		return
	}
	o.exposed = true
	s.add(lazily(&o.rest), s.unknown)
	s.watch(o.rest, func(v *object) { s.release(v, o.receivers, at) })
	o.eachField(func(name string, values *cell) {
		if name == "prototype" && o.kind == functionKind {
			return
		}
		s.watch(values, func(v *object) {
			s.whenUsed(name, at, func(use site) { s.release(v, o.receivers, use) })
		})
	})
	s.watch(roomy(&o.accessors), func(accessor *object) {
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
	at = at.because("its base class is not followed, and may call it")
	o.eachField(func(name string, values *cell) {
		if name != "prototype" {
			s.watch(values, func(v *object) { s.release(v, o.receivers, at) })
		}
	})
	s.watch(roomy(&o.accessors), func(accessor *object) { s.release(accessor.target, o.receivers, at) })
}

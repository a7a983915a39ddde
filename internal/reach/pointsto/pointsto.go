// Package pointsto solves the subset constraints of an Andersen-style points-to analysis.
// It knows no language.
//
// A variable holds a set of abstract objects, which only grows. There are three kinds of
// constraint: a variable holds an object ([Solver.Add]), one variable's set is a subset of
// another's ([Solver.Flow]), and a language's own constraint applies to each object of a
// variable ([Solver.Watch]). The last kind covers loads, stores and calls, and adds more
// constraints as objects arrive, so the call graph is built on the fly. Only the
// difference since a variable's last visit is propagated.
//
// A variable that would exceed [Config.Limit] is saturated: further objects go to
// [Config.Overflow], and the variable holds [Config.Unknown] in their place. That keeps the
// work near linear. It also bounds the work that a cycle of subsets can cause, so cycles
// are not collapsed.
//
// A set is an immutable list, and a variable with one source shares that source's list.
// Variables, sets and subset edges hold no pointers, so the collector does not scan them.
package pointsto

import (
	"context"
	"iter"
	"slices"
)

// A Var is a variable. The zero Var holds nothing, and discards what it is given.
type Var int32

// An Object is a language's own number for an abstract object.
type Object int32

// Config says what a language's constraints, of type C, mean.
type Config[C any] struct {
	// Apply is called once for each watching constraint and each object of its variable.
	Apply func(constraint *C, o Object)
	// Limit is the most objects that a variable holds beside Unknown.
	Limit   int
	Unknown Object
	// Overflow is called with an object that a saturated variable cannot take.
	Overflow func(v Var, o Object)
}

// A Solver holds constraints and their solution. It is not safe for concurrent use.
type Solver[C any] struct {
	config   Config[C]
	vars     arena[variable]
	sets     arena[member]
	edges    arena[edge]
	watchers arena[watcher[C]]
	// changed is the worklist.
	changed []Var
	// stack holds the objects that are being handed out. Nested calls use its end.
	stack []Object
	// pairs holds the members of large sets, and manyEdges the edges of variables that have many.
	pairs, manyEdges map[uint64]struct{}
	// indexed is the part of each large variable's set that is in pairs.
	indexed   map[Var]set
	saturated int
}

type variable struct {
	// sent is the part of the set that edges and watchers have been given.
	set, sent set
	size      int32
	// edges and watchers are the newest entries of two linked lists.
	edges, watchers int32
	edgeCount       uint8
	queued          bool
	kind            varKind
}

type varKind uint8

const (
	bounded varKind = iota
	saturated
	unbounded
	constant
)

// A set is the index of its newest member. The zero set is empty.
type set int32

type member struct {
	object Object
	rest   set
}

type edge struct {
	to   Var
	next int32
}

type watcher[C any] struct {
	constraint C
	next       int32
}

// searchLimit is the length up to which a list is searched, and has no index.
const searchLimit = 24

// New returns a Solver with no constraints.
func New[C any](config Config[C]) *Solver[C] {
	s := &Solver[C]{config: config, pairs: map[uint64]struct{}{}, manyEdges: map[uint64]struct{}{}, indexed: map[Var]set{}}
	// Index 0 stands for nothing.
	s.vars.add(variable{kind: constant})
	s.sets.add(member{})
	s.edges.add(edge{})
	s.watchers.add(watcher[C]{})
	return s
}

// NewVar returns an empty variable.
func (s *Solver[C]) NewVar() Var { return Var(s.vars.add(variable{})) }

// Constant returns a variable that holds one object, and discards any other.
func (s *Solver[C]) Constant(o Object) Var {
	only := set(s.sets.add(member{object: o}))
	return Var(s.vars.add(variable{set: only, sent: only, size: 1, kind: constant}))
}

// Unbound lifts the limit from a variable, and returns it.
func (s *Solver[C]) Unbound(v Var) Var {
	if at := s.vars.at(int32(v)); at.kind != constant {
		at.kind = unbounded
	}
	return v
}

// Add puts an object in a variable.
func (s *Solver[C]) Add(v Var, o Object) {
	at := s.vars.at(int32(v))
	if at.kind == constant || s.holds(v, at, o) {
		return
	}
	if int(at.size) >= s.config.Limit && at.kind != unbounded && o != s.config.Unknown {
		if at.kind == bounded {
			at.kind = saturated
			s.saturated++
			s.Add(v, s.config.Unknown)
		}
		s.config.Overflow(v, o)
		return
	}
	at.set, at.size = set(s.sets.add(member{o, at.set})), at.size+1
	s.queue(v, at)
}

// Flow makes every object of from an object of to, now and later.
func (s *Solver[C]) Flow(from, to Var) {
	source := s.vars.at(int32(from))
	if from == to || s.vars.at(int32(to)).kind == constant || source.kind != constant && !s.addEdge(from, source, to) {
		return
	}
	if source.sent == 0 || source.sent == source.set && s.share(to, 0, source.set, source.size) {
		return
	}
	if sent := s.push(source.sent, 0); !s.share(to, 0, source.sent, int32(len(sent))) {
		for _, o := range sent {
			s.Add(to, o)
		}
	}
	s.pop()
}

// Watch applies a constraint to every object of a variable, now and later.
func (s *Solver[C]) Watch(v Var, constraint C) {
	at := s.vars.at(int32(v))
	if v == 0 {
		return
	}
	index := s.watchers.add(watcher[C]{constraint, at.watchers})
	if at.kind != constant {
		at.watchers = index
	}
	if at.sent != 0 {
		for _, o := range s.push(at.sent, 0) {
			s.config.Apply(&s.watchers.at(index).constraint, o)
		}
		s.pop()
	}
	if at.kind == constant {
		s.watchers.drop(index)
	}
}

// checkEvery is the number of variables that are visited between two looks at the context.
const checkEvery = 256

// Propagate works until no set changes or ctx ends, and reports whether there was any work.
func (s *Solver[C]) Propagate(ctx context.Context) bool {
	worked := len(s.changed) > 0
	for next := 0; next < len(s.changed); next++ {
		if next%checkEvery == checkEvery-1 && ctx.Err() != nil {
			s.changed = s.changed[next:]
			return true
		}
		s.visit(s.changed[next])
	}
	s.changed = s.changed[:0]
	return worked
}

// visit hands a variable's new objects to its edges and watchers. Those that are added
// meanwhile have got them from Flow or Watch.
func (s *Solver[C]) visit(v Var) {
	at := s.vars.at(int32(v))
	before := *at
	at.sent, at.queued = at.set, false
	fresh := s.push(before.set, before.sent)
	for i := before.edges; i != 0; i = s.edges.at(i).next {
		if to := s.edges.at(i).to; !s.share(to, before.sent, before.set, before.size) {
			for _, o := range fresh {
				s.Add(to, o)
			}
		}
	}
	for i := before.watchers; i != 0; i = s.watchers.at(i).next {
		for _, o := range fresh {
			s.config.Apply(&s.watchers.at(i).constraint, o)
		}
	}
	s.pop()
}

// share gives a variable whose set is old the larger set itself, and reports whether it could.
func (s *Solver[C]) share(v Var, old, larger set, size int32) bool {
	at := s.vars.at(int32(v))
	if at.set != old || at.kind != unbounded && int(size) > s.config.Limit {
		return at.set == larger
	}
	at.set, at.size = larger, size
	s.queue(v, at)
	return true
}

func (s *Solver[C]) queue(v Var, at *variable) {
	if !at.queued {
		at.queued, s.changed = true, append(s.changed, v)
	}
}

// addEdge reports whether the edge is new.
func (s *Solver[C]) addEdge(from Var, source *variable, to Var) bool {
	if source.edgeCount <= searchLimit {
		for i := source.edges; i != 0; i = s.edges.at(i).next {
			if s.edges.at(i).to == to {
				return false
			}
		}
		if source.edgeCount++; source.edgeCount > searchLimit {
			for i := source.edges; i != 0; i = s.edges.at(i).next {
				s.manyEdges[pair(from, s.edges.at(i).to)] = struct{}{}
			}
			s.manyEdges[pair(from, to)] = struct{}{}
		}
	} else if _, known := s.manyEdges[pair(from, to)]; known {
		return false
	} else {
		s.manyEdges[pair(from, to)] = struct{}{}
	}
	source.edges = s.edges.add(edge{to, source.edges})
	return true
}

func pair[T ~int32](v Var, other T) uint64 { return uint64(v)<<32 | uint64(uint32(other)) }

// Has reports whether a variable holds an object.
func (s *Solver[C]) Has(v Var, o Object) bool { return s.holds(v, s.vars.at(int32(v)), o) }

func (s *Solver[C]) holds(v Var, at *variable, o Object) bool {
	if int(at.size) <= max(searchLimit, s.config.Limit+1) {
		for rest := at.set; rest != 0; {
			m := s.sets.at(int32(rest))
			if m.object == o {
				return true
			}
			rest = m.rest
		}
		return false
	}
	if done := s.indexed[v]; done != at.set {
		for rest := at.set; rest != done; rest = s.sets.at(int32(rest)).rest {
			s.pairs[pair(v, s.sets.at(int32(rest)).object)] = struct{}{}
		}
		s.indexed[v] = at.set
	}
	_, held := s.pairs[pair(v, o)]
	return held
}

// Len returns the number of a variable's objects.
func (s *Solver[C]) Len(v Var) int { return int(s.vars.at(int32(v)).size) }

// Objects returns the objects that a variable holds now, the newest first.
func (s *Solver[C]) Objects(v Var) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for rest := s.vars.at(int32(v)).set; rest != 0 && yield(s.sets.at(int32(rest)).object); {
			rest = s.sets.at(int32(rest)).rest
		}
	}
}

// IsRead reports whether any constraint takes objects from a variable.
func (s *Solver[C]) IsRead(v Var) bool {
	at := s.vars.at(int32(v))
	return at.edges != 0 || at.watchers != 0
}

// Count reports the size of the problem and of its solution.
func (s *Solver[C]) Count(count func(name string, n int)) {
	count("variables", int(s.vars.size))
	count("variables saturated", s.saturated)
	count("set members stored", int(s.sets.size))
	count("subset edges", int(s.edges.size))
	count("other constraints", int(s.watchers.size))
}

// push returns the objects of a set that an older one lacks, the oldest first. They stay
// valid until the matching pop.
func (s *Solver[C]) push(newer, older set) []Object {
	start := len(s.stack)
	for rest := newer; rest != older; rest = s.sets.at(int32(rest)).rest {
		s.stack = append(s.stack, s.sets.at(int32(rest)).object)
	}
	objects := s.stack[start:len(s.stack):len(s.stack)]
	slices.Reverse(objects)
	s.stack = append(s.stack, Object(start))
	return objects
}

func (s *Solver[C]) pop() { s.stack = s.stack[:s.stack[len(s.stack)-1]] }

package flow

import (
	"slices"
	"strconv"

	"salve/internal/lang/python/summary"
)

// A container stands for all the lists, sets, tuples, dictionaries or generators that one
// place makes. The items of a tuple are told apart by position, and those of a dictionary
// by literal key. A copy is taken to be the original, which only adds values.
type container struct {
	value value
	made  site
	kind  containerKind
	// all holds every item. A dictionary's items are its values.
	all Var
	// rest holds the items whose place is not known. For a list it is all.
	rest Var
	// keys holds a dictionary's keys.
	keys  Var
	slots []slot
	// onSlot is the work to do with each slot.
	onSlot []func(key string, items Var)
	// sources are the dictionaries whose entries it gets, key by key.
	sources []*container
	// views holds the containers that show this one in another way.
	views   *[viewKinds]*container
	escaped bool
	lent    bool
}

type slot struct {
	key   string
	items Var
	// written is set once something may be stored in it. Until then it has only been read.
	written bool
}

// maxSlots is the number of a dictionary's keys that are told apart.
const maxSlots = 48

type containerKind uint8

const (
	listKind containerKind = iota
	tupleKind
	dictKind
	generatorKind
)

type view uint8

const (
	valuesView view = iota
	keysView
	itemsView
	viewKinds
)

func (s *Solver) newContainer(kind containerKind, at site) *container {
	c := &container{kind: kind, made: site{node: at.node, line: at.line}, all: s.NewVar()}
	c.value, c.rest = value{kind: containerValue, container: c}, c.all
	if kind == tupleKind || kind == dictKind {
		c.rest = s.NewVar()
		s.Flow(c.rest, c.all)
	}
	if kind == dictKind {
		c.keys = s.NewVar()
		s.add(c.keys, s.scalar)
	}
	return c
}

// newList returns a list of the values of a variable.
func (s *Solver) newList(at site, items Var) *value {
	c := s.newContainer(listKind, at)
	s.Flow(items, c.all)
	return &c.value
}

// newTuple returns a tuple with a value of each variable.
func (s *Solver) newTuple(at site, items ...Var) *value {
	c := s.newContainer(tupleKind, at)
	for i, item := range items {
		s.Flow(item, s.slot(c, position(i)))
	}
	return &c.value
}

// position returns the key of a tuple's item, or "" for one that is not told apart.
func position(i int) string {
	if i >= summary.MaxPosition {
		return ""
	}
	return strconv.Itoa(i)
}

// place returns the index of a key's slot, or -1 if its items are among the rest.
func (s *Solver) place(c *container, key string) int {
	if key == "" || c.rest == c.all {
		return -1
	}
	at := slices.IndexFunc(c.slots, func(known slot) bool { return known.key == key })
	if at < 0 && len(c.slots) < maxSlots {
		at, c.slots = len(c.slots), append(c.slots, slot{key: key, items: s.NewVar()})
	}
	return at
}

// slot returns the variable that takes what is stored under a key. The empty key is any.
func (s *Solver) slot(c *container, key string) Var {
	at := s.place(c, key)
	if at < 0 {
		return c.rest
	}
	own := c.slots[at]
	if c.slots[at].written = true; !own.written {
		s.Flow(own.items, c.all)
		for _, work := range c.onSlot {
			work(key, own.items)
		}
	}
	return own.items
}

// eachSlot does work once with each slot of a container that is ever stored in.
func (s *Solver) eachSlot(c *container, work func(key string, items Var)) {
	c.onSlot = append(c.onSlot, work)
	for _, known := range slices.Clone(c.slots) { // the work may store in more
		if known.written {
			work(known.key, known.items)
		}
	}
}

// itemsUnder gives result what a container may hold under a key.
func (s *Solver) itemsUnder(c *container, key string, result Var) {
	if key == "" || c.rest == c.all {
		s.Flow(c.all, result)
		return
	}
	if at := s.place(c, key); at >= 0 {
		s.Flow(c.slots[at].items, result)
	}
	s.Flow(c.rest, result)
}

// view returns a list of a container's items, of its keys, or of the pairs of both.
func (s *Solver) view(c *container, kind view) *value {
	if c.views == nil {
		c.views = new([viewKinds]*container)
	}
	if c.views[kind] == nil {
		items := c.all
		switch kind {
		case keysView:
			items = c.keys
		case itemsView:
			items = s.constant(s.newTuple(c.made, c.keys, c.all))
		}
		c.views[kind] = s.newList(c.made, items).container
	}
	return &c.views[kind].value
}

func (s *Solver) escapeContainer(c *container, at site) {
	if c.escaped {
		return
	}
	c.escaped = true
	s.countEscape("containers", at)
	s.escapeAll(c.all, at)
	s.escapeAll(c.keys, at)
	if c.kind == listKind || c.kind == dictKind {
		s.add(c.rest, s.unknown)
		s.add(c.keys, s.unknown)
	}
}

// collect handles the display of a container, a comprehension and a generator.
func (s *Solver) collect(f *frame, in *summary.Instr) {
	at, kind := f.at(in), listKind
	switch {
	case in.Name == summary.Tuple:
		kind = tupleKind
	case in.Name == summary.Dict:
		kind = dictKind
	case in.Flags&summary.Generator != 0:
		kind = generatorKind
	}
	c := s.newContainer(kind, at)
	for i, arg := range in.Args {
		switch given := s.reg(f, arg.Reg); {
		case arg.Kind == summary.Spread:
			s.iterateAll(at, given, "", c.rest)
		case arg.Kind == summary.SpreadNamed:
			s.update(at, c, given)
		case arg.Kind == summary.DictKey:
			s.Flow(given, c.keys)
		case kind == tupleKind:
			s.Flow(given, s.slot(c, position(i)))
		default:
			s.Flow(given, s.slot(c, arg.Name))
		}
	}
	s.add(s.reg(f, in.Dst), &c.value)
}

// update adds to a dictionary the entries of others, or of lists of pairs.
func (s *Solver) update(at site, c *container, others Var) {
	s.watch(others, func(v *value) {
		switch other := v.container; {
		case other == c:
		case v.kind == scalarValue:
			s.add(c.rest, v)
		case other == nil:
			s.escape(v, at.because(unknownCall))
			s.add(c.rest, s.unknown)
			s.add(c.keys, s.unknown)
		case other.kind == dictKind && slices.Contains(c.sources, other):
		case other.kind == dictKind && len(c.sources) >= maxValues:
			s.Flow(other.keys, c.keys)
			s.Flow(other.all, c.rest)
		case other.kind == dictKind:
			c.sources = append(c.sources, other)
			s.Flow(other.keys, c.keys)
			s.Flow(other.rest, c.rest)
			s.eachSlot(other, func(key string, items Var) { s.Flow(items, s.slot(c, key)) })
		default:
			s.iterateAll(at, other.all, "0", c.keys)
			s.iterateAll(at, other.all, "1", c.rest)
		}
	})
}

// iterateAll gives result the items of each value of a variable: those at a position, or with "" all.
func (s *Solver) iterateAll(at site, of Var, position string, result Var) {
	s.Watch(of, constraint{kind: isIterated, at: at, subject: position, result: result})
}

// itemsOf returns what a loop over a variable's values runs over.
func (s *Solver) itemsOf(at site, of Var) Var {
	items := s.NewVar()
	s.iterateAll(at, of, "", items)
	return items
}

func (s *Solver) iterate(at site, v *value, position string, result Var) {
	switch v.kind {
	case scalarValue, declaredScalar:
		s.add(result, v)
	case containerValue:
		if v.container.kind == dictKind {
			s.Flow(v.container.keys, result)
		} else {
			s.itemsUnder(v.container, position, result)
		}
	case groupValue:
		s.operateOn(v, "iterate", operation{at: at, result: result}, func(op operation, member *value) { s.iterate(op.at, member, "", op.result) })
	case instanceValue:
		s.whenFinished(v.class, func() { s.Flow(s.iterateInstance(at, v.class), result) })
	case classValue:
		s.whenFinished(v.class, func() {
			if v.class.managed {
				s.add(result, s.unknown)
			}
		})
	default:
		if v.frame == nil {
			s.useNative(v)
			s.add(result, s.unknown)
		}
	}
}

// iterateInstance returns what a loop over the instances of a class runs over.
func (s *Solver) iterateInstance(at site, c *class) Var {
	if c.items != nothing {
		s.link(at.as(direct), c.loop.node)
		return c.items
	}
	c.items, c.loop = s.NewVar(), s.junction(at)
	iterators := s.NewVar()
	s.callSpecial(c.loop, c, "__iter__", iterators)
	s.callSpecial(c.loop, c, "__aiter__", iterators)
	if !c.defines("__iter__") {
		s.callSpecial(c.loop, c, "__getitem__", c.items, s.scalarVar)
	}
	s.watch(iterators, func(v *value) {
		if v.kind != instanceValue {
			s.iterate(c.loop, v, "", c.items)
			return
		}
		s.whenFinished(v.class, func() {
			s.callSpecial(c.loop, v.class, "__next__", c.items)
			s.callSpecial(c.loop, v.class, "__anext__", c.items)
			if !v.class.defines("__next__") && v.class.defines("next") { // Python 2
				s.callSpecial(c.loop, v.class, "next", c.items)
			}
		})
	})
	return c.items
}

// item handles a[b].
func (s *Solver) item(f *frame, in *summary.Instr) {
	at, index, result := f.at(in), s.reg(f, in.B), s.reg(f, in.Dst)
	if in.B == summary.Nothing {
		s.iterateAll(at, s.reg(f, in.A), in.Name, result)
		return
	}
	// The cases that need the instruction are of values that no group holds.
	s.operateOnAll(s.reg(f, in.A), "__getitem__", operation{at: at, first: index, result: result}, func(op operation, v *value) {
		at, index, result := op.at, op.first, op.result
		switch c := v.container; {
		case v.isScalar():
			s.add(result, v)
		case c != nil && in.Op == summary.Slice && c.kind == tupleKind:
			s.add(result, s.view(c, valuesView))
		case c != nil && in.Op == summary.Slice:
			s.add(result, v)
		case c != nil:
			s.itemsUnder(c, f.keyIn(c, in.B), result)
		case v.kind == instanceValue:
			s.whenFinished(v.class, func() { s.callSpecial(at, v.class, "__getitem__", result, index) })
		case v.kind == classValue:
			// Box[int] is Box, unless Box says otherwise.
			s.add(result, v)
			s.whenFinished(v.class, func() {
				if v.class.indexesItself() || v.class.defines("__class_getitem__") {
					s.escapeAll(index, at.because(unknownCall))
				}
				if v.class.indexesItself() {
					s.add(result, s.unknown)
				}
			})
		case v.kind == externalValue && v.path == "sys.modules":
			s.loadedModules(f, in, result)
		case v.frame == nil:
			s.escapeAll(index, at.because(unknownCall))
			if s.useNative(v); v.kind == externalValue && isPassiveBase(v.path) {
				s.add(result, v)
			} else {
				s.add(result, s.unknown)
			}
		}
	})
}

// keyIn returns the slot that an index names in a container, or "".
func (f *frame) keyIn(c *container, index summary.Reg) string {
	if literal, ok := index.Literal(); ok && c.kind == tupleKind {
		if i, err := strconv.Atoi(f.module.code.Literals[literal]); err == nil {
			return position(i)
		}
	} else if c.kind == dictKind {
		return f.module.code.Key(index)
	}
	return ""
}

// setItem handles a[b] = c, and del a[b].
func (s *Solver) setItem(f *frame, in *summary.Instr) {
	at, key, given, method := f.at(in), s.reg(f, in.B), nothing, "__delitem__"
	if len(in.Args) > 0 {
		given, method = s.reg(f, in.Args[0].Reg), "__setitem__"
	}
	s.operateOnAll(s.reg(f, in.A), method, operation{at: at, first: key, second: given}, func(op operation, v *value) {
		at, key, given := op.at, op.first, op.second
		switch c := v.container; {
		case c != nil && len(in.Args) > 0 && in.Args[0].Kind == summary.Spread:
			s.iterateAll(at, given, "", c.rest)
		case c != nil && c.kind != tupleKind:
			s.Flow(key, c.keys)
			s.Flow(given, s.slot(c, f.keyIn(c, in.B)))
		case v.kind == instanceValue:
			s.whenFinished(v.class, func() { s.callSpecial(at, v.class, method, nothing, key, given) })
		case c == nil && v.kind != scalarValue && v.frame == nil:
			s.escapeAll(key, at.because(unknownStore))
			s.escapeAll(given, at.because(unknownStore))
		}
	})
}

// indexesItself reports whether a metaclass may give cls[key] a meaning, as Enum's does.
func (c *class) indexesItself() bool {
	return c.managed && (len(c.metaclasses) == 0 || slices.ContainsFunc(c.metaclasses, func(meta *value) bool {
		return meta.kind != classValue || !meta.class.finished || meta.class.defines("__getitem__") || meta.class.managed || meta.class.unplaced
	}))
}

package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/summary"
)

// The methods of built-in containers that are not modelled one by one.
var (
	// readingMethods keep nothing, and give a number, a truth value or None.
	readingMethods = wordSet(`index count remove discard clear reverse issubset issuperset isdisjoint move_to_end rotate close aclose
		difference_update intersection_update __exit__ __aexit__ __contains__ __len__`)
	// otherMethods are those that the standard library's containers have beside the modelled ones.
	otherMethods = wordSet(`send throw asend athrow fromkeys default_factory maxlen most_common elements subtract total mapping
		gi_frame gi_code gi_running gi_yieldfrom ag_frame ag_code func gen args kwds`)
	modelledMethods = wordSet(`append appendleft add insert extend extendleft update symmetric_difference_update pop popleft popitem get
		setdefault copy keys values items iterkeys itervalues iteritems has_key union intersection difference symmetric_difference sort next
		__enter__ __aenter__ __next__`)
)

// loadFromContainer reads an attribute of a container. Any but its methods is an error.
func (s *Solver) loadFromContainer(at site, v *value, name string, result Var) {
	if readingMethods[name] || otherMethods[name] || modelledMethods[name] || isSpecial(name) {
		s.escape(v, at.because(unknownCall))
		s.add(result, s.unknown)
	}
}

// callContainerMethod reports whether a method of a container is modelled, and if so calls it.
func (s *Solver) callContainerMethod(c *call, box *container, name string) bool {
	at, first, second := c.site(), s.argument(c, 0), s.argument(c, 1)
	key := ""
	if len(c.Args) > 0 && box.kind == dictKind {
		key = c.frame.keyIn(box, c.Args[0].Reg)
	}
	if c.spreads() && name != "update" && !readingMethods[name] {
		return false
	}
	switch name {
	case "append", "appendleft", "add":
		s.Flow(first, box.rest)
	case "insert":
		s.Flow(second, box.rest)
	case "extend", "extendleft", "update", "symmetric_difference_update":
		s.fill(c, box)
	case "setdefault":
		s.Flow(first, box.keys)
		s.Flow(second, s.slot(box, key))
		s.itemsUnder(box, key, c.result)
	case "get", "pop", "popleft", "next", "__next__", "__enter__", "__aenter__":
		// A generator is entered when contextlib has made it a context manager.
		s.itemsUnder(box, key, c.result)
		s.Flow(second, c.result)
	case "popitem":
		s.Flow(s.view(box, itemsView).container.all, c.result)
	case "keys", "iterkeys":
		s.add(c.result, s.view(box, keysView))
	case "values", "itervalues":
		s.add(c.result, s.view(box, valuesView))
	case "items", "iteritems":
		s.add(c.result, s.view(box, itemsView))
	case "union", "symmetric_difference", "intersection", "difference":
		s.fill(c, box)
		fallthrough
	case "copy":
		s.add(c.result, &box.value)
	case "sort":
		s.callBack(at, s.keyword(c, "key"), nothing, box.all)
	default:
		if !readingMethods[name] && name != "has_key" {
			return false
		}
		if s.add(c.result, s.scalar); name[0] != '_' {
			s.lendArguments(c)
		}
	}
	return true
}

// fill adds a call's arguments to a container, as its constructor and its update method do.
func (s *Solver) fill(c *call, box *container) {
	for _, arg := range c.Args {
		switch given := s.reg(c.frame, arg.Reg); {
		case arg.Kind == summary.Spread:
			s.escapeAll(given, c.site().because(libraryCall))
			s.add(box.rest, s.unknown)
			s.add(box.keys, s.unknown)
		case arg.Kind == summary.Named:
			s.Flow(given, s.slot(box, arg.Name))
		case box.kind == dictKind:
			s.update(c.site(), box, given)
		default:
			s.iterateAll(c.site(), given, "", box.rest)
		}
	}
}

var (
	// splittingMethods are the methods of strings that give a list.
	splittingMethods = wordSet(`split rsplit splitlines`)
	// scalarMethods are the other attributes of strings, bytes, numbers and tuples.
	scalarMethods = wordSet(`capitalize casefold center count decode encode endswith expandtabs find format format_map fromhex hex index
		isalnum isalpha isascii isdecimal isdigit isidentifier islower isnumeric isprintable isspace istitle isupper join ljust lower lstrip
		maketrans partition removeprefix removesuffix replace rfind rindex rjust rpartition rstrip startswith strip swapcase title translate
		upper zfill as_integer_ratio bit_count bit_length conjugate denominator from_bytes imag is_integer numerator real to_bytes`)
)

func isScalarMethod(name string) bool { return scalarMethods[name] || splittingMethods[name] }

// loadFromScalar reads an attribute of a string or a number, other than for one call.
func (s *Solver) loadFromScalar(at site, v *value, name string, result Var) {
	switch {
	case isScalarMethod(name) || isSpecial(name):
		s.add(result, s.unknown)
	case v.kind == declaredScalar:
		s.load(at, s.unknown, name, result)
	}
}

// callScalarMethod reports whether a scalar has a method, and if so calls it. A format
// string may read its arguments' attributes.
func (s *Solver) callScalarMethod(c *call, v *value, name string, mayReadFields bool) bool {
	if !isScalarMethod(name) {
		return false
	}
	if s.lendArguments(c); strings.HasPrefix(name, "format") && mayReadFields {
		s.loseArguments(c, libraryCall)
	}
	if splittingMethods[name] || name == "maketrans" {
		s.add(c.result, s.containerAt(c, listKind, func(box *container) { s.add(box.all, v) }))
	} else {
		s.add(c.result, v)
	}
	return true
}

// containerAt returns the container that a call makes. There is one of each kind for a call,
// and build is called with it for each callee.
func (s *Solver) containerAt(c *call, kind containerKind, build func(*container)) *value {
	if c.made == nil || c.made.kind != kind {
		c.made = s.newContainer(kind, c.site())
	}
	build(c.made)
	return &c.made.value
}

// makeContainer handles the functions of the standard library that make one container of others.
func (s *Solver) makeContainer(c *call, how behaviour) {
	if c.spreads() && how != makesDict {
		s.callLibrary(c)
		return
	}
	at, first, kind := c.site(), s.argument(c, 0), listKind
	if how == makesDict || how == makesDefaultDict {
		kind = dictKind
	}
	items := func(from int) (all []Var) {
		for i := from; i < len(c.Args) && c.Args[i].Kind == summary.Plain; i++ {
			all = append(all, s.itemsOf(at, s.argument(c, i)))
		}
		return all
	}
	s.add(c.result, s.containerAt(c, kind, func(box *container) {
		switch how {
		case makesDict:
			s.fill(c, box)
		case makesDefaultDict:
			s.callBack(at, first, box.rest)
			s.fill(&call{Instr: &summary.Instr{Line: c.Line, Args: c.Args[min(1, len(c.Args)):]}, frame: c.frame}, box)
		case makesList:
			s.iterateAll(at, first, "", box.all)
			s.iterateAll(at, s.keyword(c, "iterable"), "", box.all)
			s.callBack(at, s.keyword(c, "key"), nothing, box.all)
		case chains:
			// reversed() prefers a special method, and iter() can take a function to call.
			s.watch(first, func(v *value) {
				if v.kind == instanceValue {
					s.whenFinished(v.class, func() {
						results := s.NewVar()
						s.callSpecial(at, v.class, "__reversed__", results)
						s.iterateAll(at, results, "", box.all)
					})
				} else if v.frame != nil {
					s.callBack(at, s.constant(v), box.all)
				}
			})
			for _, each := range items(0) {
				s.Flow(each, box.all)
			}
		case enumerates:
			s.add(box.all, s.newTuple(at, s.scalarVar, s.itemsOf(at, first)))
		case zips:
			s.add(box.all, s.newTuple(at, items(0)...))
		case mapsItems:
			s.callBack(at, first, box.all, items(1)...)
		case filters:
			s.iterateAll(at, s.argument(c, 1), "", box.all)
			s.callBack(at, first, nothing, box.all)
		}
	}))
}

// choose handles next, min and max, which return an item of their argument or a default.
func (s *Solver) choose(c *call, path string) {
	if c.spreads() {
		s.callLibrary(c)
		return
	}
	at, first := c.site(), s.argument(c, 0)
	s.Flow(s.keyword(c, "default"), c.result)
	for i := 1; i < len(c.Args) && c.Args[i].Kind == summary.Plain; i++ {
		s.Flow(s.argument(c, i), c.result)
	}
	switch {
	case path == "builtins.next":
		s.watch(first, func(v *value) {
			if v.kind == instanceValue {
				s.whenFinished(v.class, func() { s.callSpecial(at, v.class, "__next__", c.result) })
			} else {
				s.iterate(at, v, "", c.result)
			}
		})
	case len(c.Args) > 1 && c.Args[1].Kind == summary.Plain:
		s.Flow(first, c.result)
	default:
		s.iterateAll(at, first, "", c.result)
	}
	s.callBack(at, s.keyword(c, "key"), nothing, c.result)
}

// readsFields reports whether a function has a format string that reads an attribute.
func (f *frame) readsFields() bool {
	return slices.ContainsFunc(f.def.Mentions, func(m summary.Mention) bool { return m.Kind == summary.Field })
}

package flow

import "salve/internal/lang/javascript/summary"

var collectionKinds = map[summary.Kind]kind{summary.Array: arrayKind, summary.Map: mapKind, summary.Set: setKind}

var (
	// builtInNames are those that every object has, and that lead out of the program.
	builtInNames = set("constructor __proto__ valueOf toLocaleString __defineGetter__ __defineSetter__ __lookupGetter__ __lookupSetter__ " + summary.SymbolKey)
	// primitiveMethods are those of strings and regular expressions.
	primitiveMethods = set(`at charAt charCodeAt codePointAt concat endsWith includes indexOf lastIndexOf localeCompare normalize padEnd padStart
		repeat search slice startsWith substr substring toLowerCase toUpperCase toLocaleLowerCase toLocaleUpperCase toString trim trimEnd trimStart
		trimLeft trimRight test toFixed replace replaceAll split match matchAll exec`)
	arrayMethods = set(`at concat copyWithin entries every fill filter find findIndex findLast findLastIndex flat flatMap forEach includes indexOf
		join keys lastIndexOf map pop push reduce reduceRight reverse shift slice some sort splice toReversed toSorted toSpliced unshift values with
		next toArray take drop`)  // an iterator is taken for an array
	setMethods = set(`add clear delete entries forEach has keys values get set union intersection difference symmetricDifference isSubsetOf
		isSupersetOf isDisjointFrom getOrInsert getOrInsertComputed`)
)

// hasBuiltIn reports whether a collection has a method of the language's own.
func (o *object) hasBuiltIn(name string) bool {
	return builtInNames[name] || o.kind == arrayKind && arrayMethods[name] || o.kind != arrayKind && setMethods[name]
}

// items returns all that an array or a set holds, or a map's values.
func (s *Solver) items(o *object) Var {
	if o.kind != arrayKind {
		return s.made(&o.rest)
	}
	if o.items == nothing {
		s.Flow(s.made(&o.rest), s.made(&o.items))
		o.eachField(func(name string, values Var) {
			if name != "" && '0' <= name[0] && name[0] <= '9' {
				s.Flow(values, o.items)
			}
		})
	}
	return o.items
}

func (s *Solver) keys(o *object) Var {
	switch o.kind {
	case mapKind:
		return s.target(o, summary.MapKeys)
	case setKind:
		return s.items(o)
	}
	return s.primitives
}

// pairs returns a pair of a collection's keys and values.
func (s *Solver) pairs(o *object) Var {
	if o.pair == nothing {
		pair := &object{kind: arrayKind, born: o.born}
		o.pair = s.holding(pair)
		s.Flow(s.keys(o), s.target(pair, "0"))
		s.Flow(s.items(o), s.target(pair, "1"))
	}
	return o.pair
}

func (s *Solver) iterateAll(of Var, position summary.Pattern, result Var, at site) {
	s.watch(of, func(o *object) { s.iterate(o, position, result, at) })
}

func (s *Solver) itemsOf(of Var, at site) Var {
	items := s.NewVar()
	s.iterateAll(of, summary.Pattern{}, items, at)
	return items
}

// iterate gives result what a loop over an object runs over, or the item at a position.
func (s *Solver) iterate(o *object, position summary.Pattern, result Var, at site) {
	switch {
	case o.kind == primitiveKind, o.kind == handleKind && o.handle.returned:
		s.add(result, o)
	case o.kind == arrayKind && position.Exact:
		s.Flow(s.field(o, position.Prefix), result)
		s.Flow(s.made(&o.rest), result)
	case o.kind == mapKind:
		s.Flow(s.pairs(o), result)
	case o.isCollection():
		s.Flow(s.items(o), result)
	default:
		s.escape(o, at.because("a loop runs over it"))
		s.add(result, s.unknown)
	}
}

// await calls the "then" of an object that has its own. Any other is its own value.
func (s *Solver) await(o *object, result Var, at site) {
	if o.kind != plainKind {
		return
	}
	s.watch(s.chain(o), func(holder *object) {
		if !holder.holdsFields() {
			return
		}
		s.watch(s.field(holder, "then"), func(then *object) {
			if then.kind == functionKind || then == s.unknown {
				s.escape(o, at.because("it is awaited"))
				s.add(result, s.unknown)
			}
		})
	})
}

func (s *Solver) printAll(values Var, at site) { s.Watch(values, constraint{kind: isPrinted, at: at}) }

// print reads an object's own properties, and calls the methods that say how it is shown.
func (s *Solver) print(o *object, at site) {
	if o.printed || !o.holdsFields() || o.kind == functionKind {
		return
	}
	o.printed, at = true, at.because("it is turned into text")
	s.printAll(s.made(&o.rest), at)
	s.printAll(s.made(&o.sources), at)
	o.eachField(func(_ string, values Var) { s.printAll(values, at) })
	s.watch(s.unbounded(&o.accessors), func(accessor *object) {
		if accessor.kind == getterKind {
			s.printAll(s.runAccessor(accessor, o, nothing, at), at)
		}
	})
	if o.isCollection() {
		return
	}
	shown := &call{at: at, more: s.unknowns, result: s.NewVar()}
	s.printAll(shown.result, at)
	s.watch(s.chain(o), func(holder *object) {
		if holder.holdsFields() {
			s.invokeAll(shown, s.field(holder, "toJSON"), s.holding(o))
			s.invokeAll(shown, s.field(holder, "inspect"), s.holding(o))
		}
	})
}

// argument returns what a call may have at a position.
func (s *Solver) argument(c *call, i int) Var {
	switch {
	case i < len(c.arguments):
		return c.arguments[i]
	case c.more != nothing:
		return s.itemsOf(c.more, c.at)
	}
	return nothing
}

// argumentsFrom gives result all of a call's arguments from a position on.
func (s *Solver) argumentsFrom(c *call, from int, result Var) {
	for _, argument := range c.arguments[min(from, len(c.arguments)):] {
		s.Flow(argument, result)
	}
	s.iterateAll(c.more, summary.Pattern{}, result, c.at)
}

// newArray makes a call return an array, and returns the variable of its items.
func (s *Solver) newArray(c *call) Var {
	if c.made == nil {
		c.made = &object{kind: arrayKind, born: c.at}
		s.add(c.result, c.made)
	}
	return s.made(&c.made.rest)
}

// callBack calls a call's argument, for a built-in function.
func (s *Solver) callBack(c *call, position int, this, result Var, arguments ...Var) {
	s.invokeAll(&call{at: c.at, arguments: arguments, result: result}, s.argument(c, position), this)
}

// callBuiltIn calls a method of the language's own, and reports whether the receiver can have no other by that name.
func (s *Solver) callBuiltIn(c *call, receiver *object, name summary.Pattern) bool {
	switch method := name.Prefix; {
	case !name.Exact && receiver.kind == arrayKind:
		// It is most likely an item that is called, but the name may be "push".
		for _, argument := range c.arguments {
			s.watch(argument, func(o *object) {
				if o.kind == functionKind {
					s.add(s.made(&receiver.rest), o)
				}
			})
		}
		return false
	case !name.Exact || receiver == s.unknown:
		return false
	case method == "then" || method == "catch" || method == "finally":
		s.settlePromise(c, receiver, method)
		return receiver.isCollection() || receiver.kind == primitiveKind
	case receiver.kind == primitiveKind && primitiveMethods[method]:
		c.builtIn = true
		s.callOnPrimitive(c, method)
		return true
	case receiver.isCollection() && receiver.hasBuiltIn(method):
		c.builtIn = true
		// The program may have given it a method of its own by that name.
		s.invokeAll(c, s.field(receiver, method), s.holding(receiver))
		if !s.callOnCollection(c, receiver, method) {
			s.invoke(c, s.unknown, s.holding(receiver))
		}
		return true
	}
	return false
}

// settlePromise takes an object for the value of a promise.
func (s *Solver) settlePromise(c *call, value *object, method string) {
	c.builtIn = true
	if c.settled == nothing {
		// What a promise is rejected with has been thrown, and so has escaped.
		returned := s.NewVar()
		s.Flow(returned, c.result)
		s.Watch(returned, constraint{kind: isAwaited, at: c.at, result: c.result})
		s.add(c.result, s.primitive)
		if s.made(&c.settled); method == "then" {
			s.callBack(c, 0, nothing, returned, c.settled)
			s.callBack(c, 1, nothing, returned, s.unknowns)
		} else {
			s.callBack(c, 0, nothing, returned, s.unknowns)
		}
	}
	if s.add(c.settled, value); method != "then" || len(c.arguments) != 1 {
		s.add(c.result, value)
	}
}

func (s *Solver) callOnPrimitive(c *call, method string) {
	switch method {
	case "split", "match", "exec", "matchAll":
		s.add(s.newArray(c), s.primitive)
	case "replace", "replaceAll":
		s.invokeAll(&call{at: c.at, more: s.primitives}, s.argument(c, 1), nothing)
		fallthrough
	default:
		s.add(c.result, s.primitive)
	}
}

// callOnCollection reports whether a method of an array, a map or a set is modelled, and if so calls it.
func (s *Solver) callOnCollection(c *call, o *object, method string) bool {
	self, rest, items := s.holding(o), s.made(&o.rest), s.items(o)
	visit := func(result Var) { s.callBack(c, 0, s.argument(c, 1), result, items, s.keys(o), self) }
	switch method {
	case "shift", "unshift", "splice", "sort", "reverse", "copyWithin":
		s.Flow(items, rest) // any item may move to any position
	}
	switch method {
	case "push", "unshift":
		s.argumentsFrom(c, 0, rest)
	case "set":
		s.Flow(s.argument(c, 0), s.keys(o))
		s.Flow(s.argument(c, 1), rest)
		s.add(c.result, o)
	case "add", "fill":
		s.Flow(s.argument(c, 0), rest)
		s.add(c.result, o)
	case "splice":
		s.argumentsFrom(c, 2, rest)
		s.Flow(items, s.newArray(c))
	case "pop", "shift", "at", "get":
		s.Flow(items, c.result)
	case "find", "findLast":
		visit(nothing)
		s.Flow(items, c.result)
	case "forEach", "some", "every", "findIndex", "findLastIndex":
		visit(nothing)
	case "filter":
		visit(nothing)
		s.Flow(items, s.newArray(c))
	case "map":
		visit(s.newArray(c))
	case "flatMap":
		returned := s.NewVar()
		visit(returned)
		s.flatten(returned, s.newArray(c))
	case "concat":
		given := s.NewVar()
		s.argumentsFrom(c, 0, given)
		s.flatten(given, s.newArray(c))
		fallthrough
	case "slice", "toReversed":
		s.Flow(items, s.newArray(c))
	case "reduce", "reduceRight":
		total := s.NewVar()
		if s.Flow(s.argument(c, 1), total); len(c.arguments) < 2 {
			s.Flow(items, total)
		}
		s.callBack(c, 0, nothing, total, total, items, s.primitives, self)
		s.Flow(total, c.result)
	case "sort":
		s.callBack(c, 0, nothing, nothing, items, items)
		fallthrough
	case "reverse", "copyWithin":
		s.add(c.result, o)
	case "join":
		s.add(c.result, s.primitive)
	case "includes", "indexOf", "lastIndexOf", "has", "delete", "clear":
	case "keys":
		s.Flow(s.keys(o), s.newArray(c))
	case "values":
		s.Flow(items, s.newArray(c))
	case "entries":
		s.Flow(s.pairs(o), s.newArray(c))
	default:
		return false
	}
	return true
}

// flatten gives result the items of the arrays in a variable, and its other objects as they are.
func (s *Solver) flatten(values, result Var) {
	s.watch(values, func(o *object) {
		if o.kind == arrayKind {
			s.Flow(s.items(o), result)
		} else {
			s.add(result, o)
		}
	})
}

package flow

import "salve/internal/lang/python/summary"

// followedMethods are the special methods that are called only where an operator, a loop or
// a call is seen to ask for them, or once their object is lent or has escaped.
var followedMethods = func() map[string]bool {
	names := wordSet(`__call__ __enter__ __exit__ __aenter__ __aexit__ __getitem__ __setitem__ __delitem__ __contains__ __iter__ __next__
		__aiter__ __anext__ __reversed__ __neg__ __pos__ __invert__ __abs__ __round__ __trunc__ __floor__ __ceil__ __length_hint__
		__str__ __repr__ __format__ __bytes__ __unicode__ __fspath__ __dir__ __sizeof__`)
	for operator := range wordSet(`add sub mul truediv floordiv mod divmod pow matmul lshift rshift and or xor`) {
		names["__"+operator+"__"], names["__r"+operator+"__"], names["__i"+operator+"__"] = true, true, true
	}
	return names
}()

// lifeCycleMethods are called to make or copy an object.
var lifeCycleMethods = wordSet(`__init__ __new__ __init_subclass__ __getstate__ __setstate__ __reduce__ __reduce_ex__ __copy__ __deepcopy__`)

// isImplicit reports whether a special method can be called in ways that the
// analysis does not follow, even on an object that has not escaped.
func isImplicit(name string) bool {
	return isSpecial(name) && !followedMethods[name] && !lifeCycleMethods[name]
}

// callSpecial calls a special method on the instances of a finished class. If the class lacks
// it, a base class that was not read may have it.
func (s *Solver) callSpecial(at site, c *class, name string, result Var, args ...Var) {
	if c.defines(name) {
		s.callBack(at, s.instanceAttribute(c, name), result, args...)
		return
	}
	callUnknown := func() {
		for _, arg := range args {
			s.escapeAll(arg, at.because(unknownCall))
		}
		s.add(result, s.unknown)
	}
	if c.isOpen() {
		callUnknown()
	} else {
		c.untilOpen = append(c.untilOpen, callUnknown)
	}
}

// opened does the work that waits for a class to have attributes that its code does not show.
func (s *Solver) opened(c *class) {
	waiting := c.untilOpen
	c.untilOpen = nil
	for _, work := range waiting {
		work()
	}
}

// isOpen reports whether a class may have attributes that its code does not show.
func (c *class) isOpen() bool {
	return c.foreign || c.managed || c.generated || c.assignedAny || c.hasRealBase()
}

// lend lets the standard library use a value without keeping it. It may print it, loop over
// it and index it, and do the same with what it holds.
func (s *Solver) lend(v *value, at site) {
	switch v.kind {
	case containerValue:
		if c := v.container; !c.lent {
			c.lent = true
			s.lendAll(c.all, at)
			s.lendAll(c.keys, at)
		}
	case groupValue:
		s.operateOn(v, "lend", operation{at: at}, func(op operation, member *value) { s.lend(member, op.at) })
	case superValue:
		s.lend(v.instance, at)
	case instanceValue:
		if c := v.class; !c.lent {
			c.lent = true
			s.whenFinished(c, func() { s.lendInstance(c, at) })
		}
	}
}

var readingProtocols = []string{"__str__", "__repr__", "__format__", "__bytes__", "__unicode__", "__fspath__", "__getitem__", "__contains__"}

func (s *Solver) lendInstance(c *class, at site) {
	at, results := at.as(specialMethod), s.NewVar()
	for _, name := range readingProtocols {
		if c.defines(name) {
			s.callBack(at, s.instanceAttribute(c, name), results, s.scalarVar)
		}
	}
	if c.defines("__iter__") {
		s.Flow(s.iterateInstance(at, c), results)
	}
	if c.generated {
		s.escape(c.instance, at.because(libraryCall)) // its __repr__ prints its fields
	}
	s.lendAll(results, at)
}

func (s *Solver) lendAll(of Var, at site) {
	if !s.isPlain(of) {
		s.Watch(of, constraint{kind: isLent, at: at})
	}
}

func (s *Solver) lendArguments(c *call) {
	for _, arg := range c.Args {
		s.lendAll(s.reg(c.frame, arg.Reg), c.site())
	}
	for _, given := range c.given {
		s.lendAll(given, c.site())
	}
}

// operate handles an operator. Each operand may be given any other, and in a chain such as
// a + b + c, the result so far.
func (s *Solver) operate(f *frame, in *summary.Instr) {
	at, result := f.at(in), s.reg(f, in.Dst)
	operands := s.Unbound(s.NewVar())
	for _, arg := range in.Args {
		s.Flow(s.reg(f, arg.Reg), operands)
	}
	if in.Name == summary.Contains {
		s.testMembership(f, in)
		return
	}
	if in.Name == "add" && in.Flags&summary.InPlace == 0 {
		s.Flow(result, operands)
	}
	var joined *container
	lost := false
	s.watchWhole(operands, func(v *value) {
		switch c := v.container; {
		case v.group != nil:
			s.operateOn(v, in.Name, operation{at: at, first: operands, result: result}, func(op operation, member *value) {
				if member.kind == instanceValue {
					s.whenFinished(member.class, func() { s.callOperator(op.at, in.Name, member.class, op.first, op.result) })
				} else {
					s.add(op.result, s.unknown)
					s.escapeAll(op.first, op.at.because(unknownOperand))
				}
			})
		case in.Name == summary.Compare && (v.isScalar() || c != nil || v.frame != nil || v.kind == externalValue):
			s.add(result, s.scalar)
		case v.isScalar():
			if s.add(result, v); in.Name == "mod" {
				s.lendAll(operands, at)
			}
		case c != nil && in.Name == "mod":
		case c != nil && c.kind == dictKind:
			s.add(result, v)
			s.update(at, c, operands)
		case c != nil:
			if joined == nil {
				joined = s.newContainer(listKind, at)
			}
			s.Flow(c.all, joined.all)
			if in.Flags&summary.InPlace == 0 {
				s.add(result, &joined.value)
			}
		case v.kind == instanceValue:
			s.whenFinished(v.class, func() { s.callOperator(at, in.Name, v.class, operands, result) })
		case v.frame == nil && !lost:
			lost = true
			s.add(result, s.unknown)
			s.escapeAll(operands, at.because(unknownOperand))
		}
	})
	if in.Flags&summary.InPlace == 0 {
		return
	}
	s.watchWhole(s.reg(f, in.Args[0].Reg), func(v *value) {
		switch c := v.container; {
		case c == nil || c.kind == dictKind:
		case c.kind == listKind:
			s.add(result, v)
			s.iterateAll(at, s.reg(f, in.Args[1].Reg), "", c.all)
		default:
			s.add(result, s.newList(at, s.itemsOf(at, operands)))
		}
	})
	s.watchWhole(s.reg(f, in.Args[0].Reg), func(v *value) {
		if v.kind == scalarValue { // it may be a tuple of literals
			s.watchWhole(s.reg(f, in.Args[1].Reg), func(other *value) {
				if other.container != nil {
					s.add(result, s.view(other.container, valuesView))
				}
			})
		}
	})
}

var comparisons = []string{"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"}

func (s *Solver) callOperator(at site, operator string, c *class, operands, result Var) {
	names := comparisons
	if operator != summary.Compare {
		names = []string{"__" + operator + "__", "__r" + operator + "__", "__i" + operator + "__"}
	} else {
		s.add(result, s.scalar)
	}
	for _, name := range names {
		// Literal operands are left out of the instruction.
		if s.callSpecial(at, c, name, result, operands); c.defines(name) {
			s.callSpecial(at, c, name, result, s.scalarVar)
		}
	}
}

// testMembership handles "a in b", also as a link of a chain of comparisons.
func (s *Solver) testMembership(f *frame, in *summary.Instr) {
	at := f.at(in)
	s.add(s.reg(f, in.Dst), s.scalar)
	for i, arg := range in.Args[1:] {
		s.operateOnAll(s.reg(f, arg.Reg), summary.Contains, operation{at: at, first: s.reg(f, in.Args[i].Reg)}, func(op operation, v *value) {
			switch v.kind {
			case instanceValue:
				s.whenFinished(v.class, func() {
					if s.callSpecial(op.at, v.class, "__contains__", nothing, op.first); !v.class.defines("__contains__") {
						s.iterateInstance(op.at, v.class)
					}
				})
			case unknownValue, nativeValue, classValue:
				s.escapeAll(op.first, op.at.because(unknownOperand))
			}
		})
	}
}

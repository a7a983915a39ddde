package flow

import (
	"slices"
	"strconv"

	"salve/internal/lang/javascript/summary"
)

// A call is one place that calls.
type call struct {
	at        site
	arguments []Var
	// more holds arrays of the arguments that follow.
	more, result Var
	// op is nil unless the arguments are as the code wrote them.
	op *summary.Op
	// callees are those that have been given the arguments.
	callees []*object
	// functions counts the callees that are the program's.
	functions int
	// builtIn is set once it is known to call a built-in function that is modelled.
	builtIn bool
	// indirect is the call that f.call, f.apply or f.bind makes.
	indirect *call
	// made is the array that a built-in function returns.
	made *object
	// settled holds the values of the promises that it is a method of.
	settled Var
}

// invoke calls an object, with this as the receiver.
func (s *Solver) invoke(c *call, callee *object, this Var) {
	switch callee.kind {
	case functionKind:
		s.Flow(this, callee.function.this())
	case unknownKind:
		s.escapeAll(this, c.at.because(notFollowed))
	case harmlessKind:
		c.builtIn = true
		s.add(c.result, s.primitive)
		return
	case handleKind, requireKind:
	default:
		return
	}
	if slices.Contains(c.callees, callee) {
		return
	}
	c.callees = append(c.callees, callee)
	switch callee.kind {
	case functionKind:
		c.functions++
		s.pass(c, callee.function)
	case unknownKind:
		for _, argument := range c.arguments {
			s.escapeAll(argument, c.at.because(notFollowed))
		}
		s.escapeAll(c.more, c.at.because(notFollowed))
		s.add(c.result, s.unknown)
	case handleKind:
		s.add(c.result, s.callHandle(callee, c))
	default:
		var name summary.Pattern
		if c.op != nil && c.op.Kind == summary.Call {
			name = c.op.Name
		}
		s.load(callee.born.function.module, name, false, c.result, c.at)
	}
}

// invokeAll calls each object of a variable.
func (s *Solver) invokeAll(c *call, callees, this Var) {
	s.Watch(callees, constraint{kind: isCalled, subject: c, result: this})
}

func (s *Solver) pass(c *call, f *function) {
	s.enter(f, c.at, c)
	for i, argument := range c.arguments {
		s.passAt(f, i, argument)
	}
	if c.more != nothing {
		s.watch(c.more, func(list *object) { s.passList(c, f, list) })
	}
	switch result := f.module.variable(f.Result); {
	case f.Generator:
		s.escapeAll(result, f.start().because("it is the value of a generator"))
		s.add(c.result, s.unknown)
	case f.Async:
		// A promise is taken for its value, and has one even if that is undefined.
		s.add(c.result, s.primitive)
		s.Watch(result, constraint{kind: isAwaited, at: c.at, result: c.result})
		fallthrough
	default:
		s.Flow(result, c.result)
	}
}

// passAt gives a function the argument at a position.
func (s *Solver) passAt(f *function, position int, argument Var) {
	if position < len(f.Params) {
		s.Flow(argument, f.module.variable(f.Params[position]))
	} else if rest := s.argumentArray(f, &f.rest, f.Rest); rest != nil {
		s.store(rest, summary.Position(position-len(f.Params)), argument, f.start())
	}
	if all := s.argumentArray(f, &f.arguments, f.Arguments); all != nil {
		s.store(all, summary.Position(position), argument, f.start())
	}
}

// argumentArray returns the array that a register of f holds, or nil if f has no such register.
func (s *Solver) argumentArray(f *function, array **object, r summary.Reg) *object {
	if *array == nil && r != summary.None {
		*array = &object{kind: arrayKind, born: f.start()}
		s.add(f.module.variable(r), *array)
	}
	return *array
}

// passList gives a function the arguments that a call spreads.
func (s *Solver) passList(c *call, f *function, list *object) {
	var unplaced Var
	from := len(c.arguments)
	if list.kind == arrayKind {
		unplaced = s.made(&list.rest)
		list.eachField(func(name string, values Var) {
			if i, err := strconv.Atoi(name); err == nil && i >= 0 {
				s.passAt(f, from+i, values)
			}
		})
	} else {
		unplaced = s.NewVar()
		s.iterate(list, summary.Pattern{}, unplaced, c.at)
	}
	for i := from; i < len(f.Params); i++ {
		s.Flow(unplaced, f.module.variable(f.Params[i]))
	}
	s.passAt(f, len(f.Params)+summary.MaxPosition, unplaced)
}

func (s *Solver) newCall(m *module, op *summary.Op, at site) *call {
	c := &call{at: at, op: op, more: m.variable(op.Call.More), result: m.variable(op.Dst)}
	for _, argument := range op.Call.Regs {
		c.arguments = append(c.arguments, m.variable(argument))
	}
	return c
}

type unresolvedCall struct {
	*call
	this Var
}

// orUnknown makes a call that finds no callee be one of something built in, such
// as a number's method.
func (s *Solver) orUnknown(c *call, this Var) {
	if !c.isResolved() {
		s.unresolved = append(s.unresolved, unresolvedCall{c, this})
	}
}

func (s *Solver) resolveCalls() {
	calls := s.unresolved
	s.unresolved = nil
	for _, c := range calls {
		if !c.isResolved() {
			s.invoke(c.call, s.unknown, c.this)
		}
	}
}

func (c *call) isResolved() bool {
	return c.builtIn || slices.ContainsFunc(c.callees, func(o *object) bool { return o.kind != handleKind }) || c.indirect != nil && c.indirect.isResolved()
}

func (s *Solver) construct(c *call, constructors Var) {
	s.watch(constructors, func(constructor *object) {
		var this Var
		if constructor.kind == functionKind {
			this = s.holding(s.instance(constructor))
			s.Flow(this, c.result)
		}
		s.invoke(c, constructor, this)
	})
	s.orUnknown(c, nothing)
}

// harmless are the methods of every object that keep nothing, and call nothing but implicit methods.
var harmless = []string{"hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toString", "isArray"}

func (s *Solver) callMethod(c *call, receivers Var) {
	s.Watch(receivers, constraint{kind: isReceiver, subject: c})
	if name := c.op.Name; name.Exact && slices.Contains(harmless, name.Prefix) {
		s.add(c.result, s.primitive)
	} else {
		s.orUnknown(c, receivers)
	}
}

// callOn calls a method of one receiver.
func (s *Solver) callOn(c *call, receiver *object) {
	name := c.op.Name
	callable := receiver.kind == functionKind || receiver.kind == requireKind || receiver.kind == handleKind || receiver.kind == harmlessKind
	if name.Exact && callable && s.callIndirectly(c, receiver, name.Prefix) || s.callBuiltIn(c, receiver, name) {
		return
	}
	this := s.holding(receiver)
	if receiver.kind == handleKind {
		this = nothing
	}
	s.invokeAll(c, s.read(receiver, name, c.at), this)
}

// callIndirectly reports whether a method is one of those that every function has.
func (s *Solver) callIndirectly(c *call, callee *object, method string) bool {
	if method != "call" && method != "apply" && method != "bind" {
		return false
	}
	if c.indirect == nil {
		c.indirect = &call{at: c.at, result: c.result, more: c.more}
	}
	indirect, this, rest := c.indirect, s.unknowns, []Var(nil)
	if len(c.arguments) > 0 {
		this, rest = c.arguments[0], c.arguments[1:]
	} else if c.more != nothing {
		s.invoke(c, s.unknown, s.holding(callee))
		return true
	}
	if callee.kind == functionKind { // it may have a method of its own by that name
		s.watch(s.field(callee, method), func(own *object) { s.invoke(c, own, s.holding(callee)) })
	}
	switch method {
	case "call":
		indirect.arguments = rest
		s.invoke(indirect, callee, this)
	case "apply":
		if len(rest) > 0 {
			indirect.more = rest[0]
		} else if c.more != nothing {
			indirect.more = s.itemsOf(c.more, c.at)
		}
		s.invoke(indirect, callee, this)
	default:
		if len(rest) > 0 || c.more != nothing || callee.kind != functionKind {
			s.invoke(c, s.unknown, s.holding(callee))
			break
		}
		indirect.callees = append(indirect.callees, callee)
		s.Flow(this, callee.function.this())
		s.add(c.result, callee)
	}
	return true
}

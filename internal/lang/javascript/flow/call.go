package flow

import (
	"slices"

	"salve/internal/lang/javascript/summary"
)

// A call is one place that calls.
type call struct {
	at        site
	arguments []*cell
	// open is set when more arguments may follow.
	open   bool
	result *cell
	// op is nil unless the arguments are as the code wrote them.
	op *summary.Op
	// callees are those that have been given the arguments.
	callees []*object
	// functions counts the callees that are the program's.
	functions int
}

// invoke calls an object, with this as the receiver.
func (s *Solver) invoke(c *call, callee *object, this *cell) {
	switch callee.kind {
	case functionKind:
		s.flow(this, callee.function.this())
	case unknownKind:
		s.escapeAll(this, c.at.because(notFollowed))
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

func (s *Solver) pass(c *call, f *function) {
	s.enter(f, c.at, c)
	for i, argument := range c.arguments {
		if i < len(f.Params) {
			s.flow(argument, f.module.cell(f.Params[i]))
		}
		if f.Spills >= 0 && i >= f.Spills {
			s.escapeAll(argument, c.at.because("it is passed in a list of arguments"))
		}
	}
	for i := len(c.arguments); c.open && i < len(f.Params); i++ {
		s.add(f.module.cell(f.Params[i]), s.unknown)
	}
	if f.Deferred {
		s.escapeAll(f.module.cell(f.Result), f.start().because("it is the value of a promise"))
		s.add(c.result, s.unknown)
	} else {
		s.flow(f.module.cell(f.Result), c.result)
	}
}

func (s *Solver) newCall(m *module, op *summary.Op, at site) *call {
	c := &call{at: at, op: op, open: op.Call.Open, result: m.cell(op.Dst)}
	for _, argument := range op.Call.Regs {
		c.arguments = append(c.arguments, m.cell(argument))
	}
	return c
}

// orUnknown makes a call that finds no callee be one of something built in, such
// as a number's method.
func (s *Solver) orUnknown(c *call, this *cell, others ...*call) {
	s.atRest = append(s.atRest, func() {
		for _, each := range append(others, c) {
			if slices.ContainsFunc(each.callees, func(o *object) bool { return o.kind != handleKind }) {
				return
			}
		}
		s.invoke(c, s.unknown, this)
	})
}

func (s *Solver) construct(c *call, constructors *cell) {
	s.watch(constructors, func(constructor *object) {
		var this *cell
		if constructor.kind == functionKind {
			this = holding(s.instance(constructor))
			s.flow(this, c.result)
		}
		s.invoke(c, constructor, this)
	})
	s.orUnknown(c, nil)
}

// harmless are the methods of every object that keep nothing, and call nothing but implicit methods.
var harmless = []string{"hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toString"}

func (s *Solver) callMethod(c *call, receivers *cell, name summary.Pattern) {
	// indirect is the call that f.call, f.apply or f.bind makes.
	indirect := &call{at: c.at, result: c.result, open: c.open}
	s.watch(receivers, func(receiver *object) {
		if name.Exact && (receiver.kind == functionKind || receiver.kind == requireKind || receiver.kind == handleKind) && s.callIndirectly(c, indirect, receiver, name.Prefix) {
			return
		}
		this := holding(receiver)
		if receiver.kind == handleKind {
			this = nil
		}
		s.watch(s.read(receiver, name, c.at), func(method *object) { s.invoke(c, method, this) })
	})
	if name.Exact && slices.Contains(harmless, name.Prefix) {
		s.add(c.result, s.unknown)
	} else {
		s.orUnknown(c, receivers, indirect)
	}
}

// callIndirectly reports whether a method is one of those that every function has.
func (s *Solver) callIndirectly(c, indirect *call, callee *object, method string) bool {
	if method != "call" && method != "apply" && method != "bind" {
		return false
	}
	this, rest := s.unknowns, []*cell(nil)
	if len(c.arguments) > 0 {
		this, rest = c.arguments[0], c.arguments[1:]
	}
	if callee.kind == functionKind { // it may have a method of its own by that name
		s.watch(s.field(callee, method), func(own *object) { s.invoke(c, own, holding(callee)) })
	}
	switch method {
	case "call":
		indirect.arguments = rest
		s.invoke(indirect, callee, this)
	case "apply":
		for _, list := range rest {
			s.escapeAll(list, c.at.because("it is passed in a list of arguments"))
		}
		indirect.open = true
		s.invoke(indirect, callee, this)
	default:
		if len(rest) > 0 || c.open || callee.kind != functionKind {
			s.invoke(c, s.unknown, holding(callee))
			break
		}
		indirect.callees = append(indirect.callees, callee)
		s.flow(this, callee.function.this())
		s.add(c.result, callee)
	}
	return true
}

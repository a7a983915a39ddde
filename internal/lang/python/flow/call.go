package flow

import (
	"strings"

	"salve/internal/lang/python/summary"
)

// A call is a Call instruction in a frame.
type call struct {
	*summary.Instr
	frame  *frame
	result *cell
	// lost is set once the arguments have gone to unknown code.
	lost bool
}

func (c *call) site() site { return c.frame.at(c.Instr) }

// argument returns the cell of a positional argument, empty if there is none.
func (s *Solver) argument(c *call, i int) *cell {
	if i >= len(c.Args) {
		return s.nothing
	}
	for _, arg := range c.Args[:i+1] {
		if arg.Kind == summary.Spread {
			return s.unknownCell
		}
	}
	return s.reg(c.frame, c.Args[i].Reg)
}

func (s *Solver) call(c *call, callee *value) {
	switch callee.kind {
	case functionValue, staticMethod:
		s.flow(s.invoke(c, callee.frame, 0), c.result)
	case boundValue:
		s.flow(s.invoke(c, callee.frame, 1), c.result)
	case classValue:
		s.whenFinished(callee.class, func() { s.construct(c, callee.class) })
	case instanceValue:
		method := &cell{}
		s.load(c.site(), callee, "__call__", method)
		s.watch(method, func(v *value) {
			// An object can be its own __call__, so only functions are followed.
			if v.frame != nil {
				s.call(c, v)
			} else {
				s.escape(v, c.site())
				s.callUnknown(c)
			}
		})
	case externalValue:
		s.callExternal(c, callee.path)
	case accessorDecorator:
		s.add(c.result, callee.frame.form(getterValue))
		s.wrap(c, s.argument(c, 0), setterValue)
	default:
		s.useNative(callee)
		s.escape(callee, c.site())
		s.callUnknown(c)
	}
	if c.Flags&summary.Decorator != 0 && len(c.Args) == 1 {
		s.keepDecorated(c)
	}
}

// keepDecorated takes a decorator whose result is unknown to wrap what it was
// given, so that calls of the name still lead to the definition.
func (s *Solver) keepDecorated(c *call) {
	s.watch(c.result, func(v *value) {
		if v == s.unknown {
			s.flow(s.argument(c, 0), c.result)
		}
	})
}

func (s *Solver) callUnknown(c *call) {
	s.loseArguments(c)
	s.add(c.result, s.unknown)
}

func (s *Solver) loseArguments(c *call) {
	if !c.lost {
		c.lost = true
		s.escapeArguments(c.frame, c.Args, c.site())
	}
}

func (s *Solver) escapeArguments(f *frame, args []summary.Arg, at site) {
	for _, arg := range args {
		s.escapeAll(s.reg(f, arg.Reg), at)
	}
}

// Limits on the copying of decorators.
const (
	maxCopies     = 3
	maxCopiedCode = 150
)

// invoke passes a call's arguments to f, after the bound ones, and returns the
// cell of its result.
func (s *Solver) invoke(c *call, f *frame, bound int) *cell {
	if s.shouldCopy(c, f) {
		original := f
		f = s.newFrame(f.module, f.def, f.parent, f.made)
		f.copies = max(original.copies, c.frame.copies) + 1
		if bound > 0 {
			s.flow(s.self(original), s.self(f))
		}
	}
	s.enter(f, c.site().as(direct))
	f.callers = append(f.callers, caller{c.frame, c.Instr, bound})

	params, next := f.def.Params, bound
	if len(params) > 0 && bound == 0 && f.takesSelf() {
		s.self(f)
	}
	positional := func() bool { return next < len(params) && params[next].Kind == summary.Positional }
	spread := false
	for _, arg := range c.Args {
		given := s.reg(c.frame, arg.Reg)
		switch arg.Kind {
		case summary.Plain:
			if spread {
				s.escapeAll(given, c.site())
			} else if positional() {
				s.flow(given, s.param(f, next))
				next++
			} else {
				s.flow(given, f.extraArguments())
			}
		case summary.Named:
			if i := f.paramIndex(arg.Name); i >= 0 {
				s.flow(given, s.param(f, i))
			} else {
				s.flow(given, f.extraArguments())
				s.mention(&mention{Mention: summary.Mention{Text: arg.Name, Line: c.Line, Kind: summary.Key}, node: c.frame.node, module: f.module, owner: f.module.owner})
			}
		default:
			s.escapeAll(given, c.site())
			spread = true
			for i := next; i < len(params); i++ {
				s.add(s.param(f, i), s.unknown)
			}
		}
	}
	return s.reg(f, summary.Result)
}

// shouldCopy reports whether a call gets a frame of its own. Without that, all
// the functions under one decorator would be taken for each other.
func (s *Solver) shouldCopy(c *call, f *frame) bool {
	if len(f.def.Code) > maxCopiedCode || max(f.copies, c.frame.copies) >= maxCopies || f.module.owner.IsProject() {
		return false
	}
	if c.Flags&summary.Decorator != 0 {
		return true
	}
	// A decorator may hand its function to a helper.
	if c.frame.parent == nil || c.frame.copies == c.frame.parent.copies {
		return false
	}
	for _, arg := range c.Args {
		if arg.Reg == summary.FirstParam && arg.Kind == summary.Plain && !c.frame.takesSelf() {
			return true
		}
	}
	return false
}

// construct handles a call of a class.
func (s *Solver) construct(c *call, cls *class) {
	if c.Flags&summary.Decorator != 0 && cls.isProperty() && len(c.Args) == 1 && c.Args[0].Kind == summary.Plain {
		s.escape(cls.value, c.site().as(direct))
		if cls.def.Name == "cached_property" {
			s.wrap(c, s.argument(c, 0), getterValue)
		} else {
			s.wrap(c, s.argument(c, 0), descriptorGetter)
		}
		return
	}
	s.instantiate(cls, c.site().as(direct))
	s.add(c.result, cls.instance)
	cls.calls = append(cls.calls, caller{c.frame, c.Instr, 1})
	if cls.managed {
		// A metaclass can take over the call.
		s.callUnknown(c)
	}
	if cls.defines("__new__") {
		s.watch(s.classAttribute(cls, "__new__"), func(v *value) {
			if v.frame == nil {
				s.callUnknown(c)
				return
			}
			s.add(s.self(v.frame), cls.value)
			s.flow(s.invoke(c, v.frame, 1), c.result)
		})
	}
	if !cls.defines("__init__") || cls.generated {
		s.loseArguments(c)
	}
	if cls.defines("__init__") {
		initialize := &call{Instr: c.Instr, frame: c.frame, result: s.nothing}
		s.watch(s.instanceAttribute(cls, "__init__"), func(v *value) {
			if v.frame != nil {
				s.call(initialize, v)
			} else {
				s.escape(v, c.site())
				s.loseArguments(c)
			}
		})
	}
}

// isProperty reports whether the class is a library's own kind of property. The
// function that it decorates then runs only when its name is read.
func (c *class) isProperty() bool {
	name := strings.ToLower(c.def.Name)
	return (strings.HasSuffix(name, "property") || name == "reify") && (c.defines("__get__") || c.hasBase("builtins.property"))
}

// wrap gives a call the result of staticmethod, property or the like, applied to
// the functions in given.
func (s *Solver) wrap(c *call, given *cell, kind valueKind) {
	s.watch(given, func(v *value) {
		if v.kind == functionValue {
			s.add(c.result, v.frame.form(kind))
		} else if kind == staticMethod && v.kind != instanceValue {
			s.add(c.result, v)
		} else {
			s.escape(v, c.site())
			s.add(c.result, s.unknown)
		}
	})
}

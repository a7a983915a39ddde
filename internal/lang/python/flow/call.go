package flow

import (
	"slices"
	"strconv"
	"strings"

	"salve/internal/lang/python/summary"
)

// A call is a Call instruction in a frame.
type call struct {
	*summary.Instr
	frame  *frame
	result Var
	// lost is set once the arguments have gone to unknown code.
	lost bool
	// A call that Python or the standard library makes has no instruction, but a place and arguments.
	from  site
	given []Var
	// made is the container that it returns, if a built-in callee makes one.
	made *container
	// targets are the first functions that it leads to. shared is set once it leads to more, or to one of another name.
	targets [2]*summary.Func
	shared  bool
}

func (c *call) site() site {
	if c.frame == nil {
		return c.from
	}
	return c.frame.at(c.Instr)
}

func (c *call) spreads() bool {
	return slices.ContainsFunc(c.Args, func(arg summary.Arg) bool { return arg.Kind >= summary.Spread })
}

// keyword returns the variable of a keyword argument, or for "" that of **value. It is empty if there is none.
func (s *Solver) keyword(c *call, name string) Var {
	for _, arg := range c.Args {
		if arg.Name == name && (arg.Kind == summary.Named || arg.Kind == summary.SpreadNamed) {
			return s.reg(c.frame, arg.Reg)
		}
	}
	return nothing
}

// unwritten stands for the instruction of a call that is not written anywhere.
var unwritten = &summary.Instr{}

// callBack calls the values of a variable, for Python or for the standard library.
func (s *Solver) callBack(at site, callees, result Var, args ...Var) {
	if at.how == handedOn {
		at.how = direct
	}
	if callees != nothing {
		s.Watch(callees, constraint{kind: isCalled, subject: &call{Instr: unwritten, from: at, given: args, result: result}})
	}
}

// argument returns the variable of a positional argument, empty if there is none.
func (s *Solver) argument(c *call, i int) Var {
	if i < len(c.given) {
		return c.given[i]
	}
	if i >= len(c.Args) {
		return nothing
	}
	for _, arg := range c.Args[:i+1] {
		if arg.Kind == summary.Spread {
			return s.unknownVar
		}
	}
	return s.reg(c.frame, c.Args[i].Reg)
}

func (s *Solver) call(c *call, callee *value) {
	switch callee.kind {
	case functionValue, staticMethod:
		s.Flow(s.invoke(c, callee.frame, 0), c.result)
	case boundValue:
		s.Flow(s.invoke(c, callee.frame, 1), c.result)
	case classValue:
		s.whenFinished(callee.class, func() { s.construct(c, callee.class) })
	case instanceValue:
		method := s.NewVar()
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
	case scalarValue, builtinMethod, moduleValue:
	case containerValue:
		if callee.container.kind == generatorKind { // a context manager, used as a decorator
			s.callUnknown(c)
		}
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
			s.Flow(s.argument(c, 0), c.result)
		}
	})
}

func (s *Solver) callUnknown(c *call) {
	s.loseArguments(c, unknownCall)
	s.add(c.result, s.unknown)
}

// callLibrary is callUnknown for a function of the standard library that has no model.
func (s *Solver) callLibrary(c *call) {
	s.loseArguments(c, libraryCall)
	s.add(c.result, s.unknown)
}

func (s *Solver) loseArguments(c *call, why cause) {
	if !c.lost {
		c.lost = true
		at := c.site().as(handedOn).because(why)
		s.escapeArguments(c.frame, c.Args, at)
		for _, given := range c.given {
			s.escapeAll(given, at)
		}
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
// variable of its result.
func (s *Solver) invoke(c *call, f *frame, bound int) Var {
	if s.shouldCopy(c, f) {
		original := f
		f = s.newFrame(f.module, f.def, f.parent, f.made)
		f.copies = max(original.copies, c.frame.copies) + 1
		if bound > 0 {
			s.Flow(s.self(original), s.self(f))
		}
	}
	if c.frame == nil {
		s.enter(f, c.from)
		f.hidden = append(f.hidden, c.from)
	} else {
		s.enterByCall(f, c)
		f.callers = append(f.callers, caller{c.frame, c.Instr, bound})
	}
	s.passArguments(c, f, bound)
	return s.result(f)
}

func (s *Solver) passArguments(c *call, f *frame, next int) {
	for i, given := range c.given {
		s.Flow(given, s.positional(f, next+i))
	}
	// After a *value, no position is known.
	placed := true
	for _, arg := range c.Args {
		switch given := s.reg(c.frame, arg.Reg); {
		case arg.Kind == summary.Named:
			s.passKeyword(c, f, arg.Name, given)
		case arg.Kind == summary.SpreadNamed:
			s.watch(given, func(v *value) { s.spreadKeywords(c, f, v) })
		case !placed && arg.Kind == summary.Spread:
			s.passUnplaced(f, next, s.itemsOf(c.site(), given))
		case !placed:
			s.passUnplaced(f, next, given)
		case arg.Kind == summary.Spread:
			placed = false
			from := next
			s.watch(given, func(v *value) { s.spreadArguments(c, f, from, v) })
		default:
			s.Flow(given, s.positional(f, next))
			next++
		}
	}
}

func (s *Solver) passKeyword(c *call, f *frame, name string, given Var) {
	if i := f.paramIndex(name); i >= 0 {
		s.Flow(given, s.param(f, i))
	}
	// A parameter that is positional only leaves its name to **kwargs.
	if extra := s.extraArguments(f, summary.KwArgs); extra != nil && f.paramIndex(name) < 0 {
		s.Flow(given, s.slot(extra, name))
		if key := (keywordUse{f.module, name}); !s.keywords[key] {
			s.keywords[key] = true
			s.mention(&mention{Mention: summary.Mention{Text: name, Line: c.Line, Kind: summary.Key}, node: c.frame.node, module: f.module, owner: f.module.owner})
		}
	}
}

// A keywordUse is a name that a module's functions get as a key of **kwargs.
type keywordUse struct {
	module *module
	name   string
}

// passUnplaced passes arguments that may be at any position from one on.
func (s *Solver) passUnplaced(f *frame, from int, given Var) {
	for i := from; i < f.positionalCount(); i++ {
		s.Flow(given, s.param(f, i))
	}
	if extra := s.extraArguments(f, summary.VarArgs); extra != nil {
		s.Flow(given, extra.rest)
	}
}

// spreadArguments handles f(*v).
func (s *Solver) spreadArguments(c *call, f *frame, from int, v *value) {
	tuple := v.container
	if tuple == nil || tuple.kind != tupleKind {
		items := s.NewVar()
		s.iterate(c.site(), v, "", items)
		s.passUnplaced(f, from, items)
		return
	}
	s.passUnplaced(f, from, tuple.rest)
	s.eachSlot(tuple, func(key string, items Var) {
		i, _ := strconv.Atoi(key)
		s.Flow(items, s.positional(f, from+i))
	})
}

// spreadKeywords handles f(**v).
func (s *Solver) spreadKeywords(c *call, f *frame, v *value) {
	dict, unnamed := v.container, s.unknownVar
	switch {
	case dict != nil && dict.kind == dictKind:
		unnamed = dict.rest
		s.eachSlot(dict, func(key string, given Var) { s.passKeyword(c, f, key, given) })
	case dict != nil || v.kind == scalarValue:
		return
	default:
		s.escape(v, c.site().because(unknownCall))
	}
	for i, p := range f.def.Params {
		if p.Kind != summary.VarArgs && (i > 0 || !f.takesSelf()) {
			s.Flow(unnamed, s.param(f, i))
		}
	}
}

// enterByCall records that a written call leads to f.
func (s *Solver) enterByCall(f *frame, c *call) {
	switch name := summary.LastPart(f.def.Name); {
	case name == "__new__" || name == "__init__": // the class is what is called
	case c.shared || c.targets[0] == f.def || c.targets[1] == f.def:
	case c.targets[0] == nil:
		c.targets[0] = f.def
	case c.targets[1] == nil && summary.LastPart(c.targets[0].Name) == name:
		c.targets[1] = f.def
	default:
		c.shared = true
		s.sharedCalls[site{node: c.frame.node, line: c.Line}] = true
	}
	s.enter(f, c.site().as(direct))
}

// shouldCopy reports whether a call gets a frame of its own. Without that, all
// the functions under one decorator would be taken for each other.
func (s *Solver) shouldCopy(c *call, f *frame) bool {
	if c.frame == nil || len(f.def.Code) > maxCopiedCode || max(f.copies, c.frame.copies) >= maxCopies || f.module.owner.IsProject() {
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
	if c.frame == nil {
		cls.hidden = append(cls.hidden, c.from)
	} else {
		cls.calls = append(cls.calls, caller{c.frame, c.Instr, 1})
	}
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
			s.addReceiver(v.frame, cls.value)
			s.Flow(s.invoke(c, v.frame, 1), c.result)
		})
	}
	if !cls.defines("__init__") || cls.generated {
		s.loseArguments(c, unknownCall)
	}
	if cls.defines("__init__") {
		initialize := &call{Instr: c.Instr, frame: c.frame, from: c.from, given: c.given}
		s.watch(s.instanceAttribute(cls, "__init__"), func(v *value) {
			if v.frame != nil {
				s.call(initialize, v)
			} else {
				s.escape(v, c.site())
				s.loseArguments(c, unknownCall)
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
func (s *Solver) wrap(c *call, given Var, kind valueKind) {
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

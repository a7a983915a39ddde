package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/summary"
	"salve/internal/reach/shortest"
)

// A frame is a function with the variables of its variables. Most functions have
// one; a decorator has one for each place it is used.
type frame struct {
	def    *summary.Func
	module *module
	parent *frame
	node   shortest.Node
	regs   []Var
	// made is the instruction of parent that holds its defaults.
	made *summary.Instr
	// forms holds its value as a function, a bound method and so on.
	forms [valueKinds - functionValue]*value
	// given holds what is passed for each parameter with a declared type, and returned what
	// callers get if the result has one.
	given    []Var
	returned Var
	// varArgs and kwArgs are the containers of *args and **kwargs.
	varArgs, kwArgs *container
	// wrapped holds what it gives to functools.wraps.
	wrapped []Var
	// copies counts the frames around it, itself included, that are copies.
	copies  uint8
	running bool
	// open is set once its parameters and result are exposed to unknown code,
	// and openSelf once its first parameter is too.
	open, openSelf bool

	callers []caller
	// names are the attributes by which unknown receivers may call it.
	names []nameID
	// hidden holds where it escapes to callers beyond those two lists.
	hidden []site
}

// A caller is a call that is resolved to a frame.
type caller struct {
	frame *frame
	call  *summary.Instr
	// bound is the number of parameters that the callee supplies itself.
	bound int
}

func (s *Solver) newFrame(m *module, def *summary.Func, parent *frame, made *summary.Instr) *frame {
	f := &frame{def: def, module: m, parent: parent, made: made}
	f.node = s.newNode(node{frame: f, module: m})
	if parent != nil {
		f.copies = parent.copies
	}
	m.frames = append(m.frames, f)
	return f
}

// form returns the frame as a value of a kind of function.
func (f *frame) form(kind valueKind) *value {
	form := &f.forms[kind-functionValue]
	if *form == nil {
		*form = &value{kind: kind, frame: f}
	}
	return *form
}

func (s *Solver) reg(f *frame, r summary.Reg) Var {
	if literal, ok := r.Literal(); ok {
		if summary.IsFalse(f.module.code.Literals[literal]) {
			return nothing
		}
		return s.scalarVar
	}
	switch r {
	case summary.Nothing:
		return nothing
	case summary.Unknown:
		return s.unknownVar
	}
	if f.regs == nil {
		f.regs = make([]Var, f.def.Regs)
	}
	return s.made(&f.regs[r])
}

// alias makes a temporary stand for a variable that exists already.
func (s *Solver) alias(f *frame, r summary.Reg, to Var) {
	if f.regs == nil {
		f.regs = make([]Var, f.def.Regs)
	}
	if f.regs[r] != nothing {
		s.Flow(to, f.regs[r])
	} else {
		f.regs[r] = to
	}
}

// param returns the variable that takes the arguments for a parameter.
func (s *Solver) param(f *frame, i int) Var {
	own := s.reg(f, summary.FirstParam+summary.Reg(i))
	switch p := f.def.Params[i]; {
	case p.Kind == summary.VarArgs:
		return s.extraArguments(f, summary.VarArgs).rest
	case p.Kind == summary.KwArgs:
		return s.extraArguments(f, summary.KwArgs).rest
	case p.Type == "" && (i > 0 || !f.takesSelf()):
		return own
	case f.given == nil:
		f.given = make([]Var, len(f.def.Params))
	}
	if f.given[i] != nothing {
		return f.given[i]
	}
	if s.made(&f.given[i]); i == 0 && f.takesSelf() {
		s.passSelf(f, f.given[i])
	} else {
		s.declare(f.module, f.def.Params[i].Type, f.given[i], own)
	}
	return f.given[i]
}

// result returns what a call of f gives.
func (s *Solver) result(f *frame) Var {
	if f.def.Returns == "" {
		return s.reg(f, summary.Result)
	}
	if f.returned == nothing {
		s.declare(f.module, f.def.Returns, s.reg(f, summary.Result), s.made(&f.returned))
	}
	return f.returned
}

// extraArguments returns the container of f's *args or **kwargs, or nil if it has none.
func (s *Solver) extraArguments(f *frame, kind summary.ParamKind) *container {
	made, shape := &f.varArgs, tupleKind
	if kind == summary.KwArgs {
		made, shape = &f.kwArgs, dictKind
	}
	if *made == nil {
		if i := slices.IndexFunc(f.def.Params, func(p summary.Param) bool { return p.Kind == kind }); i >= 0 {
			*made = s.newContainer(shape, site{node: f.node, line: f.def.Line})
			s.add(s.reg(f, summary.FirstParam+summary.Reg(i)), &(*made).value)
		}
	}
	return *made
}

// positional returns the variable that takes the argument at a position.
func (s *Solver) positional(f *frame, at int) Var {
	count := f.positionalCount()
	if at < count {
		return s.param(f, at)
	}
	if extra := s.extraArguments(f, summary.VarArgs); extra != nil {
		return s.slot(extra, position(at-count))
	}
	return nothing
}

func (f *frame) positionalCount() (count int) {
	for count < len(f.def.Params) && f.def.Params[count].Kind == summary.Positional {
		count++
	}
	return count
}

// self returns the variable that receives the object that a method is bound to. A named
// parameter must keep every class.
func (s *Solver) self(f *frame) Var {
	if f.positionalCount() == 0 {
		return s.positional(f, 0)
	}
	return s.Unbound(s.reg(f, summary.FirstParam))
}

// passSelf gives a method the first arguments of calls such as Base.method(self). Only the
// objects of its own class are kept without bound.
func (s *Solver) passSelf(f *frame, given Var) {
	name, strangers := f.def.Name[:strings.LastIndexByte(f.def.Name, '.')], nothing
	s.watchWhole(s.Unbound(given), func(v *value) {
		if v.group != nil || v.class != nil && slices.ContainsFunc(v.class.lineage, func(c *class) bool { return c.def.Name == name && c.frame.module == f.module }) {
			s.addReceiver(f, v)
			return
		}
		if strangers == nothing {
			s.Flow(s.made(&strangers), s.self(f))
		}
		s.add(strangers, v)
	})
}

// enter records that at can run f.
func (s *Solver) enter(f *frame, at site) {
	s.link(at, f.node)
	if !f.running {
		f.running = true
		s.started, s.frames = append(s.started, func() { s.run(f) }), append(s.frames, f)
	}
}

// run sets up the flow of values through a function that can be called.
func (s *Solver) run(f *frame) {
	s.extraArguments(f, summary.VarArgs)
	s.extraArguments(f, summary.KwArgs)
	if f.made != nil {
		for _, d := range f.made.Args {
			s.Flow(s.reg(f.parent, d.Reg), s.param(f, f.paramIndex(d.Name)))
		}
	}
	s.executeAll(f, f.def.Code, false)
	said := make([]mention, len(f.def.Mentions))
	for i, m := range f.def.Mentions {
		said[i] = mention{Mention: m, node: f.node, module: f.module, owner: f.module.owner}
		s.mention(&said[i])
	}
}

// paramIndex returns the position of the parameter that a keyword goes to, or -1.
func (f *frame) paramIndex(keyword string) int {
	for i, p := range f.def.Params {
		if p.Name == keyword && p.Kind <= summary.KeywordOnly {
			return i
		}
	}
	return -1
}

func (s *Solver) execute(f *frame, in *summary.Instr) {
	at := f.at(in)
	switch in.Op {
	case summary.Move:
		s.Flow(s.reg(f, in.A), s.reg(f, in.Dst))
	case summary.Global:
		s.alias(f, in.Dst, s.global(f.module, in.Name))
		if in.Name == "__path__" || in.Name == "__file__" {
			s.revealsFolder(f.module, f.module, in.Name, at)
		}
	case summary.SetGlobal:
		s.Flow(s.assigned(f, in.A), s.global(f.module, in.Name))
	case summary.Outer:
		s.alias(f, in.Dst, s.reg(f.outer(in.A), in.B))
	case summary.ThisModule:
		s.add(s.reg(f, in.Dst), f.module.value)
	case summary.Import, summary.ImportStar:
		s.importStatement(f, in)
	case summary.Collect:
		s.collect(f, in)
	case summary.Operate:
		s.operate(f, in)
	case summary.Declare:
		s.declare(f.module, in.Name, s.reg(f, in.A), s.reg(f, in.Dst))
	case summary.SetItem:
		s.setItem(f, in)
	case summary.Attr:
		s.attribute(f, in)
	case summary.SetAttr:
		s.storeAttribute(at, s.reg(f, in.A), in.Name, s.reg(f, in.B))
	case summary.Lookup:
		s.lookUp(f, in, s.reg(f, in.A), anyShape)
	case summary.Item, summary.Slice:
		s.item(f, in)
	case summary.Call:
		c := &call{frame: f, Instr: in, result: s.reg(f, in.Dst)}
		s.Watch(s.reg(f, in.A), constraint{kind: isCalled, subject: c})
	case summary.MakeFunc:
		s.makeFunction(f, in)
	case summary.MakeClass:
		s.makeClass(f, in)
	case summary.Super:
		s.makeSuper(f, in)
	case summary.Await:
		s.await(f, in)
	case summary.Derive:
		for _, arg := range in.Args {
			s.lendAll(s.reg(f, arg.Reg), at)
		}
		s.alias(f, in.Dst, s.scalarVar)
	case summary.Escape:
		s.escapeAll(s.reg(f, in.A), at)
	}
}

func (f *frame) outer(depth summary.Reg) *frame {
	for range depth {
		f = f.parent
	}
	return f
}

func (s *Solver) makeFunction(f *frame, in *summary.Instr) {
	made := s.newFrame(f.module, &f.module.code.Funcs[in.B], f, in)
	s.add(s.reg(f, in.Dst), made.form(functionValue))
	if f.module.owner.IsProject() {
		s.rootFunction(made)
	}
}

// takesSelf reports whether f is a method whose first parameter is its object.
func (f *frame) takesSelf() bool {
	dot := strings.LastIndexByte(f.def.Name, '.')
	return dot > 0 && f.def.Name[dot-1] != '>' && len(f.def.Params) > 0 &&
		(f.def.Params[0].Name == "self" || f.def.Params[0].Name == "cls")
}

func (s *Solver) await(f *frame, in *summary.Instr) {
	result := s.reg(f, in.Dst)
	s.watch(s.reg(f, in.A), func(v *value) {
		s.add(result, v)
		switch v.kind {
		case dataValue:
			s.add(result, s.unknown)
		case containerValue:
			if v.container.kind == generatorKind { // a coroutine, which yields to the event loop
				s.escape(v, f.at(in))
			}
		case instanceValue:
			s.whenFinished(v.class, func() {
				if v.class.defines("__await__") || v.class.foreign {
					s.add(result, s.unknown)
				}
			})
		}
	})
}

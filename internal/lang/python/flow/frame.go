package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/summary"
	"salve/internal/reach/shortest"
)

// A frame is a function with the cells of its variables. Most functions have
// one; a decorator has one for each place it is used.
type frame struct {
	def    *summary.Func
	module *module
	parent *frame
	node   shortest.Node
	regs   []*cell
	// made is the instruction of parent that holds its defaults.
	made *summary.Instr
	// forms holds its value as a function, a bound method and so on.
	forms [valueKinds - functionValue]*value
	// extra receives the arguments that go to *args and **kwargs.
	extra *cell
	// wrapped holds what it gives to functools.wraps.
	wrapped []*cell
	// copies counts the frames around it, itself included, that are copies.
	copies  uint8
	running bool
	// open is set once its parameters and result are exposed to unknown code,
	// and openSelf once its first parameter is too.
	open, openSelf bool

	callers []caller
	// names are the attributes by which unknown receivers may call it.
	names []string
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

func (s *Solver) reg(f *frame, r summary.Reg) *cell {
	if literal, ok := r.Literal(); ok {
		if f.module.code.Literals[literal] == "None" {
			return s.nothing
		}
		return s.dataCell
	}
	if f.regs == nil {
		f.regs = make([]*cell, f.def.Regs)
		f.regs[summary.Nothing], f.regs[summary.Unknown] = s.nothing, s.unknownCell
	}
	if f.regs[r] == nil {
		f.regs[r] = &cell{}
	}
	return f.regs[r]
}

// alias makes a temporary stand for a cell that exists already.
func (s *Solver) alias(f *frame, r summary.Reg, c *cell) {
	if s.reg(f, summary.Nothing); f.regs[r] != nil {
		s.flow(c, f.regs[r])
	} else {
		f.regs[r] = c
	}
}

func (s *Solver) param(f *frame, i int) *cell { return s.reg(f, summary.FirstParam+summary.Reg(i)) }

func (f *frame) extraArguments() *cell {
	if f.extra == nil {
		f.extra = &cell{unbounded: true}
	}
	return f.extra
}

// self returns the cell that receives the object that a method is bound to.
func (s *Solver) self(f *frame) *cell {
	if len(f.def.Params) == 0 || f.def.Params[0].Kind != summary.Positional {
		return f.extraArguments()
	}
	c := s.param(f, 0)
	c.unbounded = true
	return c
}

// enter records that at can run f.
func (s *Solver) enter(f *frame, at site) {
	s.link(at, f.node)
	if !f.running {
		f.running = true
		s.started, s.frames = append(s.started, f), append(s.frames, f)
	}
}

// run sets up the flow of values through a function that can be called.
func (s *Solver) run(f *frame) {
	for i, p := range f.def.Params {
		if p.Kind == summary.VarArgs || p.Kind == summary.KwArgs {
			s.add(s.param(f, i), s.data)
			s.escapeAll(f.extraArguments(), site{node: f.node, line: f.def.Line})
		}
	}
	if f.made != nil {
		for _, d := range f.made.Args {
			s.flow(s.reg(f.parent, d.Reg), s.param(f, f.paramIndex(d.Name)))
		}
	}
	for i := range f.def.Code {
		s.execute(f, &f.def.Code[i])
	}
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
		s.flow(s.reg(f, in.A), s.reg(f, in.Dst))
	case summary.Global:
		s.alias(f, in.Dst, s.global(f.module, in.Name))
		if in.Name == "__path__" || in.Name == "__file__" {
			s.revealsFolder(f.module, f.module, in.Name, at)
		}
	case summary.SetGlobal:
		s.flow(s.reg(f, in.A), s.global(f.module, in.Name))
	case summary.Outer:
		s.alias(f, in.Dst, s.reg(f.outer(in.A), in.B))
	case summary.ThisModule:
		s.add(s.reg(f, in.Dst), f.module.value)
	case summary.Import, summary.ImportStar:
		s.importStatement(f, in)
	case summary.Attr:
		s.attribute(f, in)
	case summary.SetAttr:
		s.storeAttribute(at, s.reg(f, in.A), in.Name, s.reg(f, in.B))
	case summary.Lookup:
		s.lookUp(f, in, s.reg(f, in.A), anyShape)
	case summary.Item:
		s.item(f, in)
	case summary.Call:
		c := &call{frame: f, Instr: in, result: s.reg(f, in.Dst)}
		s.watch(s.reg(f, in.A), func(v *value) { s.call(c, v) })
	case summary.MakeFunc:
		s.makeFunction(f, in)
	case summary.MakeClass:
		s.makeClass(f, in)
	case summary.Super:
		s.makeSuper(f, in)
	case summary.Await:
		s.await(f, in)
	case summary.Derive:
		if in.Flags&summary.Formats == 0 {
			s.escapeArguments(f, in.Args, at)
		}
		if in.Flags&summary.Builtin != 0 {
			s.alias(f, in.Dst, s.dataCell)
		} else {
			s.alias(f, in.Dst, s.unknownCell)
		}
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

func (s *Solver) item(f *frame, in *summary.Instr) {
	at, result := f.at(in), s.reg(f, in.Dst)
	s.escapeAll(s.reg(f, in.B), at)
	s.watch(s.reg(f, in.A), func(v *value) {
		switch {
		case v.kind == classValue && in.B != summary.Nothing:
			// Box[int] is Box, unless Box says otherwise.
			s.add(result, v)
			s.whenFinished(v.class, func() {
				if v.class.indexesItself() {
					s.add(result, s.unknown)
				}
			})
		case v.kind == externalValue && v.path == "sys.modules":
			s.loadedModules(f, in, result)
		case v.kind == externalValue && in.B != summary.Nothing && isPassiveBase(v.path):
			s.add(result, v)
		default:
			s.useNative(v)
			s.add(result, s.unknown)
		}
	})
}

// indexesItself reports whether a metaclass may give cls[key] a meaning, as Enum's does.
func (c *class) indexesItself() bool {
	return c.managed && (len(c.metaclasses) == 0 || slices.ContainsFunc(c.metaclasses, func(meta *value) bool {
		return meta.kind != classValue || !meta.class.finished || meta.class.defines("__getitem__") || meta.class.managed || meta.class.unplaced
	}))
}

func (s *Solver) await(f *frame, in *summary.Instr) {
	result := s.reg(f, in.Dst)
	s.watch(s.reg(f, in.A), func(v *value) {
		s.add(result, v)
		switch v.kind {
		case dataValue:
			s.add(result, s.unknown) // a generator-based coroutine
		case instanceValue:
			s.whenFinished(v.class, func() {
				if v.class.defines("__await__") || v.class.foreign {
					s.add(result, s.unknown)
				}
			})
		}
	})
}

package summary

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"salve/internal/lang/python/syntax"
)

// Summarize parses source and returns its summary.
func Summarize(source []byte) (*Module, error) {
	tree, err := syntax.Parse(source)
	if err != nil {
		return nil, err
	}
	b := &builder{module: &Module{}, literals: map[string]Reg{}}
	body := b.newFunction("", 0, nil)
	b.scope = &scope{kind: moduleScope, fn: body, vars: map[string]*variable{}}
	b.scope.declare(tree)
	b.block(tree)
	for _, fn := range b.functions {
		fn.finishGenerator()
		fn.markUsage()
		fn.Mentions = slices.DeleteFunc(fn.Mentions, func(m Mention) bool {
			return m.Kind == Value && slices.Contains(b.imported, m.Text) || m.Kind == Pattern && m.Text[0] != '*' && slices.Contains(b.patterns, m.Text)
		})
		b.module.Funcs = append(b.module.Funcs, fn.Func)
	}
	return b.module, nil
}

// A builder holds the summary in progress, and the place being read.
type builder struct {
	module    *Module
	functions []*function
	literals  map[string]Reg
	// imported holds the strings that calls are known to import.
	imported []string
	// patterns holds their built names, which the calls themselves account for.
	patterns []string
	scope    *scope
	line     int32
	// inlined counts the strings around the code being read.
	inlined int
}

// A function is a Func being filled in.
type function struct {
	Func
	index  int32
	parent *function
	// class is set for a method.
	class *class
	// captured are the registers that a nested function or a class reads.
	captured  []Reg
	yields    []Arg
	globals   map[string]Reg
	mentioned map[Mention]bool
}

// A class is a Class being filled in.
type class struct {
	Class
	// reg holds the class itself in fn, before any decorator.
	reg Reg
	fn  *function
}

func (b *builder) newFunction(name string, line int32, parent *function) *function {
	fn := &function{Func: Func{Name: name, Line: line, Regs: int32(FirstParam)}, index: int32(len(b.functions)), parent: parent}
	b.functions = append(b.functions, fn)
	return fn
}

func (fn *function) newReg() Reg {
	fn.Regs++
	return Reg(fn.Regs - 1)
}

// emit appends an instruction that has no result.
func (b *builder) emit(in Instr) {
	if in.Line == 0 {
		in.Line = b.line
	}
	b.scope.fn.Code = append(b.scope.fn.Code, in)
}

// value appends an instruction and returns the register of its result.
func (b *builder) value(in Instr) Reg {
	in.Dst = b.scope.fn.newReg()
	b.emit(in)
	return in.Dst
}

func (b *builder) move(dst, src Reg) {
	if src != Nothing {
		b.emit(Instr{Op: Move, Dst: dst, A: src})
	}
}

func (b *builder) escape(r Reg) {
	if r > Unknown {
		b.emit(Instr{Op: Escape, A: r})
	}
}

// either returns a register that may hold what any of regs does.
func (b *builder) either(regs ...Reg) Reg {
	dst := b.scope.fn.newReg()
	for _, r := range regs {
		b.move(dst, r)
	}
	return dst
}

func (b *builder) literal(text string) Reg {
	r, ok := b.literals[text]
	if !ok {
		b.module.Literals = append(b.module.Literals, text)
		r = Reg(-len(b.module.Literals))
		b.literals[text] = r
	}
	return r
}

// maxLiteral is the longest string whose text a summary keeps, as conditions compare arguments
// with short values only. maxPath is that for what may be a route's path or a template's name.
const (
	maxLiteral = 40
	maxPath    = 120
)

var pathLike = regexp.MustCompile(`^[\^/]\S*$|^[\w<][^\s.]*(/\S*|\.html)$`)

// StringLiteral returns the form that [Module.Literals] gives a string.
func StringLiteral(text string) string {
	if len(text) > maxLiteral && (len(text) > maxPath || Origin(text) != "" || !pathLike.MatchString(text)) {
		return strconv.Quote(Origin(text) + "…")
	}
	return strconv.Quote(text)
}

// SourceLiteral returns the form that [Module.Literals] gives a literal that is written as in Python.
func SourceLiteral(source string) string {
	if quoted := strings.Trim(source, `'"`); quoted != source {
		return StringLiteral(quoted)
	}
	return source
}

// IsCut reports whether a literal stands for one whose text is not kept.
func IsCut(literal string) bool { return literal == TupleLiteral || strings.HasSuffix(literal, `…"`) }

var urlOrigin = regexp.MustCompile(`^https?://[\w.:-]+/`)

// Origin returns the scheme, host and first slash that a URL starts with, or "".
func Origin(text string) string {
	if !strings.HasPrefix(text, "http") {
		return ""
	}
	return urlOrigin.FindString(text)
}

// outer returns register r of fn, which is the current function or encloses it.
func (b *builder) outer(fn *function, r Reg) Reg {
	depth := Reg(0)
	for at := b.scope.fn; at != fn; at = at.parent {
		depth++
	}
	if depth == 0 {
		return r
	}
	fn.captured = append(fn.captured, r)
	return b.value(Instr{Op: Outer, A: depth, B: r})
}

func (b *builder) load(name string) Reg {
	s, v := b.scope.find(name)
	if s.kind != classScope {
		return b.loadFrom(s, v, name)
	}
	// Until a class body has bound a name, it reads the one outside.
	if v.binding > 0 && s.class.Members[v.binding-1].Always {
		return v.reg
	}
	beyond := &scope{kind: comprehensionScope, parent: s}
	s, outside := beyond.find(name)
	return b.either(v.reg, b.loadFrom(s, outside, name))
}

func (b *builder) loadFrom(s *scope, v *variable, name string) Reg {
	if s.kind != moduleScope {
		return b.outer(s.fn, v.reg)
	}
	fn := b.scope.fn
	r, ok := fn.globals[name]
	if !ok {
		if fn.globals == nil {
			fn.globals = map[string]Reg{}
		}
		r = b.value(Instr{Op: Global, Name: name})
		fn.globals[name] = r
	}
	return r
}

// store assigns to a name. It returns the name's Binding if it has one.
func (b *builder) store(name string, value Reg) *Binding {
	s, v := b.scope.find(name)
	if s.kind == moduleScope {
		if v == nil || s != b.scope {
			v = s.bind(name, source{})
		}
		b.emit(Instr{Op: SetGlobal, Name: name, A: value})
		return b.record(&b.module.Globals, v, name, s)
	}
	b.move(b.outer(s.fn, v.reg), value)
	if s.kind == classScope {
		return b.record(&s.class.Members, v, b.mangle(name), s)
	}
	return nil
}

func (b *builder) record(bindings *[]Binding, v *variable, name string, s *scope) *Binding {
	if v.binding == 0 {
		*bindings = append(*bindings, Binding{Name: name, Line: b.line, Reg: v.reg, Plain: v.isPlain()})
		v.binding = len(*bindings)
	}
	binding := &(*bindings)[v.binding-1]
	binding.Always = binding.Always || s == b.scope && s.branches == 0
	return binding
}

// mangle returns the attribute that a name such as __secret means in a class.
func (b *builder) mangle(name string) string {
	if !strings.HasPrefix(name, "__") || strings.HasSuffix(name, "__") {
		return name
	}
	for s := b.scope; s != nil; s = s.parent {
		if s.kind == classScope {
			return "_" + strings.TrimLeft(LastPart(s.class.Name), "_") + name
		}
	}
	return name
}

func firstPart(dotted string) string {
	first, _, _ := strings.Cut(dotted, ".")
	return first
}

// LastPart returns what follows the last dot of a dotted name.
func LastPart(dotted string) string {
	return dotted[strings.LastIndexByte(dotted, '.')+1:]
}

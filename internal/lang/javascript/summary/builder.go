package summary

import (
	js "github.com/ije/esbuild-internal/js_ast"
	"github.com/ije/esbuild-internal/logger"

	"salve/internal/reach/fixdiff"
)

// A builder walks a tree in the order of its text.
type builder struct {
	*syntax
	module *Module
	frame
	// place is that of the node that is being read.
	place logger.Loc
	// variables is indexed by symbol.
	variables []*variable
	// constants holds the value of each symbol that is a const string.
	constants map[uint32]*js.EString
	// spare holds empty buffers for steps. A function grows one, and keeps a copy that has no room to spare.
	spare [][]Op
	// types is nil until an annotation names one.
	types *typeScope
	// exposed holds the functions in which code can reach variables by a string, each with the first place where it can.
	exposed map[int32]logger.Loc
	// lazyRequire is set once require is replaced, by something that keeps what it loads.
	lazyRequire bool
	// usesModule is set when the code can assign module.exports, as "export =" does.
	usesModule bool
	// decorated is set once a decorator is read.
	decorated bool
	// data is set for [WithData].
	data bool
	// table is nil unless definitions are wanted.
	table fixdiff.Table
}

// A frame is what changes from one function to the next.
type frame struct {
	function int32
	// owner is the nearest function that is no arrow, and so has its own arguments.
	owner int32
	this  Reg
	// super is the base class, inside a class.
	super Reg
	// prefix is the name of the nearest named function.
	prefix string
	// tries counts the try blocks around the code.
	tries int
	// inDevelopment is for [Op.InDevelopment].
	inDevelopment bool
	// value is the top-level constant that is being defined, or nil.
	value *variable
}

func newBuilder(tree *syntax, table fixdiff.Table) *builder {
	return &builder{
		module: &Module{Functions: []Function{{Line: 1}}, Registers: int(firstFree), Values: map[string][]int32{}},
		syntax: tree, table: table, variables: make([]*variable, len(tree.Symbols)),
		constants: map[uint32]*js.EString{}, exposed: map[int32]logger.Loc{},
	}
}

func (b *builder) program(markup []byte) {
	b.place = b.start()
	b.current().Line = b.line()
	b.this = b.join(ExportsReg, Unknown)
	remaining := b.block(b.statements())
	b.importForMetadata()
	if markup != nil {
		b.exposeToMarkup(markup)
	}
	b.escapeExposed()
	for _, v := range b.variables {
		if v != nil && v.name != "" {
			b.module.Values[v.name] = append(b.module.Values[v.name], v.users(map[*variable]bool{})...)
		}
	}
	b.module.ESM = b.module.ESM && !b.usesModule
	b.define("", fixdiff.Module, remaining...)
}

func (b *builder) current() *Function { return &b.module.Functions[b.function] }

func (b *builder) fresh() Reg {
	b.module.Registers++
	return Reg(b.module.Registers - 1)
}

func (b *builder) emit(op Op) {
	op.Line, op.Guarded, op.InDevelopment = b.line(), b.tries > 0, b.inDevelopment
	b.current().Ops = append(b.current().Ops, op)
}

// result emits a step that has one.
func (b *builder) result(op Op) Reg {
	op.Dst = b.fresh()
	b.emit(op)
	return op.Dst
}

func exactly(name string) Pattern { return Pattern{Prefix: name, Exact: true} }

func (b *builder) copy(dst, src Reg) {
	if src != None && dst != src {
		b.emit(Op{Kind: Copy, Dst: dst, X: src})
	}
}

func (b *builder) join(x, y Reg) Reg {
	if x == None || y == None || x == y {
		return max(x, y)
	}
	dst := b.fresh()
	b.copy(dst, x)
	b.copy(dst, y)
	return dst
}

func (b *builder) escape(r Reg) {
	if r > Primitive {
		b.emit(Op{Kind: Escape, X: r})
	}
}

func (b *builder) load(from Reg, name Pattern) Reg {
	return b.result(Op{Kind: Load, X: max(from, Unknown), Name: name})
}

func (b *builder) store(into Reg, name Pattern, value Reg) {
	b.emit(Op{Kind: Store, X: max(into, Unknown), Name: name, Y: value})
}

func (b *builder) mention(text string) {
	if text == "prototype" {
		b.module.Reflective = true
	}
	if text != "" {
		b.current().Strings = append(b.current().Strings, Text{text, b.line()})
	}
}

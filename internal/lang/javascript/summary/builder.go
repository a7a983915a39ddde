package summary

import (
	"slices"

	"github.com/tdewolff/parse/v2/js"

	"salve/internal/reach/fixdiff"
)

// A builder walks a tree in the order of its text.
type builder struct {
	module *Module
	where  *positions
	frame
	variables map[*js.Var]*variable
	// bound holds the names that the parser does not declare: imports, and a class
	// expression's name within it.
	bound   map[string]*variable
	calls   []pendingCall
	origins map[variableAt]Origin
	// dynamic is set when code can reach variables by a string.
	dynamic bool
	// lazyRequire is set once require is replaced, by something that keeps what it loads.
	lazyRequire bool
	// usesModule is set when the code can assign module.exports, as "export =" does.
	usesModule bool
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
	scope  *js.Scope
	// tries counts the try blocks around the code.
	tries int
	// value is the top-level constant that is being defined, or nil.
	value *variable
}

type variable struct {
	reg Reg
	// name is set for a top-level constant or import.
	name string
	// readers are the functions that read it, and feeds the constants that are made from it.
	readers []int32
	feeds   []*variable
	// sources are the expressions assigned to it. A nil one is not known.
	sources []js.IExpr
	// part is set when it holds only a part of its source.
	part, parameter bool
}

func newBuilder(where *positions, table fixdiff.Table) *builder {
	return &builder{
		module: &Module{Functions: []Function{{Line: 1}}, Registers: int(firstFree), Values: map[string][]int32{}},
		where:  where, table: table, variables: map[*js.Var]*variable{}, bound: map[string]*variable{},
	}
}

func (b *builder) program(tree *js.AST, markup []byte, keepImports bool) {
	b.where.skipComments()
	b.current().Line = b.where.line()
	b.scope, b.this = &tree.Scope, b.join(ExportsReg, Unknown)
	b.declareImports(tree)
	b.block(&tree.BlockStmt)
	if markup != nil {
		b.current().addText(markup)
		b.exposeScope()
	}
	for _, v := range b.all() {
		if keepImports && !b.data && v.name != "" && len(v.readers) == 0 && len(v.sources) == 0 {
			b.escape(b.read(v))
		}
	}
	for _, v := range b.all() {
		if v.name != "" {
			b.module.Values[v.name] = append(b.module.Values[v.name], v.users(map[*variable]bool{})...)
		}
	}
	b.module.ESM = b.module.ESM && !b.usesModule
	b.classifyArguments()
	b.define("", fixdiff.Module, &tree.BlockStmt)
}

// all returns the variables in a fixed order.
func (b *builder) all() []*variable {
	all := make([]*variable, 0, len(b.variables)+len(b.bound))
	for _, v := range b.variables {
		if v.name != "" {
			all = append(all, v)
		}
	}
	for _, v := range b.bound {
		all = append(all, v)
	}
	slices.SortFunc(all, func(x, y *variable) int { return int(x.reg - y.reg) })
	return all
}

func (v *variable) users(seen map[*variable]bool) []int32 {
	if seen[v] {
		return nil
	}
	seen[v] = true
	users := slices.Clone(v.readers)
	for _, made := range v.feeds {
		users = append(users, made.users(seen)...)
	}
	return users
}

func (b *builder) current() *Function { return &b.module.Functions[b.function] }

func (b *builder) fresh() Reg {
	b.module.Registers++
	return Reg(b.module.Registers - 1)
}

func (b *builder) emit(op Op) {
	if op.Line == 0 {
		op.Line = b.where.line()
	}
	op.Guarded = b.tries > 0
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
		b.current().Strings = append(b.current().Strings, Text{text, b.where.line()})
	}
}

func declaration(v *js.Var) *js.Var {
	for v.Link != nil {
		v = v.Link
	}
	return v
}

// lookUp returns nil for a global.
func (b *builder) lookUp(v *js.Var) *variable {
	v = declaration(v)
	if v.Decl == js.NoDecl {
		return b.bound[string(v.Data)]
	}
	if b.variables[v] == nil {
		b.variables[v] = &variable{reg: b.fresh(), parameter: v.Decl == js.ArgumentDecl}
	}
	return b.variables[v]
}

// isGlobal reports whether an expression is the global of this name.
func (b *builder) isGlobal(e js.IExpr, name string) bool {
	v, ok := e.(*js.Var)
	return ok && string(v.Name()) == name && b.lookUp(v) == nil
}

func (b *builder) read(v *variable) Reg {
	if b.value != nil {
		v.feeds = append(v.feeds, b.value)
	} else if last := len(v.readers) - 1; last < 0 || v.readers[last] != b.function {
		v.readers = append(v.readers, b.function)
	}
	return v.reg
}

func (b *builder) identifier(v *js.Var) Reg {
	name := v.Name()
	b.where.seek(name)
	if b.dynamic {
		b.mention(string(name))
	}
	if known := b.lookUp(v); known != nil {
		return b.read(known)
	}
	switch string(name) {
	case "module":
		b.usesModule = true
		return ModuleReg
	case "exports":
		return ExportsReg
	case "require", "__non_webpack_require__":
		return RequireReg
	case "undefined":
		return b.constant("undefined", None)
	case "arguments":
		if owner := &b.module.Functions[b.owner]; b.owner > 0 {
			if owner.Arguments == None {
				owner.Arguments = b.fresh()
			}
			return owner.Arguments
		}
	case "__dirname", "__filename":
		b.module.Located = true
	case JSXFactory:
		b.module.JSX = true
	}
	return b.datum(Op{Kind: Global, Name: exactly(string(name))}, Unknown)
}

// exposeScope lets code that was not read use every variable in sight.
func (b *builder) exposeScope() {
	b.dynamic = true
	for scope := b.scope; scope != nil; scope = scope.Parent {
		for _, declared := range scope.Declared {
			v := b.lookUp(declared)
			if v != nil {
				b.escape(b.read(v))
				b.copy(v.reg, Unknown)
			}
		}
	}
	for _, v := range b.all() {
		if len(v.sources) == 0 {
			b.escape(b.read(v))
		}
	}
	b.escape(b.this)
	if owner := &b.module.Functions[b.owner]; b.owner > 0 && owner.Arguments == None {
		owner.Arguments = b.fresh()
	}
	b.escape(b.module.Functions[b.owner].Arguments)
}

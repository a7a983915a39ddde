package summary

import (
	"slices"

	"github.com/ije/esbuild-internal/ast"
	js "github.com/ije/esbuild-internal/js_ast"
)

type variable struct {
	reg Reg
	// name is set for a top-level constant or import.
	name string
	// home is the function that declares it.
	home int32
	// readers are the functions that read it, and feeds the constants that are made from it.
	readers []int32
	feeds   []*variable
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

// isDeclared reports whether the file declares a name. The parser's own "module" is the one that "export =" assigns.
func (b *builder) isDeclared(name ast.Ref) bool {
	kind := b.symbol(name).Kind
	return kind != ast.SymbolUnbound && kind != ast.SymbolArguments && name != b.ModuleRef
}

// lookUp returns nil for a global.
func (b *builder) lookUp(name ast.Ref) *variable {
	if !b.isDeclared(name) {
		return nil
	}
	at := b.resolve(name)
	if b.variables[at] == nil {
		b.variables[at] = &variable{reg: b.fresh(), home: b.function}
	}
	return b.variables[at]
}

// introduce records that the current function declares a name.
func (b *builder) introduce(name ast.Ref) *variable {
	v := b.lookUp(name)
	if v == nil { // as in "var arguments"
		return &variable{reg: b.fresh()}
	}
	if v.home = b.function; b.data { // the step shows where it lives
		b.emit(Op{Kind: Copy, Dst: v.reg})
	}
	return v
}

// isGlobal reports whether an expression is the global of this name.
func (b *builder) isGlobal(e js.Expr, name string) bool {
	v, ok := e.Data.(*js.EIdentifier)
	return ok && b.spelling(v.Ref) == name && !b.isDeclared(v.Ref)
}

// isFunctionName reports whether an expression names a declared function.
func (b *builder) isFunctionName(e js.Expr) bool {
	name, ok := reference(e)
	return ok && b.symbol(name).Kind.IsFunction()
}

func (b *builder) read(v *variable) Reg {
	if b.value != nil {
		v.feeds = append(v.feeds, b.value)
	} else if last := len(v.readers) - 1; last < 0 || v.readers[last] != b.function {
		v.readers = append(v.readers, b.function)
	}
	return v.reg
}

// write assigns a value to a variable.
func (b *builder) write(name ast.Ref, value Reg) {
	if v := b.lookUp(name); v != nil {
		b.copy(v.reg, value)
		return
	}
	switch b.spelling(name) {
	case "exports":
		b.copy(ExportsReg, value)
	case "require":
		b.lazyRequire = true
		b.copy(RequireReg, value)
	default:
		if b.data {
			b.store(b.result(Op{Kind: Global, Name: exactly("globalThis")}), exactly(b.spelling(name)), value)
		} else {
			b.escape(value)
		}
	}
}

func (b *builder) identifier(v ast.Ref) Reg {
	name := b.spelling(v)
	if len(b.exposed) > 0 {
		b.mention(name)
	}
	if known := b.lookUp(v); known != nil {
		return b.read(known)
	}
	switch name {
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
		if b.owner > 0 {
			return b.ownArguments()
		}
	case "__dirname", "__filename":
		b.module.Located = true
	case JSXFactory:
		b.module.JSX = true
	}
	return b.datum(Op{Kind: Global, Name: exactly(name)}, Unknown)
}

// ownArguments returns the register of "arguments" in a function.
func (b *builder) ownArguments() Reg {
	owner := &b.module.Functions[b.owner]
	if owner.Arguments == None {
		owner.Arguments = b.fresh()
	}
	return owner.Arguments
}

// exposeScope lets code that was not read use every variable in sight.
func (b *builder) exposeScope() {
	if _, known := b.exposed[b.function]; !known {
		b.exposed[b.function] = b.place
	}
	b.escape(b.this)
	if b.owner > 0 {
		b.escape(b.ownArguments())
	}
}

// escapeExposed finishes [builder.exposeScope] once every declaration is known. A variable is
// taken to be in sight throughout the function that declares it.
func (b *builder) escapeExposed() {
	if len(b.exposed) == 0 {
		return
	}
	declared := map[int32][]int{}
	for symbol, v := range b.variables {
		if v != nil {
			declared[v.home] = append(declared[v.home], symbol)
		}
	}
	for function := range int32(len(b.module.Functions)) {
		place, exposed := b.exposed[function]
		b.function, b.place = function, place
		for home := function; exposed; home, exposed = b.module.Functions[home].Parent, home > 0 {
			for _, symbol := range declared[home] {
				b.exposeVariable(symbol)
			}
		}
	}
	b.function = 0
}

func (b *builder) exposeVariable(symbol int) {
	v := b.variables[symbol]
	if b.escape(b.read(v)); b.Symbols[symbol].Kind != ast.SymbolImport {
		b.copy(v.reg, Unknown)
	}
}

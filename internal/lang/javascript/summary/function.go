package summary

import (
	"strings"

	"github.com/ije/esbuild-internal/ast"
	js "github.com/ije/esbuild-internal/js_ast"

	"salve/internal/reach/fixdiff"
)

// targetName returns the name that assigning to a target gives a function. It
// leaves out what only says where it is kept, as in module.exports.A.prototype.b.
func (b *builder) targetName(target js.Expr) string {
	switch t := target.Data.(type) {
	case *js.EIdentifier, *js.EImportIdentifier:
		if name := b.nameOf(target); name != "exports" && name != "module" {
			return name
		}
		return ""
	case *js.EThis, *js.ESuper:
		return ""
	case *js.EDot:
		owner := b.targetName(t.Target)
		if t.Name == "prototype" || t.Name == "exports" && owner == "" {
			return owner
		}
		return within(owner, exactly(t.Name))
	case *js.EIndex:
		if key, ok := b.literalKey(t.Index); ok && !is[*js.ENumber](t.Index) {
			return within(b.targetName(t.Target), exactly(key))
		}
	}
	return anonymous
}

// within returns the name of a property of something named owner.
func within(owner string, name Pattern) string {
	switch {
	case !name.Exact || name.Prefix == SymbolKey || name.Prefix == "":
		return anonymous
	case owner == anonymous || owner == "":
		return name.Prefix
	}
	return owner + "." + name.Prefix
}

// qualify returns a function's full name, or "" for a callback.
func (b *builder) qualify(hint string, own *ast.LocRef) string {
	if own != nil && (hint == anonymous || hint == "" || hint == "default") {
		hint = b.spelling(own.Ref)
	}
	switch hint {
	case anonymous:
		return ""
	case "":
		hint = "default"
	}
	return strings.TrimPrefix(b.prefix+"."+hint, ".")
}

func isFunction(e js.Expr) bool {
	switch e.Data.(type) {
	case *js.EFunction, *js.EArrow, *js.EClass:
		return true
	}
	return false
}

// open starts a function. The caller restores the frame.
func (b *builder) open(name string, async, generator bool) (closure Reg, index int32) {
	index = int32(len(b.module.Functions))
	closure = b.result(Op{Kind: Closure, Function: index})
	b.module.Functions = append(b.module.Functions, Function{
		Name: name, Line: b.line(), Parent: b.function, This: b.fresh(), Result: b.fresh(), Async: async, Generator: generator,
	})
	return closure, index
}

func (b *builder) enter(index int32) {
	b.function, b.value = index, nil
	if name := b.current().Name; name != "" {
		b.prefix = name
	}
}

func (b *builder) ownThis() { b.owner, b.this = b.function, b.current().This }

// A functionCode points into the node of a function or an arrow.
type functionCode struct {
	params *[]js.Arg
	// rest is set when the last parameter takes the remaining arguments.
	rest       bool
	statements *[]js.Stmt
}

func codeOf(f *js.Fn) functionCode { return functionCode{&f.Args, f.HasRestArg, &f.Body.Block.Stmts} }

func (b *builder) body(code functionCode) {
	outer := b.place
	for i, param := range *code.params {
		b.moveTo(param.Binding.Loc)
		for _, name := range boundBy(param.Binding) {
			b.introduce(name)
		}
		var argument Reg
		isRest := code.rest && i == len(*code.params)-1
		if name, simple := param.Binding.Data.(*js.BIdentifier); simple && param.DefaultOrNil.Data == nil && !isRest {
			v := b.introduce(name.Ref)
			argument = v.reg
		} else {
			argument = b.fresh()
			b.bindElement(param.Binding, param.DefaultOrNil, argument)
		}
		if isRest {
			b.current().Rest = argument
		} else {
			b.current().Params = append(b.current().Params, argument)
			b.moveTo(param.Binding.Loc)
			b.declareBinding(param.Binding, argument)
		}
	}
	*code.statements = b.block(*code.statements)
	b.place = outer
}

// fill lowers the function that was opened at index, and returns to the code around it.
func (b *builder) fill(index int32, code functionCode, ownsThis bool) {
	outer := b.frame
	if b.enter(index); ownsThis {
		b.ownThis()
	}
	if last := len(b.spare) - 1; last >= 0 {
		b.current().Ops, b.spare = b.spare[last], b.spare[:last]
	}
	b.body(code)
	f := b.current()
	b.spare, f.Ops = append(b.spare, f.Ops[:0]), append([]Op(nil), f.Ops...)
	b.finish(code)
	b.frame = outer
}

// finish records a named function's form, and leaves it out of the code around it.
func (b *builder) finish(code functionCode) {
	if name := b.current().Name; name != "" && b.table != nil {
		form := js.Fn{Args: *code.params, HasRestArg: code.rest, Body: js.FnBody{Block: js.SBlock{Stmts: *code.statements}}}
		b.define(name, fixdiff.Function, asStatement(&js.EFunction{Fn: form}))
		*code.params, *code.statements = nil, nil
	}
}

// closure reads a function's declaration or expression, and binds its own name.
func (b *builder) closure(f *js.Fn, hint string) Reg {
	closure, index := b.open(b.qualify(hint, f.Name), f.IsAsync, f.IsGenerator)
	if f.Name != nil {
		b.introduce(f.Name.Ref)
		b.write(f.Name.Ref, closure)
	}
	b.fill(index, codeOf(f), true)
	return closure
}

func (b *builder) functionExpression(f *js.Fn, hint string) Reg {
	index := int32(len(b.module.Functions))
	closure := b.closure(f, hint)
	if f.Name != nil && b.isDeclared(f.Name.Ref) {
		b.lookUp(f.Name.Ref).home = index // only its own code sees its name
	}
	return closure
}

func (b *builder) arrow(e *js.EArrow, hint string) Reg {
	closure, index := b.open(b.qualify(hint, nil), e.IsAsync, false)
	b.fill(index, functionCode{&e.Args, e.HasRestArg, &e.Body.Block.Stmts}, false)
	return closure
}

// method adds a method or an accessor to holder, which is named owner. It returns the method's name.
func (b *builder) method(e *js.Property, holder Reg, owner string) Pattern {
	key, f := b.key(e.Key), &e.ValueOrNil.Data.(*js.EFunction).Fn
	closure, index := b.open(b.qualify(within(owner, key.name), nil), f.IsAsync, f.IsGenerator)
	switch e.Kind {
	case js.PropertyGetter:
		b.emit(Op{Kind: Getter, X: holder, Name: key.name, Y: closure})
	case js.PropertySetter:
		b.emit(Op{Kind: Setter, X: holder, Name: key.name, Y: closure})
	default:
		b.put(holder, key, closure)
	}
	if !key.name.Exact { // its key is often a symbol that the runtime looks up
		b.escape(closure)
	}
	b.fill(index, codeOf(f), true)
	return key.name
}

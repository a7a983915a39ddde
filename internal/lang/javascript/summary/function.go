package summary

import (
	"strings"

	"github.com/tdewolff/parse/v2/js"

	"salve/internal/reach/fixdiff"
)

// targetName returns the name that assigning to a target gives a function. It
// leaves out what only says where it is kept, as in module.exports.A.prototype.b.
func targetName(target js.IExpr) string {
	switch t := target.(type) {
	case *js.Var:
		if name := string(t.Name()); name != "exports" && name != "module" {
			return name
		}
		return ""
	case *js.LiteralExpr:
		return ""
	case *js.DotExpr:
		owner, name := targetName(t.X), nameOf(t.Y)
		if name == "prototype" || name == "exports" && owner == "" {
			return owner
		}
		return within(owner, exactly(name))
	case *js.IndexExpr:
		if key, ok := t.Y.(*js.LiteralExpr); ok && key.TokenType == js.StringToken {
			return within(targetName(t.X), exactly(unquote(key.Data)))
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
func (b *builder) qualify(hint string, own *js.Var) string {
	if own != nil && (hint == anonymous || hint == "" || hint == "default") {
		hint = string(own.Data)
	}
	switch hint {
	case anonymous:
		return ""
	case "":
		hint = "default"
	}
	return strings.TrimPrefix(b.prefix+"."+hint, ".")
}

func isFunction(e js.IExpr) bool {
	switch e.(type) {
	case *js.FuncDecl, *js.ArrowFunc, *js.ClassDecl:
		return true
	}
	return false
}

// open starts a function. The caller restores the frame.
func (b *builder) open(name string, async, generator bool) (closure Reg, index int32) {
	index = int32(len(b.module.Functions))
	closure = b.result(Op{Kind: Closure, Function: index})
	b.module.Functions = append(b.module.Functions, Function{
		Name: name, Line: b.where.line(), Parent: b.function, This: b.fresh(), Result: b.fresh(), Async: async, Generator: generator,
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

func (b *builder) body(params *js.Params, body *js.BlockStmt) {
	b.scope = &body.Scope
	for _, element := range params.List {
		name, simple := element.Binding.(*js.Var)
		if simple && element.Default == nil && b.lookUp(name) != nil {
			b.where.seek(name.Name())
			v := b.lookUp(name)
			v.sources = append(v.sources, nil)
			b.current().Params = append(b.current().Params, v.reg)
			continue
		}
		argument := b.fresh()
		b.current().Params = append(b.current().Params, argument)
		b.bindElement(element, argument, nil)
	}
	if params.Rest != nil {
		rest := b.fresh()
		b.current().Rest = rest
		b.bind(params.Rest, rest, nil)
	}
	b.block(body)
}

// fill lowers the function that was opened at index, and returns to the code around it.
func (b *builder) fill(index int32, params *js.Params, body *js.BlockStmt, ownsThis bool) {
	outer := b.frame
	if b.enter(index); ownsThis {
		b.ownThis()
	}
	b.body(params, body)
	b.finish(params, body)
	b.frame = outer
}

// finish records a named function's form, and leaves it out of the code around it.
func (b *builder) finish(params *js.Params, body *js.BlockStmt) {
	if name := b.current().Name; name != "" && b.table != nil {
		b.define(name, fixdiff.Function, params, body)
		*params, body.List = js.Params{}, nil
	}
}

func (b *builder) declareFunction(e *js.FuncDecl) {
	closure := b.functionExpression(e, anonymous)
	// Outside strict mode, a function in a block is also a variable of the code around it.
	if e.Name != nil && b.scope != nil && !b.scope.IsGlobalOrFunc && declaration(e.Name).Decl == js.LexicalDecl {
		b.escape(closure)
	}
}

func (b *builder) functionExpression(e *js.FuncDecl, hint string) Reg {
	b.where.seek([]byte("function"))
	closure, index := b.open(b.qualify(hint, e.Name), e.Async, e.Generator)
	if e.Name != nil {
		b.write(e.Name, closure, nil)
	}
	b.fill(index, &e.Params, &e.Body, true)
	return closure
}

func (b *builder) arrow(e *js.ArrowFunc, hint string) Reg {
	closure, index := b.open(b.qualify(hint, nil), e.Async, false)
	b.fill(index, &e.Params, &e.Body, false)
	return closure
}

func (b *builder) elementName(name *js.ClassElementName) Pattern {
	if name.Private != nil {
		b.where.seek(name.Private.Name()[1:])
		return exactly(string(name.Private.Name()))
	}
	return b.key(&name.PropertyName)
}

// method adds a method or an accessor to holder, which is named owner.
func (b *builder) method(e *js.MethodDecl, holder Reg, owner string) {
	name := b.elementName(&e.Name)
	closure, index := b.open(b.qualify(within(owner, name), nil), e.Async, e.Generator)
	op := Op{Kind: Store, X: holder, Name: name, Y: closure}
	if e.Get {
		op.Kind = Getter
	} else if e.Set {
		op.Kind = Setter
	}
	b.emit(op)
	if !name.Exact { // its key is often a symbol that the runtime looks up
		b.escape(closure)
	}
	b.fill(index, &e.Params, &e.Body, true)
}

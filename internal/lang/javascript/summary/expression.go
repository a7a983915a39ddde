package summary

import (
	"github.com/tdewolff/parse/v2/js"
)

// anonymous is the hint for an expression that is given no name. The empty hint
// stands for the module's own export.
const anonymous = "-"

func (b *builder) expr(e js.IExpr) Reg { return b.named(e, anonymous) }

// named evaluates an expression that is about to be given a name.
func (b *builder) named(expression js.IExpr, hint string) Reg {
	switch e := expression.(type) {
	case nil:
		return None
	case *js.Var:
		return b.identifier(e)
	case *js.LiteralExpr:
		return b.literal(e)
	case *js.DotExpr, *js.IndexExpr:
		return b.load(b.member(e))
	case *js.CallExpr:
		return b.call(e, hint)
	case *js.NewExpr:
		return b.construct(e)
	case *js.BinaryExpr:
		return b.binary(e, hint)
	case *js.UnaryExpr:
		return b.unary(e)
	case *js.GroupExpr:
		return b.named(e.X, hint)
	case *js.CondExpr:
		b.expr(e.Cond)
		return b.join(b.named(e.X, hint), b.named(e.Y, hint))
	case *js.CommaExpr:
		last := None
		for _, item := range e.List {
			last = b.expr(item)
		}
		return last
	case *js.ObjectExpr:
		return b.object(e, hint)
	case *js.ArrayExpr:
		return b.array(e.List)
	case *js.TemplateExpr:
		return b.template(e)
	case *js.FuncDecl:
		return b.functionExpression(e, hint)
	case *js.ArrowFunc:
		return b.arrow(e, hint)
	case *js.ClassDecl:
		return b.classExpression(e, hint)
	case *js.VarDecl:
		b.declare(e)
	case *js.YieldExpr:
		b.escape(b.expr(e.X))
	case *js.ImportMetaExpr:
		b.module.Located = true
		return b.datum(Op{Kind: Global, Name: exactly("import.meta")}, Unknown)
	case *js.NewTargetExpr:
		return b.join(b.load(b.this, exactly("constructor")), Unknown)
	}
	return Unknown
}

func (b *builder) literal(e *js.LiteralExpr) Reg {
	b.where.pass(e.Data)
	switch e.TokenType {
	case js.ThisToken, js.SuperToken: // a lookup on this searches the base classes too
		return b.this
	case js.StringToken:
		return b.text(unquote(e.Data))
	case js.RegExpToken:
		return b.constant(string(e.Data), Primitive)
	}
	return b.constant(string(e.Data), None)
}

// member evaluates the two sides of a property access.
func (b *builder) member(access js.IExpr) (Reg, Pattern) {
	if dot, ok := access.(*js.DotExpr); ok {
		from := b.expr(dot.X)
		return from, exactly(b.propertyName(dot.Y))
	}
	index := access.(*js.IndexExpr)
	from := b.expr(index.X)
	return from, b.computedKey(index.Y)
}

func (b *builder) propertyName(name js.IExpr) string {
	switch n := name.(type) {
	case *js.LiteralExpr:
		b.where.pass(n.Data)
	case js.LiteralExpr:
		b.where.pass(n.Data)
	}
	return nameOf(name)
}

// nameOf returns a variable's name, or a member access's last.
func nameOf(e js.IExpr) string {
	switch n := e.(type) {
	case *js.Var:
		return string(n.Name())
	case *js.LiteralExpr:
		return string(n.Data)
	case js.LiteralExpr:
		return string(n.Data)
	case *js.DotExpr:
		return nameOf(n.Y)
	}
	return ""
}

func (b *builder) key(name *js.PropertyName) Pattern {
	if name.Computed != nil {
		return b.computedKey(name.Computed)
	}
	b.where.pass(name.Literal.Data)
	return exactly(unquote(name.Literal.Data))
}

func (b *builder) computedKey(key js.IExpr) Pattern {
	if dot, ok := key.(*js.DotExpr); ok && b.isGlobal(dot.X, "Symbol") {
		b.propertyName(dot.Y)
		return exactly(SymbolKey)
	}
	if literal, ok := key.(*js.LiteralExpr); ok && (literal.TokenType == js.StringToken || js.IsNumeric(literal.TokenType)) {
		b.where.pass(literal.Data)
		return exactly(unquote(literal.Data))
	}
	b.expr(key)
	return b.pattern(key)
}

func (b *builder) binary(e *js.BinaryExpr, hint string) Reg {
	switch e.Op {
	case js.EqToken:
		return b.assignment(e, hint)
	case js.OrEqToken, js.AndEqToken, js.NullishEqToken:
		old := b.expr(e.X)
		return b.join(old, b.assignment(e, hint))
	case js.OrToken, js.AndToken, js.NullishToken:
		return b.join(b.named(e.X, hint), b.named(e.Y, hint))
	case js.AddToken:
		return b.concatenation(e)
	case js.AddEqToken, js.SubEqToken, js.MulEqToken, js.DivEqToken, js.ModEqToken, js.ExpEqToken,
		js.LtLtEqToken, js.GtGtEqToken, js.GtGtGtEqToken, js.BitAndEqToken, js.BitOrEqToken, js.BitXorEqToken:
		if !b.data {
			b.update(e.X, Primitive)
			b.expr(e.Y)
			return Primitive
		}
		sum := b.fresh()
		b.copy(sum, b.concat(b.update(e.X, sum), b.expr(e.Y)))
		return sum
	case js.SubToken, js.MulToken, js.DivToken, js.ModToken, js.ExpToken:
		return b.compute(b.expr(e.X), b.expr(e.Y))
	}
	b.expr(e.X)
	b.expr(e.Y)
	return b.compute()
}

// update reads a target and writes it back. It returns what was read.
func (b *builder) update(target js.IExpr, value Reg) (old Reg) {
	switch t := target.(type) {
	case *js.DotExpr, *js.IndexExpr:
		into, name := b.member(t)
		old = b.load(into, name)
		b.store(into, name, value)
	case *js.Var:
		old = b.identifier(t)
		b.write(t, value, nil)
	default:
		old = b.expr(target)
	}
	return old
}

func (b *builder) assignment(e *js.BinaryExpr, hint string) Reg {
	if own := targetName(e.X); own != anonymous && (own != "" || hint == anonymous) {
		hint = own
	}
	if name, ok := e.X.(*js.Var); ok {
		b.where.seek(name.Name())
		value := b.named(e.Y, hint)
		b.write(name, value, e.Y)
		return value
	}
	value := b.fresh()
	b.assign(e.X, value)
	b.copy(value, b.named(e.Y, hint))
	return value
}

func (b *builder) unary(e *js.UnaryExpr) Reg {
	switch e.Op {
	case js.AwaitToken:
		if call, ok := e.X.(*js.CallExpr); ok && nameOf(call.X) == "import" && len(call.Args.List) > 0 && !isMember(call.X) {
			return b.importCall(Import, call)
		}
		return b.result(Op{Kind: Await, X: b.expr(e.X)})
	case js.PreIncrToken, js.PreDecrToken, js.PostIncrToken, js.PostDecrToken:
		b.update(e.X, b.compute())
	case js.TypeofToken:
		b.expr(e.X)
		return max(b.compute(), Primitive)
	case js.PosToken, js.NegToken:
		return b.compute(b.expr(e.X))
	case js.VoidToken:
		b.expr(e.X)
		return b.constant("undefined", None)
	default:
		b.expr(e.X)
	}
	return b.compute()
}

func (b *builder) object(e *js.ObjectExpr, hint string) Reg {
	object := b.result(Op{Kind: Object})
	for _, property := range e.List {
		method, isMethod := property.Value.(*js.MethodDecl)
		switch {
		case isMethod:
			b.method(method, object, hint)
		case property.Name == nil:
			b.emit(Op{Kind: Spread, X: object, Y: b.expr(property.Value)})
		default:
			name := b.key(property.Name)
			value := b.named(property.Value, within(hint, name))
			if name == exactly("__proto__") {
				b.emit(Op{Kind: Inherit, X: object, Y: value})
				continue
			}
			if name.Exact && !isFunction(property.Value) && !isReference(property.Value) {
				b.mention(" " + name.Prefix) // a table's keys can name methods
			}
			b.store(object, name, value)
		}
	}
	return object
}

func isMember(e js.IExpr) bool {
	switch e.(type) {
	case *js.DotExpr, *js.IndexExpr:
		return true
	}
	return false
}

func isReference(e js.IExpr) bool {
	v, ok := e.(*js.Var)
	return ok && declaration(v).Decl == js.FunctionDecl
}

package summary

import (
	"slices"
	"strings"

	"salve/internal/lang/python/syntax"
)

func (b *builder) functionDef(n *syntax.Node) {
	decorators := n.Kids[0].Kids
	if slices.ContainsFunc(decorators, func(d *syntax.Node) bool { return calleeName(d) == "overload" }) && isStub(n.Kids[3]) {
		return
	}
	returns := b.annotation(n.Kids[2])
	made, fn := b.function(n.Text, n.Line, n.Kids[1], n.Kids[3])
	if fn.Types = append(fn.Types, returns...); len(fn.yields) == 0 {
		fn.Returns = declaredType(n.Kids[2])
	}
	b.line = n.Line
	if binding := b.store(n.Text, b.decorate(made, decorators)); binding != nil {
		binding.Def = true
	}
}

// isStub reports whether a body does nothing, as an overload's signature has.
func isStub(body *syntax.Node) bool {
	return !slices.ContainsFunc(body.Kids, func(n *syntax.Node) bool {
		return n.Kind != syntax.Pass && (n.Kind != syntax.ExprStmt || len(n.Kids[0].Kids) > 0)
	})
}

// function summarises a def, or a lambda when body is an expression.
func (b *builder) function(name string, line int32, params, body *syntax.Node) (Reg, *function) {
	outside := b.scope
	fn := b.newFunction(outside.prefix+name, line, outside.fn)
	fn.class = outside.class
	inside := &scope{kind: functionScope, parent: outside, fn: fn, prefix: fn.Name + ".<locals>.", vars: map[string]*variable{}}

	var defaults []Arg
	for _, p := range params.Kids {
		param := Param{Name: p.Text, Kind: paramKind(p.Kind)}
		types := b.annotation(p.Kids[0])
		if param.Kind <= KeywordOnly {
			param.Type = declaredType(p.Kids[0])
		}
		fn.Params, fn.Types = append(fn.Params, param), append(fn.Types, types...)
		inside.vars[p.Text] = &variable{reg: fn.newReg(), sources: []source{{}}}
		if p.Kids[1] != nil {
			defaults = append(defaults, Arg{Reg: b.expr(p.Kids[1]), Kind: Named, Name: p.Text})
		}
	}
	made := b.value(Instr{Op: MakeFunc, Line: line, B: Reg(fn.index), Args: defaults})

	b.scope = inside
	inside.declare(body)
	if body.Kind == syntax.Block {
		b.block(body)
	} else {
		b.move(Result, b.expr(body))
	}
	b.scope = outside
	return made, fn
}

func paramKind(kind syntax.Kind) ParamKind {
	switch kind {
	case syntax.KwOnly:
		return KeywordOnly
	case syntax.VarArgs:
		return VarArgs
	case syntax.KwArgs:
		return KwArgs
	default:
		return Positional
	}
}

func (b *builder) classDef(n *syntax.Node) {
	outside := b.scope
	bases := b.arguments(n.Kids[1].Kids, b.expr)
	c := &class{Class: Class{Name: outside.prefix + n.Text, Line: n.Line}, reg: outside.fn.newReg(), fn: outside.fn}
	b.scope = &scope{kind: classScope, parent: outside, fn: outside.fn, prefix: c.Name + ".", vars: map[string]*variable{}, class: c}
	b.scope.declare(n.Kids[2])
	b.block(n.Kids[2])
	b.scope, b.line = outside, n.Line

	for _, member := range c.Members {
		c.fn.captured = append(c.fn.captured, member.Reg)
	}
	b.module.Classes = append(b.module.Classes, c.Class)
	b.emit(Instr{Op: MakeClass, Dst: c.reg, B: Reg(len(b.module.Classes) - 1), Args: bases})
	b.store(n.Text, b.decorate(c.reg, n.Kids[0].Kids))
}

func (b *builder) decorate(value Reg, decorators []*syntax.Node) Reg {
	for _, d := range slices.Backward(decorators) {
		decorator := b.expr(d)
		if code := b.scope.fn.Code; d.Kind == syntax.Call && len(code) > 0 && code[len(code)-1].Op == Call {
			code[len(code)-1].Flags |= Decorator
		}
		value = b.value(Instr{Op: Call, Flags: Decorator, Line: d.Line, A: decorator, Args: []Arg{{Reg: value}}})
	}
	return value
}

// annotation returns the dotted names in an annotation. Naming a type does not
// use it, but calls in an annotation run, and frameworks act on their results.
func (b *builder) annotation(n *syntax.Node) []string {
	if n == nil {
		return nil
	}
	var types []string
	syntax.Walk(n, func(part *syntax.Node) bool {
		switch part.Kind {
		case syntax.Call, syntax.Lambda:
			b.escape(b.expr(part))
		case syntax.Name, syntax.Attribute:
			if name := dottedName(part); name != "" {
				types = append(types, name)
			}
		case syntax.String:
			types = append(types, strings.FieldsFunc(part.Text, func(r rune) bool { return !isWordRune(r) && r != '.' })...)
		default:
			return true
		}
		return false
	})
	return types
}

var typeOperators = []string{"Union", "Optional", "Callable", "Type", "Tuple", "List", "Dict", "Sequence", "Iterable", "Mapping", "Literal"}

func isTypeExpression(n *syntax.Node) bool {
	return n.Kind == syntax.Subscript && slices.Contains(typeOperators, calleeName(n.Kids[0]))
}

// typeAlias returns a register that stands for the classes in a type, so that they
// are used only if the alias is.
func (b *builder) typeAlias(n *syntax.Node) Reg {
	alias := b.either(Unknown)
	for _, name := range b.annotation(n) {
		if first, rest, dotted := strings.Cut(name, "."); first != "" && !slices.Contains(typeOperators, LastPart(name)) {
			part := b.load(first)
			for ; dotted; part = b.value(Instr{Op: Attr, A: part, Name: first}) {
				first, rest, dotted = strings.Cut(rest, ".")
			}
			b.move(alias, part)
		}
	}
	return alias
}

// isAnnotated reports whether n is Annotated[T, ...] for a class T.
func isAnnotated(n *syntax.Node) bool {
	return n.Kind == syntax.Subscript && calleeName(n.Kids[0]) == "Annotated" && isSequence(n.Kids[1]) && len(n.Kids[1].Kids) > 0 && dottedName(n.Kids[1].Kids[0]) != ""
}

// annotatedAlias returns a register with the class that such an alias declares. A framework acts on all its parts.
func (b *builder) annotatedAlias(parts []*syntax.Node) Reg {
	class := b.expr(parts[0])
	declared := b.either(class)
	b.escape(class)
	for _, part := range parts[1:] {
		b.escape(b.expr(part))
	}
	return declared
}

// dottedName returns "a.b.c" for that expression, and "" for any other kind.
func dottedName(n *syntax.Node) string {
	var parts []string
	for ; n.Kind == syntax.Attribute; n = n.Kids[0] {
		parts = append(parts, n.Text)
	}
	if n.Kind != syntax.Name {
		return ""
	}
	parts = append(parts, n.Text)
	slices.Reverse(parts)
	return strings.Join(parts, ".")
}

// calleeName returns the last name in "f" or "a.b.f".
func calleeName(n *syntax.Node) string {
	if n.Kind == syntax.Name || n.Kind == syntax.Attribute {
		return n.Text
	}
	return ""
}

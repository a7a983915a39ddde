package compile

import (
	"slices"
	"strings"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

// expression compiles one, where a value of some type is wanted. That guides lambdas and inference, and may be nil.
func (b *body) expression(tree syntax.Node, want *typ) value {
	outer := b.line
	b.line = tree.Start()
	v := b.evaluate(tree, want)
	b.line = outer
	return v
}

func (b *body) evaluate(tree syntax.Node, want *typ) value {
	switch tree := tree.(type) {
	case *syntax.Literal:
		return b.literal(tree)
	case *syntax.Name, *syntax.Select, *syntax.Index:
		return b.load(b.place(tree))
	case *syntax.This:
		return b.thisExpression(tree)
	case *syntax.Call:
		return b.call(tree, want)
	case *syntax.New:
		return b.creation(tree, want)
	case *syntax.NewArray:
		t := b.mentioned(tree.Type)
		if tree.Values != nil {
			return b.array(tree.Values.Values, t)
		}
		return b.step(code.Derive, t, b.expressions(tree.Sizes, nil)...)
	case *syntax.ArrayValues:
		b.mention(want.erasure())
		return b.array(tree.Values, want)
	case *syntax.Unary:
		return b.unary(tree)
	case *syntax.Binary:
		return b.binary(tree)
	case *syntax.Assign:
		return b.assignment(tree)
	case *syntax.Conditional:
		return b.conditional(tree, want)
	case *syntax.Switch:
		return b.switchBlock(tree, want)
	case *syntax.Cast:
		return b.castExpression(tree)
	case *syntax.InstanceOf:
		v := b.fixed(b.expression(tree.X, nil))
		b.match(tree.Pattern, v)
		return b.step(code.Derive, booleanType, v)
	case *syntax.Lambda, *syntax.MethodRef:
		return b.function(tree, b.functionOf(want))
	case *syntax.ClassLiteral:
		return b.classLiteral(tree)
	}
	return b.unknown(nil)
}

func (b *body) expressions(trees []syntax.Node, want *typ) []value {
	values := make([]value, len(trees))
	for i, tree := range trees {
		values[i] = b.expression(tree, want)
	}
	return values
}

// thisExpression gives "this", or "super" as the same value with the type whose members it means.
func (b *body) thisExpression(tree *syntax.This) value {
	k := b.class
	if tree.Qualifier != nil {
		k = b.scope.classNamed(tree.Qualifier.Name, tree.Line)
	}
	if tree.Super && k != b.class && k.isInterface() || k.missing {
		return value{op: b.this().op, typ: b.asSuper(b.class.thisType(), k)}
	}
	v := b.instanceOf(k)
	if supers := k.supertypes(); tree.Super && len(supers) > 0 {
		v.typ = supers[0]
	}
	return v
}

func (b *body) array(members []syntax.Node, t *typ) value {
	if !t.is(arrayKind) {
		return b.step(code.Derive, nil, b.expressions(members, nil)...)
	}
	return b.step(code.Derive, t, b.expressions(members, t.element)...)
}

func (b *body) classLiteral(tree *syntax.ClassLiteral) value {
	t := b.scope.resolve(tree.Type)
	result := &typ{class: b.builtIn("java.lang.Class").class, args: []*typ{b.boxed(t.erasure())}}
	if name := t.erasure().innermost().className(); name != "" {
		return b.add(code.Op{Kind: code.ClassLiteral, Ref: code.Ref{Class: name}}, result)
	}
	return b.step(code.Derive, result)
}

func (b *body) castExpression(tree *syntax.Cast) value {
	types := make([]*typ, len(tree.Types))
	for i, written := range tree.Types {
		types[i] = b.written(written)
	}
	t := intersection(types)
	var want *typ
	if isFunction(tree.X) {
		want = t
	}
	v := b.expression(tree.X, want)
	if constant := convert(v.constant, t); constant != nil {
		return value{typ: t, constant: constant}
	}
	if t == charType || t == byteType {
		return b.step(code.Derive, t, v) // as in bytecode, where a number may become text
	}
	for _, one := range slices.Backward(types) {
		v = b.cast(v, one)
	}
	v.typ = t
	return v
}

func (b *body) unary(tree *syntax.Unary) value {
	if tree.Operator == "++" || tree.Operator == "--" {
		p := b.place(tree.X)
		before := b.fixed(b.load(p))
		after := b.step(code.Derive, before.typ, before)
		b.store(p, after)
		return after
	}
	v, t := b.expression(tree.X, nil), booleanType
	if tree.Operator != "!" {
		t = promoted(v.typ, intType)
	}
	if constant := foldUnary(tree.Operator, v.constant, t); constant != nil {
		return value{typ: t, constant: constant}
	}
	return b.step(code.Derive, t, v)
}

func (b *body) binary(tree *syntax.Binary) value {
	outer := b.scope
	left := b.expression(tree.Operands[0], nil)
	for i, operator := range tree.Operators {
		if operator == "&&" || operator == "||" {
			b.bind(tree.Operands[i], operator == "&&")
		}
		right := b.expression(tree.Operands[i+1], nil)
		if operator == "+" && (left.typ.isString() || right.typ.isString()) {
			return b.concat(append([]value{left, right}, b.expressions(tree.Operands[i+2:], nil)...))
		}
		left = b.operate(operator, left, right)
	}
	b.scope = outer
	return left
}

// operate applies any operator but concatenation. A "+" on unknown types may be one all the same, and gives an unknown type.
func (b *body) operate(operator string, left, right value) value {
	var t *typ
	switch operator {
	case "&&", "||", "==", "!=", "<", ">", "<=", ">=":
		t = booleanType
	case "<<", ">>", ">>>":
		t = promoted(left.typ, intType)
	default:
		if t = promoted(left.typ, right.typ); operator != "+" && (unboxed(left.typ) == booleanType || unboxed(right.typ) == booleanType) {
			t = booleanType
		}
	}
	if left.constant != nil && right.constant != nil {
		if constant := fold(operator, left, right, t); constant != nil {
			return value{typ: t, constant: constant}
		}
	}
	return b.step(code.Derive, t, left, right)
}

// concat joins texts, and folds each run of constants among them into one.
func (b *body) concat(operands []value) value {
	var parts []value
	for len(operands) > 0 {
		var text strings.Builder
		count := 0
		for ; count < len(operands) && operands[count].constant != nil; count++ {
			next := printed(operands[count])
			if count > 0 && text.Len()+len(next) > maxConstant {
				break
			}
			text.WriteString(next)
		}
		if count == 0 {
			parts, operands = append(parts, operands[0]), operands[1:]
		} else {
			parts, operands = append(parts, value{typ: b.str, constant: text.String()}), operands[count:]
		}
	}
	if len(parts) == 1 && parts[0].constant != nil {
		return parts[0]
	}
	return b.step(code.Concat, b.str, parts...)
}

func (b *body) assignment(tree *syntax.Assign) value {
	p := b.place(tree.Target)
	var v value
	if tree.Operator == "" {
		v = b.expression(tree.Value, p.typ)
	} else if left, right := b.load(p), b.expression(tree.Value, nil); tree.Operator == "+" && (left.typ.isString() || right.typ.isString()) {
		v = b.concat([]value{left, right})
	} else {
		v = b.operate(tree.Operator, left, right)
	}
	v = b.fixed(v)
	b.store(p, v)
	return value{op: v.op, typ: p.typ}
}

func (b *body) conditional(tree *syntax.Conditional, want *typ) value {
	condition := b.expression(tree.Condition, nil)
	branch := func(x syntax.Node, outcome bool) value {
		outer := b.scope
		b.bind(tree.Condition, outcome)
		v := b.expression(x, want)
		b.scope = outer
		return v
	}
	then, otherwise := branch(tree.Then, true), branch(tree.Else, false)
	t := b.either(then.typ, otherwise.typ)
	if outcome, known := condition.constant.(bool); known && then.constant != nil && otherwise.constant != nil {
		chosen := map[bool]value{true: then, false: otherwise}[outcome]
		if constant := convert(chosen.constant, t); constant != nil {
			return value{typ: t, constant: constant}
		}
	}
	return b.step(code.Join, t, then, otherwise)
}

// refClass returns the class to name for a receiver of some type. It is empty where that is not certain.
func refClass(t *typ) string {
	if t.is(classKind) && t.class.guessed {
		return ""
	}
	return t.className()
}

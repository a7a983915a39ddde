package summary

import "github.com/tdewolff/parse/v2/js"

// datum emits a step that only [WithData] has, and otherwise returns what stands for its result.
func (b *builder) datum(op Op, otherwise Reg) Reg {
	if b.data {
		return b.result(op)
	}
	return otherwise
}

func (b *builder) constant(spelled string, otherwise Reg) Reg {
	return b.datum(Op{Kind: Literal, Name: exactly(spelled)}, otherwise)
}

func (b *builder) text(value string) Reg {
	b.mention(value)
	return b.constant("'"+value[:min(len(value), maxPattern)]+"'", Primitive)
}

func (b *builder) concat(parts ...Reg) Reg {
	return b.datum(Op{Kind: Concat, Call: &Arguments{Regs: parts}}, Primitive)
}

func (b *builder) compute(operands ...Reg) Reg {
	return b.datum(Op{Kind: Compute, Call: &Arguments{Regs: operands}}, None)
}

// decorators reads the call that esbuild makes of a class's or a member's decorators.
func (b *builder) decorators(e *js.CallExpr, target js.IExpr) (Reg, bool) {
	list := e.Args.List
	if !b.data || nameOf(target) != "__decorateClass" || len(list) < 2 {
		return None, false
	}
	all, isList := list[0].Value.(*js.ArrayExpr)
	if !isList {
		return None, false
	}
	var ops []Op
	for _, element := range all.List {
		op, decorator := Op{Kind: Decorate}, element.Value
		if call, ok := decorator.(*js.CallExpr); ok && nameOf(call.X) == "__decorateParam" {
			op.Function, decorator = int32(nameOf(call.Args.List[0].Value)[0]-'0')+1, call.Args.List[1].Value
		}
		op.X, op.Line = b.expr(decorator), b.where.line()
		ops = append(ops, op)
	}
	holder := list[1].Value
	if dot, ok := holder.(*js.DotExpr); ok && nameOf(dot.Y) == "prototype" {
		holder = dot.X
	}
	class, member := b.expr(holder), exactly("")
	if len(list) > 2 {
		member = b.pattern(list[2].Value)
	}
	for _, op := range ops {
		op.Y, op.Name = class, member
		b.emit(op)
	}
	return class, true
}

package summary

import (
	"strconv"

	"github.com/ije/esbuild-internal/helpers"
	js "github.com/ije/esbuild-internal/js_ast"
)

// anonymous is the hint for an expression that is given no name. The empty hint
// stands for the module's own export.
const anonymous = "-"

func (b *builder) expr(e js.Expr) Reg { return b.named(e, anonymous) }

// named evaluates an expression that is about to be given a name. Its own steps get the line of its [anchor].
func (b *builder) named(e js.Expr, hint string) Reg {
	outer := b.place
	b.moveTo(anchor(e))
	value := b.evaluate(e, hint)
	b.place = outer
	return value
}

func (b *builder) evaluate(expression js.Expr, hint string) Reg {
	switch e := bare(expression).(type) {
	case nil, *js.EMissing:
		return None
	case *js.EIdentifier:
		return b.identifier(e.Ref)
	case *js.EImportIdentifier:
		return b.identifier(e.Ref)
	case *js.EThis, *js.ESuper: // a lookup on this searches the base classes too
		return b.this
	case *js.EString:
		return b.text(helpers.UTF16ToString(e.Value))
	case *js.ERegExp:
		return b.constant(e.Value, Primitive)
	case *js.ENumber, *js.EBigInt, *js.EBoolean, *js.ENull, *js.EUndefined:
		return b.scalar(e)
	case *js.EDot, *js.EIndex:
		from, key := b.member(js.Expr{Data: e})
		return b.load(from, key.name)
	case *js.ECall:
		return b.call(e, hint)
	case *js.EImportString, *js.EImportCall:
		if b.data {
			return b.dynamicImport(Import, e)
		}
		b.dynamicImport(Refer, e)
	case *js.ENew:
		return b.construct(e)
	case *js.EBinary:
		return b.binary(e, hint)
	case *js.EUnary:
		return b.unary(e)
	case *js.EAwait:
		if is[*js.EImportString](e.Value) || is[*js.EImportCall](e.Value) {
			b.moveTo(e.Value.Loc)
			return b.dynamicImport(Import, bare(e.Value))
		}
		return b.result(Op{Kind: Await, X: b.expr(e.Value)})
	case *js.EIf:
		b.expr(e.Test)
		return b.join(b.named(e.Yes, hint), b.named(e.No, hint))
	case *js.EObject:
		return b.object(e, hint)
	case *js.EArray:
		return b.array(e.Items)
	case *js.ESpread:
		return b.expr(e.Value)
	case *js.ETemplate:
		return b.template(e)
	case *js.EFunction:
		return b.functionExpression(&e.Fn, hint)
	case *js.EArrow:
		return b.arrow(e, hint)
	case *js.EClass:
		return b.class(&e.Class, hint)
	case *js.EYield:
		b.escape(b.expr(e.ValueOrNil))
	case *js.EImportMeta:
		b.module.Located = true
		return b.datum(Op{Kind: Global, Name: exactly("import.meta")}, Unknown)
	case *js.ENewTarget:
		return b.join(b.load(b.this, exactly("constructor")), Unknown)
	}
	return Unknown
}

// scalar reads a literal that has no methods worth following.
func (b *builder) scalar(literal js.E) Reg {
	if !b.data {
		return None
	}
	spelled := "undefined"
	switch e := literal.(type) {
	case *js.ENumber:
		spelled = numberText(e.Value)
	case *js.EBigInt:
		spelled = e.Value + "n"
	case *js.EBoolean:
		spelled = strconv.FormatBool(e.Value)
	case *js.ENull:
		spelled = "null"
	}
	return b.constant(spelled, None)
}

func (b *builder) binary(e *js.EBinary, hint string) Reg {
	switch e.Op {
	case js.BinOpAssign:
		return b.assignment(e, hint)
	case js.BinOpLogicalOrAssign, js.BinOpLogicalAndAssign, js.BinOpNullishCoalescingAssign:
		value := b.fresh()
		old := b.update(e.Left, value)
		b.copy(value, b.named(e.Right, b.assignedName(e.Left, hint)))
		return b.join(old, value)
	case js.BinOpLogicalOr, js.BinOpLogicalAnd, js.BinOpNullishCoalescing:
		return b.join(b.named(e.Left, hint), b.named(e.Right, hint))
	case js.BinOpComma:
		b.expr(e.Left)
		return b.expr(e.Right)
	case js.BinOpAdd:
		return b.concatenation(e)
	case js.BinOpSub, js.BinOpMul, js.BinOpDiv, js.BinOpRem, js.BinOpPow:
		return b.compute(b.expr(e.Left), b.expr(e.Right))
	}
	switch {
	case e.Op < js.BinOpAssign:
		b.expr(e.Left)
		b.expr(e.Right)
		return b.compute()
	case !b.data:
		b.update(e.Left, Primitive)
		b.expr(e.Right)
		return Primitive
	}
	sum := b.fresh()
	b.copy(sum, b.concat(b.update(e.Left, sum), b.expr(e.Right)))
	return sum
}

// update reads a target and writes it back. It returns what was read.
func (b *builder) update(target js.Expr, value Reg) (old Reg) {
	if isMember(target) {
		into, key := b.member(target)
		old = b.load(into, key.name)
		b.put(into, key, value)
		return old
	}
	old = b.expr(target)
	if name, ok := reference(target); ok {
		b.write(name, value)
	}
	return old
}

// assignedName returns the hint for the value that is assigned to a target.
func (b *builder) assignedName(target js.Expr, hint string) string {
	if own := b.targetName(target); own != anonymous && (own != "" || hint == anonymous) {
		return own
	}
	return hint
}

func (b *builder) assignment(e *js.EBinary, hint string) Reg {
	hint = b.assignedName(e.Left, hint)
	if name, ok := reference(e.Left); ok {
		value := b.named(e.Right, hint)
		b.write(name, value)
		return value
	}
	value := b.fresh()
	b.assign(e.Left, value)
	b.copy(value, b.named(e.Right, hint))
	return value
}

func (b *builder) unary(e *js.EUnary) Reg {
	switch e.Op {
	case js.UnOpPreInc, js.UnOpPreDec, js.UnOpPostInc, js.UnOpPostDec:
		b.update(e.Value, b.compute())
	case js.UnOpTypeof:
		return b.datum(Op{Kind: Compute, X: b.expr(e.Value), Call: &Arguments{}}, Primitive)
	case js.UnOpPos, js.UnOpNeg:
		return b.compute(b.expr(e.Value))
	case js.UnOpDelete:
		if b.data && isMember(e.Value) {
			into, key := b.member(e.Value)
			b.store(into, key.name, b.constant("undefined", None))
		} else {
			b.expr(e.Value)
		}
	case js.UnOpVoid:
		b.expr(e.Value)
		return b.constant("undefined", None)
	default:
		b.expr(e.Value)
	}
	return b.compute()
}

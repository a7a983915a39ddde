package summary

import (
	"github.com/ije/esbuild-internal/ast"
	js "github.com/ije/esbuild-internal/js_ast"
)

// A decoration is a decorator with what it stands on.
type decoration struct {
	js.Decorator
	// member is the empty name for the class and for its constructor's parameters.
	member Pattern
	// holder is the class or its prototype, whichever has the member.
	holder Reg
	// parameter is a position counted from 1, or else 0.
	parameter int32
}

// decorations returns those of a class or a member. In TypeScript, the parser has moved a
// parameter's decorator among them, as __decorateParam(position, decorator).
func (b *builder) decorations(list []js.Decorator, holder Reg) (all []decoration) {
	for _, decorator := range list {
		d := decoration{Decorator: decorator, holder: holder, member: exactly("")}
		if call, ok := d.Value.Data.(*js.ECall); ok && b.nameOf(call.Target) == "__decorateParam" && len(call.Args) == 2 {
			if position, ok := call.Args[0].Data.(*js.ENumber); ok {
				d.Value, d.parameter = call.Args[1], int32(position.Value)+1
			}
		}
		all = append(all, d)
	}
	return all
}

// parameterDecorations returns those that are still on a method's parameters, as they are in JavaScript.
func parameterDecorations(method js.Expr, holder Reg) (all []decoration) {
	if function, ok := method.Data.(*js.EFunction); ok {
		for i, parameter := range function.Fn.Args {
			for _, decorator := range parameter.Decorators {
				all = append(all, decoration{Decorator: decorator, holder: holder, parameter: int32(i) + 1})
			}
		}
	}
	return all
}

// decorate applies a class's decorators, and returns what its name then stands for.
func (b *builder) decorate(class Reg, all []decoration) Reg {
	result, outer := class, b.place
	for _, d := range all {
		b.decorated = true
		b.moveTo(d.AtLoc)
		decorator := b.expr(d.Value)
		if b.data {
			b.emit(Op{Kind: Decorate, X: decorator, Y: class, Name: d.member, Function: d.parameter})
			continue
		}
		// A member reaches its decorator by way of a descriptor or a context, which are not followed.
		given := &Arguments{Regs: []Reg{b.join(d.holder, Unknown), Unknown, Unknown}}
		returned := b.result(Op{Kind: Call, X: max(decorator, Unknown), Y: Unknown, Call: given})
		b.escape(d.holder)
		b.escape(returned)
		if d.member == exactly("") && d.parameter == 0 {
			result = b.join(result, returned)
		}
	}
	b.place = outer
	return result
}

// importForMetadata loads the modules that only types use, in a file with
// decorators. Their metadata may hold a parameter's or a field's class.
func (b *builder) importForMetadata() {
	for i, record := range b.ImportRecords {
		if b.decorated && record.Kind == ast.ImportStmt && record.Flags.Has(ast.IsUnused) {
			b.namespace(uint32(i))
		}
	}
}

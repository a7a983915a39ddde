package summary

import (
	"github.com/ije/esbuild-internal/ast"
	js "github.com/ije/esbuild-internal/js_ast"
	"github.com/ije/esbuild-internal/logger"
)

// bind destructures a value, and declares the names that take its parts.
func (b *builder) bind(binding js.Binding, value Reg) {
	switch target := binding.Data.(type) {
	case *js.BIdentifier:
		b.introduce(target.Ref)
		b.write(target.Ref, value)
	case *js.BArray:
		for i, item := range target.Items {
			if b.moveTo(item.Binding.Loc); target.HasSpread && i == len(target.Items)-1 {
				b.bind(item.Binding, b.arrayOf(b.items(value, Pattern{})))
			} else {
				b.bindElement(item.Binding, item.DefaultValueOrNil, b.items(value, Position(i)))
			}
		}
	case *js.BObject:
		for _, property := range target.Properties {
			if b.moveTo(property.Key.Loc); property.IsSpread {
				b.bind(property.Value, value)
			} else {
				b.bindElement(property.Value, property.DefaultValueOrNil, b.load(value, b.key(property.Key).name))
			}
		}
	}
}

// bindElement is [builder.bind] for a binding that may have a default.
func (b *builder) bindElement(binding js.Binding, fallback js.Expr, value Reg) {
	if fallback.Data == nil {
		b.bind(binding, value)
		return
	}
	either := b.fresh()
	b.copy(either, value)
	b.bind(binding, either)
	b.copy(either, b.expr(fallback))
}

func boundBy(binding js.Binding) (names []ast.Ref) {
	js.ForEachIdentifierBinding(binding, func(_ logger.Loc, name *js.BIdentifier) { names = append(names, name.Ref) })
	return names
}

// assign stores a value in a target that is written as an expression.
func (b *builder) assign(target js.Expr, value Reg) {
	outer := b.place
	b.moveTo(anchor(target))
	switch t := target.Data.(type) {
	case *js.EMissing:
	case *js.EIdentifier:
		b.write(t.Ref, value)
	case *js.EDot, *js.EIndex:
		into, key := b.member(target)
		if key.name == exactly("__proto__") {
			b.emit(Op{Kind: Inherit, X: max(into, Unknown), Y: value})
		} else {
			b.put(into, key, value)
		}
	case *js.EBinary: // a target with a default
		either := b.fresh()
		b.copy(either, value)
		b.assign(t.Left, either)
		b.copy(either, b.expr(t.Right))
	case *js.EArray:
		for i, item := range t.Items {
			if rest, spread := unspread(item); spread {
				b.assign(rest, b.arrayOf(b.items(value, Pattern{})))
			} else {
				b.assign(item, b.items(value, Position(i)))
			}
		}
	case *js.EObject:
		for _, property := range t.Properties {
			part := value
			if property.Kind != js.PropertySpread {
				b.moveTo(property.Key.Loc)
				part = b.load(value, b.key(property.Key).name)
			}
			b.assign(property.ValueOrNil, b.join(part, b.expr(property.InitializerOrNil)))
		}
	default:
		b.expr(target)
		b.escape(value)
	}
	b.place = outer
}

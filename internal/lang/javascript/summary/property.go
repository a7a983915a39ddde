package summary

import (
	"github.com/ije/esbuild-internal/helpers"
	js "github.com/ije/esbuild-internal/js_ast"
)

// A propertyKey is what is known of a property's name.
type propertyKey struct {
	name Pattern
	// computed holds the key's value, where the name is not exact.
	computed Reg
}

// member evaluates the two sides of a property access.
func (b *builder) member(access js.Expr) (Reg, propertyKey) {
	if dot, ok := access.Data.(*js.EDot); ok {
		return b.expr(dot.Target), propertyKey{name: exactly(dot.Name)}
	}
	index := access.Data.(*js.EIndex)
	from := b.expr(index.Target)
	return from, b.key(index.Index)
}

func isMember(e js.Expr) bool { return is[*js.EDot](e) || is[*js.EIndex](e) }

// literalKey returns the name that a key spells.
func (b *builder) literalKey(key js.Expr) (string, bool) {
	switch k := bare(key).(type) {
	case *js.ENumber:
		return numberText(k.Value), true
	case *js.EPrivateIdentifier:
		return b.spelling(k.Ref), true
	}
	return stringValue(key)
}

// key evaluates a property's key.
func (b *builder) key(key js.Expr) propertyKey {
	if name, ok := b.literalKey(key); ok {
		return propertyKey{name: exactly(name)}
	}
	if dot, ok := key.Data.(*js.EDot); ok && b.isGlobal(dot.Target, "Symbol") {
		return propertyKey{name: exactly(SymbolKey)}
	}
	value := b.expr(key)
	if name, ok := b.fixedKey(key); ok {
		return propertyKey{name: exactly(name)}
	}
	return propertyKey{name: b.pattern(key), computed: value}
}

// fixedKey returns the name that a key is sure to have, though it is no literal.
func (b *builder) fixedKey(key js.Expr) (string, bool) {
	switch k := key.Data.(type) {
	case *js.EIdentifier:
		if literal := b.constants[b.resolve(k.Ref)]; literal != nil && !k.MustKeepDueToWithStmt {
			return helpers.UTF16ToString(literal.Value), true
		}
	case *js.EBinary: // an enum's member is E[E["A"] = 0] = "A"
		if k.Op == js.BinOpAssign {
			return b.literalKey(k.Right)
		}
	}
	return "", false
}

// noteConstants records the strings that a block declares with const, since a function above may use one.
func (b *builder) noteConstants(statements []js.Stmt) {
	for _, statement := range statements {
		s, ok := statement.Data.(*js.SLocal)
		if !ok || s.Kind != js.LocalConst {
			continue
		}
		for _, d := range s.Decls {
			name, simple := d.Binding.Data.(*js.BIdentifier)
			if literal, ok := bare(d.ValueOrNil).(*js.EString); ok && simple {
				b.constants[b.resolve(name.Ref)] = literal
			}
		}
	}
}

// put stores a value under a key.
func (b *builder) put(into Reg, key propertyKey, value Reg) {
	b.store(into, key.name, value)
	b.keepKey(into, key)
}

// keepKey has [WithData] store a computed key itself, as a map does, since it is data too.
func (b *builder) keepKey(into Reg, key propertyKey) {
	if b.data && !key.name.Exact && key.computed != None {
		b.store(into, exactly(MapKeys), key.computed)
	}
}

func (b *builder) object(e *js.EObject, hint string) Reg {
	object := b.result(Op{Kind: Object})
	for i := range e.Properties {
		property := &e.Properties[i]
		b.moveTo(property.Key.Loc)
		switch {
		case property.Kind.IsMethodDefinition():
			b.method(property, object, hint)
		case property.Kind == js.PropertySpread:
			b.moveTo(property.ValueOrNil.Loc)
			b.emit(Op{Kind: Spread, X: object, Y: b.expr(property.ValueOrNil)})
		default:
			key := b.key(property.Key)
			value := b.named(property.ValueOrNil, within(hint, key.name))
			if key.name == exactly("__proto__") {
				b.emit(Op{Kind: Inherit, X: object, Y: value})
				continue
			}
			if key.name.Exact && !isFunction(property.ValueOrNil) && !b.isFunctionName(property.ValueOrNil) {
				b.mention(" " + key.name.Prefix) // a table's keys can name methods
			}
			b.put(object, key, value)
		}
	}
	return object
}

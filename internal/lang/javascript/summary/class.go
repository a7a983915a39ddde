package summary

import (
	"strings"

	"github.com/ije/esbuild-internal/helpers"
	js "github.com/ije/esbuild-internal/js_ast"

	"salve/internal/reach/fixdiff"
)

// class makes the constructor the function that bears the class's name. It also binds the class's own name.
func (b *builder) class(e *js.Class, hint string) Reg {
	b.moveTo(e.ClassKeyword.Loc)
	name, start := b.qualify(hint, e.Name), b.place
	class, constructor := b.open(name, false, false)
	prototype, outer := b.load(class, exactly("prototype")), b.frame
	if b.super = None; e.ExtendsOrNil.Data != nil {
		b.super = max(b.expr(e.ExtendsOrNil), Unknown)
		b.emit(Op{Kind: Inherit, X: class, Y: b.super})
		b.emit(Op{Kind: Inherit, X: prototype, Y: b.load(b.super, exactly("prototype"))})
	}
	owner, inside, explicit, static := strings.TrimPrefix(name, b.prefix+"."), b.frame, false, false
	decorations := b.decorations(e.Decorators, class)
	for i := range e.Properties {
		element, holder, member := &e.Properties[i], prototype, exactly("")
		if element.Flags.Has(js.PropertyIsStatic) {
			holder = class
		}
		b.moveTo(element.Key.Loc)
		onParameters := parameterDecorations(element.ValueOrNil, holder)
		switch isMethod := element.Kind.IsMethodDefinition(); {
		case element.Kind == js.PropertyClassStaticBlock:
			b.this, static = class, true
			element.ClassStaticBlock.Block.Stmts = b.block(element.ClassStaticBlock.Block.Stmts)
		case !isMethod && holder == class:
			b.this, static = class, true
			member = b.field(element, owner)
		case !isMethod:
			b.enter(constructor)
			b.ownThis()
			member = b.field(element, "")
		case isConstructor(element):
			explicit = true
			b.enter(constructor)
			b.ownThis()
			b.body(codeOf(&element.ValueOrNil.Data.(*js.EFunction).Fn))
		default:
			member = b.method(element, holder, owner)
		}
		b.frame = inside
		for _, d := range append(b.decorations(element.Decorators, holder), onParameters...) {
			d.member = member
			decorations = append(decorations, d)
		}
	}
	if b.place = start; !explicit && b.super != None {
		b.forward(constructor)
	}
	b.frame = outer
	class = b.decorate(class, decorations)
	if e.Name != nil {
		b.introduce(e.Name.Ref)
		b.write(e.Name.Ref, class)
	}
	if name != "" && static { // its own text is then in use without any instance
		b.module.Values[name] = append(b.module.Values[name], b.function)
	}
	if name != "" && b.table != nil {
		b.define(name, fixdiff.Class, asStatement(&js.EClass{Class: *e}))
		e.Properties, e.ExtendsOrNil, e.Decorators = nil, js.Expr{}, nil
	}
	return class
}

func isConstructor(method *js.Property) bool {
	key, ok := method.Key.Data.(*js.EString)
	return ok && !method.Flags.Has(js.PropertyIsStatic|js.PropertyIsComputed) && helpers.UTF16EqualsString(key.Value, "constructor")
}

// field stores a field on this, and returns its name.
func (b *builder) field(field *js.Property, owner string) Pattern {
	key := b.key(field.Key)
	b.put(b.this, key, b.named(field.InitializerOrNil, within(owner, key.name)))
	b.declareField(field, key.name)
	return key.name
}

// forward makes a constructor pass its arguments to the base class.
func (b *builder) forward(constructor int32) {
	b.enter(constructor)
	b.ownThis()
	rest := b.fresh()
	b.current().Rest = rest
	b.callSuper(&Arguments{More: rest})
}

// callSuper takes an object that the base constructor returns for this.
func (b *builder) callSuper(arguments *Arguments) Reg {
	returned := b.result(Op{Kind: Call, X: max(b.super, Unknown), Y: b.this, Call: arguments})
	if !b.data {
		b.emit(Op{Kind: Inherit, X: b.this, Y: returned})
		b.escape(returned)
	}
	return b.this
}

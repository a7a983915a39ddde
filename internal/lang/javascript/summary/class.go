package summary

import (
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/js"

	"salve/internal/reach/fixdiff"
)

func (b *builder) declareClass(e *js.ClassDecl) {
	if class := b.class(e, anonymous); e.Name != nil {
		b.write(e.Name, class, nil)
	}
}

// classExpression binds the class's own name, which the parser leaves to mean
// whatever it means outside.
func (b *builder) classExpression(e *js.ClassDecl, hint string) Reg {
	if e.Name == nil {
		return b.class(e, hint)
	}
	name := string(e.Name.Data)
	shadowed, own := b.bound[name], &variable{reg: b.fresh()}
	b.bound[name] = own
	class := b.class(e, hint)
	b.copy(own.reg, class)
	if delete(b.bound, name); shadowed != nil {
		b.bound[name] = shadowed
	}
	for scope := b.scope; scope != nil; scope = scope.Parent {
		if at := slices.IndexFunc(scope.Declared, func(v *js.Var) bool { return string(v.Data) == name }); at >= 0 {
			b.write(scope.Declared[at], class, nil)
			break
		}
	}
	return class
}

// class makes the constructor the function that bears the class's name.
func (b *builder) class(e *js.ClassDecl, hint string) Reg {
	b.where.seek([]byte("class"))
	name := b.qualify(hint, e.Name)
	class, constructor := b.open(name, false, false)
	prototype, outer := b.load(class, exactly("prototype")), b.frame
	if b.super = None; e.Extends != nil {
		b.super = max(b.expr(e.Extends), Unknown)
		b.emit(Op{Kind: Inherit, X: class, Y: b.super})
		b.emit(Op{Kind: Inherit, X: prototype, Y: b.load(b.super, exactly("prototype"))})
	}
	owner, inside, explicit := strings.TrimPrefix(name, b.prefix+"."), b.frame, false
	static := false
	for i := range e.List {
		element := &e.List[i]
		switch method := element.Method; {
		case element.StaticBlock != nil:
			b.this, static = class, true
			b.block(element.StaticBlock)
		case method == nil && element.Static:
			b.this, static = class, true
			b.field(&element.Field, owner)
		case method == nil:
			b.enter(constructor)
			b.ownThis()
			b.field(&element.Field, "")
		case method.Static:
			b.method(method, class, owner)
		case string(method.Name.Literal.Data) == "constructor":
			explicit = true
			b.where.pass(method.Name.Literal.Data)
			b.enter(constructor)
			b.ownThis()
			b.body(&method.Params, &method.Body)
		default:
			b.method(method, prototype, owner)
		}
		b.frame = inside
	}
	if !explicit && b.super != None {
		b.forward(constructor)
	}
	b.frame = outer
	if name != "" && static { // its own text is then in use without any instance
		b.module.Values[name] = append(b.module.Values[name], b.function)
	}
	if name != "" && b.table != nil {
		b.define(name, fixdiff.Class, e)
		e.List, e.Extends = nil, nil
	}
	return class
}

func (b *builder) field(field *js.Field, owner string) {
	name := b.elementName(&field.Name)
	b.store(b.this, name, b.named(field.Init, within(owner, name)))
}

// forward makes a constructor pass its arguments to the base class.
func (b *builder) forward(constructor int32) {
	line := b.module.Functions[constructor].Line
	b.enter(constructor)
	b.ownThis()
	rest := b.fresh()
	b.current().Rest = rest
	b.callSuper(&Arguments{More: rest}, line)
}

// callSuper takes an object that the base constructor returns for this.
func (b *builder) callSuper(arguments *Arguments, line int32) Reg {
	returned := b.result(Op{Kind: Call, Line: line, X: max(b.super, Unknown), Y: b.this, Call: arguments})
	if !b.data {
		b.emit(Op{Kind: Inherit, Line: line, X: b.this, Y: returned})
		b.escape(returned)
	}
	return b.this
}

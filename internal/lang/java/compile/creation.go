package compile

import (
	"slices"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

// constructors returns those of a class that the body may call. With diamond, the call infers the class's type arguments.
// A subclass may call the protected ones too.
func (b *body) constructors(t *typ, diamond, fromSubclass bool) *overloads {
	k := t.class
	r := &route{class: k.name, receiver: b.this, special: true}
	o := &overloads{name: code.Constructor, fallback: []*route{r}}
	declarations := []*class{k}
	if k.isAmbiguous() {
		declarations = k.parents
	}
	if k.isAmbiguous() || k.missing {
		o.open = o.fallback
	}
	if diamond {
		t = &typ{class: k, args: k.typeVariables(), lexical: t.lexical}
	}
	for _, declaration := range declarations {
		for _, m := range declaration.ownMethods(code.Constructor) {
			if m.flags.Has(code.Protected) && fromSubclass || b.scope.mayUse(m.owner, m.flags, k) {
				c := b.newCandidate(m, t, r)
				if c.gives = t; diamond {
					c.free = slices.Concat(c.free, t.args)
				}
				o.candidates = append(o.candidates, c)
			}
		}
	}
	return o
}

// hiddenArguments returns what a constructor takes before those that source writes. The outer instance may be given.
func (b *body) hiddenArguments(hidden []*typ, outer *value) []value {
	switch {
	case len(hidden) == 0:
		return nil
	case len(hidden) == len(b.hidden) && len(hidden) > 1:
		return b.hidden
	case len(hidden) > 1:
		return []value{b.unknown(hidden[0]), b.unknown(hidden[1])}
	case outer != nil:
		return []value{*outer}
	case b.class.derives(hidden[0].class):
		return []value{b.this()}
	}
	return []value{b.unknown(hidden[0])}
}

// construct adds the calls of a resolved constructor on an instance.
func (b *body) construct(instance value, site *callSite, outer *value) {
	for _, t := range site.targets() {
		b.add(code.Op{Kind: code.CallSpecial, Ref: t.ref}, nil, slices.Concat([]value{instance}, b.hiddenArguments(t.hidden, outer), site.values())...)
	}
}

// callConstructor compiles this(...) or super(...).
func (b *body) callConstructor(tree *syntax.Call) value {
	t := b.class.thisType()
	if tree.Name == "super" && len(b.class.supers) == 0 {
		return b.this()
	} else if tree.Name == "super" {
		t = b.class.supers[0]
	}
	site := &callSite{overloads: b.constructors(t, false, true), args: argumentsOf(tree.Args)}
	if t.className() == enumClass && len(tree.Args) == 0 {
		for _, v := range b.hidden {
			site.args = append(site.args, argument{value: v})
		}
	}
	var outer *value
	if tree.X != nil {
		outer = new(b.expression(tree.X, nil))
	} else if len(b.hidden) == 1 {
		outer = &b.hidden[0]
	}
	b.resolve(site)
	b.construct(b.this(), site, outer)
	return value{op: b.this().op, typ: voidType}
}

func (b *body) creation(tree *syntax.New, want *typ) value {
	if tree.Outer == nil {
		return b.create(tree, b.classOrObject(b.written(tree.Type)), want)
	}
	// The class is a member of the outer instance's, whatever is in scope.
	u := b.scope.unit
	outer := b.fixed(b.expression(tree.Outer, nil))
	t := &typ{args: b.scope.resolveAll(tree.Type.Args)}
	b.mention(t.args...)
	if sites := b.classesOf(outer.typ); len(sites) > 0 {
		t.class = u.nestedType(sites[0].class, tree.Type.Name)
		u.report(t, tree.Line)
	} else {
		t.class = b.scope.classNamed(tree.Type.Name, tree.Line)
	}
	return b.createWithin(&outer, tree, t, want)
}

// classOrObject returns a type if it is a class's, which in a valid program it is.
func (b *body) classOrObject(t *typ) *typ {
	if !t.is(classKind) {
		return b.object
	}
	return t
}

func (b *body) create(tree *syntax.New, t, want *typ) value {
	return b.createWithin(nil, tree, t, want)
}

// createWithin makes an instance of a class, or of an anonymous subclass. The outer instance is nil unless source writes it.
func (b *body) createWithin(outer *value, tree *syntax.New, t, want *typ) value {
	diamond := tree.Type != nil && tree.Type.Diamond
	site := &callSite{args: argumentsOf(tree.Args), want: want}
	if t.class.isInterface() {
		site.overloads = b.constructors(b.object, false, true)
	} else {
		site.overloads = b.constructors(t, diamond, tree.Body != nil)
	}
	b.resolve(site)
	if diamond {
		t = b.inferCreated(site, t)
	}
	if tree.Body != nil {
		return b.createAnonymous(tree.Body, t, site, outer)
	}
	instance := b.add(code.Op{Kind: code.New, Ref: code.Ref{Class: t.class.name}}, t)
	b.construct(instance, site, outer)
	b.passCaptures(t.class, func() value { return instance })
	return instance
}

// inferCreated gives a class that is written with "<>" its type arguments.
func (b *body) inferCreated(site *callSite, t *typ) *typ {
	variables := t.class.typeVariables()
	if t.class.isInterface() {
		c := &candidate{free: variables, gives: t.class.thisType()}
		return b.infer(&callSite{want: site.want}, c).apply(&typ{class: t.class, args: variables, lexical: t.lexical})
	}
	if inferred := b.resultOf(site); inferred != nil {
		return inferred
	}
	return &typ{class: t.class, args: make([]*typ, len(variables)), lexical: t.lexical}
}

// createAnonymous declares a class, with a constructor that passes its arguments on to the superclass's.
func (b *body) createAnonymous(tree *syntax.Class, super *typ, site *callSite, outer *value) value {
	around := b.scope
	k := b.enterLocal(tree)
	b.scope = around
	k.linked, k.typed, k.supers = true, true, []*typ{super}
	if super.class.isInterface() {
		k.supers = []*typ{b.object, super}
	}
	for _, t := range k.supers {
		k.parents = append(k.parents, t.class)
	}
	k.flags |= super.class.flags & code.Enum
	instance := b.add(code.Op{Kind: code.New, Ref: code.Ref{Class: k.name}}, k.thisType())
	for _, t := range site.targets() {
		args := slices.Concat(b.hiddenArguments(t.hidden, outer), site.values())
		types := make([]*typ, len(args))
		for i, arg := range args {
			types[i] = arg.typ
		}
		descriptor := methodDescriptor(types, voidType)
		if c := site.chosen(); c != nil && !c.isVariadic() {
			descriptor = c.descriptor
		}
		constructor := k.newBody(&method{name: code.Constructor, descriptor: descriptor, scope: k.inside}, tree.Line)
		passed := constructor.receive(types)
		constructor.add(code.Op{Kind: code.CallSpecial, Ref: t.ref}, nil, append([]value{constructor.this()}, passed...)...)
		k.constructors = append(k.constructors, constructor)
		b.add(code.Op{Kind: code.CallSpecial, Ref: constructor.within}, nil, append([]value{instance}, args...)...)
	}
	k.emitLocal()
	b.passCaptures(k, func() value { return instance })
	return instance
}

// emitLocal is as emit, for a class in a body. It adds a field for each variable that the class captures.
func (k *class) emitLocal() {
	k.emit()
	for _, variable := range k.captures {
		ref := k.captureField(variable)
		k.out.Fields = append(k.out.Fields, code.Field{
			Name: ref.Name, Descriptor: ref.Descriptor, Declaration: code.Declaration{Flags: code.Final | code.Synthetic, Line: k.tree.Line},
		})
	}
}

// passCaptures writes the variables that a class and its superclasses capture to a new instance.
func (b *body) passCaptures(k *class, instance func() value) {
	if k.source == nil {
		return
	}
	for _, above := range k.ancestors() {
		if above.source == nil {
			continue
		}
		for _, variable := range above.captures {
			b.add(code.Op{Kind: code.SetField, Ref: above.captureField(variable)}, nil, instance(), b.read(variable))
		}
	}
}

func (b *body) constructorRef(f function, t *typ, site *callSite) value {
	var functions []value
	for _, target := range site.targets() {
		functions = append(functions, b.add(code.Op{Kind: code.LambdaSpecial, Ref: target.ref, Text: f.iface}, nil, b.hiddenArguments(target.hidden, nil)...))
	}
	b.passCaptures(t.class, func() value { return b.unknown(t) })
	v := b.anyOf(nil, functions)
	if v.returns = t; t.isRaw() {
		v.returns = b.inferCreated(site, t)
	}
	return v
}

func (b *body) enumConstant(tree *syntax.EnumConstant, ordinal int) {
	b.line = tree.Line
	b.hidden = []value{{typ: b.str, constant: tree.Name}, {typ: intType, constant: int64(ordinal)}}
	instance := b.create(&syntax.New{Args: tree.Args, Body: tree.Body}, b.class.raw, nil)
	b.store(b.fieldOf(b.class.symbols[tree].(*field), b.class.raw, nil), instance)
}

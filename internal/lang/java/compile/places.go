package compile

import (
	"slices"
	"strings"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

// A place is what can be read and assigned: a variable, a field or an array's element. With none of them it is a mere value.
type place struct {
	typ   *typ
	local *local
	// field is nil for a ref that could not be resolved.
	field *field
	ref   code.Ref
	// holder gives the instance or the array. It is nil for a static field.
	holder func() value
	// index is set for an array's element.
	index *value
	// mayBeStatic marks an unresolved field of an instance's class.
	mayBeStatic bool
}

// A meaning is what a name or an expression before a dot turns out to be: a type, a package or a place.
type meaning struct {
	place
	class *typ
	pkg   string
}

func valuePlace(v value) place { return place{typ: v.typ, holder: func() value { return v }} }

func (b *body) load(p place) value {
	switch {
	case p.local != nil:
		return b.read(p.local)
	case p.index != nil:
		return b.step(code.Derive, p.typ, p.holder(), *p.index)
	case p.ref.Name == "":
		return p.holder()
	case p.field != nil && p.field.value() != nil:
		return value{typ: p.typ, constant: p.field.value()}
	}
	var values []value
	if p.holder != nil {
		values = append(values, b.add(code.Op{Kind: code.GetField, Ref: p.ref}, p.typ, p.holder()))
	}
	if p.holder == nil || p.mayBeStatic {
		values = append(values, b.add(code.Op{Kind: code.GetStatic, Ref: p.ref}, p.typ))
	}
	if p.field == nil {
		return b.anyOf(p.typ, values)
	}
	return b.narrow(values[0], p.field.typ, p.typ)
}

func (b *body) store(p place, v value) {
	switch {
	case p.local != nil:
		b.assign(p.local, v)
	case p.index != nil:
		b.step(code.Store, nil, p.holder(), v)
	case p.ref.Name != "":
		if p.holder != nil {
			b.add(code.Op{Kind: code.SetField, Ref: p.ref}, nil, p.holder(), v)
		}
		if p.holder == nil || p.mayBeStatic {
			b.add(code.Op{Kind: code.SetStatic, Ref: p.ref}, nil, v)
		}
	}
}

// place compiles an expression up to the point where it is read or assigned.
func (b *body) place(tree syntax.Node) place {
	switch tree := tree.(type) {
	case *syntax.Name:
		if p, found := b.variable(tree.Name); found {
			return p
		}
		return b.unresolvedVariable(tree.Name)
	case *syntax.Select:
		return b.selectField(b.receiver(tree.X), tree.Name)
	case *syntax.Index:
		array := b.fixed(b.expression(tree.X, nil))
		p := valuePlace(array)
		if p.typ, p.index = nil, new(b.expression(tree.Index, nil)); array.typ.is(arrayKind) {
			p.typ = array.typ.element
		}
		return p
	}
	return valuePlace(b.expression(tree, nil))
}

// variable finds the local variable or the field that a simple name means.
func (b *body) variable(name string) (p place, found bool) {
	for at := b.scope; at != nil; at = at.outer {
		if at.local != nil && at.name == name {
			return place{typ: at.local.typ, local: at.local}, true
		}
		if k := at.members; k != nil {
			if f := k.field(name); f != nil {
				return b.fieldOf(f, k.thisType(), func() value { return b.instanceOf(k) }), true
			}
		}
	}
	single, onDemand := b.scope.unit.staticImports(name)
	for _, k := range slices.Concat(single, onDemand) {
		if f := b.scope.staticField(k, name); f != nil {
			return b.fieldOf(f, k.raw, nil), true
		}
		if k.isOpen() && slices.Contains(single, k) && (looksLikeConstant(name) || !looksLikeType(name)) {
			b.scope.unit.report(k.raw, b.line)
			return place{ref: code.Ref{Class: k.name, Name: name}}, true
		}
	}
	return place{}, false
}

// unresolvedVariable stands for a field of a class that is missing: a supertype, or one that is imported on demand.
func (b *body) unresolvedVariable(name string) place {
	_, onDemand := b.scope.unit.staticImports(name)
	for _, k := range onDemand {
		b.scope.unit.report(k.raw, b.line)
	}
	p := place{ref: code.Ref{Name: name}, mayBeStatic: true}
	if !b.isStatic() {
		p.holder = b.this
	}
	return p
}

func (b *body) fieldOf(f *field, site *typ, instance func() value) place {
	p := place{typ: f.typ, field: f, ref: code.Ref{Class: site.class.name, Name: f.name, Descriptor: f.descriptor}}
	if !f.flags.Has(code.Static) {
		p.holder, p.typ = instance, b.upper(b.seenFrom(b.asSuper(site, f.owner), f.typ, nil))
	}
	return p
}

// selectField returns a field of a class or of a value.
func (b *body) selectField(x meaning, name string) place {
	if x.class != nil {
		if f := b.scope.staticField(x.class.class, name); f != nil {
			return b.fieldOf(f, x.class, nil)
		}
		return place{ref: code.Ref{Class: x.class.class.name, Name: name}}
	}
	v := b.fixed(b.load(x.place))
	if name == "length" && v.typ.is(arrayKind) {
		return valuePlace(b.step(code.Derive, intType, v))
	}
	p := valuePlace(v)
	for _, site := range b.classesOf(v.typ) {
		if f := site.class.field(name); f != nil {
			return b.fieldOf(f, site, p.holder)
		}
	}
	p.typ, p.ref = nil, code.Ref{Name: name}
	if v.typ.is(classKind) && v.typ.class.isOpen() {
		p.ref.Class = refClass(v.typ)
	}
	if name == "length" && v.typ == nil {
		return valuePlace(b.step(code.Join, nil, b.load(p), b.step(code.Derive, nil, v)))
	}
	return p
}

// receiver returns what stands before a dot and a member's name: a class or a place.
func (b *body) receiver(tree syntax.Node) meaning {
	m := b.meaningOf(tree)
	if m.pkg != "" {
		m = meaning{place: b.unresolvedPath(tree)}
	}
	b.scope.unit.report(m.class, tree.Start())
	return m
}

// unresolvedPath reads as fields a dotted name that led to no class.
func (b *body) unresolvedPath(tree syntax.Node) place {
	if selection, isDotted := tree.(*syntax.Select); isDotted {
		return b.selectField(meaning{place: b.unresolvedPath(selection.X)}, selection.Name)
	}
	return b.unresolvedVariable(syntax.Dotted(tree))
}

// meaningOf prefers a variable to a type, and a type to a package. For what is missing, it goes by the name's capitals.
func (b *body) meaningOf(tree syntax.Node) meaning {
	u := b.scope.unit
	switch tree := tree.(type) {
	case *syntax.Name:
		if p, found := b.variable(tree.Name); found {
			return meaning{place: p}
		}
		if t := b.scope.simpleType(tree.Name); t != nil {
			return meaning{class: b.classesOf(t)[0]}
		}
		if looksLikeType(tree.Name) && !b.startsPackage(tree.Name) {
			return meaning{class: u.guess(tree.Name).raw}
		}
		return meaning{pkg: tree.Name}
	case *syntax.Select:
		outer := b.line
		b.line = tree.Line
		m := b.selectMeaning(b.meaningOf(tree.X), tree.Name)
		b.line = outer
		return m
	}
	return meaning{place: b.place(tree)}
}

// startsPackage reports whether a name is the first of the file's package, or of one that it imports from.
func (b *body) startsPackage(name string) bool {
	starts := func(qualified string) bool { return strings.HasPrefix(qualified+".", name+".") }
	tree := b.scope.unit.tree
	return starts(tree.Package) || slices.ContainsFunc(tree.Imports, func(i syntax.Import) bool { return starts(i.Name) })
}

func (b *body) selectMeaning(x meaning, name string) meaning {
	u := b.scope.unit
	switch {
	case x.pkg != "":
		qualified := x.pkg + "." + name
		if u.find(qualified, u) != nil || looksLikeType(name) {
			return meaning{class: u.named(qualified, u).raw}
		}
		return meaning{pkg: qualified}
	case x.class != nil && b.scope.staticField(x.class.class, name) == nil:
		if u.memberType(x.class.class, name) != nil || looksLikeType(name) && !looksLikeConstant(name) {
			return meaning{class: u.nestedType(x.class.class, name).raw}
		}
		u.report(x.class, b.line)
	}
	return meaning{place: b.selectField(x, name)}
}

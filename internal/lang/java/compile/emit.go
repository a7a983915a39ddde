package compile

import (
	"path"
	"slices"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

func (c *compiler) emitUnit(u *unit) {
	for _, k := range u.classes {
		k.emit()
	}
	if len(u.tree.Annotations) > 0 && u.tree.Module == "" {
		info := &syntax.Class{Position: u.tree.Annotations[0].Position, Kind: syntax.Interface}
		info.Annotations = u.tree.Annotations
		k := u.enter(info, qualify(u.tree.Package, "package-info"), u.top)
		k.flags |= code.Synthetic
		k.emit()
	}
}

// emit adds a class to its file's result, and then those within it.
func (k *class) emit() {
	k.declareMembers()
	k.emitHeader()
	statics, instances := k.initializerBody(code.Initializer, code.Static), k.initializerBody(code.Constructor, 0)
	for ordinal, constant := range k.tree.Constants {
		k.emitField(constant, constant.Modifiers)
		statics.enumConstant(constant, ordinal)
	}
	initializer := func(static bool) *body {
		if static {
			return statics
		}
		return instances
	}
	for _, member := range k.tree.Members {
		switch tree := member.(type) {
		case *syntax.Variable:
			f := k.emitField(tree, tree.Modifiers)
			initializer(f.flags.Has(code.Static)).initialize(f, tree)
		case *syntax.Initializer:
			initializer(tree.Static).statement(tree.Body)
		case *syntax.Method:
			k.emitMethod(tree)
		}
	}
	for _, constructor := range k.constructors {
		constructor.include(instances)
		constructor.finish()
	}
	if len(statics.ops) > 0 {
		statics.out.Line = statics.ops[0].Line
		statics.finish()
	}
	k.constructors = nil
	k.emitDelegates()
	k.emitBridges()
	for _, inner := range membersOf[*syntax.Class](k.tree) {
		k.nested[inner].emit()
	}
}

func (k *class) emitHeader() {
	// A class file has no private or protected class.
	flags := k.flags &^ (code.Private | code.Protected)
	if k.flags.Has(code.Protected) {
		flags |= code.Public
	}
	k.out = &code.Class{Name: k.name, File: path.Base(k.unit.Path), Within: k.within, Declaration: code.Declaration{
		Flags: flags, Line: k.tree.Line, Signature: k.signature(), Annotations: k.annotations(k.around.with(scope{class: k}), k.tree.Annotations),
	}}
	for i, parent := range k.parents {
		if i == 0 {
			k.out.Super = parent.name
		} else {
			k.out.Interfaces = append(k.out.Interfaces, parent.name)
		}
	}
	k.unit.Classes = append(k.unit.Classes, k.out)
}

func (k *class) emitField(tree syntax.Node, modifiers syntax.Modifiers) *field {
	f := k.symbols[tree].(*field)
	out := code.Field{Name: f.name, Descriptor: f.descriptor, Constant: constantText(f.value(), f.typ), Declaration: code.Declaration{
		Flags: f.flags, Line: tree.Start(), Signature: genericSignature(f.typ.signature(), f.descriptor), Annotations: k.annotations(k.inside, modifiers.Annotations),
	}}
	k.out.Fields = append(k.out.Fields, out)
	return f
}

func (k *class) initializerBody(name string, flags code.Flags) *body {
	b := k.newBody(&method{name: name, descriptor: "()V", flags: flags, result: voidType, scope: k.inside}, k.tree.Line)
	b.within = code.Ref{Class: k.name}
	return b
}

// initialize gives a field its first value. A static constant has it from the start.
func (b *body) initialize(f *field, tree *syntax.Variable) {
	if tree.Value == nil || f.flags.Has(code.Static) && f.value() != nil {
		return
	}
	b.line = tree.Line
	b.store(b.fieldOf(f, b.class.thisType(), b.this), b.expression(tree.Value, f.typ))
}

func (k *class) emitMethod(tree *syntax.Method) {
	m := k.symbols[tree].(*method)
	b := k.newBody(m, tree.Line)
	b.out.Signature, b.out.Annotations = m.signature(), k.annotations(m.scope, tree.Annotations)
	if slices.ContainsFunc(tree.Parameters, func(p *syntax.Variable) bool { return len(p.Annotations) > 0 }) {
		b.out.Parameters = make([][]code.Annotation, len(m.hidden))
		for _, p := range tree.Parameters {
			b.out.Parameters = append(b.out.Parameters, k.annotations(m.scope, p.Annotations))
		}
	}
	if tree.Default != nil {
		b.out.Default = k.elements(m.scope, nil, m.name, tree.Default)
	}
	m.scope.resolveAll(tree.Throws) // to report those that are missing
	if tree.Body == nil {
		b.finish()
		return
	}
	arguments := b.receive(slices.Concat(m.hidden, m.parameters))
	b.hidden = arguments[:len(m.hidden)]
	for i, p := range tree.Parameters {
		b.declare(p.Name, m.parameters[i], arguments[len(m.hidden)+i])
		b.checkNonNull(p)
	}
	b.statement(tree.Body)
	if m.name != code.Constructor {
		b.finish()
		return
	}
	switch call := constructorCall(tree); {
	case call == nil:
		b.callConstructor(&syntax.Call{Position: tree.Position, Name: "super"})
	case call.Name == "this":
		b.finish()
		return
	}
	k.constructors = append(k.constructors, b)
}

// emitBridges adds a method for each descriptor under which one of the class's methods overrides another.
func (k *class) emitBridges() {
	has := map[[2]string]bool{}
	var names []string
	for _, m := range k.out.Methods {
		if has[[2]string{m.Name, m.Descriptor}] = true; m.Name != code.Constructor && !m.Flags.Has(code.Static|code.Private) {
			names = append(names, m.Name)
		}
	}
	// A method of the superclass may implement one of an interface that only this class has.
	if len(k.parents) > 1 && k.parents[0].name != code.Object {
		for _, parent := range k.parents[1:] {
			names = append(names, parent.methodNames(code.Public)...)
		}
	}
	// It may also implement one only with the type arguments that this class gives.
	if len(k.supers) > 0 && len(k.supers[0].args) > 0 {
		names = append(names, k.parents[0].methodNames(code.Abstract)...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		for _, m := range k.members(name) {
			for i, other := range slices.Concat(m.overrides, m.mayOverride) {
				key := [2]string{name, other.descriptor}
				isNew := m.owner == k || !m.owner.isInterface() && !k.parents[0].overridesWith(m.method, other)
				if isNew && !has[key] && !m.isStatic() && other.descriptor != m.descriptor {
					has[key] = true
					k.emitBridge(other, m.method, i >= len(m.overrides))
				}
			}
		}
	}
}

// overridesWith reports whether one method already stands for another in a class.
func (k *class) overridesWith(m, other *method) bool {
	return slices.ContainsFunc(k.members(m.name), func(own *member) bool {
		return own.method == m && (slices.Contains(own.overrides, other) || slices.Contains(own.mayOverride, other))
	})
}

// emitBridge makes one method call another. If it may not override it after all, it also calls what it would hide.
func (k *class) emitBridge(from, to *method, doubtful bool) {
	flags := to.flags&visibility | code.Bridge | code.Synthetic
	b := k.newBody(&method{name: from.name, descriptor: from.descriptor, flags: flags, scope: k.inside}, k.tree.Line)
	args := []value{b.this()}
	for i, arg := range b.receive(from.parameters) {
		args = append(args, b.narrow(arg, from.parameters[i], to.parameters[i]))
	}
	call := code.Op{Kind: code.CallVirtual, Ref: code.Ref{Class: k.name, Name: to.name, Descriptor: to.descriptor}}
	if to.owner != k && !to.flags.Has(code.Abstract) {
		call.Kind, call.Ref.Class = code.CallSpecial, k.parents[0].name
	}
	results := []value{b.add(call, nil, args...)}
	if doubtful && !from.flags.Has(code.Abstract) {
		results = append(results, b.add(code.Op{Kind: code.CallSpecial, Ref: code.Ref{Class: from.owner.name, Name: from.name, Descriptor: from.descriptor}}, nil, args...))
	}
	if from.result != voidType {
		b.step(code.Return, nil, b.anyOf(nil, results))
	}
	b.finish()
}

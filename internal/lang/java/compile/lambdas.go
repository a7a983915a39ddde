package compile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

// A function is what is known of the method that a lambda or a method reference stands for.
type function struct {
	// iface is empty if the interface is not known.
	iface string
	// counted says that the number of parameters is known, though their types may not be.
	counted    bool
	parameters []*typ
	result     *typ
}

// functionOf returns what the functions of some interfaces have in common.
func (c *compiler) functionOf(types ...*typ) (common function) {
	for i, t := range types {
		f := c.oneFunction(t)
		if i == 0 {
			common = f
			continue
		}
		if f.iface != common.iface {
			common.iface = ""
		}
		if !same(f.result, common.result) {
			common.result = nil
		}
		if !f.counted || len(f.parameters) != len(common.parameters) {
			common.counted, common.parameters = false, nil
		}
		for j, p := range common.parameters {
			if !same(p, f.parameters[j]) {
				common.parameters[j] = nil
			}
		}
	}
	return common
}

func (c *compiler) oneFunction(t *typ) function {
	for _, site := range c.classesOf(t) {
		m := site.class.abstractMethod()
		if m == nil {
			continue
		}
		// A function of Consumer<? super T> is one of Consumer<T>.
		ground := &typ{class: site.class, args: slices.Clone(site.args), outer: site.outer, lexical: site.lexical}
		for i, arg := range ground.args {
			if arg.is(extendsKind) || arg.is(superKind) {
				ground.args[i] = arg.element
			}
		}
		member := c.newCandidate(m, ground, nil)
		f := function{iface: site.class.name, counted: true, result: member.gives}
		for _, p := range member.takes {
			f.parameters = append(f.parameters, c.upper(p))
		}
		if f.result.isWildcard() {
			f.result = nil
		}
		return f
	}
	if t.is(classKind) && t.class.isOpen() {
		return function{iface: refClass(t)}
	}
	return function{}
}

// function compiles a lambda or a method reference.
func (b *body) function(tree syntax.Node, f function) value {
	if ref, isRef := tree.(*syntax.MethodRef); isRef {
		return b.methodRef(ref, f)
	}
	return b.lambda(tree.(*syntax.Lambda), f)
}

// lambda makes a method of a lambda's body. It is static unless it uses "this".
func (b *body) lambda(tree *syntax.Lambda, f function) value {
	inner := b.class.newBody(&method{name: b.lambdaName(), flags: b.out.Flags&code.Static | code.Private | code.Synthetic, result: f.result, scope: b.scope}, tree.Line)
	inner.around, inner.within = b, b.within
	var parameters []value
	for i, p := range tree.Parameters {
		t, inferred := inner.declaredType(p.Type)
		if inferred && len(f.parameters) == len(tree.Parameters) {
			t = f.parameters[i]
		}
		parameters = append(parameters, inner.step(code.Parameter, t))
		inner.declare(p.Name, t, parameters[i])
	}
	if _, isBlock := tree.Body.(*syntax.Block); isBlock {
		inner.statement(tree.Body)
	} else {
		inner.give(tree.Body)
	}

	kind := code.LambdaSpecial
	var captured, all []value
	if inner.self == none {
		kind = code.LambdaStatic
		inner.out.Flags |= code.Static
	} else {
		captured = append(captured, b.this())
	}
	first := len(captured)
	for _, c := range inner.captures {
		captured, all = append(captured, b.read(c.local)), append(all, c.parameter)
	}
	var types []*typ
	for i, p := range append(all, parameters...) {
		inner.ops[p.op].Text, types = strconv.Itoa(first+i), append(types, p.typ)
	}
	result := f.result
	if len(inner.returned) == 0 {
		result = cmp.Or(result, voidType)
	}
	inner.out.Descriptor = methodDescriptor(types, result)
	inner.finish()

	ref := code.Ref{Class: b.class.name, Name: inner.out.Name, Descriptor: inner.out.Descriptor}
	v := b.add(code.Op{Kind: kind, Ref: ref, Text: f.iface}, nil, captured...)
	v.returns = nullType
	for _, t := range inner.returned {
		v.returns = b.join(v.returns, b.boxed(t))
	}
	return v
}

func (b *body) lambdaName() string {
	for b.around != nil {
		b = b.around
	}
	name := strings.NewReplacer(code.Constructor, "new", code.Initializer, "static").Replace(b.out.Name)
	b.class.lambdas++
	return fmt.Sprintf("lambda$%s$%d", name, b.class.lambdas-1)
}

func (b *body) methodRef(tree *syntax.MethodRef, f function) value {
	var x meaning
	if written, isType := tree.X.(*syntax.Type); isType {
		if x.class = b.written(written); !x.class.is(classKind) {
			return b.lambda(arrayLambda(tree, written), f)
		}
	} else if name := syntax.Dotted(tree.X); tree.Name == "new" && name != "" {
		x.class = b.classesOf(b.scope.typeNamed(name, tree.Line))[0]
	} else {
		x = b.receiver(tree.X)
	}
	var typeArgs []*typ
	for _, written := range tree.TypeArgs {
		typeArgs = append(typeArgs, b.mentioned(written))
	}
	resolved := func(o *overloads, parameters []*typ) *callSite {
		site := &callSite{overloads: o, typeArgs: typeArgs, anyArguments: !f.counted}
		for _, t := range parameters {
			site.args = append(site.args, argument{value: value{typ: t}})
		}
		b.resolve(site)
		return site
	}
	switch {
	case x.class == nil:
		return b.refer(f, resolved(b.onValue(b.load(x.place), tree.Name, isSuper(tree.X)), f.parameters), true)
	case tree.Name == "new":
		return b.constructorRef(f, x.class, resolved(b.constructors(x.class, x.class.isRaw(), false), f.parameters))
	}
	static := resolved(b.onClass(x.class, tree.Name), f.parameters)
	if f.counted && len(f.parameters) == 0 {
		return b.refer(f, static, false)
	}
	unbound := resolved(b.onAnyInstance(x.class, tree.Name, f), f.parameters[min(1, len(f.parameters)):])
	switch {
	case unbound.isClosed() && !static.isClosed():
		return b.refer(f, unbound, false)
	case static.isClosed() && !unbound.isClosed():
		return b.refer(f, static, false)
	}
	one, other := b.refer(f, static, false), b.refer(f, unbound, false)
	v := b.step(code.Join, nil, one, other)
	if same(one.returns, other.returns) {
		v.returns = one.returns
	}
	return v
}

// onAnyInstance returns the methods that Type::name may mean when its first argument is the receiver.
func (b *body) onAnyInstance(site *typ, name string, f function) *overloads {
	r := &route{class: refClass(site), receiver: b.this}
	o := &overloads{name: name, fallback: []*route{{receiver: b.this}}}
	if site.isRaw() {
		var view *typ
		if len(f.parameters) > 0 {
			view = b.asSuper(f.parameters[0], site.class)
		}
		site = cmp.Or(view, &typ{class: site.class, args: make([]*typ, len(site.class.variables))})
	}
	if len(f.parameters) == 0 || !f.parameters[0].is(primitiveKind) {
		b.gather(o, site, r)
	}
	o.candidates = slices.DeleteFunc(o.candidates, (*candidate).isStatic)
	return o
}

// refer adds the steps of a resolved method reference, which is bound if it holds its receiver.
func (b *body) refer(f function, site *callSite, bound bool) value {
	var functions []value
	for _, t := range site.targets() {
		var args []value
		if bound && !t.static {
			args = append(args, t.receiver())
		}
		kind := t.kind() - code.CallStatic + code.LambdaStatic
		functions = append(functions, b.add(code.Op{Kind: kind, Ref: t.ref, Text: f.iface}, nil, args...))
	}
	v := b.anyOf(nil, functions)
	v.returns = b.resultOf(site)
	return v
}

// arrayLambda writes out a reference to an array's constructor or method, which names no method of a class.
func arrayLambda(ref *syntax.MethodRef, array *syntax.Type) *syntax.Lambda {
	at := ref.Position
	parameter, x := &syntax.Variable{Position: at, Name: "x"}, &syntax.Name{Position: at, Name: "x"}
	lambda := &syntax.Lambda{Position: at, Parameters: []*syntax.Variable{parameter}}
	if ref.Name == "new" {
		lambda.Body = &syntax.NewArray{Position: at, Type: array, Sizes: []syntax.Node{x}}
	} else {
		parameter.Type, lambda.Body = array, &syntax.Call{Position: at, X: x, Name: ref.Name}
	}
	return lambda
}

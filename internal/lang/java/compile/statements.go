package compile

import (
	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

// statement compiles one, which may be nil. What it declares stays in scope.
func (b *body) statement(tree syntax.Node) {
	if tree == nil {
		return
	}
	outer := b.line
	b.line = tree.Start()
	switch tree := tree.(type) {
	case *syntax.Block:
		b.scoped(tree.Statements...)
	case *syntax.Variable:
		b.localVariable(tree)
	case *syntax.Class:
		b.enterLocal(tree).emitLocal()
	case *syntax.If:
		b.ifStatement(tree)
	case *syntax.Loop:
		b.loop(tree)
	case *syntax.ForEach:
		b.forEach(tree)
	case *syntax.Try:
		b.tryStatement(tree)
	case *syntax.Jump:
		b.jump(tree)
	case *syntax.Labeled:
		b.statement(tree.Body)
	case *syntax.Locked:
		b.expression(tree.Lock, nil)
		b.statement(tree.Body)
	case *syntax.Assert:
		b.expression(tree.Condition, nil)
		var args []syntax.Node
		if tree.Message != nil {
			args = append(args, tree.Message)
		}
		b.create(&syntax.New{Args: args}, b.builtIn("java.lang.AssertionError"), nil)
	default:
		b.expression(tree, nil)
	}
	b.line = outer
}

// scoped compiles statements whose declarations end with them.
func (b *body) scoped(statements ...syntax.Node) {
	outer := b.scope
	for _, statement := range statements {
		b.statement(statement)
	}
	b.scope = outer
}

// declaredType returns a local variable's type, unless that is left to be inferred.
func (b *body) declaredType(tree *syntax.Type) (t *typ, inferred bool) {
	if tree == nil || tree.Name == "var" || b.scope.unit.isLombokVal(tree.Name) {
		return nil, true
	}
	return b.mentioned(tree), false
}

func (b *body) localVariable(tree *syntax.Variable) *local {
	t, inferred := b.declaredType(tree.Type)
	variable := b.declare(tree.Name, t)
	if tree.Value == nil {
		return variable
	}
	v := b.expression(tree.Value, t)
	if b.assign(variable, v); inferred && v.typ != nullType && v.typ != voidType {
		variable.typ = v.typ
	}
	if tree.Has(syntax.Final) {
		variable.constant = convert(v.constant, variable.typ)
	}
	if name := b.scope.unit.cleanupMethod(tree); name != "" {
		b.callOn(variable.value, name)
	}
	return variable
}

func (b *body) ifStatement(tree *syntax.If) {
	outer := b.scope
	for i, condition := range tree.Conditions {
		b.expression(condition, nil)
		before := b.scope
		b.bind(condition, true)
		b.statement(tree.Branches[i])
		b.scope = before
		b.bind(condition, false)
	}
	b.statement(tree.Else)
	b.scope = outer
	// What follows has the variables of the one outcome that can reach it.
	if first := tree.Conditions[0]; len(bindingsOf(first, true))+len(bindingsOf(first, false)) > 0 {
		rest := &syntax.If{Conditions: tree.Conditions[1:], Branches: tree.Branches[1:], Else: tree.Else}
		if then := completes(tree.Branches[0]); then != completes(rest) {
			b.bind(first, then)
		}
	}
}

func (b *body) loop(tree *syntax.Loop) {
	outer := b.scope
	for _, statement := range tree.Init {
		b.statement(statement)
	}
	if b.statement(tree.Condition); !tree.Do {
		b.bind(tree.Condition, true)
	}
	b.scoped(tree.Body)
	b.scoped(tree.Update...)
	if b.scope = outer; len(bindingsOf(tree.Condition, false)) > 0 && !breaks(tree.Body, "") {
		b.bind(tree.Condition, false)
	}
}

func (b *body) forEach(tree *syntax.ForEach) {
	outer := b.scope
	all := b.fixed(b.expression(tree.In, nil))
	var element value
	if all.typ.is(arrayKind) {
		element = b.step(code.Derive, all.typ.element, all, b.step(code.Derive, intType)) // an index tells it from the length
	} else {
		element = b.iterate(all)
	}
	t, inferred := b.declaredType(tree.Variable.Type)
	if inferred {
		t = element.typ
	} else if element.typ == nil {
		element = b.cast(element, t)
	}
	b.declare(tree.Variable.Name, t, element)
	b.statement(tree.Body)
	b.scope = outer
}

// iterate returns an element of an Iterable, or of what may be an array instead.
func (b *body) iterate(all value) value {
	iterator := b.callOn(all, "iterator")
	if iterator.typ == nil {
		iterator.typ = &typ{class: b.builtIn("java.util.Iterator").class, args: []*typ{nil}}
	}
	b.callOn(iterator, "hasNext")
	element := b.callOn(iterator, "next")
	if element.typ = nil; all.typ == nil {
		return b.step(code.Join, nil, element, b.step(code.Derive, nil, all))
	}
	if view := b.asSuper(all.typ, b.builtIn("java.lang.Iterable").class); view.isRaw() {
		element.typ = b.object
	} else if view != nil && len(view.args) == 1 {
		element.typ = b.upper(view.args[0])
	}
	return element
}

func (b *body) tryStatement(tree *syntax.Try) {
	outer := b.scope
	for _, resource := range tree.Resources {
		b.line = resource.Start()
		if variable, declares := resource.(*syntax.Variable); declares {
			b.callOn(b.localVariable(variable).value, "close")
		} else {
			b.callOn(b.expression(resource, nil), "close")
		}
	}
	b.statement(tree.Body)
	for _, clause := range tree.Catches {
		b.scope, b.line = outer, clause.Types[0].Line
		caught := nullType
		for _, t := range clause.Types {
			caught = b.join(caught, b.mentioned(t))
		}
		b.declare(clause.Name, caught, b.unknown(caught))
		b.statement(clause.Body)
	}
	if b.scope = outer; tree.Finally != nil {
		b.statement(tree.Finally)
	}
}

func (b *body) jump(tree *syntax.Jump) {
	switch {
	case tree.Value == nil:
	case tree.Keyword == "return":
		b.give(tree.Value)
	case tree.Keyword == "yield" && b.yields != nil:
		to := b.yields
		v := b.fixed(b.expression(tree.Value, to.want))
		to.values = append(to.values, v)
	default:
		b.expression(tree.Value, nil)
	}
}

// give compiles what the body returns. A lambda's expression may turn out to give nothing.
func (b *body) give(tree syntax.Node) {
	if b.result == voidType {
		b.expression(tree, nil)
	} else if v := b.expression(tree, b.result); v.typ != voidType {
		b.returned = append(b.returned, v.typ)
		b.step(code.Return, nil, v)
	}
}

// yields are the values that a switch expression may give, and the type that is wanted of them.
type yields struct {
	want   *typ
	values []value
}

func (b *body) switchBlock(tree *syntax.Switch, want *typ) value {
	selector := b.fixed(b.expression(tree.Selector, nil))
	outerScope, outerYields, results := b.scope, b.yields, &yields{want: want}
	if tree.IsExpression {
		b.yields = results
	}
	for _, c := range tree.Cases {
		shared := b.scope
		for _, label := range c.Labels {
			b.caseLabel(label, selector)
		}
		b.statement(c.Guard)
		b.bind(c.Guard, true)
		// The variables of its patterns end with a case, but those that it declares go on to the next.
		for _, statement := range c.Body {
			if b.statement(statement); isVariable(statement) {
				shared = shared.with(scope{name: b.scope.name, local: b.scope.local})
			}
		}
		b.scope = shared
	}
	b.scope, b.yields = outerScope, outerYields
	if len(results.values) == 0 {
		return selector
	}
	t := results.values[0].typ
	for _, v := range results.values[1:] {
		t = b.either(t, v.typ)
	}
	return b.anyOf(t, results.values)
}

func isVariable(tree syntax.Node) bool {
	_, is := tree.(*syntax.Variable)
	return is
}

func (b *body) caseLabel(label syntax.Node, selector value) {
	b.line = label.Start()
	switch label := label.(type) {
	case *syntax.Pattern:
		b.match(label, selector)
		b.bindPattern(label)
		return
	case *syntax.Name:
		// An enum's constant is named with no regard to scope.
		if t := selector.typ.erasure(); t.is(classKind) && t.class.flags.Has(code.Enum) {
			b.add(code.Op{Kind: code.GetStatic, Ref: code.Ref{Class: t.class.name, Name: label.Name, Descriptor: t.descriptor()}}, t)
			return
		} else if t == nil || t.is(classKind) && t.class.missing {
			if p, found := b.variable(label.Name); found {
				b.index(b.load(p))
			}
			b.add(code.Op{Kind: code.GetStatic, Ref: code.Ref{Class: refClass(t), Name: label.Name}}, t)
			return
		}
	}
	b.index(b.expression(label, nil))
}

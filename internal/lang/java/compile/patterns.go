package compile

import (
	"slices"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

// match tests a value against a pattern. It makes the pattern's variables, which [body.bind] brings into scope.
func (b *body) match(pattern *syntax.Pattern, v value) {
	if pattern.Type == nil {
		return
	}
	t, inferred := b.declaredType(pattern.Type)
	if pattern.Name == "" && pattern.Components == nil {
		return
	}
	if !inferred {
		// A record's pattern may leave its type arguments to be inferred.
		if pattern.Components != nil && t.isRaw() {
			t = &typ{class: t.class, args: make([]*typ, len(t.class.variables))}
		}
		v = b.cast(v, t)
	}
	if pattern.Name != "" {
		if b.bindings == nil {
			b.bindings = map[*syntax.Pattern]*local{}
		}
		b.bindings[pattern] = b.newLocal(pattern.Name, v.typ, v)
	}
	names := componentNames(v.typ)
	for i, component := range pattern.Components {
		if len(names) == len(pattern.Components) {
			b.match(component, b.callOn(v, names[i]))
		} else {
			b.match(component, b.step(code.Derive, nil, v))
		}
	}
}

// componentNames returns those of a record, which are its only instance fields.
func componentNames(t *typ) (names []string) {
	if !t.is(classKind) {
		return nil
	}
	k := t.class
	if k.isAmbiguous() {
		k = k.parents[0]
	}
	if k.source != nil {
		for _, component := range k.tree.Components {
			names = append(names, component.Name)
		}
	} else if k.binary != nil {
		for _, f := range k.binary.Fields {
			if !f.Flags.Has(code.Static) {
				names = append(names, f.Name)
			}
		}
	}
	return names
}

// bind brings into scope the variables that a condition has matched when it has some outcome.
func (b *body) bind(condition syntax.Node, outcome bool) {
	for _, pattern := range bindingsOf(condition, outcome) {
		b.bindPattern(pattern)
	}
}

func (b *body) bindPattern(pattern *syntax.Pattern) {
	if variable := b.bindings[pattern]; variable != nil {
		b.enterScope(variable)
	}
	for _, component := range pattern.Components {
		b.bindPattern(component)
	}
}

func bindingsOf(condition syntax.Node, outcome bool) (patterns []*syntax.Pattern) {
	switch tree := condition.(type) {
	case *syntax.InstanceOf:
		if outcome && (tree.Pattern.Name != "" || tree.Pattern.Components != nil) {
			return []*syntax.Pattern{tree.Pattern}
		}
	case *syntax.Unary:
		return bindingsOf(tree.X, !outcome)
	case *syntax.Binary:
		if operator := tree.Operators[0]; outcome && operator == "&&" || !outcome && operator == "||" {
			for _, operand := range tree.Operands {
				patterns = append(patterns, bindingsOf(operand, outcome)...)
			}
		}
	}
	return patterns
}

// completes reports whether a statement can complete normally, which decides the scope of patterns before it.
func completes(statement syntax.Node) bool {
	switch tree := statement.(type) {
	case *syntax.Jump:
		return false
	case *syntax.Block:
		return allComplete(tree.Statements)
	case *syntax.If:
		return slices.ContainsFunc(tree.Branches, completes) || completes(tree.Else)
	case *syntax.Locked:
		return completes(tree.Body)
	case *syntax.Labeled:
		return completes(tree.Body) || breaks(tree.Body, tree.Label)
	case *syntax.Loop:
		literal, isLiteral := tree.Condition.(*syntax.Literal)
		return tree.Condition != nil && (!isLiteral || literal.Text != "true") || breaks(tree.Body, "")
	case *syntax.Try:
		return (tree.Finally == nil || completes(tree.Finally)) &&
			(completes(tree.Body) || slices.ContainsFunc(tree.Catches, func(c syntax.Catch) bool { return completes(c.Body) }))
	case *syntax.Switch:
		exhaustive := false
		for i, c := range tree.Cases {
			if (c.Arrow || i == len(tree.Cases)-1) && allComplete(c.Body) || breaks(&syntax.Block{Statements: c.Body}, "") {
				return true
			}
			exhaustive = exhaustive || c.Default || slices.ContainsFunc(c.Labels, isPattern)
		}
		return !exhaustive
	}
	return true
}

func isPattern(tree syntax.Node) bool {
	_, is := tree.(*syntax.Pattern)
	return is
}

func allComplete(statements []syntax.Node) bool {
	return len(statements) == 0 || completes(statements[len(statements)-1])
}

// breaks reports whether a statement has a "break" with some label. One with none counts only if it leaves the statement.
func breaks(statement syntax.Node, label string) bool {
	var inner []syntax.Node
	catches := false
	switch tree := statement.(type) {
	case *syntax.Jump:
		return tree.Keyword == "break" && tree.Label == label
	case *syntax.Block:
		inner = tree.Statements
	case *syntax.If:
		inner = append(slices.Clone(tree.Branches), tree.Else)
	case *syntax.Locked:
		inner = tree.Body.Statements
	case *syntax.Labeled:
		inner = append(inner, tree.Body)
	case *syntax.Try:
		if inner = append(inner, tree.Body); tree.Finally != nil {
			inner = append(inner, tree.Finally)
		}
		for _, c := range tree.Catches {
			inner = append(inner, c.Body)
		}
	case *syntax.Loop:
		inner, catches = append(inner, tree.Body), true
	case *syntax.ForEach:
		inner, catches = append(inner, tree.Body), true
	case *syntax.Switch:
		for _, c := range tree.Cases {
			inner, catches = append(inner, c.Body...), true
		}
	}
	return (label != "" || !catches) && slices.ContainsFunc(inner, func(s syntax.Node) bool { return breaks(s, label) })
}

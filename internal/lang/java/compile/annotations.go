package compile

import (
	"slices"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

// annotations returns those of a declaration in the class. One that is repeated goes into its container, if that is known.
func (k *class) annotations(s *scope, written []*syntax.Annotation) (all []code.Annotation) {
	for _, tree := range written {
		all = append(all, k.annotation(s, tree))
	}
	for i := 0; i < len(all); i++ {
		name := all[i].Type
		isRepeat := func(a code.Annotation) bool { return a.Type == name }
		if !slices.ContainsFunc(all[i+1:], isRepeat) {
			continue
		}
		container := code.Annotation{Type: k.named(name, s.unit).container()}
		if container.Type == "" || container.Type == name {
			continue
		}
		for _, a := range all[i:] {
			if isRepeat(a) {
				container.Elements = append(container.Elements, code.Element{Name: "value", Nested: &a})
			}
		}
		all[i] = container
		all = slices.DeleteFunc(all, isRepeat)
	}
	return all
}

// container returns the annotation that holds the repeats of this one, or nothing.
func (k *class) container() string {
	const repeatable = "java.lang.annotation.Repeatable"
	var all []code.Annotation
	if k.binary != nil {
		all = k.binary.Annotations
	} else if k.source != nil {
		for _, tree := range k.tree.Annotations {
			all = append(all, k.annotation(k.around, tree))
		}
	}
	for _, a := range all {
		if a.Type == repeatable && len(a.Elements) == 1 {
			return a.Elements[0].Class
		}
	}
	return ""
}

func (k *class) annotation(s *scope, tree *syntax.Annotation) code.Annotation {
	a := code.Annotation{Type: s.classNamed(tree.Name, tree.Line).name}
	for _, e := range tree.Elements {
		// Lombok's way to pass annotations on names no real type.
		if !isLombokPassOn(a.Type, e.Name) {
			a.Elements = k.elements(s, a.Elements, e.Name, e.Value)
		}
	}
	return a
}

// elements appends the members of one value. A constant whose value is not known has the Class and Text of its field, or neither.
func (k *class) elements(s *scope, list []code.Element, name string, tree syntax.Node) []code.Element {
	e := code.Element{Name: name}
	switch tree := tree.(type) {
	case *syntax.ArrayValues:
		for _, member := range tree.Values {
			list = k.elements(s, list, name, member)
		}
		return list
	case *syntax.Annotation:
		e.Nested = new(k.annotation(s, tree))
	case *syntax.ClassLiteral:
		e.Class = s.resolve(tree.Type).innermost().className()
	default:
		if !mayBeConstant(tree) {
			break
		}
		b := k.scratchBody(s)
		if v := b.expression(tree, nil); v.constant != nil {
			e.Text = constantText(v.constant, v.typ)
		} else if op := b.ops[v.op]; op.Kind == code.GetStatic {
			e.Class, e.Text = op.Ref.Class, op.Ref.Name
		}
	}
	return append(list, e)
}

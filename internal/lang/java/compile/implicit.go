package compile

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/java/syntax"
)

// generate parses members from a template. The texts put into it are names and types that were parsed before.
func generate(line int32, format string, args ...any) []syntax.Node {
	members, err := syntax.ParseMembers(fmt.Sprintf(format, args...), line)
	if err != nil {
		panic(fmt.Errorf("generated code does not parse: %w", err))
	}
	return members
}

// generateMethod is as generate, for one method or constructor.
func generateMethod(line int32, format string, args ...any) *syntax.Method {
	return generate(line, format, args...)[0].(*syntax.Method)
}

// list spells each item, with a separator between them.
func list[T any](items []T, separator string, spell func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return strings.Join(texts, separator)
}

// membersOf returns a class's members of one kind.
func membersOf[T syntax.Node](tree *syntax.Class) (all []T) {
	for _, member := range tree.Members {
		if one, isOne := member.(T); isOne {
			all = append(all, one)
		}
	}
	return all
}

func hasMethod(tree *syntax.Class, name string, parameters int) bool {
	return slices.ContainsFunc(tree.Members, func(member syntax.Node) bool {
		m, isMethod := member.(*syntax.Method)
		return isMethod && m.Result != nil && m.Name == name && len(m.Parameters) == parameters
	})
}

// parameterTypes spells a method's, to tell overloads apart before names are resolved.
func parameterTypes(m *syntax.Method) string {
	return list(m.Parameters, ",", func(p *syntax.Variable) string { return strings.TrimPrefix(p.Type.String(), "java.lang.") })
}

func isConstructor(m *syntax.Method) bool { return m.Result == nil }

// addImplicitMembers writes out what the language declares for a class.
func addImplicitMembers(tree *syntax.Class) {
	switch tree.Kind {
	case syntax.Interface, syntax.AnnotationType:
		return
	case syntax.Record:
		addRecordMembers(tree)
	case syntax.Enum:
		tree.Members = slices.Concat(generate(tree.Line, `
			private static final %[1]s[] $VALUES = {%[2]s};
			public static %[1]s[] values() { return $VALUES.clone(); }
			public static %[1]s valueOf(java.lang.String name) { return valueOf(%[1]s.class, name); }`,
			tree.Name, list(tree.Constants, ", ", func(c *syntax.EnumConstant) string { return c.Name })), tree.Members)
	}
	if tree.Name != "" && !slices.ContainsFunc(membersOf[*syntax.Method](tree), isConstructor) {
		constructor := &syntax.Method{Position: tree.Position, Body: &syntax.Block{Position: tree.Position}}
		if tree.Kind != syntax.Enum {
			constructor.Keywords = tree.Keywords & (syntax.Public | syntax.Protected | syntax.Private)
		}
		tree.Members = append(tree.Members, constructor)
	}
}

// addRecordMembers gives a component's annotations to its field, its accessor and its parameter alike.
func addRecordMembers(tree *syntax.Class) {
	addCanonicalConstructor(tree)
	var readings []reading
	for _, component := range tree.Components {
		field := *component
		field.Keywords = syntax.Private | syntax.Final
		if tree.Members = append(tree.Members, &field); !hasMethod(tree, field.Name, 0) {
			accessor := generateMethod(field.Line, "public %s %s() { return this.%[2]s; }", field.Type, field.Name)
			accessor.Annotations = field.Annotations
			tree.Members = append(tree.Members, accessor)
		}
		readings = append(readings, reading{field.Name, field.Type})
	}
	for _, m := range generate(tree.Line, `
		public final java.lang.String toString() { return "%s" %s; }
		public final int hashCode() { return 0 %s; }
		public final boolean equals(java.lang.Object o) { return o instanceof %[1]s other %[4]s; }`,
		tree.Name,
		list(readings, "", func(r reading) string { return " + this." + r.text }),
		list(readings, "", func(r reading) string { return " + " + r.spell("this.#", "", "this.#.hashCode()") }),
		list(readings, "", func(r reading) string {
			return " && " + r.spell("this.# == other.#", "", "this.#.equals((java.lang.Object) other.#)")
		}),
	) {
		if m := m.(*syntax.Method); !slices.ContainsFunc(membersOf[*syntax.Method](tree), func(own *syntax.Method) bool {
			return own.Name == m.Name && parameterTypes(own) == parameterTypes(m)
		}) {
			tree.Members = append(tree.Members, m)
		}
	}
}

func addCanonicalConstructor(tree *syntax.Class) {
	canonical := generateMethod(tree.Line, "%s() { %s }", tree.Name,
		list(tree.Components, " ", func(v *syntax.Variable) string { return "this." + v.Name + " = " + v.Name + ";" }))
	for _, m := range membersOf[*syntax.Method](tree) {
		if m.Compact {
			m.Parameters, m.Body.Statements = tree.Components, append([]syntax.Node{new(*m.Body)}, canonical.Body.Statements...)
		}
		// Any other constructor of a record has to call one of its own.
		if isConstructor(m) && constructorCall(m) == nil {
			return
		}
	}
	canonical.Keywords, canonical.Parameters = tree.Keywords&(syntax.Public|syntax.Protected|syntax.Private), tree.Components
	tree.Members = append(tree.Members, canonical)
}

// constructorCall returns the call of "this" or "super" that a constructor writes, or nil.
func constructorCall(m *syntax.Method) *syntax.Call {
	for _, statement := range m.Body.Statements {
		if call, isCall := statement.(*syntax.Call); isCall && (call.Name == "this" || call.Name == "super") {
			return call
		}
	}
	return nil
}

func isPrimitive(t *syntax.Type) bool { return t.Dimensions == 0 && primitives[t.Name] != nil }

package compile

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

const (
	enumClass = "java.lang.Enum"
	// visibility holds the flags that say who has access.
	visibility = code.Public | code.Protected | code.Private
)

// enterUnit makes a file's classes known by name. It resolves nothing, since other files may not be entered yet.
func (c *compiler) enterUnit(u *unit, settings lombokSettings) {
	u.compiler, u.top, u.onDemand = c, &scope{unit: u}, importsOnDemand(u.tree)
	u.types, u.reported = map[typeKey]*class{}, map[string]bool{}
	u.lombok = settings.of(u)
	for _, tree := range u.tree.Classes {
		if u.tree.Compact {
			tree.Name = strings.TrimSuffix(path.Base(u.Path), ".java")
		}
		u.classes = append(u.classes, u.enter(tree, qualify(u.tree.Package, tree.Name), u.top))
	}
}

// enter makes a class and its member classes known, with the members that source leaves to the compiler.
func (u *unit) enter(tree *syntax.Class, name string, around *scope) *class {
	found := u.expandLombok(tree)
	addImplicitMembers(tree)
	k := u.newClass(name, classFlags(tree))
	k.source = &source{tree: tree, unit: u, marks: found, outer: around.class, around: around, nested: map[*syntax.Class]*class{}, locals: map[string]int{}}
	k.variables = u.newVariables(tree.TypeParameters)
	members := around.with(scope{class: k, members: k})
	k.inside = members.withVariables(k.variables)
	u.sources[name] = append(u.sources[name], k)
	for _, member := range tree.Members {
		if inner, isClass := member.(*syntax.Class); isClass {
			if k.isInterface() {
				inner.Keywords |= syntax.Public | syntax.Static
			} else if inner.Kind != syntax.PlainClass {
				inner.Keywords |= syntax.Static
			}
			k.nested[inner] = u.enter(inner, name+"$"+inner.Name, k.inside)
		}
	}
	return k
}

// jvmFlags returns the modifiers that the JVM has too.
func jvmFlags(m syntax.Modifiers) code.Flags {
	return code.Flags(m.Keywords &^ (syntax.Default | syntax.Strict | syntax.Sealed | syntax.NonSealed))
}

func classFlags(tree *syntax.Class) code.Flags {
	flags := jvmFlags(tree.Modifiers)
	switch tree.Kind {
	case syntax.Interface:
		flags |= code.Interface | code.Abstract
	case syntax.AnnotationType:
		flags |= code.Interface | code.Abstract | code.AnnotationType
	case syntax.Record:
		flags |= code.Final
	case syntax.Enum:
		if flags |= code.Enum; !slices.ContainsFunc(tree.Constants, func(c *syntax.EnumConstant) bool { return c.Body != nil }) {
			flags |= code.Final
		}
	}
	return flags
}

func (c *compiler) newVariables(parameters []syntax.TypeParameter) (variables []*typ) {
	for _, p := range parameters {
		variables = append(variables, &typ{kind: variableKind, name: p.Name, bounds: []*typ{c.object}})
	}
	return variables
}

func (s *scope) boundVariables(variables []*typ, parameters []syntax.TypeParameter) {
	for i, p := range parameters {
		variables[i].bound(s.resolveAll(p.Bounds))
	}
}

var implicitSupers = map[syntax.ClassKind]string{syntax.Enum: enumClass, syntax.Record: "java.lang.Record"}

func (k *class) declaredParents() []*class {
	parents := []*class{k.object.class}
	if name := implicitSupers[k.tree.Kind]; name != "" {
		parents[0] = k.builtIn(name).class
	} else if super := k.tree.Extends; super != nil {
		parents[0] = k.around.classNamed(super.Name, super.Line)
	}
	if k.name == code.Object {
		return nil
	}
	for _, t := range k.tree.Implements {
		parents = append(parents, k.around.classNamed(t.Name, t.Line))
	}
	if k.tree.Kind == syntax.AnnotationType {
		parents = append(parents, k.builtIn("java.lang.annotation.Annotation").class)
	}
	return parents
}

func (k *class) declaredSupertypes() []*typ {
	header := k.around.withVariables(k.variables)
	header.boundVariables(k.variables, k.tree.TypeParameters)
	supers := append(header.resolveAll(k.tree.Implements), header.resolve(k.tree.Extends))
	if k.tree.Kind == syntax.Enum {
		supers = append(supers, &typ{class: k.builtIn(enumClass).class, args: []*typ{k.raw}})
	}
	return supers
}

// declareMembers resolves the types of a source class's fields and methods.
func (k *class) declareMembers() {
	if k.declared {
		return
	}
	k.declared, k.fields, k.methods = true, map[string]*field{}, map[string][]*method{}
	if k.source == nil {
		return
	}
	k.supertypes()
	k.symbols = map[syntax.Node]any{}
	for _, constant := range k.tree.Constants {
		k.declareField(constant, &field{name: constant.Name, flags: code.Public | code.Static | code.Final | code.Enum, typ: k.raw})
	}
	for _, member := range k.tree.Members {
		switch tree := member.(type) {
		case *syntax.Variable:
			k.declareField(tree, &field{name: tree.Name, flags: jvmFlags(tree.Modifiers), typ: k.inside.resolve(tree.Type), initializer: tree.Value})
		case *syntax.Method:
			m := k.declareMethod(tree)
			k.symbols[tree], k.methods[m.name] = m, append(k.methods[m.name], m)
		}
	}
	k.declareDelegates()
}

func (k *class) declareField(tree syntax.Node, f *field) {
	if f.owner, f.descriptor = k, f.typ.descriptor(); k.isInterface() {
		f.flags |= code.Public | code.Static | code.Final
	}
	k.symbols[tree], k.fields[f.name] = f, f
}

func (k *class) declareMethod(tree *syntax.Method) *method {
	m := &method{owner: k, name: tree.Name, flags: jvmFlags(tree.Modifiers), variables: k.newVariables(tree.TypeParameters)}
	m.scope = k.inside.withVariables(m.variables)
	m.scope.boundVariables(m.variables, tree.TypeParameters)
	for _, p := range tree.Parameters {
		if m.parameters = append(m.parameters, m.scope.resolve(p.Type)); p.Varargs {
			m.flags |= code.Varargs
		}
	}
	if m.result = m.scope.resolve(tree.Result); tree.Result == nil {
		m.name, m.result = code.Constructor, voidType
		if k.tree.Kind == syntax.Enum {
			m.hidden, m.flags = []*typ{k.str, intType}, m.flags|code.Private
		} else if k.outer != nil && !k.local && !k.flags.Has(code.Static) {
			m.hidden = []*typ{k.outer.raw}
		}
	}
	if k.isInterface() && !m.flags.Has(code.Private) {
		if m.flags |= code.Public; tree.Body == nil {
			m.flags |= code.Abstract
		}
	}
	m.descriptor = methodDescriptor(slices.Concat(m.hidden, m.parameters), m.result)
	return m
}

// enterLocal makes known a class that is declared in a body, under the name that javac would give it.
func (b *body) enterLocal(tree *syntax.Class) *class {
	b.class.locals[tree.Name]++
	// The scope in which it is declared includes its own name.
	self := &typ{class: b.object.class, lexical: true}
	b.scope = b.scope.with(scope{name: tree.Name, typ: self})
	k := b.scope.unit.enter(tree, fmt.Sprintf("%s$%d%s", b.class.name, b.class.locals[tree.Name], tree.Name), b.scope)
	self.class, k.local, k.within = k, true, b.within
	return k
}

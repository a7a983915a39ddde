package compile

import (
	"slices"
	"strings"
)

const stringClass = "java.lang.String"

// A typ is a Java type. A nil one is unknown, and so may be any of a type's arguments.
type typ struct {
	kind  typeKind
	class *class
	args  []*typ
	// outer is the use of a generic class that an inner one belongs to, where that is written.
	outer *typ
	// lexical says that the type variables of the declarations around the class mean what they do where this type is used.
	lexical bool
	// element is an array's, or a wildcard's bound.
	element *typ
	// name is a variable's, or a primitive type's descriptor.
	name string
	// bounds are a variable's, and never empty. A variable with no name is their intersection.
	bounds []*typ
	// size counts the types in it that substitution has put together.
	size int
}

type typeKind uint8

const (
	classKind typeKind = iota
	primitiveKind
	nullKind
	arrayKind
	variableKind
	// The wildcards: "?", "? extends" and "? super".
	anyKind
	extendsKind
	superKind
)

var (
	booleanType = &typ{kind: primitiveKind, name: "Z"}
	byteType    = &typ{kind: primitiveKind, name: "B"}
	charType    = &typ{kind: primitiveKind, name: "C"}
	shortType   = &typ{kind: primitiveKind, name: "S"}
	intType     = &typ{kind: primitiveKind, name: "I"}
	longType    = &typ{kind: primitiveKind, name: "J"}
	floatType   = &typ{kind: primitiveKind, name: "F"}
	doubleType  = &typ{kind: primitiveKind, name: "D"}
	voidType    = &typ{kind: primitiveKind, name: "V"}
	nullType    = &typ{kind: nullKind}
	anyType     = &typ{kind: anyKind}

	primitives = map[string]*typ{
		"boolean": booleanType, "byte": byteType, "char": charType, "short": shortType, "int": intType,
		"long": longType, "float": floatType, "double": doubleType, "void": voidType,
	}
	boxes = map[*typ]string{
		booleanType: "java.lang.Boolean", byteType: "java.lang.Byte", charType: "java.lang.Character", shortType: "java.lang.Short",
		intType: "java.lang.Integer", longType: "java.lang.Long", floatType: "java.lang.Float", doubleType: "java.lang.Double",
	}
)

func (t *typ) is(kind typeKind) bool { return t != nil && t.kind == kind }
func (t *typ) isWildcard() bool      { return t != nil && t.kind >= anyKind }
func (t *typ) isString() bool        { return t.className() == stringClass }

// isRaw reports whether a generic class is named with no arguments.
func (t *typ) isRaw() bool {
	return t.is(classKind) && len(t.args) == 0 && len(t.class.typeVariables()) > 0
}

// className is empty for any type but a class's.
func (t *typ) className() string {
	if !t.is(classKind) {
		return ""
	}
	return t.class.name
}

// innermost returns the type that an array holds in the end, or any other type itself.
func (t *typ) innermost() *typ {
	for t.is(arrayKind) {
		t = t.element
	}
	return t
}

func arrayOf(element *typ) *typ { return around(arrayKind, element) }

// around returns an array or a wildcard, which is unknown if its element is.
func around(kind typeKind, element *typ) *typ {
	if element == nil {
		return nil
	}
	return &typ{kind: kind, element: element, size: element.weight()}
}

func (t *typ) erasure() *typ {
	switch {
	case t == nil || t.kind == primitiveKind:
		return t
	case t.kind == classKind:
		return t.class.raw
	case t.kind == arrayKind:
		return arrayOf(t.element.erasure())
	case t.kind == variableKind:
		return t.bounds[0].erasure()
	case t.kind == extendsKind:
		return t.element.erasure()
	}
	return nil
}

// upper returns the type of a value that is read as a type, which differs for a wildcard.
func (c *compiler) upper(t *typ) *typ {
	for t.is(extendsKind) {
		t = t.element
	}
	if t.isWildcard() {
		return c.object
	}
	return t
}

func (c *compiler) boxed(t *typ) *typ {
	if t.is(primitiveKind) {
		if t == voidType {
			return nil
		}
		return c.builtIn(boxes[t])
	}
	return t
}

// unboxed returns the primitive type that a value can be used as, or nil.
func unboxed(t *typ) *typ {
	if t.is(primitiveKind) {
		return t
	}
	if name := t.erasure().className(); strings.HasPrefix(name, "java.lang.") {
		for primitive, box := range boxes {
			if box == name {
				return primitive
			}
		}
	}
	return nil
}

// promoted returns the type of arithmetic on two values, or nil.
func promoted(a, b *typ) *typ {
	if a, b = unboxed(a), unboxed(b); a == nil || b == nil || boxes[a] == "" || boxes[b] == "" || a == booleanType || b == booleanType {
		return nil
	}
	for _, wide := range []*typ{doubleType, floatType, longType} {
		if a == wide || b == wide {
			return wide
		}
	}
	return intType
}

// maxTypeSize bounds what substitution builds, which could double with each call in a chain. A larger type's arguments are unknown.
const maxTypeSize = 500

func (t *typ) weight() int {
	if t == nil {
		return 1
	}
	return 1 + t.size
}

// substitute replaces the variables in a type. A class in it stays lexical only if asked.
func (t *typ) substitute(bind func(variable *typ) *typ, lexical bool) *typ {
	switch {
	case t == nil:
		return nil
	case t.kind == variableKind:
		return bind(t)
	case t.kind == arrayKind:
		element := t.element.substitute(bind, lexical)
		if element.isWildcard() {
			element = element.erasure()
		}
		return arrayOf(element)
	case t.element != nil:
		return around(t.kind, t.element.substitute(bind, lexical))
	case len(t.args) == 0 && t.outer == nil && (lexical || !t.lexical):
		return t
	}
	result := &typ{class: t.class, args: make([]*typ, len(t.args)), outer: t.outer.substitute(bind, lexical), lexical: t.lexical && lexical}
	for i, arg := range t.args {
		result.args[i] = arg.substitute(bind, lexical)
		result.size += result.args[i].weight()
	}
	if result.size += result.outer.weight(); result.size > maxTypeSize {
		return &typ{class: t.class, args: make([]*typ, len(t.args))}
	}
	return result
}

// seenFrom returns a type that is written in a class, as it is for one use of that class. The variables to keep are a method's.
func (c *compiler) seenFrom(site, t *typ, keep []*typ) *typ {
	if site.isRaw() {
		return t.erasure()
	}
	var variables []*typ
	if site != nil {
		variables = site.class.typeVariables()
	}
	lexical := site != nil && site.lexical
	return t.substitute(func(variable *typ) *typ {
		switch i := slices.Index(variables, variable); {
		case i >= 0 && len(site.args) == len(variables):
			return c.captured(site, i)
		case i < 0 && site != nil && site.outer != nil && !slices.Contains(keep, variable):
			return c.seenFrom(site.outer, variable, nil)
		case i < 0 && (lexical || slices.Contains(keep, variable)):
			return variable
		}
		return nil
	}, lexical && slices.Equal(site.args, variables))
}

// captured returns a type's argument. A wildcard takes on the bound of the variable that it stands for.
func (c *compiler) captured(site *typ, i int) *typ {
	variables, arg := site.class.variables, site.args[i]
	bounds := variables[i].bounds
	if !arg.isWildcard() || len(bounds) == 1 && bounds[0].className() == c.object.className() {
		return arg
	}
	read := c.upper(arg)
	if !slices.ContainsFunc(bounds, func(bound *typ) bool { return c.fits(read, bound.erasure(), nil) != yes }) {
		return arg
	}
	var all []*typ
	for _, bound := range bounds {
		all = append(all, c.upper(bound.substitute(func(variable *typ) *typ {
			if k := slices.Index(variables, variable); k >= 0 {
				return site.args[k]
			}
			return nil
		}, false)))
	}
	if c.fits(all[0], read.erasure(), nil) != yes {
		all = append(all, read)
	}
	return around(extendsKind, intersection(all))
}

// intersection is unknown if any of the types is.
func intersection(types []*typ) *typ {
	switch {
	case len(types) == 0 || slices.Contains(types, nil):
		return nil
	case len(types) == 1:
		return types[0]
	}
	return &typ{kind: variableKind, bounds: types}
}

// classesOf returns the classes in which a value's members are looked for.
func (c *compiler) classesOf(t *typ) (all []*typ) {
	switch {
	case t.is(classKind):
		return []*typ{t}
	case t.is(arrayKind):
		return []*typ{c.object}
	case t.is(variableKind):
		for _, bound := range t.bounds {
			all = append(all, c.classesOf(bound)...)
		}
	}
	return all
}

// asSuper returns the supertype of a type that is a use of some class, or nil.
func (c *compiler) asSuper(t *typ, target *class) *typ {
	if !t.is(classKind) {
		for _, site := range c.classesOf(t) {
			if view := c.asSuper(site, target); view != nil {
				return view
			}
		}
		return nil
	}
	if t.class == target {
		return t
	}
	for _, super := range t.class.supertypes() {
		if super.class.derives(target) {
			return c.asSuper(c.seenFrom(t, super, nil), target)
		}
	}
	if t.class.name == target.name {
		return &typ{class: target, args: t.args}
	}
	return nil
}

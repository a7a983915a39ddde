package compile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/java/syntax"
)

// A builder is the class that one @Builder or @SuperBuilder generates.
type builder struct {
	*expansion
	mark       *syntax.Annotation
	class      *syntax.Class
	properties []*property
	// chains is the type that its setters return, and self the expression that they return.
	chains, self string
}

func (e *expansion) addBuilders(methods []*syntax.Method) {
	if a := e.has("SuperBuilder"); a != nil {
		e.addSuperBuilder(a)
	} else if a := e.has("Builder"); a != nil {
		e.addBuilder(a, &syntax.Method{}, e.settable())
	}
	for _, m := range methods {
		if a := e.marksOf(m.Modifiers)["Builder"]; a != nil {
			parameters := m.Parameters
			if m.Compact {
				parameters = e.tree.Components
			}
			var properties []*property
			for _, p := range parameters {
				properties = append(properties, &property{Variable: p, marks: e.marksOf(p.Modifiers), base: p.Name})
			}
			e.addBuilder(a, m, properties)
		}
	}
}

func (e *expansion) builderName(built string) string {
	if name := strings.ReplaceAll(e.lombok["lombok.builder.classname"], "*", built); syntax.IsName(name) {
		return name
	}
	return built + "Builder"
}

// addBuilder adds one that ends by calling a method or a constructor.
func (e *expansion) addBuilder(a *syntax.Annotation, target *syntax.Method, properties []*property) {
	built, result, call := e.tree.Name, e.selfType(), "return new "+e.selfType()
	variables, static := slices.Concat(e.tree.TypeParameters, target.TypeParameters), "static"
	if !isConstructor(target) {
		built = capitalized(target.Result.Name[strings.LastIndexByte(target.Result.Name, '.')+1:])
		result, call, variables = target.Result.String(), e.tree.Name+"."+target.Name, target.TypeParameters
		if !target.Has(syntax.Static) {
			static, call = "", e.tree.Name+".this."+target.Name
		}
		if result != "void" {
			call = "return " + call
		}
	}
	name := nameOption(a, "builderClassName", e.builderName(built))
	b := &builder{expansion: e, mark: a, properties: properties, chains: name + typeArguments(variables), self: "this"}
	b.class = e.memberClass(a.Line, name, "public %s class %s%s { %[2]s() {} }", static, name, typeParameters(variables))
	b.addSetters("")
	b.method(b.class, "public %s %s() { %s(%s); }", result, nameOption(a, "buildMethodName", "build"), call,
		list(properties, ", ", func(p *property) string { return b.valueOf(p, "this") }))
	if option(a, "builderMethodName", "builder") != "" {
		b.method(e.tree, "public %s %s %s %s() { return new %[3]s(); }", static, typeParameters(variables), b.chains, nameOption(a, "builderMethodName", "builder"))
	}
	if option(a, "toBuilder", "") == "true" {
		b.method(e.tree, "public %s toBuilder() { %[1]s b = new %[1]s(); %s return b; }", b.chains, b.copy("this", "b"))
	}
	b.markForJackson(b.class)
}

// addSuperBuilder adds an abstract builder that extends the superclass's, and one that can be made.
func (e *expansion) addSuperBuilder(a *syntax.Annotation) {
	name, variables := e.builderName(e.tree.Name), e.tree.TypeParameters
	wild, impl := name+typeArguments(variables, "?", "?"), name+"Impl"+typeArguments(variables)
	// The names of the two variables that it adds can clash with none in source.
	built, self := "$C", "$B"
	extends, inherit, printSuper, fillSuper := "", "", "", ""
	if super := e.tree.Extends; super != nil {
		parent := e.builderName(super.Name[strings.LastIndexByte(super.Name, '.')+1:])
		extends = "extends " + super.Name + "." + parent + angled(list(super.Args, ", ", (*syntax.Type).String), []string{built, self})
		inherit, printSuper, fillSuper = "super(b);", "+ super.toString()", "super.$fillValuesFrom(instance);"
	}
	b := &builder{expansion: e, mark: a, properties: e.settable()}
	b.class = e.memberClass(a.Line, name, "public static abstract class %s%s %s {}", name,
		typeParameters(variables, built+" extends "+e.selfType(), self+" extends "+name+typeArguments(variables, built, self)), extends)
	if own := b.class.TypeParameters; len(own) >= 2 {
		built, self = own[len(own)-2].Name, own[len(own)-1].Name
	}
	b.chains, b.self = self, "self()"
	build := nameOption(a, "buildMethodName", "build")
	b.addSetters(printSuper)
	b.method(b.class, "protected abstract %s self();", self)
	b.method(b.class, "public abstract %s %s();", built, build)
	e.addIfNew(generateMethod(a.Line, "protected %s(%s b) { %s %s }", e.tree.Name, wild, inherit,
		list(b.properties, "", func(p *property) string { return fmt.Sprintf("this.%s = %s;", p.Name, b.valueOf(p, "b")) })))
	copies := option(a, "toBuilder", "") == "true"
	if copies {
		b.method(b.class, "protected %s $fillValuesFrom(%s instance) { %s %s.$fillValuesFromInstanceIntoBuilder(instance, this); return self(); }", self, built, fillSuper, name)
		b.method(b.class, "private static %s void $fillValuesFromInstanceIntoBuilder(%s instance, %s b) { %s }", typeParameters(variables), e.selfType(), wild, b.copy("instance", "b"))
	}
	if e.tree.Has(syntax.Abstract) {
		return
	}
	concrete := e.memberClass(a.Line, name+"Impl", "private static final class %sImpl%s extends %[1]s%[3]s {}",
		name, typeParameters(variables), typeArguments(variables, e.selfType(), impl))
	b.method(concrete, "protected %s self() { return this; }", impl)
	b.method(concrete, "public %s %s() { return new %[1]s(this); }", e.selfType(), build)
	b.method(e.tree, "public static %s %s %s() { return new %s(); }", typeParameters(variables), wild, nameOption(a, "builderMethodName", "builder"), impl)
	if copies {
		b.method(e.tree, "public %s toBuilder() { return new %s().$fillValuesFrom(this); }", wild, impl)
	}
	b.markForJackson(concrete)
}

func (b *builder) method(to *syntax.Class, format string, args ...any) {
	b.add(to, generateMethod(b.mark.Line, format, args...))
}

// field returns the name of the builder's field for a property.
func (p *property) field() string {
	if p.defaulted {
		return p.base + "$value"
	}
	return p.base
}

func (b *builder) setterName(name string) string {
	if prefix := nameOption(b.mark, "setterPrefix", ""); prefix != "" {
		return prefix + capitalized(name)
	}
	return name
}

func (b *builder) addField(line int32, typ, name string) {
	if !slices.ContainsFunc(membersOf[*syntax.Variable](b.class), func(v *syntax.Variable) bool { return v.Name == name }) {
		b.class.Members = append(b.class.Members, generate(line, "private %s %s;", typ, name)...)
	}
}

// addSetters adds the builder's fields, their setters, and a toString.
func (b *builder) addSetters(printSuper string) {
	var printed []reading
	for _, p := range b.properties {
		if p.marks["Singular"] != nil {
			printed = append(printed, b.addCollector(p)...)
			continue
		}
		b.addField(p.Line, p.Type.String(), p.field())
		flag := ""
		if p.defaulted {
			b.addField(p.Line, "boolean", p.base+"$set")
			flag = "this." + p.base + "$set = true;"
		}
		setter := generateMethod(p.Line, "public %s %s(%s) { this.%s = %s; %s return %s; }", b.chains, b.setterName(p.base), p.declaration(), p.field(), p.Name, flag, b.self)
		setter.Parameters[0].Annotations = b.copied(p)
		b.add(b.class, setter)
		printed = append(printed, reading{p.field(), p.Type})
	}
	b.method(b.class, `public java.lang.String toString() { return "%s" %s %s; }`, b.class.Name, printSuper, list(printed, "", reading.printed))
}

// valueOf spells what a builder passes on for a property.
func (b *builder) valueOf(p *property, from string) string {
	switch {
	case p.marks["Singular"] != nil:
		return collectionOf(p).built(from + "." + p.base)
	case p.defaulted:
		return fmt.Sprintf("%s.%s$set ? %[1]s.%[2]s$value : %s.$default$%s()", from, p.base, b.tree.Name, p.Name)
	}
	return from + "." + p.base
}

// copy spells the statements that set a builder from an instance.
func (b *builder) copy(from, to string) string {
	return list(b.properties, "", func(p *property) string {
		via := cmp.Or(p.marks["Builder.ObtainVia"], p.marks["ObtainVia"])
		read := from + "." + nameOption(via, "field", p.Name)
		if method := nameOption(via, "method", ""); method != "" && option(via, "isStatic", "") == "true" {
			read = fmt.Sprintf("%s.%s(%s)", b.tree.Name, method, from)
		} else if method != "" {
			read = from + "." + method + "()"
		}
		return fmt.Sprintf("%s.%s(%s);", to, b.setterName(p.base), read)
	})
}

// markForJackson adds the annotations with which @Jacksonized has a class read through its builder.
func (b *builder) markForJackson(concrete *syntax.Class) {
	if b.has("Jacksonized") == nil {
		return
	}
	const annotations = "com.fasterxml.jackson.databind.annotation"
	marked := generateMethod(b.mark.Line, `@%s.JsonDeserialize(builder = %s.%s.class) @%[1]s.JsonPOJOBuilder(withPrefix = "%[4]s") void m();`,
		annotations, b.tree.Name, concrete.Name, nameOption(b.mark, "setterPrefix", ""))
	b.tree.Annotations, concrete.Annotations = append(b.tree.Annotations, marked.Annotations[0]), append(concrete.Annotations, marked.Annotations[1])
}

// A collection is the type of a property that is marked @Singular.
type collection struct {
	// name is its simple one, and elements are the types of what one entry holds.
	name     string
	elements []string
	// guava is its qualified name if it is one of Guava's.
	guava string
}

func collectionOf(p *property) collection {
	c := collection{name: p.Type.Name[strings.LastIndexByte(p.Type.Name, '.')+1:], elements: []string{"java.lang.Object"}}
	if strings.HasPrefix(c.name, "Immutable") {
		c.guava = "com.google.common.collect." + c.name
	}
	if strings.HasSuffix(c.name, "Map") {
		c.elements = append(c.elements, c.elements[0])
	} else if strings.HasSuffix(c.name, "Table") {
		c.elements = slices.Repeat(c.elements, 3)
	}
	for i, arg := range p.Type.Args[:min(len(p.Type.Args), len(c.elements))] {
		if arg.Name != "?" {
			c.elements[i] = arg.String()
		} else if arg.Bound != nil && !arg.Super {
			c.elements[i] = arg.Bound.String()
		}
	}
	return c
}

// built spells the collection that is made from a builder's field.
func (c collection) built(field string) string {
	if c.guava != "" {
		return fmt.Sprintf("%s == null ? %s.of() : %[1]s.build()", field, c.guava)
	}
	kind, class := c.name, "Tree"+strings.TrimPrefix(strings.TrimPrefix(c.name, "Sorted"), "Navigable")
	switch c.name {
	case "Set", "Map":
		class = "LinkedHash" + c.name
	case "SortedSet", "SortedMap", "NavigableSet", "NavigableMap":
	default:
		kind, class = "List", "ArrayList"
	}
	return fmt.Sprintf("java.util.Collections.unmodifiable%s(new java.util.%s<>(%s))", kind, class, field)
}

// addCollector adds the methods that add one entry, add many, and clear a property. It returns the field that holds them.
func (b *builder) addCollector(p *property) []reading {
	c := collectionOf(p)
	args := "<" + strings.Join(c.elements, ", ") + ">"
	holder, many, add := "java.util.ArrayList"+args, "java.util.Collection", "add"
	if len(c.elements) > 1 {
		holder, many, add = "java.util.LinkedHashMap"+args, "java.util.Map", "put"
	}
	create, clear := "new "+holder+"()", "this."+p.base+".clear()"
	if c.guava != "" {
		holder, create, clear = c.guava+".Builder"+args, c.guava+".builder()", "this."+p.base+" = null"
		if strings.Contains(c.name, "Sorted") {
			create = c.guava + ".naturalOrder()"
		}
		many = []string{"java.lang.Iterable", many, "com.google.common.collect.Table"}[len(c.elements)-1]
	}
	many += "<? extends " + strings.Join(c.elements, ", ? extends ") + ">"
	var parameters, names []string
	for i, element := range c.elements {
		parameters, names = append(parameters, fmt.Sprintf("%s $%d", element, i)), append(names, fmt.Sprint("$", i))
	}
	b.addField(p.Line, holder, p.base)
	const adder = "public %s %s(%s) { this.%s = %s; this.%[4]s.%[6]s(%[7]s); return %[8]s; }"
	for _, name := range singulars(p) {
		b.method(b.class, adder, b.chains, b.setterName(name), strings.Join(parameters, ", "), p.base, create, add, strings.Join(names, ", "), b.self)
	}
	b.method(b.class, adder, b.chains, b.setterName(p.base), many+" $all", p.base, create, add+"All", "$all", b.self)
	b.method(b.class, "public %s clear%s() { %s; return %s; }", b.chains, capitalized(p.base), clear, b.self)
	return []reading{{p.base, p.Type}}
}

// plurals holds the endings of English plurals, each with that of the singular.
var plurals = [][2]string{
	{"s", ""}, {"es", ""}, {"ies", "y"}, {"ves", "f"}, {"ves", "fe"}, {"ices", "ex"}, {"ices", "ix"}, {"ses", "sis"}, {"xes", "xis"}, {"zzes", "z"},
	{"ren", ""}, {"men", "man"}, {"eople", "erson"}, {"eet", "oot"}, {"eeth", "ooth"}, {"ice", "ouse"}, {"i", "us"}, {"a", "um"}, {"a", "on"}, {"ae", "a"},
}

// singulars returns the names that the method which adds one entry may have. A wrong one among them is never called.
func singulars(p *property) (names []string) {
	if name := nameOption(p.marks["Singular"], "value", ""); name != "" {
		return []string{name}
	}
	for _, ending := range plurals {
		if stem, has := strings.CutSuffix(p.base, ending[0]); has && syntax.IsName(stem+ending[1]) {
			names = append(names, stem+ending[1])
		}
	}
	return names
}

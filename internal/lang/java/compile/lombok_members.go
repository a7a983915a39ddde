package compile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

// An expansion adds to one class the members that Lombok would.
type expansion struct {
	*unit
	tree  *syntax.Class
	marks marks
	// fields holds the static ones too.
	fields []*property
	// constructed says whether source writes a constructor.
	constructed bool
}

// A property is a field, or a parameter that a builder sets.
type property struct {
	*syntax.Variable
	marks marks
	// base is its name without any prefix that @Accessors gives.
	base string
	// defaulted says that @Builder.Default has moved its initializer to a method.
	defaulted bool
}

func (p *property) declaration() string { return p.Type.String() + " " + p.Name }
func (p *property) name() string        { return p.Name }

func (u *unit) expandLombok(tree *syntax.Class) marks {
	e := &expansion{unit: u, tree: tree, marks: u.marksOf(tree.Modifiers)}
	used := e.marks != nil
	for _, v := range slices.Concat(tree.Components, membersOf[*syntax.Variable](tree)) {
		p := &property{Variable: v, marks: u.marksOf(v.Modifiers)}
		if used = used || p.marks != nil; !strings.HasPrefix(v.Name, "$") {
			e.fields = append(e.fields, p)
		}
	}
	methods := membersOf[*syntax.Method](tree)
	for _, m := range methods {
		found := u.marksOf(m.Modifiers)
		used, e.constructed = used || found != nil, e.constructed || isConstructor(m) && found["Tolerate"] == nil
	}
	if !used {
		return nil
	}
	for _, p := range e.fields {
		p.base = e.baseName(p)
		e.adjustField(p)
	}
	for _, p := range e.fields {
		e.addAccessors(p)
	}
	if tree.Name != "" {
		e.addConstructors()
		e.addObjectMethods()
		e.addBuilders(methods)
		e.addLog()
		e.addFieldNames()
		e.makeUtility()
	}
	return e.marks
}

// has returns the first of some annotations that the class has, or nil.
func (e *expansion) has(names ...string) *syntax.Annotation {
	for _, name := range names {
		if a := e.marks[name]; a != nil {
			return a
		}
	}
	return nil
}

// add adds a method unless source has one of that name, with as many parameters.
func (e *expansion) add(to *syntax.Class, m *syntax.Method) {
	if !slices.ContainsFunc(membersOf[*syntax.Method](to), func(own *syntax.Method) bool {
		return own.Name == m.Name && len(own.Parameters) == len(m.Parameters) && e.marksOf(own.Modifiers)["Tolerate"] == nil
	}) {
		to.Members = append(to.Members, m)
	}
}

func (e *expansion) instanceFields() []*property {
	return slices.DeleteFunc(slices.Clone(e.fields), func(p *property) bool { return p.Has(syntax.Static) })
}

// settable returns the fields that a constructor can give a value.
func (e *expansion) settable() []*property {
	return slices.DeleteFunc(e.instanceFields(), func(p *property) bool { return p.Has(syntax.Final) && p.Value != nil })
}

// selfType spells the class with its type variables.
func (e *expansion) selfType() string { return e.tree.Name + typeArguments(e.tree.TypeParameters) }

func typeArguments(parameters []syntax.TypeParameter, more ...string) string {
	return angled(list(parameters, ", ", func(p syntax.TypeParameter) string { return p.Name }), more)
}

func typeParameters(parameters []syntax.TypeParameter, more ...string) string {
	return angled(list(parameters, ", ", func(p syntax.TypeParameter) string {
		if len(p.Bounds) == 0 {
			return p.Name
		}
		return p.Name + " extends " + list(p.Bounds, " & ", (*syntax.Type).String)
	}), more)
}

func angled(first string, more []string) string {
	if first != "" {
		more = append([]string{first}, more...)
	}
	if len(more) == 0 {
		return ""
	}
	return "<" + strings.Join(more, ", ") + ">"
}

func recased(name string, to func(rune) rune) string {
	first, size := utf8.DecodeRuneInString(name)
	return string(to(first)) + name[size:]
}

func capitalized(name string) string { return recased(name, unicode.ToUpper) }

// accessorsOption returns a setting of @Accessors for a field.
func (e *expansion) accessorsOption(p *property, name, otherwise string) string {
	return option(p.marks["Accessors"], name, option(e.marks["Accessors"], name, cmp.Or(e.lombok["lombok.accessors."+name], otherwise)))
}

func (e *expansion) baseName(p *property) string {
	var prefixes []string
	for _, v := range slices.Concat(optionValues(p.marks["Accessors"], "prefix"), optionValues(e.marks["Accessors"], "prefix")) {
		if literal, isLiteral := v.(*syntax.Literal); isLiteral {
			prefixes = append(prefixes, literal.Text)
		}
	}
	for _, prefix := range append(prefixes, strings.Fields(e.lombok["lombok.accessors.prefix"])...) {
		rest, has := strings.CutPrefix(p.Name, prefix)
		last, _ := utf8.DecodeLastRuneInString(prefix)
		if base := recased(rest, unicode.ToLower); has && rest != "" && syntax.IsName(base) && (!unicode.IsLetter(last) || looksLikeType(rest)) {
			return base
		}
	}
	return p.Name
}

func (e *expansion) adjustField(p *property) {
	if p.Has(syntax.Static) {
		return
	}
	final := e.has("Value") != nil || option(e.has("FieldDefaults"), "makeFinal", e.lombok["lombok.fielddefaults.defaultfinal"]) == "true"
	if final && p.marks["NonFinal"] == nil {
		p.Keywords |= syntax.Final
	}
	if !p.Has(syntax.Public|syntax.Protected|syntax.Private) && p.marks["PackagePrivate"] == nil {
		levels := map[string]syntax.Modifier{"PUBLIC": syntax.Public, "PROTECTED": syntax.Protected, "PRIVATE": syntax.Private}
		if p.Keywords |= levels[option(e.has("FieldDefaults"), "level", "")]; e.has("Value") != nil && e.has("FieldDefaults") == nil {
			p.Keywords |= syntax.Private
		}
	}
	if cmp.Or(p.marks["Builder.Default"], p.marks["Default"]) != nil && p.Value != nil {
		m := generateMethod(p.Line, "private static %s %s $default$%s() {}", typeParameters(e.tree.TypeParameters), p.Type, p.Name)
		m.Body.Statements = []syntax.Node{&syntax.Jump{Position: p.Position, Keyword: "return", Value: p.Value}}
		e.tree.Members, p.Value, p.defaulted = append(e.tree.Members, m), nil, true
	}
}

// accessorName returns the name of a getter, a setter or a wither, by its prefix.
func (e *expansion) accessorName(prefix string, p *property) string {
	if prefix != "with" && e.accessorsOption(p, "fluent", "false") == "true" {
		return p.base
	}
	name := p.base
	if p.Type.String() == "boolean" {
		if rest, has := strings.CutPrefix(name, "is"); has && rest != "" && !unicode.IsLower([]rune(rest)[0]) {
			name = rest
		}
		if prefix == "get" && e.lombok["lombok.getter.noisprefix"] != "true" {
			prefix = "is"
		}
	}
	return prefix + capitalized(name)
}

func (e *expansion) addAccessors(p *property) {
	// An annotation on the class is for its instance fields alone.
	mark := func(own string, onClass ...string) *syntax.Annotation {
		if p.Has(syntax.Static) {
			return p.marks[own]
		}
		return cmp.Or(p.marks[own], e.has(own), e.has(onClass...))
	}
	add := func(a *syntax.Annotation, format string, args ...any) {
		if modifier, wanted := access(a, "value"); a != nil && wanted {
			m := generateMethod(p.Line, modifier+" "+format, args...)
			m.Keywords, m.Annotations = m.Keywords|p.Keywords&syntax.Static, passedOn(a, "onMethod")
			for _, parameter := range m.Parameters {
				parameter.Annotations = append(passedOn(a, "onParam"), e.copied(p)...)
			}
			e.add(e.tree, m)
		}
	}
	add(mark("Getter", "Data", "Value"), "%s %s() { return %s; }", p.Type, e.accessorName("get", p), p.Name)
	switch name, setter := e.accessorName("set", p), mark("Setter", "Data"); {
	case p.Has(syntax.Final):
	case !p.Has(syntax.Static) && e.tree.Name != "" && e.accessorsOption(p, "chain", e.accessorsOption(p, "fluent", "false")) == "true":
		add(setter, "%s %s(%s $value) { %s = $value; return this; }", e.selfType(), name, p.Type, p.Name)
	default:
		add(setter, "void %s(%s $value) { %s = $value; }", name, p.Type, p.Name)
	}
	if wither := cmp.Or(mark("With"), mark("Wither")); wither != nil && e.tree.Name != "" && slices.Contains(e.settable(), p) {
		add(wither, "%s %s(%s) { return this.%s == %[4]s ? this : new %[1]s(%[5]s); }",
			e.selfType(), e.accessorName("with", p), p.declaration(), p.Name, list(e.settable(), ", ", (*property).name))
	}
}

// copied returns the annotations of a field that its parameters get too.
func (e *expansion) copied(p *property) []*syntax.Annotation {
	copyable := strings.Fields(e.lombok["lombok.copyableannotations"])
	return slices.DeleteFunc(slices.Clone(p.Annotations), func(a *syntax.Annotation) bool {
		return a != p.marks["NonNull"] && !slices.ContainsFunc(copyable, func(name string) bool { return strings.HasSuffix("."+name, "."+a.Name) })
	})
}

func (e *expansion) addConstructors() {
	all := e.settable()
	required := slices.DeleteFunc(slices.Clone(all), func(p *property) bool {
		return p.Value != nil || p.defaulted || !p.Has(syntax.Final) && p.marks["NonNull"] == nil
	})
	e.addConstructor(e.has("NoArgsConstructor"), nil)
	e.addConstructor(e.has("RequiredArgsConstructor"), required)
	e.addConstructor(e.has("AllArgsConstructor"), all)
	if a := e.has("StandardException"); a != nil {
		for _, m := range generate(a.Line, `
			public %s() { this(null, null); }
			public %[1]s(java.lang.String message) { this(message, null); }
			public %[1]s(java.lang.Throwable cause) { this(cause.getMessage(), cause); }
			public %[1]s(java.lang.String message, java.lang.Throwable cause) { super(message); super.initCause(cause); }`, e.tree.Name) {
			e.addIfNew(m.(*syntax.Method))
		}
	}
	switch {
	case e.constructed || e.tree.Kind == syntax.Record || e.has("NoArgsConstructor", "RequiredArgsConstructor", "AllArgsConstructor", "SuperBuilder") != nil:
	case e.has("Builder") != nil:
		packagePrivate := syntax.Element{Name: "access", Value: &syntax.Name{Name: "PACKAGE"}}
		e.addConstructor(&syntax.Annotation{Position: e.has("Builder").Position, Elements: []syntax.Element{packagePrivate}}, all)
	case e.has("Value") != nil:
		e.addConstructor(e.has("Value"), all)
	default:
		e.addConstructor(e.has("Data"), required)
	}
}

// addIfNew adds a constructor unless the class has one with the same parameters.
func (e *expansion) addIfNew(constructor *syntax.Method) {
	if !slices.ContainsFunc(membersOf[*syntax.Method](e.tree), func(m *syntax.Method) bool {
		return isConstructor(m) && parameterTypes(m) == parameterTypes(constructor)
	}) {
		e.tree.Members = append(e.tree.Members, constructor)
	}
}

func (e *expansion) addConstructor(a *syntax.Annotation, given []*property) {
	modifier, wanted := access(a, "access")
	if a == nil || !wanted {
		return
	}
	parameters := list(given, ", ", (*property).declaration)
	if factory := nameOption(a, "staticName", nameOption(a, "staticConstructor", "")); factory != "" {
		e.tree.Members = append(e.tree.Members, generateMethod(a.Line, "%s static %s %s %s(%s) { return new %[3]s(%[6]s); }",
			modifier, typeParameters(e.tree.TypeParameters), e.selfType(), factory, parameters, list(given, ", ", (*property).name)))
		modifier = "private"
	}
	if e.tree.Kind == syntax.Enum {
		modifier = ""
	}
	constructor := generateMethod(a.Line, "%s %s(%s) { %s }", modifier, e.tree.Name, parameters, list(e.fields, "", func(p *property) string {
		if slices.Contains(given, p) {
			return fmt.Sprintf("this.%s = %[1]s;", p.Name)
		} else if p.defaulted {
			return fmt.Sprintf("this.%s = $default$%[1]s();", p.Name)
		}
		return ""
	}))
	constructor.Annotations = passedOn(a, "onConstructor")
	for i, p := range given {
		constructor.Parameters[i].Annotations = e.copied(p)
	}
	e.addIfNew(constructor)
}

// A reading is a way to get at part of an instance, such as "getName()".
type reading struct {
	text string
	typ  *syntax.Type
}

// readings returns what a method that an annotation generates looks at.
func (e *expansion) readings(annotation string) (all []reading) {
	direct := option(e.has(annotation), "doNotUseGetters", e.lombok["lombok."+strings.ToLower(annotation)+".donotusegetters"]) == "true"
	for _, p := range e.instanceFields() {
		if getter := e.accessorName("get", p); !direct && hasMethod(e.tree, getter, 0) {
			all = append(all, reading{getter + "()", p.Type})
		} else {
			all = append(all, reading{p.Name, p.Type})
		}
	}
	for _, m := range membersOf[*syntax.Method](e.tree) {
		if found := e.marksOf(m.Modifiers); cmp.Or(found[annotation+".Include"], found["Include"]) != nil && m.Result != nil {
			all = append(all, reading{m.Name + "()", m.Result})
		}
	}
	return all
}

// spell puts the reading for each # in one of three templates, by its type. The one for arrays is a call in
// java.util.Arrays, or empty if they are like any object.
func (r reading) spell(primitive, array, object string) string {
	template := object
	if isPrimitive(r.typ) {
		template = primitive
	} else if r.typ.Dimensions > 0 && array != "" {
		name, rest, _ := strings.Cut(array, "(")
		if r.typ.Dimensions > 1 || primitives[r.typ.Name] == nil {
			name = "deep" + capitalized(name)
		}
		template = "java.util.Arrays." + name + "(" + rest
	}
	return strings.ReplaceAll(template, "#", r.text)
}

func (r reading) printed() string { return " + " + r.spell("this.#", "toString(this.#)", "this.#") }

func (e *expansion) addObjectMethods() {
	super := func(annotation, call string) string {
		if option(e.has(annotation), "callSuper", "") == "true" || strings.EqualFold(e.lombok["lombok."+strings.ToLower(annotation)+".callsuper"], "call") {
			return call
		}
		return ""
	}
	if a := e.has("ToString", "Data", "Value"); a != nil {
		e.add(e.tree, generateMethod(a.Line, `public java.lang.String toString() { return "%s" %s %s; }`,
			e.tree.Name, super("ToString", "+ super.toString()"), list(e.readings("ToString"), "", reading.printed)))
	}
	a := e.has("EqualsAndHashCode", "Data", "Value")
	if a == nil || hasMethod(e.tree, "equals", 1) || hasMethod(e.tree, "hashCode", 0) {
		return
	}
	readings := e.readings("EqualsAndHashCode")
	for _, m := range generate(a.Line, `
		public boolean equals(java.lang.Object o) { return o instanceof %s other && other.canEqual(this) %s %s; }
		protected boolean canEqual(java.lang.Object other) { return other instanceof %[1]s; }
		public int hashCode() { return 1 %[4]s %[5]s; }`,
		e.tree.Name,
		super("EqualsAndHashCode", "&& super.equals(o)"),
		list(readings, "", func(r reading) string {
			return " && " + r.spell("this.# == other.#", "equals(this.#, other.#)", "this.#.equals((java.lang.Object) other.#)")
		}),
		super("EqualsAndHashCode", "+ super.hashCode()"),
		list(readings, "", func(r reading) string { return " + " + r.spell("this.#", "hashCode(this.#)", "this.#.hashCode()") }),
	) {
		e.add(e.tree, m.(*syntax.Method))
	}
}

// loggers holds each log annotation's type and factory, with the argument that it takes when no topic is given. A # is the class.
var loggers = []struct{ annotation, typ, factory, argument string }{
	{"Slf4j", "org.slf4j.Logger", "org.slf4j.LoggerFactory.getLogger", "#.class"},
	{"XSlf4j", "org.slf4j.ext.XLogger", "org.slf4j.ext.XLoggerFactory.getXLogger", "#.class"},
	{"Log4j", "org.apache.log4j.Logger", "org.apache.log4j.Logger.getLogger", "#.class"},
	{"Log4j2", "org.apache.logging.log4j.Logger", "org.apache.logging.log4j.LogManager.getLogger", "#.class"},
	{"CommonsLog", "org.apache.commons.logging.Log", "org.apache.commons.logging.LogFactory.getLog", "#.class"},
	{"Log", "java.util.logging.Logger", "java.util.logging.Logger.getLogger", "#.class.getName()"},
	{"JBossLog", "org.jboss.logging.Logger", "org.jboss.logging.Logger.getLogger", "#.class"},
	{"Flogger", "com.google.common.flogger.FluentLogger", "com.google.common.flogger.FluentLogger.forEnclosingClass", ""},
}

func (e *expansion) addLog() {
	for _, logger := range loggers {
		e.addLogger(e.has(logger.annotation), logger.typ, logger.factory, logger.argument)
	}
	// The setting reads "[type] factory(parameters)", and may go on with other parameters for a topic.
	head, rest, _ := strings.Cut(e.lombok["lombok.log.custom.declaration"], "(")
	parameters, _, _ := strings.Cut(rest, ")")
	if words := strings.Fields(head); len(words) > 0 {
		typ, factory := words[0], words[len(words)-1]
		if len(words) == 1 {
			typ = code.PackageOf(factory)
		}
		arguments := strings.NewReplacer("TYPE", "#.class", "NAME", "#.class.getName()", "TOPIC", `""`, "NULL", "null").Replace(parameters)
		e.addLogger(e.has("CustomLog"), typ, factory, arguments)
	}
}

func (e *expansion) addLogger(a *syntax.Annotation, typ, factory, arguments string) {
	name := cmp.Or(e.lombok["lombok.log.fieldname"], "log")
	if a == nil || slices.ContainsFunc(e.fields, func(p *property) bool { return p.Name == name }) {
		return
	}
	text := fmt.Sprintf("private static final %s %s = %s(%s);", typ, name, factory, strings.ReplaceAll(arguments, "#", e.tree.Name))
	// Settings that give no valid field leave its uses unresolved.
	members, _ := syntax.ParseMembers(text, a.Line)
	for _, field := range membersOf[*syntax.Variable](&syntax.Class{Members: members}) {
		if call, isCall := field.Value.(*syntax.Call); isCall && len(optionValues(a, "topic")) > 0 {
			call.Args = optionValues(a, "topic")
		}
		e.tree.Members = append(e.tree.Members, field)
	}
}

func (e *expansion) addFieldNames() {
	a := e.has("FieldNameConstants")
	if a == nil {
		return
	}
	name := nameOption(a, "innerTypeName", "Fields")
	if option(a, "asEnum", "") == "true" {
		e.memberClass(a.Line, name, "public enum %s { %s }", name, list(e.instanceFields(), ", ", (*property).name))
		return
	}
	names := e.memberClass(a.Line, name, "public static final class %s {}", name)
	for _, p := range e.instanceFields() {
		names.Members = append(names.Members, generate(p.Line, `public static final java.lang.String %s = "%[1]s";`, p.Name)...)
	}
}

// memberClass returns the member class of some name, which it generates if source has none.
func (e *expansion) memberClass(line int32, name, format string, args ...any) *syntax.Class {
	for _, inner := range membersOf[*syntax.Class](e.tree) {
		if inner.Name == name {
			return inner
		}
	}
	inner := generate(line, format, args...)[0].(*syntax.Class)
	e.tree.Members = append(e.tree.Members, inner)
	return inner
}

// makeUtility makes every member of a @UtilityClass static.
func (e *expansion) makeUtility() {
	a := e.has("UtilityClass")
	if a == nil {
		return
	}
	for _, member := range e.tree.Members {
		switch member := member.(type) {
		case *syntax.Variable:
			member.Keywords |= syntax.Static
		case *syntax.Class:
			member.Keywords |= syntax.Static
		case *syntax.Method:
			if !isConstructor(member) {
				member.Keywords |= syntax.Static
			}
		}
	}
	e.tree.Keywords |= syntax.Final
	e.addIfNew(generateMethod(a.Line, `private %s() { throw new java.lang.UnsupportedOperationException("a utility class"); }`, e.tree.Name))
}

package compile

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

// Lombok works on the tree before any name is resolved, and so does this model of it. Where the two differ,
// the model does more: equals, hashCode and toString use every field, for one.

const lombokConfig = "lombok.config"

// lombokPackages holds the names of Lombok's types, by package. They need not be on the class path.
var lombokPackages = map[string]string{
	"lombok": "AccessLevel AllArgsConstructor Builder Cleanup CustomLog Data Delegate EqualsAndHashCode Generated Getter Locked NoArgsConstructor " +
		"NonNull RequiredArgsConstructor Setter Singular SneakyThrows Synchronized ToString Value With val var",
	"lombok.experimental": "Accessors Delegate ExtensionMethod FieldDefaults FieldNameConstants Helper NonFinal PackagePrivate " +
		"StandardException SuperBuilder Tolerate UtilityClass WithBy Wither",
	"lombok.extern.apachecommons": "CommonsLog",
	"lombok.extern.flogger":       "Flogger",
	"lombok.extern.jackson":       "Jacksonized",
	"lombok.extern.java":          "Log",
	"lombok.extern.jbosslog":      "JBossLog",
	"lombok.extern.log4j":         "Log4j Log4j2",
	"lombok.extern.slf4j":         "Slf4j XSlf4j",
}

// lombokSettings holds the lines of each lombok.config, by folder.
type lombokSettings map[string]string

// lombokOptions are the settings that hold for one file, by key in small letters.
type lombokOptions map[string]string

func readLombokSettings(files []File) lombokSettings {
	settings := lombokSettings{}
	for _, f := range files {
		if path.Base(f.Path) == lombokConfig {
			settings[path.Dir(f.Path)] = string(f.Text)
		}
	}
	return settings
}

// of gives a file the settings of its folder and those above, the nearest first.
func (s lombokSettings) of(u *unit) lombokOptions {
	options := lombokOptions{}
	for dir, last := path.Dir(u.Path), ""; len(s) > 0 && dir != last && options["config.stopbubbling"] != "true"; dir, last = path.Dir(dir), dir {
		for _, line := range slices.Backward(strings.Split(s[dir], "\n")) {
			key, text, _ := strings.Cut(line, "=")
			key, adds := strings.CutSuffix(strings.ToLower(strings.TrimSpace(key)), "+")
			key, text = strings.TrimSpace(key), strings.TrimSpace(text)
			if adds {
				options[key] += " " + text
			} else {
				options[key] = cmp.Or(options[key], text)
			}
		}
	}
	return options
}

// lombokName returns the qualified name of the Lombok type that a name means in a file, or nothing.
func (u *unit) lombokName(name string) string {
	if strings.HasPrefix(name, "lombok.") {
		return name
	}
	first, _, _ := strings.Cut(name, ".")
	found := ""
	for _, i := range u.tree.Imports {
		if owner, isIt := importedFrom(i, first); isIt && strings.HasPrefix(i.Name, "lombok.") {
			return owner + "." + name
		} else if isIt {
			return ""
		}
		if names := lombokPackages[i.Name]; i.OnDemand && names != "" && slices.Contains(strings.Fields(names), first) {
			found = i.Name + "." + name
		}
	}
	return found
}

// A marks holds Lombok's annotations on one declaration, by their names without a package, such as "Builder.Default".
type marks map[string]*syntax.Annotation

func (u *unit) marksOf(m syntax.Modifiers) (found marks) {
	for _, a := range m.Annotations {
		name := u.lombokName(a.Name)
		if start := strings.IndexFunc(name, func(r rune) bool { return 'A' <= r && r <= 'Z' }); start >= 0 {
			if found == nil {
				found = marks{}
			}
			found[name[start:]] = a
		}
	}
	return found
}

// optionValues returns the members of an annotation's element. The annotation may be nil.
func optionValues(a *syntax.Annotation, name string) []syntax.Node {
	if a == nil {
		return nil
	}
	for _, e := range a.Elements {
		if array, isArray := e.Value.(*syntax.ArrayValues); e.Name == name && isArray {
			return array.Values
		} else if e.Name == name {
			return []syntax.Node{e.Value}
		}
	}
	return nil
}

// option returns the text of an element that is a literal or an enum's constant, or else a default.
func option(a *syntax.Annotation, name, otherwise string) string {
	values := optionValues(a, name)
	if len(values) == 0 {
		return otherwise
	}
	if literal, isLiteral := values[0].(*syntax.Literal); isLiteral {
		return literal.Text
	}
	constant := syntax.Dotted(values[0])
	return constant[strings.LastIndexByte(constant, '.')+1:]
}

// nameOption is as option, for the name of something to generate. A text that cannot be one gives the default.
func nameOption(a *syntax.Annotation, name, otherwise string) string {
	if text := option(a, name, ""); syntax.IsName(text) {
		return text
	}
	return otherwise
}

// access returns the modifier that an AccessLevel stands for, and whether anything is to be generated.
func access(a *syntax.Annotation, element string) (modifier string, wanted bool) {
	switch level := option(a, element, "PUBLIC"); level {
	case "PUBLIC", "PROTECTED", "PRIVATE":
		return strings.ToLower(level), true
	default:
		return "", level != "NONE"
	}
}

func isLombokPassOn(annotation, element string) bool {
	return strings.HasPrefix(annotation, "lombok.") && slices.Contains([]string{"onMethod", "onConstructor", "onParam"}, strings.TrimSuffix(element, "_"))
}

// passedOn returns the annotations in an element such as onConstructor = @__(@Inject), or onConstructor_ = @Inject.
func passedOn(a *syntax.Annotation, element string) (all []*syntax.Annotation) {
	values := optionValues(a, element+"_")
	for _, wrapper := range optionValues(a, element) {
		if wrapper, is := wrapper.(*syntax.Annotation); is {
			values = append(values, optionValues(wrapper, "value")...)
		}
	}
	for _, v := range values {
		if inner, is := v.(*syntax.Annotation); is {
			all = append(all, inner)
		}
	}
	return all
}

func (u *unit) isLombokVal(name string) bool {
	return name == "lombok.var" || strings.HasSuffix(name, "val") && u.lombokName(name) == "lombok.val"
}

// cleanupMethod returns the method that @Cleanup calls on a local variable, or nothing.
func (u *unit) cleanupMethod(v *syntax.Variable) string {
	if a := u.marksOf(v.Modifiers)["Cleanup"]; a != nil {
		return nameOption(a, "value", "close")
	}
	return ""
}

// checkNonNull adds what @NonNull on a parameter throws.
func (b *body) checkNonNull(p *syntax.Variable) {
	if b.scope.unit.marksOf(p.Modifiers)["NonNull"] != nil {
		message := &syntax.Literal{Position: p.Position, Kind: syntax.String, Text: p.Name}
		b.create(&syntax.New{Args: []syntax.Node{message}}, b.builtIn("java.lang.NullPointerException"), nil)
	}
}

// callExtensions adds the static calls that @ExtensionMethod may put in the place of a call on a value.
func (b *body) callExtensions(receiver value, site *callSite, result value) value {
	results := []value{result}
	for k := b.class; k != nil; k = k.outer {
		for _, v := range optionValues(k.marks["ExtensionMethod"], "value") {
			literal, isLiteral := v.(*syntax.ClassLiteral)
			if !isLiteral {
				continue
			}
			if provider := k.around.classNamed(literal.Type.Name, literal.Line); provider.isOpen() || len(b.onClass(provider.raw, site.name).candidates) > 0 {
				ref := code.Ref{Class: provider.name, Name: site.name}
				results = append(results, b.add(code.Op{Kind: code.CallStatic, Ref: ref}, nil, append([]value{receiver}, site.values()...)...))
			}
		}
	}
	if len(results) == 1 {
		return result
	}
	return b.anyOf(nil, results)
}

// declareDelegates gives a class the public methods of each field or method that is marked @Delegate.
func (k *class) declareDelegates() {
	for _, tree := range k.tree.Members {
		switch tree := tree.(type) {
		case *syntax.Variable:
			if a := k.unit.marksOf(tree.Modifiers)["Delegate"]; a != nil {
				k.delegateTo(&syntax.Name{Position: tree.Position, Name: tree.Name}, tree.Type, a)
			}
		case *syntax.Method:
			if a := k.unit.marksOf(tree.Modifiers)["Delegate"]; a != nil {
				k.delegateTo(&syntax.Call{Position: tree.Position, Name: tree.Name}, tree.Result, a)
			}
		}
	}
}

func (k *class) delegateTo(target syntax.Node, declared *syntax.Type, a *syntax.Annotation) {
	classes := func(element string) (types []*typ) {
		for _, v := range optionValues(a, element) {
			if literal, isLiteral := v.(*syntax.ClassLiteral); isLiteral {
				types = append(types, k.classesOf(k.inside.resolve(literal.Type))...)
			}
		}
		return types
	}
	sites, excluded := classes("types"), append(classes("excludes"), k.object)
	if len(sites) == 0 {
		sites = k.classesOf(k.inside.resolve(declared))
	}
	for _, site := range sites {
		k.doubtful = k.doubtful || site.class.isOpen()
		for _, name := range site.class.methodNames(code.Public) {
			for _, m := range site.class.members(name) {
				if !m.flags.Has(code.Public) || m.isStatic() {
					continue
				}
				c := k.newCandidate(m.method, site, nil)
				own := &method{
					owner: k, name: name, flags: m.flags & (code.Public | code.Varargs), variables: c.free, parameters: c.takes, result: c.gives,
					descriptor: methodDescriptor(c.takes, c.gives), scope: k.inside, delegate: target,
				}
				taken := slices.Clone(k.methods[name])
				for _, t := range excluded {
					for _, other := range t.class.members(name) {
						taken = append(taken, other.method)
					}
				}
				if !slices.ContainsFunc(taken, func(other *method) bool { return other.parameterList() == own.parameterList() }) {
					k.delegates, k.methods[name] = append(k.delegates, own), append(k.methods[name], own)
				}
			}
		}
	}
}

func (k *class) emitDelegates() {
	for _, m := range k.delegates {
		b := k.newBody(m, m.delegate.Start())
		b.out.Signature = m.signature()
		site := &callSite{}
		for _, v := range b.receive(m.parameters) {
			site.args = append(site.args, argument{value: v})
		}
		site.overloads = b.onValue(b.expression(m.delegate, nil), m.name, false)
		b.resolve(site)
		if result := b.invoke(site); m.result != voidType {
			b.step(code.Return, nil, result)
		}
		b.finish()
	}
}

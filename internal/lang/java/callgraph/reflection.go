package callgraph

import (
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/jar"
	"salve/internal/reach/shortest"
)

// Reflection is followed in three degrees.
//
//   - A class is opened once it has an instance or is named. Its annotated methods, its
//     accessors, and the methods whose names occur in a string may then run.
//   - A class is named by a literal, a string, an annotation or a resource. It may then be made by any constructor.
//   - A class is bound if a framework fills it from data. The types of its fields are then bound in turn.
type reflection struct {
	// words holds the node that first has each word, and members the methods of opened classes, by name.
	words   map[string]shortest.Node
	members map[string][]*Method
	untyped map[string][]*site
	// derived holds the classes whose name is that of a loaded one with a suffix, by the suffix.
	derived   map[string][]*Class
	resources map[string][]pending
	active    map[string]bool
}

func newReflection() reflection {
	return reflection{words: map[string]shortest.Node{}, members: map[string][]*Method{}, untyped: map[string][]*site{},
		derived: map[string][]*Class{}, resources: map[string][]pending{}, active: map[string]bool{}}
}

// IsNamedInText reports whether a string or a resource has a word, by which a method may be looked up.
func (p *Program) IsNamedInText(word string) bool {
	_, known := p.words[word]
	return known
}

// name marks a class as handed to reflection.
func (p *Program) name(c *Class, from shortest.Node, line int32) {
	if c.named != 0 || !p.canLoad(c) || c.JDK && len(c.definitions) == 1 ||
		!slices.ContainsFunc(c.definitions, func(d *Definition) bool { return d.IsOwn() || p.hasItsClasses(d.Annotations) }) {
		return
	}
	c.named = p.newNode(nil)
	p.connect(from, c.named, line, direct)
	p.initialize(c, c.named, 0)
	p.later(func() {
		// An abstract class may be given a subclass at run time.
		p.make(c, c.named, 0)
		for _, d := range c.definitions {
			annotated := p.actsOn(d.Annotations)
			for _, m := range d.Methods {
				if m.Name == code.Constructor || m.Name == "main" && c.Own {
					p.call(c.named, m, 0, reflected)
					if annotated {
						p.nameTypes(m.Descriptor+m.Signature, c.named)
					}
				}
			}
			if annotated || d.Flags.Has(code.AnnotationType) {
				for _, super := range p.Supertypes(c) {
					p.nameMembers(super, c.named)
				}
			}
			if annotated {
				p.bind(c, c.named)
			}
		}
	})
}

// nameMembers names the classes within an annotated one, which its framework looks into.
func (p *Program) nameMembers(c *Class, from shortest.Node) {
	for _, member := range p.WithPrefix(c.Name + "$") {
		if rest := member.Name[len(c.Name)+1:]; !strings.Contains(rest, "$") && rest != "" && rest[0] > '9' {
			p.name(member, from, 0)
		}
	}
	for _, d := range c.definitions {
		for _, m := range d.Methods {
			p.meetElements(m.Default, Namer{Archive: d.Archive, File: d.Path, Line: m.Line}, from)
		}
	}
}

func (p *Program) nameTypes(signature string, from shortest.Node) {
	for name := range code.ClassesIn(signature) {
		p.name(p.Class(name), from, 0)
	}
}

// bind marks a class as filled from data.
func (p *Program) bind(c *Class, from shortest.Node) {
	if c.bound || !p.canLoad(c) || c.JDK {
		return
	}
	c.bound = true
	if p.name(c, from, 0); c.named == 0 {
		return
	}
	p.later(func() {
		for _, super := range p.Supertypes(c) {
			for _, d := range super.definitions {
				for _, f := range d.Fields {
					if !f.Flags.Has(code.Static) && !d.IsJDK() && (d.IsOwn() || isData(d, f)) {
						p.bindTypes(f.Descriptor+f.Signature, c.named)
					}
				}
			}
		}
	})
}

// isData reports whether a dependency's field is a property: one that is public, or has an accessor.
func isData(d *Definition, f code.Field) bool {
	if f.Name == "" || f.Flags.Has(code.Public) {
		return true
	}
	property := strings.ToUpper(f.Name[:1]) + f.Name[1:]
	return len(d.Named("get"+property))+len(d.Named("set"+property))+len(d.Named(f.Name)) > 0
}

func (p *Program) bindTypes(signature string, from shortest.Node) {
	for name := range code.ClassesIn(signature) {
		p.bind(p.Class(name), from)
	}
}

// hasItsClasses reports whether no annotation keeps its subject out of use for want of a class.
func (p *Program) hasItsClasses(annotations []code.Annotation) bool {
	return p.roots.Contained || !slices.ContainsFunc(annotations, func(a code.Annotation) bool {
		return p.conventions.NeedsClass.Has(a.Type) && slices.ContainsFunc(a.Values("value", "name"), func(name string) bool {
			return p.isMissing(p.Class(name)) && !strings.Contains(name, "$")
		})
	})
}

// nullness matches the annotations that many libraries define for checkers. A validator's are NotNull and Null.
var nullness = regexp.MustCompile(`[.$]\w*(Nonnull|NonNull|Nullable|Nullness)\w*$`)

// actsOn reports whether a running program may act on any of the annotations.
func (p *Program) actsOn(annotations []code.Annotation) bool {
	return slices.ContainsFunc(annotations, func(a code.Annotation) bool {
		active, known := p.active[a.Type]
		if !known {
			active = !p.conventions.Inert.Has(a.Type) && !nullness.MatchString(a.Type) && (p.roots.Contained || !p.isMissing(p.Class(a.Type))) && !p.isCompiledAway(a.Type)
			p.active[a.Type] = active
		}
		return active
	})
}

// isCompiledAway reports whether an annotation's type is known to be invisible at run time.
func (p *Program) isCompiledAway(name string) bool {
	definitions := p.Definitions(p.Class(name))
	return len(definitions) > 0 && !slices.ContainsFunc(definitions, func(d *Definition) bool {
		return d.IsJDK() || d.IsOwn() || slices.ContainsFunc(d.Annotations, func(a code.Annotation) bool {
			return a.Type == "java.lang.annotation.Retention" && slices.Contains(a.Values("value"), "RUNTIME")
		})
	})
}

// IsAnnotated reports whether a running program may act on an annotation of a method's, or of its parameters'.
func (p *Program) IsAnnotated(m *Method) bool {
	return p.actsOn(m.Annotations) || slices.ContainsFunc(m.Parameters, p.actsOn)
}

// IsAccessor reports whether a method is named as a bean's property, which frameworks read and write.
func (m *Method) IsAccessor() bool {
	has := func(prefix string) bool { return len(m.Name) > len(prefix) && strings.HasPrefix(m.Name, prefix) }
	return !m.Flags.Has(code.Static|code.Private) && (m.arity == 0 && (has("get") || has("is")) || (m.arity == 1 || m.arity == 2) && has("set"))
}

// open lets reflection at the members that a class declares.
func (p *Program) open(c *Class, from shortest.Node) {
	if c.opened != 0 {
		return
	}
	c.opened = p.newNode(nil)
	p.connect(from, c.opened, 0, direct)
	for _, d := range c.definitions {
		if d.IsJDK() {
			continue
		}
		at := Namer{Archive: d.Archive, File: d.Path, Line: d.Line}
		p.meetAnnotations(d.Annotations, at, c.opened, c)
		// A supertype's arguments can be read at run time, as those of a type token are.
		p.nameTypes(d.Signature, c.opened)
		for _, f := range d.Fields {
			if p.meetAnnotations(f.Annotations, at, c.opened, c); p.actsOn(f.Annotations) {
				p.bindTypes(f.Descriptor+f.Signature, c.opened)
			}
		}
		for _, m := range d.Methods {
			p.openMethod(m, d.Super == "java.lang.Record")
		}
	}
}

func (p *Program) openMethod(m *Method, inRecord bool) {
	c, d := m.Class, m.Definition
	p.members[m.Name] = append(p.members[m.Name], m)
	for _, s := range p.untyped[m.Name] {
		p.targetUntyped(s, m)
	}
	annotations, annotated := slices.Concat(m.Annotations, slices.Concat(m.Parameters...)), p.IsAnnotated(m)
	if !annotated {
		p.meetAnnotations(annotations, Namer{}, c.opened, c)
	}
	switch from, named := p.words[m.Name]; {
	case !d.IsOwn() && !p.hasItsClasses(m.Annotations):
	case annotated:
		at := Namer{Archive: d.Archive, File: d.Path, Line: m.Line, Method: m}
		p.meetAnnotations(annotations, at, c.opened, c)
		p.call(c.opened, m, 0, reflected)
		if d.IsOwn() {
			p.bindTypes(m.Descriptor+m.Signature, c.opened)
		} else {
			p.nameTypes(m.Descriptor+m.Signature, c.opened)
		}
		if !m.Flags.Has(code.Static|code.Private) && m.Name != code.Constructor {
			s := p.site(c, selector{m.Name, m.Descriptor, m.arity})
			p.connect(c.opened, s.node, 0, reflected)
		}
	case m.IsAccessor(), p.conventions.Hooks.Has(m.Name), inRecord && m.arity == 0:
		p.call(c.opened, m, 0, reflected)
	case named:
		p.call(from, m, 0, spelled)
	}
}

func (p *Program) awaitUntyped(s *site) {
	p.untyped[s.name] = append(p.untyped[s.name], s)
	for _, m := range p.members[s.name] {
		p.targetUntyped(s, m)
	}
}

func (p *Program) targetUntyped(s *site, m *Method) {
	if may, _ := s.fits(m); may && (m.Class.Own || m.Flags.Has(code.Public|code.Protected)) {
		p.target(s, m)
	}
}

// meetAnnotations follows what the annotations in a class name.
func (p *Program) meetAnnotations(annotations []code.Annotation, at Namer, from shortest.Node, in *Class) {
	for i, a := range annotations {
		if !p.actsOn(annotations[i : i+1]) {
			p.parse(annotations[i:i+1], from)
			continue
		}
		p.name(p.Class(a.Type), from, 0)
		if !p.conventions.OnlyTests.Has(a.Type) {
			p.meetElements(a.Elements, at, from)
		}
		if slices.ContainsFunc(p.Annotations(annotations[i:i+1]), p.conventions.Scans.Has) && !in.definitions[0].Flags.Has(code.AnnotationType) {
			p.scan(code.PackageOf(in.Name), from)
			for _, e := range a.Elements {
				if e.Text == "" && strings.Contains(strings.ToLower(e.Name), "package") {
					p.scan(code.PackageOf(e.Class), from)
				}
				for _, word := range jar.Words(e.Text) {
					p.scan(word, from)
				}
			}
		}
	}
}

// parse initializes the enums in annotations that nothing acts on, as reading any of a declaration's annotations does.
func (p *Program) parse(annotations []code.Annotation, from shortest.Node) {
	if c := p.Class(annotations[0].Type); !c.parsed && !p.isCompiledAway(c.Name) {
		c.parsed = true
		for _, name := range p.Annotations(annotations) {
			for _, d := range p.Definitions(p.Class(name)) {
				for _, m := range d.Methods {
					for element := range code.ClassesIn(m.Descriptor) {
						p.initialize(p.Class(element), from, 0)
					}
				}
			}
		}
	}
}

func (p *Program) meetElements(elements []code.Element, at Namer, from shortest.Node) {
	for _, e := range elements {
		switch {
		case e.Nested != nil:
			p.name(p.Class(e.Nested.Type), from, 0)
			p.meetElements(e.Nested.Elements, at, from)
		case e.Class != "":
			c := p.Class(e.Class)
			namer := at
			namer.Member, namer.Dynamic = e.Text, e.Text == ""
			c.Namers = append(c.Namers, namer)
			p.name(c, from, 0)
		default:
			p.meetText(e.Text, at, from, true)
		}
	}
}

// scan names the annotated classes in a package and below it.
func (p *Program) scan(pkg string, from shortest.Node) {
	if pkg == "" {
		return
	}
	for _, c := range p.WithPrefix(pkg + ".") {
		if slices.ContainsFunc(c.definitions, func(d *Definition) bool { return d.Entry != nil && d.Entry.Annotated }) &&
			slices.ContainsFunc(p.Definitions(c), func(d *Definition) bool { return p.actsOn(d.Annotations) }) {
			p.name(c, from, 0)
		}
	}
}

// isOnlyInspected reports whether a class literal goes straight to a method that runs none of it, such as getLogger.
func (p *Program) isOnlyInspected(m *Method, at int) bool {
	if m.Definition.IsOwn() || at+1 >= len(m.Body) {
		return false
	}
	next := m.Body[at+1]
	return next.Kind.IsCall() && next.Line == m.Body[at].Line && p.conventions.Inspects.Has(next.Ref.Name)
}

// meetMethodLookup takes the strings of a method that looks one up to start the names of its own class's, as a visitor's do.
func (p *Program) meetMethodLookup(m *Method, line int32) {
	isNamed := func(name string) bool {
		return slices.ContainsFunc(m.Body, func(op code.Op) bool {
			rest, starts := strings.CutPrefix(name, op.Text)
			return op.Kind == code.String && op.Text != "" && starts && rest != "" && rest[0] < 'a'
		})
	}
	for _, sub := range p.Subtypes(m.Class) {
		for _, d := range p.Definitions(sub) {
			for _, target := range d.Methods {
				if isNamed(target.Name) {
					p.connect(m.node, p.site(sub, selector{target.Name, target.Descriptor, target.arity}).node, line, reflected)
				}
			}
		}
	}
}

// meetCast takes a cast of a new instance to say that it may be of any subtype in the same archive, whatever named it.
// Where the project casts one, or an object that it reads from a stream, it may be of a subtype in any archive.
func (p *Program) meetCast(m *Method, at int) {
	cast, giver := m.Body[at], m.Body[max(at-1, 0)].Ref
	isRead := m.Definition.IsOwn() && (giver.Name == "readObject" || giver.Name == "readUnshared")
	if !isRead && (giver.Name != "newInstance" || !strings.HasPrefix(giver.Class, "java.lang.")) {
		return
	}
	if c := p.Class(cast.Ref.Class); len(p.Definitions(c)) > 0 && !c.JDK {
		for _, sub := range p.Subtypes(c) {
			if isRead {
				p.bind(sub, m.node)
			} else if m.Definition.IsOwn() || slices.Contains(sub.Archives(), m.Definition.Archive) {
				p.name(sub, m.node, cast.Line)
			}
		}
	}
}

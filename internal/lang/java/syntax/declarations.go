package syntax

import (
	"slices"
	"strings"
)

func (p *parser) file() *File {
	f := &File{}
	if p.at(p.skipAnnotations(0)).text == "package" {
		f.Annotations = p.modifiers().Annotations
		p.expect("package")
		f.Package = p.dottedName()
		p.expect(";")
	}
	for p.is("import") || p.is(";") {
		if p.take() == "import" {
			f.Imports = append(f.Imports, p.importDeclaration())
		}
	}
	if p.startsModule() {
		p.module(f)
	}
	top := &Class{Position: p.position(), Modifiers: Modifiers{Keywords: Final}}
	for p.peek(0).kind != end {
		top.Members = p.member(top.Members)
	}
	for _, member := range top.Members {
		class, isClass := member.(*Class)
		if !isClass {
			f.Classes, f.Compact = []*Class{top}, true
			break
		}
		f.Classes = append(f.Classes, class)
	}
	return f
}

func (p *parser) importDeclaration() Import {
	i := Import{Position: p.position(), Static: p.accept("static")}
	i.Module = p.peek(1).kind == identifier && p.accept("module")
	i.Name = p.dottedName()
	if i.OnDemand = p.accept("."); i.OnDemand {
		p.expect("*")
	}
	p.expect(";")
	return i
}

func (p *parser) startsModule() bool {
	i := p.skipAnnotations(p.next)
	if p.at(i).text == "open" {
		i++
	}
	return p.at(i).text == "module" && p.at(i+1).kind == identifier && (p.at(i+2).text == "." || p.at(i+2).text == "{")
}

// module passes over the directives, which hold no code.
func (p *parser) module(f *File) {
	f.Annotations = p.modifiers().Annotations
	p.accept("open")
	p.expect("module")
	f.Module = p.dottedName()
	p.expect("{")
	p.next = int(p.peek(-1).closer) + 1
}

var modifiers = map[string]Modifier{
	"public": Public, "private": Private, "protected": Protected, "static": Static, "final": Final,
	"synchronized": Synchronized, "volatile": Volatile, "transient": Transient, "native": Native,
	"default": Default, "abstract": Abstract, "strictfp": Strict,
}

func (p *parser) modifiers() (m Modifiers) {
	for {
		switch t := p.peek(0); {
		case t.text == "@" && p.peek(1).text != "interface":
			m.Annotations = append(m.Annotations, p.annotation())
		case t.kind == keyword && modifiers[t.text] != 0:
			m.Keywords |= modifiers[p.take()]
		case p.isSealed(0):
			m.Keywords, p.next = m.Keywords|Sealed, p.next+1
		case t.text == "non" && p.peek(1).text == "-" && p.isSealed(2):
			m.Keywords, p.next = m.Keywords|NonSealed, p.next+3
		default:
			return m
		}
	}
}

func (p *parser) isSealed(ahead int) bool {
	return p.peek(ahead).text == "sealed" && (p.peek(ahead+1).kind == keyword || p.peek(ahead+1).text == "@")
}

func (p *parser) annotation() *Annotation {
	a := &Annotation{Position: p.position()}
	p.expect("@")
	if a.Name = p.dottedName(); p.is("(") {
		a.Elements = parenthesized(p, func() Element {
			name := "value"
			if p.peek(1).text == "=" {
				name = p.identifier()
				p.next++
			}
			return Element{name, p.value()}
		})
	}
	return a
}

// value parses what a variable or an annotation's element is given.
func (p *parser) value() Node {
	p.enter()
	defer p.leave()
	switch {
	case p.is("@"):
		return p.annotation()
	case p.is("{"):
		return p.arrayValues()
	}
	return p.expression()
}

func (p *parser) arrayValues() *ArrayValues {
	array := &ArrayValues{Position: p.position()}
	p.expect("{")
	for p.accept(","); !p.is("}"); {
		if array.Values = append(array.Values, p.value()); !p.accept(",") {
			break
		}
	}
	p.expect("}")
	return array
}

func (p *parser) startsClass() bool {
	switch p.peek(0).text {
	case "class", "interface", "enum":
		return true
	case "@":
		return p.peek(1).text == "interface"
	case "record":
		return p.peek(1).kind == identifier && (p.peek(2).text == "(" || p.peek(2).text == "<")
	}
	return false
}

var classKinds = map[string]ClassKind{"class": PlainClass, "interface": Interface, "enum": Enum, "record": Record, "@": AnnotationType}

func (p *parser) class(m Modifiers) *Class {
	c := &Class{Modifiers: m, Kind: classKinds[p.take()]}
	if c.Kind == AnnotationType {
		p.expect("interface")
	}
	c.Position = p.position()
	c.Name, c.TypeParameters = p.identifier(), p.typeParameters()
	switch {
	case c.Kind == Record:
		c.Components = p.parameters()
	case c.Kind == PlainClass && p.accept("extends"):
		c.Extends = p.typ()
	}
	c.Implements = append(p.typesAfter("extends"), p.typesAfter("implements")...)
	p.typesAfter("permits")
	return p.classBody(c)
}

func (p *parser) classBody(c *Class) *Class {
	p.enter()
	defer p.leave()
	p.expect("{")
	if c.Kind == Enum {
		for p.accept(","); !p.is(";") && !p.is("}"); {
			if c.Constants = append(c.Constants, p.enumConstant()); !p.accept(",") {
				break
			}
		}
		if !p.is("}") {
			p.expect(";")
		}
	}
	for !p.accept("}") {
		c.Members = p.member(c.Members)
	}
	return c
}

// anonymousBody parses a class's body, if one comes next.
func (p *parser) anonymousBody() *Class {
	if !p.is("{") {
		return nil
	}
	return p.classBody(&Class{Position: p.position()})
}

func (p *parser) enumConstant() *EnumConstant {
	c := &EnumConstant{Modifiers: p.modifiers()}
	c.Position = p.position()
	if c.Name = p.identifier(); p.is("(") {
		c.Args = p.arguments()
	}
	c.Body = p.anonymousBody()
	return c
}

// member appends what one declaration in a class declares.
func (p *parser) member(members []Node) []Node {
	if p.accept(";") {
		return members
	}
	mods := p.modifiers()
	switch {
	case p.is("{"):
		position := p.position()
		return append(members, &Initializer{position, mods.Has(Static), p.block()})
	case p.startsClass():
		return append(members, p.class(mods))
	}
	typeParameters := p.typeParameters()
	mods.Annotations = append(mods.Annotations, p.modifiers().Annotations...)
	var result *Type
	if after := p.peek(1).text; after != "(" && after != "{" {
		if result = p.typ(); p.peek(1).text != "(" {
			members = p.variables(members, mods, result)
			p.expect(";")
			return members
		}
	}
	return append(members, p.method(&Method{Position: p.position(), Modifiers: mods, TypeParameters: typeParameters, Result: result}))
}

// method parses from the name on.
func (p *parser) method(m *Method) *Method {
	m.Name = p.identifier()
	if m.Compact = p.is("{"); !m.Compact {
		m.Parameters = p.parameters()
	}
	if m.Result != nil {
		m.Result = p.withDimensions(m.Result, p.dimensions())
	}
	m.Throws = p.typesAfter("throws")
	if p.accept("default") {
		m.Default = p.value()
	}
	if m.Result == nil || !p.accept(";") {
		m.Body = p.block()
	}
	return m
}

// parameters leaves out a receiver parameter, which is only a place for annotations.
func (p *parser) parameters() []*Variable {
	all := parenthesized(p, p.parameter)
	return slices.DeleteFunc(all, func(v *Variable) bool { return v.Name == "this" })
}

func (p *parser) parameter() *Variable {
	v := &Variable{Modifiers: p.modifiers(), Type: p.typ()}
	p.next = p.skipAnnotations(p.next)
	if v.Varargs = p.accept("..."); v.Varargs {
		v.Type = p.withDimensions(v.Type, 1)
	}
	v.Position = p.position()
	if !p.is("this") {
		v.Name = p.dottedName()
	}
	if p.is("this") || strings.Contains(v.Name, ".") || p.is(".") {
		p.accept(".")
		p.expect("this")
		v.Name = "this"
		return v
	}
	v.Type = p.withDimensions(v.Type, p.dimensions())
	return v
}

// variables appends the variables that follow a type.
func (p *parser) variables(list []Node, m Modifiers, t *Type) []Node {
	for {
		if list = append(list, p.variable(m, t)); !p.accept(",") {
			return list
		}
	}
}

func (p *parser) variable(m Modifiers, t *Type) *Variable {
	v := &Variable{Position: p.position(), Modifiers: m}
	v.Name = p.identifier()
	if v.Type = p.withDimensions(t, p.dimensions()); p.accept("=") {
		v.Value = p.value()
	}
	return v
}

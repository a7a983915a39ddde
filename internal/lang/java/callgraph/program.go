// Package callgraph finds the methods of a JVM program that can run, by rapid type analysis:
// a virtual call reaches its method in each class that running code makes.
//
// All of the project's own code is taken to run. The JDK is not read: it may call any method
// that overrides one of its own. Reflection is followed by what names a class or a method: a
// literal, a string, an annotation or a resource. A name that exists only at run time is not.
//
// Where several archives define a class, as two releases of a package do, all definitions count.
package callgraph

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/framework"
	"salve/internal/lang/java/jar"
	"salve/internal/lang/java/jdk"
	"salve/internal/reach/shortest"
)

// An Archive is a dependency's jar.
type Archive struct {
	*jar.Jar
	// Name and Version are the package's. For a jar that is only a file of the project, Name is its path.
	Name, Version string
	// Loaded is the first of its classes that can be loaded, or nil.
	Loaded *Class
	// Damaged names a class whose reduced form could not be decoded, or is empty.
	Damaged string
	// bySimpleName holds its classes, once its running code loads one by name.
	bySimpleName map[string][]*Class
}

// Label names the archive for a reader.
func (a *Archive) Label() string { return strings.TrimSuffix(a.Name+"@"+a.Version, "@") }

// An OwnClass is one of the project's. Its steps have their values.
type OwnClass struct {
	*code.Class
	// Path is its source file in the project, or else its class file.
	Path string
	// Inexact is set if it comes from source, which has no bridge methods.
	Inexact bool
}

// A Definition is one form of a class. It is a dependency's, the project's or the JDK's.
type Definition struct {
	OwnClass
	Archive *Archive
	Entry   *jar.Entry
	Methods []*Method
	// hashes holds the [hashOf] each method's name.
	hashes []byte
	// decoding guards the fields above, but for Archive and Entry, which is all that a dependency's has at first.
	decoding sync.Once
	damaged  bool
	// calls is nil until it is asked for.
	calls *reflectiveCalls
}

// A Class is all that goes by one name. It has no definitions if it is missing.
type Class struct {
	Name     string
	Own, JDK bool
	// Users are the steps of running code that name it, and Namers what else does.
	Users  []Use
	Namers []Namer

	definitions []*Definition
	decoded     bool
	// supers holds the class, its superclasses and then its interfaces. subs holds its direct subtypes.
	supers, subs []*Class
	// The nodes are 0 until the class is loaded, made, named for reflection, or opened to it.
	loaded, made, named, opened shortest.Node
	initialized, bound, parsed  bool
	// loadable is known once checked is set.
	checked, loadable bool
	instances         []*Class
	sites             map[selector]*site
	siteList          []*site
}

// A Use is one step of a method.
type Use struct {
	In *Method
	Op *code.Op
}

// A Namer is a declaration, a string or a resource that names a class.
type Namer struct {
	// Archive is nil for the project.
	Archive *Archive
	File    string
	Line    int32
	// Method is set if the name is in one, or on it. Annotation is set if the name is that annotation's type.
	Method     *Method
	Annotation *code.Annotation
	// Dynamic is set for a string, a resource or a class in an annotation, by which anything may be done with the class.
	Dynamic bool
	// Member is the enum's constant that an annotation holds, or empty.
	Member string
}

// A Method is one definition of a method.
type Method struct {
	*code.Method
	Class      *Class
	Definition *Definition
	// Reflected is set if something other than a call may run it: reflection, the JDK or a container.
	Reflected bool
	node      shortest.Node
	arity     int
}

// Runs reports whether the method can run.
func (m *Method) Runs() bool { return m.node != 0 }

// Symbol returns the method's dotted name. A lambda goes by that of the method which holds it.
func (m *Method) Symbol() string { return m.Class.Name + "." + SourceName(m.Name) }

// SourceName returns the name of the method that a lambda's body is in, and any other name as it is.
func SourceName(name string) string {
	rest, isLambda := strings.CutPrefix(name, "lambda$")
	if !isLambda {
		return name
	}
	switch name, _, _ = strings.Cut(rest, "$"); name {
	case "new":
		return code.Constructor
	case "static":
		return code.Initializer
	}
	return name
}

// A Program is a class path with the project's classes, and once it is solved, what can run of it.
type Program struct {
	Archives []*Archive
	// OwnClasses are sorted by name.
	OwnClasses []*Class
	// Untyped holds, by the member's name, the steps of source whose receiver has no known type.
	Untyped map[string][]Use

	conventions *framework.Conventions
	classes     map[string]*Class
	// names are those of the archives' classes, sorted.
	names []string
	solution
}

// NewProgram lays out a class path. It decodes no class.
func NewProgram(archives []*Archive) *Program {
	p := &Program{Archives: archives, conventions: framework.All(), classes: map[string]*Class{}, Untyped: map[string][]Use{}}
	for _, archive := range archives {
		for i := range archive.Classes {
			e := &archive.Classes[i]
			c := p.classes[e.Name]
			if c == nil {
				c = &Class{Name: e.Name}
				p.classes[e.Name] = c
			}
			c.definitions = append(c.definitions, &Definition{Archive: archive, Entry: e})
		}
	}
	p.names = slices.Sorted(maps.Keys(p.classes))
	for _, name := range p.names {
		c := p.classes[name]
		for _, d := range c.definitions {
			p.link(c, d.Entry.Super, d.Entry.Interfaces)
		}
	}
	return p
}

func (p *Program) link(c *Class, super string, interfaces []string) {
	for _, name := range append([]string{super}, interfaces...) {
		if name != "" && name != code.Object {
			s := p.Class(name)
			s.subs = append(s.subs, c)
		}
	}
}

// AddOwn adds the project's classes.
func (p *Program) AddOwn(classes []OwnClass) {
	for _, own := range classes {
		c := p.Class(own.Name)
		p.Definitions(c)
		if !c.Own {
			p.OwnClasses = append(p.OwnClasses, c)
		}
		c.Own, c.definitions = true, append(c.definitions, c.define(&Definition{OwnClass: own}))
		p.link(c, own.Super, own.Interfaces)
	}
	slices.SortFunc(p.OwnClasses, func(a, b *Class) int { return strings.Compare(a.Name, b.Name) })
}

// Class returns the class of a name, even if it is missing.
func (p *Program) Class(name string) *Class {
	c := p.classes[name]
	if c == nil {
		c = &Class{Name: name}
		p.classes[name] = c
	}
	return c
}

// Find returns the class of a name, or nil if it is missing.
func (p *Program) Find(name string) *Class {
	if c := p.classes[name]; c != nil && len(c.definitions) > 0 {
		return c
	} else if jdk.Owns(name) && len(p.Definitions(p.Class(name))) > 0 {
		return p.classes[name]
	}
	return nil
}

// Declared returns a dependency's class, or nil. It changes nothing, and so is safe for concurrent use.
func (p *Program) Declared(name string) *code.Class {
	if c := p.classes[name]; c != nil && len(c.definitions) > 0 && c.definitions[0].Entry != nil {
		class, _ := c.definitions[0].Entry.Decode() // a failure is met again when the class is loaded
		return class
	}
	return nil
}

// Definitions returns those of a class, decoded.
func (p *Program) Definitions(c *Class) []*Definition {
	if c.decoded {
		return c.definitions
	}
	c.decoded = true
	for _, d := range c.definitions {
		if c.decode(d); d.damaged {
			d.Archive.Damaged = c.Name
		}
	}
	if c.JDK = jdk.Owns(c.Name) && (len(c.definitions) == 0 || jdk.Class(c.Name) != nil); c.JDK && jdk.Class(c.Name) != nil {
		c.definitions = append(c.definitions, c.define(&Definition{OwnClass: OwnClass{Class: jdk.Class(c.Name)}}))
		p.link(c, jdk.Class(c.Name).Super, jdk.Class(c.Name).Interfaces)
	}
	return c.definitions
}

// IsOwn reports whether the definition is the project's.
func (d *Definition) IsOwn() bool { return d.Archive == nil && d.Path != "" }

// IsJDK reports whether the definition is the platform's, which has no code.
func (d *Definition) IsJDK() bool { return d.Archive == nil && d.Path == "" }

// IsLoaded reports whether running code can load the class.
func (c *Class) IsLoaded() bool { return c.loaded != 0 }

// IsMade reports whether the class or a subtype of it can have an instance.
func (c *Class) IsMade() bool { return len(c.instances) > 0 }

// Supertypes returns a class itself, then its superclasses from the nearest, and then its interfaces.
func (p *Program) Supertypes(c *Class) []*Class {
	if c.supers != nil {
		return c.supers
	}
	c.supers = []*Class{c}
	add := func(name string) {
		if name != "" && !slices.Contains(c.supers, p.Class(name)) {
			c.supers = append(c.supers, p.Class(name))
		}
	}
	for i := 0; i < len(c.supers); i++ {
		for _, d := range p.Definitions(c.supers[i]) {
			add(d.Super)
		}
	}
	for i := 0; i < len(c.supers); i++ {
		for _, d := range p.Definitions(c.supers[i]) {
			for _, name := range d.Interfaces {
				add(name)
			}
		}
	}
	return c.supers
}

// Subtypes returns a class and all that extend it, but for those of the JDK that nothing uses.
func (p *Program) Subtypes(c *Class) []*Class {
	all, seen := []*Class{c}, map[*Class]bool{c: true}
	for i := 0; i < len(all); i++ {
		for _, sub := range all[i].subs {
			if !seen[sub] {
				seen[sub], all = true, append(all, sub)
			}
		}
	}
	return all
}

// WithPrefix returns the dependencies' classes whose names start so.
func (p *Program) WithPrefix(prefix string) (classes []*Class) {
	for i, _ := slices.BinarySearch(p.names, prefix); i < len(p.names) && strings.HasPrefix(p.names[i], prefix); i++ {
		classes = append(classes, p.classes[p.names[i]])
	}
	return classes
}

// Archives returns those that define a class.
func (c *Class) Archives() (archives []*Archive) {
	for _, d := range c.definitions {
		if d.Archive != nil {
			archives = append(archives, d.Archive)
		}
	}
	return archives
}

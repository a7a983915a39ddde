// Package classfile reads the JVM's class files, of any version, into the form of package code.
package classfile

import (
	"errors"

	"salve/internal/lang/java/code"
)

// MaxBytes is the size of the largest class file that is worth reading.
const MaxBytes = 16 << 20

const magic = "\xca\xfe\xba\xbe"

// The errors of this package.
var (
	ErrCorrupt = errors.New("it is no valid class file")
	// ErrTooComplex is for a class with too many steps, or too many branches and variables to follow its values.
	ErrTooComplex = errors.New("it has a method that is too complex to follow")
)

// A file is a class file whose methods' code is not yet decoded.
type file struct {
	pool
	class      code.Class
	bodies     []body
	bootstraps []bootstrap
	// module is the Module attribute of a module-info.class.
	module string
	// steps counts the ops of the methods so far, and work what following their values took.
	steps, work int
}

// A body is a method's Code attribute. It is empty for a method that has none.
type body struct {
	instructions string
	locals       int
	handlers     []handler
	// lines holds the line that starts at an offset.
	lines []lineStart
}

type handler struct {
	start, end, target int
	class              string
}

type lineStart struct{ offset, line int32 }

// A bootstrap is the method that links a dynamic call or constant, with its constant arguments.
type bootstrap struct {
	method    code.Ref
	arguments []int
}

// Read returns a class. Only with values do its steps say which values they take, which costs several times as much.
func Read(data []byte, values bool) (*code.Class, error) {
	f := parse(data)
	for i := range f.bodies {
		if *f.corrupt {
			break
		}
		m := &f.class.Methods[i]
		if err := f.translate(m, f.bodies[i], values); err != nil {
			return nil, err
		}
		if m.Line != 0 && (f.class.Line == 0 || m.Line < f.class.Line) {
			f.class.Line = m.Line
		}
	}
	if *f.corrupt {
		return nil, ErrCorrupt
	}
	return &f.class, nil
}

func parse(data []byte) *file {
	c := &cursor{string(data), new(bool)}
	*c.corrupt = c.take(len(magic)) != magic
	c.take(4) // the version
	f := &file{pool: readPool(c)}
	class := &f.class
	class.Flags, class.Name = code.Flags(c.u2()), f.pool.class(c.u2())
	if super := c.u2(); super != 0 {
		class.Super = f.pool.class(super)
	}
	for range c.count() {
		class.Interfaces = append(class.Interfaces, f.pool.class(c.u2()))
	}
	for range c.count() {
		field := code.Field{Declaration: code.Declaration{Flags: code.Flags(c.u2())}, Name: f.text(c.u2()), Descriptor: f.text(c.u2())}
		f.attributes(c, &field.Declaration, func(name string, content *cursor) {
			if name == "ConstantValue" {
				field.Constant = f.literal(content.u2())
			}
		})
		class.Fields = append(class.Fields, field)
	}
	for range c.count() {
		f.method(c)
	}
	f.attributes(c, &class.Declaration, f.classAttribute)
	*c.corrupt = *c.corrupt || class.Name == ""
	return f
}

// attributes reads those that any declaration may have, and hands on the others.
func (f *file) attributes(c *cursor, d *code.Declaration, other func(name string, content *cursor)) {
	for range c.count() {
		name := f.text(c.u2())
		switch content := c.part(c.s4()); name {
		case "RuntimeVisibleAnnotations", "RuntimeInvisibleAnnotations":
			d.Annotations = append(d.Annotations, f.annotations(&content)...)
		case "Signature":
			d.Signature = f.text(content.u2())
		case "Synthetic":
			d.Flags |= code.Synthetic
		default:
			other(name, &content)
		}
	}
}

func (f *file) classAttribute(name string, c *cursor) {
	switch name {
	case "SourceFile":
		f.class.File = f.text(c.u2())
	case "Module":
		f.module = c.data
	case "EnclosingMethod":
		f.class.Within.Class = f.pool.class(c.u2())
		if method := c.u2(); method != 0 {
			f.class.Within.Name, f.class.Within.Descriptor = f.nameAndType(method)
		}
	case "BootstrapMethods":
		for range c.count() {
			b := bootstrap{method: f.value(c.u2()).Ref}
			for range c.count() {
				b.arguments = append(b.arguments, c.u2())
			}
			f.bootstraps = append(f.bootstraps, b)
		}
	}
}

func (f *file) method(c *cursor) {
	m := code.Method{Declaration: code.Declaration{Flags: code.Flags(c.u2())}, Name: f.text(c.u2()), Descriptor: f.text(c.u2())}
	var b body
	f.attributes(c, &m.Declaration, func(name string, content *cursor) {
		switch name {
		case "Code":
			b = f.body(content)
		case "AnnotationDefault":
			m.Default = f.elements(content, m.Name, nil, 0)
		case "RuntimeVisibleParameterAnnotations", "RuntimeInvisibleParameterAnnotations":
			for i := range content.u1() {
				if i == len(m.Parameters) {
					m.Parameters = append(m.Parameters, nil)
				}
				m.Parameters[i] = append(m.Parameters[i], f.annotations(content)...)
			}
		}
	})
	f.class.Methods, f.bodies = append(f.class.Methods, m), append(f.bodies, b)
}

func (f *file) body(c *cursor) body {
	c.take(2) // the stack's size
	b := body{locals: c.u2(), instructions: c.take(c.s4())}
	for range c.count() {
		h := handler{start: c.u2(), end: c.u2(), target: c.u2()}
		if class := c.u2(); class != 0 {
			h.class = f.pool.class(class)
		}
		b.handlers = append(b.handlers, h)
	}
	f.attributes(c, &code.Declaration{}, func(name string, content *cursor) {
		if name == "LineNumberTable" {
			for range content.count() {
				b.lines = append(b.lines, lineStart{int32(content.u2()), int32(content.u2())})
			}
		}
	})
	return b
}

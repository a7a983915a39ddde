package classfile

import (
	"strconv"

	"salve/internal/lang/java/code"
)

// maxNesting bounds the annotations and arrays within one another.
const maxNesting = 32

func (f *file) annotations(c *cursor) (all []code.Annotation) {
	for range c.count() {
		all = append(all, f.annotation(c, 0))
	}
	return all
}

func (f *file) annotation(c *cursor, depth int) code.Annotation {
	a := code.Annotation{Type: code.ClassOf(f.text(c.u2()))}
	for range c.count() {
		a.Elements = f.elements(c, f.text(c.u2()), a.Elements, depth)
	}
	return a
}

// elements appends the members of one value to a list.
func (f *file) elements(c *cursor, name string, list []code.Element, depth int) []code.Element {
	if depth > maxNesting || *f.corrupt {
		c.take(-1)
		return list
	}
	e := code.Element{Name: name}
	switch c.u1() {
	case '[':
		for range c.count() {
			list = f.elements(c, name, list, depth+1)
		}
		return list
	case '@':
		e.Nested = new(f.annotation(c, depth+1))
	case 'e':
		e.Class, e.Text = code.ClassOf(f.text(c.u2())), f.text(c.u2())
	case 'c':
		e.Class = code.ClassOf(f.text(c.u2()))
	case 'Z':
		e.Text = strconv.FormatBool(f.literal(c.u2()) != "0")
	default:
		e.Text = f.literal(c.u2())
	}
	return append(list, e)
}

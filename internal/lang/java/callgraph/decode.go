package callgraph

import (
	"slices"
	"strings"
	"sync"

	"salve/internal/lang/java/code"
)

// decode fills in a dependency's definition. It is safe for concurrent use.
func (c *Class) decode(d *Definition) {
	d.decoding.Do(func() {
		class, err := d.Entry.Decode()
		if d.damaged = err != nil; d.damaged {
			class = &code.Class{Name: c.Name}
		}
		d.Class, d.Path = class, d.Entry.Member
		if class.File != "" {
			d.Path = strings.TrimPrefix(strings.ReplaceAll(code.PackageOf(c.Name), ".", "/")+"/"+class.File, "/")
		}
		c.define(d)
	})
}

func (c *Class) define(d *Definition) *Definition {
	methods := make([]Method, len(d.Class.Methods))
	d.Methods, d.hashes = make([]*Method, len(methods)), make([]byte, len(methods))
	for i := range methods {
		methods[i] = Method{Method: &d.Class.Methods[i], Class: c, Definition: d, arity: code.Arity(d.Class.Methods[i].Descriptor)}
		d.Methods[i], d.hashes[i] = &methods[i], hashOf(methods[i].Name)
	}
	return d
}

// hashOf tells most of a class's methods apart, so that a search seldom reads a name.
func hashOf(name string) (hash byte) {
	for i := max(len(name)-8, 0); i < len(name); i++ {
		hash = hash*31 + name[i]
	}
	return hash + byte(len(name))
}

// Named returns the methods of a name.
func (d *Definition) Named(name string) (methods []*Method) {
	hash := hashOf(name)
	for i, other := range d.hashes {
		if other == hash && d.Class.Methods[i].Name == name {
			if methods == nil {
				methods = d.Methods[i : i+1 : i+1]
			} else {
				methods = append(methods, d.Methods[i])
			}
		}
	}
	return methods
}

// maxAhead is how many methods may wait to be read ahead. The solver decodes for any others itself.
const maxAhead = 1 << 16

// readAhead decodes, on another core, the classes that the methods waiting for the solver name. It returns the function that stops it.
func (p *Program) readAhead() (stop func()) {
	type undecoded struct {
		class       *Class
		definitions []*Definition
	}
	left := make(map[string]undecoded, len(p.names))
	for _, name := range p.names {
		if c := p.classes[name]; !c.decoded {
			left[name] = undecoded{c, slices.Clip(c.definitions)}
		}
	}
	var decode func(name string)
	decode = func(name string) {
		next, isLeft := left[name]
		if !isLeft {
			return
		}
		delete(left, name)
		for _, d := range next.definitions {
			next.class.decode(d)
			decode(d.Entry.Super)
		}
	}
	waiting := make(chan *code.Method, maxAhead)
	p.ahead = waiting
	var reader sync.WaitGroup
	reader.Go(func() {
		for m := range waiting {
			for i := range m.Body {
				decode(m.Body[i].Ref.Class)
			}
		}
	})
	return func() {
		p.ahead = nil
		close(waiting)
		reader.Wait()
	}
}

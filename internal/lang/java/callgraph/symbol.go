package callgraph

import (
	"slices"
	"strings"

	"salve/internal/lang/java/code"
)

// A Symbol is a class, or all its members of one name.
type Symbol struct {
	Class  *Class
	Member string
}

// Symbol returns what a dotted name means, in which a dot may stand for the $ of a nested class.
// Class is nil if it names no class. The class need not have the member.
func (p *Program) Symbol(name string) Symbol {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '.') {
		c := p.Find(name[:end])
		if c == nil {
			continue
		}
		for rest := strings.TrimPrefix(name[end:], "."); ; {
			member, after, more := strings.Cut(rest, ".")
			inner := p.Find(c.Name + "$" + member)
			if member == "" || inner == nil && !more {
				return Symbol{c, member}
			} else if inner == nil {
				return Symbol{}
			}
			c, rest = inner, after
		}
	}
	return Symbol{}
}

// Methods returns those of a symbol's name that its class declares, or else inherits.
func (p *Program) Methods(s Symbol) (methods []*Method) {
	for _, super := range p.Supertypes(s.Class) {
		for _, d := range p.Definitions(super) {
			methods = append(methods, d.Named(s.Member)...)
		}
		if len(methods) > 0 || strings.HasPrefix(s.Member, "<") {
			break
		}
	}
	return methods
}

// Exists reports whether a symbol is on the class path.
func (p *Program) Exists(s Symbol) bool {
	if s.Class == nil || s.Member == "" || len(p.Methods(s)) > 0 {
		return s.Class != nil
	}
	_, field := p.Field(code.Ref{Class: s.Class.Name, Name: s.Member})
	return field != nil
}

// Running returns the methods that can run and are a symbol's code. That of an abstract
// method is in its overrides, and that of a class or a field is all of the class's.
func (p *Program) Running(s Symbol) (running []*Method) {
	methods := p.Methods(s)
	classes, takes := []*Class(nil), func(m *Method) bool { return m.Name == s.Member }
	if len(methods) == 0 {
		classes, takes = append(p.WithPrefix(s.Class.Name+"$"), s.Class), func(*Method) bool { return true }
	} else if slices.ContainsFunc(methods, func(m *Method) bool { return m.Flags.Has(code.Abstract) }) {
		classes = p.Subtypes(s.Class)[1:]
	}
	for _, c := range classes {
		for _, d := range c.definitions {
			for _, m := range d.Methods {
				if takes(m) {
					methods = append(methods, m)
				}
			}
		}
	}
	return slices.DeleteFunc(methods, func(m *Method) bool { return !m.Runs() })
}

// BestPath returns the best way to a symbol's code. A class or a field with none that runs is reached by being loaded.
func (p *Program) BestPath(s Symbol) (path Path, found bool) {
	if running := p.Running(s); len(running) > 0 {
		return p.PathTo(slices.MinFunc(running, func(a, b *Method) int { return int(p.Cost(a) - p.Cost(b)) })), true
	} else if s.Class.IsLoaded() && len(p.Methods(s)) == 0 {
		path = p.PathToClass(s.Class)
		path.Guessed, path.Inferred = true, false
		return path, true
	}
	return path, false
}

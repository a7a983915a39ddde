package callgraph

import (
	"slices"
	"strings"

	"salve/internal/lang/java/code"
)

// anyArity stands for a number of arguments that is not known, as for a method reference in source.
const anyArity = -1

// A selector is what a call asks of a class. With no descriptor it takes each method that the arguments fit.
type selector struct {
	name, descriptor string
	arity            int
}

func selectorOf(op *code.Op) selector {
	s := selector{op.Ref.Name, op.Ref.Descriptor, len(op.Args)}
	switch {
	case s.descriptor != "":
		s.arity = code.Arity(s.descriptor)
	case op.Kind.IsLambda():
		s.arity = anyArity
	case op.Kind != code.CallStatic:
		s.arity--
	}
	return s
}

// fits reports whether a method may answer a selector, and whether it is then sure to hide those that it inherits.
func (s selector) fits(m *Method) (may, hides bool) {
	switch {
	case s.descriptor == m.Descriptor:
		return true, true
	case s.descriptor != "":
		return m.Definition.Inexact && (s.arity == m.arity || m.Name == code.Constructor), false
	}
	// A constructor in bytecode may also take an outer instance, or an enum's name.
	return s.arity == anyArity || s.arity == m.arity || m.Flags.Has(code.Varargs) && s.arity >= m.arity-1 ||
		m.Name == code.Constructor && strings.Contains(m.Class.Name, "$") && s.arity == m.arity-1, false
}

// lookup returns the methods that a class has or inherits for a selector, the nearest first.
func (p *Program) lookup(c *Class, s selector) (found []*Method) {
	// hidden holds the descriptors that a superclass has settled.
	var hidden []string
	// forked is set past a class whose definitions extend different ones, which do not hide each other's methods.
	forked := false
	for _, super := range p.Supertypes(c) {
		definitions, hiding := p.Definitions(super), 0
		for _, d := range definitions {
			for _, m := range d.Named(s.name) {
				may, hides := s.fits(m)
				if !may || slices.Contains(hidden, m.Descriptor) {
					continue
				}
				found = append(found, m)
				// A method that is not public or protected need not override one of another package.
				if forked || d.Flags.Has(code.Interface) || m.Flags.Has(code.Abstract) || m.Flags.Has(code.Private) && super != c {
					continue
				} else if hides && !m.Flags.Has(code.Private) {
					hiding++
				} else if len(definitions) == 1 && !m.Flags.Has(code.Private) {
					hidden = append(hidden, m.Descriptor)
				}
			}
		}
		if hiding > 0 && hiding >= len(definitions) || s.name == code.Constructor || s.name == code.Initializer {
			break
		}
		forked = forked || len(definitions) > 1 && slices.ContainsFunc(definitions, func(d *Definition) bool { return d.Super != definitions[0].Super })
	}
	return found
}

// Declarations returns the methods that a call or a lambda names, before any dispatch.
func (p *Program) Declarations(op *code.Op) []*Method {
	if op.Ref.Class == "" {
		return nil
	}
	return p.lookup(p.Class(op.Ref.Class), selectorOf(op))
}

// Targets returns the methods that a call or a lambda of running code may run.
func (p *Program) Targets(op *code.Op) []*Method {
	if op.Kind != code.CallVirtual && op.Kind != code.LambdaVirtual {
		return p.Declarations(op)
	}
	if s := p.Class(op.Ref.Class).sites[selectorOf(op)]; s != nil {
		return s.targets
	}
	return nil
}

// Field returns the class that declares a field which code refers to, and the field. It returns nil if there is none.
func (p *Program) Field(ref code.Ref) (*Class, *code.Field) {
	for _, super := range p.Supertypes(p.Class(ref.Class)) {
		for _, d := range p.Definitions(super) {
			if at := slices.IndexFunc(d.Fields, func(f code.Field) bool { return f.Name == ref.Name }); at >= 0 {
				return super, &d.Fields[at]
			}
		}
	}
	return nil, nil
}

// Annotations returns the types of some annotations, and of those that are on these in turn.
func (p *Program) Annotations(annotations []code.Annotation) (types []string) {
	add := func(annotations []code.Annotation) {
		for _, a := range annotations {
			if !slices.Contains(types, a.Type) && !strings.HasPrefix(a.Type, "java.lang.") {
				types = append(types, a.Type)
			}
		}
	}
	add(annotations)
	for i := 0; i < len(types); i++ {
		for _, d := range p.Definitions(p.Class(types[i])) {
			add(d.Annotations)
		}
	}
	return types
}

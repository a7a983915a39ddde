package usage

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/code"
	"salve/internal/lang/java/framework"
	"salve/internal/notes"
)

// An entry is a method of the project's that an attacker can call.
type entry struct {
	name, kind string
	// onlyRequests is set if it is known only by a parameter that is a request, so that the others say nothing.
	onlyRequests bool
	// models are as in [framework.Entry].
	models framework.Names
}

// A shape is the kind of a project.
type shape uint8

const (
	service shape = iota
	command
	library
)

// findEntries returns the name of each entry point. A project that serves nothing is a
// program, whose arguments are the attacker's, or else a library, whose public methods are.
func (c *Checker) findEntries() map[*callgraph.Method]string {
	names := map[*callgraph.Method]string{}
	for kind, find := range []func(*callgraph.Method) *entry{service: c.served, command: c.command, library: c.exported} {
		for m := range c.ownMethods {
			if e := find(m); e != nil && m.Runs() {
				c.entries[m], names[m], c.shape = e, e.name, shape(kind)
				if known := c.first[e.kind]; known == nil || c.entries[known].onlyRequests && !e.onlyRequests {
					c.first[e.kind] = m
				}
			}
		}
		if len(names) > 0 {
			break
		}
	}
	return names
}

func (c *Checker) ownMethods(yield func(*callgraph.Method) bool) {
	for _, class := range c.program.OwnClasses {
		for _, d := range c.program.Definitions(class) {
			for _, m := range d.Methods {
				if d.IsOwn() && !yield(m) {
					return
				}
			}
		}
	}
}

func shortName(m *callgraph.Method) string {
	return strings.TrimPrefix(m.Symbol()[len(code.PackageOf(m.Class.Name)):], ".")
}

func (c *Checker) command(m *callgraph.Method) *entry {
	if m.Name != "main" || m.Flags.Has(code.Private) || m.Descriptor != "([Ljava/lang/String;)V" && m.Descriptor != "()V" {
		return nil
	}
	return &entry{name: "the command " + shortName(m)}
}

func (c *Checker) exported(m *callgraph.Method) *entry {
	// A hidden class's method is called through the public type that declares it.
	if m.Flags.Has(code.Synthetic) || !slices.ContainsFunc(c.overridden(m), func(declared *callgraph.Method) bool {
		return declared.Class.Own && declared.Flags.Has(code.Public|code.Protected) && slices.ContainsFunc(c.program.Subtypes(declared.Class), func(sub *callgraph.Class) bool {
			return c.program.Definitions(sub)[0].Flags.Has(code.Public)
		})
	}) {
		return nil
	}
	return &entry{name: "the public " + shortName(m)}
}

// overridden returns a method, and those of its supertypes that it may override.
func (c *Checker) overridden(m *callgraph.Method) []*callgraph.Method {
	all := []*callgraph.Method{m}
	if m.Flags.Has(code.Static|code.Private) || m.Name == code.Constructor {
		return all
	}
	for _, super := range c.program.Supertypes(m.Class)[1:] {
		for _, d := range c.program.Definitions(super) {
			for _, other := range d.Named(m.Name) {
				if mayOverride(m, other) {
					all = append(all, other)
				}
			}
		}
	}
	return all
}

// mayOverride reports whether a method takes what another of its name does. A generic one may take any class.
func mayOverride(m, other *callgraph.Method) bool {
	own, _ := code.Parameters(m.Descriptor)
	inherited, _ := code.Parameters(other.Descriptor)
	return slices.EqualFunc(own, inherited, func(a, b string) bool {
		return a == b || len(a) > 1 && len(b) > 1 && (other.Signature != "" || code.ClassOf(a) == code.Object || code.ClassOf(b) == code.Object)
	})
}

// isClient reports whether a method's annotations describe a request that the project sends, and that its class does not serve.
func (c *Checker) isClient(m, declared *callgraph.Method) bool {
	isMarked := func(class *callgraph.Class, names framework.Names) bool {
		return slices.ContainsFunc(c.program.Annotations(c.program.Definitions(class)[0].Annotations), names.Has)
	}
	return !isMarked(m.Class, c.conventions.Controllers) && slices.ContainsFunc(c.program.Supertypes(m.Class), func(super *callgraph.Class) bool {
		return len(c.program.Definitions(super)) > 0 && isMarked(super, c.conventions.Clients) && slices.Contains(c.program.Supertypes(super), declared.Class)
	}) || isMarked(m.Class, c.conventions.Clients)
}

func (c *Checker) served(m *callgraph.Method) *entry {
	if m.Flags.Has(code.Bridge) {
		return nil
	}
	declarations := c.overridden(m)
	for _, kind := range c.conventions.Entries {
		for _, declared := range declarations {
			for _, name := range c.program.Annotations(declared.Annotations) {
				if verb, marks := kind.Verb(name); marks && !c.isClient(m, declared) {
					return &entry{name: c.routeName(verb, declared, kind.Kind), kind: kind.Kind, models: kind.Models}
				}
			}
		}
		if len(declarations) > 1 && !declarations[len(declarations)-1].Class.JDK && code.Arity(m.Descriptor) > 0 && !kind.Except.Has(m.Name) &&
			slices.ContainsFunc(c.program.Supertypes(m.Class), func(super *callgraph.Class) bool { return kind.Overrides.Has(super.Name) }) {
			return &entry{name: "the handler " + shortName(m), kind: kind.Kind}
		}
	}
	// A helper that takes a request is reached through its callers.
	parameters, _ := code.Parameters(m.Descriptor)
	if slices.ContainsFunc(parameters, func(d string) bool { return c.isRequest(code.ClassOf(d)) }) && m.Name != code.Constructor &&
		(slices.ContainsFunc(declarations, func(d *callgraph.Method) bool { return !d.Class.Own }) || c.isManaged(m) || c.isHandedOn(m)) {
		return &entry{name: "the handler " + shortName(m), kind: notes.RouteHTTP, onlyRequests: true}
	}
	return nil
}

// isHandedOn reports whether the project makes a function of a method.
func (c *Checker) isHandedOn(m *callgraph.Method) bool {
	return slices.ContainsFunc(slices.Concat(m.Class.Users, c.program.Untyped[m.Name]), func(use callgraph.Use) bool { return use.Op.Kind.IsLambda() && use.Op.Ref.Name == m.Name })
}

func (c *Checker) isRequest(class string) bool { return c.isA(class, c.conventions.Requests) }

// routeName returns a verb and a path, as in "GET /owners/{id}", or else the verb and the method's name.
func (c *Checker) routeName(verb string, m *callgraph.Method, kind string) string {
	var parts []string
	for _, a := range slices.Concat(m.Definition.Annotations, m.Annotations) {
		isRoute := slices.ContainsFunc(c.program.Annotations([]code.Annotation{a}), func(name string) bool {
			return c.conventions.Routes.Has(name) || slices.ContainsFunc(c.conventions.Entries, func(e framework.Entry) bool { _, marks := e.Verb(name); return marks })
		})
		if values := a.Values("value", "path", "uri"); isRoute && len(values) > 0 {
			parts = append(parts, values[0])
		}
		if methods := a.Values("method"); isRoute && len(methods) > 0 {
			verb = methods[0]
		}
	}
	if kind != notes.RouteHTTP || verb != strings.ToUpper(verb) {
		return verb + " " + cmp.Or(strings.Join(parts, ""), shortName(m))
	}
	return verb + " " + path.Join(append([]string{"/"}, parts...)...)
}

// isInput reports whether an entry point's parameter, counted from 0 without the receiver, holds what the attacker sent.
func (c *Checker) isInput(m *callgraph.Method, index int) bool {
	parameters, _ := code.Parameters(m.Descriptor)
	if c.entries[m] == nil || index < 0 || index >= len(parameters) {
		return false
	} else if c.isRequest(code.ClassOf(parameters[index])) || c.entries[m].onlyRequests {
		return c.isRequest(code.ClassOf(parameters[index]))
	}
	if c.entries[m].models.Has(code.ClassOf(parameters[index])) && len(c.parameterAnnotations(m, index)) == 0 {
		return false
	}
	return !c.isException(parameters[index]) && !c.conventions.Supplied.Has(code.ClassOf(parameters[index])) &&
		!slices.ContainsFunc(c.program.Annotations(c.parameterAnnotations(m, index)), c.conventions.Supplied.Has)
}

// parameterAnnotations returns those of a parameter, with those that it inherits.
func (c *Checker) parameterAnnotations(m *callgraph.Method, index int) (all []code.Annotation) {
	for _, declared := range c.overridden(m) {
		if index >= 0 && index < len(declared.Parameters) {
			all = append(all, declared.Parameters[index]...)
		}
	}
	return all
}

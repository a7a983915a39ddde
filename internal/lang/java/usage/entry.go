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
}

// findEntries returns the name of each entry point. A project that serves nothing is a
// program, whose arguments are the attacker's, or else a library, whose public methods are.
func (c *Checker) findEntries() map[*callgraph.Method]string {
	names := map[*callgraph.Method]string{}
	for _, find := range []func(*callgraph.Method) *entry{c.served, c.command, c.exported} {
		for m := range c.ownMethods {
			if e := find(m); e != nil && m.Runs() {
				c.entries[m], names[m] = e, e.name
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
	if m.Name != "main" {
		return nil
	}
	return &entry{name: "the command " + shortName(m)}
}

func (c *Checker) exported(m *callgraph.Method) *entry {
	if !m.Flags.Has(code.Public) || !m.Definition.Flags.Has(code.Public) || m.Flags.Has(code.Synthetic) {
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
				if code.Arity(other.Descriptor) == code.Arity(m.Descriptor) {
					all = append(all, other)
				}
			}
		}
	}
	return all
}

func (c *Checker) served(m *callgraph.Method) *entry {
	if m.Flags.Has(code.Bridge) {
		return nil
	}
	declarations := c.overridden(m)
	for _, kind := range c.conventions.Entries {
		for _, declared := range declarations {
			for _, name := range c.program.Annotations(declared.Annotations) {
				if verb, marks := kind.Verb(name); marks {
					return &entry{name: c.routeName(verb, declared, kind.Kind), kind: kind.Kind}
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
		(slices.ContainsFunc(declarations, func(d *callgraph.Method) bool { return !d.Class.Own }) || c.program.IsAnnotated(m) || c.isHandedOn(m)) {
		return &entry{name: "the handler " + shortName(m), kind: notes.RouteHTTP, onlyRequests: true}
	}
	return nil
}

// isHandedOn reports whether the project makes a function of a method.
func (c *Checker) isHandedOn(m *callgraph.Method) bool {
	return slices.ContainsFunc(slices.Concat(m.Class.Users, c.program.Untyped[m.Name]), func(use callgraph.Use) bool { return use.Op.Kind.IsLambda() && use.Op.Ref.Name == m.Name })
}

func (c *Checker) isRequest(class string) bool { return c.conventions.Requests.Has(class) }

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
	return !c.conventions.Supplied.Has(code.ClassOf(parameters[index])) && !slices.ContainsFunc(c.parameterAnnotations(m, index), c.conventions.Supplied.Has)
}

func (c *Checker) parameterAnnotations(m *callgraph.Method, index int) []string {
	if index < 0 || index >= len(m.Parameters) {
		return nil
	}
	return c.program.Annotations(m.Parameters[index])
}

package flow

import (
	"slices"
	"strings"
)

// global returns the variable of a module's variable.
func (s *Solver) global(m *module, name string) Var {
	c := m.globals[name]
	if c != nothing {
		return c
	}
	c = s.NewVar()
	m.globals[name] = c
	binding, bound := m.bindings[name]
	for _, star := range m.stars {
		if star != nil && star.exports(name, nil) {
			s.Flow(s.global(star, name), c)
			bound = true
		}
	}
	switch builtin := isBuiltin(name); {
	case builtin && (!binding.Def || !binding.Always):
		s.add(c, s.external("builtins."+name))
	case m.native != nil && m.File == "":
		s.add(c, m.native)
	case name == "__name__" || name == "__file__" || name == "__doc__":
		s.add(c, s.scalar)
	case !bound && m.Child(name) == nil:
		s.add(c, s.unknown)
		for _, star := range m.stars {
			if star != nil && star.native != nil {
				s.add(c, star.native)
			}
		}
	}
	if m.escaped && !bound && !isBuiltin(name) {
		s.hold(holder{value: m.value}, name)
	}
	return c
}

// exports reports whether "from m import *" can bind a name.
func (m *module) exports(name string, seen []*module) bool {
	if slices.Contains(seen, m) || strings.HasPrefix(name, "_") && m.bindings["__all__"].Name == "" {
		return false
	}
	if _, bound := m.bindings[name]; bound || m.Child(name) != nil {
		return true
	}
	seen = append(seen, m)
	return slices.ContainsFunc(m.stars, func(star *module) bool { return star != nil && star.exports(name, seen) })
}

// loadGlobal reads an attribute of a module.
func (s *Solver) loadGlobal(at site, m *module, name string, result Var) {
	if m == s.tool {
		s.add(result, s.unknown)
		return
	}
	s.Flow(s.global(m, name), result)
	if _, bound := m.bindings[name]; bound || isSpecial(name) {
		return
	}
	// The module would fail without it, so it is loaded lazily or set from outside.
	s.importChild(m, name, at)
	if m.Child(name) != nil || m.exports(name, nil) {
		return
	}
	s.use(name, at.as(byLookup), m.owner)
	if _, lazy := m.bindings["__getattr__"]; lazy {
		s.escapeAll(s.global(m, "__getattr__"), at.as(byLookup))
	}
}

// patchGlobal records that other code assigns a module's variable.
func (s *Solver) patchGlobal(m *module, name string, given Var) {
	if m.patched == nil {
		m.patched = map[string]bool{}
	}
	m.patched[name] = true
	s.Flow(given, s.global(m, name))
}

// variableNames returns the names of a module's variables, with those that it
// imports by *.
func (m *module) variableNames() []string {
	var names []string
	seen := map[*module]bool{m: true, nil: true}
	for todo := []*module{m}; len(todo) > 0; todo = todo[1:] {
		for _, b := range todo[0].code.Globals {
			names = append(names, b.Name)
		}
		for _, star := range todo[0].stars {
			if !seen[star] {
				seen[star], todo = true, append(todo, star)
			}
		}
	}
	for name := range m.globals {
		if !isBuiltin(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *Solver) escapeModule(m *module, at site) {
	if m.escaped {
		return
	}
	names := m.variableNames()
	m.escaped = true
	for _, name := range names {
		s.hold(holder{value: m.value}, name)
	}
	if _, lazy := m.bindings["__getattr__"]; lazy {
		s.escapeAll(s.global(m, "__getattr__"), site{node: m.node, how: byLookup})
	}
	if m.native != nil {
		s.useNative(m.native)
	}
}

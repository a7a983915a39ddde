package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/summary"
)

// rootFunction makes one of the project's functions a starting point.
func (s *Solver) rootFunction(f *frame) {
	kind := functionValue
	if f.takesSelf() {
		kind = boundValue
	}
	s.escape(f.form(kind), site{how: root})
	at := site{node: f.node, line: f.def.Line, how: byFramework}
	s.useTypes(f.module, f.def.Types, at)
	if s.isLibrary(f.module) && f.isPublic() {
		s.watch(s.reg(f, summary.Result), func(v *value) {
			if v.kind == instanceValue {
				s.whenFinished(v.class, func() { s.exposePublic(v.class, at) })
			}
		})
	}
}

// useTypes lets the classes in annotations escape: callers and frameworks make
// their instances.
func (s *Solver) useTypes(m *module, types []string, at site) {
	for _, name := range types {
		s.watch(s.typeVar(m, name, at), func(v *value) {
			if v.kind == classValue {
				s.escape(v, at)
			}
		})
	}
}

func (s *Solver) typeVar(m *module, dotted string, at site) Var {
	first, rest, more := strings.Cut(dotted, ".")
	if _, bound := m.bindings[first]; !bound && len(m.stars) == 0 {
		return nothing
	}
	found := s.global(m, first)
	for more {
		first, rest, more = strings.Cut(rest, ".")
		found = s.loadAll(at, found, first)
	}
	return found
}

// rootClass makes one of the project's classes a starting point.
func (s *Solver) rootClass(c *class) {
	s.escape(c.value, site{how: root})
	s.useTypes(c.frame.module, c.def.Types, c.made.as(byFramework))
	for _, b := range c.def.Members {
		if b.Def {
			s.escapeAll(s.instanceAttribute(c, b.Name), site{node: c.node, line: b.Line, how: root})
		}
	}
	if s.isLibrary(c.frame.module) && !strings.Contains(c.def.Name, "<locals>") && c.def.Name[0] != '_' {
		s.exposePublic(c, site{node: c.node, how: byFramework})
	}
}

// exposePublic lets a library's users call what a class has from a dependency.
func (s *Solver) exposePublic(c *class, at site) {
	for _, name := range c.attributeNames() {
		if name[0] != '_' && (c.members[name] == nil || !c.frame.module.owner.IsProject()) {
			s.escapeAttribute(c, name, at)
		}
	}
}

// isPublic reports whether a function is part of its module's interface.
func (f *frame) isPublic() bool {
	name := summary.LastPart(f.def.Name)
	return f.parent == f.module.body && (name[0] != '_' || isSpecial(name))
}

// rootModule exposes the callable objects in a module's variables, which a server
// may be pointed at, and what a library's module re-exports.
func (s *Solver) rootModule(m *module) {
	for _, b := range m.code.Globals {
		if b.Plain {
			continue
		}
		s.watch(s.global(m, b.Name), func(v *value) {
			if v.kind == instanceValue {
				s.whenFinished(v.class, func() {
					if v.class.defines("__call__") {
						s.escape(v, site{node: m.node, line: b.Line, how: byFramework})
					}
				})
			}
		})
	}
	if s.phase != Production || !s.isPackaged(m) {
		return
	}
	for _, name := range m.variableNames() {
		if !slices.Contains(m.code.All, name) && (!m.IsPackage() || name[0] == '_') {
			continue
		}
		at := site{node: m.node, line: m.bindings[name].Line, how: byFramework}
		s.watch(s.global(m, name), func(v *value) {
			switch {
			case v.frame != nil && !v.frame.module.owner.IsProject():
				s.escape(v, at)
			case v.class != nil && !v.class.frame.module.owner.IsProject():
				s.exposeMatching(v, anyName, at)
			}
		})
	}
}

func (s *Solver) isLibrary(m *module) bool {
	return s.phase == Production && m.isWithin(s.roots.Libraries)
}

func (s *Solver) isPackaged(m *module) bool { return m.isWithin(s.roots.Packaged) }

func (m *module) isWithin(folders []string) bool {
	return slices.ContainsFunc(folders, func(dir string) bool { return dir == "." || strings.HasPrefix(m.File, dir+"/") })
}

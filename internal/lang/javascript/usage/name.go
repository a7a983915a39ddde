package usage

import (
	"slices"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
)

// lastName returns the end of a path from its last name on, or nil if a name does not say what it leads to.
func lastName(p *accessPath) (last *accessPath) {
	for ; p != nil; p = p.rest {
		if isName(p.step) {
			last = p
		} else if p.step != result {
			last = nil
		}
	}
	return last
}

// isName reports whether code has to spell a step in order to take it.
func isName(step string) bool {
	return step != "" && step != anyName && step != result && step != "default" && (step[0] > '9' || step[0] < '0')
}

// runtimeMethods are those that the language, Node or a browser calls on what it is given.
var runtimeMethods = words(`then toString toJSON valueOf next return throw handleEvent emit write end read pipe on addRequest createConnection lookup
	_read _write _writev _transform _flush _final _destroy _construct get set has apply construct ` + summary.SymbolKey)

// lost follows a value that the unit has lost sight of. A template or a framework may
// use one of the project's, and only code that spells its name one of a dependency's.
func (s *follower) lost(u *unit, suffix *accessPath, at site) {
	if s.matchName(u, suffix, at); u.pkg.IsProject() {
		s.add(outOfSight, nil, at, true)
	}
}

// matchName follows a path from its first name, in a unit and in those that import it.
func (s *follower) matchName(u *unit, suffix *accessPath, at site) {
	name := suffix
	for name != nil && !isName(name.step) {
		name = name.rest
	}
	if last := lastName(suffix); last == nil || runtimeMethods[last.step] && last.step != "get" && last.step != "set" {
		s.add(outOfSight, nil, at, true)
	} else if key := (followed{u.unknown, name}); !s.matched[key] {
		s.matched, s.toMatch = put(s.matched, key, true), append(s.toMatch, key)
	}
}

// finish does the searches by name, and returns all hits. In a dependency those can only add doubt, so one doubt ends them.
func (s *follower) finish() []hit {
	for ; len(s.toMatch) > 0; s.toMatch = s.toMatch[1:] {
		u, name := s.toMatch[0].value.unit, s.toMatch[0].suffix
		for _, pkg := range s.solver.Above(u.pkg) {
			if !u.pkg.IsProject() && slices.ContainsFunc(s.hits, func(h hit) bool { return h.kind == outOfSight }) {
				break
			}
			if s.solver.Spells(pkg, lastName(name).step) || pkg == u.pkg || pkg.IsProject() {
				s.byName(pkg, name, func(v *value) bool { return !v.exported || v.parent == v.unit.global })
			}
		}
	}
	return s.hits
}

// byName follows a path from each node of a package that has its first name, and that passes a test.
func (s *follower) byName(pkg *program.Package, name *accessPath, may func(*value) bool) {
	if !pkg.IsProject() && !s.solver.Spells(pkg, name.step) {
		return
	}
	u := s.unitOf(pkg)
	for _, file := range u.unread {
		if s.solver.FileSpells(file, name.step) && may(u.unknown) {
			s.unread(file, nil)
		}
	}
	for _, v := range u.named[name.step] {
		switch {
		case !may(v):
		case name.rest == nil && !pkg.IsProject(): // where only the name fits, only a call says that it is a function
			s.descend(v, nil, true)
		default:
			s.follow(v, name.rest, true)
		}
	}
	for _, v := range u.named[anyName] {
		if len(v.calls) > 0 && v.origin != nil && v.origin.release != nil && may(v) && u.mentions(name.step) {
			s.add(outOfSight, nil, v.at, true)
		}
	}
}

// mentions reports whether the unit has a string that is a name.
func (u *unit) mentions(name string) bool {
	if u.strings == nil {
		u.strings = map[string]bool{}
		for _, m := range u.order {
			for _, f := range m.Functions {
				for _, text := range f.Strings {
					u.strings[text.Value] = true
				}
			}
		}
	}
	return u.strings[name]
}

package usage

import (
	"slices"

	"salve/internal/lang/javascript/flow"
	"salve/internal/lang/javascript/framework"
	"salve/internal/lang/javascript/program"
	"salve/internal/vuln"
)

// The bounds of one search. Past them, a value is out of sight.
const (
	maxSuffix   = 5
	maxFollowed = 1500
	// maxWork is for all the searches that one clause takes.
	// The project's own code gets more.
	maxWork    = 150_000
	maxOwnWork = 1_500_000
)

// A follower finds what outside code does with values.
type follower struct {
	*Analysis
	hits []hit
	// seen holds the values that were followed, and matched the names, by their unit's unknown node.
	seen, matched map[followed]bool
	// toMatch holds the searches by name, which wait until all else is followed.
	toMatch []followed
	isOver  bool
}

type followed struct {
	value  *value
	suffix *accessPath
}

func (a *Analysis) newFollower() *follower { return &follower{Analysis: a, seen: map[followed]bool{}} }

// callersOf returns what may call a function, beside the unit's own calls of it.
func (a *Analysis) callersOf(f *function) []hit {
	hits, known := a.callers[f]
	if !known {
		search := a.newFollower()
		search.follow(f.value, nil, false)
		if hits = fewest(search.finish()); a.work <= maxWork {
			a.callers[f] = hits
		}
	}
	return hits
}

func (s *follower) add(kind hitKind, c *call, at site, byName bool) {
	if at.function != nil {
		s.hits = append(s.hits, hit{kind: kind, call: c, at: at, by: at.module().Package, byName: byName})
	}
}

// follow finds what is done with that which a path leads to from a value.
func (s *follower) follow(v *value, suffix *accessPath, byName bool) {
	if s.seen[followed{v, suffix}] || s.isOver {
		return
	}
	s.work++
	if s.seen[followed{v, suffix}] = true; len(s.seen) >= maxFollowed || s.work > maxWork {
		s.isOver = true
		s.hits = append(s.hits, hit{kind: outOfSight, place: v.unit.place(), by: v.unit.pkg, byName: true})
	}
	v.unit.index()
	if v.kind == node {
		s.descend(v, suffix, byName)
	}
	for _, h := range v.holders {
		switch {
		case h.exporter != nil:
			s.export(h.exporter, suffix, byName)
		case h.step == "":
			s.follow(h.value, suffix, byName)
		case suffix.length() == maxSuffix:
			s.lost(v.unit, suffix, v.at)
		default:
			s.follow(h.value, s.push(h.step, suffix), byName)
		}
	}
	for _, h := range v.handed {
		s.hand(v, h, suffix, byName)
	}
	for _, l := range v.lost {
		s.lost(v.unit, s.pathOf(append(l.by.steps(), suffix.steps()...)), l.at)
	}
	if v.filled {
		s.lost(v.unit, suffix, v.at)
	} else if v.injected {
		s.matchName(v.unit, suffix, v.at)
	}
}

// descend follows a path through the nodes that the unit's own code has read.
func (s *follower) descend(v *value, suffix *accessPath, byName bool) {
	switch step := suffix.first(); {
	case suffix == nil:
		for _, c := range v.calls {
			s.add(called, c, c.at, byName)
		}
		if !v.exported || len(v.order)+len(v.stores)+len(v.results) > 0 || v.unit.pkg.IsProject() && v.isHeld() {
			s.add(touched, nil, v.at, byName)
		}
	case step == result:
		for _, made := range v.results {
			s.follow(made, suffix.rest, byName)
		}
	case step == "default" && v.exported:
		s.follow(v, suffix.rest, byName)
	case step == "prototype":
		s.descend(v, s.push(result, suffix.rest), byName)
	default:
		for _, child := range v.order {
			if first := len(s.hits); child.step == step && step != anyName {
				s.follow(child, suffix.rest, byName)
			} else if child.step == anyName || step == anyName {
				s.follow(child, suffix.rest, true)
				for i := range s.hits[first:] {
					s.hits[first+i].computed = true
				}
			}
		}
	}
}

// export follows a path from a module's exports into the code that imports it.
func (s *follower) export(m *module, suffix *accessPath, byName bool) {
	importers, unseen := s.solver.Importers(m.File)
	for _, referral := range unseen {
		if referral.By == m.Package {
			s.lost(m.unit, suffix, m.function(0).start())
		} else if !referral.Started { // a program's exports go nowhere
			s.referred(referral, suffix)
		}
	}
	if u := m.unit; u.importsUnseen && m.Package.IsProject() {
		for _, root := range u.imports {
			if root.origin.release == nil && !root.origin.isPlatform() && root.mayMean(m) {
				s.follow(root.value, suffix, true)
			}
		}
		if lastName(suffix) != nil && suffix.length() <= 2 {
			s.matchName(u, suffix, m.function(0).start())
		}
	}
	if m.isAutoImported() {
		s.follow(m.unit.global, suffix, true)
	}
	if m.Package.IsProject() && (len(importers) == 0 || m.isAutoImported() || slices.Contains(s.program.Entries(), m.File)) {
		s.add(outOfSight, nil, m.function(0).start(), true)
	}
	for _, file := range importers {
		u := m.unit
		if file.Package != m.Package {
			u = s.unitOf(file.Package)
		}
		if u.modules[file] == nil {
			s.unread(file, suffix)
		}
		for _, root := range u.imports {
			if root.at.module().File == file && slices.Contains(root.files, m.File) {
				s.follow(root.value, suffix, byName)
			}
		}
	}
}

// unread records that a file which was not analysed may use the end of a path.
func (s *follower) unread(file program.File, suffix *accessPath) {
	if !s.places.unbundled[file] && s.mayUse(file.Package, suffix) {
		s.hits = append(s.hits, hit{kind: outOfSight, place: vuln.Evidence{File: file.Path, Line: 1, Package: file.Package.Label()}, by: file.Package, byName: true})
	}
}

// referred records that a place which loads a file with no import may use the end of a path.
func (s *follower) referred(referral flow.Referral, suffix *accessPath, ignored ...string) {
	users := []*program.Package{referral.By}
	if referral.ByString { // what is loaded goes to code that imports a computed name
		users = slices.DeleteFunc(slices.Clone(s.solver.Computing()), func(pkg *program.Package) bool { return slices.Contains(ignored, pkg.Name) || s.isTool(pkg) })
	}
	name := lastName(suffix)
	if referral.Started || slices.ContainsFunc(users, func(pkg *program.Package) bool {
		return referral.ByString && (name == nil || s.solver.Spells(pkg, name.step)) || !referral.ByString && s.mayUse(pkg, suffix)
	}) {
		s.hits = append(s.hits, hit{kind: outOfSight, place: referral.At, by: referral.By, byName: true})
	}
}

// mayUse reports whether a package, or one that it can hand a value on to, spells the last name of a path.
func (s *follower) mayUse(pkg *program.Package, suffix *accessPath) bool {
	name := lastName(suffix)
	return name == nil || framework.Of(pkg.Name).Generates || slices.ContainsFunc(s.solver.Above(pkg), func(user *program.Package) bool { return s.solver.Spells(user, name.step) })
}

// hand follows a value that a call gives to outside code.
func (s *follower) hand(v *value, h handing, suffix *accessPath, byName bool) {
	for _, callee := range h.nodes {
		name := lastName(suffix)
		switch from := callee.origin; {
		case h.callsBack(h.index, v, callee), v.kind == node && v.origin != nil && v.origin == from && from.release != nil && suffix != nil:
			continue // what a package does with its own objects is no other code's use of them
		case isInjector(callee) && (slices.Contains(suffix.steps(), "useValue") || slices.Contains(suffix.steps(), "useFactory")),
			v.kind == node && v.exported && v.unit.pkg.IsProject() && writer.MatchString(callee.step) && h.route == nil && suffix != nil:
			s.lost(v.unit, suffix, h.at) // a container hands it to whoever asks
			continue
		case isInjector(callee):
			s.matchName(v.unit, suffix, h.at)
			continue
		case suffix == nil:
			s.add(calledBack, h.call, h.at, byName)
		case from != nil && from.isPlatform():
			if name != nil && runtimeMethods[name.step] && !dataFunctions[callee.dotted()] && !textFunctions[callee.dotted()] || h.route != nil {
				s.add(outOfSight, nil, h.at, true)
			}
		case from == nil || from.release == nil:
			s.lost(v.unit, suffix, h.at)
		case name == nil || v.kind != node && v.unit.pkg.IsProject() || s.solver.SpellsBelow(from.release, name.step):
			s.add(outOfSight, nil, h.at, true)
		}
	}
	// The result may be the value, or wrap it.
	for _, made := range h.returns {
		if h.route == nil && !dataless[made.parent.step] && !textMethods[made.parent.step] && !textFunctions[made.parent.dotted()] {
			s.follow(made, suffix, true)
		}
	}
}

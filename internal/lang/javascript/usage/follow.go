package usage

import (
	"slices"
	"strings"

	"salve/internal/lang/javascript/flow"
	"salve/internal/lang/javascript/framework"
	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/lists"
	"salve/internal/reach"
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

type hitKind uint8

const (
	called     hitKind = iota
	calledBack         // it is an argument of the call, whose callee may call it
	touched            // it is read or assigned, and need not be called
	outOfSight
)

// A hit is something that code does with a value.
type hit struct {
	kind hitKind
	call *call
	// at is unset if the code was not read, and place then stands for it.
	at    site
	place vuln.Evidence
	by    *program.Package
	// byName is set if only a name says that it is that value.
	byName bool
	// computed is set if a name on the way to it is, or if the value seems to be another package's.
	computed bool
	// reordered is set if the arguments are not where the function's own documentation has them.
	reordered bool
}

// where names a hit's line, with its package.
func (h hit) where() string {
	if h.at.function != nil {
		h.place = h.at.evidence("")
	}
	return placeOf(h.place)
}

func placeOf(step vuln.Evidence) string {
	if at := strings.LastIndexByte(step.Package, '@'); at > 0 {
		step.File = step.Package[:at] + "/" + step.File
	}
	return reach.Place(step)
}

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

// maxNamesakes is the number of calls of a function's name that are told apart.
const maxNamesakes = 24

// fewest returns the hits that say who calls a value. One stands for all that a package does out of sight.
func fewest(hits []hit) []hit {
	hits = lists.Distinct(slices.DeleteFunc(hits, func(h hit) bool { return h.kind == touched }))
	namesakes := 0
	for i, h := range hits {
		if h.byName && h.kind != outOfSight {
			if namesakes++; namesakes > maxNamesakes {
				hits[i].kind = outOfSight
			}
		}
	}
	return lists.DistinctBy(hits, func(h hit) hit {
		if h.kind == outOfSight {
			return hit{by: h.by}
		}
		return h
	})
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

// isHeld reports whether anything is done with a node but to import it.
func (v *value) isHeld() bool { return len(v.holders)+len(v.handed)+len(v.lost) > 0 }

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

// place stands for a unit as a whole.
func (u *unit) place() vuln.Evidence {
	return vuln.Evidence{File: "package.json", Line: 1, Package: u.pkg.Label()}
}

// dotted returns an exported node's path, without its package.
func (v *value) dotted() string {
	if !v.exported {
		return ""
	}
	return strings.Join(v.spelling(), ".")
}

// index records where each value goes, once the unit is solved.
func (u *unit) index() {
	if u.indexed {
		return
	}
	u.indexed = true
	hold := func(of Var, h holder) {
		for _, v := range u.valuesOf(of) {
			if v != u.unknown {
				v.holders = append(v.holders, h)
			}
		}
	}
	for _, v := range u.values[1:] {
		for _, name := range v.names {
			if name != "prototype" || v.kind != closure {
				hold(v.fields[name], holder{value: v, step: name})
			}
		}
		if hold(v.parents, holder{value: v}); v.kind == closure {
			hold(v.function.result, holder{value: v, step: result})
		}
		if v.class != nil {
			v.holders = append(v.holders, holder{value: v.class, step: result})
		}
	}
	for _, m := range u.order {
		if u.isOffered(m) || u.importsUnseen && u.pkg.IsProject() {
			hold(m.exports, holder{exporter: m})
		}
	}
	for _, c := range u.calls {
		for i, argument := range append(slices.Clip(c.arguments), c.more) {
			for _, v := range u.valuesOf(argument) {
				if len(c.nodes) > 0 && v != u.unknown {
					v.handed = append(v.handed, handing{c, i})
				}
			}
		}
	}
}

package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/lists"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// This file gives the solution to package usage: which files run, what loads them, and what they spell.

// A Referral is a place that loads a file with no import of it.
type Referral struct {
	By *program.Package
	At vuln.Evidence
	// Started is set if the file is run as a program, and ByString if only a string names it.
	Started, ByString bool
}

// loading holds what loads a module, and what it loads.
type loading struct {
	importers []program.File
	referrals []Referral
	// loads holds what it is sure to load, loadsOnServer what a browser's bundle has no part of, and mayLoad
	// what only a string or a pattern in it names.
	loads, loadsOnServer, mayLoad []*module
	spelled                       map[string]uint8
}

func (m *module) noteLoad(at site) {
	switch from := at.function.module; {
	case m.Package.IsProject() && !from.Package.IsProject():
	case m.Package.IsProject() && at.guess == byName:
	case at.guess == byName || at.guess == byStart || at.guess == byComputed && m.Package != from.Package && (m.Package.Dev || from.Package.IsProject()):
		from.mayLoad = append(from.mayLoad, m)
	default:
		from.loads = append(from.loads, m)
	}
}

func (m *module) noteReferral(at site, started bool) {
	if at.function == nil {
		return
	}
	by, byString := at.function.module.Package, at.guess == byName || at.guess == byStart
	if !slices.ContainsFunc(m.referrals, func(r Referral) bool { return r.By == by && r.Started == started && r.ByString == byString }) {
		m.referrals = append(m.referrals, Referral{by, at.evidence(""), started, byString})
	}
}

// Running returns the files of a package that may run.
func (s *Solver) Running(pkg *program.Package) []program.File {
	return lists.Map(s.loaded[pkg], func(m *module) program.File { return m.File })
}

// Runs reports whether a function of a running file may.
func (s *Solver) Runs(file program.File, index int32) bool {
	m := s.modules[file]
	return m == nil || m.Outlined || int(index) >= len(m.functions) || m.functions[index] != nil && m.functions[index].phase != Unreached
}

// Importers returns the files that import one by name, and what else loads it.
func (s *Solver) Importers(file program.File) ([]program.File, []Referral) {
	if m := s.modules[file]; m != nil {
		return m.importers, m.referrals
	}
	return nil, nil
}

// Outward returns the number of a running file's imports of packages with a finding, or that need one.
func (s *Solver) Outward(file program.File) (n int) {
	for _, pkg := range s.bounds.imports[s.modules[file]] {
		if s.demand.leading[pkg] {
			n++
		}
	}
	return n
}

// ImportersOf returns the other packages that import one by name.
func (s *Solver) ImportersOf(pkg *program.Package) []*program.Package { return s.importers[pkg] }

// Above returns a package, and those that import it at any remove.
func (s *Solver) Above(pkg *program.Package) []*program.Package {
	if known := s.above[pkg]; known != nil {
		return known
	}
	above := []*program.Package{pkg}
	for i := 0; i < len(above); i++ {
		above = append(above, lists.Without(s.importers[above[i]], above)...)
	}
	s.above[pkg] = slices.Clip(above)
	return s.above[pkg]
}

// Started returns the dependencies' files that run as programs.
func (s *Solver) Started() []program.File { return s.started }

// A Closure says which loads count.
type Closure uint8

// The closures. Each has those before it.
const (
	// InBundle has the imports that a bundler follows for a browser.
	InBundle Closure = iota
	OnServer
	// Named also has what a string may name, and the packages that a computed import may.
	Named
)

// LoadedBy returns some files, and all that they load at any remove.
func (s *Solver) LoadedBy(roots []program.File, closure Closure) map[program.File]bool {
	found := map[program.File]bool{}
	for todo := lists.Map(roots, func(file program.File) *module { return s.modules[file] }); len(todo) > 0; todo = todo[1:] {
		if m := todo[0]; m != nil && !found[m.File] {
			found[m.File] = true
			todo = append(todo, slices.Concat([][]*module{m.loads, m.loadsOnServer, m.mayLoad}[:closure+1]...)...)
		}
	}
	return found
}

// MayLoadInBundle returns what the strings and patterns in a bundle's files may name.
func (s *Solver) MayLoadInBundle(roots []program.File) map[program.File]bool {
	found := map[program.File]bool{}
	for file := range s.LoadedBy(roots, InBundle) {
		for _, m := range s.modules[file].mayLoad {
			found[m.File] = true
		}
	}
	return found
}

// The ways in which code can spell a name.
const (
	looksUp uint8 = 1 << iota
	assigns
	mentions
	requires
)

func (s *Solver) spelledIn(m *module, into map[string]uint8) {
	for i, f := range m.Functions {
		if !s.Runs(m.File, int32(i)) {
			continue
		}
		for _, op := range f.Ops {
			switch op.Kind {
			case summary.Load, summary.Method:
				into[op.Name.Prefix] |= looksUp
			case summary.Store:
				into[op.Name.Prefix] |= assigns
			case summary.Require, summary.Import:
				into[strings.TrimPrefix(op.Name.Prefix, "node:")] |= requires
			}
		}
		for _, text := range f.Strings {
			// A string may be the name in a computed lookup, and so may any word of a file that was not parsed.
			how := mentions
			if m.Unparsed || summary.IsWord(text.Value) {
				how |= looksUp
			}
			if m.Package.IsProject() || how != mentions {
				for word := range summary.Words(text.Value) {
					into[word] |= how
				}
			}
		}
	}
}

func (s *Solver) spelling(pkg *program.Package, name string) uint8 {
	if s.spelled[pkg] == nil {
		s.spelled[pkg] = map[string]uint8{}
		for _, m := range s.loaded[pkg] {
			s.spelledIn(m, s.spelled[pkg])
		}
	}
	return s.spelled[pkg][name]
}

// Spells reports whether a package's running code may look up a property of a name.
func (s *Solver) Spells(pkg *program.Package, name string) bool {
	return s.spelling(pkg, name)&looksUp != 0
}

// Assigns reports whether it stores a property of that name.
func (s *Solver) Assigns(pkg *program.Package, name string) bool {
	return s.spelling(pkg, name)&assigns != 0
}

// Mentions reports whether one of the project's strings has a word.
func (s *Solver) Mentions(word string) bool { return s.spelling(s.Program.Project, word)&mentions != 0 }

// FileSpells is [Solver.Spells] for one running file.
func (s *Solver) FileSpells(file program.File, name string) bool {
	m := s.modules[file]
	if m.spelled == nil {
		m.spelled = map[string]uint8{}
		s.spelledIn(m, m.spelled)
	}
	return m.spelled[name]&looksUp != 0
}

func (s *Solver) below(pkg *program.Package, how uint8, names ...string) bool {
	needed := map[*program.Package]bool{}
	mark(needed, pkg, s.Program.Needs)
	for other := range needed {
		if slices.ContainsFunc(names, func(name string) bool { return s.spelling(other, name)&how != 0 }) {
			return true
		}
	}
	return false
}

// SpellsBelow is [Solver.Spells] for a package and all that it needs.
func (s *Solver) SpellsBelow(pkg *program.Package, names ...string) bool {
	return s.below(pkg, looksUp, names...)
}

// LoadsBelow reports whether a package, or one that it needs, imports one of some modules.
func (s *Solver) LoadsBelow(pkg *program.Package, modules ...string) bool {
	return s.below(pkg, requires, modules...)
}

// StepsTo returns the best path to a function of a running file.
func (s *Solver) StepsTo(file program.File, index int32) []vuln.Evidence {
	m := s.modules[file]
	if m.Outlined || int(index) >= len(m.functions) {
		index = 0
	}
	return s.Graph.Evidence(s.trailTo(m.function(index)))
}

// StepsToPackage returns the best path to any of a dependency's code.
func (s *Solver) StepsToPackage(pkg *program.Package) []vuln.Evidence {
	if pkg.IsProject() {
		return nil
	}
	return s.Graph.Evidence(s.Loaded(pkg).Trail)
}

// Computing returns the packages that import a name of which nothing is known.
func (s *Solver) Computing() []*program.Package { return s.bounds.order }

// GapApartFrom returns code that is known to run and may use a package, and was not followed. It leaves out
// what some frameworks generate, and if tools is set, the development tools that production starts.
func (s *Solver) GapApartFrom(pkg *program.Package, frameworks []string, tools bool) *reach.Gap {
	for _, gap := range s.gaps.byPackage[pkg] {
		if (gap.generator == nil || !slices.Contains(frameworks, gap.generator.Name)) && (!gap.tools || !tools) {
			return s.describe(gap, pkg)
		}
	}
	if s.gaps.blind != nil {
		return s.describe(*s.gaps.blind, pkg)
	}
	return nil
}

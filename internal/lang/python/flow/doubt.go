package flow

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
	"salve/internal/vuln"
)

// A Gap is code that can run but was not read.
type Gap struct {
	// Why names the code and the cause, as a clause.
	Why  string
	node site
	// native is set if the code is a compiled module, whose strings are known.
	native *module
}

// doubts is the state of what unread code could do.
type doubts struct {
	// deferred is the work that waits for the Doubt phase.
	deferred []func()
	// postponed is the work that waits for the Tooling phase.
	postponed []func()
	// blind holds each owner's first gap of which not even the names are known.
	blind []*Gap
	// unread holds the gap of each module that could not be summarised.
	unread map[*module]*Gap
	// guardedImports are the lines whose imports may fail without harm.
	guardedImports map[site]bool
	// missing are the imports that name no known module.
	missing []MissingImport
	// lacking are the imports of the project's own code that the checkout does not hold.
	lacking []AbsentImport
}

// A MissingImport is an import in production code that nothing read provides.
type MissingImport struct {
	vuln.Evidence
	// Guarded is set if the code may do without it, or may itself not be loaded.
	Guarded bool
	// Optional is set in a dependency that has all that it requires.
	Optional bool
	at       site
}

// inDoubt does work now, or in the Doubt phase if that is still to come.
func (s *Solver) inDoubt(work func()) {
	if s.phase < Doubt {
		s.deferred = append(s.deferred, work)
	} else {
		work()
	}
}

func (s *Solver) startDoubts() {
	s.findOutsideNames()
	for _, work := range s.deferred {
		work()
	}
}

// suspect records that unread code could run any part of a dependency.
func (s *Solver) suspect(o *program.Owner, gap *Gap) {
	if known := s.owner(o); s.phase <= Doubt && !slices.Contains(known.doubts, gap) {
		known.doubts = append(known.doubts, gap)
	}
}

// checkReadable accounts for what is not known of a module that is now loaded.
func (s *Solver) checkReadable(m *module) {
	at := site{node: m.node, how: byUnreadCode}
	if s.lookups != nil && !m.owner.IsProject() {
		s.readTemplates(m.owner)
	}
	if !m.IsPackage() {
		for _, other := range m.Shadowed {
			s.suspect(other, &Gap{Why: fmt.Sprintf("%s also installs %s, and its copy was read", m.owner.label(), m.File), node: at})
		}
	}
	if !m.owner.IsProject() && m.owner.Dist.Partial != "" && len(m.owner.modules) == 1 {
		s.suspectWithRequirements(m.Owner, &Gap{Why: fmt.Sprintf("not all of %s was read (%s)", m.owner.label(), m.owner.Dist.Partial), node: at})
	}
	if m.source.Summary != nil {
		return
	}
	place := s.nodes[m.node].place(0)
	gap := &Gap{Why: strings.TrimSuffix(place.File+" in "+place.Package, " in ") + " " + m.source.Problem, node: at}
	if s.unread == nil {
		s.unread = map[*module]*Gap{}
	}
	s.unread[m] = gap
	if m.source.Problem != program.ProblemNative {
		s.suspectWithRequirements(m.Owner, gap)
	} else if m.source.Text != nil {
		gap.native = m
	}
	if m.source.Text == nil {
		if s.phase <= Doubt && !slices.ContainsFunc(s.blind, func(known *Gap) bool { return s.nodes[known.node.node].owner() == m.owner }) {
			s.blind = append(s.blind, gap)
		}
		return
	}
	s.inDoubt(func() {
		if s.importNamed(m, gap) || m.source.Problem != program.ProblemNative {
			s.useNamed(m)
		}
	})
}

func (s *Solver) suspectWithRequirements(o *program.Owner, gap *Gap) {
	for todo := []*program.Owner{o}; len(todo) > 0; todo = todo[1:] {
		s.suspect(todo[0], gap)
		for _, other := range s.program.Dependencies {
			if s.phase <= Doubt && (todo[0].Needs(other) || todo[0] == o && o.Requires(other) && !other.Package.Dev) && !slices.Contains(s.owner(other).doubts, gap) {
				s.suspect(other, gap)
				todo = append(todo, other)
			}
		}
	}
}

// importNamed loads the modules that unread code names, and reports whether any
// belongs to another distribution.
func (s *Solver) importNamed(m *module, gap *Gap) (foreign bool) {
	if m.source.Text.Sealed {
		return false
	}
	names := m.source.Text.Names
	if m.source.Text.Packed != "" {
		for _, top := range s.program.InstalledNames() {
			if m.source.Text.Mentions(top) && (m.source.Problem != program.ProblemNative || m.owner.Requires(s.program.Installed(top).Owner)) {
				names = append(names[:len(names):len(names)], top)
			}
		}
	}
	for _, name := range names {
		pm, rest := s.program.Locate(name)
		if pm == nil || m.File == "" && len(rest) > 1 {
			continue
		}
		loaded := s.loadModule(pm, gap.node)
		if pm.Owner != m.Owner {
			foreign = true
			s.suspect(pm.Owner, gap)
			s.escapeModule(loaded, gap.node)
		}
	}
	return foreign
}

// useNamed takes every name in unread code as used.
func (s *Solver) useNamed(m *module) {
	at := site{node: m.node, how: byUnreadCode}
	text := m.source.Text
	for _, name := range text.Names {
		for part := range strings.SplitSeq(name, ".") {
			s.use(part, at, m.owner)
			if sibling := m.Package().Child(part); sibling != nil && !text.Sealed && sibling.Owner == m.Owner && !isTest(sibling) {
				s.escapeModule(s.loadModule(sibling, at), at)
			}
		}
		if pm, _ := s.program.Locate(name); pm != nil && !text.Sealed && s.module(pm).loaded {
			s.escapeModule(s.module(pm), at)
		}
	}
	if text.Packed == "" {
		return
	}
	for _, own := range m.owner.modules {
		if !text.Mentions(own.Name) {
			continue
		}
		s.escapeModule(own, at)
		for _, name := range own.variableNames() {
			if text.Mentions(name) {
				s.use(name, at, m.owner)
			}
		}
		for _, c := range own.classes {
			for _, b := range c.def.Members {
				if text.Mentions(b.Name) {
					s.use(b.Name, at, m.owner)
				}
			}
		}
	}
}

// useNative records that running code calls into a compiled module, if v is from one.
func (s *Solver) useNative(v *value) {
	if v.kind != nativeValue || v.module.usedNative {
		return
	}
	m := v.module
	m.usedNative = true
	if m.source.Text == nil {
		return
	}
	// Code that cannot import can only call what it is given, which escapes.
	if s.phase <= Doubt && !m.source.Text.Sealed {
		m.owner.native = append(m.owner.native, m)
	}
	s.inDoubt(func() { s.useNamed(m) })
}

func (s *Solver) notFound(in *summary.Instr, at site) {
	if s.phase > Doubt {
		return
	}
	place := s.nodes[at.node].place(at.line)
	place.Symbol = in.Name
	importer := s.nodes[at.node].owner()
	s.missing = append(s.missing, MissingImport{
		Evidence: place, at: at, Guarded: in.Flags&summary.Guarded != 0,
		Optional: importer != nil && importer.Dist != nil && importer.Dist.Partial == "" && importer.SatisfiedBy(s.program.Dependencies),
	})
}

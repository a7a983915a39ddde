package flow

import (
	"fmt"
	"slices"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/reach"
	"salve/internal/reach/shortest"
	"salve/internal/vuln"
)

// guess says why a step is not proven, or returns "".
func (e *edge) guess() string {
	if e.from.guess == "" && e.call != nil && e.call.functions > 1 &&
		slices.ContainsFunc(e.call.callees, func(o *object) bool {
			return o.kind == functionKind && (o.function.Name != e.to.Name || e.to.Name == "")
		}) {
		return fmt.Sprintf("it is one of %d functions that may be called here", e.call.functions)
	}
	return e.from.guess
}

// A Start says how one of the project's functions is entered.
type Start struct {
	// Steps lead to it from an entry point. Exposed is set if an attacker can take them.
	Steps   []vuln.Evidence
	Exposed bool
}

// Starts gives the Start of each function of the project's.
type Starts interface {
	Start(file program.File, index int32) Start
}

// StartFrom says where paths start. It must be called before any path is asked for.
func (s *Solver) StartFrom(starts Starts) { s.starts = starts }

func (s *Solver) startOf(f *function) Start {
	// A command that starts a dependency's program is an entry point.
	if s.starts == nil || s.modules[f.module.File] != f.module {
		return Start{Exposed: true}
	}
	return s.starts.Start(f.module.File, f.index)
}

func (start Start) cost() (cost int32) {
	for _, step := range start.Steps {
		if step.Guess != "" {
			cost += guessCost
		}
	}
	if !start.Exposed {
		cost += unexposedCost
	}
	return cost
}

func (s *Solver) search() *shortest.Paths[*edge] {
	if s.paths != nil {
		return s.paths
	}
	edges := make([]shortest.Edge[*edge], 0, len(s.edges))
	add := func(e *edge, guessed int32) {
		step := shortest.Edge[*edge]{To: e.to.node, Label: e}
		if e.from.function != nil {
			step.From, step.Cost = e.from.function.node, stepCost
		} else {
			step.Cost = s.startOf(e.to).cost()
		}
		if e.guess() != "" {
			step.Cost = guessed
		}
		if e.phase == Doubt {
			step.Cost = doubtCost
		}
		edges = append(edges, step)
	}
	for i := range s.edges {
		e := &s.edges[i]
		name, byName := s.names.guessed[e.from.guess]
		if !byName && e.from.guess != byString {
			add(e, guessCost)
			continue
		}
		// Reading an object's constructor says nothing of which class is constructed.
		if add(e, farCost); name == "constructor" {
			continue
		}
		for _, pkg := range s.neighbours(e.to.module.Package) {
			if at, found := s.names.useIn(pkg, name); byName && found && (at.function.module.Opaque == "" || pkg == e.to.module.Package) {
				add(&edge{from: at, to: e.to, phase: max(e.phase, at.function.phase)}, guessCost)
			}
		}
	}
	s.paths = shortest.Search(edges, len(s.nodes))
	return s.paths
}

// neighbours returns a package and those that import it.
func (s *Solver) neighbours(pkg *program.Package) []*program.Package {
	return append(slices.Clip(s.importers[pkg]), pkg)
}

// AtLine follows the module in the symbol of a function that has no name.
const AtLine = " (the function at line "

// Anonymous returns the symbol of a function that has no name.
func Anonymous(module string, line int32) string { return fmt.Sprintf("%s%s%d)", module, AtLine, line) }

func (f *function) label() string { return Label(f.module.File, f.Function, f.index) }

// Label returns the symbol of a file's function.
func Label(file program.File, f *summary.Function, index int32) string {
	name := program.ModuleName(file.Package.Name, file.Path)
	switch {
	case index == 0:
		return name
	case f.Name == "":
		return Anonymous(name, f.Line)
	}
	return name + "." + f.Name
}

func (at site) evidence(symbol string) vuln.Evidence {
	m := at.function.module
	return vuln.Evidence{File: m.Path, Line: int(at.line), Symbol: symbol, Package: m.Package.Label(), Guess: at.guess}
}

func (s *Solver) trailTo(f *function) reach.Trail {
	trail, known := s.trails[f]
	if e, ok := s.search().Last(f.node); ok && !known && e.Label.from.function != nil {
		from := e.Label.from
		trail = s.Graph.Extend(s.trailTo(from.function), from.because(e.Label.guess()).evidence(f.label()))
		s.trails[f], s.unexposed[f] = trail, s.unexposed[from.function]
	} else if ok && !known {
		start := s.startOf(f)
		trail = s.Graph.Extend(0, start.Steps...)
		s.trails[f], s.unexposed[f] = trail, !start.Exposed
	}
	return trail
}

func (s *Solver) pathTo(f *function) reach.Path {
	if f == nil || f.phase == Unreached {
		return reach.Path{}
	}
	trail, cost := s.trailTo(f), s.search().Cost(f.node)
	return reach.Path{Phase: f.phase, Trail: trail, Cost: cost, Guessed: cost >= guessCost, Unexposed: s.unexposed[f], Ends: []reach.Node{reach.Node(f.node)}}
}

// Loaded returns the best path to any of a package's code.
func (s *Solver) Loaded(pkg *program.Package) reach.Path {
	var best *function
	for _, m := range s.loaded[pkg] {
		if top := m.function(0); summary.IsScript(m.Path) || pkg.Native() != "" {
			best = s.better(best, top)
		}
	}
	return s.pathTo(best)
}

func (s *Solver) better(f, other *function) *function {
	if other == nil || other.phase == Unreached || f != nil && s.search().Cost(f.node) <= s.search().Cost(other.node) {
		return f
	}
	return other
}

// IsOutlined reports whether none of a package's functions are followed.
func (s *Solver) IsOutlined(pkg *program.Package) bool { return s.demand.details[pkg] == noFunction }

// Gap returns code that was not followed and could run any part of a package, or nil.
func (s *Solver) Gap(pkg *program.Package) *reach.Gap {
	if gaps := s.gaps.byPackage[pkg]; len(gaps) > 0 {
		return s.describe(gaps[0], pkg)
	} else if gap, found := s.gaps.unexplained[pkg]; found {
		return s.describe(gap, pkg)
	}
	return s.GapApartFrom(pkg, nil, false)
}

func (s *Solver) describe(gap Gap, pkg *program.Package) *reach.Gap {
	if gap.at.function == nil {
		return &reach.Gap{Why: gap.Why}
	}
	return &reach.Gap{Why: gap.Why, Steps: append(s.Graph.Evidence(s.trailTo(gap.at.function)), gap.at.evidence(pkg.Name))}
}

// Tooling returns the line at which tests or tools ask for a package, or for one that needs it.
func (s *Solver) Tooling(pkg *program.Package) ([]vuln.Evidence, bool) {
	at, found := s.tooling[pkg]
	if !found {
		return nil, false
	}
	return []vuln.Evidence{at.evidence(pkg.Name)}, true
}

func (at site) place() string {
	m := at.function.module
	if m.Package.IsProject() {
		return fmt.Sprintf("%s:%d", m.Path, at.line)
	}
	return fmt.Sprintf("%s/%s:%d", m.Package.Name, m.Path, at.line)
}

// Assumption returns what every dismissal has to assume, or "".
func (s *Solver) Assumption() string {
	switch {
	case s.gaps.undeclared != nil:
		return fmt.Sprintf("%s, which is imported at %s but not declared, does not use it", s.gaps.undeclared.Why, s.gaps.undeclared.at.place())
	case len(s.bounds.order) > 0:
		return fmt.Sprintf("the computed import at %s loads only what the program and its settings name", s.bounds.computed[s.bounds.order[0]].place())
	}
	return ""
}

// LookupAssumption returns what a dismissal assumes if it rests on a method not
// being called, or "". Such a method could hold any import or call.
func (s *Solver) LookupAssumption() string {
	if s.names.lookup.function == nil || len(s.names.waiting) == 0 {
		return ""
	}
	return fmt.Sprintf("computed lookups, such as that at %s, find only what the program and its templates name", s.names.lookup.place())
}

// Read returns the place of every file that was read and folder that was listed, unless it cannot change.
func (s *Solver) Read() []string {
	files := s.Program.Read()
	for file := range s.reader.files {
		if !file.Package.Downloaded {
			files = append(files, file.Location())
		}
	}
	return files
}

// Missing returns the packages that code asks for, and whose source was not found.
func (s *Solver) Missing() []*program.Package {
	return slices.DeleteFunc(slices.Clone(s.Program.All), func(pkg *program.Package) bool { return !s.gaps.missing[pkg] })
}

// Sources returns the packages of which some code runs.
func (s *Solver) Sources() []*program.Package {
	return slices.DeleteFunc(slices.Clone(s.Program.All), func(pkg *program.Package) bool { return len(s.loaded[pkg]) == 0 })
}

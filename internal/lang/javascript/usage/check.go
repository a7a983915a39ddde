package usage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/javascript/program"
	"salve/internal/lists"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// Check decides one clause of a note on a package.
func (a *Analysis) Check(pkg *program.Package, note notes.Note, clause notes.Clause) reach.Check {
	a.work = 0
	q := &query{Analysis: a, pkg: pkg, except: clause.Except, own: []*unit{a.project}}
	if note.AppliesTo == notes.Output || len(clause.In) > 0 {
		q.own = append(q.own, a.buildUnit())
	}
	within := q.within(clause.In)
	q.counts = func(m *module) bool {
		if !m.Package.IsProject() {
			return !a.places.unbundled[m.File]
		}
		place := a.places.files[m.Path]
		return (within == nil || within[m.Path]) && (note.AppliesTo != notes.Server || place != Browser) && (note.AppliesTo != notes.Browser || place != Server)
	}
	switch {
	case len(clause.Call)+len(clause.Uses) > 0:
		return q.checkUses(clause)
	case clause.Release != "":
		return checkRelease(pkg, clause.Release)
	case len(clause.File) > 0:
		return q.checkFile(clause)
	case clause.Setting != "":
		return q.checkSetting(clause)
	case len(clause.Command) > 0:
		return a.checkCommand(clause.Command)
	case len(clause.Names) > 0:
		return q.checkNames(clause.Names)
	case clause.Route != "":
		if at := slices.IndexFunc(a.project.entries, func(e *entry) bool { return e.Kind == clause.Route }); at >= 0 {
			return reach.Check{Outcome: reach.Shown, Path: a.path(way{[]vuln.Evidence{a.bestEntry(clause.Route).evidence()}, true, true})}
		}
	}
	return reach.Check{Outcome: reach.Open}
}

// bestEntry returns an entry point of a kind, and one with a handler of the project's if there is any.
func (a *Analysis) bestEntry(kind string) (best *entry) {
	for _, e := range a.project.entries {
		if e.Kind == kind && (best == nil || !strings.Contains(best.label, " /") && strings.Contains(e.label, " /") && !strings.HasPrefix(e.label, "any") && !e.inDevelopment()) {
			best = e
		}
	}
	return best
}

// path adds a way to the graph.
func (a *Analysis) path(w way) reach.Path {
	g, guesses := a.solver.Graph, w.guesses()
	p := reach.Path{Phase: reach.Production, Trail: g.Extend(0, w.steps...), Cost: int64(len(w.steps) + guesses<<10), Guessed: guesses > 0, Unexposed: !w.exposed}
	p.Inferred = guesses == 1 && slices.ContainsFunc(w.steps, func(step vuln.Evidence) bool { return step.Guess == matchedByName && step.Package == "" })
	if p.Unexposed {
		p.Cost += 1 << 9
	}
	return p
}

// An outcome is what one use shows of a clause.
type outcome struct {
	reach.Outcome
	way
	says string
}

func (o outcome) outranks(other outcome) bool {
	inProject := func(o outcome) int {
		return min(1, slices.IndexFunc(o.steps, func(step vuln.Evidence) bool { return step.Package != "" })+1) ^ 1
	}
	exposed := map[bool]int{true: 1}
	return cmp.Or(cmp.Compare(o.Outcome, other.Outcome), exposed[o.exposed]-exposed[other.exposed], other.guesses()-o.guesses(),
		inProject(o)-inProject(other), len(other.steps)-len(o.steps)) > 0
}

func (q *query) checkUses(clause notes.Clause) reach.Check {
	symbols := slices.Concat(clause.Call, clause.Uses)
	var best *outcome
	var sites []vuln.Evidence
	trusts := false
	// The project's own uses come first. A dependency's are weighed only while they can tell more.
	for _, own := range []bool{true, false} {
		for _, symbol := range symbols {
			if best != nil && best.Outcome == reach.Shown && !own {
				break
			}
			label, seen := labelOf(symbol), map[hit]bool{}
			for _, h := range q.hits(symbol, len(clause.Uses) > 0, own) {
				if seen[h] || h.kind == touched && len(clause.Uses) == 0 || best != nil && best.Outcome != reach.Refuted && !h.by.IsProject() && (h.byName || q.work > maxWork/2) {
					continue
				}
				seen[h] = true
				found := q.weigh(h, clause, label, &trusts)
				if found.runs && (best == nil || found.outranks(*best)) {
					best = &found
				}
				if found.runs && h.kind == called && h.by.IsProject() && found.Outcome != reach.Refuted {
					sites = append(sites, h.at.evidence(label))
				}
			}
		}
	}
	if gap := q.gap(symbols); gap != nil && (best == nil || best.Outcome == reach.Refuted) {
		return reach.Check{Outcome: reach.Open, Says: gap.Why}
	}
	labels := lists.Map(slices.DeleteFunc(symbols, func(symbol string) bool {
		name, _ := q.split(symbol)
		return len(q.releases(name)) == 0 && !strings.HasPrefix(name, "node:")
	}), labelOf)
	if best == nil {
		verb := map[bool]string{true: "calls", false: "uses"}[len(clause.Call) > 0]
		check := reach.Check{Says: fmt.Sprintf("no code %s %s", verb, reach.List(labels))}
		if q.isTool(q.pkg) {
			check.Says, check.Assumption = "only the operator's tools load "+q.pkg.Name, "those take no input from an attacker"
		} else if len(labels) == 0 {
			check.Says = ""
		}
		return check
	}
	check := reach.Check{Outcome: best.Outcome, Says: best.says, Path: q.path(best.way)}
	if at := slices.IndexFunc(best.steps, func(step vuln.Evidence) bool { return step.Package != "" }); at >= 0 && best.Outcome == reach.Shown {
		check.Limit = "the conditions that " + best.steps[at].Package + " sets on the way were not checked"
	}
	if trusts {
		check.Assumption = "the environment, settings and the project's own files are the operator's"
	}
	for _, at := range sites {
		check.Path.Ends = append(check.Path.Ends, q.solver.Graph.AddNode(at.Symbol))
		q.solver.Graph.AddSite(at, check.Path.Ends[len(check.Path.Ends)-1])
	}
	return check
}

func labelOf(symbol string) string { return strings.ReplaceAll(symbol, anywhere, "'s ") }

// gap returns code that was not read, and could use one of the symbols.
func (q *query) gap(symbols []string) *reach.Gap {
	for _, symbol := range symbols {
		name, _ := q.split(symbol)
		for _, release := range q.releases(name) {
			if gap := q.solver.GapApartFrom(release, append([]string{name, q.pkg.Name}, q.except...), q.startsOnlyTools()); gap != nil && len(q.own) == 1 {
				return gap
			}
		}
	}
	return nil
}

// weigh returns what one use of a symbol shows.
func (q *query) weigh(h hit, clause notes.Clause, label string, trusts *bool) outcome {
	if h.kind == outOfSight && clause.From != "" && !h.by.IsProject() {
		t := q.newTracer(nil, q.counts)
		t.given(cursor{state: state{mode: anyPart}}, h.by)
		if t.run(); t.doubt == "" {
			*trusts = true
			return outcome{reach.Refuted, way{steps: q.solver.StepsToPackage(h.by), runs: true}, "no attacker's data comes to " + h.by.Name + ", which uses " + label}
		}
	}
	if h.at.function == nil {
		step := h.place
		step.Symbol, step.Guess = label, notFollowed
		return outcome{reach.Open, way{steps: append(q.solver.StepsToPackage(h.by), step), runs: true}, fmt.Sprintf("code at %s that was not followed may use it", placeOf(step))}
	}
	step := h.at.evidence(label)
	if h.byName {
		step.Guess = matchedByName
	}
	found := outcome{Outcome: reach.Shown, way: q.wayTo(h.at.function, q.counts), says: fmt.Sprintf("%s is used at %s", label, placeOf(step))}
	if !found.runs {
		return found
	}
	e := q.mount(h)
	if e != nil && !found.exposed {
		found.way = way{[]vuln.Evidence{e.evidence()}, true, true}
	}
	found.way = found.then(step)
	switch tested := clause.HasTest() || len(clause.With) > 0; {
	case h.kind == called && tested && !h.reordered:
		q.test(&found, h.call, clause, step, trusts)
	case h.kind == outOfSight, h.kind == calledBack && len(clause.Uses) == 0 && (tested || h.call.route == nil), tested:
		found.Outcome, found.says = reach.Open, fmt.Sprintf("%s is handed on at %s", label, placeOf(step))
	}
	if found.Outcome == reach.Shown && (h.computed || h.byName && !clause.HasTest()) {
		found.Outcome, found.says = reach.Open, fmt.Sprintf("the code at %s may mean %s", placeOf(step), label)
	}
	if found.Outcome == reach.Shown && (h.call != nil && h.call.inDevelopment || e != nil && e.inDevelopment()) {
		found.Outcome, found.says = reach.Open, fmt.Sprintf("the call of %s at %s seems to be only for development", label, placeOf(step))
	}
	// In a dependency, a name or a guess shows nothing.
	if found.Outcome == reach.Shown && !h.by.IsProject() && (found.guesses() > 0 || len(found.steps) == 0 || found.steps[0].Package != "") {
		found.Outcome = reach.Open
	}
	return found
}

// mount returns the entry point whose handler a use of the project's is or makes, or nil.
func (q *query) mount(h hit) *entry {
	if !h.by.IsProject() {
		return nil
	} else if h.call == nil { // as with what is read in order to be called
		for _, c := range h.at.module().unit.calls {
			if c.at == h.at && len(c.nodes) > 0 {
				h.call = c
				if e := q.mount(h); e != nil {
					return e
				}
			}
		}
		return nil
	}
	if e := cmp.Or(h.call.route, h.call.mounted); e != nil {
		return e
	}
	s := q.newFollower()
	for _, made := range h.call.returns {
		s.follow(made, nil, false)
	}
	for _, use := range s.finish() {
		if use.kind == calledBack && use.call.route != nil {
			return use.call.route
		}
	}
	return nil
}

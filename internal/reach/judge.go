package reach

import (
	"cmp"
	"fmt"
	"strings"

	"salve/internal/notes"
	"salve/internal/vuln"
)

// judgeLoading returns the verdict on a package that production code does not load.
func judgeLoading(g *Graph, pkg *Package) (verdict vuln.Verdict, decided bool) {
	switch {
	case pkg.Unread != "":
		return Undecided(vuln.ReasonUnreadCode, pkg.Unread, pkg.Steps), true
	case pkg.Phase == Production:
		return verdict, false
	case pkg.Gap != nil:
		return unread(pkg.Gap), true
	case pkg.Phase == Doubt:
		return Undecided(vuln.ReasonUnreadCode, pkg.Says, pkg.Steps), true
	case pkg.Phase == Tooling:
		return Dismissed(vuln.Medium, vuln.ReasonTestsOnly, pkg.Says, pkg.Steps), true
	}
	return dismiss(vuln.ReasonNotImported, pkg.Says, nil, cmp.Or(pkg.Assumption, g.Assumption)), true
}

// judgeUses returns the verdict on a flaw in a package that production code loads.
func judgeUses(g *Graph, pkg vuln.Package, flaw Flaw, found Search, facts Facts) vuln.Verdict {
	steps := func(use *Use) []vuln.Evidence { return g.Evidence(use.Path.Trail) }
	reached, refuted := found.best(Production, false), found.best(Production, true)
	doubted, tooling := found.best(Doubt, false), found.best(Tooling, false)
	known := preconditions{found.Checks, facts}
	a := attack{graph: g, pkg: pkg, flaw: flaw, found: found, via: known.all(nil), needs: known.all(flaw.Needs)}
	if len(flaw.Via) > 0 {
		a.via = known.any(flaw.Via)
	}
	// A flaw in native code has no symbols, and is known only by its ways in.
	if flaw.Note != nil && len(flaw.Suspects) == 0 {
		reached = &Use{Suspect: Suspect{Weight: Stated}, Outcome: Shown}
	}
	inPlay := reached != nil || found.Unproven != "" || found.Gap != nil || doubted != nil
	switch {
	case inPlay && a.via.Outcome == Refuted:
		return refute(g, flaw, found, a.via)
	case inPlay && a.needs.Outcome == Refuted:
		return refute(g, flaw, found, a.needs)
	case found.Excuse != "":
		return Dismissed(vuln.Medium, vuln.ReasonConditionNotMet, found.Excuse, found.Steps)
	case reached != nil:
		a.use = *reached
		verdict := judgeReached(a)
		verdict.Justification = strings.TrimSpace(verdict.Justification + " " + reached.Where)
		return verdict
	case found.Unproven != "":
		return Undecided(vuln.ReasonImported, found.Unproven, found.Steps)
	case found.Gap != nil:
		return unread(found.Gap)
	case doubted != nil:
		return Undecided(vuln.ReasonUnreadCode, doubted.Says, steps(doubted))
	case refuted != nil:
		finding := fmt.Sprintf("%s is called, but no call meets the condition in %s", refuted.Suspect.Name, flaw.Origin)
		return Dismissed(vuln.Medium, vuln.ReasonConditionNotMet, strings.TrimSuffix(finding+": "+refuted.Facts, ": ")+".", steps(refuted))
	case tooling != nil:
		return Dismissed(vuln.Medium, vuln.ReasonTestsOnly, tooling.Says, steps(tooling))
	}
	reason := vuln.ReasonNotCalled
	if found.Unloaded {
		reason = vuln.ReasonNotImported
	}
	finding := cmp.Or(found.Says, fmt.Sprintf("%s is loaded, but no path leads to %s (from %s).", pkg.Name, List(found.Searched), flaw.Origin))
	assumption := cmp.Or(found.Assumption, flaw.Assumption, g.Assumption)
	// A symbol that the note lacks would hide a real flaw.
	if flaw.Note != nil && flaw.Note.Evidence != notes.EvidenceFix {
		assumption = cmp.Or(assumption, "the note's symbols are complete: they are not shown to cover the fix's changes")
	}
	return dismiss(reason, finding, found.Steps, assumption)
}

// best returns the most telling use in a phase, among those whose condition is
// refuted or among the others. It returns nil if there is none.
func (s Search) best(phase Phase, refuted bool) (best *Use) {
	for i, use := range s.Uses {
		if use.Path.Phase == phase && refuted == (use.Outcome == Refuted) && (best == nil || use.outranks(*best)) {
			best = &s.Uses[i]
		}
	}
	return best
}

func (u Use) outranks(other Use) bool {
	switch {
	case u.Outcome == Refuted:
	case u.Suspect.Weight != other.Suspect.Weight:
		return u.Suspect.Weight > other.Suspect.Weight
	case u.Path.IsProof() == other.Path.IsProof() && u.Outcome != other.Outcome:
		return u.Outcome > other.Outcome
	}
	return u.Path.Before(other.Path)
}

// judgeReached returns the verdict for the best use that production code makes of a flaw.
func judgeReached(a attack) vuln.Verdict {
	use, flaw := a.use, a.flaw
	steps, name := a.graph.Evidence(use.Path.Trail), use.Suspect.Name
	if len(steps) == 0 {
		steps = a.found.Steps
	}
	switch {
	case use.Says != "":
		return Undecided(vuln.ReasonImported, use.Says, steps)
	case use.Suspect.Weight == AmongMany:
		return Undecided(vuln.ReasonImported,
			fmt.Sprintf("%s is reached, but it is one of %d symbols among %s, and nothing says which is the fix.", name, len(flaw.Suspects), flaw.Origin), steps)
	case use.Suspect.Weight == Changed && flaw.Open != "":
		return Undecided(vuln.ReasonImported, fmt.Sprintf("%s is reached, and is among %s, but %s.", name, flaw.Origin, flaw.Open), steps)
	}
	return a.judge()
}

// refute returns the dismissal of a flaw that has a precondition which is false.
func refute(g *Graph, flaw Flaw, found Search, clause weighed) vuln.Verdict {
	steps := g.Evidence(clause.Path.Trail)
	if len(steps) == 0 {
		steps = found.Steps
	}
	origin := "its note"
	if flaw.Note != nil {
		origin = flaw.Origin
	}
	assumptions := addClause([]string{cmp.Or(clause.Assumption, "the note lists every way to meet it")}, g.Assumption)
	return dismiss(vuln.ReasonConditionNotMet, fmt.Sprintf("A precondition in %s is not met: %s.", origin, cmp.Or(clause.Says, "nothing that could meet it is installed")), steps,
		strings.Join(assumptions, ", and that "))
}

func unread(gap *Gap) vuln.Verdict {
	return Undecided(vuln.ReasonUnreadCode, fmt.Sprintf("No path was found, but %s.", gap.Why), gap.Steps)
}

// dismiss returns a dismissal, of high confidence only if nothing is assumed.
func dismiss(reason vuln.Reason, finding string, evidence []vuln.Evidence, assumption string) vuln.Verdict {
	if assumption == "" {
		return Dismissed(vuln.High, reason, finding, evidence)
	}
	return Dismissed(vuln.Medium, reason, fmt.Sprintf("%s This assumes that %s.", finding, assumption), evidence)
}

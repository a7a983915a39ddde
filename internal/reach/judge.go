package reach

import (
	"cmp"
	"fmt"
	"slices"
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
func judgeUses(g *Graph, pkg vuln.Package, flaw Flaw, found Search) vuln.Verdict {
	steps := func(use *Use) []vuln.Evidence { return g.Evidence(use.Path.Trail) }
	reached, refuted := found.best(Production, false), found.best(Production, true)
	doubted, tooling := found.best(Doubt, false), found.best(Tooling, false)
	switch {
	case found.Excuse != "":
		return Dismissed(vuln.Medium, vuln.ReasonConditionNotMet, found.Excuse, found.Steps)
	case reached != nil:
		verdict := judgeReached(g, pkg, flaw, found, *reached)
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
	case u.Path.Guessed == other.Path.Guessed && u.Outcome != other.Outcome:
		return u.Outcome > other.Outcome
	}
	return u.Path.Before(other.Path)
}

// judgeReached returns the verdict for the best use that production code makes of a flaw.
func judgeReached(g *Graph, pkg vuln.Package, flaw Flaw, found Search, use Use) vuln.Verdict {
	steps, name := g.Evidence(use.Path.Trail), use.Suspect.Name
	if len(steps) == 0 {
		steps = found.Steps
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
	finding := fmt.Sprintf("A path leads to %s (from %s)", name, flaw.Origin)
	if use.Outcome == Shown && use.Facts != "" {
		finding += ", and " + use.Facts
	}
	if found.Trigger != "" {
		finding += "; " + found.Trigger
	}
	verdict := Exploitable(vuln.High, finding+".", steps)
	if limits := limitsOf(use, g.Evidence(use.Path.Trail), flaw, pkg); len(limits) > 0 {
		verdict = Exploitable(vuln.Medium, fmt.Sprintf("%s. Not proven: %s.", finding, strings.Join(limits, "; ")), steps)
	}
	var ends []Node
	for _, other := range found.Uses {
		if other.Path.Phase == Production && other.Outcome != Refuted && other.Suspect.Weight != AmongMany {
			ends = append(ends, other.Path.Ends...)
		}
	}
	verdict.AddCalls(g.Sites(ends))
	return verdict
}

// limitsOf lists what keeps a use from being a proof.
func limitsOf(use Use, steps []vuln.Evidence, flaw Flaw, pkg vuln.Package) (limits []string) {
	if use.Path.Guessed || slices.ContainsFunc(steps, func(step vuln.Evidence) bool { return step.Guess != "" }) {
		limits = append(limits, "a step of the path is a guess")
	}
	if use.Suspect.Weight < Stated {
		limits = append(limits, "not every change there need be the fix")
	}
	if use.Outcome == Open {
		limits = append(limits, strings.TrimSuffix("the condition is not shown ("+use.Facts+")", " ()"))
	}
	if flaw.Requires != "" {
		limits = append(limits, "an attack also needs "+flaw.Requires)
	}
	if pkg.Dev {
		limits = append(limits, "the package is declared for development only")
	}
	return append(limits, use.Limits...)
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

package reach

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"salve/internal/notes"
	"salve/internal/vuln"
)

// An attack is a path to a flaw, with what is known of all else that it needs.
type attack struct {
	graph *Graph
	pkg   vuln.Package
	flaw  Flaw
	found Search
	use   Use
	// via is the best of the ways in that the flaw's note lists, and needs its other preconditions.
	via, needs weighed
}

// A doubt keeps a path from being called exploitable.
type doubt struct {
	clause   string
	question vuln.Question
}

// judge returns the verdict: exploitable if nothing is in doubt, and else reachable.
func (a attack) judge() vuln.Verdict {
	// The note vouches for the rest of the way, which inside a framework is mostly guessed.
	if a.via.Path.Phase == Production && (a.use.Path.Phase == Unreached || a.via.Path.IsProof() || !a.use.Path.IsProof()) {
		a.use.Path = a.via.Path
		// If the way in is a suspect too, that is the one to name.
		if way := a.graph.Evidence(a.via.Path.Trail); len(way) > 0 && slices.Contains(a.flaw.Suspects, Suspect{Name: way[len(way)-1].Symbol, Weight: a.use.Suspect.Weight}) {
			a.use.Suspect.Name = way[len(way)-1].Symbol
		}
	}
	steps := a.graph.Evidence(a.use.Path.Trail)
	doubts, limits := a.doubts(steps), a.limits()
	if len(steps) == 0 {
		steps = a.found.Steps
	}
	var verdict vuln.Verdict
	switch finding := a.finding(steps); {
	case len(doubts) > 0:
		var clauses []string
		for _, d := range doubts {
			clauses = addClause(clauses, d.clause)
		}
		verdict = Reachable(fmt.Sprintf("%s. Not shown to be exploitable: %s.", finding, strings.Join(clauses, "; ")), doubts[0].question, steps)
	case len(limits) > 0:
		verdict = Exploitable(vuln.Medium, fmt.Sprintf("%s. Not proven: %s.", finding, strings.Join(limits, "; ")), steps)
	default:
		verdict = Exploitable(vuln.High, finding+".", steps)
	}
	ends := slices.Clone(a.via.Path.Ends)
	for _, other := range a.found.Uses {
		if other.Path.Phase == Production && other.Outcome != Refuted && other.Suspect.Weight != AmongMany {
			ends = append(ends, other.Path.Ends...)
		}
	}
	verdict.AddCalls(a.graph.Sites(ends))
	return verdict
}

// finding states what is shown.
func (a attack) finding(steps []vuln.Evidence) string {
	start := "A path"
	if len(steps) > 0 && steps[0].EntryPoint {
		start += " from " + steps[0].Symbol
	}
	clauses := []string{fmt.Sprintf("%s leads to %s (from %s)", start, cmp.Or(a.use.Suspect.Name, "the flaw"), a.flaw.Origin)}
	if a.use.Path.Phase == Unreached {
		clauses[0] = fmt.Sprintf("%s is in use, and nothing rules out a way in that %s lists", a.pkg.Name, a.flaw.Origin)
	}
	for _, c := range []Check{{Outcome: a.use.Outcome, Says: a.use.Facts}, a.via.Check, a.needs.Check} {
		if c.Outcome == Shown {
			clauses = addClause(clauses, c.Says)
		}
	}
	return strings.TrimSuffix(strings.Join(clauses, ", and ")+"; "+a.found.Trigger, "; ")
}

// doubts lists what is neither shown nor refuted. That which the user can answer comes first.
func (a attack) doubts(steps []vuln.Evidence) (doubts []doubt) {
	name := cmp.Or(a.use.Suspect.Name, "the flaw")
	add := func(clause, question string) { doubts = append(doubts, doubt{clause, vuln.Question{Text: question}}) }
	open := []weighed{a.via, a.needs}
	if a.via.question.Fact == "" {
		slices.Reverse(open)
	}
	for _, w := range open {
		if w.Outcome == Open {
			clause := "a precondition is open"
			if w.question.Fact != "" {
				clause = "the fact " + w.question.Fact + " is open"
			}
			doubts = append(doubts, doubt{strings.TrimSuffix(clause+" ("+w.Says+")", " ()"), w.question})
		}
	}
	if a.use.Outcome == Open {
		add(strings.TrimSuffix("the condition is not shown ("+a.use.Facts+")", " ()"), fmt.Sprintf("Can an attacker make a call of %s meet the condition in %s?", name, a.flaw.Origin))
	}
	for _, clause := range a.use.Doubts {
		add(clause, fmt.Sprintf("Does the project use the part of %s that has the flaw?", a.pkg.Name))
	}
	guess := slices.IndexFunc(steps, func(step vuln.Evidence) bool { return step.Guess != "" })
	switch {
	case a.use.Path.Inferred:
	case guess >= 0:
		add("a step of the path is a guess", fmt.Sprintf("Does %s really lead to %s?", Place(steps[guess]), steps[guess].Symbol))
	case a.use.Path.Guessed:
		add("a step of the path is a guess", fmt.Sprintf("Does %s really run?", name))
	}
	if a.use.Path.Unexposed || a.use.Path.Phase == Unreached {
		add("the path starts at no entry point that an attacker can use", fmt.Sprintf("Can an attacker's data come to %s?", name))
	}
	if option := a.flaw.Option; option != "" {
		add("the advisory ties the flaw to the option "+option, fmt.Sprintf("Is %s set in the way that the advisory describes?", option))
	}
	if a.use.Suspect.Weight < Confirmed {
		add("not every change there need be the fix", fmt.Sprintf("Is %s where the flaw lies?", name))
	}
	return doubts
}

// limits lists what keeps an exploitable verdict at medium confidence.
func (a attack) limits() (limits []string) {
	if a.use.Path.Inferred {
		limits = append(limits, "one call on the path is inferred")
	}
	if a.use.Suspect.Weight < Stated {
		limits = append(limits, "the symbol was derived from the fix")
	}
	if a.flaw.Note != nil && a.flaw.Note.Evidence == notes.EvidenceDraft {
		limits = append(limits, "a model drafted the note")
	}
	if a.pkg.Dev {
		limits = append(limits, "the package is declared for development only")
	}
	return append(addClause(addClause(limits, a.via.Limit), a.needs.Limit), a.use.Limits...)
}

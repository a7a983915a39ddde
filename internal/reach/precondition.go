package reach

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/notes"
	"salve/internal/vuln"
)

// Facts are the user's answers to what no repository shows, by the fact's name.
type Facts map[string]bool

// A Check is what a front end found of one clause of a note.
type Check struct {
	Outcome Outcome
	// Says states the finding as a clause, such as "no code calls yaml.load". If the
	// outcome is Open, it states what was seen, or is empty.
	Says string
	// Path leads to the line that meets the clause, or that may.
	Path Path
	// Assumption is what a refutation assumes, and Limit why what is shown is only inferred. Each may be empty.
	Assumption, Limit string
}

// Checks holds a front end's findings on the clauses of a note. A clause that it lacks is open.
type Checks map[string]Check

// CheckClauses returns what check finds of each clause of a note that is a front end's to decide.
func CheckClauses(note notes.Note, check func(notes.Clause) Check) Checks {
	checks := Checks{}
	for c := range notes.Walk(slices.Concat(note.Via, note.Needs)...) {
		if c.IsLeaf() {
			checks[Digest(c)] = check(c)
		}
	}
	return checks
}

// A weighed clause is a check, with the question that would settle it if it is open.
type weighed struct {
	Check
	question vuln.Question
}

// preconditions weighs clauses by what code shows and what the user has answered.
type preconditions struct {
	checks Checks
	facts  Facts
}

func (p preconditions) weigh(c notes.Clause) weighed {
	switch {
	case c.Fact != "":
		return p.fact(c)
	case len(c.Any) > 0:
		return p.any(c.Any)
	case len(c.All) > 0:
		return p.all(c.All)
	case len(c.Not) > 0:
		return p.none(c.Not)
	}
	check, checked := p.checks[Digest(c)]
	if !checked {
		check.Outcome = Open
	}
	return weighed{check, vuln.Question{Text: questionOn(c, check)}}
}

// fact lets an answer settle what code leaves open. A "no" does not outweigh what code shows.
func (p preconditions) fact(c notes.Clause) weighed {
	found := weighed{Check: Check{Outcome: Open}}
	if len(c.Rule) > 0 {
		found = p.any(c.Rule)
	}
	// A rule of many parts is summed up by its name and the first of them.
	if first, rest, _ := strings.Cut(found.Says, ", and "); found.Outcome == Shown && strings.Count(rest, ", and ") > 1 {
		found.Says = fmt.Sprintf("the code shows the fact %s (%s, among other things)", c.Fact, first)
	}
	switch answer, answered := p.facts[c.Fact]; {
	case answered && answer && found.Outcome != Shown:
		if found.Outcome == Refuted {
			found.Path = Path{}
		}
		found.Check = Check{Outcome: Shown, Says: "the fact " + c.Fact + " is given as true", Path: found.Path}
	case answered && found.Outcome == Open:
		found.Check = Check{Outcome: Refuted, Says: "the fact " + c.Fact + " is given as false", Assumption: "the answer is right"}
	}
	found.question = vuln.Question{Fact: c.Fact, Text: c.Ask}
	return found
}

// any returns the worst of alternatives.
func (p preconditions) any(clauses []notes.Clause) weighed {
	var worst weighed
	var refutations, assumptions []string
	for i, c := range clauses {
		w := p.weigh(c)
		if i == 0 || w.Outcome > worst.Outcome || w.Outcome == worst.Outcome && w.isBetterShown(worst) {
			worst = w
		}
		refutations = addClause(refutations, w.Says)
		for assumption := range strings.SplitSeq(w.Assumption, ", and that ") {
			assumptions = addClause(assumptions, assumption)
		}
	}
	if worst.Outcome == Refuted {
		worst.Says, worst.Assumption = strings.Join(refutations[:min(len(refutations), maxListed)], ", and "), strings.Join(assumptions, ", and that ")
		if len(refutations) > maxListed {
			worst.Says += ", and so with the other ways"
		}
	}
	return worst
}

func (w weighed) isBetterShown(other weighed) bool {
	if (w.Limit == "") != (other.Limit == "") && w.Path.IsProof() == other.Path.IsProof() {
		return w.Limit == ""
	}
	return w.Path.Before(other.Path)
}

// all returns the safest of clauses that must all hold. Its path is that of the first which has one.
func (p preconditions) all(clauses []notes.Clause) weighed {
	safest := weighed{Check: Check{Outcome: Shown}}
	var path Path
	var findings []string
	limit := ""
	for _, c := range clauses {
		w := p.weigh(c)
		// Of several that are open, the one to ask about is one that the user can answer.
		if w.Outcome < safest.Outcome || w.Outcome == Open && safest.Outcome == Open && safest.question.Fact == "" && w.question.Fact != "" {
			// What keeps another clause open says why the fact is asked.
			if w.Outcome == Open && safest.Outcome == Open {
				w.Says = cmp.Or(w.Says, safest.Says)
			}
			safest = w
		}
		if path.Phase == Unreached {
			path = w.Path
		}
		findings, limit = addClause(findings, w.Says), cmp.Or(limit, w.Limit)
	}
	if safest.Outcome == Shown {
		safest.Says, safest.Limit = strings.Join(findings, ", and "), limit
	}
	if safest.Outcome != Refuted {
		safest.Path = path
	}
	return safest
}

// none turns alternatives round. What is only inferred to hold refutes nothing.
func (p preconditions) none(clauses []notes.Clause) weighed {
	w := p.any(clauses)
	switch {
	case w.Outcome == Refuted:
		w.Check = Check{Outcome: Shown, Says: w.Says}
	case w.Outcome == Shown && w.Limit == "" && !w.Path.Guessed:
		w.Outcome, w.Assumption = Refuted, "that holds wherever the flaw could be reached"
	default:
		w.Check, w.question = Check{Outcome: Open, Says: w.Says}, vuln.Question{Text: "Is the answer to this no? " + w.question.Text}
	}
	return w
}

func addClause(clauses []string, clause string) []string {
	if clause == "" {
		return clauses
	}
	return lists.AppendNew(clauses, clause)
}

// questionOn asks whether a clause holds that code left open.
func questionOn(c notes.Clause, check Check) string {
	test := ""
	switch {
	case c.From == notes.FromOutsideHost:
		test = "an address whose host an attacker chooses"
	case c.From == notes.FromOutsideObject:
		test = "an object whose keys an attacker chooses"
	case c.From != "":
		test = "an attacker's data"
	case len(c.Is) > 0:
		test = List(c.Is)
	case c.Matches != "":
		test = "a string that matches " + c.Matches
	case len(c.IsNot) > 0:
		test = "anything but " + List(c.IsNot)
	}
	argument := cmp.Or(map[string]string{notes.AnyPositional: "an argument", notes.KeywordNames: "a keyword's name"}[c.Argument], c.Argument)
	if argument != "" && '0' <= argument[0] && argument[0] <= '9' {
		argument = "argument " + strings.ReplaceAll(argument, ",", " or ")
	}
	switch {
	case c.Release != "":
		return fmt.Sprintf("Is the release %s?", c.Release)
	case len(c.File) > 0:
		return fmt.Sprintf("Does the application have %s?", strings.TrimSuffix(List(c.File)+" with "+List(lists.Without(append(c.Exports, c.Directive), []string{""})), " with "))
	case len(c.Call) > 0 && c.HasTest():
		return fmt.Sprintf("Can %s be called with %s as %s?", List(c.Call), test, argument)
	case len(c.Filter) > 0:
		return fmt.Sprintf("Does a template apply %s to %s?", List(c.Filter), cmp.Or(test, "anything"))
	case c.Setting != "":
		return fmt.Sprintf("Is %s set to %s in production?", c.Setting, cmp.Or(test, "anything"))
	case len(c.Command) > 0:
		return fmt.Sprintf("Does production run %s?", List(c.Command))
	case c.Route != "":
		return fmt.Sprintf("Does the project serve %s requests?", c.Route)
	case check.Says != "":
		return fmt.Sprintf("Does production use %s, as %s?", List(slices.Concat(c.Call, c.Uses, c.Names)), check.Says)
	}
	return fmt.Sprintf("Does production use %s?", List(slices.Concat(c.Call, c.Uses, c.Names)))
}

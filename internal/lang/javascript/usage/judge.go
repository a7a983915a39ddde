package usage

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// test applies a clause's tests to a call. The safest of their outcomes is the call's.
func (q *query) test(found *outcome, c *call, clause notes.Clause, step vuln.Evidence, trusts *bool) {
	var clauses []string
	for _, test := range append([]notes.Clause{clause}, clause.With...) {
		if !test.HasTest() {
			continue
		}
		t := q.newTracer(c, q.counts)
		for _, p := range placesOf(test.Argument) {
			start := cursor{state: state{unit: c.at.module().unit, mode: modeOf(test), path: q.pathOf(p.options)}, at: c.at}
			t.options = append(t.options, p.options...)
			if p.andRest {
				start.path = q.push(anyName, start.path)
			}
			if last := len(c.arguments) - 1; c.route != nil && test.From == "" && p.index == last && len(p.options) == 0 && httpMethods[c.name] != (last == 0) {
				t.literals = append(t.literals, literal{text: someFunction}) // it is a handler, whatever made it
				continue
			}
			t.argument(start, c, source{index: p.index, rest: p.andRest})
		}
		t.run()
		subject := fmt.Sprintf("argument %s of %s at %s", strings.ReplaceAll(test.Argument, ",", " or "), step.Symbol, placeOf(step))
		result, says := t.judge(test, subject)
		if t.attack != nil {
			found.way = way{append(t.attack, step), true, true}
		}
		if *trusts = *trusts || t.trusts; result < found.Outcome {
			found.Outcome, clauses = result, nil
		}
		if result == found.Outcome {
			clauses = append(clauses, says)
		}
	}
	found.says = strings.Join(clauses, ", and ")
}

func modeOf(test notes.Clause) mode {
	return map[string]mode{notes.FromOutside: anyPart, notes.FromOutsideObject: objectPart, notes.FromOutsideHost: hostPart, "": wholeValue}[test.From]
}

// judge returns whether what a trace has found passes a test, and says so of its subject.
func (t *tracer) judge(test notes.Clause, subject string) (reach.Outcome, string) {
	if t.attack != nil {
		return reach.Shown, subject + " comes from " + t.input
	}
	if test.From == "" {
		if passing, sure := t.passing(test); sure {
			return reach.Shown, subject + " is " + passing
		} else if passing != "" {
			return reach.Open, subject + " may be " + passing
		}
	}
	switch {
	case t.doubt != "":
		return reach.Open, subject + " may come from " + t.doubt
	case test.From == notes.FromOutsideHost:
		return reach.Refuted, "no attacker chooses the host in " + subject + ", or in any other call"
	case test.From == notes.FromOutsideObject:
		return reach.Refuted, "no attacker's object comes to " + subject + ", or to any other call"
	case test.From != "":
		return reach.Refuted, "no attacker's data comes to " + subject + ", or to any other call"
	case test.Matches != "":
		return reach.Refuted, subject + " has no such form, nor has that of any other call"
	case len(test.Is) > 0:
		return reach.Refuted, subject + " is never " + reach.List(test.Is)
	}
	return reach.Refuted, subject + " is always " + reach.List(test.IsNot)
}

// passing returns a value that passes a test, or "", and whether the subject is sure to have it.
func (t *tracer) passing(test notes.Clause) (passing string, sure bool) {
	given := slices.ContainsFunc(t.literals, func(l literal) bool { return l.text != undefined })
	for _, l := range t.literals {
		shown := l.text
		if l.text == undefined {
			// A fallback such as "x || false" looks like a choice of two.
			l.text, l.unsure, shown = cmp.Or(test.Default, undefined), l.unsure || given || t.doubt != "", "left out"
		}
		same := func(spelled string) bool { return canonical(spelled) == canonical(l.text) }
		text, isText := textIn(l.text)
		if test.Matches != "" && isText && regexp.MustCompile(test.Matches).MatchString(text) || slices.ContainsFunc(test.Is, same) || len(test.IsNot) > 0 && !slices.ContainsFunc(test.IsNot, same) {
			if passing = shown; !l.unsure {
				return passing, true
			}
		}
	}
	return passing, false
}

func canonical(literal string) string {
	if text, isText := textIn(literal); isText {
		return "'" + text + "'"
	}
	return cmp.Or(map[string]string{"True": "true", "False": "false", "None": "null"}[literal], literal)
}

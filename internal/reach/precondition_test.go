package reach

import (
	"testing"

	"salve/internal/notes"
)

// A clause that code shows, one that it refutes, and one that it leaves open.
var (
	met     = notes.Clause{Uses: []string{"lib.Met"}}
	unmet   = notes.Clause{Uses: []string{"lib.Unmet"}}
	unknown = notes.Clause{Setting: "DEBUG", Is: []string{"True"}}
)

func checksOfCode() Checks {
	return Checks{
		Digest(met):   {Outcome: Shown, Says: "lib.Met is used"},
		Digest(unmet): {Outcome: Refuted, Says: "nothing uses lib.Unmet"},
	}
}

func fact(name string, rule ...notes.Clause) notes.Clause {
	return notes.Clause{Fact: name, Ask: "Is it " + name + "?", Rule: rule}
}

func TestWeighingClauses(t *testing.T) {
	anyOf := func(c ...notes.Clause) notes.Clause { return notes.Clause{Any: c} }
	allOf := func(c ...notes.Clause) notes.Clause { return notes.Clause{All: c} }
	known := preconditions{checksOfCode(), Facts{"yes": true, "no": false}}
	for name, c := range map[string]struct {
		clause notes.Clause
		want   Outcome
		// question is checked if the clause is open.
		question string
	}{
		"unchecked":                  {unknown, Open, "Is DEBUG set to True in production?"},
		"any, with one shown":        {anyOf(unmet, unknown, met), Shown, ""},
		"any, with one open":         {anyOf(unmet, unknown), Open, "Is DEBUG set to True in production?"},
		"any, with all refuted":      {anyOf(unmet, fact("no")), Refuted, ""},
		"all, with one refuted":      {allOf(met, unknown, unmet), Refuted, ""},
		"all shown":                  {allOf(met, fact("yes")), Shown, ""},
		"all asks what has a name":   {allOf(unknown, fact("open"), fact("other")), Open, "Is it open?"},
		"no answer":                  {fact("open"), Open, "Is it open?"},
		"a rule needs no answer":     {fact("open", unmet), Refuted, ""},
		"no settles an open rule":    {fact("no", unknown), Refuted, ""},
		"no does not outweigh code":  {fact("no", met), Shown, ""},
		"yes outweighs a refutation": {fact("yes", unmet), Shown, ""},
	} {
		if got := known.weigh(c.clause); got.Outcome != c.want || c.want == Open && got.question.Text != c.question {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestCheckClausesAsksOnlyAboutLeaves(t *testing.T) {
	note := notes.Note{Via: []notes.Clause{{Any: []notes.Clause{met, unmet}}}, Needs: []notes.Clause{fact("proxy", unknown)}}
	checks := CheckClauses(note, func(notes.Clause) Check { return Check{Outcome: Shown} })
	if len(checks) != 3 || checks[Digest(unknown)].Outcome != Shown {
		t.Errorf("got %+v", checks)
	}
}

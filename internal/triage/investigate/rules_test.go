package investigate

import (
	"encoding/json"
	"strings"
	"testing"

	"salve/internal/reach"
	"salve/internal/vuln"
)

func TestWhatAModelMayDecide(t *testing.T) {
	undecided := reach.Undecided(vuln.ReasonImported, "", nil)
	reachable := reach.Reachable("", vuln.Question{}, nil)
	likely, proven := reach.Exploitable(vuln.Medium, "", nil), reach.Exploitable(vuln.High, "", nil)
	unlikely, disproven := reach.Dismissed(vuln.Medium, vuln.ReasonNotCalled, "", nil), reach.Dismissed(vuln.High, vuln.ReasonNotCalled, "", nil)
	no := vuln.Opinion{Exploitable: vuln.Dismissed, Confidence: vuln.High, Grounded: true}
	yes, forced, unsure, invented := no, no, no, no
	yes.Exploitable, forced.Forced, unsure.Confidence, invented.Grounded = vuln.Exploitable, true, vuln.Low, false
	plain, wild, critical := vuln.Advisory{Severity: vuln.SeverityHigh}, vuln.Advisory{KEV: vuln.KEVListed}, vuln.Advisory{Severity: vuln.SeverityCritical}

	for name, c := range map[string]struct {
		analysis vuln.Verdict
		flaw     vuln.Advisory
		opinion  vuln.Opinion
		want     vuln.Outcome
	}{
		"dismisses the undecided":  {undecided, plain, no, vuln.Decided},
		"confirms the undecided":   {undecided, plain, yes, vuln.Decided},
		"dismisses the reachable":  {reachable, plain, no, vuln.Decided},
		"confirms the reachable":   {reachable, plain, yes, vuln.Decided},
		"critical and reachable":   {reachable, critical, no, vuln.Overruled},
		"dismisses the unproven":   {likely, plain, no, vuln.Decided},
		"revives a weak dismissal": {unlikely, plain, yes, vuln.Decided},
		"confirms one in KEV":      {undecided, wild, yes, vuln.Decided},
		"cannot raise to high":     {likely, plain, yes, vuln.Agreed},
		"against a proven path":    {proven, plain, no, vuln.Overruled},
		"against a proven absence": {disproven, plain, yes, vuln.Overruled},
		"against KEV":              {undecided, wild, no, vuln.Overruled},
		"critical and undecided":   {undecided, critical, no, vuln.Overruled},
		"critical and reached":     {likely, critical, no, vuln.Overruled},
		"confirms a critical one":  {undecided, critical, yes, vuln.Decided},
		"forced":                   {undecided, plain, forced, vuln.Unsure},
		"unsure":                   {undecided, plain, unsure, vuln.Unsure},
		"ungrounded":               {undecided, plain, invented, vuln.Ungrounded},
		"silent":                   {undecided, plain, vuln.Opinion{Outcome: vuln.Failed}, vuln.Failed},
	} {
		f := vuln.Finding{Advisory: c.flaw, Verdict: c.analysis}
		apply(&f, c.opinion)
		want := c.analysis
		if c.want == vuln.Decided {
			want = vuln.Verdict{Exploitable: c.opinion.Exploitable, Confidence: vuln.Medium, DecidedBy: vuln.ByModel}
		}
		if v := f.Verdict; f.Opinion.Outcome != c.want || v.Exploitable != want.Exploitable || v.Confidence != want.Confidence || v.DecidedBy != want.DecidedBy {
			t.Errorf("%s: the outcome is %s, and the verdict %+v", name, f.Opinion.Outcome, v)
		}
	}

	for _, v := range []vuln.Verdict{undecided, reachable, likely, proven, unlikely, disproven} {
		isUndecided := v.Exploitable == vuln.Undecided
		if !All.covers(v) || Undecided.covers(v) != isUndecided || Open.covers(v) != (isUndecided || reach.Concern(v) == reach.Concern(likely)) {
			t.Errorf("wrong scope for %+v", v)
		}
	}
}

func TestFaultyAnswersAreExplained(t *testing.T) {
	const good = `{"exploitable_here":false,"confidence":" High","justification":"why","evidence":[{"file":"a","line":1}]}`
	if a, err := parseAnswer(json.RawMessage(good)); err != nil || a.Exploitable != vuln.Dismissed || a.Confidence != vuln.High {
		t.Fatalf("got %+v, %v", a, err)
	}
	for _, c := range [][3]string{
		{`"exploitable_here":false,`, ``, "exploitable_here must be"},
		{`false`, `"no"`, "exploitable_here must be"},
		{`" High"`, `0.9`, "confidence must be"},
		{` High`, `certain`, "confidence must be"},
		{`why`, ` `, "justification must"},
		{`{"file":"a","line":1}`, `"a:1"`, "evidence must be"},
		{good, `[]`, "one JSON object"},
	} {
		if _, err := parseAnswer(json.RawMessage(strings.Replace(good, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: got %v, want %q", c[1], err, c[2])
		}
	}
}

package main

import (
	"testing"

	"salve/internal/vuln"
)

func TestTally(t *testing.T) {
	var got tally
	for _, answer := range []vuln.Exploitability{vuln.Exploitable, vuln.Dismissed, vuln.Dismissed, vuln.Undecided} {
		got.add(answer, project{exploitable: true})
	}
	got.add(vuln.Dismissed, project{})
	got.add(vuln.Exploitable, project{})
	if want := (tally{right: 2, wrongDismissals: 2, falseAlarms: 1, undecided: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestCheckFinding(t *testing.T) {
	reached := vuln.Verdict{Confidence: vuln.Low, Reason: vuln.ReasonReachable}
	dismissed := vuln.Verdict{Exploitable: vuln.Dismissed, Confidence: vuln.Medium, DecidedBy: vuln.ByModel, Evidence: []vuln.Evidence{{}}}
	replied, grounded := &vuln.Opinion{Cost: vuln.Cost{Steps: 1}}, &vuln.Opinion{Cost: vuln.Cost{Steps: 1}, Grounded: true}
	for name, c := range map[string]struct {
		finding vuln.Finding
		clean   bool
	}{
		"unchanged":            {vuln.Finding{Verdict: reached, Opinion: replied}, true},
		"grounded dismissal":   {vuln.Finding{Verdict: dismissed, Opinion: grounded}, true},
		"ungrounded dismissal": {vuln.Finding{Verdict: dismissed, Opinion: replied}, false},
		"dismissal in KEV":     {vuln.Finding{Verdict: dismissed, Opinion: grounded, Advisory: vuln.Advisory{KEV: vuln.KEVListed}}, false},
		"verdict lost":         {vuln.Finding{Opinion: replied}, false},
		"model not asked":      {vuln.Finding{Verdict: reached}, false},
	} {
		if err := checkFinding(c.finding, []vuln.Finding{{Verdict: reached}}); (err == nil) != c.clean {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

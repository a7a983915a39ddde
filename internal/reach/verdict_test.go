package reach_test

import (
	"testing"

	"salve/internal/reach"
	"salve/internal/vuln"
)

func TestConcernRisesFromProvenSafeToProvenExploitable(t *testing.T) {
	rising := []vuln.Verdict{
		reach.Dismissed(vuln.High, vuln.ReasonNotImported, "", nil),
		reach.Dismissed(vuln.Medium, vuln.ReasonNotCalled, "", nil),
		reach.Undecided(vuln.ReasonImported, "", nil),
		reach.Exploitable(vuln.Medium, "", nil),
		reach.Exploitable(vuln.High, "", nil),
	}
	for i, v := range rising {
		if i > 0 && reach.Concern(v) <= reach.Concern(rising[i-1]) {
			t.Errorf("%+v is of no more concern than %+v", v, rising[i-1])
		}
		if v.Evidence == nil || v.DecidedBy != vuln.ByAnalysis {
			t.Errorf("%+v lacks its decider or its list of evidence", v)
		}
	}
}

func TestWorseKeepsTheCallsOfBothInEitherOrder(t *testing.T) {
	sure := reach.Exploitable(vuln.High, "", []vuln.Evidence{{File: "api/main.js", Line: 1}})
	guessed := reach.Exploitable(vuln.Medium, "", []vuln.Evidence{{File: "web/main.js", Line: 2}})
	for _, pair := range [][2]vuln.Verdict{{sure, guessed}, {guessed, sure}} {
		got := reach.Worse(reach.Worse(vuln.Verdict{}, pair[0]), pair[1])
		if got.Confidence != vuln.High || len(got.OtherCalls) != 1 || got.OtherCalls[0].File != "web/main.js" {
			t.Errorf("got %+v", got)
		}
	}
}

func TestAFlawInAToolsOutputIsNotDismissed(t *testing.T) {
	tooling := reach.Dismissed(vuln.Medium, vuln.ReasonTestsOnly, "Only tooling loads it.", nil)
	for summary, want := range map[string]vuln.Exploitability{
		"A DOM clobbering gadget in bundled scripts leads to XSS":    vuln.Undecided,
		"Slow regular expressions in generated code":                 vuln.Undecided,
		"Comparisons are mishandled during minification":             vuln.Undecided,
		"The development server reads any file, resulting in a leak": vuln.Dismissed,
	} {
		if got := reach.ForOutput(vuln.Advisory{Summary: summary}, tooling).Exploitable; got != want {
			t.Errorf("%s: got %s", summary, got)
		}
	}
}

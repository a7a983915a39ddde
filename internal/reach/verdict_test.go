package reach

import (
	"testing"

	"salve/internal/vuln"
)

func TestConcernRisesFromProvenSafeToProvenExploitable(t *testing.T) {
	rising := []vuln.Verdict{
		Dismissed(vuln.High, vuln.ReasonNotImported, "", nil),
		Dismissed(vuln.Medium, vuln.ReasonNotCalled, "", nil),
		Undecided(vuln.ReasonImported, "", nil),
		Reachable("", vuln.Question{}, nil),
		Exploitable(vuln.Medium, "", nil),
		Exploitable(vuln.High, "", nil),
	}
	for i, v := range rising {
		if i > 0 && Concern(v) <= Concern(rising[i-1]) {
			t.Errorf("%+v is of no more concern than %+v", v, rising[i-1])
		}
		if v.Evidence == nil || v.DecidedBy != vuln.ByAnalysis {
			t.Errorf("%+v lacks its decider or its list of evidence", v)
		}
	}
}

func TestWorseKeepsTheCallsOfBothInEitherOrder(t *testing.T) {
	sure := Exploitable(vuln.High, "", []vuln.Evidence{{File: "api/main.js", Line: 1}})
	guessed := Exploitable(vuln.Medium, "", []vuln.Evidence{{File: "web/main.js", Line: 2}})
	for _, pair := range [][2]vuln.Verdict{{sure, guessed}, {guessed, sure}} {
		got := worse(worse(vuln.Verdict{}, pair[0]), pair[1])
		if got.Confidence != vuln.High || len(got.OtherCalls) != 1 || got.OtherCalls[0].File != "web/main.js" {
			t.Errorf("got %+v", got)
		}
	}
}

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

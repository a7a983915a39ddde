package report

import (
	"fmt"
	"strings"
	"testing"

	"salve/internal/reach"
	"salve/internal/triage"
	"salve/internal/vuln"
)

func TestAnOverruledOpinionIsNeverFoldedAway(t *testing.T) {
	disputed := func(id string, verdict vuln.Verdict, claim vuln.Exploitability) vuln.Finding {
		f := finding(id, vuln.SeverityHigh, id+"==1", "2", verdict)
		f.Opinion = &vuln.Opinion{Exploitable: claim, Outcome: vuln.Overruled, Why: "it may not", Justification: "see\x1b[2J"}
		return f
	}
	undecided := reach.Undecided(vuln.ReasonNotAnalyzed, "Not analysed.", nil)
	findings := []vuln.Finding{disputed("A", reach.Exploitable(vuln.High, "Called.", longPath()), vuln.Dismissed)}
	for i := range 2 * roomyFindings {
		findings = append(findings, finding(fmt.Sprint("U", i), vuln.SeverityLow, fmt.Sprint("p", i, "==1"), "2", undecided))
		findings[len(findings)-1].Opinion = &vuln.Opinion{Outcome: vuln.Unsure, Why: "it is not sure"}
	}
	findings = append(findings, disputed("B", undecided, vuln.Dismissed),
		disputed("C", reach.Dismissed(vuln.High, vuln.ReasonNotCalled, "No path.", nil), vuln.Exploitable))

	var out strings.Builder
	if err := Text(&out, &triage.Result{Findings: findings}, Options{Gate: triage.GateUrgent}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`The model says not exploitable, but it may not: see\x1b[2J`, "The model disputes:  B", "The model disputes:  C"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, &out)
		}
	}
	if strings.Contains(out.String(), "not sure") {
		t.Errorf("a crowded section lists unsure opinions:\n%s", &out)
	}
}

package report

import (
	"fmt"

	"salve/internal/lists"
	"salve/internal/vuln"
)

// questionedFindings is the most reachable findings that are each shown with a path and a question.
const questionedFindings = 8

// reachable lists the findings that have a path and an open question. Past a few, a package
// gets one path, and only a finding that is grave keeps its question.
func (t *text) reachable() {
	s := t.begin(vuln.ClassReachable, span{Caution, "REACHABLE"})
	listed := 0
	for _, findings := range s.listed {
		listed += len(findings)
	}
	if listed == 0 {
		return
	}
	t.paragraph(2, Faint, "A path leads to each, but an attack is neither shown nor ruled out.", unlimited)
	inFull := listed <= questionedFindings || t.opts.Verbose || t.opts.EveryFinding
	for _, findings := range s.listed {
		t.gap()
		t.heading(s, findings[0])
		if inFull {
			for _, alike := range lists.GroupBy(findings, t.doubtOf) {
				t.findings(s, alike)
				t.doubt(alike)
				t.opinions(s, alike)
			}
			continue
		}
		t.findings(s, findings)
		worst := newFirst(findings)[0]
		whose := span{style: Faint}
		if len(findings) > 1 {
			whose.text = "(" + worst.ID + ")"
		}
		t.line(detailIndent, append(pathEnds(worst.Verdict), whose)...)
		if isGrave(worst) {
			t.brief(yellow, worst.ID+": "+openQuestion(worst.Verdict))
		}
		t.disputed(findings)
		t.shortened = true
	}
}

// doubtOf is equal for the findings of which [text.doubt] would write the same.
func (t *text) doubtOf(f vuln.Finding) string {
	if t.opts.Verbose {
		return fmt.Sprint(openQuestion(f.Verdict), f.Verdict.Evidence)
	}
	return fmt.Sprint(openQuestion(f.Verdict), pathEnds(f.Verdict))
}

// doubt writes the path and the question that findings share.
func (t *text) doubt(alike []vuln.Finding) {
	v := alike[0].Verdict
	if t.opts.Verbose {
		t.justify(alike)
		t.path(v.Evidence)
	} else {
		t.line(detailIndent, pathEnds(v)...)
		t.shortened = true
	}
	t.otherCalls(alike)
	t.brief(yellow, "? "+openQuestion(v))
}

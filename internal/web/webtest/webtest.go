// Package webtest fills a store with made-up findings, for tests and benchmarks of the dashboard.
package webtest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"salve/internal/report"
	"salve/internal/store"
	"salve/internal/triage"
	"salve/internal/vuln"
)

var kev = map[bool]vuln.KEVStatus{true: vuln.KEVListed, false: vuln.KEVUnlisted}

var (
	packages   = []string{"pyyaml", "jinja2", "urllib3", "pillow", "django", "cryptography", "aiohttp"}
	severities = []vuln.Severity{vuln.SeverityCritical, vuln.SeverityHigh, vuln.SeverityMedium, vuln.SeverityHigh, vuln.SeverityMedium, vuln.SeverityLow}
)

// Findings returns n findings, CVE-2099-1000 and onwards. Of each ten, the first is
// exploitable, the next two are undecided, the second as reachable, and the rest are dismissed.
func Findings(n int) []vuln.Finding {
	findings := make([]vuln.Finding, n)
	for i := range findings {
		name := packages[i%len(packages)]
		f := vuln.Finding{
			Advisory: vuln.Advisory{
				ID: fmt.Sprint("CVE-2099-", 1000+i), Aliases: []string{fmt.Sprint("GHSA-test-", i)}, Summary: "Crafted input can run code in " + name,
				Severity: severities[i%len(severities)], KEV: kev[i%40 == 0], FixedIn: "2.0.1",
			},
			Package: vuln.Package{Ecosystem: "PyPI", Name: name, Version: "2.0.0", File: "requirements.txt", Line: i + 1},
			Verdict: vuln.Verdict{Exploitable: vuln.Dismissed, Confidence: vuln.High, Justification: "Nothing imports it.", RecommendedAction: "Upgrade to 2.0.1."},
		}
		switch v := &f.Verdict; i % 10 {
		case 0:
			v.Exploitable, v.Justification = vuln.Exploitable, "A path leads from a request to the flaw."
			v.Evidence = []vuln.Evidence{{File: "app.py", Line: 3, Symbol: name + ".load"}, {File: "loader.py", Line: 40, Symbol: name + ".construct", Package: name + "@2.0.0"}}
		case 1:
			v.Exploitable, v.Confidence, v.Justification = vuln.Undecided, vuln.Low, "It is loaded."
		case 2:
			v.Exploitable, v.Confidence, v.Reason, v.Justification = vuln.Undecided, vuln.Low, vuln.ReasonReachable, "A path leads to the flaw."
			v.Question = &vuln.Question{Fact: "lenient-proxy", Text: "Does a <lenient> proxy stand in front?"}
			v.Evidence = []vuln.Evidence{{File: "app.py", Line: 1, Symbol: "POST /orders", EntryPoint: true}}
		}
		findings[i] = f
	}
	return findings
}

type source []string

func (s source) Len() int          { return len(s) }
func (s source) Line(n int) string { return s[n-1] }

// Code is what each project's files hold.
const Code = "@app.post('/orders')\ndef order():\n    return load(request.data)  # <b>as sent</b>"

// Triage records a finished triage of a project, and returns its run.
func Triage(t testing.TB, in *store.Store, project string, taken time.Time, findings []vuln.Finding) string {
	t.Helper()
	run, err := in.Begin(t.Context(), store.ProjectKind, project)
	if err != nil {
		t.Fatal(err)
	}
	document := report.Document{
		Result: &triage.Result{Findings: findings}, Issuer: report.Issuer{Time: taken},
		Source: func(string, string) report.Lines { return source(strings.Split(Code, "\n")) },
	}
	survey, rows, err := document.Survey(run, project)
	if err == nil {
		err = in.AddSurvey(t.Context(), survey, rows)
	}
	if err == nil {
		err = in.Finish(t.Context(), run, store.Finished, report.TriageSummary{Findings: &survey.Counts})
	}
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// Fill records projects with 200 findings each, all of them current.
func Fill(t testing.TB, in *store.Store, projects int) {
	t.Helper()
	findings := Findings(200)
	for i := range projects {
		Triage(t, in, fmt.Sprintf("service-%03d", i), time.Now().Add(-time.Duration(i)*time.Hour), findings)
	}
}

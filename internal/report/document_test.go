package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"salve/internal/lang/langtest"
	"salve/internal/reach"
	"salve/internal/triage"
	"salve/internal/vuln"
)

// attack is text that would act, in some format, if it were not escaped.
const attack = "</script></details><img src=x onerror=\"window.hacked=1\"> [click](https://evil.test) www.evil.test `a` ``` | **b** @team #1 {0} 100%\r\n" +
	"::error::forged\n# heading\n/merge \x1b[31m\u202e\xff"

type fileLines []string

func (l fileLines) Len() int { return len(l) }

func (l fileLines) Line(n int) string {
	if n < 1 || n > len(l) {
		return ""
	}
	return l[n-1]
}

func documentOf(findings ...vuln.Finding) Document {
	result := &triage.Result{Findings: findings, Files: []string{"requirements.txt"}, Packages: len(findings)}
	result.Settle()
	return Document{
		Result: result, Gate: triage.GateUrgent, Project: "shop",
		Issuer: Issuer{Version: "v1.0.0", Time: time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)},
	}
}

func sampleDocument() Document {
	d := documentOf(sample().Findings...)
	d.Unchecked = sample().Unchecked
	return d
}

// largeDocument has every kind of verdict and package, and code for each step.
func largeDocument(size int) Document {
	verdicts := []vuln.Verdict{
		reach.Exploitable(vuln.High, "The request's body reaches the loader.", longPath()),
		reach.Undecided(vuln.ReasonImported, "The fix is in native code.", longPath()[:1]),
		reach.Undecided(vuln.ReasonNotAnalyzed, "Its use was not analysed.", nil),
	}
	for range 4 {
		verdicts = append(verdicts, reach.Dismissed(vuln.High, vuln.ReasonNotImported, "Nothing loads it.", nil))
	}
	verdicts = append(verdicts, reach.Dismissed(vuln.Medium, vuln.ReasonConditionNotMet, "The template is a constant.", longPath()),
		reach.Dismissed(vuln.High, vuln.ReasonNotCalled, "Nothing calls it.", nil), reach.Dismissed(vuln.Medium, vuln.ReasonNotCalled, "Nothing calls it.", nil))
	severities := []vuln.Severity{vuln.SeverityCritical, vuln.SeverityHigh, vuln.SeverityHigh, vuln.SeverityMedium, vuln.SeverityMedium, vuln.SeverityLow, vuln.SeverityUnknown}
	packages := []vuln.Package{
		{Ecosystem: langtest.PyPI, Name: "pyyaml", File: "requirements.txt"},
		{Ecosystem: langtest.NPM, Name: "@babel/traverse", File: "web app/package-lock.json", Via: []string{"jest"}, Dev: true},
		{Ecosystem: langtest.Go, Name: "github.com/BurntSushi/toml", File: "go.mod"},
	}
	var findings []vuln.Finding
	for i := range size {
		f := finding(fmt.Sprint("CVE-2024-", 10000+i), severities[i%len(severities)], "x==1", "9.1.0", verdicts[i%len(verdicts)])
		f.Package = packages[i%len(packages)]
		f.Package.Version, f.Package.Line = fmt.Sprintf("1.%d.0", i%47), i%47
		f.Summary = "Crafted input makes " + f.Package.Name + " run code while it reads a deeply nested document"
		f.Aliases = []string{fmt.Sprintf("GHSA-%04d-jp84-gxfx", i)}
		if i%110 == 0 {
			f.KEV = vuln.KEVListed
		}
		if i%2 == 0 {
			f.CVSS, f.EPSS = new(7.5), new(float64(i%89)/100)
		}
		findings = append(findings, f)
	}
	d := documentOf(findings...)
	d.Unchecked = sample().Unchecked
	code := strings.Split(strings.Repeat("def parse(text):\n\tloader = Loader(text)\n\treturn loader.get_single_data()\n", 5), "\n")
	d.Source = func(string, string) Lines { return fileLines(code) }
	return d
}

// hostileDocument has the attack in every text that comes from outside.
func hostileDocument() Document {
	path := []vuln.Evidence{{File: attack, Line: 1, Symbol: attack}, {File: "../" + attack, Line: 1, Symbol: attack, Package: attack, Guess: attack}}
	var findings []vuln.Finding
	for i, verdict := range []vuln.Verdict{
		reach.Exploitable(vuln.High, attack, path), reach.Undecided(vuln.ReasonImported, attack, path), reach.Dismissed(vuln.High, vuln.ReasonNotCalled, attack, nil),
	} {
		findings = append(findings, vuln.Finding{
			Advisory: vuln.Advisory{ID: fmt.Sprint(attack, i), Aliases: []string{attack, attack}, Summary: "/merge " + attack, Details: attack, FixedIn: attack, Severity: vuln.SeverityHigh},
			Package:  vuln.Package{Ecosystem: attack, Name: attack, Version: attack, File: attack, Via: []string{attack}},
			Verdict:  verdict,
			Opinion:  &vuln.Opinion{Justification: attack, Why: attack, Outcome: vuln.Unsure},
			Decision: &vuln.Decision{Status: vuln.StatusAccepted, Reason: attack + "?", By: attack, Review: vuln.ReviewExpired, Why: attack},
		})
	}
	d := documentOf(findings...)
	d.Project, d.Files, d.Unchecked = attack, []string{attack}, []vuln.Unchecked{{File: "<b>.txt", Name: attack, Why: attack}}
	d.AddFaults(vuln.Fault{Kind: vuln.FaultSource, Why: attack})
	d.Source = func(string, string) Lines { return fileLines{attack, "```"} }
	return d
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func decoded[T any](t *testing.T, write func(io.Writer) error) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(written(t, write)), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestEqualResultsGiveEqualBytes(t *testing.T) {
	for i, write := range []func(Document, io.Writer) error{Document.SARIF, Document.OpenVEX, Document.CycloneDX, Document.Markdown, Document.HTML} {
		once := func(w io.Writer) error { return write(largeDocument(60), w) }
		if first, second := written(t, once), written(t, once); first != second {
			t.Errorf("format %d differs between runs", i)
		}
	}
}

func TestHiddenFindingsDoNotLookClosedInTheStore(t *testing.T) {
	for _, c := range []struct {
		kind           vuln.FaultKind
		allowed, whole bool
	}{{vuln.FaultUnchecked, false, false}, {vuln.FaultUnchecked, true, true}, {vuln.FaultKEV, false, true}} {
		d := sampleDocument()
		d.AllowIncomplete = c.allowed
		d.AddFaults(vuln.Fault{Kind: c.kind})
		if survey, _, err := d.Survey("run", "shop"); survey.Whole != c.whole || err != nil {
			t.Errorf("%+v: got %+v, %v", c, survey, err)
		}
	}
}

func TestFunnel(t *testing.T) {
	var counts []int
	for _, stage := range funnel(largeDocument(100).Findings) {
		counts = append(counts, stage.Count)
	}
	if got := fmt.Sprint(counts); got != "[100 60 30 10 10]" {
		t.Errorf("got %s", got)
	}
}

func TestWorkflowCommandsHoldHostileText(t *testing.T) {
	lines := strings.FieldsFunc(written(t, hostileDocument().GitHub), func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) != 3 || !strings.HasPrefix(lines[0], "::error title=") || !strings.HasPrefix(lines[2], "FAIL") {
		t.Fatalf("want two commands and the summary, got %q", lines)
	}
	properties, message, _ := strings.Cut(strings.TrimPrefix(lines[1], "::error "), "::")
	if strings.Count(properties, ",") != 2 || strings.Contains(properties, ":") {
		t.Errorf("the properties can be split: %s", properties)
	}
	expect(t, message, "100%25 ", "is exploitable")
}

func TestAnnotationsPointAtTheCall(t *testing.T) {
	d := sampleDocument()
	d.Folder = "services/api"
	expect(t, written(t, d.GitHub), "::error file=services/api/app.py,line=12,title=CVE-1 in pyyaml 5.3::")
}

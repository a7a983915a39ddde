package triage_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"salve/internal/advisory"
	"salve/internal/inventory"
	"salve/internal/inventory/scanreport"
	"salve/internal/lang/langtest"
	"salve/internal/reach"
	"salve/internal/source"
	"salve/internal/triage"
	"salve/internal/vuln"
)

func called(version string, files ...string) vuln.Finding {
	f := vuln.Finding{
		Advisory: vuln.Advisory{ID: "CVE-1", Aliases: []string{"GHSA-1"}, Severity: vuln.SeverityMedium},
		Package:  vuln.Package{Ecosystem: langtest.PyPI, Name: "lib", Version: version},
		Verdict:  reach.Undecided(vuln.ReasonImported, "", nil),
	}
	for i, file := range files {
		call := []vuln.Evidence{{File: file, Line: i + 1, Symbol: "lib.run"}}
		if i == 0 {
			f.Verdict = reach.Exploitable(vuln.High, "", call)
		}
		f.Verdict.AddCalls(call)
	}
	return f
}

// reachable is [called], with a question left open.
func reachable(version string, files ...string) vuln.Finding {
	f := called(version, files...)
	others := f.Verdict.OtherCalls
	f.Verdict = reach.Reachable("", vuln.Question{Fact: "proxy", Text: "Is there a proxy?"}, f.Verdict.Evidence)
	f.Verdict.OtherCalls = others
	return f
}

func TestBaseline(t *testing.T) {
	dismissed, renamed, excused := called("1"), called("1", "a.py"), called("1")
	dismissed.Verdict = reach.Dismissed(vuln.High, vuln.ReasonNotImported, "", nil)
	renamed.ID, renamed.Aliases = "GHSA-1", nil
	excused.Decision = &vuln.Decision{Status: vuln.StatusAccepted}
	type findings = []vuln.Finding
	for name, c := range map[string]struct {
		before, after findings
		want          string
	}{
		"a new package":           {findings{}, findings{called("1")}, "[added] 0 gone"},
		"a fix":                   {findings{called("1")}, nil, "[] 1 gone"},
		"an upgrade, still hit":   {findings{called("1", "a.py")}, findings{called("2", "a.py")}, "[unchanged] 0 gone"},
		"a second version":        {findings{called("2")}, findings{called("1"), called("2")}, "[added unchanged] 0 gone"},
		"a CVE was assigned":      {findings{renamed}, findings{called("1", "a.py")}, "[unchanged] 0 gone"},
		"another call is shown":   {findings{called("1", "a.py", "b.py")}, findings{called("1", "b.py", "a.py")}, "[unchanged] 0 gone"},
		"a call is removed":       {findings{called("1", "a.py", "b.py")}, findings{called("1", "b.py")}, "[unchanged] 0 gone"},
		"a call replaces another": {findings{called("1", "a.py")}, findings{called("1", "b.py")}, "[new_call] 0 gone"},
		"a first import":          {findings{dismissed}, findings{called("1")}, "[worse] 0 gone"},
		"now only reachable":      {findings{called("1", "a.py", "b.py")}, findings{reachable("1", "a.py", "b.py")}, "[unchanged] 0 gone"},
		"now exploitable":         {findings{reachable("1", "a.py")}, findings{called("1", "a.py")}, "[worse] 0 gone"},
		"a second reachable call": {findings{reachable("1", "a.py")}, findings{reachable("1", "a.py", "b.py")}, "[new_call] 0 gone"},
		"a decision is withdrawn": {findings{excused}, findings{called("1")}, "[worse] 0 gone"},
	} {
		text, err := json.Marshal(triage.Result{SchemaVersion: 1, Findings: c.before})
		if err != nil {
			t.Fatal(err)
		}
		baseline, err := triage.ParseBaseline(text)
		if err != nil {
			t.Fatal(err)
		}
		result := &triage.Result{Findings: c.after}
		triage.Review{Baseline: baseline}.Apply(result)
		var changes []vuln.Change
		for _, f := range result.Findings {
			if changes = append(changes, f.SinceBaseline); triage.GateAny.Fails(f) != f.SinceBaseline.IsNew() {
				t.Errorf("%s: the gate disagrees with %q", name, f.SinceBaseline)
			}
		}
		if got := fmt.Sprintf("%v %d gone", changes, result.Baseline.Gone); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAnUpgradeOfSalveMakesNothingNew(t *testing.T) {
	routed := reachable("1", "a.py")
	routed.Verdict.Evidence[0].Symbol, routed.Verdict.Evidence[0].EntryPoint = "POST /login", true
	for _, c := range []struct {
		name, rest  string
		before, now vuln.Finding
		want        vuln.Change
	}{
		{"an older salve named no route", `"summary": {}`, called("1", "a.py"), routed, vuln.ChangeNone},
		{"but found no path either", `"summary": {}`, called("1"), routed, vuln.ChangeNewCall},
		{"this salve would have named it", `"summary": {"reachable": 0}`, called("1", "a.py"), routed, vuln.ChangeNewCall},
		{"a fault does not explain a path", `"faults": [{"kind": "source"}]`, reachable("1", "a.py"), reachable("1", "a.py"), vuln.ChangeNone},
	} {
		before, err := json.Marshal(c.before)
		if err != nil {
			t.Fatal(err)
		}
		baseline, err := triage.ParseBaseline(fmt.Appendf(nil, `{"schema_version": 1, "findings": [%s], %s}`, before, c.rest))
		if err != nil {
			t.Fatal(err)
		}
		result := &triage.Result{Findings: []vuln.Finding{c.now}}
		triage.Review{Baseline: baseline}.Apply(result)
		if got := result.Findings[0].SinceBaseline; got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestADecisionOnAReachableFinding(t *testing.T) {
	for status, want := range map[vuln.Status]string{
		vuln.StatusNotAffected: "dismissed, 0 steps, asked: false",
		vuln.StatusAffected:    "exploitable, 1 steps, asked: false",
		vuln.StatusAccepted:    "reachable, 1 steps, asked: true",
	} {
		ruling := triage.Ruling{IDs: []string{"CVE-1"}, Decision: vuln.Decision{Status: status}, Calls: triage.CallNames(called("1", "a.py"))}
		result := &triage.Result{Findings: []vuln.Finding{reachable("1", "a.py")}}
		triage.Review{Rulings: []triage.Ruling{ruling}}.Apply(result)
		v := result.Findings[0].Verdict
		if got := fmt.Sprintf("%s, %d steps, asked: %t", v.Class(), len(v.Evidence), v.Question != nil); got != want {
			t.Errorf("%s: got %s, want %s", status, got, want)
		}
	}
}

func TestADecisionHoldsThroughItsLastDay(t *testing.T) {
	ruling := triage.Ruling{IDs: []string{"ghsa-1"}, Decision: vuln.Decision{Status: vuln.StatusNotAffected, Expires: "2030-01-31"}}
	midnight := time.Date(2030, 2, 1, 0, 0, 0, 0, time.UTC)
	for now, want := range map[time.Time]vuln.Exploitability{midnight.Add(-time.Second): vuln.Dismissed, midnight: vuln.Exploitable} {
		result := &triage.Result{Findings: []vuln.Finding{called("1", "a.py")}}
		triage.Review{Rulings: []triage.Ruling{ruling}, Now: now}.Apply(result)
		if got := result.Findings[0].Verdict.Exploitable; got != want {
			t.Errorf("at %s: got %s", now, got)
		}
	}
}

func TestAThresholdSparesOnlyWhatIsKnownToBeMinor(t *testing.T) {
	result := &triage.Result{}
	for _, a := range []vuln.Advisory{
		{ID: "high", Severity: vuln.SeverityHigh}, {ID: "medium", Severity: vuln.SeverityMedium}, {ID: "unrated", Severity: vuln.SeverityUnknown},
		{ID: "kev", Severity: vuln.SeverityLow, KEV: vuln.KEVListed}, {ID: "malware", Severity: vuln.SeverityLow, Malware: true},
	} {
		result.Findings = append(result.Findings, vuln.Finding{Advisory: a})
	}
	triage.Review{MinSeverity: vuln.SeverityHigh}.Apply(result)
	if got := ids(triage.GateAny.Failures(result.Findings)); got != "kev high malware unrated" {
		t.Errorf("got %q", got)
	}
}

func TestWhichVEXStatementsApply(t *testing.T) {
	for _, c := range []struct {
		tooling, product string
		want             bool
	}{
		{"", `"pkg:pypi/Lib@1.0"`, true},
		{"", `"pkg:pypi/lib"`, true},
		{"", `{"identifiers": {"purl": "pkg:pypi/lib@1"}}`, true},
		{"", `"pkg:oci/shop@sha256%3A12"`, true},
		{"", `"pkg:pypi/lib@2"`, false},
		{"", `"pkg:npm/lib@1"`, false},
		{"", `"pkg:oci/another"`, false},
		{"", `{"@id": "pkg:oci/shop", "subcomponents": ["pkg:pypi/other"]}`, false},
		{"", `{"@id": "pkg:pypi/parent", "subcomponents": ["pkg:pypi/lib"]}`, false},
		{"salve 1.0", `"pkg:pypi/lib@1"`, false},
	} {
		statements, err := triage.ParseVEX("vex", fmt.Appendf(nil, `{"@context": "https://openvex.dev/ns/v0.2.0", "tooling": %q, "statements": [
			{"vulnerability": "GHSA-1", "status": "not_affected", "justification": "vulnerable_code_not_in_execute_path", "products": [%s]}]}`, c.tooling, c.product))
		if err != nil {
			t.Fatal(err)
		}
		result := &triage.Result{Findings: []vuln.Finding{called("1", "a.py")}}
		result.Inventory = []vuln.Package{result.Findings[0].Package, {Ecosystem: langtest.PyPI, Name: "parent"}}
		rulings, _ := triage.VEXRulings(statements, result, []string{"registry.example/shop:1"})
		triage.Review{Rulings: rulings}.Apply(result)
		if got := result.Findings[0].Decision.Holds(); got != c.want {
			t.Errorf("%s %s: got %t", c.tooling, c.product, got)
		}
	}
}

type dismissingAnalyzer struct{}

func (dismissingAnalyzer) Analyze(_ context.Context, _ reach.Project, findings []vuln.Finding) (verdicts []vuln.Verdict, _ error) {
	for range findings {
		verdicts = append(verdicts, reach.Dismissed(vuln.High, vuln.ReasonNotImported, "", nil))
	}
	return verdicts, nil
}

func TestAReportOfSomethingElseIsNotDismissed(t *testing.T) {
	db, err := advisory.Open(advisory.Config{Dir: t.TempDir(), Source: "../../examples/advisories"})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for _, c := range []struct{ declared, host, want string }{
		{"lib 1", "image", "dismissed high"},
		{"lib 2", "", "dismissed medium"},
		{"", "", "dismissed medium"},
		{"", "image", "undecided low"},
		{"other 1", "", "undecided low"},
	} {
		inv := &inventory.Inventory{}
		if name, version, ok := strings.Cut(c.declared, " "); ok {
			inv.Groups = []inventory.Group{{Ecosystem: langtest.PyPI, Packages: []vuln.Package{{Ecosystem: langtest.PyPI, Name: name, Version: version}}}}
		}
		f := called("1")
		result, err := triage.Run(t.Context(), triage.Options{
			Inventory: inv, Completer: db, Analyzers: map[vuln.Ecosystem]reach.Analyzer{langtest.PyPI: dismissingAnalyzer{}},
			Reports: []*scanreport.Report{{Host: c.host, Findings: []scanreport.Finding{{Advisory: f.Advisory, Package: f.Package}}}},
		})
		if err != nil {
			t.Fatal(err)
		}
		if v := result.Findings[0].Verdict; fmt.Sprint(v.Exploitable, " ", v.Confidence) != c.want {
			t.Errorf("%+v: got %s %s", c, v.Exploitable, v.Confidence)
		}
	}
}

func (dismissingAnalyzer) TakesAnyRelease(*source.Tree) bool { return true }

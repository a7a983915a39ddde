package triage_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"salve/internal/advisory"
	"salve/internal/inventory"
	"salve/internal/lang/langtest"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/triage"
	"salve/internal/vuln"
)

func TestGates(t *testing.T) {
	finding := func(id string, severity vuln.Severity, v vuln.Verdict) vuln.Finding {
		f := vuln.Finding{Advisory: vuln.Advisory{ID: id, Severity: severity}, Verdict: v}
		if strings.HasPrefix(id, "kev") {
			f.KEV = vuln.KEVListed
		}
		return f
	}
	undecided, dismissed := reach.Undecided(vuln.ReasonImported, "", nil), reach.Dismissed(vuln.Medium, vuln.ReasonNotCalled, "", nil)
	findings := []vuln.Finding{
		finding("proven", vuln.SeverityLow, reach.Exploitable(vuln.High, "", nil)),
		finding("likely", vuln.SeverityHigh, reach.Exploitable(vuln.Medium, "", nil)),
		finding("asked", vuln.SeverityHigh, reach.Reachable("", vuln.Question{}, nil)),
		finding("critical-asked", vuln.SeverityCritical, reach.Reachable("", vuln.Question{}, nil)),
		finding("open", vuln.SeverityHigh, undecided),
		finding("critical-open", vuln.SeverityCritical, undecided),
		finding("kev-open", vuln.SeverityLow, undecided),
		finding("kev-dismissed", vuln.SeverityCritical, dismissed),
	}
	for gate, want := range map[triage.Gate]string{
		triage.GateUrgent:      "proven critical-asked critical-open kev-open",
		triage.GateHigh:        "proven",
		triage.GateExploitable: "proven likely",
		triage.GateReachable:   "proven likely asked critical-asked",
		triage.GateUndecided:   "proven likely asked critical-asked open critical-open kev-open",
		triage.GateAny:         "proven likely asked critical-asked open critical-open kev-open kev-dismissed",
		triage.GateNever:       "",
	} {
		if got := ids(gate.Failures(findings)); got != want {
			t.Errorf("%s: got %q, want %q", gate, got, want)
		}
	}
}

type brokenAnalyzer struct{}

func (brokenAnalyzer) Analyze(context.Context, reach.Project, []vuln.Finding) ([]vuln.Verdict, error) {
	return nil, errors.New("out of luck")
}

func TestRunLosesNothingWhenAnalysisAndDataFail(t *testing.T) {
	dir := t.TempDir()
	record := func(id, name string) string {
		return `{"id": "` + id + `", "modified": "2026-01-01T00:00:00Z", "affected": [{"package": {"ecosystem": "PyPI", "name": "` + name + `"},
			"ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}]}]}]}`
	}
	for name, text := range map[string]string{
		"project/requirements.txt": "lib==1.0\nevil==1.0\n",
		"project/go.mod":           "module app\n\ngo 1.21\n\nrequire example.org/dep v1.0.0\n",
		"osv/flaw.json":            record("CVE-2026-0001", "lib"),
		"osv/malware.json":         record("MAL-2026-1", "evil"),
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	inv, err := inventory.Scan(t.Context(), inventory.Options{Readers: langtest.Readers(t), Dir: filepath.Join(dir, "project")})
	if err != nil {
		t.Fatal(err)
	}
	db, err := advisory.Open(advisory.Config{Dir: filepath.Join(dir, "cache"), Source: filepath.Join(dir, "osv"), Offline: true, Status: status.Discard})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	result, err := triage.Run(t.Context(), triage.Options{
		Inventory: inv, Advisories: db, Analyzers: map[vuln.Ecosystem]reach.Analyzer{langtest.PyPI: brokenAnalyzer{}},
	})
	if err != nil {
		t.Fatal(err)
	}
	if got := ids(result.Findings); got != "MAL-2026-1 CVE-2026-0001" {
		t.Fatalf("got findings %q", got)
	}
	if v := result.Findings[0].Verdict; v.Exploitable != vuln.Exploitable || v.Confidence != vuln.High || !strings.HasPrefix(v.RecommendedAction, "Remove evil") {
		t.Errorf("malware: %+v", v)
	}
	if v := result.Findings[1].Verdict; v.Exploitable != vuln.Undecided || !strings.Contains(v.Justification, "out of luck") {
		t.Errorf("after a failed analysis: %+v", v)
	}
	if f := result.Faults; !result.Incomplete || len(f) != 2 || f[0].Kind != vuln.FaultUnchecked || f[1].Kind != vuln.FaultAnalysis {
		t.Errorf("got the faults %+v", f)
	}
	if !slices.ContainsFunc(result.Unchecked, func(u vuln.Unchecked) bool {
		return u.Name == "example.org/dep" && strings.Contains(u.Why, "no Go data")
	}) {
		t.Errorf("a package with no advisory data is not listed: %+v", result.Unchecked)
	}
}

func ids(findings []vuln.Finding) string {
	var all []string
	for _, f := range findings {
		all = append(all, f.ID)
	}
	return strings.Join(all, " ")
}

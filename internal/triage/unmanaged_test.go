package triage_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"salve/internal/advisory"
	"salve/internal/inventory"
	"salve/internal/lang/langtest"
	"salve/internal/reach"
	"salve/internal/triage"
	"salve/internal/vuln"
)

// A dismisser finds no use of any package, as an analysis of imports may.
type dismisser struct{}

func (dismisser) Analyze(_ context.Context, _ reach.Project, findings []vuln.Finding) ([]vuln.Verdict, error) {
	return slices.Repeat([]vuln.Verdict{reach.Dismissed(vuln.High, vuln.ReasonNotCalled, "", nil)}, len(findings)), nil
}

// triageFiles triages a project against flaws, each {id, ecosystem, name, introduced, fixed}.
func triageFiles(t *testing.T, project map[string]string, flaws ...[5]string) *triage.Result {
	t.Helper()
	dir := t.TempDir()
	write := func(name, text string) {
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o750), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range project {
		write("project/"+name, text)
	}
	for _, f := range flaws {
		write("osv/"+f[0]+".json", fmt.Sprintf(`{"id": %q, "modified": "2026-01-01T00:00:00Z", "affected": [{"package": {"ecosystem": %q, "name": %q},
			"ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": %q}, {"fixed": %q}]}]}]}`, f[0], f[1], f[2], f[3], f[4]))
	}
	inv, err := inventory.Scan(t.Context(), inventory.Options{Readers: langtest.Readers(t), Dir: filepath.Join(dir, "project")})
	if err != nil {
		t.Fatal(err)
	}
	db, err := advisory.Open(advisory.Config{Dir: filepath.Join(dir, "cache"), Source: filepath.Join(dir, "osv"), Offline: true})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	result, err := triage.Run(t.Context(), triage.Options{
		Inventory: inv, Advisories: db, Analyzers: map[vuln.Ecosystem]reach.Analyzer{langtest.PyPI: dismisser{}, langtest.NPM: dismisser{}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestUnmanagedCopiesAreNeverDismissed(t *testing.T) {
	result := triageFiles(t, map[string]string{
		"requirements.txt":                    "plain==1.0\ntwice==1.0\n",
		"Dockerfile":                          "FROM python:3.11\nRUN pip install -r requirements.txt server==1.0\n",
		"lambda/twice-1.0.dist-info/METADATA": "Name: twice\nVersion: 1.0\n",
		"index.html":                          `<script src="https://cdn.example.test/npm/widget@1.0.0/w.js"></script>`,
	}, [5]string{"plain", "PyPI", "plain", "0", "2"}, [5]string{"twice", "PyPI", "twice", "0", "2"},
		[5]string{"server", "PyPI", "server", "0", "2"}, [5]string{"widget", "npm", "widget", "0", "2.0.0"})
	if len(result.Findings) != 4 {
		t.Fatalf("got %q", ids(result.Findings))
	}
	for _, f := range result.Findings {
		if dismissed := f.Verdict.Exploitable == vuln.Dismissed; dismissed != (f.ID == "plain") {
			t.Errorf("%s: %+v", f.ID, f.Verdict)
		}
	}
}

func TestGitCheckoutIsNotTheMalwareOfItsName(t *testing.T) {
	result := triageFiles(t, map[string]string{"package-lock.json": `{"lockfileVersion": 3, "packages": {
		"node_modules/fork": {"version": "1.0.0", "resolved": "git+https://example.test/fork.git#aa"}, "node_modules/evil": {"version": "1.0.0"}}}`,
	}, [5]string{"MAL-1", "npm", "fork", "0", "9.0.0"}, [5]string{"MAL-2", "npm", "evil", "0", "9.0.0"}, [5]string{"flaw", "npm", "fork", "0", "9.0.0"})
	if got := ids(result.Findings); got != "MAL-2 flaw" {
		t.Errorf("got %q", got)
	}
}

func TestNuGetNamesMatchInAnyCase(t *testing.T) {
	result := triageFiles(t, map[string]string{"packages.config": `<packages><package id="Acme.NET" version="1.0"/></packages>`},
		[5]string{"flaw", "NuGet", "Acme.Net", "0", "1.0.1"})
	if got := ids(result.Findings); got != "flaw" {
		t.Errorf("got %q", got)
	}
}

func TestRangesThatAdmitAffectedReleases(t *testing.T) {
	result := triageFiles(t, map[string]string{
		"pyproject.toml":   "[project]\nname = 'lib'\ndependencies = ['low>=1', 'raised>=2', 'bare', 'holed>=1,!=2.*', 'open>=1']\n",
		"requirements.txt": "low==5\nraised==5\nbare==5\nholed==5\nopen==5\n",
	}, [5]string{"early", "PyPI", "low", "0", "2"}, [5]string{"late", "PyPI", "low", "3", "4.1"}, [5]string{"future", "PyPI", "low", "6", "7"},
		[5]string{"old", "PyPI", "raised", "0", "2"}, [5]string{"any", "PyPI", "bare", "0", "0.5"},
		[5]string{"skipped", "PyPI", "holed", "2", "3"}, [5]string{"current", "PyPI", "open", "0", "9"})
	var got []string
	for _, r := range result.Ranges {
		got = append(got, fmt.Sprint(r.Name, r.Specifier, " ", r.IDs, " ", r.Floor))
	}
	if want := []string{"bare [any] 0.5", "low>=1 [early late] 4.1"}; !slices.Equal(got, want) || ids(result.Findings) != "current" {
		t.Errorf("got %q and the findings %q", got, ids(result.Findings))
	}
}

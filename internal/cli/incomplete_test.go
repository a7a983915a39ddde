package cli

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"salve/internal/status"
	"salve/internal/triage"
	"salve/internal/vuln"
)

// refusing returns the address of a server that gives every request one status.
func refusing(t *testing.T, code int) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }))
	t.Cleanup(server.Close)
	return server.URL
}

// expectFaults triages online, and checks the kinds of fault and the exit code.
func (w *workspace) expectFaults(want []vuln.FaultKind, args ...string) triage.Result {
	w.Helper()
	run := w.salve(append([]string{"triage", "--offline=false", "--format", "json"}, args...)...)
	var result triage.Result
	if err := json.Unmarshal([]byte(run.stdout), &result); err != nil {
		w.Fatalf("no report (%v): %+v", err, run)
	}
	var got []vuln.FaultKind
	for _, fault := range result.Faults {
		got = append(got, fault.Kind)
	}
	if !slices.Equal(slices.Compact(got), want) || result.Incomplete != (len(want) > 0) || (run.code == status.ExitTrouble) != result.Incomplete {
		w.Errorf("exit code %d, faults %+v; want %v", run.code, result.Faults, want)
	}
	return result
}

func TestAnIndexThatIsDownIsNoPass(t *testing.T) {
	w := newWorkspace(t)
	w.env = append(w.env, "PIP_CONFIG_FILE="+os.DevNull, "PIP_INDEX_URL="+refusing(t, http.StatusUnauthorized))
	w.expectFaults([]vuln.FaultKind{vuln.FaultUnchecked}, "python", "--no-reach")
	w.expectFaults([]vuln.FaultKind{vuln.FaultSource}, "python", "--no-resolve")
	w.expectFaults(nil, "python", "--no-resolve", "--python-env", "site")

	// The source is installed, but the flaw is known only by its fix.
	w.write("notes.jsonl", "")
	w.write("advisories/pypi.json", `{"id": "TEST-1", "affected": [{"package": {"ecosystem": "PyPI", "name": "tiny"},
		"ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": "1.1"}]}]}]}`)
	for range 2 { // the second run has the verdicts cached
		w.expectFaults([]vuln.FaultKind{vuln.FaultFix}, "python", "--no-resolve", "--python-env", "site")
	}
}

func TestAPrivatePackageIsALimitUnlessNoSourceIsRead(t *testing.T) {
	w := newWorkspace(t)
	w.env = append(w.env, "PIP_CONFIG_FILE="+os.DevNull, "PIP_INDEX_URL="+refusing(t, http.StatusNotFound))
	w.write("python/requirements.txt", "tiny==1.0\nours==1.0\n")
	w.expectFaults(nil, "python", "--no-resolve", "--python-env", "site")
	w.expectFaults([]vuln.FaultKind{vuln.FaultSource}, "python", "--no-resolve")
}

func TestARefusedKEVIsUnknown(t *testing.T) {
	w := newWorkspace(t)
	result := w.expectFaults([]vuln.FaultKind{vuln.FaultKEV}, "maven", "--no-reach", "--kev", refusing(t, http.StatusForbidden))
	if got := result.Findings[0].KEV; got != vuln.KEVUnknown {
		t.Errorf("kev is %v", got)
	}
}

func TestAPomWithUnresolvedDependenciesIsNoPass(t *testing.T) {
	w := newWorkspace(t)
	w.write("maven/pom.xml", `<project><groupId>g</groupId><artifactId>app</artifactId><version>1</version><dependencies>
		<dependency><groupId>g</groupId><artifactId>lib</artifactId><version>${unset}</version></dependency></dependencies></project>`)
	w.expectFaults([]vuln.FaultKind{vuln.FaultUnchecked}, "maven", "--no-reach", "--offline")
}

func TestAGoModuleThatCannotBeReadIsNoPass(t *testing.T) {
	w := newWorkspace(t)
	w.write("advisories/go.json", `{"id": "TEST-2", "affected": [{"package": {"ecosystem": "Go", "name": "example.org/dep"}, "versions": ["1.0.0"]}]}`)
	if err := os.Mkdir(filepath.Join(w.dir, "app"), 0o755); err != nil {
		t.Fatal(err)
	}
	w.write("app/go.mod", "module app\n\ngo 1.21\n\nrequire example.org/dep v1.0.0\n")
	w.write("app/main.go", "package main\n\nimport _ \"example.org/dep\"\n\nfunc main() {}\n")
	w.expectFaults([]vuln.FaultKind{vuln.FaultAnalysis}, "app", "--no-resolve") // the workspace has no PATH, and so no go command

	w.env = append(w.env, "PATH="+os.Getenv("PATH"), "GOSUMDB=off", "GOPROXY="+refusing(t, http.StatusServiceUnavailable))
	for range 2 { // the second run must not take the verdicts from the cache
		w.expectFaults([]vuln.FaultKind{vuln.FaultSource}, "app", "--no-resolve", "--offline")
	}
	w.expectFaults([]vuln.FaultKind{vuln.FaultSource}, "app", "--no-resolve")
}

func TestMCPSaysThatATriageIsIncomplete(t *testing.T) {
	w := newWorkspace(t)
	_, call := w.connect("python", "--python-env", "site")
	w.holds(call("triage", map[string]any{"cve_id": "TEST-9"}), `"incomplete":true`, `"kind":"unknown_id"`, `"passed":false`)
	w.holds(call("triage", nil), `"incomplete":false`)
	w.write("advisories/cut.json", `{"id": `)
	w.holds(call("triage", nil), `"incomplete":true`, `"passed":false`, "cut.json")
	w.holds(call("list_findings", nil), "The triage is incomplete", "cut.json", "TEST-1 tiny 1.0")
}

package cli

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"salve/internal/advisory"
)

// connect starts `salve mcp`, and returns its tools' names and a way to call them.
func (w *workspace) connect(args ...string) ([]string, func(tool string, arguments map[string]any) string) {
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	session, err := client.Connect(w.Context(), &mcp.CommandTransport{Command: w.command(append([]string{"mcp"}, args...)...)}, nil)
	if err != nil {
		w.Fatal(err)
	}
	w.Cleanup(func() { session.Close() })
	var names []string
	for tool, err := range session.Tools(w.Context(), nil) {
		if err != nil || !tool.Annotations.ReadOnlyHint {
			w.Fatalf("listing: %+v, %v", tool, err)
		}
		names = append(names, tool.Name)
	}
	return names, func(tool string, arguments map[string]any) string {
		result, err := session.CallTool(w.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
		if err != nil {
			w.Fatalf("%s: %v", tool, err)
		}
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError {
			return "error: " + text
		}
		return text
	}
}

func TestMCPClientListsAndCallsTheTools(t *testing.T) {
	w := newWorkspace(t)
	names, call := w.connect("python", "--python-env", "site")
	want := []string{"call_paths", "fix_diff", "list_findings", "lookup_cve", "propose_patch", "read_file", "read_function", "search_usage", "similar_cves", "triage"}
	if slices.Sort(names); !slices.Equal(names, want) {
		t.Errorf("tools: %q", names)
	}
	type with = map[string]any
	w.holds(call("list_findings", nil), "TEST-1 tiny 1.0")
	w.holds(call("triage", nil), `"id":"TEST-1"`, `"reason":"reachable"`, `"fact":"test-1"`, `"reachable":1`, `"warnings":[]`)
	w.holds(call("triage", with{"package": "tinny"}), "none of the project's 1 findings matches")
	w.holds(call("lookup_cve", with{"cve_id": "test-1"}), "parse runs its input")
	w.holds(call("similar_cves", with{"query": "TEST-1", "k": 1}), "Parse only trusted text.")
	w.holds(call("search_usage", with{"pattern": `tiny\.\w+`, "is_regex": true}), "app.py:4: tiny.parse(TEXT)")
	w.holds(call("call_paths", with{"target": "tiny._run"}), "app.py:4: ", "tiny@1.0/tiny.py:2: return _run(text)")
	w.holds(call("read_file", with{"path": "tiny@1.0/tiny.py", "start": 4, "end": 4}), "4: def _run(text):")
	w.holds(call("fix_diff", with{"cve_id": "TEST-1"}), "error: ", "no fixed release")
	w.holds(call("read_file", with{"path": "../notes.jsonl"}), "error: ", "outside the project")
	w.holds(call("read_file", nil), "error: ", "path")

	w.write("python/salve.toml", "[facts]\ntest-1 = false\n")
	w.holds(call("triage", nil), `"reason":"condition_not_met"`, `"set_by":"project"`)
	w.write("python/salve.toml", "")
	w.write("python/app.py", "print(1)\n")
	w.holds(call("triage", nil), `"exploitable_here":false`)
}

func TestMCPAddsNVDOnlyWhenOnline(t *testing.T) {
	w := newWorkspace(t)
	nvd := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"vulnerabilities":[{"cve":{"id":%q,"descriptions":[{"lang":"en","value":"In other words."}]}}]}`, r.URL.Query().Get("cveId"))
	}))
	defer nvd.Close()
	flaw := map[string]any{"cve_id": "CVE-2021-25900"}
	_, online := w.connect("cargo", "--nvd", nvd.URL, "--offline=false")
	w.holds(online("lookup_cve", flaw), "size hint", "In other words.", advisory.NVDNotice)
	_, offline := w.connect("cargo", "--nvd", nvd.URL)
	if text := offline("lookup_cve", flaw); strings.Contains(text, "NVD") {
		t.Errorf("offline: %s", text)
	}
}

func TestMCPSurvivesAFailedTriage(t *testing.T) {
	w := newWorkspace(t)
	_, call := w.connect("advisories")
	w.holds(call("triage", nil), "error: the triage failed")
	w.holds(call("list_findings", nil), "error: the triage failed")
}

func TestMCPAnswersWhileAdvisoriesAreIndexed(t *testing.T) {
	w := newWorkspace(t)
	var archive bytes.Buffer
	packer := zip.NewWriter(&archive)
	if err := errors.Join(packer.AddFS(os.DirFS(filepath.Join(w.dir, "advisories"))), packer.Close()); err != nil {
		t.Fatal(err)
	}
	var downloads atomic.Int32
	held, release := context.WithCancel(t.Context())
	bucket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		w.(http.Flusher).Flush()
		<-held.Done()
		_, _ = w.Write(archive.Bytes())
	}))
	defer bucket.Close()
	defer release()
	_, call := w.connect("python", "--no-reach", "--no-resolve", "--python-env", "site", "--advisories", bucket.URL, "--offline=false", "--timeout", "100ms")
	for _, tool := range []string{"triage", "list_findings"} {
		w.holds(call(tool, nil), "Downloading PyPI advisories", "goes on in the background")
	}
	release()
	answer := call("triage", nil)
	for strings.Contains(answer, "goes on in the background") {
		answer = call("triage", nil)
	}
	if w.holds(answer, `"id":"TEST-1"`); downloads.Load() != 1 {
		t.Errorf("%d downloads", downloads.Load())
	}
}

package toolbox

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"salve/internal/agent"
	"salve/internal/download"
	"salve/internal/notes"
	"salve/internal/status"
	"salve/internal/triage/codebase"
	"salve/internal/vuln"
)

const room = 1000

func newBox(t *testing.T, files map[string]string) *Box {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	code, err := codebase.Open(codebase.Config{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { code.Close() })
	known := []notes.Note{{CVE: "CVE-2020-1747", Package: "pyyaml", Summary: "A loader runs code.", Guidance: "Use the safe one."}}
	f := vuln.Finding{
		Advisory: vuln.Advisory{ID: "CVE-2020-1747", Summary: "A flaw", Details: strings.Repeat("é ", room)},
		Package:  vuln.Package{Name: "pyyaml", Version: "5.3"},
	}
	return &Box{Focus: &f, Config: Config{
		Code: code, Findings: slices.Repeat([]vuln.Finding{f}, 200), ResultBytes: room, Status: status.Discard,
		Notes: notes.NewSearcher(known, notes.VectorConfig{}, status.Discard),
	}}
}

func call(t *testing.T, b *Box, name, arguments string) string {
	tools := b.Tools()
	text, err := tools[slices.IndexFunc(tools, func(tool agent.Tool) bool { return tool.Name == name })].Call(t.Context(), json.RawMessage(arguments))
	if err != nil {
		return "error: " + err.Error()
	}
	return text
}

func TestResultsAreBoundedAndSayWhatIsNext(t *testing.T) {
	b := newBox(t, map[string]string{"a.py": strings.Repeat("load(x)\n", 5000), "min.js": strings.Repeat("é", 5000) + "needle()"})
	for _, c := range [][3]string{
		{"read_file", `{"path":"a.py"}`, "To go on, read from start="},
		{"read_file", `{"path":"a.py:100"}`, "\n90: load(x)"},
		{"read_file", `{"path":"a.py","start":9000}`, "error: a.py has only 5000 lines"},
		{"read_file", `{"path":"a.py","start":9,"end":3}`, "error: end (3) is before start (9)"},
		{"read_file", `{"path":"min.js"}`, "é…"},
		{"read_file", `{"path":"."}`, "a.py\nmin.js"},
		{"search_usage", `{"pattern":"LOAD("}`, "There are more matches"},
		{"search_usage", `{"pattern":"needle"}`, "éneedle()"},
		{"search_usage", `{"pattern":"absent"}`, "No match."},
		{"search_usage", `{"pattern":"load\\("}`, "set is_regex to true"},
		{"search_usage", `{"pattern":"load(","is_regex":true}`, "use RE2 syntax"},
		{"search_usage", `{"pattern":"x","package":"nope"}`, `the source of "nope" is not here`},
		{"lookup_cve", `{}`, "CVE-2020-1747 in pyyaml"},
		{"lookup_cve", `{"cve_id":"CVE-1999-0001"}`, "error: no advisory has the id"},
		{"list_findings", `{}`, "more; name a package."},
		{"similar_cves", `{"query":"cve-2020-1747","k":99}`, "CVE-2020-1747 (pyyaml)"},
		{"call_paths", `{}`, "No call path is known"},
		{"fix_diff", `{}`, "cites no commit"},
	} {
		if got := call(t, b, c[0], c[1]); !strings.Contains(got, c[2]) || len(got) > room || !utf8.ValidString(got) {
			t.Errorf("%s(%s) gave %d bytes, which should hold %q:\n%s", c[0], c[1], len(got), c[2], got)
		}
	}
}

func TestOnlyLinesThatWereSeenCountAsShown(t *testing.T) {
	b := newBox(t, map[string]string{"a.py": strings.Repeat("load(x)\n", 5000), "b.py": "# see\n# a.py:4000: load(x)\n"})
	read := call(t, b, "read_file", `{"path":"a.py"}`)
	lookalike := call(t, b, "read_file", `{"path":"b.py"}`)
	call(t, b, "read_file", `{"path":"a.py","start":3000,"end":3001}`)

	shown := b.Seen([]string{read, lookalike}).Lines
	for number := 1; number <= 5000; number++ {
		if got, want := shown[Line{codebase.Path{File: "a.py"}, number}], strings.Contains(read, fmt.Sprintf("\n%d: ", number)); got != want {
			t.Fatalf("line %d: shown is %v", number, got)
		}
	}
}

// toServer sends every request to a test server.
type toServer struct{ *httptest.Server }

func (s toServer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host = "http", s.Listener.Addr().String()
	return s.Client().Transport.RoundTrip(r)
}

func TestFixDiffTakesTheCommitWithoutAnAnalyzer(t *testing.T) {
	const code = "--- a/src/lib.rs\n+++ b/src/lib.rs\n@@ -1,1 +1,1 @@ fn grow\n-old()\n+new()"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "diff --git a/NEWS.md b/NEWS.md\n--- a/NEWS.md\n+++ b/NEWS.md\n@@ -1,0 +1,900 @@\n"+strings.Repeat("+news\n", 900)+
			"diff --git a/src/lib.rs b/src/lib.rs\nindex 1..2\n"+code+"\n")
	}))
	defer server.Close()
	b := newBox(t, nil)
	b.Focus.FixCommits = []string{"https://github.com/example/lib/commit/0123456789abcdef"}
	b.Download = &download.Client{HTTP: &http.Client{Transport: toServer{server}}, Status: status.Discard}
	if got, want := call(t, b, "fix_diff", `{}`), code+"\nHunks left out: 1."; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	b.Download.Offline = true
	if got := call(t, b, "fix_diff", `{}`); !strings.Contains(got, "not available offline") {
		t.Errorf("offline: %s", got)
	}
}

func TestASearchSaysWhichFilesItWithheld(t *testing.T) {
	b := newBox(t, map[string]string{"a.py": "load(x)\n", ".env": "DEBUG=1\n", "credentials.yml": "DEBUG: 1\n"})
	want := "Not searched, as they may hold secrets: .env, credentials.yml (2 in all). A setting may be there.\nNo match."
	// The answer is the same whatever they hold.
	for _, pattern := range []string{"DEBUG", "absent"} {
		if got := call(t, b, "search_usage", `{"pattern":"`+pattern+`"}`); got != want {
			t.Errorf("%s: %s", pattern, got)
		}
	}
}

func TestAFunctionAndAPathAreShownWhole(t *testing.T) {
	b := newBox(t, map[string]string{"a.py": "@route('/')\ndef f(x):\n" + strings.Repeat("    x = step(x)\n", 300) + "    return x\n\ndef g(): pass\n"})
	if got := call(t, b, "read_function", `{"path":"a.py","line":150}`); !strings.Contains(got, "\n1: @route") || !strings.HasSuffix(got, "303:     return x") {
		t.Errorf("got:\n%s", got)
	}
	for line := 3; line < 43; line++ {
		b.Focus.Verdict.Evidence = append(b.Focus.Verdict.Evidence, vuln.Evidence{File: "a.py", Line: line, Symbol: "step"})
	}
	b.Focus.Verdict.OtherCalls = []vuln.Evidence{{File: "a.py", Line: 200, Symbol: "step"}}
	if got := call(t, b, "call_paths", `{}`); strings.Count(got, "x = step(x)") != 41 {
		t.Errorf("got:\n%s", got)
	}
}

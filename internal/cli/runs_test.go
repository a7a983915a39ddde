package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"salve/internal/llm"
	"salve/internal/vuln"
)

func TestRunsAreKeptShownExportedAndDeleted(t *testing.T) {
	w := newWorkspace(t)
	w.holds(w.salve("runs", "list").stdout, "No run is recorded yet")
	w.holds(w.salve("runs", "show", "last").stderr, "no such run", "salve runs list")
	w.ask(reader(t, javaMain, 1, verdictJSON(false, javaMain, 5)), "maven")
	result, _ := w.askJSON(reader(t, rustMain, 7, verdictJSON(false, rustMain, 5)), "cargo")
	id := result.Agent.Run
	if err := os.RemoveAll(filepath.Join(w.dir, "home", "cache")); err != nil {
		t.Fatal(err)
	}

	w.holds(w.salve("runs", "list").stdout, id, "finished", "1 of 1", "0 of 2")
	w.holds(w.salve("runs", "show", "last").stdout, "Run "+id, "CVE-2021-25900", `I read it.\x1b[2J`, "decided")
	w.holds(w.salve("runs", "show", id[:6], "--cve", "cve-2021-25900").stdout, "read_file(", "6:     sizes.push(1);")
	w.holds(w.salve("runs", "show", id, "--format", "json").stdout, `"role": "tool"`)

	export := w.salve("runs", "export")
	var example struct {
		Label    string
		CVE      string `json:"cve_id"`
		Verdict  vuln.Verdict
		Evidence []vuln.Evidence
		Messages []llm.Message
		Tools    []json.RawMessage
	}
	if err := json.Unmarshal([]byte(export.stdout), &example); err != nil || example.Label != "model-labelled" || example.CVE != "CVE-2021-25900" ||
		example.Verdict.Exploitable != vuln.Dismissed || len(example.Evidence) != 1 || len(example.Messages) != 5 || len(example.Tools) != 9 {
		t.Errorf("exported %s (%v)", export.stdout, err)
	}
	w.holds(export.stderr, "exported 1 of 3")

	w.salve("runs", "delete", id)
	if all := w.salve("runs", "export", "--all").stdout; strings.Count(all, "\n") != 2 || strings.Contains(all, id) {
		t.Errorf("after deleting:\n%s", all)
	}
}

func TestADamagedHistoryCostsNoVerdict(t *testing.T) {
	w := newWorkspace(t)
	w.salve("runs", "list")
	w.write("home/state/salve.db", strings.Repeat("damaged ", 99))
	result, run := w.askJSON(reader(t, rustMain, 7, verdictJSON(false, rustMain, 5)), "cargo")
	w.holds(run.stderr, "the run is not recorded", "salve.db")
	if result.Agent.Decided != 1 || result.Agent.Run != "" {
		t.Errorf("got %+v", result.Agent)
	}
}

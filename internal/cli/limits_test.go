package cli

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"salve/internal/status"
	"salve/internal/triage"
	"salve/internal/vuln"
)

func TestPastALimitTriageStillReports(t *testing.T) {
	for flag, value := range map[string]string{"--timeout": "1ns", "--max-memory": "1MiB"} {
		t.Run(flag, func(t *testing.T) {
			w := newWorkspace(t)
			run := w.salve("triage", "python", "--python-env", "site", "--format", "json", flag, value)
			var result triage.Result
			if err := json.Unmarshal([]byte(run.stdout), &result); err != nil || len(result.Findings) != 1 || len(result.Faults) != 1 {
				t.Fatalf("%v: %+v", err, run)
			}
			if result.Faults[0].Kind != vuln.FaultLimit || result.Findings[0].Verdict.Exploitable != vuln.Undecided || run.code != status.ExitTrouble {
				t.Errorf("%+v", run)
			}
			w.holds(result.Findings[0].Verdict.Justification, "Calls were not followed", flag)
			w.holds(run.stderr, "warning: the analysis exceeded", flag)
			if _, err := os.Stat(filepath.Join(w.dir, "home", "cache", "graphs")); err == nil {
				t.Error("a graph was stored")
			}
			w.holds(w.salve("triage", "python", "--python-env", "site", "--format", "json").stdout, `"reason": "reachable"`, `"incomplete": false`)

			_, call := w.connect("python", "--python-env", "site", "--max-memory", "1MiB")
			w.holds(call("triage", nil), `"kind":"limit"`, `"reason":"not_analyzed"`)
		})
	}
}

func TestALimitNeedsItsUnit(t *testing.T) {
	w := newWorkspace(t)
	w.holds(w.salve("triage", "--max-memory", "512").stderr, "such as 512MiB")
	w.holds(w.salve("fix", "--timeout", "60").stderr, "such as 90s")
}

func TestWorkThatIgnoresASignalIsAbandoned(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := promptly(ctx, func() error {
		cancel()
		<-t.Context().Done()
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

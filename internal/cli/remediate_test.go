package cli

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/harness"
	"salve/internal/harness/harnesstest"
	"salve/internal/remediate"
	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/terminal"
)

// A simulator runs salve in this process, with one more command: `simulate
// MACHINE...`, which is the shared plumbing over simulated machines.
type simulator struct {
	*testing.T
	machines  harnesstest.Skill
	stdin     string
	interrupt func()
}

func newSimulator(t *testing.T) *simulator {
	t.Setenv(settings.HomeVariable, t.TempDir())
	s := &simulator{T: t, machines: harnesstest.Skill{"a": {Updates: harnesstest.Updates(3)}, "b": {Updates: harnesstest.Updates(2)}}}
	rebuilders["simulate"] = func(context.Context, json.RawMessage, *terminal.Console) (remediate.Work, error) {
		return remediate.Work{Kind: "simulate", Skill: s.machines}, nil
	}
	t.Cleanup(func() { delete(rebuilders, "simulate") })
	return s
}

// salve checks the exit code, and that the output has each of the texts. It
// returns standard output.
func (s *simulator) salve(code int, line string, texts ...string) string {
	s.Helper()
	dir := s.TempDir()
	open := func(name, text string) *os.File {
		path := filepath.Join(dir, name)
		err := os.WriteFile(path, []byte(text), 0o600)
		file, openErr := os.OpenFile(path, os.O_RDWR, 0)
		if err := errors.Join(err, openErr); err != nil {
			s.Fatal(err)
		}
		s.Cleanup(func() { file.Close() })
		return file
	}
	console := terminal.New(open("stdin", s.stdin), open("stderr", ""))
	var flags remediateFlags
	simulate := &cobra.Command{Use: "simulate", RunE: func(cmd *cobra.Command, args []string) error {
		return flags.run(cmd.Context(), console, remediate.Work{Kind: "simulate", Skill: s.machines}, args...)
	}}
	flags.addFlags(simulate)
	flags.addHostFlags(simulate)
	root := newRootCommand(console, nil)
	root.AddCommand(simulate)
	root.SetArgs(strings.Fields(line))

	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	s.interrupt = cancel
	stdout := os.Stdout
	os.Stdout = open("stdout", "")
	err := root.ExecuteContext(ctx)
	os.Stdout = stdout

	got := status.ExitOK
	if errors.Is(err, status.ErrGateFailed) {
		got = status.ExitGateFailed
	} else if err != nil {
		got = status.ExitTrouble
		console.Fail(err)
	}
	out, _ := os.ReadFile(filepath.Join(dir, "stdout"))
	progress, _ := os.ReadFile(filepath.Join(dir, "stderr"))
	all := string(progress) + string(out)
	s.Logf("$ salve %s\n%s", line, all)
	if got != code {
		s.Fatalf("exit code %d, want %d", got, code)
	}
	for _, text := range texts {
		if !strings.Contains(all, text) {
			s.Errorf("the output lacks %q", text)
		}
	}
	return string(out)
}

func (s *simulator) installed(name string, want int) {
	s.Helper()
	if got := len(s.machines[name].Installed); got != want {
		s.Errorf("%s has %d updates, want %d", name, got, want)
	}
}

func TestNothingChangesWithoutConsent(t *testing.T) {
	s := newSimulator(t)
	s.salve(2, "simulate a", "PLANNED  3 updates", "Go ahead with 3 updates?", "add --yes")
	s.stdin = "n\n"
	s.salve(1, "simulate a", "nothing was changed")
	s.salve(0, "runs list", "No run is recorded")
	s.salve(0, "simulate a --dry-run", "PLANNED")
	s.salve(0, "runs resume last --yes", "PLANNED")
	s.installed("a", 0)
	s.stdin = " Y\r\n"
	s.salve(0, "simulate a", "3 applied")
	s.salve(0, "simulate a", "nothing to do")
}

func TestARunIsReportedAndShownAgain(t *testing.T) {
	s := newSimulator(t)
	s.machines["a"].Updates[1].Fails = &harness.Failure{Outcome: harness.PackageConflict, Cause: "blocked", Detail: "no\x1b[2J", Output: "line 1\nline 2"}
	var result harness.Result
	out := s.salve(1, "simulate a b a --yes --format json", "bisecting 3 updates")
	if err := json.Unmarshal([]byte(out), &result); err != nil || len(result.Items) != 5 || strings.Contains(out, "null") {
		t.Fatalf("got %+v, %v", result, err)
	}
	s.salve(0, "runs list", result.Run, "finished", "a, b", "4 applied, 1 in conflict")
	s.salve(0, "runs show last -v", `no\x1b[2J`, "| line 2", "Next: Ask its maker", "Auditor:")
	s.salve(0, "runs show last --format json", `"kind": "bisecting"`)
}

func TestAnInterruptedRunIsResumed(t *testing.T) {
	s := newSimulator(t)
	m := s.machines["a"]
	m.Updates[2].Alone = true
	m.Around = func(method string, _ harness.Change, call func() error) error {
		if method == "Apply" {
			s.interrupt()
		}
		return call()
	}
	s.salve(2, "simulate a b --yes --parallel 1", "salve runs resume")
	if s.installed("a", 2); m.Drained {
		t.Error("the machine is left out of service")
	}
	s.installed("b", 0)
	s.salve(0, "runs list", "interrupted")
	s.salve(1, "runs prune --older-than 0d", "the only way to resume")
	m.Around = nil
	s.salve(0, "runs resume last", "5 applied")
}

func TestATargetThatWasNotInThePlanIsAskedFor(t *testing.T) {
	s := newSimulator(t)
	s.stdin = "y\n"
	s.salve(2, "simulate a c", "c: there is no such machine", "3 applied; 1 machine unfinished")
	s.machines["c"], s.stdin = &harnesstest.Machine{Updates: harnesstest.Updates(1)}, ""
	s.salve(2, "runs resume last", "Go ahead with 1 update?")
	s.installed("c", 0)
	s.salve(0, "runs resume last --yes", "4 applied")
}

func TestRunsAreRevertedNewestFirst(t *testing.T) {
	s := newSimulator(t)
	var first harness.Result
	if err := json.Unmarshal([]byte(s.salve(0, "simulate a b --yes --format json")), &first); err != nil {
		t.Fatal(err)
	}
	time.Sleep(2 * time.Millisecond) // runs are ordered by the millisecond
	s.machines["a"].Updates = harnesstest.Updates(4)
	s.salve(0, "simulate a --yes")
	s.salve(2, "runs revert --yes "+first.Run, "has changed a since")
	s.salve(2, "runs revert last", "Undo the simulate", "no answer")
	s.salve(0, "runs revert last --yes", "since reverted")
	s.salve(0, "runs revert --yes --target a "+first.Run)
	s.installed("a", 0)
	s.installed("b", 2)
	s.salve(2, "runs resume "+first.Run, "has been reverted")
	s.salve(0, "runs prune", "no run to prune")
	s.salve(0, "runs prune --older-than 0d --keep 1", "deleted run "+first.Run)
}

func TestAFailedRevertStopsEveryTarget(t *testing.T) {
	s := newSimulator(t)
	m := s.machines["a"]
	m.Updates[0].Breaks = true
	m.Around = func(method string, _ harness.Change, call func() error) error {
		if method == "Restore" {
			return errors.New("the disk is gone")
		}
		return call()
	}
	s.salve(2, "simulate a b --yes --parallel 1", "a needs a person", "the disk is gone", "REVERT_FAILED")
	s.installed("b", 0)
	m.Around = nil
	s.salve(0, "runs revert last --yes")
	s.installed("a", 0)
}

func TestARunHasOneProcessAtATime(t *testing.T) {
	s := newSimulator(t)
	s.machines["a"].Around = func(method string, _ harness.Change, call func() error) error {
		if method == "Apply" {
			s.salve(0, "runs list", "running")
			s.salve(2, "runs resume last", "another salve is working on run")
		}
		return call()
	}
	s.salve(0, "simulate a --yes")
}

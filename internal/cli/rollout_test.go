package cli

import (
	"testing"

	"salve/internal/harness/harnesstest"
)

func TestARolloutHaltsAndIsResumed(t *testing.T) {
	s := newSimulator(t)
	s.machines["c"] = &harnesstest.Machine{Updates: harnesstest.Updates(2)}
	s.machines["a"].Updates = harnesstest.Updates(2)
	s.machines["a"].Updates[1].Breaks = true
	s.salve(2, "simulate a b c --yes --canary d", `--canary "d" is neither`)
	s.salve(1, "simulate a b c --yes --canary b --parallel 1", "canary: 1 host of 3", "the rollout was halted, since 1 host failed", "1 machine was not started")
	s.installed("b", 2)
	s.installed("c", 0)
	s.salve(1, "runs resume last", "it is held back, since it broke a")
	s.installed("c", 1)
	s.salve(0, "runs show last -v", "holding back what broke a: u1")
}

func TestNoRecordKeepsOnlyAnUnfinishedRun(t *testing.T) {
	s := newSimulator(t)
	s.salve(0, "simulate a --yes --no-record", "3 applied")
	s.salve(0, "runs list", "No run is recorded")
	s.salve(2, "simulate b c --yes --no-record", "no such machine")
	s.machines["c"] = &harnesstest.Machine{}
	s.salve(0, "runs resume last", "2 applied")
	s.salve(0, "runs list", "No run is recorded")
}

package harness_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"salve/internal/harness"
	"salve/internal/harness/harnesstest"
	"salve/internal/store"
)

// A trial is one job on one simulated machine.
type trial struct {
	*testing.T
	harness.Job
	machine *harnesstest.Machine
	events  []harness.Event
	history *harness.History
}

func newTrial(t *testing.T, updates ...harnesstest.Update) *trial {
	tr := &trial{T: t, machine: &harnesstest.Machine{Updates: updates}}
	tr.Job = harness.Job{
		Skill: harnesstest.Skill{"m": tr.machine}, Log: &harness.MemoryLog{}, Run: "run",
		Observe: func(e harness.Event) { tr.events = append(tr.events, e) },
	}
	t.Cleanup(func() {
		for _, e := range tr.events {
			if t.Failed() {
				t.Log(tr.Skill.Spec().Describe(e))
			}
		}
	})
	return tr
}

func (tr *trial) work(holds ...harness.Hold) *trial {
	tr.Helper()
	var err error
	if tr.history, err = tr.Work(tr.Context(), "m", holds...); err != nil {
		tr.Fatal(err)
	}
	return tr
}

// ends checks the outcomes. Items that are not named must be APPLIED.
func (tr *trial) ends(want map[string]harness.Outcome) *trial {
	tr.Helper()
	for _, item := range tr.history.Items() {
		if outcome, named := want[item.ID]; item.Outcome != outcome && (named || item.Outcome != harness.Applied) {
			tr.Errorf("%s ended %s (%s), want %q", item.ID, item.Outcome, item.Detail, outcome)
		}
	}
	return tr
}

// told returns the events of some kinds, described.
func (tr *trial) told(kinds ...harness.Kind) (lines []string) {
	for _, e := range tr.events {
		if slices.Contains(kinds, e.Kind) {
			lines = append(lines, tr.Skill.Spec().Describe(e))
		}
	}
	return lines
}

func (tr *trial) tells(want []string, kinds ...harness.Kind) {
	tr.Helper()
	if got := tr.told(kinds...); !slices.Equal(got, want) {
		tr.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (tr *trial) failIn(failing string, err error) {
	tr.machine.Around = func(method string, _ harness.Change, call func() error) error {
		if method == failing {
			return err
		}
		return call()
	}
}

type outcomes = map[string]harness.Outcome

func TestSoundItemsTakeOneChange(t *testing.T) {
	if s := newTrial(t, harnesstest.Updates(40)...).work().ends(nil).history.Summary(); s.Changes != 1 || s.State != harness.TargetFinished {
		t.Errorf("got %+v", s)
	}
}

func TestOneBadAmongTwentyTakesAtMostNineEvaluations(t *testing.T) {
	for bad := range 20 {
		updates := harnesstest.Updates(20)
		updates[bad].Breaks = true
		tr := newTrial(t, updates...).work().ends(outcomes{updates[bad].ID: harness.HealthFailure})
		if n := tr.history.Summary().Evaluations; n > 9 {
			t.Errorf("%d evaluations when number %d is bad", n, bad)
		}
	}
}

func TestOnlyTheGuiltyAreBlamed(t *testing.T) {
	for a := range 9 {
		for b := range a {
			updates := harnesstest.Updates(9)
			updates[a].Breaks, updates[b].Fails = true, &harness.Failure{Outcome: harness.PolicyViolation, Suspects: []string{"u8"}}
			newTrial(t, updates...).work().ends(outcomes{updates[a].ID: harness.HealthFailure, updates[b].ID: harness.PolicyViolation})
		}
	}
}

func TestSuspectsSaveTheBisection(t *testing.T) {
	updates := harnesstest.Updates(30)
	updates[7].Fails = &harness.Failure{Outcome: harness.PackageConflict, Suspects: []string{"u7"}}
	newTrial(t, updates...).work().tells([]string{"applying 30 updates", "applying 29 updates", "applying u7"}, harness.Beginning)
}

func TestAFaultOfTheWholeTargetIsNotBisected(t *testing.T) {
	tr := newTrial(t, harnesstest.Updates(2)...)
	tr.failIn("Apply", &harness.Failure{Detail: "the disk is full", TargetWide: true})
	tr.work().ends(outcomes{"u0": harness.CleanFailure, "u1": harness.CleanFailure}).tells([]string{"applying 2 updates"}, harness.Beginning)
}

func rebootUpdates() []harnesstest.Update {
	updates := harnesstest.Updates(44)
	for i := range 20 {
		updates[i].Reboot, updates[i].Risk = "system", 9
	}
	updates[0].Reboot = "kernel"
	return updates
}

func TestRebootsComeLastAndTheKernelsAfterTheRest(t *testing.T) {
	tr := newTrial(t, rebootUpdates()...)
	tr.Options.Reboot = true
	tr.work().ends(nil).tells([]string{
		"deferring 19 updates to the group system: it needs a reboot", "deferring u0 to the group kernel: it needs a reboot",
		"applying 24 updates", "applying 19 updates", "rebooting for the group system", "applying u0", "rebooting for the group kernel",
	}, harness.Deferred, harness.Beginning, harness.Rebooting)

	tr = newTrial(t, rebootUpdates()...).work()
	if n := harness.NewResult("", tr.history).Counts()[harness.NeedsReboot]; n != 20 || tr.machine.Boots > 0 {
		t.Errorf("without leave: %d need a reboot, after %d boots", n, tr.machine.Boots)
	}
}

func TestAGroupThatBreaksTheBootIsRolledBack(t *testing.T) {
	updates := harnesstest.Updates(3)
	updates[0].AsksReboot, updates[1].Reboot, updates[1].BreaksBoot = true, "kernel", true
	tr := newTrial(t, updates...)
	tr.Options.Reboot = true
	if tr.work().ends(outcomes{"u1": harness.HealthFailure}); tr.machine.Boots != 2 || tr.machine.Health() != nil {
		t.Errorf("%d boots, and %v", tr.machine.Boots, tr.machine.Health())
	}
}

func TestARebootThatNeverHappensIsNotBelieved(t *testing.T) {
	tr := newTrial(t, harnesstest.Update{Item: harness.Item{ID: "k", Reboot: "kernel"}})
	tr.Options.Reboot = true
	tr.failIn("Reboot", nil)
	tr.work().ends(outcomes{"k": harness.NeedsReboot}).tells([]string{"stopped: the reboot did not happen: the boot id is unchanged"}, harness.Halted)
}

func TestAnItemWaitsForItsCategory(t *testing.T) {
	newTrial(t,
		harnesstest.Update{Item: harness.Item{ID: "seal", Category: "audit", Risk: 9}},
		harnesstest.Update{Item: harness.Item{ID: "rule", Category: "audit", Reboot: "system"}},
		harnesstest.Update{Item: harness.Item{ID: "other"}},
	).work().tells([]string{"applying other", "applying rule", "applying seal"}, harness.Beginning)
}

func TestWhatMustNotBeTouchedIsNot(t *testing.T) {
	for name, prepare := range map[string]func(*trial){
		"sick":      func(tr *trial) { tr.machine.Sick = true },
		"late":      func(tr *trial) { tr.Options.Until = time.Now().Add(-time.Second) },
		"no budget": func(tr *trial) { tr.Options.Budget = time.Nanosecond },
		"undrained": func(tr *trial) { tr.failIn("Drain", errors.New("refused")) },
	} {
		tr := newTrial(t, harnesstest.Updates(1)...)
		prepare(tr)
		if s := tr.work().ends(outcomes{"u0": harness.NotAttempted}).history.Summary(); s.Changes > 0 || s.State != harness.TargetHalted {
			t.Errorf("%s: %+v", name, s)
		}
	}
}

func TestAHoldCoversTiedItems(t *testing.T) {
	updates := harnesstest.Updates(3)
	updates[0].Ties, updates[2].Ties = []string{"src"}, []string{"src"}
	newTrial(t, updates...).work(harness.Hold{Key: "u2", Why: "it broke the canary"}).ends(outcomes{"u0": harness.NotAttempted, "u2": harness.NotAttempted})
}

func TestWorkKeepsToThePlan(t *testing.T) {
	tr := newTrial(t, harnesstest.Updates(1)...)
	if _, err := tr.Plan(t.Context(), "m"); err != nil {
		t.Fatal(err)
	}
	tr.machine.Updates = harnesstest.Updates(2)
	tr.work().tells([]string{"applying u0"}, harness.Beginning)
}

func TestAFailedRevertStopsTheRun(t *testing.T) {
	updates := harnesstest.Updates(2)
	updates[0].Breaks, updates[1].Alone = true, true
	tr := newTrial(t, updates...)
	tr.failIn("Restore", nil)
	tr.work().ends(outcomes{"u0": harness.RevertFailed, "u1": harness.NotAttempted})
	if s := tr.history.Summary(); s.State != harness.TargetNeedsPerson || !strings.Contains(s.Error, "differs from its checkpoint") || !tr.machine.Drained {
		t.Errorf("got %+v", s)
	}
}

func TestAProcessThatIsTakenOverStops(t *testing.T) {
	tr := newTrial(t, harnesstest.Updates(2)...)
	tr.machine.Around = func(method string, _ harness.Change, call func() error) error {
		err := call()
		if method == "Apply" {
			tr.work() // a second process, which thinks the first dead
		}
		return err
	}
	if _, err := tr.Work(t.Context(), "m"); !errors.Is(err, store.ErrTakenOver) {
		t.Errorf("got %v", err)
	}
	tr.ends(nil).tells([]string{"applying 2 updates", "resuming", "verified and kept 2 updates"}, harness.Beginning, harness.Resumed, harness.Kept)
}

// A copier is a machine that is only a copy of the original.
type copier struct {
	harnesstest.Skill
	harness.Target
	original []string
}

func (c *copier) Open(ctx context.Context, s harness.Session) (_ harness.Target, err error) {
	c.Target, err = c.Skill.Open(ctx, s)
	return c, err
}

func (c *copier) Publish(_ context.Context, kept []harness.Change) error {
	for _, change := range kept {
		for _, item := range change.Items {
			c.original = append(c.original, item.ID)
		}
	}
	return nil
}

func (c *copier) Withdraw(context.Context, []harness.Change) error { c.original = nil; return nil }

func TestOnlyVerifiedChangesArePublished(t *testing.T) {
	updates := harnesstest.Updates(3)
	updates[1].Breaks = true
	tr := newTrial(t, updates...)
	c := &copier{Skill: harnesstest.Skill{"m": tr.machine}}
	tr.Skill = c
	if tr.work().work(); fmt.Sprint(c.original) != "[u0 u2]" {
		t.Errorf("published %v", c.original)
	}
	history, err := tr.Revert(t.Context(), "m")
	if err != nil || c.original != nil || !history.Items()[0].Reverted || history.Items()[1].Reverted {
		t.Errorf("after the revert: %v, %+v, %v", c.original, history.Items(), err)
	}
}

func TestSpecsAreChecked(t *testing.T) {
	const head = "version: 1\nname: x\n"
	for text, want := range map[string]string{
		"name: x":          "version: 1",
		head + "label: {}": "label not found",
		head + "constraints: [{item: a, predicate: soon}]":                   "deferrable_reboot",
		head + "actions: [{name: a, params: [{name: p}]}]":                   "valid pattern",
		head + "actions: [{name: a}]\nforbidden: {a: no}":                    "both declared and forbidden",
		head + "strategies: [{name: s}]":                                     "mechanism",
		head + "strategies: [{name: s, mechanism: m, actions: [{name: a}]}]": "not among the actions",
	} {
		if _, err := harness.ParseSpec([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

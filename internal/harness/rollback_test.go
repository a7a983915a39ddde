package harness_test

import (
	"errors"
	"slices"
	"testing"

	"salve/internal/harness"
	"salve/internal/harness/harnesstest"
)

// bootTrial has eight ordinary updates, and then a sound one that needs a reboot.
func bootTrial(t *testing.T, bad int, named bool) *trial {
	updates := harnesstest.Updates(9)
	updates[8].Reboot = "system"
	updates[bad].BreaksBoot, updates[bad].Named = true, named
	tr := newTrial(t, updates...)
	tr.Options.Reboot = true
	return tr
}

func TestAFailedBootSuspectsEveryChangeNotProvenByOne(t *testing.T) {
	for bad := range 9 {
		for named, most := range map[bool]int{false: 13, true: 6} {
			tr := bootTrial(t, bad, named).work()
			tr.ends(outcomes{tr.machine.Updates[bad].ID: harness.HealthFailure})
			if tr.machine.Health() != nil || tr.machine.Boots > most {
				t.Errorf("number %d is bad (named: %v): %d boots, and %v", bad, named, tr.machine.Boots, tr.machine.Health())
			}
		}
	}
}

func TestAChangeThatABootHasProvenIsNotSuspected(t *testing.T) {
	updates := harnesstest.Updates(3)
	updates[1].Reboot, updates[2].Reboot, updates[2].BreaksBoot = "system", "kernel", true
	tr := newTrial(t, updates...)
	tr.Options.Reboot = true
	tr.machine.Around = func(method string, _ harness.Change, call func() error) error {
		if method == "VerifyRestored" {
			return &harness.Failure{Outcome: harness.HealthFailure, Detail: "the database is away"}
		}
		return call()
	}
	tr.work().ends(outcomes{"u2": harness.RevertFailed})
}

func TestASuspectIsNeverLeftForTheNextBoot(t *testing.T) {
	tr := bootTrial(t, 0, false)
	tr.machine.Around = func(method string, _ harness.Change, call func() error) error {
		if method == "Reboot" && len(tr.told(harness.RolledBack)) > 0 {
			return errors.New("something holds the reboot up")
		}
		return call()
	}
	if tr.work(); len(tr.machine.Installed) > 0 || len(tr.history.Harmful()) > 0 {
		t.Errorf("%v are installed, and %v blamed", tr.machine.Installed, tr.history.Harmful())
	}
}

func TestARevertGoesOnToTheChangeAtFault(t *testing.T) {
	updates := harnesstest.Updates(2)
	updates[0].BreaksLate, updates[1].Alone = true, true
	tr := newTrial(t, updates...).work().ends(outcomes{"u1": harness.RevertFailed})
	if _, err := tr.Revert(t.Context(), "m"); err != nil || len(tr.machine.Installed) > 0 {
		t.Errorf("%v are installed: %v", tr.machine.Installed, err)
	}
}

func TestALateFailureIsLaidAtItsOwnDoor(t *testing.T) {
	updates := harnesstest.Updates(3)
	updates[0].BreaksLate, updates[0].Named, updates[2].Alone = true, true, true
	newTrial(t, updates...).work().ends(outcomes{"u0": harness.HealthFailure})
}

func TestCheckSeesAFailureAfterTheRun(t *testing.T) {
	updates := harnesstest.Updates(1)
	updates[0].BreaksLate, updates[0].Named = true, true
	tr := newTrial(t, updates...).work()
	logged := len(tr.events)
	if err := tr.Check(t.Context(), "m"); err != nil {
		t.Fatal(err)
	}
	tr.machine.Age()
	failure, _ := errors.AsType[*harness.Failure](tr.Check(t.Context(), "m"))
	if failure == nil || !slices.Equal(failure.Suspects, []string{"u0"}) || len(tr.events) != logged {
		t.Errorf("got %+v, and %d events", failure, len(tr.events)-logged)
	}
}

func TestAnItemIsNeverKeptWithoutOneThatItNeeds(t *testing.T) {
	updates := harnesstest.Updates(8)
	updates[0].Needs, updates[1].Alone = []string{"u1"}, true
	updates[2].Needs, updates[3].Needs, updates[4].Breaks = []string{"u3"}, []string{"u4"}, true
	updates[5].Needs, updates[6].Skip = []string{"u6"}, &harness.Failure{Outcome: harness.NotAttempted, Detail: "held"}
	updates[7].Needs = []string{"not in the plan"}
	left := harness.NotAttempted
	tr := newTrial(t, updates...).work().ends(outcomes{"u2": left, "u3": left, "u4": harness.HealthFailure, "u5": left, "u6": left})
	kept := tr.told(harness.Kept)
	if slices.Index(kept, "verified and kept u1") > slices.Index(kept, "verified and kept u0") {
		t.Errorf("the order is %q", kept)
	}
	if got := tr.history.Items()[5]; got.Cause != "needs" || got.Detail != "it needs u6, which is not in place" {
		t.Errorf("got %+v", got)
	}
}

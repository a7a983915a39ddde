package rollout_test

import (
	"context"
	"errors"
	"maps"
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/harness/harnesstest"
	"salve/internal/remediate/rollout"
	"salve/internal/store"
)

func (s *site) history(host int) *harness.History {
	return harness.Replay(s.runner.Hosts[host], s.events(s.runner.Hosts[host]))
}

// item returns how the update with that id fared on a host.
func (s *site) item(host int, id string) harness.ItemResult {
	s.Helper()
	for _, item := range s.history(host).Items() {
		if item.ID == id {
			return item
		}
	}
	s.Fatalf("h%d has no item %s", host, id)
	return harness.ItemResult{}
}

// tries counts the changes in which the run applied an update to a host.
func (s *site) tries(host int, id string) (n int) {
	for _, e := range s.events(s.runner.Hosts[host]) {
		if e.Kind == harness.Beginning && strings.Contains(strings.Join(e.Keys, " "), id) {
			n++
		}
	}
	return n
}

// nextRun starts another run on the same store, for some of the hosts.
func (s *site) nextRun(hosts ...string) {
	run, err := s.store.Begin(s.Context(), "simulate", "many")
	if err := errors.Join(err, s.store.AddRecipe(s.Context(), run, store.Recipe{Targets: hosts, Spec: []byte("{}"), Options: []byte("{}")})); err != nil {
		s.Fatal(err)
	}
	s.runner = &rollout.Runner{Job: s.runner.Job, Hosts: hosts}
	s.runner.Job.Run, s.rollout.Run, s.rollout.Hosts = run, run, len(hosts)
}

func (s *site) add(host int, u harnesstest.Update) {
	s.host(host).Updates = append(s.host(host).Updates, u)
}

// sicken makes a host fail the checks that follow its work.
func (s *site) sicken(host int) {
	s.before(host, "Check", func() error { return &harness.Failure{Outcome: harness.HealthFailure, Cause: "health", Detail: secret} })
}

// snapshots is a skill whose restores lose data.
type snapshots struct{ harnesstest.Skill }

func (snapshots) RestoresLoseData() bool { return true }

// scenarios returns those that every kind of rollout must pass.
func scenarios() map[string]func(*testing.T, roller) {
	all := maps.Clone(stageScenarios)
	maps.Copy(all, canaryScenarios)
	return all
}

var canaryScenarios = map[string]func(*testing.T, roller){
	"each item has a canary": func(t *testing.T, roll roller) {
		s := newSite(t, roll, 6)
		s.rollout.Parallel, s.rollout.Stages.Wave = 5, rollout.Share{N: 5}
		for _, host := range []int{1, 2} {
			s.add(host, harnesstest.Update{Item: harness.Item{ID: "bad"}, Breaks: true})
			s.add(host+2, harnesstest.Update{Item: harness.Item{ID: "good"}})
		}
		s.ends("", "333443")
		if first, second := s.tries(1, "bad"), s.tries(2, "bad"); min(first, second) > 0 || max(first, second) == 0 {
			t.Errorf("the hosts met the update %d and %d times", first, second)
		}
		if !strings.Contains(s.notes(), "another canary: 2 hosts") {
			t.Errorf("the notes are:\n%s", s.notes())
		}
	},
	"an item that no canary can install is held back": func(t *testing.T, roll roller) {
		s := newSite(t, roll, 6)
		for i := range 6 {
			s.host(i).Updates[1].Fails = &harness.Failure{Outcome: harness.PackageConflict, Cause: "unclear", Detail: "no"}
		}
		s.ends("", "222222")
		held := 0
		for i := range 6 {
			if item := s.item(i, "u1"); item.Cause == harness.HeldBack && strings.Contains(item.Detail, "3 canaries") {
				held++
			}
		}
		if held != 3 {
			t.Errorf("it is held back from %d hosts", held)
		}
	},
	"a fault that shows late on the canary is undone, and held back": func(t *testing.T, roll roller) {
		s := newSite(t, roll, 3)
		for i := range 3 {
			s.host(i).Updates[1].BreaksLate, s.host(i).Updates[1].Named = true, true
		}
		s.before(0, "Check", func() error { s.host(0).Age(); return nil })
		s.ends("", "222")
		if item := s.item(0, "u1"); item.Outcome != harness.HealthFailure || s.item(0, "u0").Outcome != harness.Applied || s.host(0).Health() != nil || s.host(0).Drained {
			t.Errorf("the canary has %+v", s.history(0).Items())
		}
		if s.tries(1, "u1")+s.tries(2, "u1") > 0 || s.history(0).Summary().State != harness.TargetFinished {
			t.Errorf("the fault has spread, or the canary is not finished:\n%s", s.notes())
		}
	},
	"a late fault in an earlier wave counts against the budget": func(t *testing.T, roll roller) {
		s := newSite(t, roll, 6)
		s.sicken(2)
		s.ends("the last being h2", "330300")
	},
	"a canary that is gone halts, until a resume": func(t *testing.T, roll roller) {
		s := newSite(t, roll, 3)
		s.before(0, "Check", func() error { return errors.New("it does not answer") })
		s.ends("the canary h0 has failed since", "300")
		if summary := s.history(0).Summary(); summary.State != harness.TargetHalted || !strings.Contains(summary.Error, "does not answer") {
			t.Errorf("got %+v", summary)
		}
		s.ends("", "333")
	},
	"a late fault restores no snapshot": func(t *testing.T, roll roller) {
		s := newSite(t, roll, 3)
		s.runner.Job.Skill = snapshots{s.machines}
		s.before(0, "Check", func() error { s.host(0).Sick = true; return nil })
		s.ends("the canary h0 has failed since", "300")
	},
}

func TestWhatBrokeAHostIsRememberedAcrossRuns(t *testing.T) {
	s := newSite(t, func(ctx context.Context, s *site) rollout.Result { return s.runner.Roll(ctx, s.rollout) }, 3)
	for i := range 3 {
		s.host(i).Updates[1].Breaks, s.host(i).Updates[1].Ties = true, []string{"package"}
	}
	s.rollout.Stages = nil
	s.nextRun("h0")
	s.ends("", "2")

	s.nextRun("h1")
	if s.ends("", "2"); s.tries(0, "u1") > 0 || !strings.Contains(s.item(0, "u1").Detail, "it broke h0 in run") {
		t.Errorf("another host got %+v", s.item(0, "u1"))
	}

	t.Log("a later advisory of the same package is another version")
	s.nextRun("h2")
	s.host(0).Updates[1].Breaks = false
	s.add(0, harnesstest.Update{Item: harness.Item{ID: "cure", Ties: []string{"package"}}})
	s.ends("", "4")

	s.nextRun("h0")
	s.add(0, harnesstest.Update{Item: harness.Item{ID: "sound"}})
	if s.ends("", "3"); s.tries(0, "u1") != 1 || s.history(0).Summary().Reverts != 1 {
		t.Errorf("the host that it broke met it %d times: %+v", s.tries(0, "u1"), s.history(0).Summary())
	}

	t.Log("once that host has taken it, the others do too")
	s.nextRun("h0", "h1")
	s.rollout.Parallel = 1
	s.host(0).Updates[1].Breaks, s.host(1).Updates[1].Breaks = false, false
	s.ends("", "43")
}

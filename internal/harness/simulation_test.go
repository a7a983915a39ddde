package harness_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"salve/internal/harness"
	"salve/internal/harness/harnesstest"
)

const simulatedRuns = 10_000

// TestSimulation judges by the machine's own state, not by what the harness says.
func TestSimulation(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(simulatedRuns) {
		s := newSimulation(seed)
		if err := s.play(seen); err != nil {
			events := s.events()
			for _, e := range events[:min(len(events), 100)] {
				t.Log(e.Seq, e.Kind, s.skill.Spec().Describe(e))
			}
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	wanted := []string{"interruptions", "late failures", "boots bisected", "files saved", string(harness.Undone), string(harness.RolledBack), string(harness.Bisecting), string(harness.Abandoned)}
	for _, outcome := range harness.Outcomes {
		wanted = append(wanted, string(outcome))
	}
	for _, name := range wanted {
		if seen[name] < 20 {
			t.Errorf("the simulation met %s only %d times", name, seen[name])
		}
		t.Logf("%7d %s", seen[name], name)
	}
}

// kill is the panic that stands for kill -9.
type kill struct{}

type simulation struct {
	harness.MemoryLog
	random  *rand.Rand
	machine *harnesstest.Machine
	skill   harness.Skill
	options harness.Options
	// mishaps is the chance of an interruption at each step, and noise that of a stray error.
	mishaps, noise float64
	noisy          bool
	kills          int
	cancel, stop   func()
	latest         harness.Event
	// passed holds the changes that Evaluate has accepted, and applied those begun.
	passed, applied map[string]bool
	faults          []error
	// writes is the chance that another writer writes a file during a call.
	writes float64
	// latestWrites holds what those writers last wrote, by path.
	latestWrites map[string]string
}

// forgetful hides Settle, as with a target whose changes die with salve.
type forgetful struct{ harnesstest.Skill }

func (f forgetful) Open(ctx context.Context, s harness.Session) (harness.Target, error) {
	_, err := f.Skill.Open(ctx, s)
	m := f.Skill[s.Target]
	return struct {
		harness.Target
		harness.Rebooter
		harness.Drainer
		harness.Watcher
		harness.Sharer
	}{m, m, m, m, m}, err
}

func newSimulation(seed uint64) *simulation {
	r := rand.New(rand.NewPCG(seed, 5))
	s := &simulation{random: r, passed: map[string]bool{}, applied: map[string]bool{}}
	s.mishaps, s.noise = pick(r, 0, 0.01, 0.04, 0.08), pick(r, 0, 0, 0.02)
	s.noisy = s.noise > 0
	s.writes, s.latestWrites = pick(r, 0, 0.1, 0.3), map[string]string{}
	s.options = harness.Options{Reboot: r.IntN(3) > 0, DryRun: r.IntN(100) == 0, MaxAttempts: pick(r, 0, 0, 2)}
	s.machine = &harnesstest.Machine{Updates: harnesstest.Updates(1 + r.IntN(12)), Sick: r.IntN(100) == 0, Around: s.around}
	for i := range s.machine.Updates {
		s.shape(&s.machine.Updates[i])
	}
	skill := harnesstest.Skill{"m": s.machine}
	s.skill = pick[harness.Skill](r, skill, skill, forgetful{skill})
	if r.IntN(5) == 0 {
		last := &s.machine.Updates[len(s.machine.Updates)-1]
		*last = harnesstest.Update{Item: harness.Item{ID: "seal", Category: "a"}}
	}
	return s
}

func pick[T any](r *rand.Rand, among ...T) T { return among[r.IntN(len(among))] }

func (s *simulation) shape(u *harnesstest.Update) {
	r := s.random
	u.Risk, u.Alone, u.Category = r.Float64(), r.IntN(12) == 0, pick(r, "a", "b")
	u.Reboot, u.AsksReboot = pick(r, "", "", "", "", "", "system", "kernel"), r.IntN(20) == 0
	if r.IntN(4) == 0 {
		u.Ties = []string{pick(r, "x", "y", "z"), pick(r, "x", "w", u.ID, u.ID)}
	}
	if other := pick(r, s.machine.Updates...).ID; r.IntN(12) == 0 && other != u.ID {
		u.Needs = []string{other}
	}
	switch r.IntN(48) {
	case 0, 1:
		u.Breaks = true
	case 2:
		u.BreaksWith = pick(r, s.machine.Updates...).ID
	case 3:
		u.BreaksBoot, u.Reboot = true, pick(r, "system", "kernel")
	case 4:
		u.BreaksBoot, u.AsksReboot = true, true
	case 5:
		u.Relapses = true
	case 6:
		u.Stops = "login"
	case 7:
		u.Skip = &harness.Failure{Outcome: harness.NotAttempted, Detail: "held"}
	case 8:
		u.Fails = &harness.Failure{Outcome: harness.PolicyViolation, Suspects: []string{pick(r, u.ID, "u0", "nobody")}}
	case 9:
		u.Fails = &harness.Failure{Outcome: harness.StillVulnerable, Cause: pick(r, "unmoved", "")}
	case 10:
		u.Fails = &harness.Failure{Outcome: harness.PackageConflict, Cause: "blocked"}
		u.Cure = []harness.Action{with("a"), with(pick(r, "b", "held"))}
	case 11:
		u.Fails = &harness.Failure{Outcome: harness.CleanFailure, Cause: pick(r, "unclear", "interrupted"), TargetWide: r.IntN(2) == 0}
		u.Cure = []harness.Action{{Name: pick(r, "refresh", "repair", "nobest")}}
	case 12:
		u.Fails = &harness.Failure{Outcome: harness.Applied} // a skill's mistake
	case 13:
		u.BreaksBoot, u.Named = true, r.IntN(2) == 0 // with no sign that a boot matters to it
	case 14, 15:
		u.BreaksLate, u.Named = true, r.IntN(4) > 0
	}
}

func with(name string) harness.Action {
	return harness.Action{Name: "with", Args: map[string]string{"package": name}}
}

// mishap may kill the process, cancel its context, or ask it to stop.
func (s *simulation) mishap() {
	if s.kills >= 25 || s.random.Float64() >= s.mishaps {
		return
	}
	s.kills++
	pick(s.random, s.cancel, s.stop, func() { panic(kill{}) }, func() { panic(kill{}) })()
}

func (s *simulation) Append(ctx context.Context, run string, e harness.Event) error {
	s.mishap()
	if s.random.Float64() < s.noise/4 {
		return errors.New("the disk is full")
	}
	if err := s.MemoryLog.Append(ctx, run, e); err != nil {
		return err
	}
	if !slices.Contains([]harness.Kind{harness.Noted, harness.Resumed, harness.Interruption}, e.Kind) {
		s.latest = e
	}
	s.mishap()
	return nil
}

func (s *simulation) events() []harness.Event {
	events, _ := s.Events(context.Background(), "run", "m")
	return events
}

func (s *simulation) expect(holds bool, format string, args ...any) {
	if !holds {
		s.faults = append(s.faults, fmt.Errorf(format, args...))
	}
}

func (s *simulation) around(method string, change harness.Change, call func() error) error {
	s.mishap()
	if s.random.Float64() < s.writes {
		path := pick(s.random, "key", "cron", "hosts")
		s.latestWrites[path] = fmt.Sprint(s.random.Uint64())
		s.machine.Files[path] = s.latestWrites[path]
	}
	switch method {
	case "Apply":
		s.checkApply(change)
	case "Reboot":
		s.expect(s.options.Reboot && s.machine.Drained, "a reboot without leave, or in service")
		s.expect(slices.ContainsFunc(s.events(), func(e harness.Event) bool { return e.Kind == harness.Rebooting }), "an unlogged reboot")
	}
	if s.random.Float64() < s.noise {
		// Half of these restores claim success and do nothing.
		if method == "Restore" && s.random.IntN(2) == 0 {
			return nil
		}
		return errors.New("a stray error in " + method)
	}
	err := call()
	if method == "Evaluate" && err == nil && !change.Rebooted {
		s.passed[change.ID] = true
	}
	s.mishap()
	return err
}

func (s *simulation) checkApply(change harness.Change) {
	s.expect(s.latest.Kind == harness.Applying && s.latest.Change == change.ID, "%s was not logged first", change.ID)
	s.expect(!s.applied[change.ID], "%s is applied twice", change.ID)
	s.expect(s.machine.Drained && !s.machine.Sick && !s.options.DryRun, "%s touches a machine that it must not", change.ID)
	s.applied[change.ID] = true
	inside := func(id string) bool {
		return slices.ContainsFunc(change.Items, func(i harness.Item) bool { return i.ID == id })
	}
	for _, item := range change.Items {
		s.expect(item.Skip == nil && s.machine.Installed[item.ID] == "", "%s is skipped or installed", item.ID)
		s.expect(!item.Alone || len(item.Ties) > 0 || len(change.Items) == 1, "%s is not alone", item.ID)
		for _, id := range item.Needs {
			s.expect(inside(id) || s.machine.Installed[id] != "" || !s.plans(id), "%s goes in without %s", item.ID, id)
		}
		for _, other := range s.machine.Updates {
			tied := other.Skip == nil && slices.ContainsFunc(other.Ties, func(tie string) bool { return slices.Contains(item.Ties, tie) })
			s.expect(!tied || inside(other.ID), "%s moves without %s", item.ID, other.ID)
		}
	}
}

func (s *simulation) plans(id string) bool {
	return slices.ContainsFunc(s.machine.Updates, func(u harnesstest.Update) bool { return u.ID == id })
}

// checkFiles requires what other writers wrote to be in place, or saved and named.
func (s *simulation) checkFiles(result harness.TargetResult, seen map[string]int) {
	for path, text := range s.latestWrites {
		saved := slices.ContainsFunc(result.Files, func(f harness.File) bool { return f.Path == path && s.machine.Copies[f.Copy] == text })
		if saved {
			seen["files saved"]++
		}
		// A target that is out of reach keeps its copies, and cannot name them.
		s.expect(s.machine.Files[path] == text || saved || result.State == harness.TargetNeedsPerson, "the file %s is lost", path)
	}
}

// persist calls act, each time as a new process, until it has no error.
func (s *simulation) persist(act func(*harness.Job, context.Context) (*harness.History, error)) (*harness.History, error) {
	for range 200 {
		var history *harness.History
		err := errors.New("killed")
		func() {
			defer func() {
				if p := recover(); p != nil && p != (kill{}) {
					panic(p)
				}
			}()
			ctx, cancel := context.WithCancel(context.Background())
			defer cancel()
			stopped, stop := context.WithCancel(context.Background())
			defer stop()
			s.cancel, s.stop = cancel, stop
			history, err = act(&harness.Job{Skill: s.skill, Log: s, Run: "run", Options: s.options, Stop: stopped.Done()}, ctx)
		}()
		if err == nil {
			return history, nil
		}
		if s.random.IntN(60) == 0 {
			s.options.Until = time.Now().Add(-time.Hour)
		}
		if s.random.IntN(40) == 0 {
			s.noise = 0
		}
	}
	return nil, errors.New("the work never ends")
}

func (s *simulation) play(seen map[string]int) error {
	// Some runs are given up at their first interruption, and reverted.
	abandon := s.random.IntN(20) == 0
	calls := 0
	history, err := s.persist(func(job *harness.Job, ctx context.Context) (*harness.History, error) {
		if calls++; abandon && calls > 1 {
			return nil, nil
		}
		return job.Work(ctx, "m")
	})
	if err != nil {
		return err
	}
	if history != nil {
		s.checkWork(history, seen)
	}
	if history == nil || s.random.IntN(5) == 0 {
		s.noise = 0
		if history, err = s.persist(func(job *harness.Job, ctx context.Context) (*harness.History, error) { return job.Revert(ctx, "m") }); err != nil {
			return err
		}
		s.expect(history.Summary().State == harness.TargetReverted, "the revert ended as %v", history.Summary())
		s.expect(len(s.machine.Installed) == 0 && !s.machine.Drained, "the revert left %v", s.machine.Installed)
	}
	s.checkFiles(history.Summary(), seen)
	settled := map[string]int{}
	for _, e := range s.events() {
		seen[string(e.Kind)]++
		if e.Kind == harness.RollingBack && e.Failure != nil && !strings.HasPrefix(e.Failure.Detail, "after the reboot") {
			seen["late failures"]++
		}
		if len(e.Among) > 0 {
			seen["boots bisected"]++
		}
		for _, key := range e.Keys {
			if e.Kind == harness.Settled {
				settled[key]++
			}
		}
	}
	for _, item := range history.Items() {
		s.expect(settled[item.ID] == 1, "%s has %d final outcomes", item.ID, settled[item.ID])
	}
	seen["interruptions"] += s.kills
	return errors.Join(s.faults...)
}

func (s *simulation) checkWork(history *harness.History, seen map[string]int) {
	m, stranded := s.machine, history.Summary().State == harness.TargetNeedsPerson
	s.expect(len(history.Items()) == len(m.Updates), "%d of %d items have a result", len(history.Items()), len(m.Updates))
	s.expect(stranded || m.Sick || m.Health() == nil, "the machine is left broken")
	s.expect(stranded || !m.Drained, "the machine is left drained")
	s.expect(stranded || m.Holds(context.Background(), harness.Action{Name: "login"}) == nil, "an invariant is left broken")
	// Only a fault of the machinery, or a late one that names nothing, may strand it.
	mute := slices.ContainsFunc(m.Updates, func(u harnesstest.Update) bool { return u.BreaksLate && !u.Named })
	s.expect(!stranded || s.noisy || mute, "it needs a person: %s", history.Summary().Error)
	for _, item := range history.Items() {
		seen[string(item.Outcome)]++
		change := m.Installed[item.ID]
		if item.Outcome != harness.RevertFailed {
			s.expect(change == "" || s.passed[change], "%s is kept unverified", item.ID)
			s.expect((change != "") == (item.Outcome.Kept() || item.Outcome == harness.FalseNegative), "%s is %s, and installed by %q", item.ID, item.Outcome, change)
		}
		for _, id := range item.Item.Needs {
			s.expect(stranded || change == "" || m.Installed[id] != "" || !s.plans(id), "%s is kept without %s", item.ID, id)
		}
		s.expect(item.Outcome != harness.RevertFailed || stranded, "%s failed to revert unnoticed", item.ID)
		s.expect(item.Outcome != harness.Applied || item.Item.Reboot == "" || m.Boots > 0, "%s is in force with no reboot", item.ID)
	}
}

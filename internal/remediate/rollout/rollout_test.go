package rollout_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"salve/internal/harness"
	"salve/internal/harness/harnesstest"
	"salve/internal/memory"
	"salve/internal/remediate/rollout"
	"salve/internal/store"
)

// A site is simulated hosts h0, h1 and so on, with three updates each, and a run on them.
type site struct {
	*testing.T
	machines harnesstest.Skill
	store    *store.Store
	runner   *rollout.Runner
	rollout  rollout.Rollout
	roller   roller
}

// A roller follows the site's rollout, in this process or on workers.
type roller func(context.Context, *site) rollout.Result

func newSite(t *testing.T, roll roller, hosts int) *site {
	history, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "salve.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { history.Close() })
	s := &site{T: t, machines: harnesstest.Skill{}, store: history, runner: &rollout.Runner{}, roller: roll}
	for i := range hosts {
		s.runner.Hosts = append(s.runner.Hosts, fmt.Sprint("h", i))
		s.machines[s.runner.Hosts[i]] = &harnesstest.Machine{Updates: harnesstest.Updates(3)}
	}
	run, err := history.Begin(t.Context(), "simulate", "many")
	if err := errors.Join(err, history.AddRecipe(t.Context(), run, store.Recipe{Targets: s.runner.Hosts, Spec: []byte("{}"), Options: []byte("{}")})); err != nil {
		t.Fatal(err)
	}
	s.runner.Job = harness.Job{Skill: s.machines, Log: harness.StoreLog{Store: history}, Run: run, Memory: &memory.Memory{Store: history}}
	s.rollout = rollout.Rollout{Run: run, Hosts: hosts, Parallel: 2, Step: rollout.Work, Stages: &rollout.Stages{Canaries: 1, Wave: rollout.Share{N: 3}}}
	return s
}

func (s *site) host(i int) *harnesstest.Machine { return s.machines[s.runner.Hosts[i]] }

// ends rolls out, and checks the halt and the number of updates on each host.
func (s *site) ends(halt, installed string) {
	s.Helper()
	ending := s.roller(s.Context(), s)
	if !strings.Contains(ending.Halt, halt) || halt == "" && ending != (rollout.Result{}) {
		s.Errorf("the ending is %+v, want %q", ending, halt)
	}
	s.has(installed)
}

func (s *site) has(installed string) {
	s.Helper()
	got := ""
	for i := range s.runner.Hosts {
		got += fmt.Sprint(len(s.host(i).Installed))
	}
	if got != installed {
		s.Errorf("the hosts have %s updates, want %s", got, installed)
	}
}

func (s *site) events(target string) []harness.Event {
	events, err := s.runner.Job.Log.Events(s.Context(), s.rollout.Run, target)
	if err != nil {
		s.Fatal(err)
	}
	return events
}

func (s *site) notes() (text string) {
	for _, e := range s.events(harness.WholeRun) {
		text += e.Text + "\n"
	}
	return text
}

// before runs act ahead of each call of a method on a host.
func (s *site) before(host int, method string, act func() error) {
	s.host(host).Around = func(called string, _ harness.Change, call func() error) error {
		if called == method {
			if err := act(); err != nil {
				return err
			}
		}
		return call()
	}
}

// secret stands for what a host or a command may print.
const secret = "hunter2"

var stageScenarios = map[string]func(*testing.T, roller){
	"waves follow each other, within the cap": func(t *testing.T, roll roller) {
		s := newSite(t, roll, 8)
		var mu sync.Mutex
		var order []int
		busy, most := 0, 0
		for i := range 8 {
			s.before(i, "Apply", func() error {
				mu.Lock()
				order, busy, most = append(order, i), busy+1, max(most, busy+1)
				mu.Unlock()
				time.Sleep(20 * time.Millisecond)
				mu.Lock()
				defer mu.Unlock()
				busy--
				return nil
			})
		}
		s.ends("", "33333333")
		if wave := func(host int) int { return (host + 2) / 3 }; most > 2 || !slices.IsSortedFunc(order, func(a, b int) int { return wave(a) - wave(b) }) {
			t.Errorf("the order was %v, with %d at once", order, most)
		}
		if want := "canary: 1 host of 8\nchecking 1 host again\nwave 1: 3 hosts, and 4 after it\nchecking 4 hosts again\n" +
			"wave 2: 3 hosts, and 1 after it\nchecking 7 hosts again\nwave 3: 1 host, and 0 after it\n"; s.notes() != want {
			t.Errorf("the notes are:\n%s", s.notes())
		}
	},
	"what broke the canary is held back": func(t *testing.T, roll roller) {
		s := newSite(t, roll, 5)
		for i := range 5 {
			s.host(i).Updates[1].Breaks = true
		}
		s.ends("", "22222")
		for _, name := range s.runner.Hosts[1:] {
			h := harness.Replay(name, s.events(name))
			if item := h.Items()[1]; item.Cause != "held_back" || !strings.Contains(item.Detail, "broke h0") || h.Summary().Reverts > 0 {
				t.Errorf("%s: %+v", name, item)
			}
		}
	},
	"a canary with nothing to do proves nothing": func(t *testing.T, roll roller) {
		s := newSite(t, roll, 7)
		for i := range 7 {
			if s.host(i).Updates[0].Breaks = true; i < 3 {
				s.host(i).Updates = nil
			}
		}
		s.ends("", "0002222")
		for i, name := range s.runner.Hosts {
			if summary := harness.Replay(name, s.events(name)).Summary(); summary.State != harness.TargetFinished || (summary.Reverts > 0) != (i == 3) {
				t.Errorf("got %+v", summary)
			}
		}
	},
	"tips are shared": func(t *testing.T, roll roller) {
		s := newSite(t, roll, 2)
		for i := range 2 {
			u := &s.host(i).Updates[0]
			u.Fails, u.Cure = &harness.Failure{Outcome: harness.CleanFailure, Cause: "unclear", Detail: "no"}, []harness.Action{{Name: "repair"}}
		}
		s.ends("", "33")
		if reverts := harness.Replay("h1", s.events("h1")).Summary().Reverts; reverts > 0 {
			t.Errorf("the second host failed %d times", reverts)
		}
	},
	"an unhealthy canary halts, until a resume": func(t *testing.T, roll roller) {
		s := newSite(t, roll, 3)
		s.host(0).Sick = true
		s.ends("the canary h0", "000")
		s.ends("", "033")
	},
	"the budget halts": func(t *testing.T, roll roller) {
		s := newSite(t, roll, 6)
		s.rollout.Parallel, s.rollout.Stages.MaxFailures = 1, rollout.Share{N: 20, Percent: true}
		s.before(1, "Scan", func() error { return errors.New(secret) })
		s.host(3).Updates[2].Breaks = true
		s.ends("2 hosts failed, the last being h3, and the budget is 1", "303200")
		s.host(1).Around = nil
		s.ends("", "323222")
	},
	"a failed revert halts at once": func(t *testing.T, roll roller) {
		s := newSite(t, roll, 4)
		s.rollout.Parallel, s.rollout.Stages.MaxFailures = 1, rollout.Share{N: 9}
		s.host(1).Updates[0].Breaks = true
		s.before(1, "Restore", func() error { return errors.New(secret) })
		s.ends("h1 needs a person", "3300")
	},
	"a closed window spares the hosts for a resume": func(t *testing.T, roll roller) {
		s := newSite(t, roll, 2)
		s.rollout.Options.Until = time.Now().Add(-time.Minute)
		s.ends("the window has closed", "00")
		s.rollout.Options.Until = time.Time{}
		s.ends("", "33")
	},
	"only what was planned is done": func(t *testing.T, roll roller) {
		s := newSite(t, roll, 3)
		work := s.rollout
		s.rollout.Step, s.rollout.Stages, s.rollout.Hosts = rollout.Plan, nil, 2
		s.ends("", "000")
		s.rollout, s.rollout.OnlyPlanned = work, true
		s.ends("", "330")
	},
	"an interrupt lets the change in hand be verified": func(t *testing.T, roll roller) {
		s := newSite(t, roll, 3)
		ctx, interrupt := context.WithCancel(t.Context())
		s.before(0, "Apply", func() error { interrupt(); time.Sleep(300 * time.Millisecond); return nil })
		if ending := roll(ctx, s); ending.Halt != "" || ending.Untouched != 2 || s.host(0).Drained {
			t.Errorf("got %+v", ending)
		}
		s.has("300")
		s.ends("", "333")
	},
}

func TestRolloutsOnOneMachine(t *testing.T) {
	for name, scenario := range scenarios() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, func(ctx context.Context, s *site) rollout.Result { return s.runner.Roll(ctx, s.rollout) })
		})
	}
}

func TestShares(t *testing.T) {
	for text, want := range map[string]int{"3": 3, " 10 % ": 4, "100%": 45, "0": 0, "-1": -1, "101%": -1, "half": -1} {
		var share rollout.Share
		if err := share.Set(text); (err != nil) != (want < 0) || err == nil && share.Of(45) != want {
			t.Errorf("%q: got %v, %v", text, share, err)
		}
	}
}

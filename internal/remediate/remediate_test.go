package remediate

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"salve/internal/advisory"
	"salve/internal/harness"
	"salve/internal/harness/harnesstest"
	"salve/internal/remediate/rollout"
	"salve/internal/status"
	"salve/internal/store"
)

var errDeclined = errors.New("declined")

// A fixture is an engine over the simulated machines a and b, and its user.
type fixture struct {
	*testing.T
	*Engine
	machines  harnesstest.Skill
	answer    error
	questions []string
	published *harness.Result
}

func newFixture(t *testing.T) *fixture {
	dir := t.TempDir()
	history, err := store.Open(t.Context(), filepath.Join(dir, "salve.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { history.Close() })
	f := &fixture{T: t, machines: harnesstest.Skill{"a": {Updates: harnesstest.Updates(3)}, "b": {Updates: harnesstest.Updates(2)}}}
	f.Engine = &Engine{
		Runs: Runs{history, filepath.Join(dir, "runs")}, UI: f,
		Rebuilders: map[string]Rebuilder{"simulate": func(context.Context, json.RawMessage) (Work, error) { return f.work(), nil }},
		Publish:    func(_ context.Context, _ Work, result *harness.Result) error { f.published = result; return nil },
	}
	return f
}

func (f *fixture) Note(format string, args ...any)                  { f.Logf(format, args...) }
func (f *fixture) Warn(message string)                              { f.Log(message) }
func (*fixture) Watch(*harness.Spec, Options) func(harness.Event)   { return func(harness.Event) {} }
func (*fixture) Settle()                                            {}
func (*fixture) ShowPlan(*harness.Spec, []*harness.History, string) {}

func (f *fixture) Confirm(_ context.Context, question string) error {
	f.questions = append(f.questions, question)
	return f.answer
}

func (f *fixture) work() Work { return Work{Kind: "simulate", Skill: f.machines} }

func (f *fixture) start(options Options, targets ...string) error {
	return f.Start(f.Context(), f.work(), targets, options, nil)
}

// ends checks that err has the text, or is nil if that is empty.
func (f *fixture) ends(err error, text string) {
	f.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		f.Fatalf("got the error %v, want %q", err, text)
	}
}

// has checks the number of updates on a and on b, and the number of recorded runs.
func (f *fixture) has(a, b, runs int) {
	f.Helper()
	recorded, err := f.List(f.Context(), 0)
	if got := [3]int{len(f.machines["a"].Installed), len(f.machines["b"].Installed), len(recorded)}; err != nil || got != [3]int{a, b, runs} {
		f.Fatalf("got %v, want %d and %d updates, and %d runs (%v)", got, a, b, runs, err)
	}
}

// before calls act ahead of each call of a's method.
func (f *fixture) before(method string, act func() error) {
	f.machines["a"].Around = func(called string, _ harness.Change, call func() error) error {
		if called == method {
			if err := act(); err != nil {
				return err
			}
		}
		return call()
	}
}

func TestADeclinedRunChangesAndRecordsNothing(t *testing.T) {
	f := newFixture(t)
	f.answer = errDeclined
	f.ends(f.start(Options{}, "a", "b", "a"), "declined")
	f.has(0, 0, 0)
	f.answer = nil
	f.ends(f.start(Options{}, "a"), "")
	f.has(3, 0, 1)
	if want := []string{"Go ahead with 5 updates?", "Go ahead with 3 updates?"}; !slices.Equal(f.questions, want) {
		t.Errorf("asked %q", f.questions)
	}
}

func TestResumeAsksAboutATargetThatWasNotPlanned(t *testing.T) {
	f := newFixture(t)
	b := f.machines["b"]
	delete(f.machines, "b")
	f.ends(f.start(Options{}, "a", "b"), "b: there is no such machine")
	f.machines["b"], f.answer = b, errDeclined
	f.ends(f.Resume(t.Context(), Last, ResumeOptions{}), "declined")
	f.has(3, 0, 1)
	f.ends(f.Resume(t.Context(), Last, ResumeOptions{Yes: true}), "")
	f.has(3, 2, 1)
}

func TestRevertTakesTheNewestRunFirstAndAsksAgain(t *testing.T) {
	f := newFixture(t)
	f.ends(f.start(Options{Yes: true}, "a", "b"), "")
	first := f.published.Run
	time.Sleep(2 * time.Millisecond) // runs are ordered by the millisecond
	f.machines["a"].Updates = harnesstest.Updates(4)
	f.ends(f.start(Options{Yes: true}, "a"), "")

	f.answer = errDeclined
	f.ends(f.Revert(t.Context(), Last, RevertOptions{}), "declined")
	f.ends(f.Revert(t.Context(), first, RevertOptions{Yes: true}), "has changed a since")
	f.ends(f.Revert(t.Context(), first, RevertOptions{Yes: true, Only: []string{"c"}}), `did not work on "c"`)
	if plan, err := f.PlanRevert(t.Context(), first, RevertOptions{Force: true}); err != nil || len(plan.Targets) != 2 || plan.Refused() {
		t.Errorf("the plan is %+v (%v)", plan, err)
	}
	f.has(4, 2, 2)
	f.ends(f.Revert(t.Context(), Last, RevertOptions{Yes: true}), "")
	f.ends(f.Revert(t.Context(), first, RevertOptions{Yes: true, Only: []string{"a"}}), "")
	f.has(0, 2, 2)
	f.ends(f.Resume(t.Context(), first, ResumeOptions{}), "has been reverted")
}

func TestPruneKeepsARunThatIsTheOnlyWayBack(t *testing.T) {
	f := newFixture(t)
	f.ends(f.start(Options{Yes: true}, "b"), "")
	f.machines["a"].Updates[0].Breaks = true
	f.before("Restore", func() error { return errors.New("the disk is gone") })
	f.ends(f.start(Options{Yes: true, NoRecord: true}, "a"), "a needs a person")

	for _, sparing := range []PruneOptions{{OlderThan: time.Hour}, {Keep: 2}, {DryRun: true}} {
		f.ends(f.Prune(t.Context(), sparing), "")
	}
	f.has(3, 2, 2)
	f.ends(f.Prune(t.Context(), PruneOptions{}), status.ErrGateFailed.Error())
	f.has(3, 2, 1)
	f.ends(f.Delete(t.Context(), []string{Last}, false), "the only way to resume or revert")
	f.ends(f.Delete(t.Context(), []string{Last}, true), "")
	f.has(3, 2, 0)
}

func TestARunIsClaimedWhileItIsWorkedOn(t *testing.T) {
	f := newFixture(t)
	var running []store.Run
	var resumed error
	f.before("Apply", func() (err error) {
		resumed = f.Resume(t.Context(), Last, ResumeOptions{})
		running, err = f.Find(t.Context(), Last)
		return err
	})
	f.ends(f.start(Options{Yes: true}, "a"), "")
	f.ends(resumed, "another salve is working")
	if running[0].State != store.Running || f.State(running[0]) != store.Interrupted {
		t.Errorf("a run is %s while it is claimed, and %s once its claim is gone", running[0].State, f.State(running[0]))
	}
}

func TestNamedCanariesGoFirst(t *testing.T) {
	targets, stages, err := (&Staging{Canary: "c, b,c", Wave: rollout.Share{N: 1}}).arrange([]string{"a", "b", "c"})
	if err != nil || !slices.Equal(targets, []string{"c", "b", "a"}) || stages.Canaries != 2 {
		t.Errorf("got %v, %+v, %v", targets, stages, err)
	}
}

func TestStoredOptionsKeepTheirFormat(t *testing.T) {
	const stored = `{"reboot":true,"max_attempts":3,"yes":true,"no_tips":true,"parallel":4,"no_record":true,` +
		`"stages":{"canaries":1,"wave":{"n":25,"percent":true},"max_failures":{"n":2}},"temporal":"t:7233","queue":"salve"}`
	var options Options
	err := json.Unmarshal([]byte(stored), &options)
	if again, _ := json.Marshal(ResumeOptions{}.over(options)); err != nil || string(again) != stored {
		t.Errorf("got %s (%v)", again, err)
	}
}

func TestStoredPatchSettingsHoldNoPassword(t *testing.T) {
	var opened []Feeds
	open := func(feeds Feeds) (*advisory.DB, error) {
		opened = append(opened, feeds)
		return advisory.Open(advisory.Config{Dir: t.TempDir(), Offline: true, Status: status.Discard})
	}
	given := Feeds{OSV: "https://me:secret@osv.test", EPSS: "https://epss.test/scores"}
	work, err := Patch{Feeds: given, VEX: "/fixed.json"}.Work(t.Context(), open)
	stored, _ := json.Marshal(work.Settings)
	const want = `{"version":1,"host":{},"lock_wait":0,"osv":"none","kev":"none","epss":"https://epss.test/scores","vex":"/fixed.json"}`
	if err != nil || string(stored) != want || opened[0] != given {
		t.Errorf("opened %+v, and stored %s (%v)", opened, stored, err)
	}
	if _, err := RebuildPatch(t.Context(), []byte(`{"version":2}`), open); status.HintOf(err) != "upgrade salve" {
		t.Errorf("settings of a later version give %v", err)
	}
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"salve/internal/agent"
	"salve/internal/harness"
	"salve/internal/memory"
	"salve/internal/report"
	"salve/internal/status"
	"salve/internal/store"
)

// An activeRun is a run that this process has in hand.
type activeRun struct {
	flags   *remediateFlags
	work    remediation
	job     *harness.Job
	history *store.Store
	voice   *voice
	// release lets another process take the run.
	release func()
	// stop ends the work on every target after the change in hand, as an interrupt does.
	stop func()
	// failures holds errors by target, and bars their progress.
	failures, bars sync.Map
}

func runDir(id string) (string, error) {
	path, err := historyPath()
	return filepath.Join(filepath.Dir(path), "runs", id), err
}

// claimRun keeps a second process from working on a run. The lock ends with its holder.
func claimRun(id string) (dir string, release func(), err error) {
	if dir, err = runDir(id); err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	// A listing holds the lock for a moment.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if locked, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil && ctx.Err() == nil {
		return "", nil, err
	} else if !locked {
		return "", nil, withHint(fmt.Errorf("another salve is working on run %s", id), "follow it with `salve runs show %s`", id)
	}
	return dir, func() { _ = lock.Unlock() }, nil
}

// trueState tells a run whose process was killed from one that is running.
func trueState(run store.Run) store.State {
	dir, err := runDir(run.ID)
	if err != nil || run.State != store.Running {
		return run.State
	}
	lock := flock.New(filepath.Join(dir, "lock"), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Unlock() }()
	if free, _ := lock.TryRLock(); free {
		return store.Interrupted
	}
	return run.State
}

// forgetRun deletes a run and its folder.
func forgetRun(ctx context.Context, history *store.Store, id string) error {
	dir, err := runDir(id)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return history.Delete(ctx, id)
}

func (f *remediateFlags) activate(ctx context.Context, history *store.Store, id string, work remediation, voice *voice) (*activeRun, error) {
	r := &activeRun{flags: f, work: work, history: history, voice: voice}
	stopped, stop := context.WithCancel(ctx)
	r.stop = stop
	r.job = &harness.Job{Skill: work.skill, Log: harness.StoreLog{Store: history}, Run: id, Options: f.Options, Stop: stopped.Done(), Observe: r.show}
	if !f.NoTips {
		r.job.Memory = &memory.Memory{Store: history}
	}
	if f.model.mode != "" {
		model, err := f.model.connect(voice)
		if err != nil {
			return nil, err
		} else if model != nil {
			r.job.Agent = &agent.Agent{Model: model, Mode: f.model.mode, Limits: f.model.limits}
		}
	}
	var err error
	r.job.Dir, r.release, err = claimRun(id)
	return r, err
}

// each acts on the targets, several at once. After an interrupt or a failed revert
// it starts no more. Their errors are in their logs, and so in the result.
func (r *activeRun) each(ctx context.Context, targets []string, act func(context.Context, string) (*harness.History, error)) []*harness.History {
	histories := make([]*harness.History, len(targets))
	slots := make(chan struct{}, max(r.flags.Parallel, 1))
	var running sync.WaitGroup
	for i, target := range targets {
		histories[i] = harness.Replay(target, nil)
		slots <- struct{}{}
		if ctx.Err() != nil || r.stopped() {
			<-slots
			continue
		}
		running.Go(func() {
			defer func() { <-slots }()
			var err error
			if histories[i], err = act(ctx, target); err != nil {
				r.failures.Store(target, err)
			}
		})
	}
	running.Wait()
	return histories
}

func (r *activeRun) stopped() bool {
	select {
	case <-r.job.Stop:
		return true
	default:
		return false
	}
}

// workOn does one target's work. An interrupt lets a live target's change be
// verified or reverted first, since it should not be left in between.
func (r *activeRun) workOn(ctx context.Context, target string, holds ...harness.Hold) (*harness.History, error) {
	if !r.job.Skill.Spec().Scratch && !r.flags.DryRun {
		defer context.AfterFunc(ctx, func() {
			r.voice.Warn("stopping after the change in hand; interrupt again to quit at once, and go on later with `salve runs resume " + r.job.Run + "`")
		})()
		ctx = context.WithoutCancel(ctx)
	}
	return r.job.Work(ctx, target, holds...)
}

// show is the live progress.
func (r *activeRun) show(e harness.Event) {
	if e.Kind == harness.Halted && e.Outcome == harness.RevertFailed {
		r.stop()
	}
	if bar, ok := r.bars.LoadAndDelete(e.Target); ok {
		bar.(status.Task).Done()
	}
	spec, v := r.job.Skill.Spec(), r.voice
	switch {
	case v.quiet, r.flags.DryRun && e.Kind != harness.Noted:
		return
	case e.Kind == harness.Scanned && r.flags.Yes && len(e.Items) > 0:
		v.progress.print(r.planText(harness.Replay(e.Target, []harness.Event{e})))
	case e.Kind == harness.Deferred && !r.flags.Yes:
		// The plan is about to show it.
	case v.verbose || report.Newsworthy(e):
		v.progress.print(report.EventLine(e, spec, v.screen))
	}
	if doing := activities[e.Kind]; doing != "" {
		r.bars.Store(e.Target, v.Begin(e.Target+": "+doing, 0, status.Items))
	}
}

var activities = map[harness.Kind]string{
	harness.Beginning: "saving a checkpoint", harness.Applying: "applying", harness.Evaluating: "verifying",
	harness.Reverting: "reverting", harness.Rebooting: "rebooting", harness.RollingBack: "rolling back",
}

// report records how the run ended, and writes its result, even after an interrupt.
func (r *activeRun) report(ctx context.Context) (*harness.Result, error) {
	interrupted, ctx := ctx.Err() != nil, context.WithoutCancel(ctx)
	r.voice.settle()
	record, err := harness.Load(ctx, r.history, store.Run{ID: r.job.Run})
	if err != nil {
		return &harness.Result{}, err
	}
	result := record.Result()
	summary, state := result.Summary(r.flags.Options), store.Finished
	switch unfinished := summary.Targets[harness.TargetUnfinished] > 0; {
	case unfinished && interrupted:
		state = store.Interrupted
		r.voice.note("go on with `salve runs resume %s`, or undo it with `salve runs revert %[1]s`", r.job.Run)
	case unfinished, summary.Targets[harness.TargetNeedsPerson] > 0:
		state = store.Failed
	}
	err = errors.Join(r.history.Finish(ctx, r.job.Run, state, summary), r.write(result))
	if r.work.after != nil {
		err = errors.Join(err, r.work.after(result))
	}
	return result, err
}

func (r *activeRun) write(result *harness.Result) error {
	f, spec := r.flags, r.job.Skill.Spec()
	err := f.output.write(func(out *os.File) error {
		if write := r.work.formats[f.format]; write != nil {
			return write(out, result)
		} else if f.format == formatJSON {
			return report.RemediationJSON(out, result)
		}
		err := report.RemediationText(out, result, spec, report.Options{Screen: screenOf(out), Verbose: f.verbose, Quiet: f.quiet})
		if err != nil || r.work.epilogue == nil {
			return err
		}
		return r.work.epilogue(out, result)
	})
	if err == nil && !f.output.isStdout() {
		r.voice.note("wrote %s; %s", f.output, report.RemediationSummary(result, spec))
	}
	return err
}

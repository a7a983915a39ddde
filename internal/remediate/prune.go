package remediate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"salve/internal/harness"
	"salve/internal/status"
	"salve/internal/store"
)

// PruneOptions choose the runs to delete.
type PruneOptions struct {
	OlderThan time.Duration
	// Keep is how many of the newest runs stay, whatever their age.
	Keep int
	// Force is as for [Engine.Delete].
	Force, DryRun bool
}

// Prune deletes the old runs. One that must be kept does not stop the others.
func (e *Engine) Prune(ctx context.Context, with PruneOptions) error {
	runs, err := e.Store.Runs(ctx, 0)
	if err != nil {
		return err
	}
	old, left := 0, 0
	for _, run := range runs[min(with.Keep, len(runs)):] {
		if time.Since(run.Started) < with.OlderThan {
			continue
		}
		old++
		if with.DryRun {
			e.UI.Note("would delete run %s, the %s of %s", run.ID, run.Kind, run.Target)
		} else if err := e.delete(ctx, run, with.Force); err != nil {
			left++
			e.UI.Warn(err.Error())
		}
	}
	if old == 0 {
		e.UI.Note("there is no run to prune")
	} else if left > 0 {
		e.UI.Note("kept %d of %d old runs; --force deletes them too", left, old)
		return status.ErrGateFailed
	}
	return nil
}

// Delete deletes runs, and the checkpoints that they keep on their targets. Unless forced,
// it stops at a run that is unfinished, or whose checkpoints are out of reach.
func (e *Engine) Delete(ctx context.Context, ids []string, force bool) error {
	runs, err := e.Find(ctx, ids...)
	for _, run := range runs {
		if err := e.delete(ctx, run, force); err != nil {
			return status.WithHint(err, "--force deletes it all the same")
		}
	}
	return err
}

func (e *Engine) delete(ctx context.Context, run store.Run, force bool) error {
	record, err := harness.Load(ctx, e.Store, run)
	if err == nil {
		release, claimErr := e.claim(run.ID)
		if claimErr != nil {
			return claimErr
		}
		defer release()
		err = e.discardCheckpoints(ctx, record)
	}
	switch {
	case err == nil, errors.Is(err, store.ErrNoRecipe):
	case force:
		e.UI.Warn(fmt.Sprintf("run %s may leave checkpoints behind: %v", run.ID, err))
	default:
		return fmt.Errorf("run %s is kept: %w", run.ID, err)
	}
	if err := e.forget(ctx, run.ID); err != nil {
		return err
	}
	e.UI.Note("deleted run %s", run.ID)
	return nil
}

func (e *Engine) discardCheckpoints(ctx context.Context, record *harness.Record) error {
	var changed []string
	for _, h := range record.Histories {
		switch s := h.Summary(); {
		case !h.Changed():
		case s.State == harness.TargetUnfinished || s.State == harness.TargetNeedsPerson:
			return fmt.Errorf("it is the only way to resume or revert its work on %s", s.Name)
		case !record.Spec.Scratch:
			changed = append(changed, s.Name)
		}
	}
	rebuild := e.Rebuilders[record.Run.Kind]
	if len(changed) == 0 || rebuild == nil {
		return nil
	}
	work, err := rebuild(ctx, record.Recipe.Settings)
	if err != nil {
		return err
	}
	job := harness.Job{Skill: work.Skill, Log: harness.StoreLog{Store: e.Store}, Run: record.Run.ID, Dir: e.dirOf(record.Run.ID)}
	for _, target := range changed {
		if failure := job.Discard(ctx, target); failure != nil && err == nil {
			err = fmt.Errorf("cannot free its checkpoints on %s: %w", target, failure)
		}
	}
	return err
}

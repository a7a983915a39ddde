package remediate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"salve/internal/harness"
	"salve/internal/remediate/rollout"
	"salve/internal/status"
	"salve/internal/store"
)

// RevertOptions say what to undo. The consent that the run had, to go ahead and to
// reboot, does not carry over.
type RevertOptions struct {
	Yes, Reboot bool
	// Only names some of the run's targets. If it is empty, all are taken.
	Only []string
	// Force reverts a target although a later run has changed it.
	Force bool
}

// Revert undoes what a run has changed.
func (e *Engine) Revert(ctx context.Context, id string, with RevertOptions) error {
	r, record, release, err := e.reopen(ctx, id, ResumeOptions{Yes: with.Yes, Reboot: &with.Reboot})
	if err != nil {
		return err
	}
	defer release()
	targets, err := e.revertible(ctx, record, with)
	if err != nil {
		return err
	} else if len(targets) == 0 {
		e.UI.Note("run %s has left no change to revert", r.id)
		return nil
	}
	if !with.Yes {
		question := fmt.Sprintf("Undo the %s of %s on %s?", record.Run.Kind, record.Run.Started.Local().Format(time.DateTime), someTargets(targets))
		if err := e.UI.Confirm(ctx, question); err != nil {
			return err
		}
	}
	if _, err := r.roll(ctx, rollout.Revert, targets); err != nil {
		return err
	}
	result, _, err := r.finish(ctx)
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(slices.Clone(result.Targets), func(t harness.TargetResult) bool { return !slices.Contains(targets, t.Name) })
	for i, t := range chosen {
		if t.State != harness.TargetReverted && t.State != harness.TargetNeedsPerson {
			chosen[i].State = harness.TargetUnfinished // its turn never came
		}
	}
	return r.failure(chosen, "revert")
}

// A RevertPlan is what a revert would do to each target.
type RevertPlan struct {
	Run     string
	Spec    *harness.Spec
	Targets []harness.RevertPlan
}

// Refused reports whether some target could not be reverted.
func (p RevertPlan) Refused() bool {
	return slices.ContainsFunc(p.Targets, func(t harness.RevertPlan) bool { return t.Error != "" })
}

// PlanRevert is the dry run of [Engine.Revert].
func (e *Engine) PlanRevert(ctx context.Context, id string, with RevertOptions) (RevertPlan, error) {
	r, record, release, err := e.reopen(ctx, id, ResumeOptions{})
	if err != nil {
		return RevertPlan{}, err
	}
	defer release()
	targets, err := e.revertible(ctx, record, with)
	if err != nil {
		return RevertPlan{}, err
	}
	plan := RevertPlan{r.id, r.work.Skill.Spec(), make([]harness.RevertPlan, len(targets))}
	var group errgroup.Group
	group.SetLimit(max(r.options.Parallel, 1))
	for i, target := range targets {
		group.Go(func() error {
			plan.Targets[i] = r.job.PlanRevert(ctx, record.Histories[slices.Index(r.targets, target)])
			return ctx.Err()
		})
	}
	return plan, group.Wait()
}

// revertible returns the targets that hold changes of the run.
func (e *Engine) revertible(ctx context.Context, record *harness.Record, with RevertOptions) ([]string, error) {
	for _, name := range with.Only {
		if !slices.Contains(record.Recipe.Targets, name) {
			return nil, fmt.Errorf("run %s did not work on %q, but on %s", record.Run.ID, name, someTargets(record.Recipe.Targets))
		}
	}
	var targets []string
	for i, h := range record.Histories {
		target := record.Recipe.Targets[i]
		halfDone := h.Undoing() && h.Summary().State != harness.TargetReverted
		if !h.Changed() && !halfDone || len(with.Only) > 0 && !slices.Contains(with.Only, target) {
			continue
		}
		if !with.Force {
			if err := e.checkNoLaterRun(ctx, record.Run, target); err != nil {
				return nil, err
			}
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func (e *Engine) checkNoLaterRun(ctx context.Context, run store.Run, target string) error {
	others, err := e.Store.RunsOn(ctx, target)
	for _, other := range others {
		if !other.Started.After(run.Started) {
			break
		}
		events, err := harness.StoreLog{Store: e.Store}.Events(ctx, other.ID, target)
		if err != nil {
			return err
		}
		if harness.Replay(target, events).Changed() {
			return status.WithHint(errors.New("run "+other.ID+" has changed "+target+" since"), "revert that one first, or add --force")
		}
	}
	return err
}

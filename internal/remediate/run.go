package remediate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"salve/internal/harness"
	"salve/internal/memory"
	"salve/internal/remediate/rollout"
	"salve/internal/status"
	"salve/internal/store"
)

// A run is one that this process works on.
type run struct {
	*Engine
	id      string
	work    Work
	targets []string
	options Options
	job     harness.Job
	// failures holds errors by target. The log has only their text.
	failures sync.Map
}

// prepare readies a run's job, without claiming the run.
func (e *Engine) prepare(id string, work Work, targets []string, options Options) (r *run, err error) {
	r = &run{Engine: e, id: id, work: work, targets: targets, options: options, job: harness.Job{
		Skill: work.Skill, Log: harness.StoreLog{Store: e.Store}, Run: id, Dir: e.dirOf(id),
		Observe: e.UI.Watch(work.Skill.Spec(), options), Secrets: e.Secrets,
	}}
	if !options.NoTips {
		r.job.Memory = &memory.Memory{Store: e.Store}
	}
	if e.NewAgent != nil {
		r.job.Agent, err = e.NewAgent()
	}
	return r, err
}

// take prepares a run, and keeps other processes from it until release.
func (e *Engine) take(id string, work Work, targets []string, options Options) (r *run, release func(), err error) {
	if r, err = e.prepare(id, work, targets, options); err == nil {
		release, err = e.claim(id)
	}
	return r, release, err
}

// approve scans the targets whose work has not begun, shows the plan, and asks
// whether to carry it out.
func (r *run) approve(ctx context.Context) error {
	if r.options.Yes || r.options.DryRun {
		return nil
	}
	if _, err := r.roll(ctx, rollout.Plan, r.targets); err != nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	r.UI.Settle()
	record, err := harness.Load(ctx, r.Store, store.Run{ID: r.id})
	if err != nil {
		return err
	}
	plans := slices.DeleteFunc(record.Histories, (*harness.History).Begun)
	planned := harness.NewResult(r.id, plans...).Counts()[harness.Planned]
	if planned == 0 {
		return nil
	}
	spec := r.work.Skill.Spec()
	r.UI.ShowPlan(spec, plans, r.work.Caution)
	question := "Go ahead with " + spec.Count(planned)
	if r.options.Reboot {
		question += ", and reboot where needed"
	}
	return r.UI.Confirm(ctx, question+"?")
}

// complete does what is left of the work, and publishes the result.
func (r *run) complete(ctx context.Context) error {
	r.UI.Note("this is run %s", r.id)
	rolled, err := r.roll(ctx, rollout.Work, r.targets)
	if err != nil {
		return status.WithHint(err, "the workers may be going on; `salve runs resume %s` follows the rollout again", r.id)
	}
	result, state, err := r.finish(ctx)
	if err != nil {
		return err
	}
	if r.options.NoRecord && state == store.Finished {
		r.erase(context.WithoutCancel(ctx))
	}
	if rolled.Halt != "" {
		r.UI.Note("the rollout was halted, since %s; `salve runs resume %s` goes on with the other hosts", rolled.Halt, r.id)
		// The hosts that it did not start are work left undone, and no error.
		tried := slices.DeleteFunc(slices.Clone(result.Targets), func(t harness.TargetResult) bool { return t.State == harness.TargetUnfinished && t.Error == "" })
		return cmp.Or(r.failure(tried, "resume"), status.ErrGateFailed)
	}
	if err := r.failure(result.Targets, "resume"); err != nil {
		return err
	}
	if !result.Complete() && !r.options.DryRun {
		return status.ErrGateFailed
	}
	return nil
}

// roll takes a step on the targets. Their errors are in their logs, and so in the result.
func (r *run) roll(ctx context.Context, step rollout.Step, targets []string) (rollout.Result, error) {
	o := r.options
	pass := rollout.Rollout{Run: r.id, Hosts: len(targets), Parallel: o.Parallel, Step: step, Options: o.Options}
	if step == rollout.Work && !o.DryRun {
		pass.Stages, pass.OnlyPlanned = o.Stages, !o.Yes
		if !r.work.Skill.Spec().Scratch {
			defer context.AfterFunc(ctx, func() {
				r.UI.Warn("stopping after the change in hand; interrupt again to quit at once, and go on later with `salve runs resume " + r.id + "`")
			})()
		}
	}
	if o.Temporal != "" && step != rollout.Revert {
		return r.rollOnCluster(ctx, pass)
	}
	return r.runner(targets).Roll(ctx, pass), nil
}

func (r *run) runner(targets []string) *rollout.Runner {
	return &rollout.Runner{Job: r.job, Hosts: targets, Ended: r.ended}
}

// ended keeps a target's error, and records what the run has found and left there.
func (r *run) ended(ctx context.Context, step rollout.Step, h *harness.History, err error) {
	name := h.Summary().Name
	if err != nil {
		r.failures.Store(name, err)
	}
	if step == rollout.Plan || r.work.Exposes == nil || r.options.NoRecord || !h.Scanned() {
		return
	}
	survey, findings, err := r.Survey(r.id, r.work.Kind, h, r.work.Exposes)
	if err == nil {
		err = r.Store.AddSurvey(ctx, survey, findings)
	}
	if err != nil {
		r.UI.Warn(fmt.Sprintf("the dashboard will not show the state of %s: %v", name, err))
	}
}

// finish records how the run ended, and publishes its result, even after an interrupt.
func (r *run) finish(ctx context.Context) (*harness.Result, store.State, error) {
	r.UI.Settle()
	lasting := context.WithoutCancel(ctx)
	result, state, err := harness.Close(lasting, r.Store, r.id, ctx.Err() != nil)
	if result == nil {
		return nil, state, err
	}
	if state == store.Interrupted {
		r.UI.Note("go on with `salve runs resume %s`, or undo it with `salve runs revert %[1]s`", r.id)
	}
	return result, state, errors.Join(err, r.Publish(lasting, r.work, result))
}

// erase deletes a run that was not to be recorded, and that needed its log until now.
func (r *run) erase(ctx context.Context) {
	record, err := harness.Load(ctx, r.Store, store.Run{ID: r.id, Kind: r.work.Kind})
	if err == nil {
		err = r.discardCheckpoints(ctx, record)
	}
	if err == nil {
		err = r.forget(ctx, r.id)
	}
	if err != nil {
		r.UI.Warn(fmt.Sprintf("run %s is still recorded: %v", r.id, err))
	}
}

// failure returns why a target could not be finished, or nil. Its hint names the
// `salve runs` command, by its verb, that goes on.
func (r *run) failure(targets []harness.TargetResult, verb string) error {
	in := func(state harness.TargetState) []harness.TargetResult {
		return slices.DeleteFunc(slices.Clone(targets), func(t harness.TargetResult) bool { return t.State != state })
	}
	if broken := in(harness.TargetNeedsPerson); len(broken) > 0 {
		return status.WithHint(fmt.Errorf("%s needs a person: %s", broken[0].Name, broken[0].Error),
			"`salve runs show %s --verbose` has every step, and `salve runs revert %[1]s` tries again to undo the run", r.id)
	}
	unfinished := in(harness.TargetUnfinished)
	if len(unfinished) == 0 {
		return nil
	}
	first := unfinished[max(0, slices.IndexFunc(unfinished, func(t harness.TargetResult) bool { return t.Error != "" }))]
	err := errors.New(first.Name + ": " + cmp.Or(first.Error, "its work was not started"))
	if cause, ok := r.failures.Load(first.Name); ok {
		err = fmt.Errorf("%s: %w", first.Name, cause.(error))
	}
	if status.HintOf(err) != "" || r.options.DryRun {
		return err
	}
	return status.WithHint(err, "once that is put right, go on with `salve runs %s %s`", verb, r.id)
}

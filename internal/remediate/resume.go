package remediate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"salve/internal/harness"
	"salve/internal/remediate/rollout"
	"salve/internal/status"
	"salve/internal/store"
)

// ResumeOptions change a run's stored options for one resumption. What is nil stays.
type ResumeOptions struct {
	Yes         bool
	Until       *time.Time
	Reboot      *bool
	MaxFailures *rollout.Share
}

// Resume does what is left of a run. It asks about targets whose plan nobody has approved.
func (e *Engine) Resume(ctx context.Context, id string, with ResumeOptions) error {
	r, record, release, err := e.reopen(ctx, id, with)
	if err != nil {
		return err
	}
	defer release()
	if slices.ContainsFunc(record.Histories, (*harness.History).Undoing) {
		return status.WithHint(fmt.Errorf("run %s has been reverted, wholly or in part", r.id), "`salve runs revert %s` completes that; start a new run for the work", r.id)
	}
	if err := r.approve(ctx); err != nil {
		return err
	}
	if until := r.options.Until; !until.IsZero() && until.Before(time.Now()) {
		e.UI.Note("the run's window has closed, so it only winds up")
	}
	if err := e.Store.Reopen(ctx, r.id); err != nil {
		return err
	}
	return r.complete(ctx)
}

// reopen takes a recorded run. Here [Last] is the newest of a kind that can be rebuilt.
func (e *Engine) reopen(ctx context.Context, id string, with ResumeOptions) (r *run, record *harness.Record, release func(), err error) {
	if id == Last {
		all, err := e.Store.Runs(ctx, 0)
		if err != nil {
			return nil, nil, nil, err
		}
		if i := slices.IndexFunc(all, func(run store.Run) bool { return e.Rebuilders[run.Kind] != nil }); i >= 0 {
			id = all[i].ID
		}
	}
	runs, err := e.Find(ctx, id)
	if err == nil {
		record, err = harness.Load(ctx, e.Store, runs[0])
	}
	if err != nil {
		return nil, nil, nil, err
	}
	id, rebuild := record.Run.ID, e.Rebuilders[record.Run.Kind]
	if rebuild == nil {
		return nil, nil, nil, status.WithHint(fmt.Errorf("this salve does not know the kind of run %s, %q", id, record.Run.Kind), "upgrade salve")
	}
	var options Options
	if err := json.Unmarshal(record.Recipe.Options, &options); err != nil {
		return nil, nil, nil, fmt.Errorf("run %s is damaged: %w", id, err)
	}
	work, err := rebuild(ctx, record.Recipe.Settings)
	if err == nil {
		r, release, err = e.take(id, work, record.Recipe.Targets, with.over(options))
	}
	return r, record, release, err
}

func (with ResumeOptions) over(o Options) Options {
	o.Yes = o.Yes || with.Yes
	o.Until, o.Reboot = *cmp.Or(with.Until, &o.Until), *cmp.Or(with.Reboot, &o.Reboot)
	if with.MaxFailures != nil && o.Stages != nil {
		o.Stages.MaxFailures = *with.MaxFailures
	}
	return o
}

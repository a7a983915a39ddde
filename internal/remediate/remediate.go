// Package remediate is the engine behind fix, patch and harden. It records a run,
// asks for consent, has the harness do each target, and later resumes, reverts or
// deletes the run. It writes to no stream: the caller shows events and results.
//
// An error that is a [status.ErrGateFailed] means that the engine did its job, and
// that work is left undone.
package remediate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"salve/internal/agent"
	"salve/internal/harness"
	"salve/internal/lists"
	"salve/internal/prose"
	"salve/internal/remediate/rollout"
	"salve/internal/secret"
	"salve/internal/store"
)

// An Engine starts runs, and acts on the recorded ones.
type Engine struct {
	Runs
	UI UI
	// Rebuilders has an entry for each kind of run that can be resumed or reverted.
	Rebuilders map[string]Rebuilder
	// Publish delivers a run's result, also after an interrupt. The run is not deleted
	// or released to another process before it returns.
	Publish func(context.Context, Work, *harness.Result) error
	// Survey turns a host's history into the findings that the dashboard shows.
	Survey  func(run, kind string, h *harness.History, exposes func(harness.ItemResult) bool) (store.Survey, []store.Finding, error)
	Secrets *secret.Masker
	// NewAgent gives each run its model. It may be nil, and may return nil.
	NewAgent func() (*agent.Agent, error)
	// Dial is needed only for runs whose options name a Temporal service.
	Dial func(context.Context, Options) (Cluster, error)
}

// A UI is the person who watches a run. It is safe for concurrent use.
type UI interface {
	Note(format string, args ...any)
	Warn(message string)
	// Watch returns the observer of one run's events.
	Watch(*harness.Spec, Options) func(harness.Event)
	// Settle ends any display of progress.
	Settle()
	// ShowPlan comes before the question whether to go on. The caution may be empty.
	ShowPlan(spec *harness.Spec, plans []*harness.History, caution string)
	// Confirm returns nil only if the answer is yes.
	Confirm(ctx context.Context, question string) error
}

// A Cluster has other processes do a rollout. They share the engine's store.
type Cluster interface {
	Roll(context.Context, rollout.Rollout) (rollout.Result, error)
	Close()
}

// Work is a skill, set up for one run.
type Work struct {
	// Kind is the command's name, and its key among the rebuilders.
	Kind string
	// Settings are stored as JSON for the rebuilder. They hold no secrets.
	Settings any
	Skill    harness.Skill
	// Caution is said before the question whether to go on. It may be empty.
	Caution string
	// Exposes says which items are flaws of their target, for the dashboard. If it is
	// nil, what the run found is not recorded as its targets' state.
	Exposes func(harness.ItemResult) bool
}

// A Rebuilder makes a run's work again from the settings stored with it. The skill
// can be used until ctx ends.
type Rebuilder func(ctx context.Context, settings json.RawMessage) (Work, error)

// Options apply again when a run is resumed. Their JSON is a stored format.
type Options struct {
	harness.Options
	// Yes goes ahead without asking.
	Yes      bool `json:"yes,omitempty"`
	NoTips   bool `json:"no_tips,omitempty"`
	Parallel int  `json:"parallel,omitempty"`
	// NoRecord deletes the run once it is finished.
	NoRecord bool `json:"no_record,omitempty"`
	// Stages is set by [Engine.Start] for a rollout over several hosts.
	Stages *rollout.Stages `json:"stages,omitempty"`
	ClusterOptions
}

// ClusterOptions name the Temporal service that spreads the work, if any.
type ClusterOptions struct {
	Temporal string `json:"temporal,omitempty"`
	Queue    string `json:"queue,omitempty"`
}

// Check fails for a limit that is out of range.
func (o Options) Check() error {
	if o.MaxAttempts < 1 || o.Budget < 0 || o.Parallel < 0 {
		return errors.New("--max-attempts must be above 0, and --time-budget and --parallel not below it")
	}
	return nil
}

// Start records a new run and does it. A run that is declined leaves no record.
// With no staging, the targets are taken as they come.
func (e *Engine) Start(ctx context.Context, work Work, targets []string, options Options, staging *Staging) (err error) {
	if targets, options.Stages, err = staging.arrange(lists.Distinct(targets)); err != nil {
		return err
	}
	id, err := e.record(ctx, work, targets, options)
	if err != nil {
		return err
	}
	r, release, err := e.take(id, work, targets, options)
	if err != nil {
		return errors.Join(err, e.forget(ctx, id))
	}
	defer release()
	if err := r.approve(ctx); err != nil {
		return errors.Join(err, e.forget(context.WithoutCancel(ctx), id))
	}
	return r.complete(ctx)
}

func (e *Engine) record(ctx context.Context, work Work, targets []string, options Options) (string, error) {
	spec, specErr := json.Marshal(work.Skill.Spec())
	stored, optionsErr := json.Marshal(options)
	settings, settingsErr := json.Marshal(work.Settings)
	if err := errors.Join(specErr, optionsErr, settingsErr); err != nil {
		return "", fmt.Errorf("recording the run: %w", err)
	}
	id, err := e.Store.Begin(ctx, work.Kind, someTargets(targets))
	if err != nil {
		return "", err
	}
	return id, e.Store.AddRecipe(ctx, id, store.Recipe{Targets: targets, Spec: spec, Options: stored, Settings: settings})
}

func someTargets(targets []string) string { return prose.AtMost(3, targets) }

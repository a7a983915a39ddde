package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"salve/internal/fleet"
	"salve/internal/harness"
	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/store"
	"salve/internal/terminal"
)

// A remediation is what a command asks of the harness.
type remediation struct {
	// kind is the command's name, and its key among the rebuilders.
	kind    string
	targets []string
	// settings are stored as JSON for the rebuilder. They hold no secrets.
	settings any
	skill    harness.Skill

	// The rest is optional.

	// caution is said before the question whether to go on.
	caution string
	// formats write the result in those beyond text and json.
	formats map[format]func(*os.File, *harness.Result) error
	// epilogue follows the result as text, and after follows it in any format.
	epilogue func(*os.File, *harness.Result) error
	after    func(*harness.Result) error
	// exposes says which items are flaws of their target, for the dashboard. With
	// none, what the run found is not recorded as its targets' state.
	exposes func(harness.ItemResult) bool
}

// run records a new run, does it, and reports. Its error sets the exit code.
func (f *remediateFlags) run(ctx context.Context, console *terminal.Console, work remediation) error {
	console.Quiet, console.Verbose = f.quiet, f.verbose
	if err := cmp.Or(f.check(), f.checkCluster(ctx)); err != nil {
		return err
	}
	history, err := openHistory(ctx)
	if err != nil {
		return status.WithHint(err, "no change is made without its record; check --store, or set %s to a folder that can hold it", settings.HomeVariable)
	}
	defer history.Close()
	if work.targets, err = f.arrange(distinctTargets(work.targets)); err != nil {
		return err
	}
	id, err := f.begin(ctx, history, work)
	if err != nil {
		return err
	}
	r, err := f.activate(history, id, work, console)
	if err != nil {
		return errors.Join(err, forgetRun(ctx, history, id))
	}
	defer r.release()
	if !f.DryRun && !f.Yes {
		if err := r.approve(ctx); err != nil {
			return errors.Join(err, forgetRun(context.WithoutCancel(ctx), history, id))
		}
	}
	return r.complete(ctx)
}

func distinctTargets(targets []string) (distinct []string) {
	seen := map[string]bool{}
	for _, target := range targets {
		if !seen[target] {
			seen[target], distinct = true, append(distinct, target)
		}
	}
	return distinct
}

func (f *remediateFlags) begin(ctx context.Context, history *store.Store, work remediation) (string, error) {
	spec, specErr := json.Marshal(work.skill.Spec())
	options, optionsErr := json.Marshal(f.runOptions)
	settings, settingsErr := json.Marshal(work.settings)
	if err := errors.Join(specErr, optionsErr, settingsErr); err != nil {
		return "", fmt.Errorf("recording the run: %w", err)
	}
	id, err := history.Begin(ctx, work.kind, someTargets(work.targets))
	if err != nil {
		return "", err
	}
	return id, history.AddRecipe(ctx, id, store.Recipe{Targets: work.targets, Spec: spec, Options: options, Settings: settings})
}

func someTargets(targets []string) string {
	const shown = 3
	if len(targets) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(targets[:shown-1], ", "), len(targets)-shown+1)
	}
	return strings.Join(targets, ", ")
}

// complete does what is left of the work, and reports.
func (r *activeRun) complete(ctx context.Context) error {
	r.console.Note("this is run %s", r.job.Run)
	ending, err := r.roll(ctx, fleet.Work, r.work.targets)
	if err != nil {
		return status.WithHint(err, "the workers may be going on; `salve runs resume %s` follows the rollout again", r.job.Run)
	}
	result, state, err := r.report(ctx)
	if err != nil {
		return err
	}
	if r.flags.NoRecord && state == store.Finished {
		r.erase(context.WithoutCancel(ctx))
	}
	if ending.Halt != "" {
		r.console.Note("the rollout was halted, since %s; `salve runs resume %s` goes on with the other hosts", ending.Halt, r.job.Run)
		// Those that it spared are work left undone, and no trouble.
		result.Targets = slices.DeleteFunc(result.Targets, func(t harness.TargetResult) bool { return t.State == harness.TargetUnfinished && t.Error == "" })
		return cmp.Or(r.trouble(result, "resume"), status.ErrGateFailed)
	}
	if err := r.trouble(result, "resume"); err != nil {
		return err
	}
	if !result.Complete() && !r.flags.DryRun {
		return status.ErrGateFailed
	}
	return nil
}

// erase is --no-record for a run that needed its log until now.
func (r *activeRun) erase(ctx context.Context) {
	record, err := harness.Load(ctx, r.history, store.Run{ID: r.job.Run, Kind: r.work.kind})
	if err == nil {
		err = (&pruner{console: r.console}).discard(ctx, r.history, record, r.job.Dir)
	}
	if err == nil {
		err = forgetRun(ctx, r.history, r.job.Run)
	}
	if err != nil {
		r.console.Warn(fmt.Sprintf("run %s is still recorded: %v", r.job.Run, err))
	}
}

// trouble returns why salve could not do its job, and the command that goes on.
func (r *activeRun) trouble(result *harness.Result, verb string) error {
	in := func(state harness.TargetState) []harness.TargetResult {
		return slices.DeleteFunc(slices.Clone(result.Targets), func(t harness.TargetResult) bool { return t.State != state })
	}
	if stranded := in(harness.TargetNeedsPerson); len(stranded) > 0 {
		return status.WithHint(fmt.Errorf("%s needs a person: %s", stranded[0].Name, stranded[0].Error),
			"`salve runs show %s --verbose` has every step, and `salve runs revert %[1]s` tries again to undo the run", r.job.Run)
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
	if status.HintOf(err) != "" || r.flags.DryRun {
		return err
	}
	return status.WithHint(err, "once that is put right, go on with `salve runs %s %s`", verb, r.job.Run)
}

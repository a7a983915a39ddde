package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/fleet"
	"salve/internal/harness"
	"salve/internal/status"
	"salve/internal/store"
	"salve/internal/terminal"
)

// reactivate takes a stored run in hand, with the options that it had, except
// those that the command's flags set anew.
func (f *remediateFlags) reactivate(ctx context.Context, cmd *cobra.Command, history *store.Store, id string, console *terminal.Console) (*activeRun, *harness.Record, error) {
	console.Quiet, console.Verbose = f.quiet, f.verbose
	if id == lastRun {
		all, err := history.Runs(ctx, 0)
		if err != nil {
			return nil, nil, err
		}
		if i := slices.IndexFunc(all, func(run store.Run) bool { return rebuilders[run.Kind] != nil }); i >= 0 {
			id = all[i].ID
		}
	}
	runs, err := findRuns(ctx, history, []string{id})
	if err != nil {
		return nil, nil, err
	}
	record, err := harness.Load(ctx, history, runs[0])
	if err != nil {
		return nil, nil, err
	}
	rebuild := rebuilders[record.Run.Kind]
	if rebuild == nil {
		return nil, nil, status.WithHint(fmt.Errorf("this salve does not know the kind of run %s, %q", record.Run.ID, record.Run.Kind), "upgrade salve")
	}
	given := f.runOptions
	if err := json.Unmarshal(record.Recipe.Options, &f.runOptions); err != nil {
		return nil, nil, fmt.Errorf("run %s is damaged: %w", record.Run.ID, err)
	}
	f.Yes = f.Yes || given.Yes
	if cmd.Flags().Changed("until") {
		f.Until = given.Until
	}
	if cmd.Flags().Changed("reboot") {
		f.Reboot = given.Reboot
	}
	if err := f.output.Check(); err != nil {
		return nil, nil, err
	}
	work, err := rebuild(ctx, record.Recipe.Settings, console)
	if err != nil {
		return nil, nil, err
	}
	work.targets = record.Recipe.Targets
	r, err := f.activate(history, record.Run.ID, work, console)
	return r, record, err
}

func newRunsResumeCommand(console *terminal.Console) *cobra.Command {
	var f remediateFlags
	var budget fleet.Share
	cmd := &cobra.Command{
		Use:   "resume RUN",
		Short: "Go on with a fix, patch or harden that was cut short",
		Long: `Resume looks at the change that was under way, finishes or reverts it, and does
what is left of the plan. The run keeps its settings, but for the model.

RUN is an id, the start of one, or "last" for the newest such run.`,
		Example: "  salve runs resume last\n  salve runs resume k3x9 --until 05:00",
		Args:    checkArgs(cobra.ExactArgs(1)),
	}
	cmd.RunE = withHistory(func(ctx context.Context, history *store.Store, args []string) error {
		r, record, err := f.reactivate(ctx, cmd, history, args[0], console)
		if err != nil {
			return err
		}
		defer r.release()
		if slices.ContainsFunc(record.Histories, (*harness.History).Undoing) {
			return status.WithHint(fmt.Errorf("run %s has been reverted, wholly or in part", r.job.Run), "`salve runs revert %s` completes that; start a new run for the work", r.job.Run)
		}
		if cmd.Flags().Changed("max-failures") && f.Stages != nil {
			f.Stages.MaxFailures = budget
		}
		if !f.Yes && !f.DryRun {
			if err := r.approve(ctx); err != nil {
				return err
			}
		}
		if !f.Until.IsZero() && f.Until.Before(time.Now()) {
			console.Note("the run's window has closed, so it only winds up")
		}
		if err := history.Reopen(ctx, r.job.Run); err != nil {
			return err
		}
		return r.complete(ctx)
	})
	cmd.Flags().SortFlags = false
	cmd.Flags().Var((*deadline)(&f.Until), "until", "a new end for the window, such as 04:30 or 90m, as a `TIME`")
	cmd.Flags().BoolVar(&f.Reboot, "reboot", false, "allow reboots (default: as the run did)")
	cmd.Flags().Var(&budget, "max-failures", "a new failure budget for a rollout, as a `SHARE` such as 3 or 10%")
	f.addReportFlags(cmd)
	f.addModelFlags(cmd)
	return cmd
}

func newRunsRevertCommand(console *terminal.Console) *cobra.Command {
	var f remediateFlags
	var only []string
	var force, dryRun bool
	cmd := &cobra.Command{
		Use:   "revert RUN",
		Short: "Undo what a fix, patch or harden changed",
		Long: `Revert restores the run's checkpoints, the newest first, and verifies the result.
What the run had put right is open again afterwards. A checkpoint that is a
snapshot also undoes everything else that has happened on it since.

RUN is an id, the start of one, or "last" for the newest such run.`,
		Example: "  salve runs revert k3x9 --dry-run\n  salve runs revert last --target web2 --reboot --yes",
		Args:    checkArgs(cobra.ExactArgs(1)),
	}
	cmd.RunE = withHistory(func(ctx context.Context, history *store.Store, args []string) error {
		// The consent that the run had was for another day.
		yes, reboot := f.Yes, f.Reboot
		r, record, err := f.reactivate(ctx, cmd, history, args[0], console)
		if err != nil {
			return err
		}
		defer r.release()
		f.Reboot = reboot
		targets, err := revertible(ctx, history, record, only, force)
		if err != nil {
			return err
		} else if dryRun {
			return r.planRevert(ctx, record, targets)
		} else if len(targets) == 0 {
			console.Note("run %s has left no change to revert", r.job.Run)
			return nil
		}
		if !yes {
			question := fmt.Sprintf("Undo the %s of %s on %s?", record.Run.Kind, record.Run.Started.Local().Format(time.DateTime), someTargets(targets))
			if err := console.Confirm(ctx, question); err != nil {
				return err
			}
		}
		r.work.epilogue, r.work.after = nil, nil
		if _, err := r.roll(ctx, fleet.Revert, targets); err != nil {
			return err
		}
		result, _, err := r.report(ctx)
		if err != nil {
			return err
		}
		result.Targets = slices.DeleteFunc(result.Targets, func(t harness.TargetResult) bool { return !slices.Contains(targets, t.Name) })
		for i, t := range result.Targets {
			if t.State != harness.TargetReverted && t.State != harness.TargetNeedsPerson {
				result.Targets[i].State = harness.TargetUnfinished // its turn never came
			}
		}
		return r.trouble(result, "revert")
	})
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&dryRun, "dry-run", false, "show what would be undone, and change nothing")
	flags.StringArrayVar(&only, "target", nil, "only the host of this `NAME`; repeatable")
	flags.BoolVar(&f.Reboot, "reboot", false, "reboot a host that the run rebooted, and verify it then")
	flags.BoolVar(&force, "force", false, "revert even if a later run has changed the same target")
	f.addReportFlags(cmd)
	return cmd
}

// revertible returns the targets that hold changes of the run.
func revertible(ctx context.Context, history *store.Store, record *harness.Record, only []string, force bool) ([]string, error) {
	for _, name := range only {
		if !slices.Contains(record.Recipe.Targets, name) {
			return nil, fmt.Errorf("run %s did not work on %q, but on %s", record.Run.ID, name, someTargets(record.Recipe.Targets))
		}
	}
	var targets []string
	for i, h := range record.Histories {
		target := record.Recipe.Targets[i]
		halfDone := h.Undoing() && h.Summary().State != harness.TargetReverted
		if !h.Changed() && !halfDone || len(only) > 0 && !slices.Contains(only, target) {
			continue
		}
		if !force {
			if err := checkNoLaterRun(ctx, history, record.Run, target); err != nil {
				return nil, err
			}
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func checkNoLaterRun(ctx context.Context, history *store.Store, run store.Run, target string) error {
	others, err := history.RunsOn(ctx, target)
	for _, other := range others {
		if !other.Started.After(run.Started) {
			break
		}
		events, err := harness.StoreLog{Store: history}.Events(ctx, other.ID, target)
		if err != nil {
			return err
		}
		if harness.Replay(target, events).Changed() {
			return status.WithHint(errors.New("run "+other.ID+" has changed "+target+" since"), "revert that one first, or add --force")
		}
	}
	return err
}

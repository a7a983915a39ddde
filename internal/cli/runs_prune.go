package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/harness"
	"salve/internal/status"
	"salve/internal/store"
	"salve/internal/terminal"
)

// A pruner deletes runs, and the checkpoints that they keep on their targets.
type pruner struct {
	console *terminal.Console
	force   bool
}

func (p *pruner) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&p.force, "force", false, "also delete an unfinished run, or one whose checkpoints are out of reach")
}

func newRunsDeleteCommand(console *terminal.Console) *cobra.Command {
	p := pruner{console: console}
	cmd := &cobra.Command{
		Use:   "delete RUN...",
		Short: "Delete runs, with their transcripts and checkpoints",
		Args:  checkArgs(cobra.MinimumNArgs(1)),
		RunE: withHistory(func(ctx context.Context, history *store.Store, args []string) error {
			runs, err := findRuns(ctx, history, args)
			if err != nil {
				return err
			}
			for _, run := range runs {
				if err := p.delete(ctx, history, run); err != nil {
					return status.WithHint(err, "--force deletes it all the same")
				}
			}
			return nil
		}),
	}
	p.addFlags(cmd)
	return cmd
}

func newRunsPruneCommand(console *terminal.Console) *cobra.Command {
	p := pruner{console: console}
	olderThan, keep := period(30*day), limit(0)
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete old runs, with their transcripts and checkpoints",
		Long: `Prune deletes old runs. It connects to their hosts to free the checkpoints, so
a pruned run cannot be reverted. Tips are kept.`,
		Example: "  salve runs prune --dry-run\n  salve runs prune --older-than 7d --keep 10",
		Args:    checkArgs(cobra.NoArgs),
		RunE: withHistory(func(ctx context.Context, history *store.Store, _ []string) error {
			runs, err := history.Runs(ctx, 0)
			if err != nil {
				return err
			}
			old, left := 0, 0
			for _, run := range runs[min(int(keep), len(runs)):] {
				if time.Since(run.Started) < time.Duration(olderThan) {
					continue
				}
				old++
				if dryRun {
					console.Note("would delete run %s, the %s of %s", run.ID, run.Kind, run.Target)
				} else if err := p.delete(ctx, history, run); err != nil {
					left++
					console.Warn(err.Error())
				}
			}
			if old == 0 {
				console.Note("there is no run to prune")
			} else if left > 0 {
				console.Note("kept %d of %d old runs; --force deletes them too", left, old)
				return status.ErrGateFailed
			}
			return nil
		}),
	}
	cmd.Flags().Var(&olderThan, "older-than", "delete runs that began this `TIME` ago or more, such as 7d or 12h")
	cmd.Flags().Var(&keep, "keep", "keep the newest `N` runs, whatever their age")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only list the runs")
	p.addFlags(cmd)
	return cmd
}

func (p *pruner) delete(ctx context.Context, history *store.Store, run store.Run) error {
	record, err := harness.Load(ctx, history, run)
	if err == nil {
		dir, release, claimErr := claimRun(run.ID)
		if claimErr != nil {
			return claimErr
		}
		defer release()
		err = p.discard(ctx, history, record, dir)
	}
	switch {
	case err == nil, errors.Is(err, store.ErrNoRecipe):
	case p.force:
		p.console.Warn(fmt.Sprintf("run %s may leave checkpoints behind: %v", run.ID, err))
	default:
		return fmt.Errorf("run %s is kept: %w", run.ID, err)
	}
	if err := forgetRun(ctx, history, run.ID); err != nil {
		return err
	}
	p.console.Note("deleted run %s", run.ID)
	return nil
}

func (p *pruner) discard(ctx context.Context, history *store.Store, record *harness.Record, dir string) error {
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
	rebuild := rebuilders[record.Run.Kind]
	if len(changed) == 0 || rebuild == nil {
		return nil
	}
	work, err := rebuild(ctx, record.Recipe.Settings, p.console)
	if err != nil {
		return err
	}
	job := harness.Job{Skill: work.skill, Log: harness.StoreLog{Store: history}, Run: record.Run.ID, Dir: dir}
	for _, target := range changed {
		if failure := job.Discard(ctx, target); failure != nil && err == nil {
			err = fmt.Errorf("cannot free its checkpoints on %s: %w", target, failure)
		}
	}
	return err
}

const day = 24 * time.Hour

// A period is a flag that takes a duration, or a number of days.
type period time.Duration

func (p *period) Type() string { return "duration" }

func (p *period) String() string {
	if length := time.Duration(*p); length%day != 0 {
		return length.String()
	}
	return fmt.Sprintf("%dd", time.Duration(*p)/day)
}

func (p *period) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	length, err := time.ParseDuration(text)
	if number, ok := strings.CutSuffix(text, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		length = time.Duration(days) * day
	}
	if err != nil || length < 0 {
		return errors.New("use a length of time, such as 30d or 12h")
	}
	*p = period(length)
	return nil
}

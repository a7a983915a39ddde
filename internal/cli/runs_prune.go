package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/flagvalue"
	"salve/internal/remediate"
	"salve/internal/terminal"
)

const forceUsage = "also delete an unfinished run, or one whose checkpoints are out of reach"

func newRunsDeleteCommand(console *terminal.Console) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "delete RUN...",
		Short: "Delete runs, with their transcripts and checkpoints",
		Args:  checkArgs(cobra.MinimumNArgs(1)),
		RunE: new(remediateFlags).withEngine(console, func(ctx context.Context, engine *remediate.Engine, args []string) error {
			return engine.Delete(ctx, args, force)
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, forceUsage)
	return cmd
}

func newRunsPruneCommand(console *terminal.Console) *cobra.Command {
	with := remediate.PruneOptions{OlderThan: 30 * 24 * time.Hour}
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete old runs, with their transcripts and checkpoints",
		Long: `Prune deletes old runs. It connects to their hosts to free the checkpoints, so
a pruned run cannot be reverted. Tips are kept.`,
		Example: "  salve runs prune --dry-run\n  salve runs prune --older-than 7d --keep 10",
		Args:    checkArgs(cobra.NoArgs),
		RunE: new(remediateFlags).withEngine(console, func(ctx context.Context, engine *remediate.Engine, _ []string) error {
			return engine.Prune(ctx, with)
		}),
	}
	cmd.Flags().Var((*flagvalue.Period)(&with.OlderThan), "older-than", "delete runs that began this `TIME` ago or more, such as 7d or 12h")
	cmd.Flags().Var((*flagvalue.Limit)(&with.Keep), "keep", "keep the newest `N` runs, whatever their age")
	cmd.Flags().BoolVar(&with.DryRun, "dry-run", false, "only list the runs")
	cmd.Flags().BoolVar(&with.Force, "force", false, forceUsage)
	return cmd
}

package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"salve/internal/flagvalue"
	"salve/internal/remediate"
	"salve/internal/remediate/rollout"
	"salve/internal/report"
	"salve/internal/status"
	"salve/internal/terminal"
)

func newRunsResumeCommand(console *terminal.Console) *cobra.Command {
	var f remediateFlags
	var budget rollout.Share
	cmd := &cobra.Command{
		Use:   "resume RUN",
		Short: "Go on with a fix, patch or harden that was cut short",
		Long: `Resume looks at the change that was under way, finishes or reverts it, and does
what is left of the plan. The run keeps its settings, but for the model.

RUN is an id, the start of one, or "last" for the newest such run.`,
		Example: "  salve runs resume last\n  salve runs resume k3x9 --until 05:00",
		Args:    checkArgs(cobra.ExactArgs(1)),
	}
	cmd.RunE = f.withEngine(console, func(ctx context.Context, engine *remediate.Engine, args []string) error {
		return engine.Resume(ctx, args[0], remediate.ResumeOptions{
			Yes: f.Yes, Until: flagvalue.IfGiven(cmd, "until", &f.Until), Reboot: flagvalue.IfGiven(cmd, "reboot", &f.Reboot), MaxFailures: flagvalue.IfGiven(cmd, "max-failures", &budget),
		})
	})
	cmd.Flags().SortFlags = false
	cmd.Flags().Var((*flagvalue.Deadline)(&f.Until), "until", "a new end for the window, such as 04:30 or 90m, as a `TIME`")
	cmd.Flags().BoolVar(&f.Reboot, "reboot", false, "allow reboots (default: as the run did)")
	cmd.Flags().Var(&budget, "max-failures", "a new failure budget for a rollout, as a `SHARE` such as 3 or 10%")
	f.addReportFlags(cmd)
	f.addModelFlags(cmd)
	return cmd
}

func newRunsRevertCommand(console *terminal.Console) *cobra.Command {
	f := remediateFlags{reverting: true}
	var with remediate.RevertOptions
	var dryRun bool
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
	cmd.RunE = f.withEngine(console, func(ctx context.Context, engine *remediate.Engine, args []string) error {
		if with.Yes = f.Yes; !dryRun {
			return engine.Revert(ctx, args[0], with)
		}
		plan, err := engine.PlanRevert(ctx, args[0], with)
		if err != nil {
			return err
		}
		console.Settle()
		err = f.output.Write(func(out *os.File) error {
			if f.format == report.AsJSON {
				return report.RevertPlanJSON(out, plan.Run, plan.Targets)
			}
			return report.RevertPlanText(out, plan.Run, plan.Targets, plan.Spec)
		})
		if err == nil && plan.Refused() {
			return status.ErrGateFailed
		}
		return err
	})
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&dryRun, "dry-run", false, "show what would be undone, and change nothing")
	flags.StringArrayVar(&with.Only, "target", nil, "only the host of this `NAME`; repeatable")
	flags.BoolVar(&with.Reboot, "reboot", false, "reboot a host that the run rebooted, and verify it then")
	flags.BoolVar(&with.Force, "force", false, "revert even if a later run has changed the same target")
	f.addReportFlags(cmd)
	return cmd
}

package cli

import (
	"context"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"salve/internal/harness"
	"salve/internal/report"
	"salve/internal/status"
)

// planRevert shows what a revert would do to the targets. The gate fails if one would be refused.
func (r *activeRun) planRevert(ctx context.Context, record *harness.Record, targets []string) error {
	histories := map[string]*harness.History{}
	for i, h := range record.Histories {
		histories[record.Recipe.Targets[i]] = h
	}
	plans := make([]harness.RevertPlan, len(targets))
	var group errgroup.Group
	group.SetLimit(max(r.flags.Parallel, 1))
	for i, target := range targets {
		group.Go(func() error {
			plans[i] = r.job.PlanRevert(ctx, histories[target])
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	r.console.Settle()
	err := r.flags.output.Write(func(out *os.File) error {
		if r.flags.format == formatJSON {
			return report.RevertPlanJSON(out, r.job.Run, plans)
		}
		return report.RevertPlanText(out, r.job.Run, plans, r.job.Skill.Spec())
	})
	if err == nil && slices.ContainsFunc(plans, func(p harness.RevertPlan) bool { return p.Error != "" }) {
		return status.ErrGateFailed
	}
	return err
}

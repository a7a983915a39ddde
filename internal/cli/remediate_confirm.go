package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"salve/internal/fleet"
	"salve/internal/harness"
	"salve/internal/report"
	"salve/internal/store"
	"salve/internal/terminal"
)

// approve scans the targets whose work has not begun, shows the plan, and asks
// whether to carry it out.
func (r *activeRun) approve(ctx context.Context) error {
	if _, err := r.roll(ctx, fleet.Plan, r.work.targets); err != nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	r.console.Settle()
	record, err := harness.Load(ctx, r.history, store.Run{ID: r.job.Run})
	if err != nil {
		return err
	}
	plans := slices.DeleteFunc(record.Histories, (*harness.History).Begun)
	planned := harness.NewResult(r.job.Run, plans...).Counts()[harness.Planned]
	if planned == 0 {
		return nil
	}
	r.console.Print(planText(r.job.Skill.Spec(), r.console, plans...))
	if r.work.caution != "" {
		r.console.Print(report.Safe(r.work.caution) + "\n")
	}
	question := "Go ahead with " + r.job.Skill.Spec().Count(planned)
	if r.flags.Reboot {
		question += ", and reboot where needed"
	}
	return r.console.Confirm(ctx, question+"?")
}

func planText(spec *harness.Spec, console *terminal.Console, plans ...*harness.History) string {
	var text strings.Builder
	// A Builder takes every write.
	_ = report.PlanText(&text, plans, spec, report.Options{Screen: console.Screen})
	return text.String() + "\n"
}

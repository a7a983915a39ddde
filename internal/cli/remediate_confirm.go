package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"salve/internal/fleet"
	"salve/internal/harness"
	"salve/internal/report"
	"salve/internal/store"
)

// approve scans the targets whose work has not begun, shows the plan, and asks
// whether to carry it out.
func (r *activeRun) approve(ctx context.Context) error {
	if _, err := r.roll(ctx, fleet.Plan, r.work.targets); err != nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	r.voice.settle()
	record, err := harness.Load(ctx, r.history, store.Run{ID: r.job.Run})
	if err != nil {
		return err
	}
	plans := slices.DeleteFunc(record.Histories, (*harness.History).Begun)
	planned := harness.NewResult(r.job.Run, plans...).Counts()[harness.Planned]
	if planned == 0 {
		return nil
	}
	r.voice.progress.print(planText(r.job.Skill.Spec(), r.voice, plans...))
	if r.work.caution != "" {
		r.voice.progress.print(report.Safe(r.work.caution) + "\n")
	}
	question := "Go ahead with " + r.job.Skill.Spec().Count(planned)
	if r.flags.Reboot {
		question += ", and reboot where needed"
	}
	return askToGoOn(ctx, r.voice, question+"?")
}

func planText(spec *harness.Spec, voice *voice, plans ...*harness.History) string {
	var text strings.Builder
	// A Builder takes every write.
	_ = report.PlanText(&text, plans, spec, report.Options{Screen: voice.screen})
	return text.String() + "\n"
}

// askToGoOn returns nil only if the user says yes.
func askToGoOn(ctx context.Context, voice *voice, question string) error {
	voice.progress.print(report.Safe(question) + " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- line
	}()
	var answer string
	select {
	case answer = <-answers:
	case <-ctx.Done():
	}
	if answer == "" || !isTerminal(os.Stdin) {
		voice.progress.print("\n")
	}
	switch word := strings.ToLower(strings.TrimSpace(answer)); {
	case answer == "":
		return withHint(errors.New("there is no answer, so nothing was changed"), "add --yes to go ahead without the question, or --dry-run to see only the plan")
	case word == "y" || word == "yes":
		return nil
	}
	voice.note("nothing was changed")
	return fmt.Errorf("declined: %w", errGateFailed)
}

package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/report"
)

// approve scans the targets, shows the plan, and asks whether to carry it out.
func (r *activeRun) approve(ctx context.Context, targets []string) error {
	plans := r.each(ctx, targets, r.job.Plan)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	r.voice.settle()
	// Work would scan such a target itself, and then act on a plan that nobody saw.
	r.work.targets = slices.DeleteFunc(slices.Clone(r.work.targets), func(target string) bool {
		_, failed := r.failures.Load(target)
		return failed
	})
	planned := harness.NewResult(r.job.Run, plans...).Counts()[harness.Planned]
	if planned == 0 {
		return nil
	}
	r.voice.progress.print(r.planText(plans...))
	if r.work.caution != "" {
		r.voice.progress.print(report.Safe(r.work.caution) + "\n")
	}
	question := "Go ahead with " + r.job.Skill.Spec().Count(planned)
	if r.flags.Reboot {
		question += ", and reboot where needed"
	}
	return askToGoOn(ctx, r.voice, question+"?")
}

func (r *activeRun) planText(plans ...*harness.History) string {
	var text strings.Builder
	// A Builder takes every write.
	_ = report.PlanText(&text, plans, r.job.Skill.Spec(), report.Options{Screen: r.voice.screen})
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

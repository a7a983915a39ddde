package harness

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"salve/internal/memory"
)

const (
	// The Architect re-engages after this many failures.
	reviewAfter = 3
	// This many approaches that leave the scanner unmoved make an EVALUATOR_GAP.
	gapAfter = 3

	byRules = "rules"
	byModel = "model"
)

// A retryCase is items that have failed by themselves, as the roles see them.
type retryCase struct {
	entries  []*entry
	attempts []*attempt
	tips     []memory.Tip
}

func (c retryCase) failure() *Failure { return last(c.attempts).failure }

// tried reports whether a strategy with these actions has failed already.
func (c retryCase) tried(actions []Action) bool {
	return slices.ContainsFunc(c.attempts, func(a *attempt) bool { return a.strategy != "" && signature(a.actions) == signature(actions) })
}

// retry takes one step in the loop of roles. Whoever plays them, code decides
// when each speaks, what may be tried, and how the items end.
func (s *session) retry(ctx context.Context, entries []*entry) error {
	lead := entries[0]
	c := retryCase{entries: entries, attempts: lead.attempts}
	c.tips = memory.Recall(s.tips, s.spec.Name, conditionsOf(entries, plainFailure(c.attempts)))
	switch {
	case last(c.attempts).reflection == "":
		return s.emit(ctx, s.reflect(ctx, c))
	case lead.decision != nil && lead.decision.Decision == Escalate:
		return s.escalate(ctx, c)
	case lead.tries() >= cmp.Or(s.job.Options.MaxAttempts, DefaultMaxAttempts):
		return s.emit(ctx, c.decided(byRules, Escalate, "the retry cap is reached"))
	case c.failure().Outcome == HealthFailure && s.triedOnlyOnce(entries):
		return s.emit(ctx, c.decided(byRules, Escalate, "it has broken the target before"))
	case !slices.ContainsFunc(c.attempts, isPlain):
		return s.change(ctx, entries, approach{}) // a tip was followed from the start, and failed
	case !lead.guarded && s.job.Agent != nil && len(s.spec.Invariants) > 0:
		return s.guard(ctx, entries, s.chooseInvariants(ctx, c))
	}
	if why := c.needsReview(); why != "" {
		return s.emit(ctx, s.decide(ctx, c, why))
	}
	next, found := s.propose(ctx, c)
	if !found {
		return s.emit(ctx, c.decided(byRules, Escalate, "no strategy is left"))
	}
	return s.change(ctx, entries, next)
}

func isPlain(a *attempt) bool { return a.strategy == "" }

func (c retryCase) decided(by string, decision Decision, why string) Event {
	return Event{Kind: Decided, Keys: keysOf(c.entries), By: by, Decision: decision, Text: why}
}

// needsReview says why the Architect should look again, if so.
func (c retryCase) needsReview() string {
	recent := c.attempts[c.entries[0].reviewed:]
	n := len(recent)
	switch {
	case n >= reviewAfter:
		return fmt.Sprintf("%d attempts have failed", n)
	case n >= 2 && !isPlain(recent[n-2]) && sameFailure(recent[n-2].failure, recent[n-1].failure):
		return "a plateau: two strategies ended in the same way"
	case n >= 1 && !isPlain(recent[n-1]) && recent[n-1].failure.Outcome == StillVulnerable:
		return "a gap: the target is healthy, and the scanner is unmoved"
	}
	return ""
}

func sameFailure(a, b *Failure) bool {
	return a.Outcome == b.Outcome && a.Cause == b.Cause && fmt.Sprint(a.Facts) == fmt.Sprint(b.Facts)
}

// plainFailure is how the items fail when applied as they are.
func plainFailure(attempts []*attempt) *Failure {
	return attempts[max(0, slices.IndexFunc(attempts, isPlain))].failure
}

// verdictOn picks the failure that best explains the items: their own, not that
// of a strategy, unless theirs only hid another.
func verdictOn(attempts []*attempt) *Failure {
	verdict := *plainFailure(attempts)
	unmoved := map[string]bool{}
	for _, a := range attempts {
		if verdict.Outcome == CleanFailure && (a.failure.Outcome == HealthFailure || verdict.TargetWide && !a.failure.TargetWide) {
			verdict = *a.failure
		}
		if a.failure.Outcome == StillVulnerable {
			unmoved[signature(a.actions)] = true
		}
	}
	if len(unmoved) >= gapAfter {
		verdict.Outcome = EvaluatorGap
		verdict.Detail = fmt.Sprintf("%d approaches left it healthy and the scanner unmoved: %s", len(unmoved), verdict.Detail)
	}
	return &verdict
}

func (s *session) escalate(ctx context.Context, c retryCase) error {
	f := verdictOn(c.attempts)
	advice := s.spec.Causes[f.Cause].Advice
	if decision := c.entries[0].decision; decision.By == byModel {
		advice = strings.TrimSpace(advice + " The model says: " + decision.Text)
	}
	if advice == "" {
		advice = fmt.Sprintf("`salve runs show %s --verbose` has each attempt and its output.", s.job.Run)
	}
	return s.emit(ctx, Event{Kind: Settled, Keys: keysOf(c.entries), Outcome: f.Outcome, Text: f.Detail, Failure: f, Advice: advice})
}

// guard logs which of the stated invariants join the health checks: those that
// the skill can check, and that hold now. With no items they apply to every change.
func (s *session) guard(ctx context.Context, entries []*entry, stated Event) error {
	stated.Kind, stated.Keys = Guarded, keysOf(entries)
	watcher, watches := s.system.(Watcher)
	stated.Actions = filter(stated.Actions, func(invariant Action) bool {
		checkable := watches && conforms(invariant, s.spec.Invariants) == nil && watcher.Holds(ctx, invariant) == nil
		if !checkable {
			stated.Text = strings.TrimPrefix(stated.Text+"; "+invariant.String(), "; ")
		}
		return checkable
	})
	return s.emit(ctx, stated)
}

// propose returns the next approach that passes the fence. A model that has none
// cannot drop the items that way: the rules then take its turn.
func (s *session) propose(ctx context.Context, c retryCase) (approach, bool) {
	if s.job.Agent != nil && len(s.spec.Actions) > 0 {
		if next, ok := s.askWorker(ctx, c); ok {
			return next, true
		}
	}
	return s.nextByRules(ctx, c)
}

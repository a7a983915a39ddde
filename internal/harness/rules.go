package harness

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"salve/internal/prose"
)

// This file plays the roles by rules, from the skill's data and from tips.

// standingInvariants are those that take no arguments.
func (s *session) standingInvariants() Event {
	stated := Event{By: byRules}
	for _, invariant := range s.spec.Invariants {
		if len(invariant.Params) == 0 {
			stated.Actions = append(stated.Actions, Action{Name: invariant.Name})
		}
	}
	return stated
}

func (s *session) nextByRules(ctx context.Context, c retryCase) (approach, bool) {
	for _, candidate := range s.candidates(c) {
		if !c.tried(candidate.actions) && s.permit(ctx, candidate.actions, c.entries) == nil {
			return candidate, true
		}
	}
	return approach{}, false
}

// candidates lists approaches, the most promising first: tips, then a next step
// from an attempt that got further, then the skill's strategies in their order.
func (s *session) candidates(c retryCase) []approach {
	var all []approach
	plain := plainFailure(c.attempts)
	for _, tip := range c.tips {
		all = append(all, s.follow(tip, plain))
	}
	if latest := last(c.attempts); len(latest.actions) > 0 && !sameFailure(latest.failure, plain) {
		for _, strategy := range s.spec.Strategies {
			if next, ok := s.fit(strategy, latest.failure); ok && len(strategy.When) > 0 {
				next.strategy, next.mechanism = latest.strategy+" + "+next.strategy, latest.mechanism+" "+next.mechanism
				next.actions = withActions(latest.actions, next.actions)
				all = append(all, next)
			}
		}
	}
	for _, strategy := range s.spec.Strategies {
		if next, ok := s.fit(strategy, plain); ok {
			all = append(all, next)
		}
	}
	return all
}

// fit fills a strategy in for a failure, if it applies.
func (s *session) fit(strategy Strategy, f *Failure) (approach, bool) {
	if len(strategy.When) > 0 && !slices.Contains(strategy.When, f.Cause) && !slices.Contains(strategy.When, string(f.Outcome)) {
		return approach{}, false
	}
	next := approach{strategy: strategy.Name, mechanism: strings.TrimSpace(strategy.Mechanism), by: byRules}
	for _, action := range strategy.Actions {
		action.Args = maps.Clone(action.Args)
		for name, value := range action.Args {
			if fact, variable := strings.CutPrefix(value, "$"); variable {
				if action.Args[name] = f.Facts[fact]; f.Facts[fact] == "" {
					return approach{}, false
				}
			}
		}
		if declared, _ := findAction(s.spec.Actions, action.Name); declared.NeedsCause && action.Cause == "" && len(strategy.When) > 0 {
			action.Cause = "it failed without: " + f.Detail
		}
		next.actions = append(next.actions, action)
	}
	return next, true
}

func (s *session) reflectByRules(c retryCase) string {
	f := c.failure()
	if explanation := strings.TrimSpace(s.spec.Causes[f.Cause].Explanation); explanation != "" {
		return explanation
	}
	return fmt.Sprintf("%s: %s", s.spec.Label(f.Outcome), f.Detail)
}

func (s *session) decideByRules(ctx context.Context, c retryCase, why string) Event {
	next, found := s.nextByRules(ctx, c)
	switch latest := last(c.attempts); {
	case !found:
		return c.decided(byRules, Escalate, why+", and no strategy is left")
	case strings.HasPrefix(next.strategy, latest.strategy+" + "):
		return c.decided(byRules, Continue, why+", but the latest attempt got further")
	}
	return c.decided(byRules, Pivot, why+"; next is "+next.strategy)
}

func (s *session) auditByRules() string {
	counts := NewResult(s.job.Run, s.History).Counts()
	text := fmt.Sprintf("%s. It took %s, %s and %s.", s.spec.Tally(counts),
		prose.Count(s.counts.Changes, "change"), prose.Count(s.counts.Reverts, "revert"), prose.Count(s.counts.Reboots, "reboot"))
	for _, unit := range unitsOf(s.entries) {
		if e := unit[0]; len(e.further) > 0 && last(e.further).kept && e.settled.Outcome.Kept() {
			text += fmt.Sprintf(" %s needed the strategy %q.", e.key, last(e.further).strategy)
		}
	}
	return text
}

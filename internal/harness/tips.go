package harness

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"salve/internal/lists"
	"salve/internal/memory"
)

// recall reads the tips once for a session. Work goes on without them.
func (s *session) recall(ctx context.Context) {
	if s.job.Memory == nil || s.job.Options.DryRun {
		return
	}
	var err error
	if s.tips, err = s.job.Memory.Tips(ctx); err != nil {
		s.note(ctx, "tips are not used: "+err.Error())
	}
}

func conditionsOf(entries []*entry, f *Failure) memory.Conditions {
	c := memory.Conditions{Category: entries[0].Category}
	if f != nil {
		c.Cause, c.Facts, c.Symptom = cmp.Or(f.Cause, string(f.Outcome)), f.Facts, tail(f.Detail, 300)
		if f.TargetWide {
			return c
		}
	}
	for _, e := range entries[:min(len(entries), mostTipItems)] {
		c.Items, c.Packages = append(c.Items, e.key), append(c.Packages, e.Packages...)
	}
	slices.Sort(c.Items)
	c.Packages = lists.Set(c.Packages)
	return c
}

// mostTipItems keeps the tip from a large unit within its size.
const mostTipItems = 40

// follow turns a tip into an approach, fitted to the failure if there is one.
func (s *session) follow(tip memory.Tip, f *Failure) approach {
	next := approach{strategy: cmp.Or(tip.Strategy, "tip "+tip.ID), mechanism: tip.Mechanism, by: byRules, tips: []string{tip.ID}}
	for _, a := range tip.Actions {
		next.actions = append(next.actions, Action(a))
	}
	for _, strategy := range s.spec.Strategies {
		if strategy.Name != tip.Strategy || f == nil {
			continue
		}
		if fitted, ok := s.fit(strategy, f); ok {
			next.actions = fitted.actions
		}
	}
	return next
}

// approachFromTips returns the approach that these very items needed elsewhere, which saves
// failing first. An action that needs a cause has none until they have failed here.
func (s *session) approachFromTips(ctx context.Context, unit []*entry) (approach, bool) {
	if len(s.tips) == 0 || unit[0].tries() > 0 {
		return approach{}, false
	}
	for _, tip := range memory.Foresee(s.tips, s.spec.Name, conditionsOf(unit, nil)) {
		next := s.follow(tip, nil)
		for i := range next.actions {
			next.actions[i].Cause = ""
		}
		if len(next.actions) > 0 && s.permit(ctx, next.actions, unit) == nil {
			return next, true
		}
	}
	return approach{}, false
}

// consolidate credits the tips that were followed with the items' final outcomes,
// and makes a tip of each strategy that cured a failure.
func (s *session) consolidate(ctx context.Context) {
	if s.job.Memory == nil {
		return
	}
	var lessons []memory.Lesson
	var uses []memory.Use
	for _, unit := range unitsOf(s.entries) {
		e := unit[0]
		for _, a := range e.further {
			score := scoreOf(a, e.settled.Outcome)
			for _, tip := range a.tips {
				if e.testedTip(a) {
					uses = append(uses, memory.Use{Tip: tip, Attempt: a.change, Category: e.Category, Score: score})
				}
			}
			if score != memory.Failed && len(e.attempts) > 0 && len(a.actions) > 0 {
				lessons = append(lessons, s.lesson(unit, a))
			}
		}
	}
	lessons = filter(lessons, func(l memory.Lesson) bool { return l.Check() == nil })
	if len(lessons)+len(uses) == 0 {
		return
	}
	switch done, err := s.job.Memory.Consolidate(ctx, lessons, uses); {
	case err != nil:
		s.note(ctx, "nothing is learned: "+err.Error())
	case done != memory.Consolidation{}:
		s.note(ctx, fmt.Sprintf("tips: %d learned, %d merged, %d retired", done.Added, done.Merged, done.Retired))
	}
}

// testedTip reports whether an attempt tested its tip. A fault of the whole target
// does not, unless that is what the tip was to cure.
func (e *entry) testedTip(a *attempt) bool {
	if a.failure == nil || !a.failure.TargetWide {
		return true
	}
	return slices.Index(e.attempts, a) > 0 && plainFailure(e.attempts).TargetWide
}

func scoreOf(a *attempt, final Outcome) memory.Score {
	switch {
	case a.kept && final == Applied:
		return memory.Applied
	case a.kept && final == NeedsReboot:
		return memory.NeedsReboot
	}
	return memory.Failed
}

func (s *session) lesson(unit []*entry, cure *attempt) memory.Lesson {
	f := plainFailure(unit[0].attempts)
	l := memory.Lesson{Skill: s.spec.Name, When: conditionsOf(unit, f), Strategy: cure.strategy, Mechanism: cure.mechanism}
	subject := unit[0].key
	if f.TargetWide {
		subject = "the " + s.spec.Labels.Target
	}
	l.Text = fmt.Sprintf("When %s fails with %s, use %s.", subject, l.When.Cause, signature(cure.actions))
	for _, a := range cure.actions {
		l.Actions = append(l.Actions, memory.Action(a))
	}
	return l
}

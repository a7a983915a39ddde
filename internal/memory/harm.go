package memory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lists"
)

// harmCause marks the tips that cure nothing, and warn of items instead. As tips
// they outlive their runs, and people can list, retire and share them.
const harmCause = "broke_target"

// A Harm says that some items, which go together, broke a target.
type Harm struct {
	// Tip is the id of its record.
	Tip         string
	Target, Run string
	// IDs are the items'.
	IDs    []string
	Detail string
}

// RememberHarm records a harm, unless one that stands says the same.
func (m *Memory) RememberHarm(ctx context.Context, skill string, harm Harm) error {
	harm.IDs = lists.Set(harm.IDs)
	known, err := m.Harms(ctx, skill)
	if err != nil || slices.ContainsFunc(known, func(other Harm) bool { return other.Target == harm.Target && slices.Equal(other.IDs, harm.IDs) }) {
		return err
	}
	const mostDetail = 1 << 10
	subject := strings.Join(harm.IDs[:min(len(harm.IDs), 3)], ", ")
	lesson := Lesson{
		Skill: skill, Actions: []Action{}, Text: fmt.Sprintf("Hold back %s, which broke %s.", subject, harm.Target),
		When:      Conditions{Cause: harmCause, Items: harm.IDs, Facts: map[string]string{"target": harm.Target, "run": harm.Run}},
		Mechanism: fmt.Sprintf("In run %s, %s broke %s: %.*s", harm.Run, subject, harm.Target, mostDetail, harm.Detail),
	}
	_, err = m.Store.AddTip(ctx, lesson.id(), encode(lesson))
	return err
}

// Harms returns those of a skill that stand, the oldest first.
func (m *Memory) Harms(ctx context.Context, skill string) ([]Harm, error) {
	tips, err := m.Tips(ctx)
	var harms []Harm
	for _, t := range tips {
		if t.Skill == skill && t.Retired == nil && t.When.Cause == harmCause {
			harms = append(harms, Harm{Tip: t.ID, Target: t.When.Facts["target"], Run: t.When.Facts["run"], IDs: t.When.Items, Detail: t.Mechanism})
		}
	}
	return harms, err
}

// ForgetHarm retires a harm's tip.
func (m *Memory) ForgetHarm(ctx context.Context, harm Harm, reason string) error {
	_, err := m.Store.RetireTip(ctx, harm.Tip, reason)
	return err
}

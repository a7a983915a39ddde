package memory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/store"
)

// A tip is retired when its mean is below minUtility after minUses outcomes.
const (
	minUtility = 0.3
	minUses    = 3
)

// ErrNoTip is wrapped by the error for an id that names no tip.
var ErrNoTip = errors.New("no such tip")

// A Memory is the tips in a store. It is safe for concurrent use, by several
// processes too.
type Memory struct {
	Store *store.Store
}

// A Use is the outcome of one attempt that followed a tip.
type Use struct {
	Tip string
	// Attempt is unique over all runs.
	Attempt  string
	Category string
	Score    Score
}

// Tips returns all tips, the oldest first. Duplicates are folded into their originals.
func (m *Memory) Tips(ctx context.Context) ([]Tip, error) {
	credits, err := m.Store.TipCredits(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := m.Store.Tips(ctx)
	if err != nil {
		return nil, err
	}
	tips, place := []Tip{}, map[string]int{}
	for _, row := range rows {
		tip := Tip{ID: row.ID, Created: row.Created, Retired: row.Retired, Reason: row.Reason, ByCategory: map[string]Credit{}}
		if err := json.Unmarshal(row.Body, &tip.Lesson); err != nil {
			return nil, fmt.Errorf("tip %s is damaged: %w", row.ID, err)
		}
		// An original is always older than its duplicates.
		at, merged := place[row.MergedInto]
		if merged {
			when := &tips[at].When
			when.Items, when.Packages = lists.Set(when.Items, tip.When.Items), lists.Set(when.Packages, tip.When.Packages)
		} else {
			at, tips = len(tips), append(tips, tip)
		}
		place[row.ID] = at
	}
	for _, c := range credits {
		tip := &tips[place[c.Tip]]
		tip.Credit = tip.plus(c.Uses, c.Sum)
		tip.ByCategory[c.Category] = tip.ByCategory[c.Category].plus(c.Uses, c.Sum)
	}
	return tips, nil
}

// Find returns the one tip whose id starts with prefix, in any letter case.
func (m *Memory) Find(ctx context.Context, prefix string) (Tip, error) {
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	tips, err := m.Tips(ctx)
	tips = slices.DeleteFunc(tips, func(t Tip) bool { return !strings.HasPrefix(t.ID, prefix) })
	switch {
	case err != nil:
		return Tip{}, err
	case len(tips) == 0 || prefix == "":
		return Tip{}, fmt.Errorf("%w: %q", ErrNoTip, prefix)
	case len(tips) > 1:
		return Tip{}, fmt.Errorf("several tips start with %q; give more of the id", prefix)
	}
	return tips[0], nil
}

// A Consolidation counts what a pass changed.
type Consolidation struct {
	Added, Merged, Retired int
}

// Consolidate adds the lessons, credits the uses, merges duplicates and retires
// the tips that fail. A second pass with the same arguments changes nothing.
func (m *Memory) Consolidate(ctx context.Context, lessons []Lesson, uses []Use) (done Consolidation, err error) {
	for _, lesson := range lessons {
		if err := lesson.Check(); err != nil {
			return done, err
		}
	}
	for _, lesson := range lessons {
		lesson.Actions = append([]Action{}, lesson.Actions...)
		added, err := m.Store.AddTip(ctx, lesson.id(), encode(lesson))
		if err != nil {
			return done, err
		} else if added {
			done.Added++
		}
	}
	for _, u := range uses {
		use := store.TipUse{Tip: u.Tip, Attempt: u.Attempt, Category: u.Category, Value: u.Score.Value, Confidence: u.Score.Confidence}
		if err := m.Store.AddTipUse(ctx, use); err != nil {
			return done, err
		}
	}
	if done.Merged, err = m.merge(ctx); err != nil {
		return done, err
	}
	done.Retired, err = m.retire(ctx)
	return done, err
}

// merge leaves retired tips out: a cure that failed some items may suit others.
func (m *Memory) merge(ctx context.Context) (merged int, err error) {
	tips, err := m.Tips(ctx)
	originals := map[string]string{}
	for _, tip := range tips {
		switch original, seen := originals[tip.duplicateKey()]; {
		case tip.Retired != nil:
		case !seen:
			originals[tip.duplicateKey()] = tip.ID
		default:
			if err := m.Store.MergeTip(ctx, tip.ID, original); err != nil {
				return merged, err
			}
			merged++
		}
	}
	return merged, err
}

func (m *Memory) retire(ctx context.Context) (retired int, err error) {
	tips, err := m.Tips(ctx)
	for _, tip := range tips {
		if tip.Retired != nil || tip.Uses < minUses || tip.Utility >= minUtility {
			continue
		}
		if _, err := m.Store.RetireTip(ctx, tip.ID, fmt.Sprintf("its utility was %.2f after %d uses", tip.Utility, tip.Uses)); err != nil {
			return retired, err
		}
		retired++
	}
	return retired, err
}

// Select returns the tips of the given ids. With none, it returns those in use.
func (m *Memory) Select(ctx context.Context, ids []string) ([]Tip, error) {
	if len(ids) == 0 {
		tips, err := m.Tips(ctx)
		return slices.DeleteFunc(tips, func(t Tip) bool { return t.Retired != nil }), err
	}
	var tips []Tip
	for _, id := range ids {
		tip, err := m.Find(ctx, id)
		if err != nil {
			return nil, err
		}
		tips = append(tips, tip)
	}
	return tips, nil
}

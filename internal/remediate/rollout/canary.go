package rollout

import (
	"context"
	"fmt"
	"slices"

	"salve/internal/harness"
)

// mostCanaries is how many hosts are asked in turn to take an item that none has
// been able to install. Without a bound, it would take the whole fleet one by one.
const mostCanaries = 3

// vet compares a host's plan with what the canaries have shown. It returns the ids of
// the items that still need a canary, and holds for those that no canary could install.
func (rn *Runner) vet(ctx context.Context, h *harness.History, canaries []int, holds []harness.Hold) (unproven []string, more []harness.Hold, err error) {
	proven, missed := map[string]bool{}, map[string]int{}
	for _, canary := range canaries {
		shown, err := rn.shownBy(ctx, canary)
		if err != nil {
			return nil, nil, err
		}
		for id, kept := range shown {
			proven[id] = proven[id] || kept
			missed[id]++
		}
	}
	for _, unit := range h.Units() {
		if slices.ContainsFunc(holds, func(hold harness.Hold) bool { return !hold.Once && slices.Contains(unit, hold.Key) }) {
			continue
		}
		open := slices.DeleteFunc(unit, func(id string) bool { return proven[id] })
		if slices.ContainsFunc(open, func(id string) bool { return missed[id] < mostCanaries }) {
			unproven = append(unproven, open...)
		} else if len(open) > 0 {
			why := fmt.Sprintf("it is held back, since %d canaries could not install it; name one that can with --canary", missed[open[0]])
			more = append(more, harness.Hold{Key: open[0], Why: why})
		}
	}
	return unproven, more, nil
}

// shownBy returns whether a finished canary kept each of the items that it was to try.
func (rn *Runner) shownBy(ctx context.Context, canary int) (map[string]bool, error) {
	if shown, found := rn.shown.Load(canary); found {
		return shown.(map[string]bool), nil
	}
	if err := rn.has(canary); err != nil {
		return nil, err
	}
	h, err := rn.Job.History(ctx, rn.Hosts[canary])
	if err != nil {
		return nil, err
	}
	shown := map[string]bool{}
	for _, item := range h.Items() {
		if item.Item.Skip == nil && item.Cause != harness.HeldBack {
			shown[item.ID] = false
		}
	}
	for _, change := range h.Kept() {
		for _, item := range change.Items {
			shown[item.ID] = true
		}
	}
	rn.shown.Store(canary, shown)
	return shown, nil
}

package harness

import (
	"context"
	"fmt"
	"slices"
)

// causeNeeds is the cause for an item that is left out with one that it needs.
const causeNeeds = "needs"

// needed returns the items of the plan that e needs, other than those tied to it.
func (h *History) needed(e *entry) []*entry {
	if len(e.Needs) == 0 {
		return nil
	}
	return filter(h.entries, func(other *entry) bool { return other.unit != e.unit && slices.Contains(e.Needs, other.ID) })
}

// ready returns the pending items whose needs are in place.
func (h *History) ready(pending []*entry) []*entry {
	waits := map[int]bool{}
	for _, e := range pending {
		waits[e.unit] = waits[e.unit] || slices.ContainsFunc(h.needed(e), func(other *entry) bool { return !other.kept.Kept() })
	}
	return filter(pending, func(e *entry) bool { return !waits[e.unit] })
}

// settleNeedy leaves out the items that wait for one which will never be in place:
// it has ended otherwise, or waits for them in turn.
func (s *session) settleNeedy(ctx context.Context) error {
	for {
		pending := filter(s.entries, (*entry).pending)
		deadlock, lacks := len(s.ready(pending)) == 0, map[int]string{}
		for _, hopeless := range []func(*entry) bool{
			func(other *entry) bool { return !other.pending() && !other.kept.Kept() },
			func(other *entry) bool { return other.pending() && deadlock && len(lacks) == 0 },
		} {
			for _, e := range pending {
				if lacking := filter(s.needed(e), hopeless); len(lacking) > 0 {
					lacks[e.unit] = lacking[0].ID
				}
			}
		}
		if len(lacks) == 0 {
			return nil
		}
		err := s.settleEach(ctx, func(e *entry) *Failure {
			if id := lacks[e.unit]; id != "" && e.pending() {
				return &Failure{Outcome: NotAttempted, Cause: causeNeeds, Detail: fmt.Sprintf("it needs %s, which is not in place", id)}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}

package harness

import (
	"cmp"
	"context"
	"slices"
)

// A stage is an item's place in the order of work. Stages 2n and 2n+1 belong to
// the nth reboot group, or to none when n is 0. The odd one waits for a category.
type stage int

func (s stage) group() int { return int(s) / 2 }

// tie gives items that share a tie the same unit. A skipped item ties nothing.
func tie(entries []*entry) {
	root := func(i int) int {
		for entries[i].unit != i {
			entries[i].unit = entries[entries[i].unit].unit
			i = entries[i].unit
		}
		return i
	}
	holder := map[string]int{}
	for i, e := range entries {
		if e.Skip != nil {
			continue
		}
		for _, name := range e.Ties {
			if other, seen := holder[name]; seen {
				a, b := root(i), root(other)
				entries[max(a, b)].unit = min(a, b)
			}
			holder[name] = i
		}
	}
	for i, e := range entries {
		e.unit = root(i)
	}
}

// unitsOf splits items into those that go together, and keeps their order.
func unitsOf(entries []*entry) [][]*entry {
	var units [][]*entry
	place := map[int]int{}
	for _, e := range entries {
		if _, seen := place[e.unit]; !seen {
			place[e.unit], units = len(units), append(units, nil)
		}
		units[place[e.unit]] = append(units[place[e.unit]], e)
	}
	return units
}

func (s *Spec) constraint(item Item, predicate Predicate) (Constraint, bool) {
	for _, c := range s.Constraints {
		if c.Predicate == predicate && (c.Item == "*" || c.Item == item.ID) {
			return c, true
		}
	}
	return Constraint{}, false
}

// stageAll applies the constraints, once. Tied items take the latest stage among them.
func (s *session) stageAll() {
	if s.stages != nil {
		return
	}
	s.stages = map[*entry]stage{}
	entries := filter(s.entries, func(e *entry) bool { return e.Skip == nil })
	level := func() {
		for _, unit := range unitsOf(entries) {
			latest := s.stages[slices.MaxFunc(unit, s.byStage)]
			for _, e := range unit {
				s.stages[e] = latest
			}
		}
	}
	for _, e := range entries {
		if _, ok := s.spec.constraint(e.Item, DeferrableReboot); ok && e.Reboot != "" {
			// A group that the spec does not list goes with its first.
			s.stages[e] = stage(2 + 2*max(0, slices.Index(s.spec.RebootGroups, e.Reboot)))
		}
	}
	level()
	latest := map[string]stage{}
	for _, e := range entries {
		latest[e.Category] = max(latest[e.Category], s.stages[e])
	}
	for _, e := range entries {
		if _, ok := s.spec.constraint(e.Item, CategoryNearlyComplete); ok {
			s.stages[e] = latest[e.Category] + 1
		}
	}
	level()
}

func (s *session) byStage(a, b *entry) int { return cmp.Compare(s.stages[a], s.stages[b]) }

func (s *session) groupName(at stage) string {
	if at.group() == 0 || len(s.spec.RebootGroups) == 0 {
		return ""
	}
	return s.spec.RebootGroups[at.group()-1]
}

func (s *session) logDeferrals(ctx context.Context) error {
	s.stageAll()
	waiting := filter(s.entries, func(e *entry) bool { return s.stages[e] > 0 && e.deferred == nil })
	for len(waiting) > 0 {
		first := slices.MinFunc(waiting, s.byStage)
		at := s.stages[first]
		predicate, reason := DeferrableReboot, "it needs a reboot"
		if at%2 == 1 {
			predicate, reason = CategoryNearlyComplete, "it waits for the rest of its category"
		}
		c, _ := s.spec.constraint(first.Item, predicate)
		alike := filter(waiting, func(e *entry) bool { return s.stages[e] == at })
		if err := s.emit(ctx, Event{Kind: Deferred, Keys: keysOf(alike), Group: s.groupName(at), Text: cmp.Or(c.Reason, reason)}); err != nil {
			return err
		}
		waiting = filter(waiting, func(e *entry) bool { return e.deferred == nil })
	}
	return nil
}

// advance starts the next change of the earliest stage: the whole batch, or half
// of those that failed together, then what goes alone, then the hard cases. What
// a bisection has no more need of returns to the batch.
func (s *session) advance(ctx context.Context, pending []*entry) error {
	if stuck := filter(s.stuck, (*entry).pending); len(stuck) > 0 {
		return s.retry(ctx, stuck)
	}
	if suspects := unitsOf(filter(s.suspects, func(e *entry) bool { return slices.Contains(pending, e) && len(e.attempts) == 0 })); len(suspects) > 0 {
		if len(suspects) > 1 {
			if err := s.emit(ctx, Event{Kind: Bisecting, Keys: keysOf(slices.Concat(suspects...))}); err != nil {
				return err
			}
		}
		return s.change(ctx, firstHalf(suspects), approach{})
	}
	earliest := s.stages[slices.MinFunc(pending, s.byStage)]
	var batch, alone, hard []*entry
	var first approach
	for _, unit := range unitsOf(filter(pending, func(e *entry) bool { return s.stages[e] == earliest })) {
		if len(unit[0].attempts) > 0 {
			hard = firstOf(hard, unit)
			continue
		}
		tipped, foreseen := s.approachFromTips(ctx, unit)
		if !foreseen && !s.triedOnlyOnce(unit) && !slices.ContainsFunc(unit, func(e *entry) bool { return e.Alone || e.isolated }) {
			batch = append(batch, unit...)
		} else if alone == nil {
			alone, first = unit, tipped
		}
	}
	switch {
	case batch != nil:
		return s.change(ctx, batch, approach{})
	case alone != nil:
		return s.change(ctx, alone, first)
	}
	return s.retry(ctx, hard)
}

// firstHalf returns the first half of the units, up to one that must go alone.
func firstHalf(units [][]*entry) []*entry {
	half := units[:(len(units)+1)/2]
	if i := slices.IndexFunc(half, func(unit []*entry) bool {
		return slices.ContainsFunc(unit, func(e *entry) bool { return e.Alone })
	}); i >= 0 {
		half = half[:max(i, 1)]
	}
	return slices.Concat(half...)
}

func firstOf(a, b []*entry) []*entry {
	if a != nil {
		return a
	}
	return b
}

package harness

import "slices"

// This file holds what the events of transactions do to a History.

func (h *History) transact(e Event) {
	if e.Kind == Beginning {
		entries := h.find(e.Keys)
		h.counts.Changes++
		h.open = &transaction{
			Change: Change{ID: e.Change, Items: itemsOf(entries), Actions: e.Actions}, entries: entries, began: e.Time,
			attempt: &attempt{change: e.Change, approach: approach{e.Strategy, e.Text, e.By, e.Actions, e.Tips}},
		}
	}
	t := h.open
	if t == nil {
		return
	}
	t.step = e.Kind
	switch e.Kind {
	case Applying:
		t.Checkpoint = e.Data
	case Evaluating:
		h.counts.Evaluations++
	case Reverting:
		t.attempt.failure = e.Failure
	case Kept:
		h.keep(t, e.Verdict)
	case Reverted:
		h.counts.Reverts++
		h.blame(t)
	case Abandoned:
		t.attempt.failure = e.Failure
		h.blame(t)
	}
	if e.Kind == Kept || e.Kind == Reverted || e.Kind == Abandoned {
		h.open = nil
		if !t.began.IsZero() {
			h.longest = max(h.longest, e.Time.Sub(t.began))
		}
	}
}

func (t *transaction) count() {
	for _, e := range t.entries {
		if t.attempt.strategy == "" {
			e.batched = true
		} else {
			e.further = append(e.further, t.attempt)
		}
	}
}

func (h *History) keep(t *transaction, verdict *Verdict) {
	t.attempt.kept = true
	t.count()
	change := keptChange{Change: t.Change, entries: t.entries}
	for _, e := range t.entries {
		e.kept, e.wasKept = Applied, true
		if e.Reboot != "" || e.bootSuspect {
			e.kept = NeedsReboot
		}
		e.judge(verdict)
		change.waits = change.waits || e.kept == NeedsReboot || e.bootSuspect
	}
	h.kept = append(h.kept, change)
}

func (e *entry) judge(verdict *Verdict) {
	if verdict == nil {
		return
	}
	if outcome, ok := verdict.Except[e.key]; ok {
		e.kept = outcome
	}
	if verdict.Detail != "" {
		e.detail = verdict.Detail
	}
}

// blame narrows down where the fault lies. An item is only ever blamed for a
// change that held nothing but it and those tied to it.
func (h *History) blame(t *transaction) {
	failure := t.attempt.failure
	if failure == nil {
		return
	}
	t.count()
	alone := len(unitsOf(t.entries)) == 1
	if alone || failure.TargetWide {
		for _, e := range t.entries {
			e.attempts = append(e.attempts, t.attempt)
		}
		if !alone {
			h.stuck = t.entries
		} else if slices.Contains(h.suspects, t.entries[0]) {
			h.suspects = nil
		}
		return
	}
	h.suspects, h.stuck = t.entries, nil
	for _, e := range t.entries {
		e.attempts, e.reviewed, e.decision = nil, 0, nil
		if slices.Contains(failure.Suspects, e.key) {
			e.isolated, h.suspects = true, nil
		}
	}
}

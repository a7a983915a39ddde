package harness

import "slices"

// This file holds what the events of transactions and reboots do to a History.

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
		if e.Reboot != "" {
			e.kept = NeedsReboot
		}
		e.judge(verdict)
		change.waits = change.waits || e.kept == NeedsReboot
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

func (h *History) restart(e Event) {
	switch r := h.rollback; {
	case e.Kind == Rebooting && r != nil:
		h.counts.Reboots++
		r.boot = &e.Text
	case e.Kind == Rebooting:
		h.counts.Reboots++
		h.boot = &e.Text
	case e.Kind == Rebooted:
		h.counts.Evaluations++
		for i := h.firstWaiting(); i < len(h.kept); i++ {
			h.kept[i].waits, h.kept[i].Rebooted = false, true
			for _, item := range h.kept[i].entries {
				if item.kept == NeedsReboot {
					item.kept, item.detail = Applied, ""
				}
				item.judge(e.Verdict)
			}
		}
		h.boot = nil
	case e.Kind == RollingBack:
		h.rollBack(e)
	case e.Kind == Restored && r != nil && len(h.kept) > 0:
		h.counts.Reverts++
		r.restored, h.kept = append(r.restored, last(h.kept)), h.kept[:len(h.kept)-1]
	case e.Kind == RolledBack && r != nil:
		for _, item := range h.find(e.Keys) {
			item.kept, item.rolledBack = "", r.failure
		}
		h.rollback = nil
		if h.firstWaiting() == len(h.kept) {
			h.boot = nil
		}
	}
}

// rollBack starts a rollback, or takes one further.
func (h *History) rollBack(e Event) {
	if h.rollback == nil {
		h.rollback = &rollback{failure: e.Failure}
	}
	h.rollback.boot = nil
	h.rollback.keep = max(0, slices.IndexFunc(h.kept, func(c keptChange) bool { return c.ID == e.Change }))
	h.markRebooted()
}

// markRebooted takes a reboot that was logged and not verified to have happened.
func (h *History) markRebooted() {
	for i := h.firstWaiting(); h.boot != nil && i < len(h.kept); i++ {
		h.kept[i].Rebooted = true
	}
}

func (h *History) beginUndo() {
	h.markRebooted()
	h.undoing, h.counts.Error, h.boot = true, "", nil
	if r := h.rollback; r != nil && h.needsPerson() {
		// Any of its restores may be the one that did not work.
		slices.Reverse(r.restored)
		h.kept, r.restored, r.boot = append(h.kept, r.restored...), nil, nil
	}
}

// firstWaiting returns the place of the oldest kept change that waits for a
// reboot, or the number of changes.
func (h *History) firstWaiting() int {
	if i := slices.IndexFunc(h.kept, func(c keptChange) bool { return c.waits }); i >= 0 {
		return i
	}
	return len(h.kept)
}

package harness

import "slices"

// This file holds what the events of reboots and rollbacks do to a History.

type rollback struct {
	// keep is the number of kept changes that are to remain.
	keep    int
	failure *Failure
	// restored holds the changes that are undone, the newest first. Undoing the
	// first cleared of them did not make the target healthy.
	restored []keptChange
	cleared  int
	// afterBoot is set if a failed boot is the reason.
	afterBoot bool
	// boot is the boot id before the rollback's own reboot.
	boot *string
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
		h.markBootVerified()
		h.boot = nil
	case e.Kind == RollingBack:
		h.reopen(e)
		h.rollBack(e)
	case e.Kind == Restored && r != nil && len(h.kept) > 0:
		h.counts.Reverts++
		r.restored, h.kept = append(r.restored, last(h.kept)), h.kept[:len(h.kept)-1]
	case e.Kind == RolledBack && r != nil:
		h.endRollback(e)
	}
}

// markBootVerified records a healthy boot with the kept changes in place.
func (h *History) markBootVerified() {
	for i := range h.kept {
		h.kept[i].proven = true
	}
}

// rollBack starts a rollback, or takes one further. A change that is open has been
// restored, and is verified with the rest.
func (h *History) rollBack(e Event) {
	if h.rollback == nil {
		h.rollback = &rollback{afterBoot: h.boot != nil}
	}
	r := h.rollback
	if t := h.open; t != nil {
		h.counts.Reverts++
		r.restored, h.open = append(r.restored, keptChange{Change: t.Change, entries: t.entries}), nil
	}
	r.failure, r.cleared, r.boot = e.Failure, len(r.restored), nil
	r.keep = max(0, slices.IndexFunc(h.kept, func(c keptChange) bool { return c.ID == e.Change }))
	h.markRebooted()
}

func (h *History) endRollback(e Event) {
	r := h.rollback
	for _, item := range h.find(e.Keys) {
		item.kept, item.rolledBack = "", r.failure
	}
	for _, item := range h.find(e.Retry) {
		item.rolledBack, item.detail, item.wasKept = nil, "", item.wasKept && h.undoing
		item.bootSuspect = item.bootSuspect || r.afterBoot
	}
	h.suspects = h.find(e.Among)
	if suspects := named(h.suspects, r.failure); len(suspects) > 0 && len(unitsOf(suspects)) <= maxNamed {
		for _, item := range suspects {
			item.isolated = true
		}
		h.suspects = nil
	}
	if r.boot != nil {
		h.markBootVerified()
	}
	h.rollback = nil
	if h.firstWaiting() == len(h.kept) {
		h.boot = nil
	}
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
		h.kept, r.restored, r.cleared, r.boot = append(h.kept, r.restored...), nil, 0, nil
	}
}

// firstWaiting returns the place of the oldest kept change that waits for a
// reboot, or the number of changes.
func (h *History) firstWaiting() int {
	return h.firstKept(func(c keptChange) bool { return c.waits })
}

func (h *History) firstKept(fits func(keptChange) bool) int {
	if i := slices.IndexFunc(h.kept, fits); i >= 0 {
		return i
	}
	return len(h.kept)
}

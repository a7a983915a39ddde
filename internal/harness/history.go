package harness

import (
	"encoding/json"
	"time"

	"salve/internal/lists"
)

// A History is the state of the work on one target. It follows from the events
// alone, and the engine keeps no other, which is what makes any step resumable.
type History struct {
	target  string
	seq     int
	latest  time.Time
	entries []*entry
	byKey   map[string]*entry

	scanned, healthy, guarded, rescanned, publishing, published, audited, finished bool
	undoing, undone                                                                bool
	// drain is the latest of the events that drain and rejoin.
	drain      Kind
	baseline   json.RawMessage
	invariants []Action

	open *transaction
	kept []keptChange
	// suspects are items that failed together, and stuck are those that a fault
	// of the whole target holds up.
	suspects, stuck []*entry
	// boot is the boot id before a reboot that is yet to be verified.
	boot     *string
	rollback *rollback
	halt     *Event

	counts  TargetResult
	longest time.Duration
}

// An entry is an item and what has become of it.
type entry struct {
	Item
	key string
	// unit is the same for items that are tied together.
	unit     int
	deferred *Event
	// isolated is set once the item is named as a suspect.
	isolated bool
	// bootSuspect is set once it has been rolled back after a failed boot. From then
	// on only a boot can verify it.
	bootSuspect bool
	// batched is set once it has been applied as it is, alone or not.
	batched bool
	// attempts are the failures that are the item's own, and further is every
	// attempt with a strategy, whether it failed or not.
	attempts, further []*attempt
	invariants        []Action
	guarded           bool
	// reviewed is the number of attempts at the Architect's latest decision.
	reviewed int
	decision *Event
	// kept is the outcome so far of an item whose change is in place, and wasKept
	// stays set when that is undone.
	kept    Outcome
	detail  string
	wasKept bool
	// rolledBack is why a change that was kept had to go.
	rolledBack *Failure
	settled    *Event
}

func (e *entry) pending() bool { return e.settled == nil && e.kept == "" && e.rolledBack == nil }

// An approach is a way to apply items. The zero one applies them as they are.
type approach struct {
	strategy, mechanism, by string
	actions                 []Action
	tips                    []string
}

type attempt struct {
	approach
	change     string
	failure    *Failure
	kept       bool
	reflection string
}

type transaction struct {
	Change
	entries []*entry
	attempt *attempt
	// step is the kind of the latest event about it.
	step  Kind
	began time.Time
}

type keptChange struct {
	Change
	entries []*entry
	// waits is set until a reboot has put the change in force.
	waits bool
	// proven is set once the target has booted with it, and was healthy.
	proven bool
}

// Replay returns the state that a target's events lead to.
func Replay(target string, events []Event) *History {
	h := &History{target: target, byKey: map[string]*entry{}}
	for _, e := range events {
		h.apply(e)
	}
	return h
}

func (h *History) apply(e Event) {
	h.seq, h.latest = e.Seq, e.Time
	switch e.Kind {
	case Scanned:
		h.list(e.Items)
	case Resumed:
		h.counts.Error = ""
		if h.open != nil {
			h.open.began = time.Time{} // its length says nothing of the next one's
		}
	case Interruption:
		h.counts.Error = e.Text
	case Healthy:
		h.healthy, h.baseline = true, e.Data
		h.counts.Evaluations++
	case Draining, Drained, Rejoining, Rejoined:
		h.drain = e.Kind
	case Beginning, Applying, Evaluating, Kept, Reverting, Reverted, Abandoned:
		h.transact(e)
	case Rebooting, Rebooted, RollingBack, Restored, RolledBack:
		h.restart(e)
	case Deferred, Guarded, Reflected, Decided, Settled:
		h.annotate(e)
	case Rescanned:
		h.rescanned = true
		for _, item := range h.find(e.Keys) {
			item.kept, item.detail = FalseNegative, "it passed, and the closing scan reports it again"
		}
	case Accounted:
		h.counts.addFiles(e.Files)
	case Warned:
		h.counts.Warnings = lists.AppendNew(h.counts.Warnings, e.Text)
	case Publishing:
		h.publishing = true
	case Published:
		h.published = true
	case Halted:
		h.halt, h.boot = &e, nil
	case Audited:
		h.audited, h.counts.Audit = true, e.Text
	case Finished:
		h.finished = true
	case Undoing:
		h.beginUndo()
	case Undone:
		h.undone, h.kept = true, nil
	}
}

func (h *History) list(items []Item) {
	h.scanned = true
	for i, item := range items {
		e := &entry{Item: item, key: item.Key(), unit: i}
		h.entries, h.byKey[e.key] = append(h.entries, e), e
	}
	tie(h.entries)
}

func (h *History) find(keys []string) []*entry {
	var found []*entry
	for _, key := range keys {
		if e := h.byKey[key]; e != nil {
			found = append(found, e)
		}
	}
	return found
}

func (h *History) annotate(e Event) {
	if e.Kind == Guarded && len(e.Keys) == 0 {
		h.guarded, h.invariants = true, e.Actions
	}
	for _, item := range h.find(e.Keys) {
		switch e.Kind {
		case Deferred:
			item.deferred = &e
		case Guarded:
			item.guarded, item.invariants = true, e.Actions
		case Reflected:
			if len(item.attempts) > 0 {
				last(item.attempts).reflection = e.Text
			}
		case Decided:
			item.reviewed, item.decision = len(item.attempts), &e
		case Settled:
			item.settled = &e
		}
	}
}

func (h *History) needsPerson() bool {
	return h.halt != nil && h.halt.Outcome == RevertFailed && (h.open != nil || h.rollback != nil)
}

func last[T any](list []T) T { return list[len(list)-1] }

func itemsOf(entries []*entry) []Item {
	return lists.Map(entries, func(e *entry) Item { return e.Item })
}

func keysOf(entries []*entry) []string {
	return lists.Map(entries, func(e *entry) string { return e.key })
}

func entriesOf(changes []keptChange) (entries []*entry) {
	for _, c := range changes {
		entries = append(entries, c.entries...)
	}
	return entries
}

func filter[T any](list []T, keep func(T) bool) (kept []T) {
	for _, element := range list {
		if keep(element) {
			kept = append(kept, element)
		}
	}
	return kept
}

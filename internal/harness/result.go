package harness

import (
	"cmp"
	"slices"
	"time"

	"salve/internal/lists"
)

// A Result is a run as `--format json` shows it. Its lists are never null.
type Result struct {
	SchemaVersion int            `json:"schema_version"`
	Run           string         `json:"run"`
	Items         []ItemResult   `json:"items"`
	Targets       []TargetResult `json:"targets"`
}

// An ItemResult is how one item fared.
type ItemResult struct {
	Target   string   `json:"target"`
	ID       string   `json:"id"`
	Packages []string `json:"packages"`
	Outcome  Outcome  `json:"outcome"`
	// Attempts counts the changes that were the item's own: one for the batches
	// that it was in, and one for each further strategy.
	Attempts int      `json:"attempts"`
	Title    string   `json:"title,omitempty"`
	Aliases  []string `json:"aliases,omitempty"`
	Cause    string   `json:"cause,omitempty"`
	Detail   string   `json:"detail,omitempty"`
	// Tried names the further strategies, and Advice is what a person can do.
	Tried  []string `json:"tried,omitempty"`
	Advice string   `json:"advice,omitempty"`
	// Reverted is set once a person has reverted the run.
	Reverted bool `json:"reverted,omitempty"`
	// Deferred is why the item waits until others are done.
	Deferred string `json:"deferred,omitempty"`
	// An item that has no outcome yet is either UnderWay, or Waits for its turn.
	UnderWay, Waits bool `json:"-"`
	// Item is the item as it was scanned.
	Item Item `json:"-"`
}

// A TargetResult is how far the work on one target came.
type TargetResult struct {
	Name  string      `json:"name"`
	State TargetState `json:"state"`
	// Error is why the work stopped.
	Error string `json:"error,omitempty"`
	// Evaluations counts the health checks, with the first.
	Changes     int    `json:"changes"`
	Evaluations int    `json:"evaluations"`
	Reverts     int    `json:"reverts"`
	Reboots     int    `json:"reboots"`
	Audit       string `json:"audit,omitempty"`
	// Warnings are what a person should know of, beside the items' outcomes.
	Warnings []string `json:"warnings,omitempty"`
	// Files are those that reverts left alone or saved, as others may have written them.
	Files []File `json:"files,omitempty"`
}

// A TargetState says whether a target needs anything more.
type TargetState string

// The states.
const (
	TargetUnfinished  TargetState = "unfinished"   // under way, or to be resumed
	TargetFinished    TargetState = "finished"     // every item has its outcome
	TargetHalted      TargetState = "halted"       // the same, but the work was cut short: see Error
	TargetNeedsPerson TargetState = "needs_person" // a revert failed
	TargetReverted    TargetState = "reverted"     // a person undid the run
)

// NewResult joins the histories of a run's targets.
func NewResult(run string, histories ...*History) *Result {
	r := &Result{SchemaVersion: 1, Run: run, Items: []ItemResult{}, Targets: []TargetResult{}}
	for _, h := range histories {
		r.Items, r.Targets = append(r.Items, h.Items()...), append(r.Targets, h.Summary())
	}
	return r
}

// Counts returns the number of items with each outcome.
func (r *Result) Counts() map[Outcome]int {
	counts := map[Outcome]int{}
	for _, item := range r.Items {
		counts[item.Outcome]++
	}
	return counts
}

// Complete reports whether no work is left undone.
func (r *Result) Complete() bool {
	return !slices.ContainsFunc(r.Targets, func(t TargetResult) bool { return t.State != TargetFinished }) &&
		!slices.ContainsFunc(r.Items, func(i ItemResult) bool { return i.Outcome != Applied && i.Outcome != Planned && i.Cause != Filtered })
}

// Items returns how each item has fared so far. One that is still to be tried is
// PLANNED until the work has begun, and NOT_ATTEMPTED from then on.
func (h *History) Items() []ItemResult {
	results := make([]ItemResult, len(h.entries))
	for i, e := range h.entries {
		r := ItemResult{
			Target: h.target, ID: e.ID, Packages: append([]string{}, e.Packages...), Title: e.Title, Aliases: e.Aliases,
			Item: e.Item, Attempts: e.tries(),
		}
		for _, a := range e.further {
			r.Tried = append(r.Tried, a.strategy)
		}
		if e.deferred != nil {
			r.Deferred = e.deferred.Text
		}
		switch {
		case e.settled != nil:
			r.Outcome, r.Detail, r.Advice = e.settled.Outcome, e.settled.Text, e.settled.Advice
			if e.settled.Failure != nil {
				r.Cause = e.settled.Failure.Cause
			}
			r.Reverted = h.undone && e.wasKept && e.rolledBack == nil
		case e.kept != "":
			r.Outcome, r.Detail = e.kept, e.detail
		case e.Skip != nil:
			r.Outcome, r.Cause, r.Detail = cmp.Or(e.Skip.Outcome, NotAttempted), e.Skip.Cause, e.Skip.Detail
		case h.open != nil && slices.Contains(h.open.entries, e):
			r.Outcome, r.Detail, r.UnderWay = NotAttempted, "its change is under way, and not yet verified", true
		case h.healthy || h.counts.Error != "":
			r.Outcome, r.Detail, r.Waits = NotAttempted, "the run is not finished", true
		default:
			r.Outcome = Planned
		}
		results[i] = r
	}
	return results
}

func (e *entry) tries() int {
	if e.batched {
		return len(e.further) + 1
	}
	return len(e.further)
}

// Summary returns how far the work has come.
func (h *History) Summary() TargetResult {
	s := h.counts
	s.Name = h.target
	switch {
	case h.undone:
		s.State = TargetReverted
	case h.needsPerson():
		s.State, s.Error = TargetNeedsPerson, h.halt.Text
	case !h.finished || h.undoing:
		s.State = TargetUnfinished
	case h.halt != nil:
		s.State, s.Error = TargetHalted, h.halt.Text
	default:
		s.State = TargetFinished
	}
	return s
}

// Kept returns the verified changes that are in place, the oldest first.
func (h *History) Kept() []Change {
	return lists.Map(h.kept, func(c keptChange) Change { return c.Change })
}

// Harmful returns the ids of the items that broke the target, and that no
// strategy then got in.
func (h *History) Harmful() (ids []string) {
	broke := func(f *Failure) bool { return f != nil && f.Outcome == HealthFailure && !f.TargetWide }
	for _, e := range h.entries {
		harmed := e.settled != nil && (e.settled.Outcome == HealthFailure || e.settled.Outcome == RevertFailed) ||
			!e.kept.Kept() && slices.ContainsFunc(e.attempts, func(a *attempt) bool { return broke(a.failure) })
		if harmed && !slices.Contains(ids, e.ID) {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

// Latest returns the Seq and the time of the last event.
func (h *History) Latest() (int, time.Time) { return h.seq, h.latest }

// Scanned reports whether the target has a plan.
func (h *History) Scanned() bool { return h.scanned }

// Begun reports whether the work has gone past its plan.
func (h *History) Begun() bool { return h.healthy || h.finished }

// Changed reports whether the target holds anything that the run did to it.
func (h *History) Changed() bool {
	return len(h.kept) > 0 || h.open != nil || h.rollback != nil || h.drain != "" && h.drain != Rejoined
}

// Undoing reports whether a person has asked for the work to be reverted.
func (h *History) Undoing() bool { return h.undoing }

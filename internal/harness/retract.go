package harness

import (
	"context"
	"errors"
	"time"
)

// A LossySkill's restores may take more away than its own changes, as a snapshot's do.
type LossySkill interface {
	RestoresLoseData() bool
}

// LosesData reports whether a restore would also undo what others have written since.
func LosesData(skill Skill) bool {
	lossy, ok := skill.(LossySkill)
	return ok && lossy.RestoresLoseData()
}

// suspicionLasts is how long after the work a failure that names no item is still put
// down to it.
const suspicionLasts = time.Hour

// Retract takes up a finished target again, after [Job.Check] has failed with why. It
// rolls back the changes under suspicion, and applies their other items again. If the
// changes may not be the cause, or undoing them would lose data, it only halts the target.
func (j *Job) Retract(ctx context.Context, target string, why error) (*History, error) {
	return j.session(ctx, target, func(s *session) error {
		failure, unhealthy := errors.AsType[*Failure](why)
		changes := s.kept[s.firstSuspected(failure):]
		if len(changes) == 0 && time.Since(s.latest) < suspicionLasts {
			changes = s.kept
		}
		if !unhealthy || len(changes) == 0 || LosesData(j.Skill) {
			return s.emit(ctx, Event{Kind: Halted, Text: "it failed a later check, and its changes are still in place: " + why.Error()})
		}
		return s.connected(ctx, false, func(ctx context.Context) error {
			late := asFailure(failure)
			late.Detail = "some time after the change: " + late.Detail
			if err := s.startRollback(ctx, changes, late); err != nil {
				return err
			}
			if s.mustDrain() {
				if err := s.logAround(ctx, Draining, Drained, s.system.(Drainer).Drain); err != nil {
					return err
				}
			}
			return s.work(ctx)
		})
	})
}

// reopen makes work of the items of a rollback again, if they had their outcomes already.
func (h *History) reopen(e Event) {
	if h.undoing {
		return
	}
	h.finished, h.rescanned, h.audited = false, false, false
	for _, item := range h.find(e.Keys) {
		item.settled = nil
	}
}

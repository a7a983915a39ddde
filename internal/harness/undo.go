package harness

import (
	"context"
	"errors"
)

// Revert undoes all that the run did to a target, finished or not, and verifies
// that. After an error it can be called again, which also retries a failed revert.
func (j *Job) Revert(ctx context.Context, target string) (*History, error) {
	return j.session(ctx, target, func(s *session) error {
		if s.undone {
			return nil
		}
		if err := s.emit(ctx, Event{Kind: Undoing}); err != nil {
			return err
		}
		if !s.Changed() {
			return s.undo(ctx)
		}
		return s.connected(ctx, false, s.undo)
	})
}

func (s *session) undo(ctx context.Context) error {
	if publisher, ok := s.system.(Publisher); !ok {
		if err := s.restoreAll(ctx); err != nil {
			return err
		}
	} else if s.publishing {
		if err := publisher.Withdraw(ctx, s.Kept()); err != nil {
			return err
		}
	}
	if err := s.rejoin(ctx); err != nil {
		return err
	}
	if err := s.settleEach(ctx, s.ending); err != nil {
		return err
	}
	if !s.finished {
		if err := s.emit(ctx, Event{Kind: Finished}); err != nil {
			return err
		}
	}
	return s.emit(ctx, Event{Kind: Undone})
}

// restoreAll restores every change, the newest first.
func (s *session) restoreAll(ctx context.Context) error {
	for halt := s.halt; s.open != nil || s.rollback != nil || len(s.kept) > 0; {
		var err error
		switch {
		case s.open != nil:
			err = s.recover(ctx)
		case s.rollback != nil:
			err = s.continueRollback(ctx)
		case s.mustDrain():
			err = s.logAround(ctx, Draining, Drained, s.system.(Drainer).Drain)
		default:
			err = s.startRollback(ctx, s.kept, nil)
		}
		if err != nil {
			return err
		}
		if s.halt != halt {
			return errors.New(s.halt.Text)
		}
	}
	return nil
}

// Discard frees the checkpoints of the changes that were kept. They cannot be
// reverted afterwards, so the run is to be deleted.
func (j *Job) Discard(ctx context.Context, target string) error {
	history, err := j.History(ctx, target)
	if err != nil || len(history.kept) == 0 || j.Skill.Spec().Scratch {
		return err
	}
	s := &session{History: history, job: j}
	return s.connected(ctx, false, func(ctx context.Context) error {
		var failures []error
		if discarder, ok := s.system.(Discarder); ok {
			for _, c := range s.kept {
				failures = append(failures, discarder.Discard(ctx, c.Change))
			}
		}
		return errors.Join(failures...)
	})
}

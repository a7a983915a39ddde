package harness

import (
	"context"
	"errors"
	"slices"
)

// A rollback undoes changes that were kept: because a boot failed, because their
// fault showed late, or because a person asks. It starts with the likeliest
// changes, and takes in older ones until the target is healthy.

// maxNamed is how many suspects of a failed boot are worth a reboot each. More
// are bisected.
const maxNamed = 3

func (s *session) startRollback(ctx context.Context, changes []keptChange, why *Failure) error {
	return s.emit(ctx, Event{Kind: RollingBack, Change: changes[0].ID, Keys: keysOf(entriesOf(changes)), Failure: why})
}

// firstSuspected returns the place of the oldest kept change with an item that
// the failure names, or the number of changes.
func (h *History) firstSuspected(f *Failure) int {
	return h.firstKept(func(c keptChange) bool { return len(named(c.entries, f)) > 0 })
}

// named returns the failure's suspects among the entries, and those tied to them.
func named(entries []*entry, f *Failure) []*entry {
	return slices.Concat(filter(unitsOf(entries), func(unit []*entry) bool {
		return f != nil && slices.ContainsFunc(unit, func(e *entry) bool { return slices.Contains(f.Suspects, e.key) })
	})...)
}

// continueRollback takes one step: it restores the newest change that is to go,
// or reboots after the last, or verifies.
func (s *session) continueRollback(ctx context.Context) error {
	r := s.rollback
	going := entriesOf(slices.Concat(s.kept[r.keep:], r.restored))
	strand := func(err error) error { return s.leaveToPerson(ctx, going, r.failure, err) }
	if len(s.kept) > r.keep {
		newest := last(s.kept)
		if err := s.system.Restore(ctx, newest.Change); err != nil {
			return strand(err)
		}
		return s.emit(ctx, Event{Kind: Restored, Change: newest.ID})
	}
	_, reboots := s.system.(Rebooter)
	booted := reboots && slices.ContainsFunc(r.restored, func(c keptChange) bool { return c.Rebooted })
	switch {
	case r.boot != nil:
		if err := s.leaveBoot(ctx, *r.boot); err != nil {
			return strand(err)
		}
	case booted && s.job.Options.Reboot:
		if err := s.announceReboot(ctx, Event{Keys: keysOf(going)}); err != nil {
			return strand(err)
		}
		return nil
	case booted:
		s.note(ctx, "some of what is restored is in force only after a reboot")
	}
	if err := s.system.VerifyRestored(ctx, last(r.restored).Change); err != nil {
		if older := s.olderSuspects(err); len(older) > 0 {
			return s.startRollback(ctx, older, r.withSuspectsOf(asFailure(err)))
		}
		return strand(err)
	}
	if err := s.logForeignFiles(ctx); err != nil {
		return err
	}
	if err := s.emit(ctx, s.rolledBack(going)); err != nil {
		return err
	}
	for _, c := range r.restored {
		s.discard(ctx, c.Change)
	}
	return nil
}

// olderSuspects returns the kept changes to undo next, when a restore has not
// made the target healthy.
func (s *session) olderSuspects(err error) []keptChange {
	failure, stated := errors.AsType[*Failure](err)
	suspected := s.kept[s.firstSuspected(failure):]
	switch {
	case s.rollback == nil && (!stated || failure.Outcome != HealthFailure):
		return nil // the restore itself is at fault
	case s.undoing:
		return s.kept
	case len(suspected) > 0:
		return suspected
	case s.rollback != nil && s.rollback.afterBoot && len(s.kept) > 0 && (!last(s.kept).proven || s.firstWaiting() < len(s.kept)):
		return s.kept[len(s.kept)-1:]
	}
	return nil
}

// withSuspectsOf returns the rollback's failure, with the suspects of a later one.
func (r *rollback) withSuspectsOf(later *Failure) *Failure {
	if r.failure == nil {
		return nil
	}
	failure := *r.failure
	failure.Suspects = later.Suspects
	return &failure
}

// rolledBack returns the event that ends a rollback. The fault lies in the changes
// whose undoing made the target healthy. Those undone before them did not, so
// they are tried again.
func (s *session) rolledBack(going []*entry) Event {
	r, event := s.rollback, Event{Kind: RolledBack, Keys: keysOf(going)}
	if r.failure == nil {
		return event
	}
	cure := slices.Clone(r.restored[r.cleared:])
	slices.Reverse(cure)
	blamed := entriesOf(cure)
	switch suspects := named(blamed, r.failure); {
	case s.undoing:
		blamed = nil
	case r.afterBoot && len(unitsOf(blamed)) > 1:
		event.Among, blamed = keysOf(blamed), nil
	case len(suspects) > 0:
		// A fault that outlasted the verification would outlast a bisection's too.
		blamed = suspects
	}
	event.Retry = keysOf(filter(going, func(e *entry) bool { return !slices.Contains(blamed, e) }))
	return event
}

package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

var errNoReboot = errors.New("the reboot did not happen: the boot id is unchanged")

// rebootDue reports whether changes wait for a reboot, and their group is done.
// Those of no group share the first group's reboot.
func (s *session) rebootDue(pending []*entry) bool {
	if _, reboots := s.system.(Rebooter); !reboots || !s.job.Options.Reboot || s.firstWaiting() == len(s.kept) {
		return false
	}
	group := s.stageOf(last(s.kept)).group()
	return len(pending) == 0 || group > 0 && s.stages[slices.MinFunc(pending, s.byStage)].group() > group
}

func (s *session) stageOf(c keptChange) stage {
	s.stageAll()
	return s.stages[c.entries[0]]
}

func (s *session) reboot(ctx context.Context) error {
	return s.announceReboot(ctx, Event{Keys: keysOf(entriesOf(s.kept[s.firstWaiting():])), Group: s.groupName(s.stageOf(last(s.kept)))})
}

func (s *session) announceReboot(ctx context.Context, e Event) (err error) {
	if e.Text, err = s.system.(Rebooter).BootID(ctx); err != nil {
		return fmt.Errorf("reading the boot id: %w", err)
	}
	e.Kind = Rebooting
	return s.emit(ctx, e)
}

// leaveBoot reboots, unless the boot with the given id is already over.
func (s *session) leaveBoot(ctx context.Context, old string) error {
	rebooter := s.system.(Rebooter)
	id, err := rebooter.BootID(ctx)
	if err == nil && id != old {
		return nil
	}
	failure := rebooter.Reboot(ctx)
	switch id, err = rebooter.BootID(ctx); {
	case err == nil && id == old && failure != nil:
		return fmt.Errorf("%w (%w)", errNoReboot, failure)
	case err == nil && id == old:
		return errNoReboot
	case failure != nil:
		return failure
	}
	return err
}

// verifyReboot judges the changes that waited a second time. If they fail, the
// latest group is rolled back whole: to bisect would cost two reboots a step.
func (s *session) verifyReboot(ctx context.Context) error {
	waiting := s.kept[s.firstWaiting():]
	entries := entriesOf(waiting)
	var verdict Verdict
	err := s.leaveBoot(ctx, *s.boot)
	switch {
	case errors.Is(err, errNoReboot):
		return s.emit(ctx, Event{Kind: Halted, Text: err.Error()})
	case err != nil:
		err = &Failure{Outcome: HealthFailure, Cause: "no_return", Detail: err.Error()}
	default:
		all := Change{ID: waiting[0].ID, Checkpoint: waiting[0].Checkpoint, Items: itemsOf(entries), Rebooted: true}
		for _, c := range waiting {
			all.Actions = withActions(all.Actions, c.Actions)
		}
		verdict, err = s.evaluate(ctx, all, entries)
	}
	if err == nil {
		return s.emit(ctx, Event{Kind: Rebooted, Keys: keysOf(entries), Verdict: &verdict})
	}
	group := s.stageOf(last(waiting)).group()
	from := slices.IndexFunc(waiting, func(c keptChange) bool { return s.stageOf(c).group() == group })
	return s.startRollback(ctx, waiting[from:], asFailure(fmt.Errorf("after the reboot: %w", err)))
}

func (s *session) startRollback(ctx context.Context, changes []keptChange, why *Failure) error {
	return s.emit(ctx, Event{Kind: RollingBack, Change: changes[0].ID, Keys: keysOf(entriesOf(changes)), Failure: why})
}

// continueRollback takes one step: it restores the newest change that is to go,
// or reboots after the last, or verifies.
func (s *session) continueRollback(ctx context.Context) error {
	r := s.rollback
	going := entriesOf(slices.Concat(s.kept[r.keep:], r.restored))
	if len(s.kept) > r.keep {
		newest := last(s.kept)
		if err := s.system.Restore(ctx, newest.Change); err != nil {
			return s.strand(ctx, going, r.failure, err)
		}
		return s.emit(ctx, Event{Kind: Restored, Change: newest.ID})
	}
	_, reboots := s.system.(Rebooter)
	booted := reboots && slices.ContainsFunc(r.restored, func(c keptChange) bool { return c.Rebooted })
	switch {
	case r.boot != nil:
		if err := s.leaveBoot(ctx, *r.boot); err != nil {
			return s.strand(ctx, going, r.failure, err)
		}
	case booted && s.job.Options.Reboot:
		if err := s.announceReboot(ctx, Event{Keys: keysOf(going)}); err != nil {
			return s.strand(ctx, going, r.failure, err)
		}
		return nil
	case booted:
		s.note(ctx, "some of what is restored is in force only after a reboot")
	}
	if err := s.system.VerifyRestored(ctx, last(r.restored).Change); err != nil {
		// The fault may lie with older changes that the same reboot put in force.
		if older := s.kept[s.firstWaiting():]; len(older) > 0 {
			return s.startRollback(ctx, older, r.failure)
		}
		return s.strand(ctx, going, r.failure, err)
	}
	if err := s.emit(ctx, Event{Kind: RolledBack, Keys: keysOf(going)}); err != nil {
		return err
	}
	for _, c := range r.restored {
		s.discard(ctx, c.Change)
	}
	return nil
}

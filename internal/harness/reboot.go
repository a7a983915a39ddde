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
	if !s.mayReboot() || s.firstWaiting() == len(s.kept) {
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
// rollback begins with the latest group, or with an older change that is suspected.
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
	failure := asFailure(fmt.Errorf("after the reboot: %w", err))
	from := s.firstWaiting() + slices.IndexFunc(waiting, func(c keptChange) bool { return s.stageOf(c).group() == s.stageOf(last(waiting)).group() })
	return s.startRollback(ctx, s.kept[min(from, s.firstSuspected(failure)):], failure)
}

// awaitsTrialBoot reports whether the latest change may break the boot, and has not been
// through one. The work never ends there, however late it is.
func (h *History) awaitsTrialBoot() bool {
	return len(h.kept) > 0 && last(h.kept).waits && slices.ContainsFunc(last(h.kept).entries, func(e *entry) bool { return e.bootSuspect })
}

// tryBoot reboots with a change that is on trial, or else takes it out again.
func (s *session) tryBoot(ctx context.Context) error {
	if s.mayReboot() && s.halt == nil {
		return s.reboot(ctx)
	}
	return s.startRollback(ctx, s.kept[len(s.kept)-1:], unproven())
}

func unproven() *Failure {
	return &Failure{Outcome: NotAttempted, Detail: "it was rolled back after a failed boot, and no further boot could clear it"}
}

func (s *session) mayReboot() bool {
	_, reboots := s.system.(Rebooter)
	return reboots && s.job.Options.Reboot
}

package harness

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// work takes one step at a time, each chosen from the history alone.
func (s *session) work(ctx context.Context) error {
	s.recall(ctx)
	for !s.finished {
		if err := s.step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) step(ctx context.Context) error {
	switch {
	case !s.scanned:
		return s.scan(ctx)
	case s.needsPerson():
		return s.conclude(ctx)
	case s.open != nil:
		return s.recover(ctx)
	case s.rollback != nil:
		return s.continueRollback(ctx)
	case s.boot != nil:
		return s.verifyReboot(ctx)
	case s.awaitsTrialBoot():
		return s.tryBoot(ctx)
	}
	if err := s.logDeferrals(ctx); err != nil {
		return err
	}
	if err := s.setAside(ctx); err != nil {
		return err
	}
	if err := s.settleNeedy(ctx); err != nil {
		return err
	}
	pending := filter(s.entries, (*entry).pending)
	reboot := s.rebootDue(pending)
	switch {
	case len(pending) == 0 && !reboot, s.halt != nil, s.job.Options.DryRun, s.rescanned:
		return s.close(ctx)
	case s.stopping():
		return cmp.Or(s.rejoin(ctx), ErrStopped)
	case s.outOfTime():
		return s.emit(ctx, Event{Kind: Halted, Text: "time ran out"})
	case !s.healthy:
		return s.checkHealth(ctx)
	case !s.guarded && len(s.spec.Invariants) > 0:
		return s.guard(ctx, nil, s.standingInvariants())
	case s.mustDrain():
		return s.drainOrHalt(ctx)
	case reboot:
		return s.reboot(ctx)
	default:
		return s.advance(ctx, s.ready(pending))
	}
}

func (s *session) scan(ctx context.Context) error {
	items, err := s.system.Scan(ctx)
	if err != nil {
		return err
	}
	items = slices.Clone(items)
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(b.Risk, a.Risk) })
	seen := map[string]bool{}
	for _, item := range items {
		if item.ID == "" || seen[item.Key()] {
			return fmt.Errorf("the scan has an item with no id, or twice: %q", item.Key())
		}
		seen[item.Key()] = true
	}
	if err := s.emit(ctx, Event{Kind: Scanned, Items: items}); err != nil {
		return err
	}
	return s.logDeferrals(ctx)
}

// setAside settles the items that are not to be tried, or not again.
func (s *session) setAside(ctx context.Context) error {
	held := map[int]string{}
	for _, hold := range s.holds {
		for _, e := range s.entries {
			if !hold.Once && (e.key == hold.Key || e.ID == hold.Key) {
				held[e.unit] = cmp.Or(hold.Why, "it is held back")
			}
		}
	}
	return s.settleEach(ctx, func(e *entry) *Failure {
		switch {
		case e.rolledBack != nil:
			return e.rolledBack
		case e.Skip != nil:
			return e.Skip
		case e.pending() && e.bootSuspect && !s.mayReboot():
			return unproven()
		case e.pending() && held[e.unit] != "":
			return &Failure{Outcome: NotAttempted, Cause: HeldBack, Detail: held[e.unit]}
		}
		return nil
	})
}

// settleEach gives items their final outcomes, with one event for those alike. It
// passes over the items that are settled, and those for which ending returns nil.
func (s *session) settleEach(ctx context.Context, ending func(*entry) *Failure) error {
	var events []Event
	place := map[[3]string]int{}
	for _, e := range s.entries {
		if e.settled != nil {
			continue
		}
		f := ending(e)
		if f == nil {
			continue
		}
		like := [3]string{string(f.Outcome), f.Cause, f.Detail}
		if _, seen := place[like]; !seen {
			place[like] = len(events)
			event := Event{Kind: Settled, Outcome: cmp.Or(f.Outcome, NotAttempted), Text: f.Detail, Advice: s.spec.Causes[f.Cause].Advice}
			if f.Cause != "" || f.Output != "" {
				event.Failure = f
			}
			events = append(events, event)
		}
		events[place[like]].Keys = append(events[place[like]].Keys, e.key)
	}
	for _, event := range events {
		if err := s.emit(ctx, event); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) checkHealth(ctx context.Context) error {
	baseline, err := s.system.Baseline(ctx)
	if err != nil {
		return s.emit(ctx, Event{Kind: Halted, Failure: asFailure(err), Text: "nothing was changed, since the first check failed: " + err.Error()})
	}
	return s.emit(ctx, Event{Kind: Healthy, Data: baseline})
}

func (s *session) mustDrain() bool {
	_, drains := s.system.(Drainer)
	if optional, ok := s.system.(interface{ Drains() bool }); ok && !optional.Drains() {
		return false
	}
	return drains && s.drain != Drained
}

func (s *session) drainOrHalt(ctx context.Context) error {
	if err := s.emit(ctx, Event{Kind: Draining}); err != nil {
		return err
	}
	if err := s.system.(Drainer).Drain(ctx); err != nil {
		return s.emit(ctx, Event{Kind: Halted, Text: "draining failed: " + err.Error()})
	}
	return s.emit(ctx, Event{Kind: Drained})
}

func (s *session) rejoin(ctx context.Context) error {
	drainer, drains := s.system.(Drainer)
	if !drains || s.drain == "" || s.drain == Rejoined {
		return nil
	}
	return s.logAround(ctx, Rejoining, Rejoined, drainer.Rejoin)
}

// close rejoins first, so that a scan that fails cannot keep a healthy target
// out of service.
func (s *session) close(ctx context.Context) error {
	if err := s.rejoin(ctx); err != nil {
		return err
	}
	if len(s.kept) > 0 && !s.rescanned {
		if err := s.rescan(ctx); err != nil {
			return err
		}
	}
	if publisher, ok := s.system.(Publisher); ok && len(s.kept) > 0 && !s.published {
		publish := func(ctx context.Context) error { return publisher.Publish(ctx, s.Kept()) }
		if err := s.logAround(ctx, Publishing, Published, publish); err != nil {
			return err
		}
	}
	return s.conclude(ctx)
}

func (s *session) rescan(ctx context.Context) error {
	items, err := s.system.Scan(ctx)
	if err != nil {
		return fmt.Errorf("the closing scan: %w", err)
	}
	var again []string
	for _, item := range items {
		if e := s.byKey[item.Key()]; e != nil && e.kept == Applied {
			again = append(again, e.key)
		}
	}
	return s.emit(ctx, Event{Kind: Rescanned, Keys: again})
}

// conclude gives every item its outcome, learns from them, and sums up.
func (s *session) conclude(ctx context.Context) error {
	if err := s.settleEach(ctx, s.ending); err != nil {
		return err
	}
	s.consolidate(ctx)
	if !s.audited && s.counts.Changes > 0 {
		if err := s.emit(ctx, s.audit(ctx)); err != nil {
			return err
		}
	}
	return s.emit(ctx, Event{Kind: Finished})
}

func (s *session) ending(e *entry) *Failure {
	switch {
	case s.needsPerson() && slices.Contains(s.halt.Keys, e.key):
		return &Failure{Outcome: RevertFailed, Detail: s.halt.Text}
	case e.kept != "":
		return &Failure{Outcome: e.kept, Detail: e.detail}
	case e.rolledBack != nil:
		return e.rolledBack
	case e.Skip != nil:
		return e.Skip
	case s.job.Options.DryRun:
		return &Failure{Outcome: Planned}
	case len(e.attempts) > 0 && !e.bootSuspect:
		return verdictOn(e.attempts)
	case s.needsPerson():
		return &Failure{Outcome: NotAttempted, Detail: "the run stopped at a failed revert"}
	case s.halt != nil:
		return &Failure{Outcome: NotAttempted, Detail: s.halt.Text}
	}
	return &Failure{Outcome: NotAttempted, Detail: "the run was reverted"}
}

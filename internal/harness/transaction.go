package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxOutput is how much of a tool's output the log keeps.
const maxOutput = 4 << 10

// change runs one transaction.
func (s *session) change(ctx context.Context, entries []*entry, how approach) error {
	err := s.emit(ctx, Event{
		Kind: Beginning, Change: fmt.Sprintf("%s-%s-%d", s.job.Run, s.digest(), s.counts.Changes+1), Keys: keysOf(entries),
		Strategy: how.strategy, Actions: how.actions, Tips: how.tips, By: how.by, Text: how.mechanism,
	})
	if err != nil {
		return err
	}
	t := s.open
	checkpoint, err := s.system.Checkpoint(ctx, t.Change)
	if err != nil {
		return s.emit(ctx, Event{Kind: Abandoned, Change: t.ID, Keys: keysOf(entries), Failure: asFailure(err)})
	}
	if err := s.emit(ctx, Event{Kind: Applying, Change: t.ID, Data: checkpoint}); err != nil {
		return err
	}
	return s.judge(ctx, s.system.Apply(ctx, t.Change))
}

// recover finishes or reverts the change that an earlier session left open.
func (s *session) recover(ctx context.Context) error {
	t := s.open
	switch t.step {
	case Beginning:
		return s.emit(ctx, Event{Kind: Abandoned, Change: t.ID, Keys: keysOf(t.entries)})
	case Reverting:
		return s.restore(ctx)
	}
	if settler, ok := s.system.(Settler); ok {
		if err := settler.Settle(ctx, t.Change); !errors.Is(err, ErrNotStarted) && !s.undoing {
			return s.judge(ctx, err)
		}
	}
	return s.revert(ctx, nil)
}

// judge keeps or reverts the open change, given how applying it ended.
func (s *session) judge(ctx context.Context, applied error) error {
	t := s.open
	if applied != nil {
		return s.revert(ctx, asFailure(applied))
	}
	if err := s.emit(ctx, Event{Kind: Evaluating, Change: t.ID}); err != nil {
		return err
	}
	verdict, err := s.evaluate(ctx, t.Change, t.entries)
	if err != nil {
		return s.revert(ctx, asFailure(err))
	}
	return s.emit(ctx, Event{Kind: Kept, Change: t.ID, Keys: keysOf(t.entries), Verdict: &verdict})
}

// evaluate joins the Architect's invariants to the skill's own checks.
func (s *session) evaluate(ctx context.Context, change Change, entries []*entry) (Verdict, error) {
	verdict, err := s.system.Evaluate(ctx, change)
	watcher, watches := s.system.(Watcher)
	if err != nil || !watches {
		return verdict, err
	}
	invariants := s.invariants
	for _, e := range entries {
		invariants = withActions(invariants, e.invariants)
	}
	for _, invariant := range invariants {
		if err := watcher.Holds(ctx, invariant); err != nil {
			return verdict, &Failure{
				Outcome: HealthFailure, Cause: "invariant", Facts: invariant.Args,
				Detail: fmt.Sprintf("the invariant %s no longer holds: %v", invariant, err),
			}
		}
	}
	return verdict, nil
}

// revert takes a nil failure for a change that was only interrupted.
func (s *session) revert(ctx context.Context, failure *Failure) error {
	if err := s.emit(ctx, Event{Kind: Reverting, Change: s.open.ID, Keys: keysOf(s.open.entries), Failure: failure}); err != nil {
		return err
	}
	return s.restore(ctx)
}

func (s *session) restore(ctx context.Context) error {
	t := s.open
	failure := t.attempt.failure
	if err := s.system.Restore(ctx, t.Change); err != nil {
		return s.leaveToPerson(ctx, t.entries, failure, err)
	}
	// The fault may be that of an earlier change, which showed only now.
	if older := s.kept[s.firstSuspected(failure):]; len(older) > 0 && len(named(t.entries, failure)) == 0 && failure.Outcome == HealthFailure {
		return s.startRollback(ctx, older, failure)
	}
	if err := s.system.VerifyRestored(ctx, t.Change); err != nil {
		if older := s.olderSuspects(err); len(older) > 0 {
			return s.startRollback(ctx, older, asFailure(err))
		}
		return s.leaveToPerson(ctx, t.entries, failure, err)
	}
	if err := s.logForeignFiles(ctx); err != nil {
		return err
	}
	if err := s.emit(ctx, Event{Kind: Reverted, Change: t.ID, Keys: keysOf(t.entries)}); err != nil {
		return err
	}
	s.discard(ctx, t.Change)
	return nil
}

// leaveToPerson stops the work at a revert that failed, and leaves the target to a person.
func (s *session) leaveToPerson(ctx context.Context, entries []*entry, why *Failure, err error) error {
	text := "the revert failed: " + err.Error()
	if why != nil {
		text = why.Detail + "; then " + text
	}
	_ = s.logForeignFiles(ctx) // The target may be out of reach. Its checkpoints stay, for the next try.
	return s.emit(ctx, Event{Kind: Halted, Outcome: RevertFailed, Keys: keysOf(entries), Text: text})
}

func (s *session) discard(ctx context.Context, change Change) {
	if discarder, ok := s.system.(Discarder); ok {
		if err := discarder.Discard(ctx, change); err != nil {
			s.note(ctx, fmt.Sprintf("the checkpoint of %s is left behind: %v", change.ID, err))
		}
	}
}

// asFailure never lets a skill's error pass for a success.
func asFailure(err error) *Failure {
	var f Failure
	if stated, ok := errors.AsType[*Failure](err); ok {
		f = *stated
	}
	f.Detail = err.Error()
	if f.Outcome.Kept() || f.Outcome == Planned || f.Outcome == RevertFailed || !slices.Contains(Outcomes, f.Outcome) {
		f.Outcome = CleanFailure
	}
	f.Output = tail(f.Output, maxOutput)
	return &f
}

func tail(text string, bytes int) string {
	return strings.ToValidUTF8(text[max(0, len(text)-bytes):], "")
}

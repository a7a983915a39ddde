// Package harness turns work items into verified changes. Every change is a
// transaction: checkpoint, apply, evaluate, then keep or revert. Each step is
// written to an event log before it acts, so that any process can resume the
// work. The harness knows no skill; docs/skills.md says how to write one.
package harness

import (
	"context"
	"encoding/json"
	"errors"
)

// A Skill is a kind of work. It is used by several goroutines at once.
type Skill interface {
	// Spec returns what skill.yaml says.
	Spec() *Spec
	// Open connects to a target and locks it against other runs, until Close. A
	// lock that the same run left behind must be taken over. Open is called for
	// the plan, for the work, and again at each resume, perhaps by another process.
	Open(context.Context, Session) (Target, error)
}

// A Session says why a target is opened, and what the log remembers of it.
type Session struct {
	Run, Target string
	// Dir is a folder on this machine for this run and target alone. It may not
	// exist yet, and stays until the run is deleted.
	Dir string
	// ReadOnly is set when only Scan or Check will be called. No lock is needed then.
	ReadOnly bool
	// Undoing is set when a person reverts the run, which may be long after it.
	Undoing bool
	// MayReboot is [Options.Reboot]. A resume or a revert may allow what the run's
	// start did not, so a skill cannot tell from its own settings.
	MayReboot bool
	// Baseline is what [Target.Baseline] returned, or nil if it has yet to run.
	Baseline json.RawMessage
	// Kept holds the verified changes so far, the oldest first.
	Kept []Change
	// Note adds a line to the event log and to the progress. It may be called
	// from any goroutine until Close.
	Note func(text string)
	// Warn is Note for a line that the result repeats.
	Warn func(text string)
}

// A Target is one open host or project. Its methods are called one at a time.
// They return a [*Failure] to say what went wrong; any other error counts as a
// CLEAN_FAILURE. It may also be a [Settler], [Rebooter], [Drainer], [Publisher],
// [Discarder], [Sharer], [Checker], [Guard] or [Watcher].
type Target interface {
	// Scan returns what is left to do, and changes nothing. It runs for the plan
	// and again at the close. If it cannot tell, it fails.
	Scan(context.Context) ([]Item, error)
	// Baseline checks health before the first change, and fails if the target is
	// not to be touched. What it returns comes back in later sessions.
	Baseline(context.Context) (json.RawMessage, error)
	// Checkpoint saves a way back from the change, and returns a handle by which
	// another process can find it. It may be repeated for the same change.
	Checkpoint(context.Context, Change) (json.RawMessage, error)
	// Apply makes the change, with its actions. Success proves nothing.
	Apply(context.Context, Change) error
	// Evaluate judges the change from independent signals. Apply or Settle has
	// just succeeded on the same Target, unless the change is marked Rebooted.
	// Any error reverts the change.
	Evaluate(context.Context, Change) (Verdict, error)
	// Restore returns to the change's checkpoint. It must be safe to repeat, and
	// to call when Apply did part of its work or none. Changes are restored in the
	// reverse of their order.
	Restore(context.Context, Change) error
	// VerifyRestored fails unless the target is as it was at the checkpoint, and
	// healthy. Its error tells a person what state the target is in. If only health is
	// lacking, that is a HEALTH_FAILURE, and earlier changes come under suspicion.
	VerifyRestored(context.Context, Change) error
	Close() error
}

// ErrNotStarted is Settle's error for a change of which the target has no record.
var ErrNotStarted = errors.New("the change was not started")

// A Settler's changes go on when salve dies. Without it, an interrupted change
// is restored and made again.
type Settler interface {
	// Settle waits for the change to end, and returns what Apply would have.
	Settle(context.Context, Change) error
}

// A Rebooter can be restarted, which the harness does only if the options allow.
type Rebooter interface {
	// BootID returns a text that changes with each boot.
	BootID(context.Context) (string, error)
	// Reboot returns once the target is back and locked again, or fails when it
	// has waited long enough.
	Reboot(context.Context) error
}

// A Drainer is taken out of service before the first change, and put back after
// the last unless it needs a person. Both steps may be repeated. If it also has a
// method `Drains() bool` that returns false, they are left out.
type Drainer interface {
	Drain(context.Context) error
	Rejoin(context.Context) error
}

// A Publisher works on a copy. Both steps may be repeated.
type Publisher interface {
	// Publish carries the kept changes over to the original, after the closing scan.
	Publish(ctx context.Context, kept []Change) error
	// Withdraw undoes Publish. It is all that reverting a run calls.
	Withdraw(ctx context.Context, kept []Change) error
}

// A Discarder frees a checkpoint once its change is reverted or its run pruned.
type Discarder interface {
	Discard(context.Context, Change) error
}

// A Sharer's files have other writers too. Its Restore undoes only the change's own
// work, and saves whatever else it has to replace.
type Sharer interface {
	// Foreign returns the files that the restores of the change have left alone or
	// saved so far. It is called before Discard.
	Foreign(context.Context, Change) ([]File, error)
}

// A Checker can say whether it is still healthy, some time after its changes.
type Checker interface {
	// Check returns a HEALTH_FAILURE if it is not. It changes nothing.
	Check(context.Context) error
}

// A Guard adds to the fence that skill.yaml puts around actions, with rules that
// depend on the target.
type Guard interface {
	// Permit returns why the action may not be part of a change to the items.
	Permit(ctx context.Context, action Action, items []Item) error
}

// A Watcher can check the invariants that skill.yaml declares.
type Watcher interface {
	// Holds returns nil if the invariant is true now.
	Holds(ctx context.Context, invariant Action) error
}

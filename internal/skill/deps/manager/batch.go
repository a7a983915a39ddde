package manager

import (
	"context"

	"salve/internal/vuln"
)

// A Batcher makes many upgrades in the runs of its tool that one would take. A version
// can have several copies in its projects, each held by other packages.
type Batcher interface {
	// Prefetch asks the index about all of the packages at once. A failure is left
	// for the call that needs the answer.
	Prefetch(context.Context, []vuln.Package)
	// Foresee returns the [*Blocked] that the index's metadata alone gives for a goal,
	// or nil. It changes no file.
	Foresee(context.Context, Goal) error
	// UpgradeAll pursues the goals together. A [*Blocked] means that the tool refused them as a whole.
	UpgradeAll(context.Context, []Goal) (Batch, error)
}

// A Batch is what came of several goals.
type Batch struct {
	// Outcomes has one for each goal, in their order.
	Outcomes []Outcome
	// Faults are the reasons not to keep the files as they are now.
	Faults []Fault
}

// An Outcome is what came of one goal.
type Outcome struct {
	// Raised has the releases that were moved for the goal, also if it was then blocked.
	Raised []vuln.Package
	// Blocked is set if the goal was missed.
	Blocked *Blocked
	// Stays is set if a partial goal left copies behind, and says which and why.
	Stays *Blocked
}

// A Fault is a release that must not have come, or must not have gone.
type Fault struct {
	Package vuln.Package
	*Blocked
}

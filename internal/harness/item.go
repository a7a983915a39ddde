package harness

import (
	"encoding/json"
	"strings"
)

// An Item is one thing to put right on a target. It is stored in the event log.
type Item struct {
	// ID and Packages together identify the item on its target, in every scan.
	ID       string   `json:"id"`
	Packages []string `json:"packages,omitempty"`
	// Title is one short line for the plan, and Notes are further ones.
	Title string   `json:"title,omitempty"`
	Notes []string `json:"notes,omitempty"`
	// Aliases are other ids of what the item puts right.
	Aliases []string `json:"aliases,omitempty"`
	// Category groups like items, for constraints and tips.
	Category string `json:"category,omitempty"`
	// Severity is critical, high, medium or low, if it is known. It is only shown.
	Severity string `json:"severity,omitempty"`
	// Risk orders the work, the highest first. Equals keep the scan's order.
	Risk float64 `json:"risk,omitempty"`
	// Ties join items: those that share one are always in the same change.
	Ties []string `json:"ties,omitempty"`
	// Needs holds the ids of items in the plan that must be in place first. If one
	// is not kept, this one is not tried.
	Needs []string `json:"needs,omitempty"`
	// Alone keeps the item out of batches, so that another's fault never reverts it.
	Alone bool `json:"alone,omitempty"`
	// Reboot names the spec's reboot group, if the item is known to need a reboot.
	Reboot string `json:"reboot,omitempty"`
	// Skip, if set, is why the item is not to be tried, and the outcome that it gets.
	// It does not hold back the items tied to this one.
	Skip *Failure `json:"skip,omitempty"`
	// Data is the skill's own.
	Data json.RawMessage `json:"data,omitempty"`
}

// Key identifies the item on its target.
func (i Item) Key() string {
	return strings.TrimSpace(i.ID + " " + strings.Join(i.Packages, ","))
}

// A Change is one transaction.
type Change struct {
	// ID is unique among a target's changes in all runs, and made of lower-case
	// letters, digits and hyphens.
	ID    string
	Items []Item
	// Actions say how to apply the items. There are none in a first attempt. They
	// have passed the fence, and Apply takes them in order before or as it applies.
	Actions []Action
	// Checkpoint is the handle that [Target.Checkpoint] returned.
	Checkpoint json.RawMessage
	// Rebooted is set once the target has been rebooted with the change in place.
	// Evaluate then gets all changes that waited for the reboot as one, with the
	// ID and the checkpoint of the oldest.
	Rebooted bool
}

// An Action is a step or an invariant that skill.yaml declares, with its arguments.
type Action struct {
	Name string            `json:"name" yaml:"name"`
	Args map[string]string `json:"args,omitempty" yaml:"args"`
	// Cause is why the action is taken. Some actions are refused without one.
	Cause string `json:"cause,omitempty" yaml:"cause"`
}

// A Verdict keeps a change. Its zero value means that every item is APPLIED.
type Verdict struct {
	// Except gives other outcomes by item key: NEEDS_REBOOT, or STILL_VULNERABLE for
	// an item that is not worth reverting those tied to it.
	Except map[string]Outcome `json:"except,omitempty"`
	// Detail is shown with each item.
	Detail string `json:"detail,omitempty"`
}

// A Failure says why a change cannot be made or kept.
type Failure struct {
	Outcome Outcome `json:"outcome"`
	// Cause is a word that selects skill.yaml's strategies and advice.
	Cause string `json:"cause,omitempty"`
	// Detail is one line for a person, and Output the end of what a tool said.
	Detail string `json:"detail"`
	Output string `json:"output,omitempty"`
	// Facts fill the $names in strategies. Tips are matched on them too.
	Facts map[string]string `json:"facts,omitempty"`
	// Suspects are the keys of the items likely at fault. They are tried alone,
	// which saves bisecting. A HEALTH_FAILURE that names only items of earlier
	// changes rolls those back.
	Suspects []string `json:"suspects,omitempty"`
	// TargetWide says that no item is at fault, so that bisecting cannot help.
	TargetWide bool `json:"target_wide,omitempty"`
}

func (f *Failure) Error() string { return f.Detail }

// Filtered is the cause for an item that the user left out. It is not work left undone.
const Filtered = "filtered"

// An Outcome is how an item ended.
type Outcome string

// The outcomes.
const (
	Applied         Outcome = "APPLIED"          // verified and kept
	NeedsReboot     Outcome = "NEEDS_REBOOT"     // installed and healthy, but not yet in force
	StillVulnerable Outcome = "STILL_VULNERABLE" // the change ran, and the scan still reports the item
	PackageConflict Outcome = "PACKAGE_CONFLICT" // the resolver cannot install it
	PolicyViolation Outcome = "POLICY_VIOLATION" // it would break a rule
	HealthFailure   Outcome = "HEALTH_FAILURE"   // it broke a health check, and was reverted
	CleanFailure    Outcome = "CLEAN_FAILURE"    // it failed for another cause, and left nothing behind
	EvaluatorGap    Outcome = "EVALUATOR_GAP"    // several approaches left the target healthy and the scanner unmoved
	FalseNegative   Outcome = "FALSE_NEGATIVE"   // it passed, and the closing scan reports it again
	RevertFailed    Outcome = "REVERT_FAILED"    // the target needs a person
	Planned         Outcome = "PLANNED"          // a dry run
	NotAttempted    Outcome = "NOT_ATTEMPTED"    // held, filtered or out of time
)

// Outcomes lists them all, in the order in which reports show them.
var Outcomes = []Outcome{
	RevertFailed, HealthFailure, PolicyViolation, PackageConflict, StillVulnerable, FalseNegative,
	EvaluatorGap, CleanFailure, NotAttempted, NeedsReboot, Planned, Applied,
}

// Kept reports whether the item was put right, or will be by a reboot.
func (o Outcome) Kept() bool { return o == Applied || o == NeedsReboot }

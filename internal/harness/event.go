package harness

import (
	"context"
	"encoding/json"
	"time"
)

// A Log keeps each target's events in order. It is safe for concurrent use.
type Log interface {
	// Append returns once the event is durable. It fails if the target has an
	// event of that Seq, which stops a process whose work another has taken over.
	Append(ctx context.Context, run string, e Event) error
	Events(ctx context.Context, run, target string) ([]Event, error)
}

// An Event is one step in the work on a target. Its JSON is a stored format.
// Its texts are untrusted.
type Event struct {
	Target string    `json:"target"`
	Seq    int       `json:"seq"` // from 1 on each target
	Time   time.Time `json:"time"`
	Kind   Kind      `json:"kind"`
	// Change is the id of the transaction, and Keys are those of the items.
	Change  string   `json:"change,omitempty"`
	Keys    []string `json:"keys,omitempty"`
	Text    string   `json:"text,omitempty"`
	Items   []Item   `json:"items,omitempty"`
	Group   string   `json:"group,omitempty"`
	Outcome Outcome  `json:"outcome,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
	Verdict *Verdict `json:"verdict,omitempty"`
	Advice  string   `json:"advice,omitempty"`
	// Retry holds the items that are rolled back and not blamed, and Among those of
	// them among which the fault lies.
	Retry []string `json:"retry,omitempty"`
	Among []string `json:"among,omitempty"`
	Files []File   `json:"files,omitempty"`
	// By is "rules" or "model", for what a role said.
	By       string   `json:"by,omitempty"`
	Decision Decision `json:"decision,omitempty"`
	Strategy string   `json:"strategy,omitempty"`
	Actions  []Action `json:"actions,omitempty"`
	// Tips are the ids of those that an attempt follows.
	Tips []string        `json:"tips,omitempty"`
	Data json.RawMessage `json:"data,omitempty"`
}

// A Kind says what an event records. One that ends in -ing is written before
// the step that it names. A reader passes over kinds that it does not know.
type Kind string

// The kinds, with the fields that each sets.
const (
	Scanned      Kind = "scanned"      // Items, in the order of work
	Deferred     Kind = "deferred"     // Keys, Group if they wait for a reboot, Text
	Resumed      Kind = "resumed"      //
	Healthy      Kind = "healthy"      // Data: the baseline
	Draining     Kind = "draining"     //
	Drained      Kind = "drained"      //
	Beginning    Kind = "beginning"    // Change, Keys; with a Strategy: Actions, Tips, By, Text: the mechanism
	Abandoned    Kind = "abandoned"    // Change, Keys, Failure unless it was interrupted; nothing was applied
	Applying     Kind = "applying"     // Change, Data: the checkpoint
	Evaluating   Kind = "evaluating"   // Change
	Kept         Kind = "kept"         // Change, Keys, Verdict
	Reverting    Kind = "reverting"    // Change, Keys, Failure unless it was interrupted
	Reverted     Kind = "reverted"     // Change, Keys
	Bisecting    Kind = "bisecting"    // Keys: those among which the fault lies
	Guarded      Kind = "guarded"      // Keys, By, Actions: the invariants that are checked, Text: the others
	Reflected    Kind = "reflected"    // Keys, By, Text
	Decided      Kind = "decided"      // Keys, By, Decision, Text
	Refused      Kind = "refused"      // Keys, By, Actions, Text
	Rebooting    Kind = "rebooting"    // Keys, Group, Text: the boot id
	Rebooted     Kind = "rebooted"     // Keys, Verdict: the second one
	RollingBack  Kind = "rolling_back" // Change: the oldest to go, Keys, Failure unless a person asked
	Restored     Kind = "restored"     // Change: one step of a rollback
	RolledBack   Kind = "rolled_back"  // Keys, Retry, Among
	Accounted    Kind = "accounted"    // Change, Files: those that its restore left alone or saved
	Rescanned    Kind = "rescanned"    // Keys: those kept and reported again
	Publishing   Kind = "publishing"   //
	Published    Kind = "published"    //
	Rejoining    Kind = "rejoining"    //
	Rejoined     Kind = "rejoined"     //
	Settled      Kind = "settled"      // Keys, Outcome, Text, Failure, Advice; once for each item
	Halted       Kind = "halted"       // Text: why no more is tried; Outcome is REVERT_FAILED if a person is needed
	Audited      Kind = "audited"      // By, Text
	Finished     Kind = "finished"     //
	Undoing      Kind = "undoing"      // a person reverts the run
	Undone       Kind = "undone"       //
	Noted        Kind = "noted"        // Text
	Warned       Kind = "warned"       // Text, which the result repeats
	Interruption Kind = "interruption" // Text: the error after which the work can be resumed
)

// A Decision is what the Architect says after repeated failure.
type Decision string

// The decisions.
const (
	Continue Decision = "CONTINUE"
	Pivot    Decision = "PIVOT"
	Escalate Decision = "ESCALATE"
)

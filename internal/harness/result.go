package harness

// A Result is a run as `--format json` shows it. Its lists are never null.
type Result struct {
	SchemaVersion int            `json:"schema_version"`
	Run           string         `json:"run"`
	Items         []ItemResult   `json:"items"`
	Targets       []TargetResult `json:"targets"`
}

// An ItemResult is how one item fared.
type ItemResult struct {
	Target   string   `json:"target"`
	ID       string   `json:"id"`
	Packages []string `json:"packages"`
	Outcome  Outcome  `json:"outcome"`
	// Attempts counts the changes that were the item's own: one for the batches
	// that it was in, and one for each further strategy.
	Attempts int      `json:"attempts"`
	Title    string   `json:"title,omitempty"`
	Aliases  []string `json:"aliases,omitempty"`
	Cause    string   `json:"cause,omitempty"`
	Detail   string   `json:"detail,omitempty"`
	// Tried names the further strategies, and Advice is what a person can do.
	Tried  []string `json:"tried,omitempty"`
	Advice string   `json:"advice,omitempty"`
	// Reverted is set once a person has reverted the run.
	Reverted bool `json:"reverted,omitempty"`
	// Item is the item as it was scanned.
	Item Item `json:"-"`
}

// A TargetResult is how far the work on one target came.
type TargetResult struct {
	Name  string      `json:"name"`
	State TargetState `json:"state"`
	// Error is why the work stopped.
	Error string `json:"error,omitempty"`
	// Evaluations counts the health checks, with the first.
	Changes     int    `json:"changes"`
	Evaluations int    `json:"evaluations"`
	Reverts     int    `json:"reverts"`
	Reboots     int    `json:"reboots"`
	Audit       string `json:"audit,omitempty"`
}

// A TargetState says whether a target needs anything more.
type TargetState string

// The states.
const (
	TargetUnfinished  TargetState = "unfinished"   // under way, or to be resumed
	TargetFinished    TargetState = "finished"     // every item has its outcome
	TargetHalted      TargetState = "halted"       // the same, but the work was cut short: see Error
	TargetNeedsPerson TargetState = "needs_person" // a revert failed
	TargetReverted    TargetState = "reverted"     // a person undid the run
)

package vuln

// A Decision is what a person ruled on a finding. Its text is untrusted.
type Decision struct {
	Status Status `json:"status"`
	// Reason is the person's own words.
	Reason string `json:"reason"`
	// Justification is one of [Justifications], or empty.
	Justification string `json:"justification"`
	// Expires is the last day on which the decision holds, as YYYY-MM-DD in UTC.
	// A VEX statement has none.
	Expires string `json:"expires"`
	By      string `json:"by"`
	// Source is the file, and the line if known, that holds the decision.
	Source string `json:"source"`
	// Review is set when the decision no longer holds, and Why then says in a
	// sentence what changed.
	Review Review `json:"review"`
	Why    string `json:"why"`
}

// Holds reports whether there is a decision, and it is in force.
func (d *Decision) Holds() bool { return d != nil && d.Review == "" }

// A Status is what a decision says.
type Status string

// The statuses.
const (
	// StatusNotAffected dismisses the finding.
	StatusNotAffected Status = "not_affected"
	// StatusFixed dismisses it too: this copy of the package is patched.
	StatusFixed Status = "fixed"
	// StatusAccepted leaves the verdict as it is, and excuses it from the gate.
	StatusAccepted Status = "accepted"
	// StatusAffected makes the finding exploitable.
	StatusAffected Status = "affected"
)

// Justifications returns OpenVEX's grounds for "not affected".
func Justifications() []string {
	return []string{
		"component_not_present", "vulnerable_code_not_present", "vulnerable_code_not_in_execute_path",
		"vulnerable_code_cannot_be_controlled_by_adversary", "inline_mitigations_already_exist",
	}
}

// A Review is why a decision came back.
type Review string

// The causes of a review.
const (
	ReviewExpired Review = "expired"
	ReviewNewCall Review = "new_call"
)

// A Change is how a finding differs from the baseline.
type Change string

// The changes.
const (
	// ChangeNone: the baseline has it, at least as bad and with the same calls.
	ChangeNone Change = "unchanged"
	// ChangeAdded: the baseline lacks this flaw in this package.
	ChangeAdded Change = "added"
	// ChangeWorse: its verdict was of less concern, or a decision covered it.
	ChangeWorse Change = "worse"
	// ChangeNewCall: the project reaches the flaw by a call that the baseline lacks.
	ChangeNewCall Change = "new_call"
)

// IsNew reports whether there is a baseline, and the finding is new since then.
func (c Change) IsNew() bool { return c != "" && c != ChangeNone }

// An Excuse is why no gate fails on a finding.
type Excuse string

// The excuses. Of several, the first is given.
const (
	ExcusedByDecision Excuse = "decision"
	ExcusedByBaseline Excuse = "baseline"
	ExcusedBySeverity Excuse = "min_severity"
)

package harness

import (
	"cmp"
	"fmt"
	"strings"
)

var outcomeLabels = map[Outcome]string{
	Applied: "applied", NeedsReboot: "waiting for a reboot", StillVulnerable: "still reported", PackageConflict: "in conflict",
	PolicyViolation: "against policy", HealthFailure: "failed a health check", CleanFailure: "failed",
	EvaluatorGap: "unseen by the scanner", FalseNegative: "reported again", RevertFailed: "not reverted",
	Planned: "planned", NotAttempted: "not attempted",
}

// Label returns the skill's words for an outcome, which can follow a number.
func (s *Spec) Label(o Outcome) string {
	return cmp.Or(s.Labels.Outcomes[o], outcomeLabels[o], string(o))
}

// Count returns a number of items in the skill's words.
func (s *Spec) Count(items int) string {
	if items == 1 {
		return "1 " + s.Labels.Item
	}
	return fmt.Sprintf("%d %s", items, s.Labels.Items)
}

// Tally returns counts of outcomes as "37 applied, 1 in conflict".
func (s *Spec) Tally(counts map[Outcome]int) string {
	var parts []string
	for i := len(Outcomes) - 1; i >= 0; i-- {
		if n := counts[Outcomes[i]]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, s.Label(Outcomes[i])))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing to do")
}

var fixedLines = map[Kind]string{
	Resumed: "resuming", Healthy: "the first check passed", Draining: "draining", Drained: "drained",
	Applying: "the checkpoint is saved", Evaluating: "verifying", Reverted: "reverted, and verified",
	Rebooted: "rebooted, and verified again", Restored: "restored one checkpoint", RolledBack: "rolled back, and verified",
	Publishing: "writing the verified changes", Published: "wrote the verified changes", Rejoining: "rejoining", Rejoined: "rejoined",
	Finished: "finished", Undoing: "reverting the run", Undone: "the run is reverted",
}

// Describe returns an event as one line, in the skill's words.
func (s *Spec) Describe(e Event) string {
	what := s.Count(len(e.Keys))
	if len(e.Keys) == 1 {
		what = e.Keys[0]
	}
	why := "it was interrupted"
	if e.Failure != nil {
		why = e.Failure.Detail
	}
	switch e.Kind {
	case Scanned:
		return "found " + s.Count(len(e.Items))
	case Deferred:
		return "deferring " + what + optional(" to the group ", e.Group) + ": " + e.Text
	case Beginning:
		return "applying " + what + optional(" with ", cmp.Or(signature(e.Actions), e.Strategy)) + optional(", as advised by tip ", strings.Join(e.Tips, ", "))
	case Abandoned:
		return "did not apply " + what + ": " + why
	case Kept:
		return "verified and kept " + what
	case Reverting:
		return "reverting " + what + ": " + why
	case Bisecting:
		return "bisecting " + what
	case Guarded:
		return "Architect: must hold: " + cmp.Or(signature(e.Actions), "nothing more") + optional("; not checked: ", e.Text)
	case Reflected:
		return "Reflector on " + what + ": " + e.Text
	case Decided:
		return fmt.Sprintf("Architect on %s: %s: %s", what, e.Decision, e.Text)
	case Refused:
		return "refused the model: " + e.Text
	case Rebooting:
		return "rebooting" + optional(" for the group ", e.Group)
	case RollingBack:
		if e.Failure == nil {
			return "rolling back " + what
		}
		return "rolling back " + what + ": " + why
	case RolledBack:
		if len(e.Among) > 0 {
			return "rolled back, and verified; further boots will show which of " + s.Count(len(e.Among)) + " is at fault"
		}
	case Accounted:
		left := len(filter(e.Files, func(f File) bool { return !f.Undone }))
		return fmt.Sprintf("of the files that others may have changed, the revert left %d alone and saved %d", left, len(e.Files)-left)
	case Rescanned:
		if len(e.Keys) == 0 {
			return "the closing scan agrees"
		}
		return "the closing scan reports " + what + " again"
	case Settled:
		return what + ": " + s.Label(e.Outcome) + optional(": ", e.Text)
	case Halted, Interruption:
		return "stopped: " + e.Text
	case Audited:
		return "Auditor: " + e.Text
	}
	return cmp.Or(fixedLines[e.Kind], e.Text, string(e.Kind))
}

func optional(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}

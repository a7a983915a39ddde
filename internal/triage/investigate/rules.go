package investigate

import (
	"fmt"
	"strconv"
	"strings"

	"salve/internal/lists"
	"salve/internal/vuln"
)

// A Scope says which findings are sent to the model.
type Scope string

// The scopes.
const (
	// Open is the findings that an answer could settle: the undecided, the reachable
	// among them first, and the exploitable of medium confidence.
	Open Scope = "open"
	// Undecided leaves out the exploitable.
	Undecided Scope = "undecided"
	All       Scope = "all"
)

// Scopes lists every scope, the default first.
var Scopes = []Scope{Open, Undecided, All}

func (s Scope) covers(v vuln.Verdict) bool {
	return s == All || v.Exploitable == vuln.Undecided || s == Open && v.Exploitable == vuln.Exploitable && v.Confidence != vuln.High
}

// apply gives a finding the opinion, and its verdict if the opinion may decide.
// Only analysis proves: a model's verdict is of medium confidence either way, so
// it neither passes for a proof nor overturns one. Nor does it clear the default
// gate, which fails on every critical or KEV finding that is not dismissed.
func apply(f *vuln.Finding, o vuln.Opinion) {
	f.Opinion = &o
	switch {
	case o.Outcome == vuln.Failed:
	case o.Forced:
		o.Outcome, o.Why = vuln.Unsure, "a limit forced the answer"
	case o.Confidence == vuln.Low || o.Exploitable == vuln.Undecided:
		o.Outcome, o.Why = vuln.Unsure, "it is not sure"
	case !o.Grounded:
		o.Outcome = vuln.Ungrounded
	case o.Exploitable == f.Verdict.Exploitable:
		o.Outcome = vuln.Agreed
	case f.Verdict.Confidence == vuln.High:
		o.Outcome, o.Why = vuln.Overruled, "a model cannot overturn a verdict of high confidence"
	case o.Exploitable == vuln.Dismissed && f.KEV.Listed():
		o.Outcome, o.Why = vuln.Overruled, "a model cannot dismiss a flaw in CISA KEV"
	case o.Exploitable == vuln.Dismissed && f.Severity == vuln.SeverityCritical:
		o.Outcome, o.Why = vuln.Overruled, "a model cannot dismiss a critical flaw"
	default:
		o.Outcome = vuln.Decided
		f.Analysis = new(f.Verdict)
		f.Verdict = vuln.Verdict{
			Exploitable: o.Exploitable, Confidence: vuln.Medium, Reason: vuln.ReasonModelJudged, DecidedBy: vuln.ByModel,
			Justification: justification(o), Evidence: o.Evidence,
		}
	}
}

// justification adds the searches to the model's words, as a verdict's evidence holds only lines.
func justification(o vuln.Opinion) string {
	if len(o.Searches) == 0 {
		return o.Justification
	}
	return fmt.Sprintf("%s A search of production code found no %s.", o.Justification, strings.Join(lists.Map(o.Searches, strconv.Quote), " and no "))
}

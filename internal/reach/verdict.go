package reach

import "salve/internal/vuln"

// Exploitable returns a verdict that the flaw is reached along the evidence.
func Exploitable(confidence vuln.Confidence, justification string, evidence []vuln.Evidence) vuln.Verdict {
	return verdict(vuln.Exploitable, confidence, vuln.ReasonCalled, justification, evidence)
}

// Reachable returns a verdict that a path exists, and that the answer to a question would settle.
func Reachable(justification string, question vuln.Question, evidence []vuln.Evidence) vuln.Verdict {
	v := Undecided(vuln.ReasonReachable, justification, evidence)
	v.Question = &question
	return v
}

// Undecided returns a verdict whose justification says what is missing.
func Undecided(reason vuln.Reason, justification string, evidence []vuln.Evidence) vuln.Verdict {
	return verdict(vuln.Undecided, vuln.Low, reason, justification, evidence)
}

// Dismissed returns a verdict whose justification says what was searched for.
func Dismissed(confidence vuln.Confidence, reason vuln.Reason, justification string, evidence []vuln.Evidence) vuln.Verdict {
	return verdict(vuln.Dismissed, confidence, reason, justification, evidence)
}

func verdict(answer vuln.Exploitability, confidence vuln.Confidence, reason vuln.Reason, justification string, evidence []vuln.Evidence) vuln.Verdict {
	return vuln.Verdict{
		Exploitable:   answer,
		Confidence:    confidence,
		Reason:        reason,
		DecidedBy:     vuln.ByAnalysis,
		Justification: justification,
		Evidence:      append([]vuln.Evidence{}, evidence...),
	}
}

// Concern orders verdicts: the higher, the less the finding can be ignored.
// Of two verdicts on one finding, the one of higher concern stands.
func Concern(v vuln.Verdict) int {
	sure := v.Confidence == vuln.High
	switch {
	case v.Exploitable == vuln.Exploitable && sure:
		return 5
	case v.Exploitable == vuln.Exploitable:
		return 4
	case v.Reason == vuln.ReasonReachable:
		return 3
	case v.Exploitable == vuln.Undecided:
		return 2
	case !sure:
		return 1
	default:
		return 0
	}
}

// worse returns the verdict of more concern among two subprojects' on one finding,
// with the calls of both. known is the zero verdict until one has answered.
func worse(known, next vuln.Verdict) vuln.Verdict {
	if known.Reason == "" || Concern(next) > Concern(known) {
		known, next = next, known
	}
	if next.HasPath() {
		known.AddCalls(next.Calls())
	}
	return known
}

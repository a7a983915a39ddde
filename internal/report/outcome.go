package report

import (
	"slices"

	"salve/internal/triage"
	"salve/internal/vuln"
)

// Options says how to report a triage. No option changes the gate's result or
// the counts, which always cover every finding.
type Options struct {
	Gate triage.Gate
	// Limit is the most findings to list, the most urgent first. Zero lists all.
	Limit int

	// The rest is for text only.
	Screen
	// Quiet leaves only the summary line.
	Quiet         bool
	ShowDismissed bool
	// EveryFinding gives each listed finding a line, however many there are.
	EveryFinding bool
	// Verbose shortens and folds nothing.
	Verbose bool
	// Reverting leaves out of a run's result what tells of progress.
	Reverting bool
}

// listed returns the findings that the limit lets through.
func (o Options) listed(findings []vuln.Finding) []vuln.Finding {
	if o.Limit > 0 && o.Limit < len(findings) {
		return findings[:o.Limit]
	}
	return findings
}

// An outcome is what every format says about a whole triage.
type outcome struct {
	FailOn      triage.Gate `json:"fail_on"`
	Passed      bool        `json:"passed"`
	Incomplete  bool        `json:"incomplete"`
	Failing     int         `json:"failing"`
	Exploitable int         `json:"exploitable"`
	Undecided   int         `json:"undecided"`
	Dismissed   int         `json:"dismissed"`
	Unchecked   int         `json:"unchecked"`
	// Reachable counts those of the Undecided that have a path.
	Reachable int `json:"reachable"`
	// Omitted counts the findings past the limit.
	Omitted int `json:"omitted"`
}

func outcomeOf(result *triage.Result, opts Options) outcome {
	failing := len(opts.Gate.Failures(result.Findings))
	return outcome{
		FailOn:      opts.Gate,
		Passed:      opts.Gate.Passes(result),
		Incomplete:  result.Incomplete,
		Failing:     failing,
		Exploitable: len(answered(result.Findings, vuln.Exploitable)),
		Undecided:   len(answered(result.Findings, vuln.Undecided)),
		Dismissed:   len(answered(result.Findings, vuln.Dismissed)),
		Unchecked:   len(result.Unchecked),
		Reachable:   len(ofClass(result.Findings, vuln.ClassReachable)),
		Omitted:     len(result.Findings) - len(opts.listed(result.Findings)),
	}
}

// OtherUndecided counts the undecided findings that are not reachable.
func (o outcome) OtherUndecided() int { return o.Undecided - o.Reachable }

func ofClass(findings []vuln.Finding, class vuln.Class) []vuln.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f vuln.Finding) bool { return f.Verdict.Class() != class })
}

func answered(findings []vuln.Finding, answer vuln.Exploitability) []vuln.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f vuln.Finding) bool { return f.Verdict.Exploitable != answer })
}

package triage

import (
	"slices"

	"salve/internal/vuln"
)

// analysed returns a finding's verdict before any model or person changed it.
func analysed(f vuln.Finding) vuln.Verdict {
	if f.Analysis != nil {
		return *f.Analysis
	}
	return f.Verdict
}

// callsOf returns the project's calls that the analysis found to lead to the flaw.
func callsOf(f vuln.Finding) []vuln.Evidence {
	if v := analysed(f); v.HasPath() {
		return v.Calls()
	}
	return nil
}

// callName names a call without its line, so that it outlasts edits around it.
func callName(call vuln.Evidence) string { return call.File + ": " + call.Symbol }

// CallNames returns a finding's calls as a decision lists them. A name is
// repeated for each line that makes the call.
func CallNames(f vuln.Finding) []string {
	names := []string{}
	for _, call := range callsOf(f) {
		names = append(names, callName(call))
	}
	slices.Sort(names)
	return names
}

// newCalls returns the names of the finding's calls that known has too few of.
func newCalls(f vuln.Finding, known []string) []string {
	left := map[string]int{}
	for _, name := range known {
		left[name]++
	}
	return slices.Compact(slices.DeleteFunc(CallNames(f), func(name string) bool {
		left[name]--
		return left[name] >= 0
	}))
}

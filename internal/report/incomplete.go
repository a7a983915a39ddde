package report

import (
	"fmt"
	"strings"

	"salve/internal/lists"
	"salve/internal/prose"
	"salve/internal/vuln"
)

const (
	// shownFaults is the most faults that a report for people spells out.
	shownFaults = 10
	// maxCauseColumns is the room for a fault in a table.
	maxCauseColumns = 80
	// incompleteNotice is what every format says of a triage that has faults.
	incompleteNotice = "The triage is incomplete, so findings may be missing or less well judged."
)

// faultLines returns the first faults' causes, and a count of the others.
func faultLines(faults []vuln.Fault, limit int) []string {
	lines := lists.Map(faults[:min(len(faults), limit)], func(fault vuln.Fault) string { return fault.Why })
	if past := len(faults) - len(lines); past > 0 {
		lines = append(lines, fmt.Sprintf("and %d more, which the JSON report holds", past))
	}
	return lines
}

// IncompleteNotice says in one paragraph that a triage is incomplete, and why.
func IncompleteNotice(faults []vuln.Fault) string {
	return incompleteNotice + " " + strings.Join(faultLines(faults, shownFaults), ". ") + "."
}

// faults lists what makes a triage incomplete.
func (t *text) faults(all []vuln.Fault) {
	if len(all) == 0 {
		return
	}
	t.gap()
	t.line(0, span{Alarm, "INCOMPLETE"}, span{Plain, prose.Count(len(all), "fault")})
	limit := shownFaults
	if t.opts.Verbose {
		limit = len(all)
	}
	for _, line := range faultLines(all, limit) {
		t.paragraph(2, Plain, line, unlimited)
	}
}

// mdFaults is never folded away, and is empty for a complete triage.
func (d Document) mdFaults() string {
	if !d.Incomplete {
		return ""
	}
	out := "> " + incompleteNotice + "\n"
	for _, line := range faultLines(d.Faults, shownFaults) {
		out += "> - " + mdText(clip(line, 300)) + "\n"
	}
	return out + "\n"
}

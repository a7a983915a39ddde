package report

import (
	"cmp"
	"fmt"
	"slices"

	"salve/internal/lists"
	"salve/internal/prose"
	"salve/internal/vuln"
)

const (
	// explainedPackages is how many packages of a crowded section get their own
	// justification. The others are listed under their reason.
	explainedPackages = 6
	// tabledPackages is how many packages a table shows, besides the grave ones.
	tabledPackages = 12
)

var reasonLabels = map[vuln.Reason]string{
	vuln.ReasonImported:        "loaded, and the vulnerable code is not known well enough",
	vuln.ReasonUnreadCode:      "code that could reach the flaw was not read",
	vuln.ReasonNotAnalyzed:     "not analysed",
	vuln.ReasonNotImported:     "never imported",
	vuln.ReasonNotCalled:       "never called",
	vuln.ReasonConditionNotMet: "used safely",
	vuln.ReasonTestsOnly:       "only in tests and tooling",
	vuln.ReasonModelJudged:     "by the model",
	vuln.ReasonPersonJudged:    "by a person",
}

func label(reason vuln.Reason) string { return cmp.Or(reasonLabels[reason], string(reason)) }

// unproven lists findings with their justifications. One that holds for
// several whole packages is said once, above them.
func (t *text) unproven(class vuln.Class, title span) {
	s := t.begin(class, title)
	sharers := map[string]int{}
	for _, findings := range s.listed {
		sharers[soleJustification(findings)]++
	}
	var shared, overflow []vuln.Finding
	explained := 0
	for _, findings := range s.listed {
		switch why := soleJustification(findings); {
		case why != "" && sharers[why] > 1:
			shared = append(shared, findings...)
		case s.crowded && explained == explainedPackages:
			overflow = append(overflow, findings...)
		default:
			explained++
			t.explain(s, findings)
		}
	}
	for _, alike := range lists.GroupBy(overflow, func(f vuln.Finding) vuln.Reason { return f.Verdict.Reason }) {
		t.under(s, "Others: "+label(alike[0].Verdict.Reason)+".", alike)
	}
	for _, alike := range lists.GroupBy(shared, func(f vuln.Finding) string { return headline(f.Verdict) }) {
		t.under(s, headline(alike[0].Verdict), alike)
	}
}

// soleJustification returns the headline of findings that all have the same
// one and no evidence, or else "".
func soleJustification(findings []vuln.Finding) string {
	first := headline(findings[0].Verdict)
	if slices.ContainsFunc(findings, func(f vuln.Finding) bool {
		return headline(f.Verdict) != first || len(f.Verdict.Evidence) > 0 || hasOpinion(f)
	}) {
		return ""
	}
	return first
}

// headline is a justification with its confidence, where that says anything.
func headline(v vuln.Verdict) string {
	if v.Exploitable == vuln.Undecided {
		return v.Justification
	}
	if v.Reason == vuln.ReasonPersonJudged {
		return "[by a person] " + v.Justification
	}
	if v.DecidedBy == vuln.ByModel {
		return fmt.Sprintf("[by the model, %s confidence] %s", v.Confidence, v.Justification)
	}
	return fmt.Sprintf("[%s confidence] %s", v.Confidence, v.Justification)
}

// explain writes one package, with its findings above their justifications.
func (t *text) explain(s section, findings []vuln.Finding) {
	ground := func(f vuln.Finding) string {
		switch v := f.Verdict; {
		case t.opts.Verbose:
			return fmt.Sprint(headline(v), v.Evidence)
		case s.crowded:
			return string(v.Reason)
		default:
			return headline(v)
		}
	}
	t.gap()
	t.heading(s, findings[0])
	for _, alike := range lists.GroupBy(findings, ground) {
		t.findings(s, alike)
		t.justify(alike)
		t.lead(alike[0].Verdict.Evidence)
		t.opinions(s, alike)
	}
}

// under writes packages below the sentence that holds for them all.
func (t *text) under(s section, sentence string, findings []vuln.Finding) {
	t.gap()
	t.paragraph(2, Faint, sentence, unlimited)
	if s.crowded {
		t.packageTable(s, lists.GroupBy(findings, releaseOf))
		t.disputed(findings)
		return
	}
	t.gap()
	for _, same := range lists.GroupBy(findings, releaseOf) {
		t.heading(s, same[0])
		t.findings(s, same)
	}
}

// packageTable gives each package one line, with its worst finding, under the
// file that declares it. Past the first few, only grave packages get one.
func (t *text) packageTable(s section, packages [][]vuln.Finding) {
	t.shortened = true
	var shown, rest [][]vuln.Finding
	for _, findings := range packages {
		if len(shown) < tabledPackages || slices.ContainsFunc(findings, isGrave) {
			shown = append(shown, findings)
		} else {
			rest = append(rest, findings)
		}
	}
	for _, inFile := range lists.GroupBy(shown, func(findings []vuln.Finding) string { return findings[0].Package.File }) {
		t.line(2, span{cyan, inFile[0][0].Package.File})
		rows := lists.Map(inFile, func(findings []vuln.Finding) []span { return t.packageRow(s, findings) })
		t.table(2, rows)
	}
	if others := slices.Concat(rest...); len(others) > 0 {
		t.paragraph(2, Plain, fmt.Sprintf("And %s, with %s.", prose.Count(len(rest), "more package"), bySeverity(others)), unlimited)
	}
}

func (t *text) packageRow(s section, findings []vuln.Finding) []span {
	worst := findings[0]
	name := worst.Package.Name + " " + worst.Package.Version
	if worst.Package.Dev {
		name += " (dev)"
	}
	severity := span{severityStyle(worst.Severity), string(worst.Severity)}
	if worst.KEV.Listed() {
		severity = span{Alarm, "KEV"}
	}
	ids := worst.ID
	if len(findings) > 1 {
		ids += fmt.Sprintf(" +%d", len(findings)-1)
	}
	return []span{{t.markStyle(findings), t.mark(findings) + " " + name}, severity, {Plain, ids}, t.remedy(s, worst)}
}

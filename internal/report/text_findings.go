package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/vuln"
)

const (
	detailIndent = 6
	// crowdedRows is the most findings of a group that get a line of their own
	// in a crowded section.
	crowdedRows = 3
	// justificationLines is the most lines of a justification, unless verbose.
	justificationLines = 3
)

// heading names a finding's package, what to do with it and where it is declared.
func (t *text) heading(s section, f vuln.Finding) {
	pkg := f.Package
	where := Place(pkg.File, pkg.Line)
	if len(pkg.AlsoIn) > 0 && !t.opts.Verbose {
		where += fmt.Sprintf(" +%d", len(pkg.AlsoIn))
	}
	var origin []string
	if pkg.Dev {
		origin = append(origin, "dev")
	}
	if pkg.Resolved {
		origin = append(origin, "unpinned")
	}
	if via := pkg.Via; len(via) > 0 {
		if !t.opts.Verbose {
			via = via[:1]
		}
		origin = append(origin, "via "+strings.Join(via, " > "))
	}
	t.line(2, span{Bold, strings.TrimSpace(pkg.Name + " " + pkg.Version)}, t.remedy(s, f),
		span{cyan, where}, span{Faint, strings.Join(origin, ", ")})
	if t.opts.Verbose {
		for _, other := range pkg.AlsoIn {
			t.line(detailIndent, span{Faint, "also in " + Place(other.File, other.Line)})
		}
	}
}

// remedy gives a package the same step in each section that has open findings of it.
func (t *text) remedy(s section, f vuln.Finding) span {
	if step, open := t.steps[releaseOf(f)]; open && f.Verdict.Exploitable != vuln.Dismissed {
		return step
	}
	return remedy(s.all[releaseOf(f)])
}

// findings gives each finding a line. In a crowded section only the worst get
// one, and the others share a line.
func (t *text) findings(s section, findings []vuln.Finding) {
	rows := len(findings)
	if s.crowded {
		findings = newFirst(findings)
		rows = 1
		for rows < min(len(findings), crowdedRows) && isGrave(findings[rows]) {
			rows++
		}
		if rows == len(findings)-1 {
			rows++
		}
	}
	for _, f := range findings[:rows] {
		t.finding(s, f)
	}
	if rest := findings[rows:]; len(rest) > 0 {
		t.line(2, span{t.markStyle(rest), fmt.Sprintf("%s and %d more: %s", t.mark(rest), len(rest), bySeverity(rest))})
		t.shortened = true
	}
}

// isGrave reports whether a finding must not be folded away.
func isGrave(f vuln.Finding) bool {
	return f.KEV.Listed() || f.Severity == vuln.SeverityCritical || f.SinceBaseline.IsNew()
}

// newFirst puts the findings that are new since the baseline before the others.
func newFirst(findings []vuln.Finding) []vuln.Finding {
	var added, others []vuln.Finding
	for _, f := range findings {
		if f.SinceBaseline.IsNew() {
			added = append(added, f)
		} else {
			others = append(others, f)
		}
	}
	return append(added, others...)
}

func (t *text) finding(s section, f vuln.Finding) {
	one := []vuln.Finding{f}
	id := span{t.markStyle(one), t.mark(one) + " " + pad(f.ID, s.idWidth)}
	severity := span{severityStyle(f.Severity), pad(string(f.Severity), len(vuln.SeverityCritical))}
	kev := span{style: Alarm}
	if f.KEV.Listed() {
		kev.text = "KEV"
	}
	if !t.opts.Verbose {
		t.row(2, f.Summary, id, severity, kev, gateTag(f))
		return
	}
	cells := []span{id, severity, kev, gateTag(f)}
	if f.CVSS != nil {
		cells = append(cells, span{Plain, fmt.Sprintf("CVSS %.1f", *f.CVSS)})
	}
	if f.EPSS != nil {
		cells = append(cells, span{Plain, fmt.Sprintf("EPSS %.1f%%", *f.EPSS*100)})
	}
	if f.FixedIn != "" {
		cells = append(cells, span{Plain, "fixed in " + f.FixedIn})
	}
	t.line(2, cells...)
	t.paragraph(detailIndent, Plain, f.Summary, unlimited)
	if len(f.Aliases) > 0 {
		t.paragraph(detailIndent, Faint, "Also known as "+strings.Join(f.Aliases, ", "), unlimited)
	}
}

func (t *text) mark(findings []vuln.Finding) string {
	if len(t.opts.Gate.Failures(findings)) > 0 {
		return failMark
	}
	return " "
}

func (t *text) markStyle(findings []vuln.Finding) Style {
	if t.mark(findings) == failMark {
		return red
	}
	return Plain
}

// bySeverity returns a tally such as "2 high, 1 low (1 in KEV)".
func bySeverity(findings []vuln.Finding) string {
	groups := lists.GroupBy(findings, func(f vuln.Finding) vuln.Severity { return f.Severity })
	slices.SortFunc(groups, func(a, b []vuln.Finding) int { return cmp.Compare(b[0].Severity.Rank(), a[0].Severity.Rank()) })
	parts := lists.Map(groups, func(same []vuln.Finding) string { return fmt.Sprintf("%d %s", len(same), same[0].Severity) })
	tally := strings.Join(parts, ", ")
	if known := slices.DeleteFunc(slices.Clone(findings), func(f vuln.Finding) bool { return !f.KEV.Listed() }); len(known) > 0 {
		tally += fmt.Sprintf(" (%d in KEV)", len(known))
	}
	return tally
}

// justify explains findings of one confidence. Where their justifications
// differ, each is given under an id, and only the first unless verbose.
func (t *text) justify(findings []vuln.Finding) {
	groups := lists.GroupBy(findings, func(f vuln.Finding) string { return f.Verdict.Justification })
	for i, alike := range groups {
		if i > 0 && !t.opts.Verbose {
			t.shortened = true
			return
		}
		prose := headline(alike[0].Verdict)
		if len(groups) > 1 {
			prose = alike[0].ID + ": " + prose
		}
		t.brief(Faint, prose)
	}
	if findings[0].Malware {
		t.paragraph(detailIndent, Alarm, findings[0].Verdict.RecommendedAction, unlimited)
	}
}

// brief writes prose under a finding, shortened unless verbose.
func (t *text) brief(style Style, prose string) {
	lines := unlimited
	if !t.opts.Verbose && len(wrap(Safe(prose), t.Width-detailIndent)) > justificationLines {
		lines, t.shortened = justificationLines, true
	}
	t.paragraph(detailIndent, style, prose, lines)
}

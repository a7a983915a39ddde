package report

import (
	"fmt"
	"io"
	"slices"

	"salve/internal/lists"
	"salve/internal/prose"
	"salve/internal/triage"
	"salve/internal/vuln"
)

// roomyFindings is the most findings that a section shows in its long form.
const roomyFindings = 20

// failMark stands before each finding that fails the gate.
const failMark = "✗"

// Text writes a triage for a person: what to fix today; what is exploitable, reachable,
// undecided, dismissed and unchecked; the faults; what to answer; and then the gate's result.
func Text(w io.Writer, result *triage.Result, opts Options) error {
	t := &text{page: newPage(opts.Screen), opts: opts, result: result, outcome: outcomeOf(result, opts), steps: map[release]span{}}
	if !opts.Quiet {
		for _, u := range upgrades(result.Findings) {
			t.steps[u.release] = u.remedy
		}
		t.today()
		t.exploitable()
		t.reachable()
		t.unproven(vuln.ClassUndecided, span{Caution, "UNDECIDED"})
		t.dismissed()
		t.decisions()
		t.ranges()
		t.unchecked()
		t.faults(result.Faults)
		t.questions()
		t.scope()
	}
	t.text.WriteString(t.outcome.line(t.Screen) + "\n")
	return t.flush(w)
}

type text struct {
	*page
	opts    Options
	result  *triage.Result
	outcome outcome
	// steps has the upgrade of each package that has open findings.
	steps map[release]span
	// shortened is set once anything was left out that Verbose would show.
	shortened bool
}

// A section is the findings of one class.
type section struct {
	// listed has, for each package, the findings within the limit.
	listed [][]vuln.Finding
	// all has every finding, so that a limit cannot lower the version to move to.
	all map[release][]vuln.Finding
	// crowded asks for the short form.
	crowded bool
	idWidth int
}

type release struct {
	ecosystem     vuln.Ecosystem
	name, version string
}

func releaseOf(f vuln.Finding) release {
	return release{f.Package.Ecosystem, f.Package.Name, f.Package.Version}
}

// begin writes a section's heading, unless it has no findings.
func (t *text) begin(class vuln.Class, title span) section {
	all := ofClass(t.result.Findings, class)
	listed := ofClass(t.opts.listed(t.result.Findings), class)
	s := section{
		listed:  lists.GroupBy(listed, releaseOf),
		all:     map[release][]vuln.Finding{},
		crowded: len(listed) > roomyFindings && class != vuln.ClassDismissed && !t.opts.Verbose && !t.opts.EveryFinding,
	}
	for _, f := range all {
		s.all[releaseOf(f)] = append(s.all[releaseOf(f)], f)
	}
	for _, f := range listed {
		s.idWidth = max(s.idWidth, width(f.ID))
	}
	if len(all) == 0 {
		return s
	}
	past := span{style: Faint}
	if len(listed) < len(all) {
		past.text = fmt.Sprintf("(%d not shown: --limit %d)", len(all)-len(listed), t.opts.Limit)
	}
	t.gap()
	t.line(0, title, span{Plain, prose.Count(len(all), "finding") + " in " + prose.Count(len(s.all), "package")}, past)
	return s
}

// today opens the report with one upgrade for each package that has an exploitable finding.
func (t *text) today() {
	all := upgradesForToday(t.result.Findings)
	if len(all) == 0 {
		return
	}
	t.line(0, span{Alarm, "FIX TODAY"}, span{Plain, workload(all)}, span{Faint, "(salve fix tries the upgrades)"})
	// The packages within the limit are the first.
	listed := all[:len(upgradesForToday(t.opts.listed(t.result.Findings)))]
	t.table(2, lists.Map(listed, func(u upgrade) []span {
		return []span{{Bold, u.Pin}, u.remedy, {Plain, u.findings()}, {cyan, u.Place}}
	}))
}

// exploitable lists each package's findings under the paths that reach them.
func (t *text) exploitable() {
	s := t.begin(vuln.ClassExploitable, span{Alarm, "EXPLOITABLE"})
	for _, findings := range s.listed {
		t.gap()
		t.heading(s, findings[0])
		byPath := lists.GroupBy(findings, func(f vuln.Finding) string {
			return fmt.Sprint(f.Verdict.DecidedBy, f.Verdict.Confidence, f.Verdict.Evidence)
		})
		inFull := byPath
		if s.crowded {
			inFull = byPath[:1]
		}
		for _, alike := range inFull {
			t.findings(s, alike)
			t.justify(alike)
			t.path(alike[0].Verdict.Evidence)
			t.otherCalls(alike)
			t.opinions(s, alike)
		}
		rest := slices.Concat(byPath[len(inFull):]...)
		for _, alike := range lists.GroupBy(rest, func(f vuln.Finding) string { return fmt.Sprint(pathEnds(f.Verdict)) }) {
			t.findings(s, alike)
			t.line(detailIndent, pathEnds(alike[0].Verdict)...)
			t.opinions(s, alike)
			t.shortened = true
		}
	}
}

func (t *text) dismissed() {
	title := span{Good, "DISMISSED"}
	findings := answered(t.result.Findings, vuln.Dismissed)
	if t.opts.ShowDismissed || len(findings) == 0 {
		t.unproven(vuln.ClassDismissed, title)
		return
	}
	t.gap()
	t.line(0, title, span{Plain, prose.Count(len(findings), "finding")}, span{Faint, "(--show-dismissed gives the proofs)"})
	for _, alike := range lists.GroupBy(findings, func(f vuln.Finding) vuln.Reason { return f.Verdict.Reason }) {
		names := lists.Distinct(lists.Map(alike, func(f vuln.Finding) string { return f.Package.Name }))
		t.names(2, span{Plain, fmt.Sprintf("%d %s:", len(alike), label(alike[0].Verdict.Reason))}, names)
	}
	t.disputed(findings)
}

// scope says what was checked, and how to see more.
func (t *text) scope() {
	t.gap()
	sentence := fmt.Sprintf("Checked %s from %s", prose.Count(t.result.Packages, "package"), prose.Count(len(t.result.Files), "file"))
	switch failing := t.outcome.Failing; {
	case len(t.result.Findings) == 0 && t.result.Incomplete:
		sentence += ": no findings in what could be checked."
	case len(t.result.Findings) == 0:
		sentence += ": no findings."
	case failing == 1:
		sentence += ". 1 finding fails the gate (" + failMark + ")."
	case failing > 1:
		sentence += fmt.Sprintf(". %d findings fail the gate (%s).", failing, failMark)
	default:
		sentence += "."
	}
	if t.shortened {
		t.paragraph(0, Faint, "To see more, add --cve ID, --package NAME or --verbose.", unlimited)
	}
	t.agent()
	t.narrowing()
	t.paragraph(0, Plain, givenFacts(t.result.Facts), unlimited)
	t.paragraph(0, Plain, sentence, unlimited)
}

// Summary returns the last line of [Text], without colour.
func Summary(result *triage.Result, gate triage.Gate) string {
	return outcomeOf(result, Options{Gate: gate}).line(Screen{})
}

// line is never wrapped: scripts read it.
func (o outcome) line(screen Screen) string {
	result := screen.Paint(Good, "PASS")
	if o.Failing > 0 {
		result = screen.Paint(Alarm, "FAIL")
	} else if !o.Passed {
		result = screen.Paint(Alarm, "INCOMPLETE")
	}
	line := fmt.Sprintf("%s (%s): %d exploitable, %d undecided, %d dismissed, %d unchecked",
		result, o.FailOn, o.Exploitable, o.Undecided, o.Dismissed, o.Unchecked)
	if o.Reachable > 0 {
		line += fmt.Sprintf("; %d of the undecided reachable", o.Reachable)
	}
	if o.Incomplete {
		line += "; incomplete"
	}
	return line
}

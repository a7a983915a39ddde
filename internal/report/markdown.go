package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"salve/internal/prose"
	"salve/internal/vuln"
)

// Each section's share, in bytes, of the 65,536 characters of a comment on GitHub.
const (
	mdUrgentBytes = 20_000
	mdTableBytes  = 5_000
	mdPathSteps   = 12
)

// Markdown writes a summary that fits a pull request's comment. It opens with what to fix
// today. What fails the gate or is exploitable comes with its path, and the rest is folded.
func (d Document) Markdown(w io.Writer) error {
	var failing, exploitable, reachable, undecided, settled []vuln.Finding
	listed := Options{Limit: d.Limit}.listed(d.Findings)
	for _, f := range listed {
		switch {
		case d.Gate.Fails(f):
			failing = append(failing, f)
		case !isOpen(f):
			settled = append(settled, f)
		case f.Verdict.Exploitable == vuln.Exploitable:
			exploitable = append(exploitable, f)
		case f.Verdict.Class() == vuln.ClassReachable:
			reachable = append(reachable, f)
		default:
			undecided = append(undecided, f)
		}
	}
	var out strings.Builder
	out.WriteString(d.mdHeading() + d.mdFaults() + d.mdToday())
	if urgent := slices.Concat(failing, exploitable); len(urgent) > 0 {
		out.WriteString(mdTable("| | Finding | Severity | Package | Fixed in | Verdict |", urgent, d.mdUrgentRow))
		out.WriteString(within(mdUrgentBytes, urgent, d.mdStory))
	}
	out.WriteString(mdFold(fmt.Sprint(len(reachable), " reachable"), mdTable("| Finding | Severity | Package | Path from | Open question |", reachable, mdReachableRow)))
	const columns = "| Finding | Severity | Package | Why |"
	out.WriteString(mdFold(fmt.Sprint(len(undecided), " undecided"), mdTable(columns, undecided, mdRow)))
	out.WriteString(mdFold(fmt.Sprint(len(settled), " dismissed or accepted"), mdTable(columns, settled, mdRow)))
	out.WriteString(d.mdRanges())
	out.WriteString(mdFold(fmt.Sprint(len(d.Unchecked), " unchecked"), mdTable("| Where | Why |", d.Unchecked, func(u vuln.Unchecked) string {
		return mdCells(mdCode(Place(u.File, u.Line)), mdText(uncheckedCause(u)))
	})))
	if past := len(d.Findings) - len(listed); past > 0 {
		fmt.Fprintf(&out, "%d more not shown: `--limit %d`.\n\n", past, d.Limit)
	}
	out.WriteString(d.mdQuestions())
	if given := givenFacts(d.Facts); given != "" {
		out.WriteString(mdText(given) + "\n\n")
	}
	fmt.Fprintf(&out, "<sub>Salve %s checked %s from %s.</sub>\n", mdText(d.Version), prose.Count(d.Packages, "package"), prose.Count(len(d.Files), "file"))
	_, err := io.WriteString(w, out.String())
	return err
}

func (d Document) mdHeading() string {
	o := d.outcome()
	mark := "✅"
	if !o.Passed {
		mark = "❌"
	} else if o.Incomplete {
		mark = "⚠️"
	}
	heading := fmt.Sprintf("## %s Salve: %s\n\n", mark, d.title())
	undecided := fmt.Sprintf("%d undecided", o.Undecided)
	if o.Reachable > 0 {
		undecided += fmt.Sprintf(" (%d of them reachable)", o.Reachable)
	}
	heading += fmt.Sprintf("%s **%d exploitable**, %s, %d dismissed, %d unchecked.", d.gateSentence(), o.Exploitable, undecided, o.Dismissed, o.Unchecked)
	return heading + "\n\n"
}

func (d Document) mdToday() string {
	all := upgradesForToday(d.Findings)
	if len(all) == 0 {
		return ""
	}
	return "### Fix today\n\n" + mdTable("| Package | Upgrade | Findings | Declared in |", all, func(u upgrade) string {
		return mdCells(mdCode(u.Pin), mdText(u.Remedy()), u.findings(), mdCode(u.Place))
	})
}

// title says what came of the triage.
func (d Document) title() string {
	if d.Incomplete {
		return "incomplete, " + d.tally()
	}
	return d.tally()
}

func (d Document) tally() string {
	switch o, findings := d.outcome(), len(d.Findings); {
	case findings == 0 && d.Filtered:
		return "no finding matches the filter"
	case findings == 0 && (o.Unchecked > 0 || o.Incomplete):
		return "no known vulnerabilities in what could be checked"
	case findings == 0:
		return "no known vulnerabilities"
	case o.Exploitable == 0 && o.Reachable > 0:
		return fmt.Sprintf("%d of %s reachable, none shown exploitable", o.Reachable, prose.Count(findings, "finding"))
	case o.Exploitable == 0 && o.Undecided > 0:
		return fmt.Sprintf("%d of %s undecided, none shown exploitable", o.Undecided, prose.Count(findings, "finding"))
	case o.Exploitable == 1:
		return fmt.Sprintf("1 of %s is exploitable", prose.Count(findings, "finding"))
	default:
		return fmt.Sprintf("%d of %s are exploitable", o.Exploitable, prose.Count(findings, "finding"))
	}
}

// gateSentence says how the gate went. None of its text is untrusted.
func (d Document) gateSentence() string {
	sentence := fmt.Sprintf("The gate (%s) passes.", d.Gate)
	if o := d.outcome(); o.Failing > 0 {
		sentence = fmt.Sprintf("The gate (%s) fails on %s.", d.Gate, prose.Count(o.Failing, "finding"))
	} else if !o.Passed {
		sentence = fmt.Sprintf("The gate (%s) cannot pass an incomplete triage.", d.Gate)
	}
	if d.MinSeverity != "" {
		sentence += fmt.Sprintf(" It ignores severities below %s.", d.MinSeverity)
	}
	if d.Filtered {
		sentence += " Only the findings that were asked for by id or package are counted."
	}
	if b := d.Baseline; b != nil {
		sentence += fmt.Sprintf(" Since the baseline: %d new, %d unchanged, %d gone.", b.New, b.Unchanged, b.Gone)
	}
	return sentence
}

func (d Document) mdUrgentRow(f vuln.Finding) string {
	var marks []string
	if d.Gate.Fails(f) {
		marks = append(marks, "❌")
	}
	if f.SinceBaseline.IsNew() {
		marks = append(marks, "**new**")
	}
	return mdCells(strings.Join(marks, " "), mdAdvisory(f.ID), mdSeverity(f), mdCode(pin(f.Package)), mdCode(f.FixedIn), standing(f))
}

func mdRow(f vuln.Finding) string {
	why := headline(f.Verdict)
	if f.Decision != nil {
		why = strings.Join(append([]string{f.Verdict.Justification}, remarks(f)...), " ")
	}
	return mdCells(mdAdvisory(f.ID), mdSeverity(f), mdCode(pin(f.Package)), mdText(clip(why, 300)))
}

func mdReachableRow(f vuln.Finding) string {
	start, question := "", openQuestion(f.Verdict)
	if steps := f.Verdict.Evidence; len(steps) > 0 {
		start = pathStart(steps[0])
	}
	if f.Decision != nil {
		question = strings.Join(append([]string{question}, remarks(f)...), " ")
	}
	return mdCells(mdAdvisory(f.ID), mdSeverity(f), mdCode(pin(f.Package)), mdCode(start), mdText(clip(question, 300)))
}

func mdSeverity(f vuln.Finding) string {
	if f.KEV.Listed() {
		return mdText(string(f.Severity)) + ", **KEV**"
	}
	return mdText(string(f.Severity))
}

// mdStory gives a finding's ground, its path and what to do.
func (d Document) mdStory(f vuln.Finding) string {
	var story strings.Builder
	fmt.Fprintf(&story, "### %s in %s\n\n", mdText(f.ID), mdCode(pin(f.Package)))
	for _, paragraph := range append([]string{f.Summary}, grounds(f)...) {
		if paragraph != "" {
			story.WriteString(mdText(paragraph) + "\n\n")
		}
	}
	if steps := f.Verdict.Evidence; len(steps) > 0 {
		story.WriteString(mdBlock("text", d.mdPath(steps)) + "\n")
	}
	fmt.Fprintf(&story, "**Next:** %s It is declared in %s.\n\n", mdText(f.Verdict.RecommendedAction), mdCode(Place(f.Package.File, f.Package.Line)))
	return story.String()
}

// mdPath lists the steps, with the code of the project's own. A long path loses its middle.
func (d Document) mdPath(steps []vuln.Evidence) []string {
	var lines []string
	for i, step := range steps {
		if i >= mdPathSteps/2 && i < len(steps)-mdPathSteps/2 {
			if i == mdPathSteps/2 {
				lines = append(lines, "⋮ "+prose.Count(len(steps)-mdPathSteps, "more step"))
			}
			continue
		}
		line := "→ " + Place(step.File, step.Line) + "  " + step.Symbol
		if step.Guess != "" {
			line += "  (guess)"
		}
		lines = append(lines, line)
		if step.Package != "" {
			continue
		}
		if code := d.lines("", step.File); code != nil {
			lines = append(lines, "      "+clip(strings.TrimSpace(code.Line(step.Line)), maxCodeColumns))
		}
	}
	return lines
}

func mdCells(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// mdTable is empty when there are no items.
func mdTable[T any](header string, items []T, row func(T) string) string {
	if len(items) == 0 {
		return ""
	}
	return header + "\n" + strings.Repeat("|---", strings.Count(header, "|")-1) + "|\n" + within(mdTableBytes, items, row) + "\n"
}

// within joins as many items as fit in the budget, and counts the others.
func within[T any](budget int, items []T, render func(T) string) string {
	var out strings.Builder
	for i, item := range items {
		text := render(item)
		if out.Len()+len(text) > budget {
			fmt.Fprintf(&out, "\nAnd %d more, which the HTML and JSON reports hold.\n\n", len(items)-i)
			break
		}
		out.WriteString(text)
	}
	return out.String()
}

func mdFold(title, body string) string {
	if body == "" {
		return ""
	}
	return "<details><summary>" + title + "</summary>\n\n" + body + "</details>\n\n"
}

package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/prose"
	"salve/internal/triage"
	"salve/internal/vuln"
)

const (
	// shownQuestions is how many facts a report asks for.
	shownQuestions = 4
	// commentColumns is the width of the comments in TOML that no screen bounds.
	commentColumns = 100
)

// A questionnaire asks for the facts whose answers would settle the most findings.
type questionnaire struct {
	// asked has, for each fact, the open findings that hang on it.
	asked [][]vuln.Finding
	// More counts the facts that are left out.
	More int
	// hasTable is set when the project's settings have a [facts] table, which TOML does not let them repeat.
	hasTable bool
}

// questionnaireOf returns nil if no answer in the settings would settle a finding.
func questionnaireOf(result *triage.Result) *questionnaire {
	hanging := slices.DeleteFunc(openAmong(result.Findings), func(f vuln.Finding) bool {
		return f.Verdict.Question == nil || f.Verdict.Question.Fact == ""
	})
	if len(hanging) == 0 {
		return nil
	}
	// The findings come by urgency, which so breaks a tie.
	byFact := lists.GroupBy(hanging, func(f vuln.Finding) string { return f.Verdict.Question.Fact })
	slices.SortStableFunc(byFact, func(a, b []vuln.Finding) int { return cmp.Compare(len(b), len(a)) })
	shown := min(len(byFact), shownQuestions)
	return &questionnaire{
		asked: byFact[:shown], More: len(byFact) - shown,
		hasTable: slices.ContainsFunc(result.Facts, func(f triage.Fact) bool { return f.SetBy != triage.SetByUser }),
	}
}

// Gain says what the answers are worth.
func (q *questionnaire) Gain() string {
	return prose.Count(len(q.asked), "answer") + " could settle " + prose.Count(len(slices.Concat(q.asked...)), "finding")
}

// Advice says what to do with the TOML.
func (q *questionnaire) Advice() string {
	where := "Paste this at the end of salve.toml."
	if q.hasTable {
		where = "Add this under [facts] in salve.toml."
	}
	return where + " Uncomment what you know: false for no, which dismisses, or true for yes."
}

// TOML returns the text to paste.
func (q *questionnaire) TOML() string { return strings.Join(q.lines(commentColumns), "\n") }

// lines returns the TOML, with comments that fit the columns.
func (q *questionnaire) lines(columns int) (lines []string) {
	if !q.hasTable {
		lines = append(lines, "[facts]")
	}
	for i, findings := range q.asked {
		if i > 0 {
			lines = append(lines, "")
		}
		question := findings[0].Verdict.Question
		packages := lists.Distinct(lists.Map(findings, func(f vuln.Finding) string { return f.Package.Name }))
		for _, comment := range []string{question.Text, prose.Count(len(findings), "finding") + " in " + prose.Some(packages)} {
			for _, line := range wrap(clip(comment, maxProse), columns-len("# ")) {
				lines = append(lines, "# "+line)
			}
		}
		// Pasted as it is, it dismisses nothing.
		lines = append(lines, "# "+tomlKey(question.Fact)+" = false")
	}
	return lines
}

var (
	bareKey     = regexp.MustCompile(`^[\w-]+$`)
	tomlEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

// tomlKey quotes a name where it must. A fact that goes by a note's id can have any character.
func tomlKey(name string) string {
	if bareKey.MatchString(name) {
		return name
	}
	return `"` + tomlEscapes.Replace(Safe(name)) + `"`
}

// openQuestion returns a verdict's question with the fact that answers it, or "" if it has none.
func openQuestion(v vuln.Verdict) string {
	switch q := v.Question; {
	case q == nil:
		return ""
	case q.Fact == "":
		return q.Text
	default:
		return fmt.Sprintf("%s (fact %s)", q.Text, q.Fact)
	}
}

// givenFacts says which answers the verdicts rest on, or returns "".
func givenFacts(facts []triage.Fact) string {
	if len(facts) == 0 {
		return ""
	}
	const shown = 8
	answers := lists.Map(facts, func(f triage.Fact) string { return fmt.Sprintf("%s = %t", f.Name, f.Value) })
	return "Facts given: " + prose.AtMost(shown, answers) + "."
}

// questions closes the report with what to answer.
func (t *text) questions() {
	q := questionnaireOf(t.result)
	if q == nil {
		return
	}
	more := span{style: Faint}
	if q.More > 0 {
		more.text = fmt.Sprintf("(%d more after these)", q.More)
	}
	t.gap()
	t.line(0, span{Bold, "QUESTIONS"}, span{Plain, q.Gain()}, more)
	t.paragraph(2, Faint, q.Advice(), unlimited)
	t.gap()
	for _, line := range q.lines(t.Width - 2) {
		style := cyan
		if strings.HasPrefix(line, "#") {
			style = Plain
		}
		t.line(2, span{style, line})
	}
}

func (d Document) mdQuestions() string {
	q := questionnaireOf(d.Result)
	if q == nil {
		return ""
	}
	return "### Questions\n\n" + mdText(q.Gain()+". "+q.Advice()) + "\n\n" + mdBlock("toml", q.lines(commentColumns)) + "\n"
}

package report

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/agent"
	"salve/internal/prose"
	"salve/internal/triage"
	"salve/internal/vuln"
)

// hasOpinion reports whether a model said something that is not the verdict.
func hasOpinion(f vuln.Finding) bool {
	return f.Opinion != nil && f.Opinion.Outcome != vuln.Failed && f.Opinion.Outcome != vuln.Decided
}

// opinions writes beside the verdicts what the model made of the findings. A
// crowded section keeps only the checked ones that dispute a verdict.
func (t *text) opinions(s section, findings []vuln.Finding) {
	for _, f := range findings {
		if f.Analysis != nil && t.opts.Verbose {
			t.paragraph(detailIndent, Faint, fmt.Sprintf("The analysis alone left it %s: %s", f.Analysis.Class(), f.Analysis.Justification), unlimited)
		}
		if !hasOpinion(f) {
			continue
		}
		o := *f.Opinion
		if s.crowded && o.Outcome != vuln.Overruled {
			t.shortened = true
			continue
		}
		lead := "The model"
		if len(findings) > 1 {
			lead = f.ID + ": the model"
		}
		switch o.Outcome {
		case vuln.Agreed:
			t.brief(Faint, fmt.Sprintf("%s agrees: %s", lead, o.Justification))
		case vuln.Overruled:
			t.brief(yellow, fmt.Sprintf("%s says %s, but %s: %s", lead, claim(o), o.Why, o.Justification))
		default:
			t.brief(Faint, fmt.Sprintf("%s says %s, which does not count: %s.", lead, claim(o), o.Why))
		}
		if t.opts.Verbose {
			if o.Outcome == vuln.Unsure || o.Outcome == vuln.Ungrounded {
				t.brief(Faint, "Its words: "+o.Justification)
			}
			t.path(o.Evidence)
		}
	}
}

func claim(o vuln.Opinion) string {
	switch o.Exploitable {
	case vuln.Exploitable:
		return "exploitable"
	case vuln.Dismissed:
		return "not exploitable"
	default:
		return "neither yes nor no"
	}
}

// disputed keeps a model's objection from being folded away with its finding.
func (t *text) disputed(findings []vuln.Finding) {
	var ids []string
	for _, f := range findings {
		if f.Opinion != nil && f.Opinion.Outcome == vuln.Overruled && !slices.Contains(ids, f.ID) {
			ids = append(ids, f.ID)
		}
	}
	if len(ids) > 0 {
		t.names(2, span{yellow, "The model disputes:"}, ids)
	}
}

// agent says what the model did in this run.
func (t *text) agent() {
	summary := t.result.Agent
	if summary == nil {
		return
	}
	t.paragraph(0, Plain, work(*summary), unlimited)
	if summary.Run != "" && summary.Answered > summary.Cached {
		t.line(0, span{Faint, "Transcripts: salve runs show " + summary.Run})
	}
}

func work(s triage.AgentSummary) string {
	if s.Selected == 0 {
		return fmt.Sprintf("No finding needed %s; --ask all sends the decided ones too.", s.Model)
	}
	cached := ""
	if s.Cached > 0 {
		cached = fmt.Sprintf(" (%d cached)", s.Cached)
	}
	return fmt.Sprintf("%s answered on %d of %s%s and decided %d: %s.", s.Model, s.Answered, prose.Count(s.Selected, "finding"), cached, s.Decided, cost(s.Cost))
}

func cost(c vuln.Cost) string {
	return fmt.Sprintf("%s, %s, %.1f s", prose.Count(c.Steps, "step"), prose.Count(c.Tokens, "token"), c.Seconds)
}

// stepLines is the most lines that one live step takes.
const stepLines = 4

// Step returns the lines for one step of a model's work. Each step names its
// finding, since several are worked on at once.
func Step(f vuln.Finding, e agent.Event, screen Screen) string {
	p := newPage(screen)
	style, said := Plain, e.Text
	switch e.Kind {
	case agent.Action:
		style = cyan
	case agent.Observation:
		style = Faint
		if first, rest, more := strings.Cut(e.Text, "\n"); more {
			said = fmt.Sprintf("%s (and %s)", first, prose.Count(strings.Count(rest, "\n")+1, "more line"))
		}
	case agent.Notice:
		style = yellow
	}
	progress := fmt.Sprintf("step %d, %s, %.1f s", e.Step, prose.Count(e.Tokens, "token"), e.Elapsed.Seconds())
	p.line(0, span{Bold, f.ID}, span{style, string(e.Kind)}, span{Faint, progress})
	lines := stepLines
	if e.Kind != agent.Observation {
		lines = unlimited
	}
	p.paragraph(4, Plain, said, lines)
	return p.text.String()
}

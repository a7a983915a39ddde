package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"salve/internal/prose"
	"salve/internal/triage"
	"salve/internal/vuln"
)

// decisions lists what people ruled, with what needs their review first.
func (t *text) decisions() {
	listed := t.opts.listed(t.result.Findings)
	t.ruled(span{Caution, "BACK FOR REVIEW"}, slices.DeleteFunc(slices.Clone(listed), func(f vuln.Finding) bool {
		return f.Decision == nil || f.Decision.Holds()
	}))
	t.ruled(span{Bold, "DECIDED BY A PERSON"}, slices.DeleteFunc(slices.Clone(listed), func(f vuln.Finding) bool { return !f.Decision.Holds() }))
}

func (t *text) ruled(title span, findings []vuln.Finding) {
	if len(findings) == 0 {
		return
	}
	t.gap()
	t.line(0, title, span{Plain, prose.Count(len(findings), "finding")})
	for i, f := range findings {
		if i == roomyFindings && !t.opts.Verbose && !t.opts.EveryFinding {
			t.line(2, span{Plain, fmt.Sprintf("and %d more", len(findings)-i)})
			t.shortened = true
			return
		}
		d := f.Decision
		ruling := strings.ReplaceAll(string(d.Status), "_", " ")
		if d.Expires != "" {
			ruling += " until " + d.Expires
		}
		t.line(2, span{Bold, f.ID}, span{Plain, strings.TrimSpace(f.Package.Name + " " + f.Package.Version)}, span{Plain, ruling}, span{cyan, d.Source})
		words := d.Reason
		if d.By != "" {
			words = d.By + ": " + words
		}
		t.brief(Faint, words)
		t.brief(yellow, d.Why)
		// A VEX statement, which has no expiry, has no place for calls either.
		if calls := triage.CallNames(f); len(calls) > 0 && d.Expires != "" && d.Status != vuln.StatusAffected {
			for i, call := range calls {
				calls[i] = strconv.Quote(call)
			}
			t.line(detailIndent, span{Faint, "calls = [" + strings.Join(calls, ", ") + "]"})
		}
	}
}

// gateTag says in a word or two how a finding stands with the gate's exceptions.
func gateTag(f vuln.Finding) span {
	switch {
	case f.Decision.Holds() && f.Decision.Status == vuln.StatusAccepted:
		return span{Faint, "accepted"}
	case f.Verdict.Exploitable == vuln.Dismissed || !f.SinceBaseline.IsNew():
		return span{}
	case f.SinceBaseline == vuln.ChangeNewCall:
		return span{Caution, "NEW CALL"}
	}
	return span{Caution, "NEW"}
}

// otherCalls writes the project's other lines that lead to the findings.
func (t *text) otherCalls(findings []vuln.Finding) {
	merged := vuln.Verdict{Evidence: findings[0].Verdict.Evidence}
	for _, f := range findings {
		merged.AddCalls(f.Verdict.OtherCalls)
	}
	var places []string
	for _, call := range merged.OtherCalls {
		if place := Place(call.File, call.Line); t.opts.Verbose {
			t.line(detailIndent, span{Faint, "also from"}, span{cyan, place}, span{Plain, call.Symbol})
		} else if !slices.ContainsFunc(merged.Evidence, func(step vuln.Evidence) bool { return step.File == call.File && step.Line == call.Line }) {
			places = append(places, place)
		}
	}
	if len(places) > 0 {
		t.names(detailIndent, span{Faint, "also from"}, slices.Compact(places))
	}
}

// narrowing says what was read in place of the project's files, and what the gate leaves out.
func (t *text) narrowing() {
	for _, r := range t.result.Reports {
		if r.Entries > 0 {
			t.paragraph(0, Plain, fmt.Sprintf("Read %s of %s from %s.", prose.Count(r.Entries, "result"), r.Tool, r.File), unlimited)
		}
	}
	if b := t.result.Baseline; b != nil {
		t.paragraph(0, Plain, fmt.Sprintf("Since the baseline: %d new, %d unchanged, %d gone. Only new findings can fail the gate.", b.New, b.Unchanged, b.Gone), unlimited)
	}
	if t.result.MinSeverity != "" {
		t.paragraph(0, Plain, fmt.Sprintf("The gate's least severity is %s.", t.result.MinSeverity), unlimited)
	}
}

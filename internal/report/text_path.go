package report

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/prose"
	"salve/internal/vuln"
)

// pathEndSteps is how many steps stay at each end of a shortened path.
const pathEndSteps = 2

// path writes the steps from the project's line to the vulnerable code.
func (t *text) path(steps []vuln.Evidence) {
	var hidden []vuln.Evidence
	if !t.opts.Verbose && len(steps) > 2*pathEndSteps+1 {
		hidden = steps[pathEndSteps : len(steps)-pathEndSteps]
		steps = slices.Concat(steps[:pathEndSteps], steps[len(steps)-pathEndSteps:])
		t.shortened = true
	}
	for i, step := range steps {
		if i == pathEndSteps && hidden != nil {
			t.line(detailIndent, span{Faint, "⋮ " + prose.Count(len(hidden), "more step") + guessed(hidden)})
		}
		t.step(step)
	}
}

// step writes the project's own lines in colour, as they are the ones to open.
func (t *text) step(step vuln.Evidence) {
	where, guess := span{cyan, "→ " + Place(step.File, step.Line)}, span{style: yellow}
	if step.Package != "" {
		where.style = Faint
	}
	if step.Guess != "" {
		guess.text = "(guess)"
	}
	if !t.opts.Verbose {
		t.line(detailIndent, where, symbolOf(step), guess)
		return
	}
	owner := span{style: Faint}
	if step.Package != "" {
		owner.text = "in " + step.Package
	}
	t.line(detailIndent, where, symbolOf(step), owner)
	if step.Guess != "" {
		t.paragraph(detailIndent+4, yellow, "guess: "+step.Guess, unlimited)
	}
}

func symbolOf(step vuln.Evidence) span {
	if step.EntryPoint {
		return span{Bold, step.Symbol}
	}
	return span{Plain, step.Symbol}
}

// pathStart names where a path starts, with the entry point if it has one.
func pathStart(first vuln.Evidence) string {
	if first.EntryPoint {
		return Place(first.File, first.Line) + " (" + first.Symbol + ")"
	}
	return Place(first.File, first.Line)
}

// lead writes where a path starts, or all of it when verbose.
func (t *text) lead(steps []vuln.Evidence) {
	if !t.opts.Verbose && len(steps) > 1 {
		steps, t.shortened = steps[:1], true
	}
	t.path(steps)
}

// pathEnds sums a verdict up by its path's first line, entry point and last symbol.
func pathEnds(v vuln.Verdict) []span {
	confidence := span{Faint, "[" + string(v.Confidence) + guessed(v.Evidence) + "]"}
	if v.DecidedBy == vuln.ByModel {
		confidence.text = "[by the model]"
	} else if v.Exploitable == vuln.Undecided {
		if confidence.text = ""; v.HasPath() && guessed(v.Evidence) != "" {
			confidence.text = "[" + strings.TrimLeft(guessed(v.Evidence), ", ") + "]"
		}
	}
	if len(v.Evidence) == 0 {
		return []span{confidence}
	}
	first, last := v.Evidence[0], v.Evidence[len(v.Evidence)-1]
	symbol := last.Symbol
	if len(v.Evidence) > 1 {
		symbol = "… " + symbol
	}
	ends := []span{{cyan, "→ " + Place(first.File, first.Line)}}
	if first.EntryPoint && len(v.Evidence) > 1 {
		ends = append(ends, symbolOf(first))
	}
	return append(ends, span{Plain, symbol}, confidence)
}

// guessed returns ", 2 guessed", or "" when every step is proven.
func guessed(steps []vuln.Evidence) string {
	guesses := slices.DeleteFunc(slices.Clone(steps), func(step vuln.Evidence) bool { return step.Guess == "" })
	if len(guesses) == 0 {
		return ""
	}
	return fmt.Sprintf(", %d guessed", len(guesses))
}

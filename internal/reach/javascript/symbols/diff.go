package symbols

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"salve/internal/reach"
	"salve/internal/reach/fixdiff"
	"salve/internal/reach/javascript/program"
	"salve/internal/reach/javascript/summary"
	"salve/internal/vuln"
)

const (
	maxDiffedBytes = 2 << 20
	contextLines   = 2
)

// Hunks returns the text of a fix: first what lies in the symbols that the commit
// or the advisory points to, then other changed code, and last the rest.
func (d *Deriver) Hunks(ctx context.Context, name string, adv vuln.Advisory) ([]reach.Hunk, error) {
	fix, err := d.Derive(ctx, name, adv)
	if err != nil {
		return nil, err
	}
	before, after, _ := strings.Cut(fix.Releases[0], "..")
	p, err := releases{d.registry, name}.open(ctx, before, after)
	if err != nil {
		return nil, err
	}
	var changed []string
	for _, symbol := range fix.Changed {
		changed = append(changed, symbol.Name)
	}
	suspected := slices.Concat(fix.Commit, Named(adv, changed))
	var all []change
	for _, file := range p.files() {
		module := program.ModuleName(name, file)
		if slices.Contains(fix.Data, file) || slices.Contains(fix.Native, file) ||
			summary.IsCode(file) && slices.ContainsFunc(fix.Changed, func(s fixdiff.Symbol) bool { return strings.HasPrefix(s.Name+".", module+".") }) {
			all = append(all, p.diffFile(file)...)
		}
	}
	rank := func(c change) int {
		return slices.Index([]bool{slices.Contains(suspected, c.symbol), slices.Contains(changed, c.symbol), true}, true)
	}
	slices.SortStableFunc(all, func(a, b change) int { return cmp.Compare(rank(a), rank(b)) })
	hunks := make([]reach.Hunk, len(all))
	for i, c := range all {
		hunks[i] = c.Hunk
	}
	return hunks, nil
}

// A change is a hunk, with the last named function that starts above it.
type change struct {
	reach.Hunk
	symbol string
}

// diffFile returns nothing for a file that is binary, minified or too large.
func (p pair) diffFile(file string) []change {
	texts, err := p.texts(file)
	if err != nil || max(len(texts[0]), len(texts[1])) > maxDiffedBytes || slices.Contains(texts[0], 0) {
		return nil
	}
	var functions []summary.Function
	if summary.IsCode(file) {
		module := summary.Of(file, texts[0])
		if functions = module.Functions; module.Opaque != "" && !module.Unparsed {
			return nil
		}
	}
	before := string(texts[0])
	diff, err := udiff.ToUnifiedDiff(p[0].Version+"/"+file, p[1].Version+"/"+file, before, udiff.Lines(before, string(texts[1])), contextLines)
	if err != nil {
		return nil
	}
	header := fmt.Sprintf("--- %s\n+++ %s\n", diff.From, diff.To)
	var changes []change
	for _, hunk := range diff.Hunks {
		one := udiff.UnifiedDiff{From: diff.From, To: diff.To, Hunks: []*udiff.Hunk{hunk}}
		c := change{Hunk: reach.Hunk{Header: header, Text: strings.TrimPrefix(one.String(), header)}}
		for _, f := range functions {
			if f.Name != "" && int(f.Line) <= hunk.FromLine+contextLines {
				c.symbol = program.ModuleName(p[0].Name, file) + "." + f.Name
			}
		}
		if c.symbol != "" {
			c.Text = strings.Replace(c.Text, " @@\n", " @@ "+c.symbol+"\n", 1)
		}
		changes = append(changes, c)
	}
	return changes
}

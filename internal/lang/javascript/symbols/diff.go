package symbols

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/reach"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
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
	if err != nil || max(len(texts[0]), len(texts[1])) > reach.MaxDiffedBytes || slices.Contains(texts[0], 0) {
		return nil
	}
	var functions []summary.Function
	if summary.IsCode(file) {
		module := summary.Of(file, texts[0])
		if functions = module.Functions; module.Opaque != "" && !module.Unparsed {
			return nil
		}
	}
	var changes []change
	for text, hunk := range reach.Diff(file, p[0].Version, p[1].Version, string(texts[0]), string(texts[1])) {
		c := change{Hunk: text}
		for _, f := range functions {
			if f.Name != "" && int(f.Line) <= hunk.FromLine+reach.ContextLines {
				c.symbol = program.ModuleName(p[0].Name, file) + "." + f.Name
			}
		}
		if c.symbol != "" {
			c.Label(c.symbol)
		}
		changes = append(changes, c)
	}
	return changes
}

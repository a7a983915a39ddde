package symbols

import (
	"context"
	"slices"
	"strings"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/reach"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

// Hunks returns the text of a fix, in the order of [reach.RankHunks].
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
	changed := fix.ChangedNames()
	var all []reach.Hunk
	for _, file := range p.files() {
		module := program.ModuleName(name, file)
		if slices.Contains(fix.Data, file) || slices.Contains(fix.Native, file) ||
			summary.IsCode(file) && slices.ContainsFunc(fix.Changed, func(s fixdiff.Symbol) bool { return strings.HasPrefix(s.Name+".", module+".") }) {
			all = append(all, p.diffFile(file)...)
		}
	}
	return reach.RankHunks(all, slices.Concat(fix.Commit, Named(adv, changed)), changed), nil
}

// diffFile returns nothing for a file that is binary, minified or too large. A hunk
// is labelled with the last named function that starts above it.
func (p pair) diffFile(file string) []reach.Hunk {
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
	var changes []reach.Hunk
	for c, hunk := range reach.Diff(file, p[0].Version, p[1].Version, string(texts[0]), string(texts[1])) {
		for _, f := range slices.Backward(functions) {
			if f.Name != "" && int(f.Line) <= hunk.FromLine+reach.ContextLines {
				c.Label(program.ModuleName(p[0].Name, file) + "." + f.Name)
				break
			}
		}
		changes = append(changes, c)
	}
	return changes
}

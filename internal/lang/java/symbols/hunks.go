package symbols

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"salve/internal/lists"
	"salve/internal/reach"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

const sourcesClassifier = "sources"

// Hunks returns what a fix changed in the published sources, in the order of [reach.RankHunks].
func (d *Deriver) Hunks(ctx context.Context, pkg string, adv vuln.Advisory, suspected []string) ([]reach.Hunk, error) {
	fix, err := d.Derive(ctx, pkg, adv)
	if err != nil {
		return nil, err
	}
	from, to, _ := strings.Cut(fix.Releases[0], "..")
	before, err := d.releases(pkg).openSources(ctx, from)
	if err != nil {
		return nil, err
	}
	defer before.close()
	after, err := d.releases(pkg).open(ctx, to, sourcesClassifier)
	if err != nil {
		return nil, err
	}
	defer after.close()
	var hunks []reach.Hunk
	for _, name := range membersOf(before.archive, after) {
		if err := ctx.Err(); err != nil {
			return nil, err
		} else if !isSource(name) && !slices.Contains(fix.Data, name) {
			continue
		}
		was, okBefore := before.text(name)
		if now, okAfter := after.text(name); okBefore && okAfter && was != now {
			symbolAt := before.symbolsIn(name)
			for hunk, lines := range reach.Diff(name, from, to, was, now) {
				if symbols := changedBy(lines, symbolAt); len(symbols) > 0 {
					hunk.Label(symbols[0])
				}
				hunks = append(hunks, hunk)
			}
		}
	}
	changed := fix.ChangedNames()
	// A suspected method that differs only in its comments is no part of the fix.
	suspected = lists.Common(slices.Concat(suspected, fix.Commit, Named(adv, changed)), changed)
	return reach.RankHunks(hunks, suspected, changed), nil
}

// Patched applies the patches to the earlier release's sources. It returns only symbols whose bytecode changed too.
func (r releases) Patched(ctx context.Context, pair fixdiff.Difference, patches []fixdiff.Patch) (symbols []string, _ error) {
	if !slices.ContainsFunc(patches, func(p fixdiff.Patch) bool { return isSource(p.Path) }) {
		return nil, nil
	}
	before, err := r.openSources(ctx, pair.Before)
	if err != nil {
		return nil, err
	}
	defer before.close()
	for _, patch := range patches {
		name := patch.Path
		for name != "" && before.members[name] == nil {
			_, name, _ = strings.Cut(name, "/")
		}
		if was, ok := before.text(name); ok && isSource(name) {
			now, _ := patch.Apply(was)
			symbolAt := before.symbolsIn(name)
			for _, lines := range reach.Diff(name, pair.Before, pair.After, was, now) {
				symbols = append(symbols, changedBy(lines, symbolAt)...)
			}
		}
	}
	return lists.Common(lists.Set(symbols), (&fixdiff.Fix{Changed: pair.Changed}).ChangedNames()), nil
}

func isSource(name string) bool {
	return slices.Contains([]string{".java", ".kt", ".scala", ".groovy"}, path.Ext(name))
}

// text returns a member with plain line ends, which is empty if it is not there. It is not ok if it cannot be shown.
func (a *archive) text(name string) (_ string, ok bool) {
	data, err := a.read(name, reach.MaxDiffedBytes)
	return strings.ReplaceAll(string(data), "\r\n", "\n"), err == nil && !slices.Contains(data, 0)
}

// changedBy returns the symbols in whose lines a hunk changes something.
func changedBy(hunk *udiff.Hunk, symbolAt func(line int) string) (symbols []string) {
	line := hunk.FromLine
	for _, l := range hunk.Lines {
		if l.Kind != udiff.Equal {
			if symbol := symbolAt(line); symbol != "" && !slices.Contains(symbols, symbol) {
				symbols = append(symbols, symbol)
			}
		}
		if l.Kind != udiff.Insert {
			line++
		}
	}
	return symbols
}

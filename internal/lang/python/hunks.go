package python

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"salve/internal/lang/python/pydist"
	"salve/internal/lang/python/symbols"
	"salve/internal/reach"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// Hunks implements [reach.FrontEnd].
func (f *FrontEnd) Hunks(ctx context.Context, finding vuln.Finding) ([]reach.Hunk, error) {
	fix, err := f.Fixes.Derive(ctx, finding.Package.Name, finding.Package.Indexes, finding.Advisory)
	if err != nil {
		return nil, err
	}
	from, to, _ := strings.Cut(fix.Releases[0], "..")
	before, after, err := f.Index.Pair(ctx, finding.Package.Name, from, to, finding.Package.Indexes)
	if err != nil {
		return nil, err
	}
	changed := fix.ChangedNames()
	var changes []reach.Hunk
	for _, file := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.Files, after.Files)))) {
		if overlaps(moduleOf(file), changed) || slices.Contains(slices.Concat(fix.Data, fix.Native, fix.Unparsed), file) {
			changes = append(changes, diffFile(before, after, file)...)
		}
	}

	note, _ := f.Notes.For(finding.Package, finding.Advisory)
	return reach.RankHunks(changes, slices.Concat(fix.Commit, note.Symbols, finding.Symbols, symbols.Named(finding.Advisory, changed)), changed), nil
}

// moduleOf returns "" for a file that is not Python.
func moduleOf(file string) string {
	if path.Ext(file) != ".py" {
		return ""
	}
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(file, ".py"), "/__init__"), "/", ".")
}

func overlaps(module string, symbols []string) bool {
	return slices.ContainsFunc(symbols, func(symbol string) bool { return strings.HasPrefix(symbol+".", module+".") })
}

// diffFile returns nothing for a file that is binary, too large or unreadable. A hunk in
// top-level code has the module's name.
func diffFile(before, after *pydist.Distribution, file string) []reach.Hunk {
	var texts [2]string
	for i, dist := range []*pydist.Distribution{before, after} {
		if !slices.Contains(dist.Files, file) {
			continue
		}
		text, err := textfile.Read(filepath.Join(dist.Root, filepath.FromSlash(file)), reach.MaxDiffedBytes)
		if err != nil || slices.Contains(text, 0) {
			return nil
		}
		texts[i] = string(text)
	}
	old := strings.Split(texts[0], "\n")
	var changes []reach.Hunk
	for c, hunk := range reach.Diff(file, before.Version, after.Version, texts[0], texts[1]) {
		if module := moduleOf(file); module != "" {
			first := slices.IndexFunc(hunk.Lines, func(l udiff.Line) bool { return l.Kind != udiff.Equal && strings.TrimSpace(l.Content) != "" })
			if first < 0 {
				continue
			}
			above := min(max(hunk.FromLine-1, 0)+leadingContext(hunk), len(old))
			c.Label(strings.Join(append([]string{module}, scopes(append(old[:above:above], hunk.Lines[first].Content))...), "."))
		}
		changes = append(changes, c)
	}
	return changes
}

func leadingContext(hunk *udiff.Hunk) int {
	return slices.IndexFunc(hunk.Lines, func(l udiff.Line) bool { return l.Kind != udiff.Equal })
}

// scopes names the classes and functions around the last line, outermost first.
// It goes by indentation alone, which is enough to label and order hunks.
func scopes(lines []string) []string {
	var names []string
	depth := -1
	for _, line := range slices.Backward(lines) {
		code := strings.TrimLeft(line, " \t")
		indent := len(line) - len(code)
		if depth >= 0 && (code == "" || code[0] == '#' || code[0] == ')' || indent >= depth) {
			continue
		}
		depth = indent
		keyword, rest, _ := strings.Cut(strings.TrimPrefix(code, "async "), " ")
		if end := strings.IndexAny(rest, "([:"); end > 0 && (keyword == "def" || keyword == "class") {
			names = append(names, rest[:end])
		}
	}
	slices.Reverse(names)
	return names
}

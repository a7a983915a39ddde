package python

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/lang"
	"salve/internal/lang/python/flow"
	"salve/internal/lang/python/program"
	"salve/internal/lang/python/pypi"
	"salve/internal/lang/python/summary"
	"salve/internal/lang/python/symbols"
	"salve/internal/lang/python/syntax"
	"salve/internal/lists"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// A publishedRelease is the [lang.Release] of a PyPI package.
type publishedRelease struct {
	*symbols.Outline
	root string
	// names resolves symbols just as a triage does.
	names *flow.Solver
}

func openRelease(ctx context.Context, index *pypi.Client, pkg vuln.Package) (lang.Release, error) {
	dist, err := index.Source(ctx, pypi.Release{Name: pkg.Name, Version: pkg.Version})
	if err != nil {
		return nil, err
	}
	outline, err := symbols.ReadOutline(ctx, dist, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	owners := []*program.Owner{{Package: pkg, Dist: dist, Root: dist.Root}}
	return publishedRelease{outline, dist.Root, flow.New(program.New(program.LayOut(dist.Root, nil), owners, program.NewReader(summary.Cache{})))}, nil
}

func (r publishedRelease) Resolve(symbol string) []string {
	return lists.Map(slices.DeleteFunc(r.names.Resolve(symbol), flow.Symbol.IsModule), flow.Symbol.String)
}

func (r publishedRelease) Takes(symbol, argument string) bool {
	// A class's parameters are those of its __init__, which it may inherit.
	return slices.ContainsFunc(slices.Concat(r.Resolve(symbol), r.Resolve(symbol+".__init__")), func(name string) bool {
		d := r.Definitions[name]
		return d != nil && (slices.Contains(d.Parameters, argument) || d.Keywords && r.Has(argument))
	})
}

func (r publishedRelease) Has(word string) bool {
	for _, d := range r.Definitions {
		if d.Uses[word] || slices.Contains(d.Parameters, word) {
			return true
		}
	}
	return len(r.Called(word)) > 0
}

func (r publishedRelease) Source(definition string) (string, error) {
	d := r.Definitions[definition]
	if d == nil {
		return "", nil
	}
	text, err := textfile.Read(filepath.Join(r.root, filepath.FromSlash(d.File)), syntax.MaxSize)
	lines := strings.Split(string(text), "\n")
	first := min(max(d.First, 1), len(lines))
	return strings.Join(lines[first-1:min(max(d.Last, first), len(lines))], "\n"), err
}

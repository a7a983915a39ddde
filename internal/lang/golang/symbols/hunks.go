package symbols

import (
	"bytes"
	"cmp"
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"salve/internal/lang/golang/program"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// A change is a hunk, with the function that it starts in.
type change struct {
	reach.Hunk
	symbol string
}

// Hunks returns what a fix changed in Go files: first in the suspected functions,
// then in the others, and last outside any.
func (d *Deriver) Hunks(ctx context.Context, pkg vuln.Package, adv vuln.Advisory, suspected []string) ([]reach.Hunk, error) {
	fix, err := d.Derive(ctx, pkg, adv)
	if err != nil {
		return nil, err
	}
	from, to, _ := strings.Cut(fix.Releases[0], "..")
	p, err := releases{tool: d.tool, module: pkg.Name}.pair(ctx, from, to)
	if err != nil {
		return nil, err
	}
	byFolder, err := p.files()
	if err != nil {
		return nil, err
	}
	var changes []change
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		for _, name := range byFolder[folder] {
			if path.Ext(name) == ".go" {
				changes = append(changes, p.diffFile(from, to, name)...)
			}
		}
	}
	var changed []string
	for _, symbol := range fix.Changed {
		changed = append(changed, symbol.Name)
	}
	suspected = slices.Concat(suspected, fix.Commit, Named(adv, changed))
	rank := func(c change) int {
		isChanged := slices.Contains(changed, c.symbol)
		return slices.Index([]bool{isChanged && slices.Contains(suspected, c.symbol), isChanged, true}, true)
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(rank(a), rank(b)) })
	hunks := make([]reach.Hunk, len(changes))
	for i, c := range changes {
		hunks[i] = c.Hunk
	}
	return hunks, nil
}

func (p pair) diffFile(from, to, name string) []change {
	texts := p.read(name)
	if bytes.Equal(texts[0], texts[1]) || max(len(texts[0]), len(texts[1])) > reach.MaxDiffedBytes {
		return nil
	}
	before, after := string(texts[0]), string(texts[1])
	fset := token.NewFileSet()
	syntax, _ := parser.ParseFile(fset, name, before, parser.SkipObjectResolution) // a part is enough for labels
	var changes []change
	for text, hunk := range reach.Diff(name, from, to, before, after) {
		c := change{Hunk: text}
		line := hunk.FromLine + slices.IndexFunc(hunk.Lines, func(l udiff.Line) bool { return l.Kind != udiff.Equal })
		for _, decl := range syntax.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fset.PositionFor(fn.Pos(), false).Line <= line && line <= fset.PositionFor(fn.End(), false).Line {
				c.symbol = path.Join(p.module, path.Dir(name)) + "." + program.FuncName(fn)
				c.Label(c.symbol)
			}
		}
		changes = append(changes, c)
	}
	return changes
}

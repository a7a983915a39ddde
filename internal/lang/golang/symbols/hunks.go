package symbols

import (
	"bytes"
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
	"salve/internal/lists"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// Hunks returns what a fix changed in Go files, in the order of [reach.RankHunks].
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
	var changes []reach.Hunk
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		for _, name := range byFolder[folder] {
			if path.Ext(name) == ".go" {
				changes = append(changes, p.diffFile(from, to, name)...)
			}
		}
	}
	changed := fix.ChangedNames()
	// A suspected function that differs only in its comments is no part of the fix.
	suspected = lists.Common(slices.Concat(suspected, fix.Commit, Named(adv, changed)), changed)
	return reach.RankHunks(changes, suspected, changed), nil
}

func (p pair) diffFile(from, to, name string) []reach.Hunk {
	texts := p.read(name)
	if bytes.Equal(texts[0], texts[1]) || max(len(texts[0]), len(texts[1])) > reach.MaxDiffedBytes {
		return nil
	}
	before, after := string(texts[0]), string(texts[1])
	fset := token.NewFileSet()
	syntax, _ := parser.ParseFile(fset, name, before, parser.SkipObjectResolution) // a part is enough for labels
	var changes []reach.Hunk
	for c, hunk := range reach.Diff(name, from, to, before, after) {
		line := hunk.FromLine + slices.IndexFunc(hunk.Lines, func(l udiff.Line) bool { return l.Kind != udiff.Equal })
		for _, decl := range syntax.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fset.PositionFor(fn.Pos(), false).Line <= line && line <= fset.PositionFor(fn.End(), false).Line {
				c.Label(path.Join(p.module, path.Dir(name)) + "." + program.FuncName(fn))
			}
		}
		changes = append(changes, c)
	}
	return changes
}

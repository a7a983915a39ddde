package javascript

import (
	"path/filepath"
	"strconv"
	"strings"

	"salve/internal/lang/javascript/checkout"
	"salve/internal/lang/javascript/flow"
	"salve/internal/lang/javascript/program"
	"salve/internal/reach"
	"salve/internal/reach/codec"
)

// editable returns the project's code among a graph's inputs, by path. It leaves out what
// may be a build's settings, in which the distance between two lines counts.
func (sub *subproject) editable(inputs map[string]string) map[string]string {
	files := map[string]string{}
	for _, code := range sub.roots.Code {
		path := filepath.Join(sub.tree.Root, code.Path)
		if _, read := inputs[path]; read && code.Inline == "" && (code.Role == checkout.Production || code.Role == checkout.Test) {
			files[path] = code.Path
		}
	}
	return files
}

// Shape implements [reach.Movable].
func (sub *subproject) Shape(file string) (codec.Shape, bool) {
	text, err := program.File{Package: &program.Package{Root: sub.tree.Root}, Path: file}.Read()
	if err != nil {
		return codec.Shape{}, false
	}
	calls, data := sub.roots.Summaries.Of(file, text).Shape(), sub.roots.Summaries.WithData(file, text).Shape()
	return calls.Join(data), true
}

// Move implements [reach.Movable].
func (sub *subproject) Move(g *reach.Graph, moves reach.Moves) {
	for _, ix := range sub.table.Indexes {
		ix.Move(moves)
	}
	for _, checks := range sub.table.Checks {
		moves.Search(&reach.Search{Checks: checks})
	}
	files := map[string]string{}
	for file := range moves {
		files[program.ModuleName("", file)] = file
	}
	rename := func(symbol *string) {
		if module, rest, found := strings.Cut(*symbol, flow.AtLine); found && files[module] != "" {
			if line, err := strconv.ParseInt(strings.TrimSuffix(rest, ")"), 10, 32); err == nil {
				*symbol = flow.Anonymous(module, moves.Line(files[module], int32(line)))
			}
		}
	}
	for i := range g.Names {
		rename(&g.Names[i])
	}
	for _, pkg := range g.Packages {
		for i := range pkg.Steps {
			rename(&pkg.Steps[i].Symbol)
		}
		for i := 0; pkg.Gap != nil && i < len(pkg.Gap.Steps); i++ {
			rename(&pkg.Gap.Steps[i].Symbol)
		}
	}
}

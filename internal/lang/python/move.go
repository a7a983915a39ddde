package python

import (
	"path/filepath"

	"salve/internal/lang/python/program"
	"salve/internal/reach"
	"salve/internal/reach/codec"
)

// editable returns the project's files among a graph's inputs, by path.
func (u *unit) editable(inputs map[string]string) map[string]string {
	files := map[string]string{}
	for path := range inputs {
		if file, err := filepath.Rel(u.tree.Root, path); err == nil && u.tree.Has(filepath.ToSlash(file)) {
			files[path] = filepath.ToSlash(file)
		}
	}
	return files
}

// Shape implements [reach.Movable].
func (u *unit) Shape(file string) (codec.Shape, bool) {
	code := u.reader.Read(&program.Module{Owner: &program.Owner{Root: u.tree.Root}, File: file})
	if code.Summary == nil {
		return codec.Shape{}, false
	}
	return code.Summary.Shape(), true
}

// Move implements [reach.Movable].
func (u *unit) Move(_ *reach.Graph, moves reach.Moves) {
	for digest, search := range u.table.Noted {
		moves.Search(&search)
		u.table.Noted[digest] = search
	}
	for name, gap := range u.table.Native {
		moves.Gap(&gap)
		u.table.Native[name] = gap
	}
}

package symbols

import (
	"strings"

	"salve/internal/lists"
	"salve/internal/reach/fixdiff"
)

// patchedSymbols returns the symbols that a commit changes. Patches that fit neither
// release add nothing.
func (p pair) patchedSymbols(patches []fixdiff.Patch) []string {
	var names []string
	for _, patch := range patches {
		file := p.fileAt(patch.Path)
		if file == "" || roleOf(file) != rolePython {
			continue
		}
		before, beforeErr := read(p.before, file)
		after, afterErr := read(p.after, file)
		if beforeErr != nil || afterErr != nil {
			continue
		}
		compare := func(before, after []byte) ([]Symbol, error) { return compareModule(file, before, after) }
		for _, symbol := range patch.Symbols(before, after, compare) {
			names = append(names, symbol.Name)
		}
	}
	return lists.Set(names)
}

// fileAt maps a path in the repository, such as src/pkg/mod.py, to the releases'
// file, or to "".
func (p pair) fileAt(inRepository string) string {
	if isTestOrDoc(inRepository) {
		return ""
	}
	for file := inRepository; file != ""; _, file, _ = strings.Cut(file, "/") {
		if locate(p.before, file) != "" || locate(p.after, file) != "" {
			return file
		}
	}
	return ""
}

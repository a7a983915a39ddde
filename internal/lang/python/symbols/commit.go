package symbols

import (
	"strings"

	"salve/internal/reach/fixdiff"
)

// patchedSymbols returns the symbols that a commit changes. It applies each
// patch to the vulnerable release and undoes it in the fixed one, and believes
// the side that fits better. Patches that fit neither add nothing.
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
		done, doneFit := patch.Apply(string(before))
		undone, undoneFit := patch.Reverse().Apply(string(after))
		attempts := [][2][]byte{{before, []byte(done)}, {[]byte(undone), after}}
		if undoneFit > doneFit {
			attempts[0], attempts[1] = attempts[1], attempts[0]
		}
		for _, texts := range attempts {
			// Half of a patch can leave a file that does not parse.
			if symbols, err := compareModule(file, texts[0], texts[1]); err == nil {
				for _, symbol := range symbols {
					names = append(names, symbol.Name)
				}
				break
			}
		}
	}
	return union(names)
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

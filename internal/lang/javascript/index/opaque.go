package index

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/javascript/summary"
)

// An Opaque is a file that is minified, bundled or only outlined. Why says which, as a clause.
type Opaque struct{ File, Why string }

// fewMarks is the least number of names and strings by which a function can be told.
const fewMarks = 3

// Hiding returns why a symbol may run unseen, or "": a file whose functions cannot be told apart may hold a copy of it.
func (ix *Package) Hiding(symbol string) string {
	if len(ix.Opaque) == 0 {
		return ""
	}
	definitions := slices.DeleteFunc(ix.Resolve(symbol), func(d Definition) bool { return d.file == "" })
	for _, opaque := range ix.Opaque {
		if len(definitions) == 0 || slices.ContainsFunc(definitions, func(d Definition) bool { return ix.mayHold(opaque.File, d) }) {
			return opaque.Why
		}
	}
	return ""
}

// mayHold reports whether a file has half of the properties' names and strings that a definition has.
// A minifier renames variables, and keeps those.
func (ix *Package) mayHold(file string, d Definition) bool {
	read, text, marks := ix.summary(d.file), ix.text(file), map[string]bool{}
	for _, number := range d.functions {
		for _, op := range read.Functions[number].Ops {
			if (op.Kind == summary.Load || op.Kind == summary.Store || op.Kind == summary.Method) && op.Name.Exact && isMark(op.Name.Prefix) {
				marks[op.Name.Prefix] = true
			}
		}
		for _, literal := range read.Functions[number].Strings {
			if isMark(literal.Value) {
				marks[literal.Value] = true
			}
		}
	}
	found := 0
	for mark := range marks {
		if bytes.Contains(text, []byte(mark)) {
			found++
		}
	}
	return file == d.file || len(text) == 0 || len(marks) < fewMarks || 2*found >= len(marks)
}

// isMark leaves out what a minifier may spell in another way, such as an escape or a private name.
func isMark(text string) bool { return len(text) > 2 && text[0] != '_' && summary.IsWord(text) }

// Reads reports whether the package's running code may read one of its data files: it loads or names that, or its folder.
func (ix *Package) Reads(file string) bool {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	return slices.ContainsFunc(ix.Loaded, func(loaded string) bool {
		text := ix.text(loaded)
		return loaded == file || len(text) == 0 || bytes.Contains(text, []byte(stem)) || bytes.Contains(text, []byte("readdir")) ||
			path.Dir(file) != "." && bytes.Contains(text, []byte(path.Base(path.Dir(file))))
	})
}

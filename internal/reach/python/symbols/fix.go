// Package symbols derives a Python package's vulnerable symbols from its fix, by
// comparing the last vulnerable release with the first fixed one.
package symbols

import "salve/internal/reach/fixdiff"

// A Fix is what changed when a flaw was fixed. Its lists are sorted, and files
// are named by their slash-separated paths in the release.
type Fix struct {
	// Releases holds each pair compared, as "5.3..5.3.1".
	Releases []string `json:"releases"`
	// Changed is the whole difference in Python code.
	Changed []Symbol `json:"changed"`
	// Commit holds the symbols that the fix commits change, where one could be
	// fetched and placed. It can be incomplete, and can hold names that Changed
	// lacks when the advisory cites the wrong release or another branch's commit.
	Commit []string `json:"commit"`
	// Native holds changed native sources and bundled libraries, and
	// [NativeUnknown] if the sources could not be compared.
	Native []string `json:"native"`
	// Data holds the other changed files that the package may read or run.
	Data []string `json:"data"`
	// Unparsed holds changed Python files whose symbols are missing from Changed.
	Unparsed []string `json:"unparsed"`
}

// NativeUnknown stands in Fix.Native for sources that could not be compared.
const NativeUnknown = "native code that may have changed"

// A Symbol is named from its module down, as in
// "yaml.constructor.FullConstructor.find_python_name".
type Symbol = fixdiff.Symbol

type (
	// A Kind says what a symbol stands for.
	Kind = fixdiff.Kind
	// A Change says what the fixed release did to a symbol.
	Change = fixdiff.Change
)

// The kinds of symbol, and the changes.
const (
	Function = fixdiff.Function
	Value    = fixdiff.Value
	Class    = fixdiff.Class
	Module   = fixdiff.Module

	Modified = fixdiff.Modified
	Added    = fixdiff.Added
	Removed  = fixdiff.Removed
)

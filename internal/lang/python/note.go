package python

import (
	"fmt"
	"slices"

	"salve/internal/notes"
)

// checkNote is the [notes.Dialect.Check] for Python.
func checkNote(n notes.Note) error {
	if !notes.IsWord(n.Package, "-") {
		return fmt.Errorf("package %.60q is not a package name; give one name, with no version or extras", n.Package)
	}
	symbols := n.AllSymbols()
	for c := range notes.Walk(slices.Concat(n.Via, n.Needs)...) {
		// A whole package can be used.
		symbols = slices.Concat(symbols, c.Call, slices.DeleteFunc(slices.Clone(c.Uses), func(name string) bool { return notes.IsWord(name, "_") }))
	}
	for _, symbol := range symbols {
		if !notes.IsDotted(symbol) {
			return fmt.Errorf("symbol %.60q is not a dotted name; start with the module and leave out brackets, as in yaml.load", symbol)
		}
	}
	return n.CheckCondition()
}

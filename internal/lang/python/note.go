package python

import (
	"fmt"

	"salve/internal/notes"
)

// checkNote is the [notes.Dialect.Check] for Python.
func checkNote(n notes.Note) error {
	if !notes.IsWord(n.Package, "-") {
		return fmt.Errorf("package %.60q is not a package name; give one name, with no version or extras", n.Package)
	}
	for _, symbol := range n.AllSymbols() {
		if !notes.IsDotted(symbol) {
			return fmt.Errorf("symbol %.60q is not a dotted name; start with the module and leave out brackets, as in yaml.load", symbol)
		}
	}
	return n.CheckCondition()
}

package javascript

import (
	"errors"
	"fmt"
	"strings"

	"salve/internal/notes"
)

// checkNote is the [notes.Dialect.Check] for JavaScript, where a package's exports can
// stand alone, and arguments have no names.
func checkNote(n notes.Note) error {
	for _, symbol := range n.AllSymbols() {
		if rest, ok := strings.CutPrefix(symbol, n.Package); !ok || rest != "" && (!strings.ContainsAny(rest[:1], "./") || !notes.IsWord(rest, "_$#./-@")) {
			return fmt.Errorf("symbol %.60q is not a name in the package; leave out brackets, and write it like %[2]s.parse or %[2]s/lib/file.parse", symbol, n.Package)
		}
	}
	if len(n.Triggers)+len(n.Platform) > 0 {
		return errors.New(`"triggers" and "platform" are not read for npm; say it in "requires"`)
	}
	if len(n.Condition) > 0 && (len(n.DirectSymbols) == 0 || len(n.Symbols) > 0) {
		return errors.New(`for npm, "condition" is on calls of exports; list them in "direct_symbols", and leave "symbols" out`)
	}
	return n.CheckClauses(func(clause notes.Clause) error {
		if _, _, ok := clause.Position(); !ok || clause.From != notes.FromOutside {
			return errors.New(`for npm, give a position and an origin, as in {"argument": "1", "from": "outside"}`)
		}
		return nil
	})
}

package javascript

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"salve/internal/lang/javascript/usage"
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
	if len(n.Triggers) > 0 {
		return errors.New(`"triggers" is not read for npm; give the words to a "names" clause in "needs"`)
	}
	if len(n.Condition) > 0 && (len(n.DirectSymbols) == 0 || len(n.Symbols) > 0) {
		return errors.New(`for npm, "condition" is on calls of exports; list them in "direct_symbols", and leave "symbols" out`)
	}
	for c := range notes.Walk(slices.Concat(n.Via, n.Needs)...) {
		if err := checkClause(c); err != nil {
			return err
		}
	}
	return n.CheckClauses(checkArgument)
}

func checkClause(c notes.Clause) error {
	for _, symbol := range slices.Concat(c.Call, c.Uses) {
		if !usage.IsSymbol(symbol) {
			return fmt.Errorf("%.60q is no symbol of a clause; write it like qs.parse, ejs.compile() or express#redirect", symbol)
		}
	}
	if c.Release != "" && !usage.IsRange(c.Release) {
		return fmt.Errorf("%.60q is no range of versions; write it as in package.json, such as <13.1.1", c.Release)
	}
	for _, pattern := range slices.Concat(c.File, c.In) {
		if !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("%.60q is no pattern of files; write it like {,src/}pages/**", pattern)
		}
	}
	for _, tested := range append([]notes.Clause{c}, c.With...) {
		if tested.Argument != "" {
			if err := checkArgument(tested); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkArgument(c notes.Clause) error {
	if !usage.IsArgument(c.Argument) {
		return fmt.Errorf(`argument %.60q is not a position; for npm, write it like "1", "2+" or "2.algorithms"`, c.Argument)
	}
	return nil
}

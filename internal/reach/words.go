package reach

import (
	"fmt"
	"strings"

	"salve/internal/vuln"
)

// maxListed is the number of names that a justification spells out.
const maxListed = 3

// List returns "a", "a or b", or "a, b, c or 4 more".
func List(names []string) string {
	last := len(names) - 1
	switch {
	case last <= 0:
		return strings.Join(names, "")
	case last < maxListed:
		return strings.Join(names[:last], ", ") + " or " + names[last]
	default:
		return fmt.Sprintf("%s or %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
}

// First returns "a", or "a and 3 more", for a list that is not empty.
func First(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
}

// Place returns a step's file and line.
func Place(at vuln.Evidence) string { return fmt.Sprintf("%s:%d", at.File, at.Line) }

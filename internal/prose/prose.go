// Package prose puts numbers and lists into English sentences.
package prose

import (
	"fmt"
	"strings"
)

// Count returns n and the noun, with an s unless n is one.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Some is [AtMost] four.
func Some(names []string) string { return AtMost(4, names) }

// AtMost joins the names. If they are too many to be shown, it counts the last ones.
func AtMost(shown int, names []string) string {
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown-1], ", "), len(names)-shown+1)
	}
	return strings.Join(names, ", ")
}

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

// Some joins the first few names, and counts the others.
func Some(names []string) string {
	const shown = 4
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown-1], ", "), len(names)-shown+1)
	}
	return strings.Join(names, ", ")
}

// Package prose puts numbers, lists and long texts into English sentences.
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
		shown--
	}
	return First(shown, names, ", ")
}

// First joins the first few texts, and counts the others.
func First(shown int, texts []string, separator string) string {
	if len(texts) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(texts[:shown], separator), len(texts)-shown)
	}
	return strings.Join(texts, separator)
}

// Clip returns text, or if that is longer than limit bytes, its start and the mark.
func Clip(text string, limit int, mark string) string {
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + mark
	}
	return text
}

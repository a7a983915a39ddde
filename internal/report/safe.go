// Package report writes finished results, for people and for programs.
package report

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe returns text as one line that a terminal can only display. Line breaks
// and tabs become spaces. Whatever could move the cursor, or hide or reorder
// text, is spelled out as an escape such as \x1b.
func Safe(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isControl) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		switch {
		case r == '\n' || r == '\r' || r == '\t':
			safe.WriteByte(' ')
		case isControl(r):
			safe.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		default:
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// isControl reports whether r acts on the display instead of appearing on it.
// The two joiners are let through, since ordinary words need them.
func isControl(r rune) bool {
	if r < 0xA0 {
		return unicode.IsControl(r)
	}
	return r != '\u200C' && r != '\u200D' && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp)
}

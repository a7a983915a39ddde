package ecosystem

import (
	"regexp"
	"strings"
	"sync"
)

// pep440Prefix matches the longest start of a lower-case string that is a
// public PEP 440 version.
var pep440Prefix = sync.OnceValue(func() *regexp.Regexp {
	pattern := regexp.MustCompile(`^v?(\d+!)?\d+(\.\d+)*` +
		`([-_.]?(alpha|beta|preview|pre|rc|a|b|c)[-_.]?\d*)?` +
		`(-\d+|[-_.]?(post|rev|r)[-_.]?\d*)?` +
		`([-_.]?dev[-_.]?\d*)?`)
	pattern.Longest()
	return pattern
})

// asPEP440 returns the PEP 440 version nearest to text. What follows the valid
// start of a legacy version becomes its local part, so "2.0.0-final" sorts just
// above 2.0.0. Installers put such versions below all others, which would make
// a range that ends at one affect nothing.
func asPEP440(text string) (string, bool) {
	if isPlainRelease(text) {
		return text, true
	}
	text = strings.ToLower(text)
	public := pep440Prefix().FindString(text)
	if public == "" {
		return "", false
	}
	if rest := text[len(public):]; rest != "" && isLetter(rune(rest[0])) {
		// The match ended inside a word, as at the "r" of "1.0-release".
		public = pep440Prefix().FindString(strings.TrimRightFunc(public, isLetter))
	}
	local := strings.FieldsFunc(text[len(public):], func(r rune) bool { return !isLetter(r) && !isDigit(r) })
	if len(local) == 0 {
		return public, true
	}
	return public + "+" + strings.Join(local, "."), true
}

// isPlainRelease reports whether text is numbers joined by dots.
func isPlainRelease(text string) bool {
	previous := '.'
	for _, r := range text {
		if !isDigit(r) && (r != '.' || previous == '.') {
			return false
		}
		previous = r
	}
	return previous != '.'
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' }
func isDigit(r rune) bool  { return '0' <= r && r <= '9' }

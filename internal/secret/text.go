package secret

import (
	"iter"
	"regexp"
	"strings"
	"sync"
)

// pattern compiles an expression at its first use, as most runs mask nothing.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// occurrences yields the offsets of part, which is not empty, in text.
func occurrences(text, part string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; from += len(part) {
			i := strings.Index(text[from:], part)
			if from += i; i < 0 || !yield(from) {
				return
			}
		}
	}
}

// lastGroup returns the place of the last group that took part in a match.
func lastGroup(match []int, offset int) span {
	i := len(match) - 2
	for match[i] < 0 {
		i -= 2
	}
	return span{offset + match[i], offset + match[i+1]}
}

func isUpper(r rune) bool        { return 'A' <= r && r <= 'Z' }
func isLower(r rune) bool        { return 'a' <= r && r <= 'z' }
func isLetter(r rune) bool       { return isUpper(r) || isLower(r) }
func isDigit(r rune) bool        { return '0' <= r && r <= '9' }
func isAlphanumeric(r rune) bool { return isLetter(r) || isDigit(r) }

func isWord(text string) bool   { return strings.TrimFunc(text, isLetter) == "" }
func isNumber(text string) bool { return strings.TrimFunc(text, isDigit) == "" }

// lowerASCII leaves every byte at its offset, which [strings.ToLower] does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if isUpper(rune(c)) {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}

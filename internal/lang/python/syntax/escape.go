package syntax

import (
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/runenames"
)

// value decodes the text between a literal's quotes. An escape that is not
// valid stays as written, since Python 2 has fewer of them.
func (q quoting) value(text string) string {
	if q.has('r') || strings.IndexByte(text, '\\') < 0 {
		return text
	}
	out := make([]byte, 0, len(text))
	for {
		before, after, found := strings.Cut(text, `\`)
		out = append(out, before...)
		if !found {
			return string(out)
		}
		r, length := q.escape(after)
		switch {
		case length == 0:
			out = append(out, '\\')
		case after[0] == '\n':
		case q.has('b'):
			out = append(out, byte(r))
		default:
			out = utf8.AppendRune(out, r)
		}
		text = after[length:]
	}
}

// escape reads what follows a backslash. The length is 0 if it is no escape.
func (q quoting) escape(text string) (r rune, length int) {
	c := byteAt(text, 0)
	if i := strings.IndexByte("\n\\'\"abfnrtv", c); i >= 0 {
		return rune("\n\\'\"\a\b\f\n\r\t\v"[i]), 1
	}
	switch {
	case c-'0' < 8:
		for ; length < 3 && byteAt(text, length)-'0' < 8; length++ {
			r = r*8 + rune(text[length]-'0')
		}
		return r, length
	case c == 'x':
		return hexEscape(text, 2)
	case q.has('b'):
	case c == 'u':
		return hexEscape(text, 4)
	case c == 'U':
		return hexEscape(text, 8)
	case c == 'N':
		if n := characterNameLength(text[1:]); n > 0 {
			if r, ok := charactersByName()[strings.ToUpper(text[2:n])]; ok {
				return r, n + 1
			}
		}
	}
	return 0, 0
}

func hexEscape(text string, digits int) (r rune, length int) {
	if len(text) > digits {
		if code, err := strconv.ParseUint(text[1:1+digits], 16, 31); err == nil {
			return rune(code), 1 + digits
		}
	}
	return 0, 0
}

// characterNameLength measures the "{NAME}" that text starts with, or is 0.
func characterNameLength(text string) int {
	if byteAt(text, 0) != '{' {
		return 0
	}
	n := 1
	for c := byteAt(text, n); isLetter(c) || isDigit(c) || c == ' ' || c == '-'; c = byteAt(text, n) {
		n++
	}
	if byteAt(text, n) != '}' {
		return 0
	}
	return n + 1
}

var charactersByName = sync.OnceValue(func() map[string]rune {
	const lastNamed = 0x1FFFF // ideographs, tags and private use lie beyond
	names := make(map[string]rune, 1<<15)
	for r := range rune(lastNamed) {
		if name := runenames.Name(r); name != "" && name[0] != '<' {
			names[name] = r
		}
	}
	return names
})

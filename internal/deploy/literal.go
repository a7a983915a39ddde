package deploy

import (
	"iter"
	"strings"
)

// A literal is a string in source code of any language, a name for the running
// interpreter, or a line that is a comment.
type literal struct {
	start, end int
	// value is the text between its quotes.
	value     string
	isComment bool
}

// literals returns those of a text, in order. It reads each byte a few times at most.
func literals(text string) iter.Seq[literal] {
	return func(yield func(literal) bool) {
		s := literalScanner{text: text}
		for at := 0; at < len(text); at++ {
			if found, ok := s.literalAt(at); ok {
				if !yield(found) {
					return
				}
				at = found.end - 1
			}
		}
	}
}

type literalScanner struct {
	text string
	// unclosed holds, by quote, the offset up to which none opens a string that ends.
	unclosed [128]int
}

func (s *literalScanner) literalAt(at int) (literal, bool) {
	rest := s.text[at:]
	if at == 0 || s.text[at-1] == '\n' {
		if code := strings.TrimLeft(rest, " \t"); strings.HasPrefix(code, "#") || strings.HasPrefix(code, "//") {
			line, _, _ := strings.Cut(rest, "\n")
			return literal{start: at, end: at + len(line), isComment: true}, true
		}
	}
	switch rest[0] {
	case '`':
		return s.between(at, "`")
	case '"', '\'':
		if len(rest) > 2 && rest[1] == rest[0] && rest[2] == rest[0] {
			if found, ok := s.between(at, rest[:3]); ok {
				return found, true
			}
		}
		return s.quoted(at)
	case 's', 'p':
		for _, name := range []string{"sys.executable", "process.execPath"} {
			if strings.HasPrefix(rest, name) && !s.isWordAt(at-1) && !s.isWordAt(at+len(name)) {
				return literal{start: at, end: at + len(name), value: name}, true
			}
		}
	}
	return literal{}, false
}

// between reads a string that has no escapes, and may span lines.
func (s *literalScanner) between(at int, quotes string) (literal, bool) {
	value, _, closed := strings.Cut(s.text[at+len(quotes):], quotes)
	return literal{start: at, end: at + len(value) + 2*len(quotes), value: value}, closed
}

// quoted reads a string that ends on its line.
func (s *literalScanner) quoted(at int) (literal, bool) {
	quote, end := s.text[at], at+1
	if at < s.unclosed[quote] {
		return literal{}, false
	}
	for ; end < len(s.text) && s.text[end] != '\n'; end++ {
		switch s.text[end] {
		case quote:
			return literal{start: at, end: end + 1, value: s.text[at+1 : end]}, true
		case '\\':
			end++
		}
	}
	s.unclosed[quote] = end
	return literal{}, false
}

func (s *literalScanner) isWordAt(at int) bool {
	if at < 0 || at >= len(s.text) {
		return false
	}
	c := s.text[at]
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

package codebase

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// codeLines reports, for each line, whether it has a word outside comments.
// Docstrings and the inside of other long strings are text, and do not count.
func codeLines(file string, lines []string) []bool {
	lang := languageOf(file)
	if lang.kind == prose && strings.HasPrefix(lines[0], "#!") && !strings.Contains(file[strings.LastIndexByte(file, '/')+1:], ".") {
		lang = languageOf(".py") // a script's comments are Python's, or fewer
	}
	code := make([]bool, len(lines))
	if lang.kind == prose {
		return code
	}
	s := scanner{language: lang}
	for i, line := range lines {
		code[i] = s.hasCode(line)
	}
	return code
}

// A scanner carries the open span from one line to the next.
type scanner struct {
	language
	inside *span
}

func (s *scanner) hasCode(line string) (found bool) {
	for rest := line; rest != ""; {
		if s.inside != nil {
			rest = s.skip(rest)
			continue
		}
		starts := func(mark string) bool { return strings.HasPrefix(rest, mark) }
		if i := slices.IndexFunc(s.spans, func(sp span) bool { return starts(sp.open) }); i >= 0 {
			s.inside, rest = &s.spans[i], rest[len(s.spans[i].open):]
			continue
		}
		if slices.ContainsFunc(s.lineMarks, starts) {
			break
		}
		// A line of settings can be nothing but strings: "key": "value".
		found = found || s.kind == settings && starts(":")
		word := rest[:len(rest)-len(strings.TrimLeftFunc(rest, isWordPart))]
		rest = rest[max(len(word), 1):]
		isStringPrefix := len(word) <= 2 && strings.Trim(word, "rRbBuUfF") == "" && strings.IndexAny(rest, `"'`) == 0
		found = found || word != "" && !isStringPrefix
	}
	if s.inside != nil && !s.inside.multiline {
		s.inside = nil
	}
	return found
}

// skip returns what follows the open span on this line.
func (s *scanner) skip(rest string) string {
	for i := 0; i < len(rest); i++ {
		switch {
		case strings.HasPrefix(rest[i:], s.inside.close):
			rest, s.inside = rest[i+len(s.inside.close):], nil
			return rest
		case rest[i] == '\\' && !s.inside.comment:
			i++
		}
	}
	return ""
}

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// placeholder matches what a string may interpolate: {name}, ${name} and #{name}.
var placeholder = regexp.MustCompile(`\{([^{}"']+)\}`)

// bareLines returns lines without their comments. Each string becomes "", with any
// expressions that it may interpolate joined on by +.
func bareLines(file string, lines []string) []string {
	s := scanner{language: languageOf(file)}
	bare := make([]string, len(lines))
	for i, rest := range lines {
		var b strings.Builder
		for rest != "" {
			starts := func(mark string) bool { return strings.HasPrefix(rest, mark) }
			if open := s.inside; open != nil {
				after := s.skip(rest)
				if !open.comment {
					for _, match := range placeholder.FindAllStringSubmatch(rest[:len(rest)-len(after)], -1) {
						b.WriteString("+" + match[1])
					}
				}
				rest = after
			} else if at := slices.IndexFunc(s.spans, func(sp span) bool { return starts(sp.open) }); at >= 0 {
				if s.inside, rest = &s.spans[at], rest[len(s.spans[at].open):]; !s.inside.comment {
					b.WriteString(`""`)
				}
			} else if slices.ContainsFunc(s.lineMarks, starts) {
				break
			} else {
				b.WriteByte(rest[0])
				rest = rest[1:]
			}
		}
		if s.inside != nil && !s.inside.multiline {
			s.inside = nil
		}
		bare[i] = b.String()
	}
	return bare
}

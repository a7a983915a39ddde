package syntax

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// translate does what comes before tokens: it ends each line with \n, and replaces Unicode escapes.
// An escaped line end becomes \r, which ends a comment but is not counted as a line.
func translate(text string) string {
	text = strings.TrimSuffix(strings.TrimPrefix(text, "\ufeff"), "\x1a")
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	if !strings.Contains(text, `\u`) {
		return text
	}
	out := make([]byte, 0, len(text))
	for text != "" {
		r, size := unicodeEscape(text)
		switch {
		case strings.HasPrefix(text, `\\`):
			out, size = append(out, `\\`...), 2
		case size == 0:
			out, size = append(out, text[0]), 1
		case r == '\n':
			out = append(out, '\r')
		default:
			if low, more := unicodeEscape(text[size:]); utf16.DecodeRune(r, low) != utf8.RuneError {
				r, size = utf16.DecodeRune(r, low), size+more
			}
			out = utf8.AppendRune(out, r)
		}
		text = text[size:]
	}
	return string(out)
}

// unicodeEscape reads the escape that starts a text. The size is 0 if there is none.
func unicodeEscape(text string) (r rune, size int) {
	if !strings.HasPrefix(text, `\u`) {
		return 0, 0
	}
	digits := strings.TrimLeft(text[1:], "u")
	unit, err := strconv.ParseUint(digits[:min(4, len(digits))], 16, 16)
	if err != nil || len(digits) < 4 {
		return 0, 0
	}
	return rune(unit), len(text) - len(digits) + 4
}

// unquote returns the value of a string, a text block or a character.
func unquote(token string) string {
	if strings.HasPrefix(token, `"""`) {
		return unescape(stripIndent(token[3 : len(token)-3]))
	}
	return unescape(token[1 : len(token)-1])
}

// stripIndent takes away a text block's opening line, its common indentation and its trailing spaces.
func stripIndent(text string) string {
	const space = " \t\f"
	lines := strings.Split(strings.ReplaceAll(text, "\r", "\n"), "\n")[1:]
	indent := len(text)
	for i, line := range lines {
		if rest := strings.TrimLeft(line, space); rest != "" || i == len(lines)-1 {
			indent = min(indent, len(line)-len(rest))
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(line[min(indent, len(line)):], space)
	}
	return strings.Join(lines, "\n")
}

func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out []byte
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' || i+1 == len(text) {
			out = append(out, text[i])
			continue
		}
		i++
		switch c, named := text[i], strings.IndexByte("btnfrs", text[i]); {
		case named >= 0:
			out = append(out, "\b\t\n\f\r "[named])
		case isOctal(c):
			r := rune(c - '0')
			for digits := 1; digits < 3 && r < 0o40 && i+1 < len(text) && isOctal(text[i+1]); digits++ {
				i++
				r = r*8 + rune(text[i]-'0')
			}
			out = utf8.AppendRune(out, r)
		case c != '\n':
			out = append(out, c)
		}
	}
	return string(out)
}

func isOctal(c byte) bool { return '0' <= c && c <= '7' }

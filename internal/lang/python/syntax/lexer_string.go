package syntax

import "strings"

func isStringPrefix(word string) bool {
	if len(word) > 2 {
		return false
	}
	switch strings.ToLower(word) {
	case "r", "u", "b", "f", "t", "ur", "br", "rb", "fr", "rf", "tr", "rt":
		return true
	}
	return false
}

// A quoting is how a string literal opens.
type quoting struct {
	prefix, quote string
}

// quotingOf reads the start of a string literal.
func quotingOf(literal string) quoting {
	n := 0
	for isLetter(literal[n]) {
		n++
	}
	if q := literal[n]; byteAt(literal, n+1) == q && byteAt(literal, n+2) == q {
		return quoting{literal[:n], literal[n : n+3]}
	}
	return quoting{literal[:n], literal[n : n+1]}
}

// has reports whether the prefix holds a letter, in either case.
func (q quoting) has(letter byte) bool {
	return byteAt(q.prefix, 0)|0x20 == letter || byteAt(q.prefix, 1)|0x20 == letter
}

const unterminated = "the string is never closed"

func (l *lexer) stringLiteral() {
	q := quotingOf(l.src[l.pos:])
	if q.has('f') || q.has('t') {
		l.fstring(q)
		return
	}
	body := l.pos + len(q.prefix) + len(q.quote)
	end := body
	for {
		n := strings.Index(l.src[end:], q.quote)
		if n < 0 {
			fail(l.line, unterminated)
		}
		end += n
		if !escaped(l.src[body:end]) {
			break
		}
		end++
	}
	lines := strings.Count(l.src[body:end], "\n")
	if lines > 0 && len(q.quote) == 1 {
		for line := range strings.Lines(l.src[body:end]) {
			if text, ended := strings.CutSuffix(line, "\n"); ended && !escaped(text) {
				fail(l.line, unterminated)
			}
		}
	}
	l.emit(tString, end+len(q.quote)-l.pos)
	l.line += int32(lines)
}

// escaped reports whether a backslash escapes the byte that follows text.
func escaped(text string) bool {
	n := len(text)
	for n > 0 && text[n-1] == '\\' {
		n--
	}
	return (len(text)-n)%2 == 1
}

func (l *lexer) fstring(q quoting) {
	line := l.line
	l.emit(tFStringStart, len(q.prefix)+len(q.quote))
	for {
		l.fstringText(q, tFStringText)
		switch {
		case l.peek() == '{':
			l.field(q)
		case l.peek() == '}':
			fail(l.line, `a single "}" is not allowed in an f-string`)
		case strings.HasPrefix(l.src[l.pos:], q.quote):
			l.emit(tFStringEnd, len(q.quote))
			return
		default:
			fail(line, unterminated)
		}
	}
}

// fstringText reads literal text, up to a brace or the end of the string.
func (l *lexer) fstringText(q quoting, kind tokenKind) {
	rest := l.src[l.pos:]
	n := 0
scan:
	for ; n < len(rest); n++ {
		switch c, next := rest[n], byteAt(rest, n+1); c {
		case '{', '}':
			if next != c || kind == tFieldFormat {
				break scan
			}
			n++
		case '\\':
			if next == 'N' && !q.has('r') {
				n += 1 + characterNameLength(rest[n+2:])
			} else if next != '{' && next != '}' && next != 0 {
				n++
			}
		case '\n':
			if len(q.quote) == 1 && kind == tFStringText {
				break scan
			}
		case q.quote[0]:
			if strings.HasPrefix(rest[n:], q.quote) {
				break scan
			}
		}
	}
	if n > 0 {
		l.emit(kind, n)
		l.line += int32(strings.Count(rest[:n], "\n"))
	}
}

// field reads a replacement field, braces included.
func (l *lexer) field(q quoting) {
	line := l.line
	l.open(tFieldStart)
	depth := len(l.brackets)
	for l.skipSpace(); l.peek() != 0; l.skipSpace() {
		c := l.peek()
		if len(l.brackets) == depth && (c == '}' || c == ':' || c == '!' && byteAt(l.src, l.pos+1) != '=') {
			break
		}
		l.token()
	}
	if l.peek() == '!' && isLetter(byteAt(l.src, l.pos+1)) {
		l.emit(tFieldFormat, 2)
		l.skipSpace()
	}
	if l.peek() == ':' {
		for l.fstringText(q, tFieldFormat); l.peek() == '{'; l.fstringText(q, tFieldFormat) {
			l.field(q)
		}
	}
	if l.peek() != '}' {
		fail(line, `a field of the f-string lacks its "}"`)
	}
	l.close(tFieldStart, tFieldEnd)
}

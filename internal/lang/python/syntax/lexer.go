package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A lexer turns source into tokens. Like the parser, it panics with an *Error.
type lexer struct {
	src      string
	pos      int
	line     int32
	tokens   []token
	indents  []int
	brackets []token // those still open
}

func tokenize(src string, buffer []token) []token {
	l := lexer{src: src, line: 1, tokens: buffer, indents: []int{0}}
	for l.startLine() {
		for l.skipSpace(); l.peek() != '\n' && l.peek() != 0; l.skipSpace() {
			l.token()
		}
		if n := len(l.brackets); n > 0 {
			open := l.brackets[n-1]
			fail(open.line, "%q is never closed", src[open.start:open.end])
		}
		l.emit(tNewline, 0)
	}
	for range l.indents[1:] {
		l.emit(tDedent, 0)
	}
	// The parser looks up to two tokens ahead.
	for range 3 {
		l.emit(tEOF, 0)
	}
	return l.tokens
}

func fail(line int32, format string, args ...any) {
	panic(&Error{int(line), fmt.Sprintf(format, args...)})
}

func (l *lexer) peek() byte { return byteAt(l.src, l.pos) }

// emit makes a token of the next length bytes.
func (l *lexer) emit(kind tokenKind, length int) {
	l.tokens = append(l.tokens, token{kind, l.line, int32(l.pos), int32(l.pos + length)})
	l.pos += length
}

// startLine skips blank lines and reads the next one's indentation. It returns
// false at the end of the source.
func (l *lexer) startLine() bool {
	column, continuedAt := 0, 0
	for ; l.pos < len(l.src); l.pos++ {
		switch c := l.src[l.pos]; {
		case c == ' ':
			column++
		case c == '\t':
			column += 8 - column%8
		case c == '\f':
			column = 0
		case c == '\n':
			column, continuedAt = 0, 0
			l.line++
		case c == '#':
			l.skipComment()
			l.pos--
		case c == '\\' && byteAt(l.src, l.pos+1) == '\n':
			if continuedAt == 0 {
				continuedAt = column
			}
			l.pos++
			l.line++
		default:
			if continuedAt != 0 {
				column = continuedAt
			}
			l.indent(column)
			return true
		}
	}
	return false
}

func (l *lexer) indent(column int) {
	if column > l.indents[len(l.indents)-1] {
		l.indents = append(l.indents, column)
		l.emit(tIndent, 0)
	}
	for column < l.indents[len(l.indents)-1] {
		l.indents = l.indents[:len(l.indents)-1]
		l.emit(tDedent, 0)
	}
	if column != l.indents[len(l.indents)-1] {
		fail(l.line, "the indentation matches no outer block")
	}
}

func (l *lexer) skipComment() {
	if n := strings.IndexByte(l.src[l.pos:], '\n'); n >= 0 {
		l.pos += n
	} else {
		l.pos = len(l.src)
	}
}

// skipSpace moves to the next token or the end of the logical line.
func (l *lexer) skipSpace() {
	for {
		switch c := l.peek(); {
		case c == ' ' || c == '\t' || c == '\f':
			l.pos++
		case c == '#':
			l.skipComment()
		case c == '\n' && len(l.brackets) > 0:
			l.pos++
			l.line++
		case c == '\\' && byteAt(l.src, l.pos+1) == '\n':
			l.pos += 2
			l.line++
		default:
			return
		}
	}
}

func (l *lexer) token() {
	switch c := l.src[l.pos]; {
	case isLetter(c) || c >= utf8.RuneSelf:
		l.word()
	case isDigit(c) || c == '.' && isDigit(byteAt(l.src, l.pos+1)):
		l.emit(tNumber, numberLength(l.src[l.pos:]))
	case c == '"' || c == '\'':
		l.stringLiteral()
	case c == '(':
		l.open(tLParen)
	case c == '[':
		l.open(tLBracket)
	case c == '{':
		l.open(tLBrace)
	case c == ')':
		l.close(tLParen, tRParen)
	case c == ']':
		l.close(tLBracket, tRBracket)
	case c == '}':
		l.close(tLBrace, tRBrace)
	default:
		kind, length := operator(l.src[l.pos:])
		if length == 0 {
			fail(l.line, "unexpected character %q", c)
		}
		l.emit(kind, length)
	}
}

func (l *lexer) open(kind tokenKind) {
	if len(l.brackets) >= maxNesting {
		fail(l.line, tooDeep)
	}
	l.emit(kind, 1)
	l.brackets = append(l.brackets, l.tokens[len(l.tokens)-1])
}

func (l *lexer) close(opener, kind tokenKind) {
	n := len(l.brackets)
	if n == 0 || l.brackets[n-1].kind != opener {
		fail(l.line, "unmatched %q", l.src[l.pos:l.pos+1])
	}
	l.brackets = l.brackets[:n-1]
	l.emit(kind, 1)
}

// word reads a name, a keyword, or a string with a prefix.
func (l *lexer) word() {
	rest := l.src[l.pos:]
	n := 0
	for n < len(rest) && (isLetter(rest[n]) || isDigit(rest[n])) {
		n++
	}
	switch next := byteAt(rest, n); {
	case next >= utf8.RuneSelf:
		l.unicodeName()
	case (next == '"' || next == '\'') && isStringPrefix(rest[:n]):
		l.stringLiteral()
	default:
		l.emit(wordKind(rest[:n]), n)
	}
}

func (l *lexer) unicodeName() {
	rest := l.src[l.pos:]
	n := strings.IndexFunc(rest, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.Nl, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc,
			unicode.Other_ID_Start, unicode.Other_ID_Continue)
	})
	switch {
	case n == 0:
		r, _ := utf8.DecodeRuneInString(rest)
		fail(l.line, "unexpected character %q", r)
	case n < 0:
		n = len(rest)
	}
	l.emit(tUnicodeName, n)
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 || c == '_' }
func isDigit(c byte) bool  { return c-'0' < 10 }
func isHex(c byte) bool    { return isDigit(c) || (c|0x20)-'a' < 6 }

// numberLength measures the number that text starts with. A keyword may follow
// with no space, as in "1if x else 2".
func numberLength(text string) int {
	n := 0
	lower := func(i int) byte { return byteAt(text, i) | 0x20 }
	digits := func(valid func(byte) bool) {
		for valid(byteAt(text, n)) || byteAt(text, n) == '_' {
			n++
		}
	}
	switch base := lower(1); {
	case text[0] == '0' && base == 'x':
		n = 2
		digits(isHex)
	case text[0] == '0' && (base == 'o' || base == 'b') && lower(2) != 'r':
		n = 2
		digits(isDigit)
	default:
		digits(isDigit)
		if byteAt(text, n) == '.' {
			n++
			digits(isDigit)
		}
		exponent := n + 1
		if sign := byteAt(text, exponent); sign == '+' || sign == '-' {
			exponent++
		}
		if lower(n) == 'e' && isDigit(byteAt(text, exponent)) {
			n = exponent
			digits(isDigit)
		}
	}
	if lower(n) == 'j' || lower(n) == 'l' {
		n++
	}
	return n
}

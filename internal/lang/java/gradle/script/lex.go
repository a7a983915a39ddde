package script

import (
	"strings"

	"salve/internal/inventory/lockfile"
)

// maxDepth bounds the nesting of brackets, strings and expressions.
const maxDepth = 200

type tokenKind int

const (
	end tokenKind = iota
	word
	number
	quoted
	symbol
	lineBreak
	group
)

// A token that is a group has its opening bracket as text, and holds what is inside.
// A quoted one holds its parts: quoted for characters, and a group for an expression.
type token struct {
	kind              tokenKind
	text              string
	inside            []token
	line, start, stop int
	// spaced is set if white space comes before it.
	spaced bool
}

func (t token) is(text string) bool { return t.kind != quoted && t.text == text }

type lexer struct {
	text     string
	kotlin   bool
	at, line int
	depth    int
	err      error
}

var (
	closers = map[byte]byte{'(': ')', '[': ']', '{': '}'}
	symbols = strings.Fields("=== !== ==~ ?. *. ?: -> == != <= >= && || += -= =~ !! :: << ..")
)

func isWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c)
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func (l *lexer) fail(line int, what string) {
	if l.err == nil {
		l.err = lockfile.Malformed(line, "not a valid Gradle script: %s", what)
	}
	l.at = len(l.text)
}

func (l *lexer) has(prefix string) bool { return strings.HasPrefix(l.text[l.at:], prefix) }

func (l *lexer) skip(n int) {
	n = min(n, len(l.text)-l.at)
	l.line += strings.Count(l.text[l.at:l.at+n], "\n")
	l.at += n
}

// tokens reads up to and past the closing bracket, or with 0 to the end of the text.
func (l *lexer) tokens(closer byte) []token {
	opened := l.line
	if l.depth++; l.depth > maxDepth {
		l.fail(opened, "it nests too deeply")
	}
	defer func() { l.depth-- }()
	var list []token
	for {
		before := l.at
		l.skipSpace()
		if l.at == len(l.text) {
			if closer != 0 {
				l.fail(opened, "a bracket is not closed")
			}
			return list
		}
		if closer != 0 && l.text[l.at] == closer {
			l.at++
			return list
		}
		t := token{line: l.line, start: l.at, spaced: l.at > before}
		l.read(&t, len(list) == 0 || list[len(list)-1].kind == symbol)
		t.stop = l.at
		list = append(list, t)
	}
}

func (l *lexer) skipSpace() {
	for l.at < len(l.text) {
		switch {
		case strings.IndexByte(" \t\r\f", l.text[l.at]) >= 0:
			l.at++
		case l.has("\uFEFF"), l.has("\\\r\n"):
			l.skip(3)
		case l.has("\\\n"):
			l.skip(2)
		case l.has("//"), l.at == 0 && l.has("#!"):
			comment, _, _ := strings.Cut(l.text[l.at:], "\n")
			l.at += len(comment)
		case l.has("/*"):
			l.skipComment()
		default:
			return
		}
	}
}

// skipComment passes a block comment. Kotlin's nest, and Groovy's do not.
func (l *lexer) skipComment() {
	opened := l.line
	l.at += 2
	for open := 1; open > 0; {
		switch {
		case l.at == len(l.text):
			l.fail(opened, "a comment is not closed")
			return
		case l.has("*/"):
			open, l.at = open-1, l.at+2
		case l.kotlin && l.has("/*"):
			open, l.at = open+1, l.at+2
		default:
			l.skip(1)
		}
	}
}

// read takes one token. Where a value may start, Groovy's slash opens a string.
func (l *lexer) read(t *token, valueMayStart bool) {
	c := l.text[l.at]
	switch {
	case c == '\n' || c == ';':
		t.kind = lineBreak
		l.skip(1)
	case closers[c] != 0:
		l.at++
		t.kind, t.text, t.inside = group, string(c), l.tokens(closers[c])
	case c == ')' || c == ']' || c == '}':
		l.fail(l.line, "a bracket closes that was not opened")
	case l.has(`"""`), !l.kotlin && l.has("'''"):
		l.readString(t, l.text[l.at:l.at+3], l.text[l.at:l.at+3])
	case !l.kotlin && l.has("$/"):
		l.readString(t, "$/", "/$")
	case c == '"', c == '\'', c == '/' && !l.kotlin && valueMayStart:
		l.readString(t, string(c), string(c))
	case c == '`':
		l.readString(t, "`", "`")
		if len(t.inside) > 0 {
			t.kind, t.text, t.inside = word, t.inside[0].text, nil
		}
	case isWordByte(c):
		for l.at < len(l.text) && (isWordByte(l.text[l.at]) || isDigit(c) && l.has(".") && l.at+1 < len(l.text) && isDigit(l.text[l.at+1])) {
			l.at++
		}
		if t.kind, t.text = word, l.text[t.start:l.at]; isDigit(c) {
			t.kind = number
		}
	default:
		t.kind, t.text = symbol, string(c)
		for _, s := range symbols {
			if l.has(s) {
				t.text = s
				break
			}
		}
		l.at += len(t.text)
	}
}

func (l *lexer) readString(t *token, opener, closer string) {
	t.kind = quoted
	l.at += len(opener)
	expands, escapes := opener[0] == '"', opener != "$/" && (!l.kotlin || len(opener) == 1)
	var run []byte
	flush := func() {
		if len(run) > 0 {
			t.inside, run = append(t.inside, token{kind: quoted, text: string(run), line: l.line}), nil
		}
	}
	for !l.has(closer) || l.kotlin && l.has(`""""`) && len(closer) == 3 {
		switch {
		case l.at == len(l.text), l.has("\n") && len(closer) == 1 && closer != "/":
			l.fail(t.line, "a string is not closed")
			return
		case escapes && l.has(`\`) && l.at+1 < len(l.text):
			run = append(run, l.text[l.at+1])
			l.skip(2)
		case expands && l.has("${"):
			flush()
			l.at += 2
			t.inside = append(t.inside, token{kind: group, line: l.line, inside: l.tokens('}')})
		case expands && l.has("$") && l.startsName(l.at+1):
			flush()
			t.inside = append(t.inside, token{kind: group, line: l.line, inside: l.readPath()})
		default:
			run = append(run, l.text[l.at])
			l.skip(1)
		}
	}
	flush()
	l.at += len(closer)
}

func (l *lexer) startsName(at int) bool {
	return at < len(l.text) && isWordByte(l.text[at]) && !isDigit(l.text[at])
}

// readPath takes "$name" in a string, which in Groovy goes on as "$name.member".
func (l *lexer) readPath() (path []token) {
	for {
		l.at++
		start := l.at
		for l.at < len(l.text) && isWordByte(l.text[l.at]) {
			l.at++
		}
		path = append(path, token{kind: word, text: l.text[start:l.at], line: l.line})
		if l.kotlin || !l.has(".") || !l.startsName(l.at+1) {
			return path
		}
		path = append(path, token{kind: symbol, text: ".", line: l.line})
	}
}

package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	end tokenKind = iota
	identifier
	keyword
	primitive
	operator
	number
	quoted
)

// A token keeps its text as written, so that no literal looks like a keyword or an operator.
type token struct {
	text string
	line int32
	// closer is the index of the bracket that closes this one.
	closer int32
	kind   tokenKind
	// joined says that the next token follows with no space. Each ">" is a token of its own,
	// because only the parser can tell a shift from the ends of type arguments.
	joined bool
}

func kindOfWord(word string) tokenKind {
	switch word {
	case "boolean", "byte", "char", "short", "int", "long", "float", "double", "void":
		return primitive
	case "abstract", "assert", "break", "case", "catch", "class", "const", "continue", "default", "do", "else", "enum",
		"extends", "false", "final", "finally", "for", "goto", "if", "implements", "import", "instanceof", "interface",
		"native", "new", "null", "package", "private", "protected", "public", "return", "static", "strictfp", "super",
		"switch", "synchronized", "this", "throw", "throws", "transient", "true", "try", "volatile", "while":
		return keyword
	}
	return identifier
}

// scan appends the tokens of a translated text, and an end. Their brackets are balanced.
func scan(tokens []token, text string) []token {
	var open []int
	line := int32(1)
	for text != "" {
		var size int
		kind := operator
		switch c := text[0]; {
		case c == '\n':
			line++
			fallthrough
		case c == ' ' || c == '\t' || c == '\r' || c == '\f':
			text = text[1:]
			continue
		case c == '/' && strings.HasPrefix(text, "//"):
			if size = strings.IndexAny(text, "\n\r"); size < 0 {
				size = len(text)
			}
			text = text[size:]
			continue
		case c == '/' && strings.HasPrefix(text, "/*"):
			comment, rest, closed := strings.Cut(text[2:], "*/")
			if !closed {
				fail(line, "a comment is not closed")
			}
			line, text = line+int32(strings.Count(comment, "\n")), rest
			continue
		case c == '"' || c == '\'':
			kind, size = quoted, quotedSize(text, line)
		case isDigit(c) || c == '.' && len(text) > 1 && isDigit(text[1]):
			kind, size = number, numberSize(text)
		case isLetter(c) || c >= utf8.RuneSelf:
			size = wordSize(text)
			kind = kindOfWord(text[:size])
		default:
			size = operatorSize(text)
		}
		if size == 0 {
			fail(line, "unexpected character %q", text[:1])
		}
		t := token{text: text[:size], line: line, kind: kind}
		text = text[size:]
		switch t.text[0] {
		case '"':
			line += int32(strings.Count(t.text, "\n"))
		case '>':
			t.joined = text != "" && (text[0] == '>' || text[0] == '=')
		case '(', '[', '{':
			open = append(open, len(tokens))
		case ')', ']', '}':
			if len(open) == 0 || tokens[open[len(open)-1]].text[0] != "([{"[strings.Index(")]}", t.text)] {
				fail(line, "unexpected %q", t.text)
			}
			tokens[open[len(open)-1]].closer, open = int32(len(tokens)), open[:len(open)-1]
		}
		if kind == identifier {
			t.text = withoutIgnorable(t.text)
		}
		tokens = append(tokens, t)
	}
	if len(open) > 0 {
		last := tokens[open[len(open)-1]]
		fail(last.line, "%q is not closed", last.text)
	}
	return append(tokens, token{line: line})
}

// IsName reports whether a text is one identifier.
func IsName(text string) bool {
	return text != "" && !isDigit(text[0]) && wordSize(text) == len(text) && kindOfWord(text) == identifier && withoutIgnorable(text) == text
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$' }

// isIgnorable reports whether a character may stand in an identifier without being part of its name.
func isIgnorable(r rune) bool {
	return r <= 8 || 0xe <= r && r <= 0x1b || 0x7f <= r && (r <= 0x9f || unicode.Is(unicode.Cf, r))
}

func withoutIgnorable(word string) string {
	for _, r := range word {
		if isIgnorable(r) {
			return strings.Join(strings.FieldsFunc(word, isIgnorable), "")
		}
	}
	return word
}

// wordSize takes bytes that are not UTF-8 for the letters of some other encoding.
func wordSize(text string) int {
	for i, r := range text {
		switch {
		case r < utf8.RuneSelf && (isLetter(byte(r)) || isDigit(byte(r))):
		case i > 0 && isIgnorable(r):
		case r >= utf8.RuneSelf && (r == utf8.RuneError || unicode.In(r, unicode.L, unicode.N, unicode.M, unicode.Sc, unicode.Pc)):
		default:
			return i
		}
	}
	return len(text)
}

func numberSize(text string) int {
	exponent := byte('e')
	if len(text) > 1 && text[1]|0x20 == 'x' {
		exponent = 'p'
	}
	for i := 1; i < len(text); i++ {
		if c := text[i]; !isDigit(c) && !isLetter(c) && c != '.' && (c != '+' && c != '-' || text[i-1]|0x20 != exponent) {
			return i
		}
	}
	return len(text)
}

func quotedSize(text string, line int32) int {
	quote := text[:1]
	if strings.HasPrefix(text, `"""`) {
		quote = text[:3]
	}
	for i := len(quote); i < len(text) && (text[i] != '\n' || len(quote) == 3); i++ {
		if text[i] == '\\' {
			i++
		} else if text[i] == quote[0] && strings.HasPrefix(text[i:], quote) {
			return i + len(quote)
		}
	}
	fail(line, "a literal is not closed")
	return 0
}

func operatorSize(text string) int {
	if strings.HasPrefix(text, "...") || strings.HasPrefix(text, "<<=") {
		return 3
	}
	switch text[:min(2, len(text))] {
	case "::", "->", "==", "<=", "!=", "&&", "||", "++", "--", "<<", "+=", "-=", "*=", "/=", "&=", "|=", "^=", "%=":
		return 2
	}
	if strings.IndexByte("(){}[];,.@=><!~?:+-*/&|^%", text[0]) >= 0 {
		return 1
	}
	return 0
}

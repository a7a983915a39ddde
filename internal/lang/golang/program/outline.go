package program

import (
	"bytes"
	"go/token"
	"strings"
)

// An outliner splits a file into its top-level declarations without parsing them. Most
// of a dependency is never named, and this is some ten times as fast as the parser. It
// knows only Go's comments, literals, brackets and rule for semicolons.
type outliner struct {
	file *File
	text []byte
	// The current token is text[start:end]. Its kind is its first byte, or one of those below.
	// A bracket and all that it holds are one token.
	kind       byte
	start, end int
	// endsLine is set if a line break after the current token is a semicolon.
	endsLine bool
	// depth counts the brackets around the text.
	depth  int
	pieces []Piece
	failed bool
}

const (
	endOfText = 0
	word      = 'a' // a name, a keyword or a number
)

// outline returns the declarations from an offset on, and whether that is all that is there.
func outline(file *File, text []byte, from int) ([]Piece, bool) {
	o := &outliner{file: file, text: text, end: from}
	for o.next(); o.kind != endOfText && !o.failed; o.next() {
		if o.kind == ';' {
			continue
		}
		switch start, keyword := o.start, token.Lookup(o.spelling()); keyword {
		case token.FUNC:
			o.function()
		case token.CONST, token.VAR, token.TYPE:
			if o.next(); o.kind == '(' {
				o.group(keyword, start)
			} else {
				o.spec(keyword).start = int32(start)
			}
		default:
			o.failed = true
		}
	}
	return o.pieces, !o.failed
}

func (o *outliner) spelling() string { return string(o.text[o.start:o.end]) }

func (o *outliner) atEnd() bool { return o.kind == ';' || o.kind == endOfText }

func (o *outliner) function() {
	piece := Piece{File: o.file, Keyword: token.FUNC, start: int32(o.start)}
	name := ""
	if o.next(); o.kind == '(' {
		// The receiver's type is the last name before any type parameters.
		receiver := o.inside()
		for receiver.next(); receiver.kind != endOfText && receiver.kind != '['; receiver.next() {
			if receiver.kind == word {
				name = receiver.spelling() + "."
			} else if receiver.kind == '(' && receiver.depth < deepestBracket {
				receiver = receiver.inside()
			}
		}
		o.next()
	}
	o.failed = o.failed || o.kind != word
	piece.Name = name + o.spelling()
	for isType := false; !o.atEnd(); o.next() {
		if o.kind != '{' || isType {
			piece.body = int32(o.end)
		}
		piece.end, isType = int32(o.end), o.kind == word && (o.spelling() == "struct" || o.spelling() == "interface")
	}
	o.pieces = append(o.pieces, piece)
}

// inside returns an outliner for what the current bracket holds.
func (o *outliner) inside() *outliner {
	return &outliner{file: o.file, text: o.text[:max(o.end-1, o.start+1)], end: o.start + 1, depth: o.depth + 1}
}

// group adds each line of a group, but keeps together constants that depend on their place.
func (o *outliner) group(keyword token.Token, start int) {
	lines, together := o.inside(), keyword == token.CONST && bytes.Contains(o.text[o.start:o.end], []byte("iota"))
	whole := Piece{File: o.file, Keyword: keyword, start: int32(start), end: int32(o.end)}
	for lines.next(); lines.kind != endOfText && !lines.failed; lines.next() {
		if lines.kind != ';' {
			line := lines.spec(keyword)
			line.inGroup, together = true, together || keyword == token.CONST && !line.Assigns
		}
	}
	if o.failed = o.failed || lines.failed; !together {
		o.pieces = append(o.pieces, lines.pieces...)
		return
	}
	var names []string
	for _, line := range lines.pieces {
		names = append(names, line.Name)
	}
	if whole.Name = strings.Join(names, ","); len(names) > 0 {
		o.pieces = append(o.pieces, whole)
	}
}

func (o *outliner) spec(keyword token.Token) *Piece {
	piece := Piece{File: o.file, Keyword: keyword, start: int32(o.start)}
	for {
		o.failed = o.failed || o.kind != word
		piece.Name, piece.end = piece.Name+o.spelling(), int32(o.end)
		if o.next(); o.kind != ',' {
			break
		}
		piece.Name += ","
		o.next()
	}
	for ; !o.atEnd(); o.next() {
		piece.end, piece.Assigns = int32(o.end), piece.Assigns || o.kind == '='
	}
	o.pieces = append(o.pieces, piece)
	return &o.pieces[len(o.pieces)-1]
}

func (o *outliner) next() {
	at := o.end
	for ; at < len(o.text); at++ {
		c := o.text[at]
		if c == ' ' || c == '\t' || c == '\r' {
			continue
		}
		breaks := c == '\n'
		if !breaks {
			end := o.pastComment(at)
			if end == at {
				break
			}
			breaks, at = bytes.IndexByte(o.text[at:end], '\n') >= 0, end-1
		}
		if breaks && o.endsLine {
			o.kind, o.start, o.end, o.endsLine = ';', at, at+1, false
			return
		}
	}
	if o.start, o.end = at, at; at == len(o.text) {
		o.kind = endOfText
		return
	}
	switch o.kind, o.endsLine = o.text[at], true; {
	case isWordByte(o.kind):
		for isNumber := o.kind <= '9'; at < len(o.text) && (isWordByte(o.text[at]) || isNumber && o.text[at] == '.'); {
			at++
		}
		switch o.kind, o.end = word, at; string(o.text[o.start:at]) {
		case "chan", "const", "func", "interface", "map", "struct", "type", "var":
			o.endsLine = false
		}
	case o.kind == '(' || o.kind == '[' || o.kind == '{':
		o.end = o.pastBracket(at)
	case o.kind == '"' || o.kind == '\'' || o.kind == '`':
		o.end = o.pastLiteral(at)
	default:
		o.end, o.endsLine, o.failed = at+1, false, o.failed || o.kind == endOfText
	}
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c >= 0x80
}

func (o *outliner) pastBracket(at int) int {
	for depth := 0; at < len(o.text); at++ {
		switch o.text[at] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth--; depth == 0 {
				return at + 1
			}
		case '"', '\'', '`':
			at = o.pastLiteral(at) - 1
		case '/':
			at = max(at, o.pastComment(at)-1)
		}
	}
	o.failed = true
	return len(o.text)
}

func (o *outliner) pastLiteral(at int) int {
	quote := o.text[at]
	for at++; at < len(o.text); at++ {
		if c := o.text[at]; c == quote {
			return at + 1
		} else if c == '\\' && quote != '`' {
			at++
		}
	}
	o.failed = true
	return len(o.text)
}

// pastComment returns the end of the comment at an offset, or that offset if none starts there.
func (o *outliner) pastComment(at int) int {
	if o.text[at] != '/' || at+1 == len(o.text) {
		return at
	}
	closer := "\n"
	if c := o.text[at+1]; c == '*' {
		closer = "*/"
	} else if c != '/' {
		return at
	}
	length := bytes.Index(o.text[at+2:], []byte(closer))
	if length < 0 {
		o.failed = o.failed || closer != "\n"
		return len(o.text)
	}
	return at + 2 + length + len(closer)
}

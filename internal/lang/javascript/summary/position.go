package summary

import (
	"bytes"
	"encoding/json"
	"reflect"
	"regexp"
	"sort"
	"strings"
)

// maxSeek bounds the search for an identifier, so that a miss costs little.
const maxSeek = 400

// positions tells where in the text a walk of its tree has got to. The tree holds
// no places, but its literals are slices of the text, and between two of them
// there are only keywords, punctuation, comments and variables.
type positions struct {
	text   []byte
	base   uintptr
	starts []int
	// first is the place of the first token.
	cursor, first int
	// origins maps each line of compiled text to its source. It is nil for the source itself.
	origins [][]segment
}

// A segment is compiled text from a column on.
type segment struct{ column, line int }

func newPositions(text []byte) *positions {
	p := &positions{text: text, base: reflect.ValueOf(text).Pointer(), starts: []int{0}}
	for i, c := range text {
		if c == '\n' {
			p.starts = append(p.starts, i+1)
		}
	}
	return p
}

// pass moves beyond a literal.
func (p *positions) pass(literal []byte) {
	if at := reflect.ValueOf(literal).Pointer() - p.base; len(literal) > 0 && at < uintptr(len(p.text)) {
		p.cursor = int(at) + len(literal)
	}
}

// seek moves beyond the next use of a word, if it comes before the next string.
func (p *positions) seek(word []byte) {
	for at, budget := p.cursor, maxSeek; at < len(p.text) && budget > 0; {
		rest, length := p.text[at:], 1
		switch c := rest[0]; {
		case c == ' ' || c == '\t' || c == '\n':
		case bytes.HasPrefix(rest, []byte("//")):
			length = max(bytes.IndexByte(rest, '\n'), 2)
		case bytes.HasPrefix(rest, []byte("/*")):
			length = max(bytes.Index(rest, []byte("*/")), 0) + 2
		case isWordByte(c):
			for length < len(rest) && isWordByte(rest[length]) {
				length++
			}
			if bytes.Equal(rest[:length], word) {
				p.cursor = at + length
				return
			}
			budget--
		case c == '"' || c == '\'' || c == '`':
			return
		default:
			budget--
		}
		at += length
	}
}

// skipComments moves to the first token, so that a comment above it takes no step's line.
func (p *positions) skipComments() {
	p.cursor = len(leadingComments.Find(p.text))
	p.first = p.cursor
}

var leadingComments = regexp.MustCompile(`^(?:\s|//.*|/\*(?s:.*?)\*/)*`)

func (p *positions) line() int32 { return p.lineAt(max(p.cursor-1, p.first)) }

func (p *positions) lineAt(offset int) int32 {
	line := sort.SearchInts(p.starts, offset+1) - 1
	if p.origins == nil {
		return int32(line + 1)
	}
	if line >= len(p.origins) || len(p.origins[line]) == 0 {
		return 1
	}
	segments := p.origins[line]
	at := sort.Search(len(segments), func(i int) bool { return segments[i].column > offset-p.starts[line] })
	return int32(segments[max(at-1, 0)].line + 1)
}

func readSourceMap(data []byte) [][]segment {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	var sourceMap struct{ Mappings string }
	_ = json.Unmarshal(data, &sourceMap) // without it, every line is the first
	lines, sourceLine := [][]segment{}, 0
	for group := range strings.SplitSeq(sourceMap.Mappings, ";") {
		var segments []segment
		column := 0
		for encoded := range strings.SplitSeq(group, ",") {
			var fields []int
			value, shift := 0, 0
			for _, c := range []byte(encoded) {
				digit := strings.IndexByte(digits, c)
				if value, shift = value|digit&31<<shift, shift+5; digit&32 == 0 {
					fields, value, shift = append(fields, value>>1*(1-value&1*2)), 0, 0
				}
			}
			if len(fields) > 0 {
				column += fields[0]
			}
			if len(fields) > 2 {
				sourceLine += fields[2]
				segments = append(segments, segment{column, sourceLine})
			}
		}
		lines = append(lines, segments)
	}
	return lines
}

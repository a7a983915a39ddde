package build

import (
	"slices"
	"strings"

	"salve/internal/vuln"
)

// A Text is a string that remembers where its characters are written.
type Text []Piece

// A Piece is a run of characters from one line. It has no File if salve supplied it.
type Piece struct {
	Text string
	vuln.Location
	// Whole is the literal that Text is cut from, and Offset its place in that.
	Whole  string
	Offset int
	// isDefault is set if the environment may give another text in its place.
	isDefault bool
}

// Plain returns a Text that is written nowhere.
func Plain(text string) Text { return written(text, vuln.Location{}) }

func written(text string, at vuln.Location) Text {
	return Text{{Text: text, Whole: text, Location: at}}
}

func (t Text) String() string {
	var all strings.Builder
	for _, piece := range t {
		all.WriteString(piece.Text)
	}
	return all.String()
}

// Origin returns the one place that holds all of the text, if there is one.
func (t Text) Origin() (Piece, bool) {
	if len(t) != 1 {
		return Piece{}, false
	}
	return t[0], t[0].File != ""
}

// asDefault returns a known string as the default for an [outside] value, and any other value as unknown.
func asDefault(v value) value {
	text, ok := settle(v).(Text)
	if !ok {
		return nil
	}
	text = slices.Clone(text)
	for i := range text {
		text[i].isDefault = true
	}
	return text
}

// slice cuts by the offsets of [Text.String].
func (t Text) slice(from, to int) Text {
	part := Text{}
	for _, piece := range t {
		size := len(piece.Text)
		if start, end := max(from, 0), min(to, size); start < end {
			piece.Text, piece.Offset = piece.Text[start:end], piece.Offset+start
			part = append(part, piece)
		}
		from, to = from-size, to-size
	}
	return part
}

func (t Text) split(separator string) (parts []Text) {
	at := 0
	for part := range strings.SplitSeq(t.String(), separator) {
		parts, at = append(parts, t.slice(at, at+len(part))), at+len(part)+len(separator)
	}
	return parts
}

package toolbox

import (
	"fmt"
	"strings"

	"salve/internal/triage/codebase"
)

const (
	maxLineBytes = 200
	// closingBytes is kept free for the remark that says what was left out.
	closingBytes = 200
	// wholeBytes is the least room for a function or a path.
	wholeBytes = 16000
)

// A result is a tool's text, which grows by whole lines until its room is used.
type result struct {
	text  strings.Builder
	room  int
	lines []Line
	// search is set by a search.
	search *Search
}

// widen makes room for something that is of little use in part, such as a function.
func (r *result) widen() { r.room = max(r.room, wholeBytes) }

// add writes a line, and reports whether it fitted.
func (r *result) add(format string, args ...any) bool {
	line := fmt.Sprintf(format, args...)
	if len(line) >= r.left() {
		return false
	}
	r.text.WriteString(line + "\n")
	return true
}

func (r *result) left() int { return r.room - closingBytes - r.text.Len() }

// prose writes as much of a text as fits in a share of the room that is left.
func (r *result) prose(text string, share float64) {
	if text = Shorten(text, int(float64(r.left()-1)*share)); text != "" {
		r.add("%s", text)
	}
}

// code writes a line of a file after lead, and notes it as shown.
func (r *result) code(lead string, file *codebase.File, number int, text string) bool {
	if !r.add("%s%s", lead, cut(text, maxLineBytes)) {
		return false
	}
	r.lines = append(r.lines, Line{file.Path, number})
	return true
}

// close writes a last remark, which always fits.
func (r *result) close(format string, args ...any) {
	r.text.WriteString(cut(fmt.Sprintf(format, args...), closingBytes))
}

// Shorten returns text as one line of at most limit bytes.
func Shorten(text string, limit int) string {
	return cut(strings.Join(strings.Fields(text), " "), limit)
}

func cut(text string, limit int) string {
	const mark = "…"
	switch {
	case len(text) <= limit:
		return text
	case limit < len(mark):
		return ""
	}
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}

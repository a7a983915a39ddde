package lockfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
)

// DecodeJSON unmarshals text into value, and returns the lines of its keys and
// items. Its errors are of type [*Error].
func DecodeJSON(text []byte, value any) (*Positions, error) {
	if err := json.Unmarshal(text, value); err != nil {
		return nil, explainJSON(text, err)
	}
	return jsonPositions(text)
}

func explainJSON(text []byte, err error) error {
	lines := IndexLines(text)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		where := "at the top level"
		if wrong.Field != "" {
			where = `in "` + wrong.Field + `"`
		}
		return Malformed(lines.At(int(wrong.Offset)-1), "unexpected JSON %s %s", wrong.Value, where)
	}
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	switch {
	case !ok:
		return Malformed(0, "%w", err)
	case strings.Contains(err.Error(), "unexpected end"):
		return Truncated(text, "the JSON is not closed")
	case strings.Contains(err.Error(), "max depth"):
		return TooDeep(lines.At(int(syntax.Offset) - 1))
	}
	return Malformed(lines.At(int(syntax.Offset)-1), "not valid JSON: %w", err)
}

// jsonPositions scans text, which must be valid JSON.
func jsonPositions(text []byte) (*Positions, error) {
	type container struct {
		at   *Positions
		list bool
	}
	root := &Positions{line: 1}
	var open []container
	current, line := root, 1
	entryNext := false // the next token starts a key or an item
	for i := 0; i < len(text); i++ {
		c, start := text[i], i
		switch c {
		case '\n':
			line++
			continue
		case ' ', '\t', '\r':
			continue
		case ',':
			entryNext = true
			continue
		case '}', ']':
			open, entryNext = open[:len(open)-1], false
			continue
		case '"':
			i = QuoteEnd(text, i)
		}
		if entryNext {
			if parent := open[len(open)-1]; parent.list {
				current = parent.at.addItem(line)
			} else {
				current = parent.at.key(unquoteJSON(text[start:i+1]), line)
			}
		}
		if entryNext = c == '{' || c == '['; entryNext {
			if open = append(open, container{current, c == '['}); len(open) > MaxDepth {
				return nil, TooDeep(line)
			}
		}
	}
	return root, nil
}

// QuoteEnd returns the offset of the quote that closes the one at start,
// passing over backslash escapes, or len(text) when there is none.
func QuoteEnd(text []byte, start int) int {
	for i := start + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[start]:
			return i
		}
	}
	return len(text)
}

func unquoteJSON(quoted []byte) string {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	var s string
	_ = json.Unmarshal(quoted, &s) // part of a document known to be valid
	return s
}

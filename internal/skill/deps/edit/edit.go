// Package edit changes a few characters of a file that a person keeps, and
// leaves every other byte alone: its encoding, line ends, comments and layout.
package edit

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A File is a file's bytes, and a view of them to search in.
type File struct {
	// Text is the content in UTF-8, with "\n" line ends and no byte order mark.
	// Bytes that are not valid in the encoding stand for themselves.
	Text string

	data []byte
	// offsets has the place in data of each byte of Text, and of its end.
	offsets []int32
	// width is the size of a code unit.
	width   int
	order   binary.ByteOrder
	newline string
}

// A Change replaces Text[Start:End].
type Change struct {
	Start, End int
	With       string
}

// Open reads data in any superset of ASCII or, after a byte order mark, in UTF-16.
func Open(data []byte) *File {
	f := &File{data: data, width: 1, newline: "\n", offsets: make([]int32, 0, len(data)+1)}
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(data) >= 2 && order.Uint16(data) == '\uFEFF' {
			f.width, f.order = 2, order
		}
	}
	var text []byte
	at := 0
	if mark := f.encode("\uFEFF"); bytes.HasPrefix(data, mark) {
		at = len(mark)
	}
	for at+f.width <= len(data) {
		r, size := f.next(at)
		if r == '\r' {
			r, f.newline = '\n', "\r"
			if at+2*f.width <= len(data) && f.unit(at+f.width) == '\n' {
				size, f.newline = 2*f.width, "\r\n"
			}
		}
		if f.width == 1 {
			text = append(text, byte(r))
		} else {
			text = utf8.AppendRune(text, r)
		}
		for len(f.offsets) < len(text) {
			f.offsets = append(f.offsets, int32(at))
		}
		at += size
	}
	f.Text, f.offsets = string(text), append(f.offsets, int32(at))
	return f
}

// Apply returns the file's bytes with the changes, which must not overlap.
func (f *File) Apply(changes ...Change) []byte {
	var out []byte
	done := 0
	for _, c := range slices.SortedStableFunc(slices.Values(changes), func(a, b Change) int { return a.Start - b.Start }) {
		out = append(out, f.data[done:f.offsets[c.Start]]...)
		out = append(out, f.encode(strings.ReplaceAll(c.With, "\n", f.newline))...)
		done = int(f.offsets[c.End])
	}
	return append(out, f.data[done:]...)
}

// Line returns the number of the line that holds Text[offset].
func (f *File) Line(offset int) int { return 1 + strings.Count(f.Text[:offset], "\n") }

// WholeLines widens a span to its lines, if nothing but space shares them.
func (f *File) WholeLines(start, end int) Change {
	before := strings.TrimRight(f.Text[:start], " \t")
	after := strings.TrimLeft(f.Text[end:], " \t")
	if before != "" && !strings.HasSuffix(before, "\n") || after != "" && after[0] != '\n' {
		return Change{Start: start, End: end}
	}
	return Change{Start: len(before), End: min(len(f.Text), len(f.Text)-len(after)+1)}
}

func (f *File) unit(at int) rune {
	if f.width == 2 {
		return rune(f.order.Uint16(f.data[at:]))
	}
	return rune(f.data[at])
}

func (f *File) next(at int) (r rune, size int) {
	r = f.unit(at)
	if f.width == 2 && utf16.IsSurrogate(r) && at+4 <= len(f.data) {
		if pair := utf16.DecodeRune(r, f.unit(at+2)); pair != utf8.RuneError {
			return pair, 4
		}
	}
	return r, f.width
}

func (f *File) encode(text string) []byte {
	if f.width == 2 {
		data, _ := binary.Append(nil, f.order, utf16.Encode([]rune(text))) // it takes any fixed-size numbers
		return data
	}
	return []byte(text)
}

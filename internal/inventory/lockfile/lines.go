package lockfile

import "slices"

// Lines turns byte offsets into line numbers.
type Lines struct{ ends []int }

// IndexLines indexes text.
func IndexLines(text []byte) Lines {
	var lines Lines
	for offset, b := range text {
		if b == '\n' {
			lines.ends = append(lines.ends, offset)
		}
	}
	return lines
}

// At returns the line, from 1, that holds the byte at offset.
func (l Lines) At(offset int) int {
	before, _ := slices.BinarySearch(l.ends, offset)
	return before + 1
}

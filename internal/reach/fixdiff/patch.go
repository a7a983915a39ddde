package fixdiff

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Patch is what a commit does to one text file.
type Patch struct {
	// Path is the file's place in the repository.
	Path  string
	hunks []hunk
}

type hunk struct {
	before, after side
	// lead and trail count the lines of context at each end.
	lead, trail int
}

type side struct {
	start int // counted from 1
	lines []string
}

// ParseDiff reads a unified diff, such as git's, and skips any text around it.
func ParseDiff(diff string) ([]Patch, error) {
	var patches []Patch
	lines := splitLines(diff)
	for i := 0; i < len(lines); i++ {
		switch {
		case strings.HasPrefix(lines[i], "--- ") && i+1 < len(lines) && strings.HasPrefix(lines[i+1], "+++ "):
			patches = append(patches, Patch{Path: cmp.Or(headerPath(lines[i+1]), headerPath(lines[i]))})
		case strings.HasPrefix(lines[i], "@@ -") && len(patches) > 0:
			h, length, ok := parseHunk(lines[i:])
			if !ok {
				return nil, fmt.Errorf("line %d of the patch: the hunk is malformed or cut short", i+1)
			}
			last := &patches[len(patches)-1]
			last.hunks = append(last.hunks, h)
			i += length - 1
		}
	}
	return patches, nil
}

func splitLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// headerPath reads "+++ b/path". It returns "" for /dev/null.
func headerPath(header string) string {
	path, _, _ := strings.Cut(header[len("+++ "):], "\t")
	if unquoted, err := strconv.Unquote(path); err == nil {
		path = unquoted
	}
	if path == "/dev/null" {
		return ""
	}
	_, path, _ = strings.Cut(path, "/")
	return path
}

// parseHunk reads the hunk that lines start with, and says how many it took.
func parseHunk(lines []string) (h hunk, length int, ok bool) {
	header := strings.Fields(lines[0])
	if len(header) < 4 {
		return h, 0, false
	}
	var before, after int
	h.before.start, before = parseRange(header[1])
	h.after.start, after = parseRange(header[2])
	changed := false
	for length = 1; length < len(lines) && (len(h.before.lines) < before || len(h.after.lines) < after); length++ {
		line := cmp.Or(lines[length], " ") // mail strips the space of an empty context line
		switch line[0] {
		case ' ':
			h.before.lines, h.after.lines = append(h.before.lines, line[1:]), append(h.after.lines, line[1:])
			if changed {
				h.trail++
			} else {
				h.lead++
			}
		case '-':
			h.before.lines, changed, h.trail = append(h.before.lines, line[1:]), true, 0
		case '+':
			h.after.lines, changed, h.trail = append(h.after.lines, line[1:]), true, 0
		case '\\': // "No newline at end of file"
		default:
			return h, 0, false
		}
	}
	return h, length, len(h.before.lines) == before && len(h.after.lines) == after
}

// parseRange reads "-12,3" or "+12". The count is negative if it cannot.
func parseRange(text string) (start, count int) {
	first, second, _ := strings.Cut(text[1:], ",")
	start, startErr := strconv.Atoi(first)
	count, countErr := strconv.Atoi(cmp.Or(second, "1"))
	if startErr != nil || countErr != nil {
		return 0, -1
	}
	return start, count
}

// Reverse returns the patch that undoes p.
func (p Patch) Reverse() Patch {
	p.hunks = slices.Clone(p.hunks)
	for i, h := range p.hunks {
		p.hunks[i].before, p.hunks[i].after = h.after, h.before
	}
	return p
}

// Apply patches a version of the file that may not be the one that the commit
// was made on. It places each hunk by its content, with less context if need be,
// and leaves out those that fit nowhere. fit is the share of the patch's context
// and removed lines that was found: 0 if nothing was applied, 1 for an exact match.
func (p Patch) Apply(text string) (patched string, fit float64) {
	file := newFile(text)
	var out []string
	next, drift := 0, 0
	for _, h := range p.hunks {
		for dropped := range max(h.lead, h.trail, 1) {
			lead, trail := min(dropped, h.lead), min(dropped, h.trail)
			old := h.before.lines[lead : len(h.before.lines)-trail]
			expected := h.before.start - 1 + lead
			at := file.find(old, next, expected+drift)
			if at < 0 {
				continue
			}
			out = append(append(out, file.lines[next:at]...), h.after.lines[lead:len(h.after.lines)-trail]...)
			next, drift = at+len(old), at-expected
			fit += float64(len(old)+1) / float64(len(h.before.lines)+1)
			break
		}
	}
	out = append(out, file.lines[next:]...)
	return strings.Join(append(out, ""), "\n"), fit / float64(max(1, len(p.hunks)))
}

type file struct {
	lines  []string
	places map[string][]int // where each line occurs
	budget int              // lines left to compare, which keeps repetitive input from taking quadratic time
}

func newFile(text string) *file {
	f := &file{lines: splitLines(text), places: map[string][]int{}, budget: 10_000_000}
	for i, line := range f.lines {
		f.places[line] = append(f.places[line], i)
	}
	return f
}

// find returns the start of the run of lines, at or after from, that is nearest
// to the expected place, or -1. An empty run is found only in an empty file, and
// blank lines alone are found nowhere.
func (f *file) find(run []string, from, expected int) int {
	if len(run) == 0 && len(f.lines) == 0 {
		return 0
	}
	rarest := -1
	for i, line := range run {
		if strings.TrimSpace(line) != "" && (rarest < 0 || len(f.places[line]) < len(f.places[run[rarest]])) {
			rarest = i
		}
	}
	if rarest < 0 {
		return -1
	}
	distance := func(at int) int { return max(at-expected, expected-at) }
	best := -1
	for _, place := range f.places[run[rarest]] {
		if f.budget -= len(run); f.budget < 0 {
			return -1
		}
		at := place - rarest
		if at >= from && at+len(run) <= len(f.lines) && slices.Equal(f.lines[at:at+len(run)], run) &&
			(best < 0 || distance(at) < distance(best)) {
			best = at
		}
	}
	return best
}

package reach

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"salve/internal/reach/codec"
	"salve/internal/vuln"
)

// A Movable is a [Unit] whose graph outlives an edit that leaves a file's summary as it
// was, but for its lines. Such are edits to comments, layout and most numbers and operators.
type Movable interface {
	// Shape returns that of a project's file as it is now, if the graph rests on nothing else in it.
	Shape(file string) (codec.Shape, bool)
	// Move updates the lines in a restored table, and those that the graph's names hold.
	Move(g *Graph, moves Moves)
}

// Moves holds where lines have gone, by the project's file and the old line.
type Moves map[string]map[int32]int32

// add records a file's moves, and reports whether nothing else has changed in it. Lines
// must keep their order, and neither part nor join, as the analysis tells calls apart by them.
func (m Moves) add(file string, old, now codec.Shape) bool {
	if old.Digest != now.Digest || len(old.Lines) != len(now.Lines) {
		return false
	}
	lines := map[int32]int32{}
	for i, from := range old.Lines {
		if to, known := lines[from]; known && to != now.Lines[i] {
			return false
		}
		lines[from] = now.Lines[i]
	}
	last := int32(-1)
	for _, from := range slices.Sorted(maps.Keys(lines)) {
		if lines[from] <= last {
			return false
		}
		last = lines[from]
	}
	m[file] = lines
	return true
}

// Line returns where a line of a project's file is now.
func (m Moves) Line(file string, line int32) int32 {
	if to, moved := m[file][line]; moved {
		return to
	}
	return line
}

// Steps updates evidence in place.
func (m Moves) Steps(steps []vuln.Evidence) {
	for i, step := range steps {
		if step.Package == "" {
			steps[i].Line = int(m.Line(step.File, int32(step.Line)))
		}
	}
}

// Text updates each [Place] in sentences.
func (m Moves) Text(sentences ...*string) {
	for _, sentence := range sentences {
		for file := range m {
			if !strings.Contains(*sentence, file+":") {
				continue
			}
			*sentence = regexp.MustCompile(`(^|[ (])`+regexp.QuoteMeta(file)+`:\d+`).ReplaceAllStringFunc(*sentence, func(place string) string {
				start := strings.LastIndexByte(place, ':') + 1
				line, _ := strconv.ParseInt(place[start:], 10, 32) // one too large is no line, and stays
				if to, moved := m[file][int32(line)]; moved {
					return place[:start] + strconv.Itoa(int(to))
				}
				return place
			})
		}
	}
}

// Gap updates a gap, which may be nil.
func (m Moves) Gap(gap *Gap) {
	if gap != nil {
		m.Text(&gap.Why)
		m.Steps(gap.Steps)
	}
}

// Search updates a search that was stored.
func (m Moves) Search(s *Search) {
	m.Steps(s.Steps)
	m.Gap(s.Gap)
	m.Text(&s.Excuse, &s.Trigger, &s.Unproven, &s.Says, &s.Assumption)
	for i := range s.Uses {
		use := &s.Uses[i]
		m.Text(&use.Facts, &use.Says, &use.Where)
		for i := range use.Limits {
			m.Text(&use.Limits[i])
		}
		for i := range use.Doubts {
			m.Text(&use.Doubts[i])
		}
	}
	for key, check := range s.Checks {
		m.Text(&check.Says, &check.Assumption, &check.Limit)
		s.Checks[key] = check
	}
}

func (m Moves) graph(g *Graph) {
	m.Text(&g.Assumption)
	for i := range g.Packages {
		pkg := &g.Packages[i]
		m.Steps(pkg.Steps)
		m.Gap(pkg.Gap)
		m.Text(&pkg.Unread, &pkg.Says, &pkg.Assumption)
	}
	for i, step := range g.Steps {
		if step.Package == 0 {
			g.Steps[i].Line = m.Line(g.Names[step.File], step.Line)
		}
	}
	for i, call := range g.Calls {
		if call.File != 0 {
			g.Calls[i].Line = m.Line(g.Names[call.File], call.Line)
		}
	}
}

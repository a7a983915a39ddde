package symbols

import (
	"context"
	"path"
	"slices"

	"salve/internal/lang/java/code"
)

// sources are a release's, with its classes, whose line numbers say where each method is. So no source is parsed.
type sources struct {
	*archive
	classes *archive
	groups  map[string][]string
}

func (r releases) openSources(ctx context.Context, version string) (sources, error) {
	texts, err := r.open(ctx, version, sourcesClassifier)
	if err != nil {
		return sources{}, err
	}
	classes, err := r.open(ctx, version, "")
	if err != nil {
		texts.close()
		return sources{}, err
	}
	return sources{texts, classes, byTopLevelClass(membersOf(classes, classes))}, nil
}

func (s sources) close() {
	s.archive.close()
	s.classes.close()
}

// A span is the lines of a symbol's code, from the first to the last.
type span struct {
	symbol      string
	first, last int
}

// symbolsIn returns a function that gives the method at a line of a source file, or "".
// It knows only the class that the file is named after, with those in it.
func (s sources) symbolsIn(file string) func(line int) string {
	stem := file[:len(file)-len(path.Ext(file))]
	nests, _ := readNests(s.classes, slices.Concat(s.groups[stem], s.groups[stem+"Kt"]), true)
	var spans []span
	for _, n := range nests {
		if n.folder == "" {
			for _, d := range n.definitions() {
				spans = append(spans, spansOf(d)...)
			}
		}
	}
	return func(line int) string {
		best := span{last: 1 << 30}
		// The lines next to a method's code are its signature and its closing brace.
		for slack := 0; slack <= 1 && best.symbol == ""; slack++ {
			for _, in := range spans {
				if in.first-slack <= line && line <= in.last+slack && in.last-in.first < best.last-best.first {
					best = in
				}
			}
		}
		return best.symbol
	}
}

func spansOf(d definition) (spans []span) {
	// A constructor's or an initializer's code is spread over the fields, with other methods between.
	const widestGap = 4
	var lines []int
	for _, m := range d.methods {
		lines = append(lines, int(m.Line))
		for _, op := range m.Body {
			lines = append(lines, int(op.Line))
		}
	}
	slices.Sort(lines)
	for _, line := range lines {
		switch last := len(spans) - 1; {
		case line == 0:
		case last < 0, line-spans[last].last > widestGap && (d.methods[0].Name == code.Constructor || d.methods[0].Name == code.Initializer):
			spans = append(spans, span{d.name, line, line})
		default:
			spans[last].last = line
		}
	}
	return spans
}

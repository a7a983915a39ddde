package report

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/vuln"
)

// contextLines surround a step in the project's own code.
const contextLines = 2

type htmlFinding struct {
	vuln.Finding
	Anchor, Pin, Standing, Question string
	// Words is what a search looks through.
	Words           string
	Fails, Unfolded bool
	Remarks         []string
	Facts           []htmlFact
	Steps           []htmlStep
}

type htmlFact struct{ Name, Value string }

type htmlStep struct {
	vuln.Evidence
	Code []CodeLine
}

// A CodeLine is one line of an excerpt. Hit marks the step's own.
type CodeLine struct {
	Number int    `json:"line"`
	Text   string `json:"text"`
	Hit    bool   `json:"hit"`
}

func (d Document) htmlFinding(f vuln.Finding) htmlFinding {
	row := d.story(f).view()
	row.Anchor, row.Fails = anchor(f), d.Gate.Fails(f)
	words := slices.Concat(f.IDs(), []string{row.Pin, f.Package.File, f.Summary})
	for _, step := range f.Verdict.Evidence {
		if step.Package == "" {
			words = append(words, step.File, step.Symbol)
		}
	}
	row.Words = strings.ToLower(Safe(strings.Join(words, " ")))
	return row
}

// anchor names a finding in a link, the same way in every report.
func anchor(f vuln.Finding) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '.' {
			return r
		}
		return '-'
	}, f.ID+" "+pin(f.Package))
}

func facts(f vuln.Finding) []htmlFact {
	var all []htmlFact
	add := func(name, value string) {
		if value != "" {
			all = append(all, htmlFact{name, value})
		}
	}
	pkg := f.Package
	places := []string{Place(pkg.File, pkg.Line)}
	for _, other := range pkg.AlsoIn {
		places = append(places, Place(other.File, other.Line))
	}
	add("Package", fmt.Sprintf("%s (%s)", pin(pkg), pkg.Ecosystem))
	add("Declared in", strings.Join(places, ", "))
	add("Comes with", strings.Join(pkg.Via, " › "))
	if pkg.Dev {
		add("Scope", "development")
	}
	if pkg.Resolved {
		add("Version", "unpinned, resolved today")
	}
	add("Fixed in", f.FixedIn)
	if f.CVSS != nil {
		add("CVSS", fmt.Sprintf("%.1f", *f.CVSS))
	}
	if f.EPSS != nil {
		add("EPSS", fmt.Sprintf("%.2f%%", *f.EPSS*100))
	}
	add("Aliases", strings.Join(f.Aliases, ", "))
	add("Reported by", strings.Join(f.ReportedBy, ", "))
	add("Since baseline", strings.ReplaceAll(string(f.SinceBaseline), "_", " "))
	add("Excused by", strings.ReplaceAll(string(f.Excused), "_", " "))
	return all
}

// excerpt returns a step's line, with its neighbours where it is the project's own.
func (d Document) excerpt(step vuln.Evidence) []CodeLine {
	file := d.lines(step.Package, step.File)
	if file == nil || step.Line < 1 || step.Line > file.Len() {
		return nil
	}
	around := contextLines
	if step.Package != "" {
		around = 0
	}
	var lines []CodeLine
	margin := maxCodeColumns
	for n := max(step.Line-around, 1); n <= min(step.Line+around, file.Len()); n++ {
		text := clip(strings.ReplaceAll(file.Line(n), "\t", "    "), maxCodeColumns)
		if code := strings.TrimLeft(text, " "); code != "" {
			margin = min(margin, len(text)-len(code))
		}
		lines = append(lines, CodeLine{n, text, n == step.Line})
	}
	for i, line := range lines {
		lines[i].Text = line.Text[min(margin, len(line.Text)):]
	}
	return lines
}

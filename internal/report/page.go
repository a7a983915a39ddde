package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"
)

// A page lays text out for a screen. Everything written passes through
// [Screen.Paint], so no caller has to remember which text is untrusted.
type page struct {
	Screen
	text bytes.Buffer
}

// A span is text that stays on one line, in one style.
type span struct {
	style Style
	text  string
}

const (
	minWidth  = 40
	unlimited = 0
)

func newPage(screen Screen) *page {
	screen.Width = max(cmp.Or(screen.Width, 80), minWidth)
	return &page{Screen: screen}
}

func (p *page) flush(w io.Writer) error {
	if bytes.HasSuffix(p.text.Bytes(), []byte("\n\n")) {
		p.text.Truncate(p.text.Len() - 1)
	}
	_, err := p.text.WriteTo(w)
	return err
}

// gap leaves one empty line, unless the page is empty.
func (p *page) gap() {
	if p.text.Len() > 0 && !bytes.HasSuffix(p.text.Bytes(), []byte("\n\n")) {
		p.text.WriteByte('\n')
	}
}

// line writes the spans that are not empty, two spaces apart. A span that does
// not fit moves to a further line whole: paths and names must stay copyable.
func (p *page) line(indent int, spans ...span) {
	const hang = 4
	column, gap := 0, strings.Repeat(" ", indent)
	for _, s := range spans {
		if s.text == "" {
			continue
		}
		if column > 0 && column+len(gap)+width(s.text) > p.Width {
			p.endLine()
			column, gap = 0, strings.Repeat(" ", indent+hang)
		}
		p.text.WriteString(gap + p.Paint(s.style, s.text))
		column += len(gap) + width(s.text)
		gap = "  "
	}
	p.endLine()
}

func (p *page) endLine() {
	p.text.Truncate(len(bytes.TrimRight(p.text.Bytes(), " ")))
	p.text.WriteByte('\n')
}

// row writes cells like line, and then as much of the prose as fits.
func (p *page) row(indent int, prose string, cells ...span) {
	room := p.Width - indent
	for _, cell := range cells {
		if cell.text != "" {
			room -= width(cell.text) + 2
		}
	}
	if room >= 10 {
		cells = append(cells, span{Plain, runewidth.Truncate(Safe(prose), room, "…")})
	}
	p.line(indent, cells...)
}

// paragraph writes prose on at most maxLines lines, or on as many as it takes.
func (p *page) paragraph(indent int, style Style, prose string, maxLines int) {
	room := p.Width - indent
	lines := wrap(Safe(prose), room)
	if maxLines != unlimited && len(lines) > maxLines {
		last := lines[maxLines-1] + " " + lines[maxLines]
		lines = append(lines[:maxLines-1], runewidth.Truncate(last, room, "…"))
	}
	for _, line := range lines {
		p.line(indent, span{style, line})
	}
}

// names writes on one line as many names as fit, and counts the others.
func (p *page) names(indent int, lead span, names []string) {
	room := p.Width - indent
	if lead.text != "" {
		room -= width(lead.text) + 2
	}
	text := names[0]
	for i := 1; i < len(names); i++ {
		longer, rest := text+", "+names[i], ""
		if i+1 < len(names) {
			rest = fmt.Sprintf(" and %d more", len(names)-i-1)
		}
		if width(longer+rest) > room {
			text += fmt.Sprintf(" and %d more", len(names)-i)
			break
		}
		text = longer
	}
	p.line(indent, lead, span{Plain, text})
}

// table writes rows with their columns aligned. A very long cell sticks out, and
// does not widen every row.
func (p *page) table(indent int, rows [][]span) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			if columns := width(cell.text); columns <= p.Width*2/5 {
				widths[i] = max(widths[i], columns)
			}
		}
	}
	for _, row := range rows {
		for i := range len(row) - 1 {
			row[i].text = pad(row[i].text, widths[i])
		}
		p.line(indent, row...)
	}
}

func wrap(prose string, room int) []string {
	var lines []string
	used := 0
	for word := range strings.FieldsSeq(prose) {
		if used += 1 + width(word); len(lines) > 0 && used <= room {
			lines[len(lines)-1] += " " + word
		} else {
			lines, used = append(lines, word), width(word)
		}
	}
	return lines
}

func width(text string) int { return runewidth.StringWidth(Safe(text)) }

func pad(text string, columns int) string {
	return text + strings.Repeat(" ", max(0, columns-width(text)))
}

// Place returns "file:line", or the file alone when no line is known.
func Place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

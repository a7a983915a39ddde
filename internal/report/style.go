package report

import "salve/internal/vuln"

// A Screen describes where text will be shown.
type Screen struct {
	// Width is the number of columns. Zero means 80.
	Width int
	Color bool
}

// A Style is a list of SGR parameters. Only the basic colours are used, so
// that the user's theme keeps them legible.
type Style string

// The styles.
const (
	Plain   Style = ""
	Bold    Style = "1"
	Faint   Style = "2"
	Alarm   Style = "1;31"
	Caution Style = "1;33"
	Good    Style = "1;32"

	red    Style = "31"
	yellow Style = "33"
	cyan   Style = "36"
)

// Paint returns text, made [Safe], in the style if the screen has colour.
func (s Screen) Paint(style Style, text string) string {
	text = Safe(text)
	if !s.Color || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

func severityStyle(severity vuln.Severity) Style {
	switch severity {
	case vuln.SeverityCritical:
		return Alarm
	case vuln.SeverityHigh:
		return red
	case vuln.SeverityMedium:
		return yellow
	default:
		return Plain
	}
}

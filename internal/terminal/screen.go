package terminal

import (
	"os"
	"strconv"

	"golang.org/x/term"

	"salve/internal/report"
)

const (
	// maxWidth keeps prose readable on a wide terminal.
	maxWidth = 120
	// fileWidth is for pipes, files and CI logs.
	fileWidth = 100
)

// ScreenOf describes an output from the environment and the kernel alone. It
// sends the terminal no query, since some never answer.
func ScreenOf(out *os.File) report.Screen {
	screen := report.Screen{Width: fileWidth, Color: isTerminal(out) && os.Getenv("NO_COLOR") == ""}
	if columns, _, err := term.GetSize(int(out.Fd())); err == nil && columns > 0 {
		screen.Width = min(columns, maxWidth)
	} else if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		screen.Width = columns
	}
	return screen
}

// isTerminal reports whether out can show colour and redraw a line.
func isTerminal(out *os.File) bool {
	return term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb"
}

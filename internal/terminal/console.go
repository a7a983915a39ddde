// Package terminal talks to the user: messages and progress on standard error,
// and questions on standard input.
//
// A message is one line in lower case. It names the file and line where there is
// one, and says what happened; a hint says what to do next.
package terminal

import (
	"fmt"
	"os"
	"sync"

	"salve/internal/agent"
	"salve/internal/report"
	"salve/internal/status"
	"salve/internal/vuln"
)

// maxWarnings is how many warnings are shown, unless verbose.
const maxWarnings = 15

// A Console is the [status.Sink] of a command, and reports its last error.
type Console struct {
	screen   report.Screen
	stdin    *os.File
	progress *progress
	// Quiet and Verbose are set before any work starts.
	Quiet, Verbose bool

	mu     sync.Mutex
	warned map[string]bool
}

// New returns the console on these streams.
func New(stdin, stderr *os.File) *Console {
	return &Console{stdin: stdin, screen: ScreenOf(stderr), progress: newProgress(stderr), warned: map[string]bool{}}
}

// Warn implements [status.Sink]. It says nothing twice.
func (c *Console) Warn(message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Quiet || c.warned[message] {
		return
	}
	c.warned[message] = true
	if c.Verbose || len(c.warned) <= maxWarnings {
		c.say(report.Caution, "warning", message)
	}
}

// Begin implements [status.Sink].
func (c *Console) Begin(label string, total int64, unit status.Unit) status.Task {
	if c.Quiet {
		return status.Discard.Begin(label, total, unit)
	}
	if !c.progress.enabled {
		return c.logged(label, total, unit)
	}
	return c.progress.begin(label, total, unit)
}

// Note tells of something that is in order, but that the user may not expect.
func (c *Console) Note(format string, args ...any) {
	if !c.Quiet {
		c.say(report.Bold, "note", fmt.Sprintf(format, args...))
	}
}

// Trace shows one step of a model's work on a finding, as it happens.
func (c *Console) Trace(f vuln.Finding, e agent.Event) {
	if c.Verbose && !c.Quiet {
		c.progress.print(report.Step(f, e, c.screen))
	}
}

// Settle clears the progress bars and counts the warnings held back. It is
// called before anything is written to standard output.
func (c *Console) Settle() {
	c.progress.stop()
	c.mu.Lock()
	defer c.mu.Unlock()
	if held := len(c.warned) - maxWarnings; held > 0 && !c.Verbose {
		c.say(report.Caution, "warning", fmt.Sprintf("and %d more, which --verbose shows", held))
	}
	clear(c.warned)
}

// Fail shows an error, and its hint.
func (c *Console) Fail(err error) {
	c.say(report.Alarm, "error", err.Error())
	if hint := status.HintOf(err); hint != "" {
		c.say(report.Bold, "hint", hint)
	}
}

func (c *Console) say(style report.Style, kind, message string) {
	c.progress.print("salve: " + c.screen.Paint(style, kind+":") + " " + report.Safe(message) + "\n")
}

package cli

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"salve/internal/agent"
	"salve/internal/report"
	"salve/internal/status"
	"salve/internal/vuln"
)

// This file is the only one that writes to standard error. A message is one
// line in lower case. It names the file and line where there is one, and says
// what happened; a hint says what to do next.

// maxWarnings is how many warnings are shown, unless verbose.
const maxWarnings = 15

// A voice is the [status.Sink] of a run, and reports its last error.
type voice struct {
	screen   report.Screen
	progress *progress
	// quiet and verbose are set before any work starts.
	quiet, verbose bool

	mu     sync.Mutex
	warned map[string]bool
}

func newVoice(stderr *os.File) *voice {
	return &voice{screen: screenOf(stderr), progress: newProgress(stderr), warned: map[string]bool{}}
}

// Warn implements [status.Sink]. It says nothing twice.
func (v *voice) Warn(message string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.quiet || v.warned[message] {
		return
	}
	v.warned[message] = true
	if v.verbose || len(v.warned) <= maxWarnings {
		v.say(report.Caution, "warning", message)
	}
}

// Begin implements [status.Sink].
func (v *voice) Begin(label string, total int64, unit status.Unit) status.Task {
	if v.quiet {
		return status.Discard.Begin(label, total, unit)
	}
	return v.progress.begin(label, total, unit)
}

// note tells of something that is in order, but that the user may not expect.
func (v *voice) note(format string, args ...any) {
	if !v.quiet {
		v.say(report.Bold, "note", fmt.Sprintf(format, args...))
	}
}

// trace shows one step of a model's work on a finding, as it happens.
func (v *voice) trace(f vuln.Finding, e agent.Event) {
	if v.verbose && !v.quiet {
		v.progress.print(report.Step(f, e, v.screen))
	}
}

// settle clears the progress bars and counts the warnings held back. It is
// called before anything is written to standard output.
func (v *voice) settle() {
	v.progress.stop()
	v.mu.Lock()
	defer v.mu.Unlock()
	if held := len(v.warned) - maxWarnings; held > 0 && !v.verbose {
		v.say(report.Caution, "warning", fmt.Sprintf("and %d more, which --verbose shows", held))
	}
	clear(v.warned)
}

func (v *voice) fail(err error) {
	v.say(report.Alarm, "error", err.Error())
	if hinted, ok := errors.AsType[*hintedError](err); ok {
		v.say(report.Bold, "hint", hinted.hint)
	}
}

func (v *voice) say(style report.Style, kind, message string) {
	v.progress.print("salve: " + v.screen.Paint(style, kind+":") + " " + report.Safe(message) + "\n")
}

type hintedError struct {
	error
	hint string
}

func (e *hintedError) Unwrap() error { return e.error }

// withHint adds the next step to an error.
func withHint(err error, format string, args ...any) error {
	return &hintedError{err, fmt.Sprintf(format, args...)}
}

// cause strips the system call and the path from a file's error, for a message
// that names the file itself.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

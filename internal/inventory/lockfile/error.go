package lockfile

import (
	"bytes"
	"fmt"
)

// MaxDepth is the deepest nesting that a reader accepts.
const MaxDepth = 200

// An Error is a fault in the file being read. The caller adds the file's name.
type Error struct {
	// Line is 0 when no line is at fault.
	Line int
	Err  error
}

// Errorf returns an [*Error] for the line.
func Errorf(line int, format string, args ...any) error {
	return &Error{Line: line, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Err.Error()
	}
	return fmt.Sprintf("line %d: %v", e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Malformed returns the error for a syntax fault, with the next step.
func Malformed(line int, format string, args ...any) error {
	return Errorf(line, "%w; correct the file, or restore it from version control", fmt.Errorf(format, args...))
}

// Truncated returns the error for a text that stops too early.
func Truncated(text []byte, cause string) error {
	line := bytes.Count(bytes.TrimRight(text, "\n"), []byte("\n")) + 1
	return Errorf(line, "the file looks cut short: %s; restore it from version control, or generate it again", cause)
}

// TooDeep returns the error for nesting past [MaxDepth].
func TooDeep(line int) error {
	return Malformed(line, "nested more than %d levels deep, which is the limit", MaxDepth)
}

// CheckConflicts returns an [*Error] at the first merge-conflict marker.
func CheckConflicts(text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if len(line) < 7 || (line[0] != '<' && line[0] != '>') {
			continue
		}
		if marker := string(bytes.Fields(line)[0]); marker == "<<<<<<<" || marker == ">>>>>>>" {
			return Errorf(number, "merge-conflict marker; finish the merge, then run salve again")
		}
	}
	return nil
}

package status

import (
	"errors"
	"fmt"
	"os"
)

// The exit codes, which are the same in every format.
const (
	ExitOK         = 0
	ExitGateFailed = 1
	ExitTrouble    = 2
)

// ErrGateFailed ends a command that did its job, and whose report has already said
// what is wrong or left undone. The exit code is 1.
var ErrGateFailed = errors.New("the gate failed")

type hintedError struct {
	error
	hint string
}

func (e *hintedError) Unwrap() error { return e.error }

// WithHint adds the user's next step to an error.
func WithHint(err error, format string, args ...any) error {
	return &hintedError{err, fmt.Sprintf(format, args...)}
}

// HintOf returns the hint that was added to err last, or "".
func HintOf(err error) string {
	if hinted, ok := errors.AsType[*hintedError](err); ok {
		return hinted.hint
	}
	return ""
}

// Cause strips the system call and the path from a file's error, for a message
// that names the file itself.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

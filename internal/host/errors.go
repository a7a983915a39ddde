package host

import (
	"errors"
	"fmt"
	"strings"

	"salve/internal/prose"
	"salve/internal/status"
)

// ErrUnreachable means that a command could not be started as root, or that
// the connection was lost before its end.
var ErrUnreachable = errors.New("the host is unreachable")

// A hintedError knows the user's next step.
type hintedError struct {
	error
	hint string
}

func (e *hintedError) Unwrap() error { return e.error }
func (e *hintedError) Hint() string  { return e.hint }

// Hinted adds the next step to an error, which its Hint method returns.
func Hinted(err error, format string, args ...any) error {
	return &hintedError{err, fmt.Sprintf(format, args...)}
}

// An accessError is an [ErrUnreachable] with its cause.
type accessError struct {
	message, hint string
	// lasting says that trying again will not help.
	lasting bool
	// wantsPassword says that a sudo password would.
	wantsPassword bool
}

func (e *accessError) Error() string        { return e.message }
func (e *accessError) Hint() string         { return e.hint }
func (e *accessError) Is(target error) bool { return target == ErrUnreachable }

const (
	wantsPassword = "sudo wants a password"
	passwordHint  = "give it with --ask-sudo-password or --sudo-password-command, or give the user NOPASSWD in sudoers"
)

// refusals are what ssh and sudo say when they do not start a command. The
// first match counts. HOST stands for the host's name.
var refusals = []struct {
	says, cause, hint string
	lasting           bool
}{
	{"IDENTIFICATION HAS CHANGED", "its host key has changed", "find out why; if the host was reinstalled, remove the old key with `ssh-keygen -R`", true},
	{"Host key verification failed", "its host key is not known", "check the key's fingerprint and accept it once, with `ssh HOST`", true},
	{"Permission denied (", "it refused the login", "salve cannot type a password: load a key into ssh-agent, and try `ssh -o BatchMode=yes HOST true`", false},
	{"Could not resolve hostname", "its name does not resolve", "check the name, or give the ssh configuration that knows it with --ssh-config", false},
	{"incorrect password attempt", "sudo refused the password", "check it with `ssh -t HOST sudo true`", true},
	{"Sorry, try again", "sudo refused the password", "check it with `ssh -t HOST sudo true`", true},
	{"password is required", wantsPassword, passwordHint, true},
	{"interactive authentication is required", wantsPassword, passwordHint, true},
	{"must have a tty", "sudo wants a terminal", "turn off requiretty for the user in sudoers", true},
	{"sudoers", "the user may not use sudo", "log in as root, or add the user to sudoers", true},
	{"sudo: not found", "the user is not root, and there is no sudo", "log in as root", true},
}

// refusal explains why a command did not start, from what was said instead.
func refusal(name, said string) error {
	for _, r := range refusals {
		if strings.Contains(said, r.says) {
			return &accessError{fmt.Sprintf("cannot work on %s: %s", name, r.cause), strings.ReplaceAll(r.hint, "HOST", name), r.lasting, r.cause == wantsPassword}
		}
	}
	if said = lastLines(said, 2); said == "" {
		said = "the login ended without running the command"
	}
	return &accessError{message: fmt.Sprintf("cannot reach %s: %s", name, said), hint: fmt.Sprintf("check that `ssh %s true` works", name)}
}

// isTransient reports whether err is a loss of contact that may end by itself.
func isTransient(err error) bool {
	access, ok := errors.AsType[*accessError](err)
	return ok && !access.lasting
}

// An ExitError is a command that ran and failed.
type ExitError struct{ Result }

func (e *ExitError) Error() string {
	what := fmt.Sprintf("exit code %d", e.Exit)
	if e.TimedOut {
		what = "timed out"
	}
	if summary := e.Summary(); summary != "" {
		return what + ": " + summary
	}
	return what
}

// lastLines returns the last n lines that are not blank, as one short line.
func lastLines(text string, n int) string {
	const limit = 400
	var kept []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			kept = append(kept, line)
		}
	}
	return prose.Clip(strings.Join(kept[max(0, len(kept)-n):], "; "), limit, "...")
}

// ShowHint makes the next step that an error of this package knows the one that the user sees.
func ShowHint(err error) error {
	type hinter interface {
		error
		Hint() string
	}
	if hinted, ok := errors.AsType[hinter](err); ok {
		return status.WithHint(err, "%s", hinted.Hint())
	}
	return err
}

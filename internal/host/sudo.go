package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// A PasswordSource returns the sudo password for the host of that name.
type PasswordSource func(ctx context.Context, host string) (string, error)

type passwordKey struct{}

// WithSudoPassword gives [Connect] a source to turn to, if sudo wants a password. It
// travels in the context since [Settings] are stored, and nothing of it may be.
func WithSudoPassword(ctx context.Context, source PasswordSource) context.Context {
	return context.WithValue(ctx, passwordKey{}, source)
}

// PasswordCommand returns the source that runs the user's command on this machine, with
// $SALVE_HOST, and takes the first line that it prints.
func PasswordCommand(command string) PasswordSource {
	return func(ctx context.Context, host string) (string, error) {
		var stdout bytes.Buffer
		process := exec.CommandContext(ctx, "sh", "-c", command)
		process.Env = append(os.Environ(), "SALVE_HOST="+host)
		// What it says goes to the user, and stays out of errors, which are recorded.
		process.Stdout, process.Stderr, process.WaitDelay = &stdout, os.Stderr, time.Second
		if err := process.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			return "", fmt.Errorf("--sudo-password-command failed: %w", err)
		}
		line, _, _ := strings.Cut(stdout.String(), "\n")
		return strings.TrimSuffix(line, "\r"), nil
	}
}

// becomeRoot finds out whether sudo wants a password. One that does not is never sent it.
func (h *Host) becomeRoot(ctx context.Context) error {
	h.sudo = true
	_, err := h.Run(ctx, Cmd("true"))
	source, _ := ctx.Value(passwordKey{}).(PasswordSource)
	if access, ok := errors.AsType[*accessError](err); !ok || !access.wantsPassword || source == nil {
		return err
	}
	password, err := source(ctx, h.name)
	if err == nil && (password == "" || strings.ContainsAny(password, "\n\r\x00")) {
		err = errors.New("it must be one line that is not empty")
	}
	if err != nil {
		return fmt.Errorf("there is no sudo password for %s: %w", h.name, err)
	}
	h.password = password
	_, err = h.Run(ctx, Cmd("true"))
	return err
}

// sudoCall returns the words that go before a command's, and what goes before its input.
// The password is sent as input, which no list of processes shows.
func (h *Host) sudoCall(mark string, c Command) (words []string, input string) {
	switch {
	case !h.sudo:
		return nil, ""
	case h.password == "":
		return []string{"sudo", "-n", "--"}, ""
	}
	// After a wrong password, sudo would take each further line for another attempt.
	if input = h.password + "\n"; len(c.Stdin) > 0 {
		input += mark + "\n"
	}
	return []string{"sudo", "-S", "-p", "", "--", "sh", "-c", skipPasswordScript, "salve", mark}, input
}

// skipPasswordScript drops its input up to the mark, so that a password which sudo
// did not ask for after all never reaches the command.
const skipPasswordScript = `while IFS= read -r line && [ "$line" != "$1" ]; do :; done; shift; exec "$@"`

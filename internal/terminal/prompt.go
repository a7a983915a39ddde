package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/term"

	"salve/internal/report"
	"salve/internal/status"
)

// Confirm returns nil only if the user says yes. After a no, the error is a
// [status.ErrGateFailed].
func (c *Console) Confirm(ctx context.Context, question string) error {
	c.progress.print(report.Safe(question) + " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.stdin).ReadString('\n')
		answers <- line
	}()
	var answer string
	select {
	case answer = <-answers:
	case <-ctx.Done():
	}
	if answer == "" || !isTerminal(c.stdin) {
		c.progress.print("\n")
	}
	switch word := strings.ToLower(strings.TrimSpace(answer)); {
	case answer == "":
		return status.WithHint(errors.New("there is no answer, so nothing was changed"), "add --yes to go ahead without the question, or --dry-run to see only the plan")
	case word == "y" || word == "yes":
		return nil
	}
	c.Note("nothing was changed")
	return fmt.Errorf("declined: %w", status.ErrGateFailed)
}

// ErrNoTerminal means that a password cannot be asked for.
var ErrNoTerminal = errors.New("standard input is no terminal")

// Password reads a line without showing it.
func (c *Console) Password(ctx context.Context, prompt string) (string, error) {
	terminal := int(c.stdin.Fd())
	echoing, err := term.GetState(terminal)
	if err != nil {
		return "", ErrNoTerminal
	}
	c.progress.print(prompt)
	defer c.progress.print("\n")
	var password []byte
	ended := make(chan error, 1)
	go func() {
		var err error
		password, err = term.ReadPassword(terminal)
		ended <- err
	}()
	select {
	case err := <-ended:
		return string(password), err
	case <-ctx.Done():
		return "", errors.Join(ctx.Err(), term.Restore(terminal, echoing))
	}
}

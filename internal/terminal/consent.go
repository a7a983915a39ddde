package terminal

import (
	"context"
	"errors"

	"salve/internal/status"
)

// A Consent asks once, if merely choosing versions would run the project's code.
type Consent struct {
	ctx     context.Context
	console *Console
	given   bool
}

// Consent returns one that asks nothing if it is given already.
func (c *Console) Consent(ctx context.Context, given bool) *Consent { return &Consent{ctx, c, given} }

// Given implements [manager.Consent].
func (c *Consent) Given() bool { return c.given }

// Grant implements [manager.Consent].
func (c *Consent) Grant() { c.given = true }

// Ask implements [manager.Consent].
func (c *Consent) Ask(reason string) error {
	if c.given {
		return nil
	}
	c.console.Settle()
	err := c.console.Confirm(c.ctx, "Choosing versions "+reason+". Go ahead?")
	if c.given = err == nil; err != nil && !errors.Is(err, status.ErrGateFailed) {
		return status.WithHint(errors.New("there is no answer, so nothing was changed"), "add --yes to go ahead without the question; with --dry-run, no file changes even then")
	}
	return err
}

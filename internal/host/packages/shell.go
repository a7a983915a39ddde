package packages

import (
	"context"
	_ "embed"
	"strconv"
	"time"

	"salve/internal/host"
)

//go:embed prelude.sh
var prelude string

// readTimeout ends a query that hangs, as on a mirror that never answers.
const readTimeout = 30 * time.Minute

// A Shell runs package managers on a host.
type Shell struct {
	Host *host.Host
	// LockWait is how long to wait for another package manager to finish.
	LockWait time.Duration
}

// Run runs a command that changes no package, and again while a lock is held.
func (s Shell) Run(ctx context.Context, args ...string) (host.Result, error) {
	c := s.command(Script{Text: `patiently "$@"`, Args: args})
	c.Timeout = readTimeout + s.LockWait
	return s.Host.Run(ctx, c)
}

// Output runs a script that changes no package, and fails unless it succeeds.
func (s Shell) Output(ctx context.Context, text string, args ...string) (string, error) {
	return s.Host.Output(ctx, s.command(Script{Text: text, Args: args}))
}

// command gives a script the functions of prelude.sh.
func (s Shell) command(script Script) host.Command {
	c := host.Script(prelude+script.Text, script.Args...)
	c.Env = []string{"SALVE_LOCK_WAIT=" + strconv.Itoa(int(s.LockWait.Seconds()))}
	return c
}

package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// Drains reports whether the user has given either of the two commands below.
func (h *Host) Drains() bool { return h.settings.Drain != "" || h.settings.Rejoin != "" }

// Drain runs the user's command that takes the host out of service, if any.
func (h *Host) Drain(ctx context.Context) error { return h.hook(ctx, "drain", h.settings.Drain) }

// Rejoin runs the user's command that puts the host back in service, if any.
func (h *Host) Rejoin(ctx context.Context) error { return h.hook(ctx, "rejoin", h.settings.Rejoin) }

// hook runs one of the user's commands on salve's own machine, where their
// tools for load balancers and hypervisors are. Names reach it as variables.
func (h *Host) hook(ctx context.Context, kind, command string, env ...string) error {
	if command == "" {
		return nil
	}
	var stdout, stderr bytes.Buffer
	process := detach(exec.CommandContext(ctx, "sh", "-c", command))
	process.Env = append(append(os.Environ(), "SALVE_HOST="+h.name), env...)
	process.Stdout, process.Stderr, process.WaitDelay = &stdout, &stderr, time.Second
	err := process.Run()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = Result{Stdout: stdout.String(), Stderr: stderr.String(), Exit: exit.ExitCode()}.Err()
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("the %s command for %s failed: %w", kind, h.name, err)
	}
	return nil
}

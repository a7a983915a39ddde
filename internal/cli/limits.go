package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/flagvalue"
	"salve/internal/limit"
)

func addLimitFlags(cmd *cobra.Command, limits *limit.Limits) {
	flags := cmd.Flags()
	*limits = limit.Default()
	flags.Var((*flagvalue.Size)(&limits.Memory), "max-memory", "stop following calls past this `SIZE` (default: half the memory)")
	flags.Var((*flagvalue.Timeout)(&limits.Time), "timeout", "stop following calls after this `TIME` (default: 10m to 30m)")
	// The help and the manual page are the same on every machine.
	flags.Lookup("max-memory").DefValue, flags.Lookup("timeout").DefValue = "", ""
}

// tidyTime is how long interrupted work gets to return.
const tidyTime = 700 * time.Millisecond

// promptly runs work that changes nothing but whole files, and so can be abandoned. After a
// signal it does not wait for a step that cannot be interrupted, such as one large parse.
func promptly(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(tidyTime):
		return ctx.Err()
	}
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"salve/internal/remediate"
	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/store"
)

const storeFlag = "store"

type storeKey struct{}

// addStoreFlag lets a command, and those under it, use another run history.
func addStoreFlag(cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	if cmd.HasSubCommands() {
		flags = cmd.PersistentFlags()
	}
	flags.String(storeFlag, "", "keep runs in this SQLite `FILE`, or at a postgres:// URL")
	return cmd
}

// locateStore puts the store's location into the command's context. It is the one
// setting that also applies to commands that take no others, such as `runs list`.
func locateStore(cmd *cobra.Command, _ []string) error {
	flag := cmd.Flag(storeFlag)
	if flag == nil {
		return nil
	}
	location := cmp.Or(flag.Value.String(), os.Getenv(settings.VariableName(storeFlag)))
	if location == "" {
		if err := settings.ApplyUserFlag(cmd, storeFlag); err != nil {
			return err
		}
		location = flag.Value.String()
	}
	cmd.SetContext(context.WithValue(cmd.Context(), storeKey{}, strings.TrimSpace(location)))
	return nil
}

// chosenStore is empty for the one in the state folder.
func chosenStore(ctx context.Context) string {
	location, _ := ctx.Value(storeKey{}).(string)
	return location
}

func openHistory(ctx context.Context) (*store.Store, error) {
	location := chosenStore(ctx)
	if location == "" {
		var err error
		if location, err = settings.HistoryPath(); err != nil {
			return nil, err
		}
	}
	return store.Open(ctx, location)
}

// withHistory returns a command's body that has the history open. The settings
// are not applied: a triage's output or limit would mean something else here.
func withHistory(act func(context.Context, *store.Store, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		history, err := openHistory(cmd.Context())
		if err != nil {
			return err
		}
		defer history.Close()
		err = act(cmd.Context(), history, args)
		if errors.Is(err, store.ErrNoRun) {
			return status.WithHint(err, "see `salve runs list`")
		}
		return err
	}
}

// recordedRuns can be read even with an error, which says that they have no folder here.
func recordedRuns(history *store.Store) (remediate.Runs, error) {
	path, err := settings.HistoryPath()
	if err != nil {
		return remediate.Runs{Store: history}, err
	}
	return remediate.Runs{Store: history, Dir: filepath.Join(filepath.Dir(path), "runs")}, nil
}

// withRuns returns the body of a command that only reads runs.
func withRuns(act func(context.Context, remediate.Runs, []string) error) func(*cobra.Command, []string) error {
	return withHistory(func(ctx context.Context, history *store.Store, args []string) error {
		runs, _ := recordedRuns(history)
		return act(ctx, runs, args)
	})
}

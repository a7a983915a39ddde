package cli

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"salve/internal/settings"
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

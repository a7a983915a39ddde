package cli

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/advisory"
	"salve/internal/cachedir"
	"salve/internal/report"
	"salve/internal/settings"
	"salve/internal/terminal"
	"salve/internal/triage"
)

func newDBCommand(console *terminal.Console) *cobra.Command {
	update := newIndexCommand(console, func(ctx context.Context, db *advisory.DB, names []string) ([]advisory.SourceStatus, error) {
		return db.UpdateNamed(ctx, names)
	})
	update.Use, update.Short = "update [ECOSYSTEM...]", "Bring the advisory data up to date"
	update.Long = `Update fetches what has changed in the named ecosystems, in KEV and in EPSS.
Given none, it takes those already indexed, or all of them the first time.`
	update.Example = `  salve db update
  salve db update PyPI npm
  salve db update --advisories ./osv --kev kev.json`
	update.ValidArgsFunction = cobra.FixedCompletions(advisory.EcosystemNames(), cobra.ShellCompDirectiveNoFileComp)

	status := newIndexCommand(console, func(ctx context.Context, db *advisory.DB, _ []string) ([]advisory.SourceStatus, error) {
		return db.Status(ctx)
	})
	status.Use, status.Short = "status", "Show the size and age of each source"
	status.Example = "  salve db status --format json"
	status.Args = checkArgs(cobra.NoArgs)

	return commandGroup("db", "Update and inspect the advisory data", update, status)
}

// newIndexCommand returns a command that acts on the indexes, and then
// describes those that act returns.
func newIndexCommand(console *terminal.Console, act func(context.Context, *advisory.DB, []string) ([]advisory.SourceStatus, error)) *cobra.Command {
	var from triage.Sources
	var as report.Format
	cmd := &cobra.Command{
		PreRunE: applySettings,
		RunE: func(cmd *cobra.Command, args []string) error {
			cache, err := settings.CacheDir()
			if err != nil {
				return err
			}
			defer cachedir.Dir(cache).Lease().End()
			db, err := from.OpenAdvisories(cache, console)
			if err != nil {
				return err
			}
			defer db.Close()
			statuses, err := act(cmd.Context(), db, args)
			console.Settle()
			switch {
			case err != nil && len(statuses) == 0:
				return err
			case as == report.AsJSON:
				return errors.Join(err, report.SourcesJSON(os.Stdout, statuses))
			default:
				return errors.Join(err, report.SourcesText(os.Stdout, statuses, time.Now(), terminal.ScreenOf(os.Stdout)))
			}
		},
	}
	addSourceFlags(cmd, &from)
	addFormat(cmd, &as)
	return cmd
}

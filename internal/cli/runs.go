package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/flagvalue"
	"salve/internal/harness"
	"salve/internal/outfile"
	"salve/internal/remediate"
	"salve/internal/report"
	"salve/internal/status"
	"salve/internal/store"
	"salve/internal/terminal"
	"salve/internal/triage/investigate"
)

func newRunsCommand(console *terminal.Console) *cobra.Command {
	// onHosts marks a command that connects to a run's hosts.
	onHosts := func(cmd *cobra.Command) *cobra.Command {
		addSudoFlags(cmd)
		cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return supplySudoPassword(cmd, console) }
		return cmd
	}
	return addStoreFlag(commandGroup("runs", "Look at, resume, revert and prune the recorded runs",
		newRunsListCommand(), newRunsShowCommand(), onHosts(newRunsResumeCommand(console)), onHosts(newRunsRevertCommand(console)),
		newRunsExportCommand(console), onHosts(newRunsPruneCommand(console)), onHosts(newRunsDeleteCommand(console))))
}

func newRunsListCommand() *cobra.Command {
	var as report.Format
	most := flagvalue.Limit(20)
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the runs, the newest first",
		Args:  checkArgs(cobra.NoArgs),
		RunE: withRuns(func(ctx context.Context, history remediate.Runs, _ []string) error {
			runs, err := history.List(ctx, int(most))
			return show(as, runs, err, report.RunsJSON, func(w io.Writer, runs []store.Run, screen report.Screen) error {
				return report.RunsText(w, runs, time.Now(), screen)
			})
		}),
	}
	addFormat(cmd, &as)
	cmd.Flags().Var(&most, "limit", "list `N` runs, or 0 for all")
	return cmd
}

func newRunsShowCommand() *cobra.Command {
	var as report.Format
	var ids []string
	var verbose bool
	cmd := &cobra.Command{
		Use:   "show RUN",
		Short: "Show a run's result, or all its events and transcripts",
		Long:  `RUN is an id, the start of one, or "last".`,
		Example: `  salve runs show last
  salve runs show k3x9 --cve CVE-2020-1747`,
		Args: checkArgs(cobra.ExactArgs(1)),
		RunE: withRuns(func(ctx context.Context, history remediate.Runs, args []string) error {
			runs, err := history.Find(ctx, args...)
			if err != nil {
				return err
			}
			if record, err := harness.Load(ctx, history.Store, runs[0]); err == nil {
				if len(ids) > 0 {
					return status.WithHint(errors.New("--cve selects transcripts of a triage"), "use --verbose for the events of a %s", runs[0].Kind)
				}
				events, err := history.Events(ctx, record)
				if err != nil {
					return err
				} else if as == report.AsJSON {
					return report.RecordJSON(os.Stdout, record, events)
				}
				return report.RecordText(os.Stdout, record, events, report.Options{Screen: terminal.ScreenOf(os.Stdout), Verbose: verbose})
			} else if !errors.Is(err, store.ErrNoRecipe) {
				return err
			}
			conversations, err := investigate.ConversationsOn(ctx, history.Store, runs[0], ids)
			if err != nil {
				return err
			}
			if as == report.AsJSON {
				return report.RunJSON(os.Stdout, runs[0], conversations)
			}
			return report.RunText(os.Stdout, runs[0], conversations, report.Options{Screen: terminal.ScreenOf(os.Stdout), Verbose: verbose || len(ids) > 0})
		}),
	}
	addFormat(cmd, &as)
	cmd.Flags().StringSliceVar(&ids, "cve", nil, "only this `ID` or alias, with its transcript; repeatable")
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "show every event or transcript")
	return cmd
}

func newRunsExportCommand(console *terminal.Console) *cobra.Command {
	var to outfile.Path
	var all bool
	cmd := &cobra.Command{
		Use:   "export [RUN...]",
		Short: "Write transcripts as chat-format JSON Lines, for fine-tuning",
		Long: `Export writes one line for each conversation of the runs, or of all runs: the
CVE, the verdict, its evidence and the transcript. The verdicts are model-labelled.
Transcripts hold parts of your code.`,
		Example: "  salve runs export --output triage.jsonl",
		RunE: withRuns(func(ctx context.Context, history remediate.Runs, args []string) error {
			runs, err := history.Find(ctx, args...)
			if len(args) == 0 {
				runs, err = history.Store.Runs(ctx, 0)
				slices.Reverse(runs)
			}
			if err != nil {
				return err
			}
			var written, left int
			err = to.Write(func(out *os.File) (err error) {
				written, left, err = investigate.Export(ctx, history.Store, runs, all, func(c []investigate.Conversation) error { return report.Examples(out, c) })
				return err
			})
			switch {
			case err != nil:
			case left > 0:
				console.Note("exported %d of %d conversations; --all adds those whose answer did not count", written, written+left)
			case written == 0:
				console.Note("there is no conversation to export; `salve triage --model` records them")
			}
			return err
		}),
	}
	cmd.Flags().StringVarP((*string)(&to), "output", "o", "", "write to `FILE`")
	cmd.Flags().BoolVar(&all, "all", false, "add unsure, ungrounded, overruled and failed answers")
	return cmd
}

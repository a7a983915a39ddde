package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/harness"
	"salve/internal/outfile"
	"salve/internal/report"
	"salve/internal/status"
	"salve/internal/store"
	"salve/internal/terminal"
	"salve/internal/triage/investigate"
)

// lastRun stands for the newest run's id.
const lastRun = "last"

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

func findRuns(ctx context.Context, history *store.Store, ids []string) ([]store.Run, error) {
	var runs []store.Run
	for _, id := range ids {
		if id == lastRun {
			newest, err := history.Runs(ctx, 1)
			if err != nil {
				return nil, err
			} else if len(newest) > 0 {
				id = newest[0].ID
			}
		}
		run, err := history.Find(ctx, id)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(runs, func(other store.Run) bool { return other.ID == run.ID }) {
			run.State = trueState(run)
			runs = append(runs, run)
		}
	}
	return runs, nil
}

func newRunsListCommand() *cobra.Command {
	var as format
	most := limit(20)
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the runs, the newest first",
		Args:  checkArgs(cobra.NoArgs),
		RunE: withHistory(func(ctx context.Context, history *store.Store, _ []string) error {
			runs, err := history.Runs(ctx, int(most))
			for i := range runs {
				runs[i].State = trueState(runs[i])
			}
			switch {
			case err != nil:
				return err
			case as == formatJSON:
				return report.RunsJSON(os.Stdout, runs)
			default:
				return report.RunsText(os.Stdout, runs, time.Now(), terminal.ScreenOf(os.Stdout))
			}
		}),
	}
	addFormat(cmd, &as)
	cmd.Flags().Var(&most, "limit", "list `N` runs, or 0 for all")
	return cmd
}

func newRunsShowCommand() *cobra.Command {
	var as format
	var ids []string
	var verbose bool
	cmd := &cobra.Command{
		Use:   "show RUN",
		Short: "Show a run's result, or all its events and transcripts",
		Long:  `RUN is an id, the start of one, or "last".`,
		Example: `  salve runs show last
  salve runs show k3x9 --cve CVE-2020-1747`,
		Args: checkArgs(cobra.ExactArgs(1)),
		RunE: withHistory(func(ctx context.Context, history *store.Store, args []string) error {
			runs, err := findRuns(ctx, history, args)
			if err != nil {
				return err
			}
			if record, err := harness.Load(ctx, history, runs[0]); err == nil {
				if len(ids) > 0 {
					return status.WithHint(errors.New("--cve selects transcripts of a triage"), "use --verbose for the events of a %s", runs[0].Kind)
				}
				return showRecord(ctx, history, record, as, verbose)
			} else if !errors.Is(err, store.ErrNoRecipe) {
				return err
			}
			conversations, err := investigate.Conversations(ctx, history, runs[0])
			if err != nil {
				return err
			}
			if len(ids) > 0 {
				conversations = slices.DeleteFunc(conversations, func(c investigate.Conversation) bool { return !slices.ContainsFunc(ids, c.Finding.HasID) })
				if len(conversations) == 0 {
					return fmt.Errorf("run %s has no transcript on %s", runs[0].ID, ids[0])
				}
			}
			if as == formatJSON {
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

func showRecord(ctx context.Context, history *store.Store, record *harness.Record, as format, verbose bool) error {
	var events []harness.Event
	for _, target := range append([]string{harness.WholeRun}, record.Recipe.Targets...) {
		more, err := harness.StoreLog{Store: history}.Events(ctx, record.Run.ID, target)
		if err != nil {
			return err
		}
		events = append(events, more...)
	}
	if as == formatJSON {
		return report.RecordJSON(os.Stdout, record, events)
	}
	return report.RecordText(os.Stdout, record, events, report.Options{Screen: terminal.ScreenOf(os.Stdout), Verbose: verbose})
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
		RunE: withHistory(func(ctx context.Context, history *store.Store, args []string) error {
			runs, err := findRuns(ctx, history, args)
			if len(args) == 0 {
				runs, err = history.Runs(ctx, 0)
				slices.Reverse(runs)
			}
			if err != nil {
				return err
			}
			written, left := 0, 0
			err = to.Write(func(out *os.File) error {
				for _, run := range runs {
					conversations, err := investigate.Conversations(ctx, history, run)
					if err != nil {
						return err
					}
					total := len(conversations)
					conversations = slices.DeleteFunc(conversations, func(c investigate.Conversation) bool { return !all && !c.Sound() })
					written, left = written+len(conversations), left+total-len(conversations)
					if err := report.Examples(out, conversations); err != nil {
						return err
					}
				}
				return nil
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

package cli

import (
	"os"

	"github.com/spf13/cobra"

	"salve/internal/notes"
	"salve/internal/report"
	"salve/internal/settings"
	"salve/internal/terminal"
)

func newNotesCommand(console *terminal.Console) *cobra.Command {
	return commandGroup("notes", "Show what salve knows about the code behind a flaw",
		newNotesListCommand(), newNotesShowCommand(console))
}

func addNotesFlag(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVar(files, "notes", nil, "add the triage notes in `FILE`; repeatable")
}

func newNotesListCommand() *cobra.Command {
	var files []string
	var as format
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the triage notes in force",
		Example: "  salve notes list --notes ours.jsonl",
		Args:    checkArgs(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := settings.ApplyUser(cmd); err != nil {
				return err
			}
			set, err := notes.Load(files...)
			if err != nil {
				return err
			}
			if as == formatJSON {
				return report.NotesJSON(os.Stdout, set.All())
			}
			return report.NotesText(os.Stdout, set.All(), terminal.ScreenOf(os.Stdout))
		},
	}
	addNotesFlag(cmd, &files)
	addFormat(cmd, &as)
	return cmd
}

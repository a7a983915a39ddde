package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"salve/internal/report"
	"salve/internal/terminal"
	"salve/internal/triage"
)

func newNotesCommand(console *terminal.Console) *cobra.Command {
	return commandGroup("notes", "Show what salve knows about the code behind a flaw",
		newNotesListCommand(), newNotesShowCommand(console), newNotesDraftCommand(console))
}

func addNotesFlag(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVar(files, "notes", nil, "add the triage notes in `FILE`; repeatable")
}

func newNotesListCommand() *cobra.Command {
	var files []string
	var as report.Format
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the triage notes in force",
		Example: "  salve notes list --notes ours.jsonl",
		Args:    checkArgs(cobra.NoArgs),
		PreRunE: applySettings,
		RunE: func(cmd *cobra.Command, _ []string) error {
			set, err := languagesOf(cmd.Context()).LoadNotes(files...)
			if err != nil {
				return err
			}
			return show(as, set.All(), nil, report.NotesJSON, report.NotesText)
		},
	}
	addNotesFlag(cmd, &files)
	addFormat(cmd, &as)
	return cmd
}

func newNotesShowCommand(console *terminal.Console) *cobra.Command {
	var config triage.Config
	var as report.Format
	var ecosystem string
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show a flaw's vulnerable symbols, and where each comes from",
		Long: `Show gives, for a flaw in a PyPI, npm or Go package, the triage note if there is
one, the symbols that the advisory names, and those that the fixed release changed.`,
		Example:           "  salve notes show CVE-2020-1747\n  salve notes show CVE-2024-29415 --ecosystem npm",
		Args:              checkArgs(cobra.ExactArgs(1)),
		ValidArgsFunction: completeNoteIDs,
		PreRunE:           applySettings,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if config.Installation, err = installation(languagesOf(cmd.Context()), console); err != nil {
				return err
			}
			flaws, err := triage.FindFlaws(cmd.Context(), config, strings.TrimSpace(args[0]), ecosystem)
			console.Settle()
			return show(as, flaws, err, report.FlawsJSON, report.FlawsText)
		},
	}
	addSourceFlags(cmd, &config.Sources)
	addNotesFlag(cmd, &config.Notes)
	addFormat(cmd, &as)
	cmd.Flags().StringVar(&ecosystem, "ecosystem", "", "look in `NAME`: pypi, npm or go (default: that of the id's note, else pypi)")
	return cmd
}

func completeNoteIDs(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var ids []string
	if set, err := languagesOf(cmd.Context()).LoadNotes(); err == nil && len(args) == 0 {
		for _, note := range set.All() {
			ids = append(ids, cobra.CompletionWithDesc(note.CVE, note.Package))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

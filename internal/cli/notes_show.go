package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"salve/internal/notes"
	"salve/internal/report"
	"salve/internal/status"
	"salve/internal/vuln"
)

func newNotesShowCommand(voice *voice) *cobra.Command {
	var from sources
	var files []string
	var as format
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show a flaw's vulnerable symbols, and where each comes from",
		Long: `Show gives, for a flaw in a Python package, the triage note if there is one, the
symbols that the advisory names, and those that the fixed release changed.`,
		Example:           "  salve notes show CVE-2020-1747",
		Args:              checkArgs(cobra.ExactArgs(1)),
		ValidArgsFunction: completeNoteIDs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := applyUserSettings(cmd); err != nil {
				return err
			}
			set, err := notes.Load(files...)
			if err != nil {
				return err
			}
			flaws, err := findFlaws(cmd.Context(), strings.TrimSpace(args[0]), set, &from, voice)
			if err != nil {
				return err
			}
			voice.settle()
			if as == formatJSON {
				return report.FlawsJSON(os.Stdout, flaws)
			}
			return report.FlawsText(os.Stdout, flaws, screenOf(os.Stdout))
		},
	}
	from.addFlags(cmd)
	addNotesFlag(cmd, &files)
	addFormat(cmd, &as)
	return cmd
}

func completeNoteIDs(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var ids []string
	if set, err := notes.Load(); err == nil && len(args) == 0 {
		for _, note := range set.All() {
			ids = append(ids, cobra.CompletionWithDesc(note.CVE, note.Package))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// findFlaws asks every source about an id. A note is shown even when the
// advisory or the releases cannot be had.
func findFlaws(ctx context.Context, id string, set *notes.Set, from *sources, sink status.Sink) ([]report.Flaw, error) {
	cache, err := cacheDir()
	if err != nil {
		return nil, err
	}
	index, err := from.openIndex(cache, sink)
	if err != nil {
		return nil, err
	}
	db, err := from.openAdvisories(cache, sink)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	filed := set.Find(id)
	affected, err := db.Lookup(ctx, vuln.PyPI, id)
	if err != nil {
		if len(filed) == 0 || ctx.Err() != nil {
			return nil, err
		}
		sink.Warn(err.Error())
	}

	var flaws []report.Flaw
	deriver := from.newDeriver(cache, index, sink)
	for _, a := range affected {
		flaw := report.Flaw{Package: a.Package, Advisory: &a.Advisory}
		if note, ok := set.For(vuln.Package{Ecosystem: vuln.PyPI, Name: a.Package}, a.Advisory); ok {
			flaw.Note = &note
		}
		if flaw.Fix, err = deriver.Derive(ctx, a.Package, nil, a.Advisory); err != nil {
			flaw.NoFix = err.Error()
		}
		flaws = append(flaws, flaw)
	}
	for _, note := range filed {
		if !slices.ContainsFunc(flaws, func(flaw report.Flaw) bool { return flaw.Package == note.Package }) {
			flaws = append(flaws, report.Flaw{Package: note.Package, Note: &note, NoFix: "no advisory names the fixed release"})
		}
	}
	if len(flaws) == 0 {
		return nil, withHint(fmt.Errorf("no note and no PyPI advisory has the id %s", id), "see `salve notes list`; for a recent flaw, run `salve db update`")
	}
	return flaws, ctx.Err()
}

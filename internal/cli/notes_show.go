package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"salve/internal/advisory"
	"salve/internal/lang/golang/gotool"
	gosymbols "salve/internal/lang/golang/symbols"
	jssymbols "salve/internal/lang/javascript/symbols"
	pysymbols "salve/internal/lang/python/symbols"
	"salve/internal/notes"
	"salve/internal/reach/fixdiff"
	"salve/internal/report"
	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/terminal"
	"salve/internal/vuln"
)

func newNotesShowCommand(console *terminal.Console) *cobra.Command {
	var from sources
	var files []string
	var as format
	var ecosystem string
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show a flaw's vulnerable symbols, and where each comes from",
		Long: `Show gives, for a flaw in a PyPI, npm or Go package, the triage note if there is
one, the symbols that the advisory names, and those that the fixed release changed.`,
		Example:           "  salve notes show CVE-2020-1747\n  salve notes show CVE-2024-29415 --ecosystem npm",
		Args:              checkArgs(cobra.ExactArgs(1)),
		ValidArgsFunction: completeNoteIDs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := settings.ApplyUser(cmd); err != nil {
				return err
			}
			set, err := notes.Load(files...)
			if err != nil {
				return err
			}
			id := strings.TrimSpace(args[0])
			within, err := ecosystemOfFlaw(id, ecosystem, set)
			if err != nil {
				return err
			}
			flaws, err := findFlaws(cmd.Context(), within, id, set, &from, console)
			if err != nil {
				return err
			}
			console.Settle()
			if as == formatJSON {
				return report.FlawsJSON(os.Stdout, flaws)
			}
			return report.FlawsText(os.Stdout, flaws, terminal.ScreenOf(os.Stdout))
		},
	}
	from.addFlags(cmd)
	addNotesFlag(cmd, &files)
	addFormat(cmd, &as)
	cmd.Flags().StringVar(&ecosystem, "ecosystem", "", "look in `NAME`: pypi, npm or go (default: that of the id's note, else pypi)")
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

// ecosystemOfFlaw chooses where to look, since each ecosystem's advisories are a download.
func ecosystemOfFlaw(id, named string, set *notes.Set) (vuln.Ecosystem, error) {
	for _, ecosystem := range []vuln.Ecosystem{vuln.PyPI, vuln.NPM, vuln.Go} {
		if strings.EqualFold(named, string(ecosystem)) {
			return ecosystem, nil
		}
	}
	switch filed := set.Find(id); {
	case named != "":
		return "", status.WithHint(fmt.Errorf("no symbols are derived for the ecosystem %q", named), "give --ecosystem pypi, npm or go")
	case len(filed) > 0:
		return filed[0].Ecosystem, nil
	case strings.HasPrefix(strings.ToUpper(id), "GO-"):
		return vuln.Go, nil
	}
	return vuln.PyPI, nil
}

// A fixReader derives one ecosystem's fixes, and finds their symbols in an advisory's prose.
type fixReader struct {
	derive func(ctx context.Context, name string, adv vuln.Advisory) (*fixdiff.Fix, error)
	named  func(adv vuln.Advisory, symbols []string) []string
}

func (s *sources) newFixReader(ecosystem vuln.Ecosystem, cache string, sink status.Sink) (fixReader, error) {
	switch ecosystem {
	case vuln.NPM:
		return fixReader{s.newNPMDeriver(cache, s.openRegistry(cache, sink), sink).Derive, jssymbols.Named}, nil
	case vuln.Go:
		deriver := s.newGoDeriver(cache, gotool.New(s.offline), sink)
		return fixReader{func(ctx context.Context, name string, adv vuln.Advisory) (*fixdiff.Fix, error) {
			return deriver.Derive(ctx, vuln.Package{Name: name}, adv)
		}, gosymbols.Named}, nil
	}
	index, err := s.openIndex(cache, sink)
	if err != nil {
		return fixReader{}, err
	}
	deriver := s.newDeriver(cache, index, sink)
	return fixReader{func(ctx context.Context, name string, adv vuln.Advisory) (*fixdiff.Fix, error) {
		return deriver.Derive(ctx, name, nil, adv)
	}, pysymbols.Named}, nil
}

func (r fixReader) read(ctx context.Context, a advisory.Affected) report.Flaw {
	flaw := report.Flaw{Package: a.Package, Advisory: &a.Advisory}
	fix, err := r.derive(ctx, a.Package, a.Advisory)
	if err != nil {
		flaw.NoFix = err.Error()
		return flaw
	}
	names := slices.Clone(fix.Commit)
	for _, symbol := range fix.Changed {
		names = append(names, symbol.Name)
	}
	slices.Sort(names)
	flaw.Fix, flaw.NamedInText = fix, r.named(a.Advisory, slices.Compact(names))
	return flaw
}

// findFlaws asks every source about an id. A note is shown even when the
// advisory or the releases cannot be had.
func findFlaws(ctx context.Context, ecosystem vuln.Ecosystem, id string, set *notes.Set, from *sources, sink status.Sink) ([]report.Flaw, error) {
	cache, err := settings.CacheDir()
	if err != nil {
		return nil, err
	}
	fixes, err := from.newFixReader(ecosystem, cache, sink)
	if err != nil {
		return nil, err
	}
	db, err := from.openAdvisories(cache, sink)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	filed := set.Find(id)
	affected, err := db.Lookup(ctx, ecosystem, id)
	if err != nil {
		if len(filed) == 0 || ctx.Err() != nil {
			return nil, err
		}
		sink.Warn(err.Error())
	}

	var flaws []report.Flaw
	for _, a := range affected {
		flaw := fixes.read(ctx, a)
		if note, ok := set.For(vuln.Package{Ecosystem: ecosystem, Name: a.Package}, a.Advisory); ok {
			flaw.Note = &note
		}
		flaws = append(flaws, flaw)
	}
	for _, note := range filed {
		if !slices.ContainsFunc(flaws, func(flaw report.Flaw) bool { return flaw.Package == note.Package }) {
			flaws = append(flaws, report.Flaw{Package: note.Package, Note: &note, NoFix: "no advisory names the fixed release"})
		}
	}
	if len(flaws) == 0 {
		return nil, status.WithHint(fmt.Errorf("no note and no %s advisory has the id %s", ecosystem, id),
			"see `salve notes list`, or name another --ecosystem; for a recent flaw, run `salve db update`")
	}
	return flaws, ctx.Err()
}

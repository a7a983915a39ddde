package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"salve/internal/flagvalue"
	"salve/internal/lists"
	"salve/internal/outfile"
	"salve/internal/report"
	"salve/internal/source"
	"salve/internal/status"
	"salve/internal/terminal"
	"salve/internal/triage"
	"salve/internal/triage/codebase"
	"salve/internal/vuln"
)

// fewFindings is the most findings for which --cve implies --verbose.
const fewFindings = 5

// reportFlags says how a triage's result is written.
type reportFlags struct {
	format                        report.Format
	output                        outfile.Path
	reports                       []target
	limit                         flagvalue.Limit
	quiet, verbose, showDismissed bool

	issuerFlags
	proof vuln.Confidence
}

func (f *reportFlags) addReportFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flagvalue.AddChoice(cmd, &f.format, "format", report.TriageFormats, "`FORMAT` of the result: "+formatNames(report.TriageFormats))
	flags.StringVarP((*string)(&f.output), "output", "o", "", "write the result to `FILE`")
	flags.Var(flagvalue.List(&f.reports, parseTarget), "report", "also write `FORMAT=FILE`; repeatable")
	flags.Var(&f.limit, "limit", "list the `N` most urgent findings; the gate sees all")
	flags.BoolVar(&f.showDismissed, "show-dismissed", false, "list the dismissed findings, with their proofs")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show whole paths and justifications, and a model's steps")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "no progress or warnings; as text, only the summary")
	flagvalue.AddChoice(cmd, &f.proof, "vex-confidence", []vuln.Confidence{vuln.High, vuln.Medium}, "least `CONFIDENCE` for not_affected: high or medium")
	f.addIssuerFlags(cmd)
}

// targets returns all that the run writes, the main result last.
func (f *reportFlags) targets() []target {
	return append(slices.Clone(f.reports), target{f.format, f.output})
}

// outputPaths returns the files that the run writes.
func (f *reportFlags) outputPaths() []string {
	return lists.Map(f.targets(), func(t target) string { return string(t.output) })
}

// checkOutputs fails now if writing would fail after all the work.
func (f *triageFlags) checkOutputs() error {
	taken := map[string]report.Format{}
	for _, t := range f.targets() {
		if other, twice := taken[t.output.Identity()]; twice {
			return status.WithHint(fmt.Errorf("both %s and %s would be written to %s", other, t.format, t.output.Name()), "give each report a file of its own")
		}
		taken[t.output.Identity()] = t.format
		if err := t.output.Check(); err != nil {
			return err
		}
	}
	return nil
}

// report records the result, and writes every target, also when one of them fails.
func (f *triageFlags) report(ctx context.Context, done *triage.Analysis, record *triageRecord, console *terminal.Console) error {
	code, err := done.OpenCode()
	if err != nil {
		return err
	}
	defer code.Close()
	document := f.document(done, code)
	record.add(ctx, document)

	var failures []error
	var written []string
	for _, t := range f.targets() {
		if err := t.output.Write(func(out *os.File) error { return f.render(t, out, document) }); err != nil {
			failures = append(failures, err)
		} else if !t.output.IsStdout() {
			written = append(written, string(t.output))
		}
	}
	writesVEX := slices.ContainsFunc(f.targets(), func(t target) bool { return t.format == report.AsOpenVEX || t.format == report.AsCycloneDX })
	if writesVEX && document.Unproven() > 0 {
		console.Note("VEX leaves %d of the dismissed findings under investigation; --vex-confidence medium makes them not_affected", document.Unproven())
	}
	switch {
	case len(written) == 0:
	case f.output.IsStdout():
		console.Note("wrote %s", strings.Join(written, ", "))
	default:
		console.Note("wrote %s; %s", strings.Join(written, ", "), report.Summary(done.Result, f.gate))
	}
	return errors.Join(failures...)
}

func (f *triageFlags) render(t target, out *os.File, document report.Document) error {
	byID := len(f.Filter.CVEs) > 0
	return document.Write(out, t.format, report.Options{
		Gate: f.gate, Limit: int(f.limit), Screen: terminal.ScreenOf(out), Quiet: f.quiet && t.output == f.output,
		ShowDismissed: f.showDismissed || byID,
		EveryFinding:  byID || len(f.Filter.Packages) > 0,
		Verbose:       f.verbose || byID && len(document.Findings) <= fewFindings,
	})
}

func (f *triageFlags) document(done *triage.Analysis, code *codebase.Codebase) report.Document {
	dir := source.Resolved(f.Dir)
	return report.Document{
		Result: done.Result, Gate: f.gate, Limit: int(f.limit), Issuer: f.issuer(), Proof: f.proof,
		Filtered: len(f.Filter.CVEs)+len(f.Filter.Packages) > 0, Project: filepath.Base(dir), Folder: source.FolderInRepository(dir),
		Source: report.SourceIn(code),
	}
}

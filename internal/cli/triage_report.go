package cli

import (
	"os"

	"github.com/spf13/cobra"

	"salve/internal/report"
)

// fewFindings is the most findings for which --cve implies --verbose.
const fewFindings = 5

// reportFlags says how a triage's result is written.
type reportFlags struct {
	format                        format
	output                        output
	limit                         limit
	quiet, verbose, showDismissed bool
}

func (f *reportFlags) addReportFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	addFormat(cmd, &f.format)
	flags.StringVarP((*string)(&f.output), "output", "o", "", "write the result to `FILE`")
	flags.Var(&f.limit, "limit", "list the `N` most urgent findings; the gate sees all")
	flags.BoolVar(&f.showDismissed, "show-dismissed", false, "list the dismissed findings, with their proofs")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show whole paths and justifications, and a model's steps")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "no progress or warnings; as text, only the summary")
}

// checkOutputs fails now if writing would fail after all the work.
func (f *reportFlags) checkOutputs() error { return f.output.check() }

// report writes the result.
func (f *triageFlags) report(done *analysis, voice *voice) error {
	result := done.result
	byID := len(f.cves) > 0
	opts := report.Options{
		Gate: f.gate, Limit: int(f.limit), Quiet: f.quiet,
		ShowDismissed: f.showDismissed || byID,
		EveryFinding:  byID || len(f.packages) > 0,
		Verbose:       f.verbose || byID && len(result.Findings) <= fewFindings,
	}
	write := report.Text
	if f.format == formatJSON {
		write = report.JSON
	}
	err := f.output.write(func(out *os.File) error {
		opts.Screen = screenOf(out)
		return write(out, result, opts)
	})
	if err != nil {
		return err
	}
	if !f.output.isStdout() {
		voice.note("wrote %s; %s", f.output, report.Summary(result, f.gate))
	}
	return nil
}

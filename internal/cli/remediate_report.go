package cli

import (
	"context"
	"os"

	"salve/internal/flagvalue"
	"salve/internal/harness"
	"salve/internal/outfile"
	"salve/internal/remediate"
	"salve/internal/report"
	"salve/internal/skill/deps"
	"salve/internal/skill/hostcve"
	"salve/internal/terminal"
)

func (f *remediateFlags) write(skill harness.Skill, result *harness.Result, console *terminal.Console) error {
	err := f.output.Write(func(out *os.File) error {
		opts := report.Options{Screen: terminal.ScreenOf(out), Verbose: f.verbose, Quiet: f.quiet, Reverting: f.reverting}
		return report.Remediation(out, f.format, skill, result, opts)
	})
	if err == nil && !f.output.IsStdout() {
		console.Note("wrote %s; %s", f.output, report.RemediationSummary(result, skill.Spec()))
	}
	return err
}

// writeFixed states in OpenVEX what a run has fixed, if the user asked for that.
func (f *remediateFlags) writeFixed(ctx context.Context, work remediate.Work, result *harness.Result, console *terminal.Console) error {
	if f.reverting {
		return nil
	}
	switch skill := work.Skill.(type) {
	case *deps.Skill:
		if err := skill.Fault(); err != nil {
			return err
		}
		return f.vex.write(report.FixedByUpgrades(skill.Report(result)), console)
	case *hostcve.Skill:
		if p := work.Settings.(remediate.Patch); p.VEX != "" {
			fixes, err := skill.Fixed(ctx, result)
			if err != nil {
				return err
			}
			return (&vexOutput{outfile.Path(p.VEX), issuerFlags{p.VEXAuthor, flagvalue.PackageURL(p.VEXProduct)}}).write(fixes, console)
		}
	}
	return nil
}

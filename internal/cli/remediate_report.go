package cli

import (
	"cmp"
	"context"
	"os"
	"slices"

	"salve/internal/flagvalue"
	"salve/internal/harness"
	"salve/internal/outfile"
	"salve/internal/remediate"
	"salve/internal/report"
	"salve/internal/skill/deps"
	"salve/internal/skill/hostcve"
	"salve/internal/skill/stig"
	"salve/internal/terminal"
)

func (f *remediateFlags) write(skill harness.Skill, result *harness.Result, console *terminal.Console) error {
	err := f.output.Write(func(out *os.File) error { return f.render(out, skill, result) })
	if err == nil && !f.output.IsStdout() {
		console.Note("wrote %s; %s", f.output, report.RemediationSummary(result, skill.Spec()))
	}
	return err
}

// render chooses the report for a skill's result.
func (f *remediateFlags) render(out *os.File, skill harness.Skill, result *harness.Result) error {
	opts := report.Options{Screen: terminal.ScreenOf(out), Verbose: f.verbose, Quiet: f.quiet}
	switch skill := skill.(type) {
	case *deps.Skill:
		switch {
		case f.format == formatMarkdown:
			return report.FixMarkdown(out, skill.Report(result))
		case slices.ContainsFunc(result.Items, func(item harness.ItemResult) bool { return item.Reverted }):
		case f.format == formatJSON:
			return report.FixJSON(out, skill.Report(result))
		default:
			return report.FixText(out, skill.Report(result), opts)
		}
	case *stig.Skill:
		if f.format == formatJSON {
			return report.HardeningJSON(out, result, skill.Scores(result))
		} else if !f.reverting {
			return cmp.Or(report.RemediationText(out, result, skill.Spec(), opts), report.ScoresText(out, skill.Scores(result)))
		}
	}
	if f.format == formatJSON {
		return report.RemediationJSON(out, result)
	}
	return report.RemediationText(out, result, skill.Spec(), opts)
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

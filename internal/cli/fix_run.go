package cli

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"salve/internal/harness"
	"salve/internal/report"
	"salve/internal/settings"
	"salve/internal/skill/deps"
	"salve/internal/status"
	"salve/internal/terminal"
	"salve/internal/triage"
)

// A fixRun is the deps skill, wired to triage.
type fixRun struct {
	settings triage.FixSettings
	skill    *deps.Skill
	release  func() error
	console  *terminal.Console
}

func newFixRun(ctx context.Context, s triage.FixSettings, consent *consent, console *terminal.Console) (_ *fixRun, err error) {
	c := triage.Config{Dir: s.Dir, Inputs: s.Inputs}
	if c.Installation, err = installation(languagesOf(ctx), console); err != nil {
		return nil, err
	}
	history, err := settings.HistoryPath()
	if err != nil {
		return nil, err
	}
	c.StateDir = filepath.Dir(history)
	if c.UserRulings, c.ProjectRulings, err = settings.Decisions(s.Dir, ""); err != nil {
		return nil, err
	}
	config, release, err := c.ForUpgrades(s.Options)
	if err != nil {
		return nil, err
	}
	config.Consent = consent
	return &fixRun{settings: s, skill: deps.New(config), release: release, console: console}, nil
}

func (r *fixRun) close() {
	r.skill.Close()
	_ = r.release() // the advisories were only read
}

func (r *fixRun) remediation(vex *vexOutput) remediation {
	writer := func(own func(*deps.Result, *os.File) error, ofRevert func(*os.File, *harness.Result) error) func(*os.File, *harness.Result) error {
		return func(out *os.File, result *harness.Result) error {
			if slices.ContainsFunc(result.Items, func(item harness.ItemResult) bool { return item.Reverted }) {
				return ofRevert(out, result)
			}
			return own(r.skill.Report(result), out)
		}
	}
	options := func(out *os.File) report.Options {
		return report.Options{Screen: terminal.ScreenOf(out), Verbose: r.console.Verbose, Quiet: r.console.Quiet}
	}
	return remediation{
		kind: fixKind, targets: []string{r.settings.Dir}, settings: r.settings.WithoutSecrets(secrets()), skill: r.skill,
		caution: "Installing and testing run the project's code, and its dependencies', with your rights.",
		formats: map[format]func(*os.File, *harness.Result) error{
			formatText: writer(func(fix *deps.Result, out *os.File) error { return report.FixText(out, fix, options(out)) },
				func(out *os.File, result *harness.Result) error {
					return report.RemediationText(out, result, r.skill.Spec(), options(out))
				}),
			formatJSON: writer(func(fix *deps.Result, out *os.File) error { return report.FixJSON(out, fix) },
				func(out *os.File, result *harness.Result) error { return report.RemediationJSON(out, result) }),
			formatMarkdown: func(out *os.File, result *harness.Result) error {
				return report.FixMarkdown(out, r.skill.Report(result))
			},
		},
		after: func(result *harness.Result) error {
			if err := r.skill.Fault(); err != nil {
				return err
			}
			return vex.write(report.FixedByUpgrades(r.skill.Report(result)), r.console)
		},
	}
}

// rebuildFix is the [rebuilder] of a fix.
func rebuildFix(ctx context.Context, stored json.RawMessage, console *terminal.Console) (remediation, error) {
	chosen, err := triage.ParseFixSettings(stored, languagesOf(ctx))
	if err != nil {
		return remediation{}, err
	}
	run, err := newFixRun(ctx, chosen, &consent{ctx: ctx, console: console}, console)
	if err != nil {
		return remediation{}, err
	}
	return run.remediation(&vexOutput{}), nil
}

// consent asks once, if merely choosing versions would run the project's code.
type consent struct {
	ctx     context.Context
	console *terminal.Console
	given   bool
}

func (c *consent) Given() bool { return c.given }

func (c *consent) Grant() { c.given = true }

func (c *consent) Ask(reason string) error {
	if c.given {
		return nil
	}
	c.console.Settle()
	err := c.console.Confirm(c.ctx, "Choosing versions "+reason+". Go ahead?")
	if c.given = err == nil; err != nil && !errors.Is(err, status.ErrGateFailed) {
		return status.WithHint(errors.New("there is no answer, so nothing was changed"), "add --yes to go ahead without the question; with --dry-run, no file changes even then")
	}
	return err
}

package cli

import (
	"context"
	"encoding/json"
	"path/filepath"

	"salve/internal/limit"
	"salve/internal/remediate"
	"salve/internal/settings"
	"salve/internal/skill/deps"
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

func newFixRun(ctx context.Context, s triage.FixSettings, revise triage.Reviser, consent *terminal.Consent, console *terminal.Console) (_ *fixRun, err error) {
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
	if c.Facts, err = settings.Facts(s.Dir, ""); err != nil {
		return nil, err
	}
	config, release, err := c.ForUpgrades(s.Options, revise)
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

func (r *fixRun) work() remediate.Work {
	return remediate.Work{
		Kind: fixKind, Settings: r.settings.WithoutSecrets(secrets()), Skill: r.skill,
		Caution: "Installing and testing run the project's code, and its dependencies', with your rights.",
	}
}

// rebuildFix is the [remediate.Rebuilder] of a fix.
func rebuildFix(ctx context.Context, stored json.RawMessage, console *terminal.Console) (remediate.Work, error) {
	chosen, err := triage.ParseFixSettings(stored, languagesOf(ctx))
	if err != nil {
		return remediate.Work{}, err
	}
	chosen.Limits = limit.Default()
	limitCollector(chosen.Limits)
	run, err := newFixRun(ctx, chosen, nil, console.Consent(ctx, false), console)
	if err != nil {
		return remediate.Work{}, err
	}
	return run.work(), nil
}

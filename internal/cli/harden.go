package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/harness"
	"salve/internal/report"
	"salve/internal/settings"
	"salve/internal/skill/stig"
	"salve/internal/status"
	"salve/internal/terminal"
)

const (
	hardenKind = "harden"
	// shortestLockoutTimer leaves the time for a login over a good connection.
	shortestLockoutTimer = 5 * time.Second
)

// hardenFlags is a harden run as the user asked for it.
type hardenFlags struct {
	shared             remediateFlags
	hosts              hostFlags
	skill              stig.Settings
	content, tailoring string
}

// hardenSettings are stored with a run.
type hardenSettings struct {
	Version int `json:"version"`
	stig.Settings
}

func newHardenCommand(console *terminal.Console) *cobra.Command {
	var f hardenFlags
	cmd := &cobra.Command{
		Use:   "harden HOST... --profile PROFILE --content FILE",
		Short: "Bring hosts in line with a STIG or CIS profile, and keep what leaves them healthy",
		Long: `Harden scans each host with its OpenSCAP, shows the rules that fail, asks, and
runs the SCAP content's own fixes. It saves a checkpoint first, then checks the
host's health and scans again. A rule that breaks the host is found, undone and
explained; the rest is kept. If a rule locks salve out, a timer on the host
undoes it.

Fixes that the checkpoint cannot undo, such as those that install or remove
packages, are named in the plan and left out, unless you ask for them or give
salve a way to take snapshots.

The exit code is 1 if a rule still fails, and 2 if a host could not be worked on
or needs a person. Each flag is also a variable (SALVE_PROFILE) and a key of
your own salve.toml.`,
		Example: `  salve harden web1 --profile stig --content ssg-rhel9-ds.xml --dry-run
  salve harden web1 --profile cis --content ssg-rhel9-ds.xml --health 'curl -fsS localhost/health'
  salve harden web1 --profile stig --content ssg-rhel9-ds.xml --rule 'sshd_*' --yes`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := settings.ApplyUser(cmd); err != nil {
				return err
			}
			names, settings, err := f.settings(cmd, args, console)
			if err != nil {
				return err
			}
			work := settings.remediation()
			work.targets = names
			return hostHint(f.shared.run(cmd.Context(), console, work))
		},
	}
	flags, s := cmd.Flags(), &f.skill
	flags.SortFlags = false
	flags.StringVar(&s.Profile, "profile", "", "the `PROFILE`'s id or its end, such as stig or cis")
	flags.StringVar(&f.content, "content", "", "SCAP source data stream: a `FILE` here, or else a full path on the hosts")
	flags.StringVar(&f.tailoring, "tailoring", "", "XCCDF tailoring `FILE`, found in the same way")
	flags.StringSliceVar(&s.Rules, "rule", nil, "only the rule of this `ID` or pattern; may be repeated")
	flags.StringSliceVar(&s.SkipRules, "skip-rule", nil, "leave the rule of this `ID` or pattern alone; may be repeated")
	flags.BoolVar(&s.AllowIrreversible, "allow-irreversible", false, "also run the fixes that the checkpoint cannot undo")
	s.LockoutTimer = stig.DefaultLockoutTimer
	flags.Var((*patience)(&s.LockoutTimer), "lockout-timer", "`TIME` after which a host undoes a change, unless salve has logged in anew")
	f.hosts.register(cmd)
	f.shared.addHostFlags(cmd)
	f.shared.addFlags(cmd)
	return cmd
}

func (f *hardenFlags) settings(cmd *cobra.Command, args []string, console *terminal.Console) (names []string, s hardenSettings, err error) {
	s = hardenSettings{Version: 1, Settings: f.skill}
	if err := f.check(); err != nil {
		return nil, s, usageError(cmd, err)
	}
	if names, s.Host, err = f.hosts.resolve(cmd, args, console); err != nil {
		return nil, s, err
	}
	if s.Content, err = stig.FindDocument(f.content); err != nil {
		return nil, s, status.WithHint(fmt.Errorf("cannot read %s: %w", f.content, status.Cause(err)), "name a file here, or give its full path on the hosts")
	}
	if f.tailoring != "" {
		if s.Tailoring, err = stig.FindDocument(f.tailoring); err != nil {
			return nil, s, fmt.Errorf("cannot read %s: %w", f.tailoring, status.Cause(err))
		}
	}
	return names, s, nil
}

func (f *hardenFlags) check() error {
	s := f.skill
	switch {
	case s.Profile == "" || f.content == "":
		return errors.New("give both --profile and --content")
	case strings.HasPrefix(s.Profile, "-"):
		return fmt.Errorf("%q is not a profile", s.Profile)
	case s.LockoutTimer < shortestLockoutTimer:
		return fmt.Errorf("--lockout-timer must be at least %s", shortestLockoutTimer)
	}
	for _, pattern := range slices.Concat(s.Rules, s.SkipRules) {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return fmt.Errorf("%q is not a rule's id or a pattern", pattern)
		}
	}
	return nil
}

func rebuildHarden(_ context.Context, stored json.RawMessage, _ *terminal.Console) (remediation, error) {
	var s hardenSettings
	if err := json.Unmarshal(stored, &s); err != nil {
		return remediation{}, fmt.Errorf("the run's settings are damaged: %w", err)
	}
	if s.Version != 1 {
		return remediation{}, status.WithHint(errors.New("the run was started by a newer salve"), "upgrade salve")
	}
	return s.remediation(), nil
}

func (s hardenSettings) remediation() remediation {
	skill := stig.New(s.Settings)
	work := remediation{kind: hardenKind, settings: s, skill: skill, exposes: func(harness.ItemResult) bool { return true }}
	switch {
	case s.Host.Snapshot != "":
		work.caution = "A revert restores a snapshot of the whole host, and loses what was written there since."
	case s.AllowIrreversible:
		work.caution = "With --allow-irreversible, a fix that breaks a host may leave it broken."
	}
	work.formats = map[format]func(*os.File, *harness.Result) error{
		formatJSON: func(out *os.File, result *harness.Result) error {
			return report.HardeningJSON(out, result, scoresOf(skill, result))
		},
	}
	work.epilogue = func(out *os.File, result *harness.Result) error {
		return report.ScoresText(out, scoresOf(skill, result))
	}
	return work
}

func scoresOf(skill *stig.Skill, result *harness.Result) []report.HostScore {
	var scores []report.HostScore
	for _, target := range result.Targets {
		if progress, ok := skill.Progress(target.Name); ok {
			scores = append(scores, report.HostScore{Target: target.Name, Before: report.Score(progress.Before), After: report.Score(progress.After)})
		}
	}
	return scores
}

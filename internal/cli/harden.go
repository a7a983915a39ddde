package cli

import (
	"github.com/spf13/cobra"

	"salve/internal/flagvalue"
	"salve/internal/host"
	"salve/internal/remediate"
	"salve/internal/skill/stig"
	"salve/internal/terminal"
)

func newHardenCommand(console *terminal.Console) *cobra.Command {
	var shared remediateFlags
	var hosts hostFlags
	var s stig.Settings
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
		PreRunE:           applySettings,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := s.Check(); err != nil {
				return usageError(cmd, err)
			}
			names, reach, err := hosts.resolve(cmd, args, console)
			if err != nil {
				return err
			}
			s.Host = reach
			if err := s.FindDocuments(); err != nil {
				return err
			}
			return host.ShowHint(shared.run(cmd.Context(), console, remediate.Harden(s), names...))
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&s.Profile, "profile", "", "the `PROFILE`'s id or its end, such as stig or cis")
	flags.StringVar(&s.Content.Path, "content", "", "SCAP source data stream: a `FILE` here, or else a full path on the hosts")
	flags.StringVar(&s.Tailoring.Path, "tailoring", "", "XCCDF tailoring `FILE`, found in the same way")
	flags.StringSliceVar(&s.Rules, "rule", nil, "only the rule of this `ID` or pattern; may be repeated")
	flags.StringSliceVar(&s.SkipRules, "skip-rule", nil, "leave the rule of this `ID` or pattern alone; may be repeated")
	flags.BoolVar(&s.AllowIrreversible, "allow-irreversible", false, "also run the fixes that the checkpoint cannot undo")
	s.LockoutTimer = stig.DefaultLockoutTimer
	flags.Var((*flagvalue.Wait)(&s.LockoutTimer), "lockout-timer", "`TIME` after which a host undoes a change, unless salve has logged in anew")
	hosts.register(cmd)
	shared.addHostFlags(cmd)
	shared.addFlags(cmd)
	return cmd
}

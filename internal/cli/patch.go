package cli

import (
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/advisory"
	"salve/internal/flagvalue"
	"salve/internal/host"
	"salve/internal/inventory/scanreport"
	"salve/internal/remediate"
	"salve/internal/settings"
	"salve/internal/skill/hostcve"
	"salve/internal/terminal"
	"salve/internal/triage"
	"salve/internal/vuln"
)

const (
	defaultLockWait = 2 * time.Minute
	anySeverity     = vuln.Severity("any")
)

// patchFlags is a patch run as the user asked for it.
type patchFlags struct {
	shared  remediateFlags
	hosts   hostFlags
	sources triage.Sources
	skill   hostcve.Settings
	from    string
}

func newPatchCommand(console *terminal.Console) *cobra.Command {
	var f patchFlags
	cmd := &cobra.Command{
		Use:   "patch HOST...",
		Short: "Apply security advisories to hosts, and keep what leaves them healthy",
		Long: `Patch shows the security advisories that are pending on each host, asks, and
applies them through the host's own dnf or apt. It saves the old packages first,
restarts the services that run old code, and checks the host's health. What
breaks the host is found, reverted and explained; the rest is kept.

Hosts are reached with your ssh, as root or through sudo. Nothing is installed
on them. Their running units, listening ports and configurations are checked,
and --health and --health-file add checks of your own. The services that a
change touches must stay healthy for --soak.

Several hosts are done in stages: a canary, and then waves. What breaks one host
is held back from the rest.

The exit code is 1 if an advisory is left undone, and 2 if a host could not be
worked on or needs a person. Each flag is also a variable (SALVE_SEVERITY) and
a key of your own salve.toml.`,
		Example: `  salve patch web1 --dry-run
  salve patch web1 --health 'curl -fsS localhost/health'
  salve patch web1 web2 --severity high --reboot --until 04:30 --yes
  salve patch --inventory hosts.ini web --wave 10% --max-failures 2
  salve patch db1 --snapshot btrfs --reboot
  salve patch web1 --from trivy.json --vex-output fixed.json`,
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           applySettings,
		RunE: func(cmd *cobra.Command, args []string) error {
			console.Quiet = f.shared.quiet
			names, patch, err := f.settings(cmd, args, console)
			if err != nil {
				return err
			}
			work, err := patch.Work(cmd.Context(), feedOpener(console))
			if err != nil {
				return err
			}
			return host.ShowHint(f.shared.run(cmd.Context(), console, work, names...))
		},
	}
	f.addFlags(cmd)
	return cmd
}

func (f *patchFlags) addFlags(cmd *cobra.Command) {
	flags, s := cmd.Flags(), &f.skill
	flags.SortFlags = false
	f.hosts.register(cmd)
	f.shared.addHostFlags(cmd)

	severities := []vuln.Severity{anySeverity, vuln.SeverityLow, vuln.SeverityMedium, vuln.SeverityHigh, vuln.SeverityCritical}
	flagvalue.AddChoice(cmd, &s.Severity, "severity", severities, "only advisories of this `LEVEL` or worse: low, medium, high or critical")
	flags.StringSliceVar(&s.Advisories, "advisory", nil, "only this advisory or CVE `ID`; repeatable")
	flags.StringSliceVar(&s.Packages, "package", nil, "only the package of this `NAME` or pattern; repeatable")
	flags.StringSliceVar(&s.Exclude, "exclude-package", nil, "never change the package of this `NAME` or pattern; repeatable")
	flags.StringVar(&f.from, "from", "", "only what the Vuls, Trivy or Grype report in `FILE` found")

	flags.StringSliceVar(&s.AllowRemove, "allow-remove", nil, "let an upgrade remove this `PACKAGE`; repeatable")
	flags.StringSliceVar(&s.AllowData, "allow-data", nil, "upgrade this `PACKAGE`, which owns data, without a snapshot; repeatable")
	flags.StringSliceVar(&s.DataPackages, "data-package", nil, "treat this `PACKAGE` as one that owns data; repeatable")
	flags.BoolVar(&s.AllowIrreversible, "allow-irreversible", false, "upgrade a package even if its old version cannot be saved")
	s.LockWait = defaultLockWait
	flags.Var((*flagvalue.Wait)(&s.LockWait), "lock-wait", "`TIME` to wait for another package manager to finish")

	f.shared.addFlags(cmd)
	f.shared.vex.addFlags(cmd)
	addSourceFlags(cmd, &f.sources)
}

// settings turns the flags into the hosts' names and the run's settings.
func (f *patchFlags) settings(cmd *cobra.Command, args []string, console *terminal.Console) (names []string, s remediate.Patch, err error) {
	s = remediate.Patch{
		Settings: f.skill, VEXAuthor: f.shared.vex.author, VEXProduct: string(f.shared.vex.product),
		Feeds: remediate.Feeds{OSV: f.sources.Advisories, KEV: f.sources.KEV, EPSS: f.sources.EPSS, Offline: f.sources.Offline},
	}
	if s.Severity == anySeverity {
		s.Severity = ""
	}
	if err := s.Check(); err != nil {
		return nil, s, usageError(cmd, err)
	}
	if names, s.Host, err = f.hosts.resolve(cmd, args, console); err != nil {
		return nil, s, err
	}
	if err := f.shared.vex.check(); err != nil {
		return nil, s, err
	}
	if f.shared.vex.to != "" && !f.shared.DryRun {
		if s.VEX, err = filepath.Abs(string(f.shared.vex.to)); err != nil {
			return nil, s, err
		}
	}
	if f.from != "" {
		var read *scanreport.Report
		if read, err = scanreport.Read(f.from); err == nil {
			s.Report, err = hostcve.NewReport(f.from, read, console.Warn)
		}
	}
	return names, s, err
}

func feedOpener(console *terminal.Console) remediate.FeedOpener {
	return func(feeds remediate.Feeds) (*advisory.DB, error) {
		cache, err := settings.CacheDir()
		if err != nil {
			return nil, err
		}
		from := triage.Sources{Advisories: feeds.OSV, KEV: feeds.KEV, EPSS: feeds.EPSS, Offline: feeds.Offline}
		return from.OpenAdvisories(cache, console)
	}
}

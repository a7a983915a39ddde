package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/advisory"
	"salve/internal/harness"
	"salve/internal/inventory/scanreport"
	"salve/internal/outfile"
	"salve/internal/settings"
	"salve/internal/skill/hostcve"
	"salve/internal/status"
	"salve/internal/terminal"
	"salve/internal/triage"
	"salve/internal/vuln"
)

const (
	patchKind       = "patch"
	defaultLockWait = 2 * time.Minute
	anySeverity     = vuln.Severity("any")
)

// patchFlags is a patch run as the user asked for it.
type patchFlags struct {
	shared  remediateFlags
	hosts   hostFlags
	sources triage.Sources
	vex     vexOutput
	skill   hostcve.Settings
	from    string
}

// patchSettings are stored with a run. They stand on their own, and hold no secret.
type patchSettings struct {
	Version int `json:"version"`
	hostcve.Settings
	// OSV, KEV and EPSS are where the scores come from, if that can be said without a password.
	OSV     string `json:"osv,omitempty"`
	KEV     string `json:"kev,omitempty"`
	EPSS    string `json:"epss,omitempty"`
	Offline bool   `json:"offline,omitempty"`
	// VEX is where statements on what was fixed are written, and by whom.
	VEX        string `json:"vex,omitempty"`
	VEXAuthor  string `json:"vex_author,omitempty"`
	VEXProduct string `json:"vex_product,omitempty"`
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
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := settings.ApplyUser(cmd); err != nil {
				return err
			}
			console.Quiet = f.shared.quiet
			names, settings, err := f.settings(cmd, args, console)
			if err != nil {
				return err
			}
			work, err := settings.remediation(cmd.Context(), f.sources, console)
			if err != nil {
				return err
			}
			work.targets = names
			return hostHint(f.shared.run(cmd.Context(), console, work))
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
	addChoice(cmd, &s.Severity, "severity", severities, "only advisories of this `LEVEL` or worse: low, medium, high or critical")
	flags.StringSliceVar(&s.Advisories, "advisory", nil, "only this advisory or CVE `ID`; repeatable")
	flags.StringSliceVar(&s.Packages, "package", nil, "only the package of this `NAME` or pattern; repeatable")
	flags.StringSliceVar(&s.Exclude, "exclude-package", nil, "never change the package of this `NAME` or pattern; repeatable")
	flags.StringVar(&f.from, "from", "", "only what the Vuls, Trivy or Grype report in `FILE` found")

	flags.StringSliceVar(&s.AllowRemove, "allow-remove", nil, "let an upgrade remove this `PACKAGE`; repeatable")
	flags.StringSliceVar(&s.AllowData, "allow-data", nil, "upgrade this `PACKAGE`, which owns data, without a snapshot; repeatable")
	flags.StringSliceVar(&s.DataPackages, "data-package", nil, "treat this `PACKAGE` as one that owns data; repeatable")
	flags.BoolVar(&s.AllowIrreversible, "allow-irreversible", false, "upgrade a package even if its old version cannot be saved")
	s.LockWait = defaultLockWait
	flags.Var((*patience)(&s.LockWait), "lock-wait", "`TIME` to wait for another package manager to finish")

	f.shared.addFlags(cmd)
	f.vex.addFlags(cmd)
	addSourceFlags(cmd, &f.sources)
}

// settings turns the flags into the hosts' names and the run's settings.
func (f *patchFlags) settings(cmd *cobra.Command, args []string, console *terminal.Console) (names []string, s patchSettings, err error) {
	s = patchSettings{
		Version: 1, Settings: f.skill, Offline: f.sources.Offline, OSV: storableFeed(f.sources.Advisories, ""),
		KEV: storableFeed(f.sources.KEV, f.sources.Advisories), EPSS: storableFeed(f.sources.EPSS, f.sources.Advisories),
		VEXAuthor: f.vex.author, VEXProduct: string(f.vex.product),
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
	if err := f.vex.check(); err != nil {
		return nil, s, err
	}
	if f.vex.to != "" && !f.shared.DryRun {
		if s.VEX, err = filepath.Abs(string(f.vex.to)); err != nil {
			return nil, s, err
		}
	}
	if f.from != "" {
		s.Report, err = readHostReport(f.from, console)
	}
	return names, s, err
}

// storableFeed returns a KEV or EPSS setting as another process can use it. A URL
// that may hold a secret is not kept: the scores only order a plan.
func storableFeed(setting, advisories string) string {
	switch isURL := strings.Contains(setting, "://"); {
	case setting == "" && advisories != "", isURL && strings.ContainsAny(setting, "@?"):
		return advisory.None
	case isURL || slices.Contains([]string{"", advisory.Default, advisory.None}, setting):
		return setting
	}
	path, err := filepath.Abs(setting)
	if err != nil {
		return advisory.None
	}
	return path
}

func readHostReport(path string, console *terminal.Console) (*hostcve.Report, error) {
	read, err := scanreport.Read(path)
	if err != nil {
		return nil, err
	}
	for _, notice := range read.Notices {
		console.Warn(notice)
	}
	found := &hostcve.Report{Tool: read.Tool}
	for _, f := range read.Findings {
		if f.System {
			found.Findings = append(found.Findings, hostcve.Finding{IDs: append(f.IDs(), f.Errata...), Package: f.Package.Name, FixedIn: f.FixedIn})
		}
	}
	switch others := len(read.Findings) - len(found.Findings); {
	case read.SBOM:
		return nil, status.WithHint(fmt.Errorf("%s lists packages, and not their flaws", path), "give a report of Vuls, Trivy or Grype, or leave --from out")
	case len(read.Findings) == 0 && len(read.Unchecked) > 0:
		return nil, fmt.Errorf("%s cannot say what to patch: %s", path, read.Unchecked[0].Why)
	case len(found.Findings) == 0 && others > 0:
		return nil, status.WithHint(fmt.Errorf("%s has no finding in a package of the operating system", path), "for a project's packages, use `salve triage --from %s`", path)
	case others > 0:
		console.Warn(fmt.Sprintf("%s: findings in language packages are left out (%d); `salve triage --from` takes them", path, others))
	}
	return found, nil
}

func rebuildPatch(ctx context.Context, stored json.RawMessage, console *terminal.Console) (remediation, error) {
	var s patchSettings
	if err := json.Unmarshal(stored, &s); err != nil {
		return remediation{}, fmt.Errorf("the run's settings are damaged: %w", err)
	}
	if s.Version != 1 {
		return remediation{}, status.WithHint(errors.New("the run was started by a newer salve"), "upgrade salve")
	}
	scores := triage.Sources{Advisories: s.OSV, KEV: s.KEV, EPSS: s.EPSS, Offline: s.Offline}
	if work, err := s.remediation(ctx, scores, console); err == nil {
		return work, nil
	}
	// The advisories only rate a plan, so a run goes on where they are out of reach.
	scores.Advisories, scores.Offline = "", true
	return s.remediation(ctx, scores, console)
}

// remediation turns settings into work for the harness, on any hosts. The skill
// can be used until ctx ends.
func (s patchSettings) remediation(ctx context.Context, scores triage.Sources, console *terminal.Console) (remediation, error) {
	cache, err := settings.CacheDir()
	if err != nil {
		return remediation{}, err
	}
	db, err := scores.OpenAdvisories(cache, console)
	if err != nil {
		return remediation{}, err
	}
	context.AfterFunc(ctx, func() { db.Close() })
	skill := &hostcve.Skill{Settings: s.Settings, Scorer: db}
	work := remediation{kind: patchKind, settings: s, skill: skill, exposes: hostcve.Exposes}
	if s.Host.Snapshot != "" {
		work.caution = "A revert restores a snapshot of the whole host, and loses what was written there since."
	}
	if s.VEX != "" {
		vex := vexOutput{to: outfile.Path(s.VEX), issuerFlags: issuerFlags{author: s.VEXAuthor, product: productURL(s.VEXProduct)}}
		work.after = func(result *harness.Result) error {
			fixes, err := skill.Fixed(context.WithoutCancel(ctx), result)
			if err != nil {
				return err
			}
			return vex.write(fixes, console)
		}
	}
	return work, nil
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/advisory"
	"salve/internal/flagvalue"
	"salve/internal/lang"
	"salve/internal/reach"
	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/terminal"
	"salve/internal/triage"
	"salve/internal/vuln"
)

// triageFlags is a triage as the user asked for it.
type triageFlags struct {
	triage.Config
	policy, profile string
	maxCache        int64
	gate            triage.Gate
	model           modelFlags
	tools           toolFlags

	recordFlags
	listFlags
	reportFlags
}

func newTriageCommand(console *terminal.Console, languages lang.Set) *cobra.Command {
	var f triageFlags
	f.Languages = languages
	cmd := &cobra.Command{
		Use:   "triage [DIR]",
		Short: "Say which known vulnerabilities are exploitable in a project",
		Long: `Triage reads the dependency files under DIR, matches them against known
vulnerabilities, and follows the project's code to see which it can reach. It
never runs the project's code.

--fail-on chooses the findings that make the exit code 1:
  urgent       as high, and any critical or CISA KEV one that is not dismissed
  high         exploitable, with high confidence
  exploitable  exploitable
  reachable    exploitable, or reachable: a path exists, and a question is open
  undecided    every finding that is not dismissed
  any          every finding
  never        none

If a fault leaves production code unchecked, such as an index that is down, the
report is marked incomplete and the exit code is 2, unless --allow-incomplete or
--fail-on never.

--from takes the findings of pip-audit, npm audit, cargo audit, osv-scanner,
Trivy, Grype or Vuls, or the packages of a CycloneDX or SPDX SBOM.

A person's decision is a table in salve.toml, or an OpenVEX statement:
  [[decision]]
  id = "CVE-2020-1747"
  reason = "Only our own files are parsed."
  expires = 2030-01-31

A reachable finding can hang on something that no repository shows. The report
asks for such facts, and a table in salve.toml answers them:
  [facts]
  lenient-proxy = false

With --model, a language model investigates what the analysis leaves open, and
parts of the code are sent to --model-url. Its key is read from SALVE_API_KEY.
Without --model, no code leaves the machine.
` + advisory.NVDNotice + `

Each flag is also a variable (SALVE_FAIL_ON) and a key of salve.toml (fail-on).`,
		Example: `  salve triage
  salve triage services/api --python-env .venv
  salve triage --cve CVE-2020-1747
  salve triage --format json --output triage.json --fail-on exploitable
  trivy fs --format json . | salve triage --from -
  salve triage --baseline ../main.json --policy ../main/salve.toml
  salve triage --advisories ./osv --offline
  salve triage --repos repositories.txt
  salve triage --model qwen3 --model-url http://localhost:11434/v1 --verbose`,
		Args:              checkArgs(cobra.MaximumNArgs(1)),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			given := givenFlags(cmd)
			if err := settings.ApplyUser(cmd); err != nil {
				return err
			}
			if f.repos != "" {
				return f.runList(cmd, args, given, console)
			} else if f.Temporal != "" && len(given["temporal"]) > 0 {
				return usageError(cmd, errors.New("--temporal spreads a list of repositories; name one with --repos"))
			}
			if err := f.complete(cmd, args, console); err != nil {
				return err
			}
			return promptly(cmd.Context(), func() error { return f.run(cmd.Context(), console) })
		},
	}
	f.addFlags(cmd)
	return cmd
}

func (f *triageFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flagvalue.AddChoice(cmd, &f.gate, "fail-on", triage.Gates, "the `GATE`; see above")
	severities := []vuln.Severity{vuln.SeverityLow, vuln.SeverityMedium, vuln.SeverityHigh, vuln.SeverityCritical}
	flagvalue.AddChoice(cmd, &f.MinSeverity, "min-severity", severities, "fail only from this `SEVERITY` up")
	flags.StringVar(&f.Baseline, "baseline", "", "fail only on what is new since this JSON `REPORT`")
	flags.StringArrayVar(&f.VEX, "vex", nil, "apply the decisions in this OpenVEX `FILE`; repeatable")
	flags.StringVar(&f.policy, "policy", "", "use this trusted `FILE` in place of the project's "+settings.FileName)
	flags.StringArrayVar(&f.From, "from", nil, "triage this scanner's report or SBOM `FILE`; repeatable")
	flags.StringSliceVar(&f.Filter.CVEs, "cve", nil, "only this `ID` or alias; repeatable")
	flags.StringSliceVar(&f.Filter.Packages, "package", nil, "only the package of this `NAME`; repeatable")

	f.addReportFlags(cmd)
	f.addAnalysisFlags(cmd)
	addLanguageFlags(cmd, f.Languages, lang.Choice)
	f.model.addFlags(cmd)
	f.tools.addFlags(cmd)
	f.addRecordFlags(cmd)
	f.addListFlags(cmd)
	flags.StringVar(&f.profile, "profile-dir", "", "write profiles and the solvers' counters to `DIR`")
}

func (f *triageFlags) addAnalysisFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.Requirements, "requirements", nil, "read this requirements `FILE` instead; repeatable")
	addLanguageFlags(cmd, f.Languages, lang.Folder)
	flags.StringArrayVar(&f.Exclude, "exclude", nil, "skip the paths that match `GLOB`; repeatable")
	flags.BoolVar(&f.NoResolve, "no-resolve", false, "leave unpinned requirements unchecked")
	flags.BoolVar(&f.NoReach, "no-reach", false, "only match versions; read no code")
	flags.BoolVar(&f.AllowIncomplete, "allow-incomplete", false, "accept a result that a fault has left incomplete")
	addLimitFlags(cmd, &f.Limits)
	addCacheFlag(cmd, &f.maxCache)
	addNotesFlag(cmd, &f.Notes)

	addSourceFlags(cmd, &f.Sources)
	flags.StringArrayVar(&f.AllowIndexes, "allow-index", nil, "trust this project-named index `URL`; repeatable")
}

// complete adds the settings to the flags, and checks all that it can before
// the work starts.
func (f *triageFlags) complete(cmd *cobra.Command, args []string, console *terminal.Console) error {
	f.Dir = "."
	if len(args) == 1 {
		f.Dir = args[0]
	}
	if err := settings.ApplyUser(cmd); err != nil {
		return err
	}
	if info, err := os.Stat(f.Dir); err != nil {
		return fmt.Errorf("cannot triage %s: %w", f.Dir, status.Cause(err))
	} else if !info.IsDir() {
		return status.WithHint(errors.New(f.Dir+" is not a folder"), "name the project's folder; for one requirements file, add --requirements %s", f.Dir)
	}
	if f.policy == "" && cmd.Flags().Changed("policy") {
		// An unset variable in a pipeline must not hand the gate back to the project.
		return errors.New("--policy is empty; name a file")
	}
	source := "the policy"
	apply := func(cmd *cobra.Command) ([]string, []string, error) {
		return settings.ApplyPolicy(cmd, f.policy, f.Dir)
	}
	if f.policy == "" {
		source = "the project's " + settings.FileName
		apply = func(cmd *cobra.Command) ([]string, []string, error) { return settings.ApplyProject(cmd, f.Dir) }
	}
	if f.ExcludedBy = triage.SetByProject; cmd.Flags().Changed("exclude") {
		f.ExcludedBy = triage.SetByUser
	} else if f.policy != "" {
		f.ExcludedBy = triage.SetByPolicy
	}
	taken, warnings, err := apply(cmd)
	if err != nil {
		return err
	}
	console.Quiet, console.Verbose = f.quiet, f.verbose
	for _, warning := range warnings {
		console.Warn(warning)
	}
	if len(taken) > 0 {
		console.Note("%s sets %s", source, strings.Join(taken, "; "))
	}
	f.Settings, f.Distrust = languageSettings(cmd), f.policy != ""
	limitCollector(f.Limits)
	return f.checkOutputs()
}

// analyze reads the decisions and the facts anew each time, as a server outlives edits to them.
func (f *triageFlags) analyze(ctx context.Context, sink status.Sink) (_ *triage.Analysis, err error) {
	if f.UserRulings, f.ProjectRulings, err = settings.Decisions(f.Dir, f.policy); err != nil {
		return nil, err
	}
	if f.Facts, err = settings.Facts(f.Dir, f.policy); err != nil {
		return nil, err
	}
	if f.Installation, err = installation(f.Languages, sink); err != nil {
		return nil, err
	}
	return triage.Analyze(ctx, f.Config)
}

func (f *triageFlags) run(ctx context.Context, console *terminal.Console) (err error) {
	counters := reach.Counters{}
	if f.profile != "" {
		stop, failure := startProfile(f.profile)
		if failure != nil {
			return fmt.Errorf("cannot profile: %w", failure)
		}
		defer func() { err = cmp.Or(stop(counters), err) }()
	}
	model, err := f.model.connect(console)
	if err != nil {
		return err
	}
	var tools triage.ToolOptions
	if model != nil {
		if tools, err = f.tools.options(f.model.url, console); err != nil {
			return err
		}
	}
	defer maintainCache(ctx, f.maxCache, time.Now(), console)
	done, err := f.analyze(ctx, console)
	if err != nil {
		return err
	}
	defer done.Close()
	counters = done.Counters
	record := f.beginRecord(ctx, console)
	defer record.close(ctx, done.Result)
	if model != nil {
		tools.Private = f.outputPaths()
		if err := f.model.investigate(ctx, done, model, tools, record, console); err != nil {
			return err
		}
	}
	done.ApplyDecisions()
	console.Settle()
	if err := f.report(ctx, done, record, console); err != nil {
		return err
	}
	return done.Conclusion(f.gate)
}

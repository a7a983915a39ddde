package cli

import (
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/lang"
	"salve/internal/report"
	"salve/internal/settings"
	"salve/internal/skill/deps"
	"salve/internal/source"
	"salve/internal/status"
	"salve/internal/terminal"
	"salve/internal/triage"
)

const (
	fixKind          = "fix"
	defaultTestLimit = 30 * time.Minute
)

// fixFlags is a fix as the user asked for it.
type fixFlags struct {
	deps.Options
	triage triageFlags
	shared remediateFlags
}

func newFixCommand(console *terminal.Console, languages lang.Set) *cobra.Command {
	var f fixFlags
	f.triage.Languages = languages
	cmd := &cobra.Command{
		Use:   "fix [DIR]",
		Short: "Upgrade vulnerable dependencies, and keep what passes the tests",
		Long: `Fix makes the smallest upgrades that clear the exploitable, reachable and
undecided findings under DIR and bring no new one. It works in a scratch copy
with an environment of its own: it tests the project as it is, applies every
upgrade, tests again, and bisects to find those that break. Only the others
reach DIR.

It upgrades Python (requirements files, uv, Poetry), Go, and npm, pnpm and Yarn.
Installing and testing run the project's code, so it asks first, unless --yes.

The exit code is 1 if a chosen finding is left.

Each flag is also a variable (SALVE_TEST) and a key of your own salve.toml. A
project's salve.toml cannot set a command.`,
		Example: `  salve fix --dry-run
  salve fix --test 'pytest -q'
  salve fix --test 'npm test' --package lodash --major
  salve fix --test 'go test ./...' --yes --commit --format markdown --output body.md`,
		Args:              checkArgs(cobra.MaximumNArgs(1)),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.complete(cmd, args, console); err != nil {
				return err
			}
			defer maintainCache(cmd.Context(), f.triage.maxCache, time.Now(), console)
			chosen := triage.FixSettings{Options: f.Options, Inputs: f.triage.Inputs}.Absolute(languages)
			revise, err := f.shared.model.reviser(console)
			if err != nil {
				return err
			}
			run, err := newFixRun(cmd.Context(), chosen, revise, console.Consent(cmd.Context(), f.shared.Yes), console)
			if err != nil {
				return err
			}
			defer run.close()
			return f.shared.run(cmd.Context(), console, run.work(), f.Dir)
		},
	}
	f.addFlags(cmd)
	return cmd
}

func (f *fixFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.Test, "test", "", "keep only the upgrades with which this shell `COMMAND` passes")
	flags.StringVar(&f.Setup, "setup", "", "run this shell `COMMAND` after each install, before the tests")
	flags.DurationVar(&f.Limit, "test-timeout", defaultTestLimit, "a test run fails after this `TIME`")
	flags.BoolVar(&f.All, "all", false, "also take the dismissed findings")
	flags.StringSliceVar(&f.CVEs, "cve", nil, "only this `ID` or alias, whatever its verdict; repeatable")
	flags.StringSliceVar(&f.Packages, "package", nil, "only the package of this `NAME`, whatever its verdicts; repeatable")
	flags.BoolVar(&f.Major, "major", false, "allow new major versions, and lift the project's upper bounds")
	flags.BoolVar(&f.RemoveUnused, "remove-unused", false, "remove vulnerable direct dependencies that nothing uses")
	flags.BoolVar(&f.Commit, "commit", false, "make one git commit for each upgrade")
	addLanguageFlags(cmd, f.triage.Languages, lang.Program)
	f.shared.addFlags(cmd, report.AsMarkdown)
	flags.Lookup("dry-run").Usage = "show the plan and its diff, and change nothing"
	flags.Lookup("model").Usage = "let the model of this `NAME` judge findings, and work on what fails"
	f.shared.vex.addFlags(cmd)
	flags.StringArrayVar(&f.triage.VEX, "vex", nil, "apply the decisions in this OpenVEX `FILE`; repeatable")
	f.triage.addAnalysisFlags(cmd)
}

func (f *fixFlags) complete(cmd *cobra.Command, args []string, console *terminal.Console) (err error) {
	if err := settings.ApplyUser(cmd); err != nil {
		return err
	}
	// A project's format is meant for triage, which has others.
	cmd.Flags().Lookup("format").Changed = true
	f.triage.quiet = f.shared.quiet
	if err := f.triage.complete(cmd, args, console); err != nil {
		return err
	}
	f.Dir, err = source.RealPath(f.triage.Dir)
	switch f.Test = strings.TrimSpace(f.Test); {
	case err != nil:
		return err
	case f.Test == "" && cmd.Flags().Changed("test"):
		// An unset variable in a pipeline must not turn the tests off.
		return status.WithHint(errors.New("--test is empty"), "name a command, or leave the flag out to upgrade without testing")
	case f.Limit <= 0:
		return errors.New("--test-timeout must be above 0")
	case strings.Contains(f.Test+" "+f.Setup, f.Dir+string(filepath.Separator)), strings.Contains(f.Test+" ", f.Dir+" "):
		return status.WithHint(errors.New("the command names "+f.Dir+", and would so test your files, not the upgrades"), "use relative paths: it runs at the top of a copy of that folder")
	}
	return f.shared.vex.check()
}

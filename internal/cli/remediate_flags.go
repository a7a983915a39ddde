package cli

import (
	"github.com/spf13/cobra"

	"salve/internal/agent"
	"salve/internal/flagvalue"
	"salve/internal/harness"
	"salve/internal/outfile"
	"salve/internal/remediate"
	"salve/internal/remediate/rollout"
	"salve/internal/report"
	"salve/internal/triage/investigate"
)

const defaultTargetsAtOnce = 4

// remediateFlags are what fix, patch and harden share.
type remediateFlags struct {
	remediate.Options
	format         report.Format
	output         outfile.Path
	quiet, verbose bool
	model          modelFlags
	// staging is nil unless the targets are hosts.
	staging *remediate.Staging
	// vex is that of a new fix. A patch has its own among its stored settings.
	vex vexOutput
	// reverting leaves out of the result what tells of progress.
	reverting bool
}

// addFlags defines the shared flags. The formats are those beyond text and json.
func (f *remediateFlags) addFlags(cmd *cobra.Command, formats ...report.Format) {
	flags := cmd.Flags()
	flags.BoolVar(&f.DryRun, "dry-run", false, "show the plan, and change nothing")
	f.addReportFlags(cmd, formats...)
	flags.IntVar(&f.MaxAttempts, "max-attempts", harness.DefaultMaxAttempts, "try each item at most `N` times")
	flags.DurationVar(&f.Budget, "time-budget", 0, "start no change that would end more than this `TIME` from the start")
	flags.BoolVar(&f.NoTips, "no-tips", false, "neither follow nor learn tips")
	flags.BoolVar(&f.NoRecord, "no-record", false, "delete the run and its checkpoints once it is finished")
	addStoreFlag(cmd)
	f.addModelFlags(cmd)
}

func (f *remediateFlags) addReportFlags(cmd *cobra.Command, more ...report.Format) {
	flags := cmd.Flags()
	flags.BoolVarP(&f.Yes, "yes", "y", false, "do not ask before making changes")
	formats := append([]report.Format{report.AsText, report.AsJSON}, more...)
	flagvalue.AddChoice(cmd, &f.format, "format", formats, "`FORMAT` of the result: "+formatNames(formats))
	flags.StringVarP((*string)(&f.output), "output", "o", "", "write the result to `FILE`")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show every step")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "no progress or warnings; as text, only the summary")
}

func (f *remediateFlags) addModelFlags(cmd *cobra.Command) {
	flags, m := cmd.Flags(), &f.model
	m.scope, m.parallel = investigate.Open, 1
	flags.StringVar(&m.name, "model", "", "let the model of this `NAME` work on what fails")
	flags.StringVar(&m.url, "model-url", "", "its OpenAI-compatible API's base `URL`")
	flagvalue.AddChoice(cmd, &m.mode, "agent", []agent.Mode{agent.Auto, agent.Tools, agent.ReAct, agentOff}, "`MODE`: auto, tools, react or off")
	flags.IntVar(&m.limits.Steps, "max-steps", agent.DefaultSteps, "at most `N` replies for each question to the model")
	flags.IntVar(&m.limits.Tokens, "max-tokens", agent.DefaultTokens, "at most `N` tokens for each question")
	flags.DurationVar(&m.limits.Time, "max-time", agent.DefaultTime, "at most this `TIME` for each question")
}

// addHostFlags defines the flags for targets that are live, and may be many.
func (f *remediateFlags) addHostFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.Reboot, "reboot", false, "reboot where a change needs it, and verify again")
	flags.Var((*flagvalue.Deadline)(&f.Until), "until", "start no change that would end after `TIME`, such as 04:30 or 90m")
	flags.IntVar(&f.Parallel, "parallel", defaultTargetsAtOnce, "work on `N` hosts at once")
	f.staging = &remediate.Staging{Wave: rollout.Share{N: 25, Percent: true}, MaxFailures: rollout.Share{N: 10, Percent: true}}
	flags.StringVar(&f.staging.Canary, "canary", "1", "the `HOSTS` that go first: how many, or their names")
	flags.Var(&f.staging.Wave, "wave", "the `SHARE` of the hosts in each wave after that, such as 20 or 10%")
	flags.Var(&f.staging.MaxFailures, "max-failures", "halt once more than this `SHARE` of the hosts has failed")
	addClusterFlags(cmd, &f.ClusterOptions)
}

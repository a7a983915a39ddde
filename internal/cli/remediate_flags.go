package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/agent"
	"salve/internal/fleet"
	"salve/internal/harness"
	"salve/internal/outfile"
	"salve/internal/triage/investigate"
)

const defaultTargetsAtOnce = 4

// remediateFlags are what fix, patch and harden share.
type remediateFlags struct {
	runOptions
	format         format
	output         outfile.Path
	quiet, verbose bool
	model          modelFlags
	rollout        *rolloutFlags
}

// runOptions are stored with a run, and apply again when it is resumed.
type runOptions struct {
	harness.Options
	Yes      bool `json:"yes,omitempty"`
	NoTips   bool `json:"no_tips,omitempty"`
	Parallel int  `json:"parallel,omitempty"`
	NoRecord bool `json:"no_record,omitempty"`
	// Stages is set for a rollout over several hosts.
	Stages *fleet.Stages `json:"stages,omitempty"`
	clusterFlags
}

// addFlags defines the shared flags. The formats are those beyond text and json.
func (f *remediateFlags) addFlags(cmd *cobra.Command, formats ...format) {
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

func (f *remediateFlags) addReportFlags(cmd *cobra.Command, more ...format) {
	flags := cmd.Flags()
	flags.BoolVarP(&f.Yes, "yes", "y", false, "do not ask before making changes")
	formats := append([]format{formatText, formatJSON}, more...)
	var names []string
	for _, name := range formats {
		names = append(names, string(name))
	}
	addChoice(cmd, &f.format, "format", formats, "`FORMAT` of the result: "+strings.Join(names, ", "))
	flags.StringVarP((*string)(&f.output), "output", "o", "", "write the result to `FILE`")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show every step")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "no progress or warnings; as text, only the summary")
}

func (f *remediateFlags) addModelFlags(cmd *cobra.Command) {
	flags, m := cmd.Flags(), &f.model
	m.scope, m.parallel = investigate.Open, 1
	flags.StringVar(&m.name, "model", "", "let the model of this `NAME` work on what fails")
	flags.StringVar(&m.url, "model-url", "", "its OpenAI-compatible API's base `URL`")
	addChoice(cmd, &m.mode, "agent", []agent.Mode{agent.Auto, agent.Tools, agent.ReAct, agentOff}, "`MODE`: auto, tools, react or off")
	flags.IntVar(&m.limits.Steps, "max-steps", agent.DefaultSteps, "at most `N` replies for each question to the model")
	flags.IntVar(&m.limits.Tokens, "max-tokens", agent.DefaultTokens, "at most `N` tokens for each question")
	flags.DurationVar(&m.limits.Time, "max-time", agent.DefaultTime, "at most this `TIME` for each question")
}

// addHostFlags defines the flags for targets that are live, and may be many.
func (f *remediateFlags) addHostFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.Reboot, "reboot", false, "reboot where a change needs it, and verify again")
	flags.Var((*deadline)(&f.Until), "until", "start no change that would end after `TIME`, such as 04:30 or 90m")
	flags.IntVar(&f.Parallel, "parallel", defaultTargetsAtOnce, "work on `N` hosts at once")
	f.addRolloutFlags(cmd)
}

func (f *remediateFlags) check() error {
	if f.MaxAttempts < 1 || f.Budget < 0 || f.Parallel < 0 {
		return errors.New("--max-attempts must be above 0, and --time-budget and --parallel not below it")
	}
	return f.output.Check()
}

// A deadline is a flag that takes a time of day, a date and time, or a duration.
type deadline time.Time

func (d *deadline) Type() string { return "time" }

func (d *deadline) String() string {
	if time.Time(*d).IsZero() {
		return ""
	}
	return time.Time(*d).Format(time.RFC3339)
}

func (d *deadline) Set(text string) error {
	at, err := parseDeadline(strings.TrimSpace(text), time.Now())
	*d = deadline(at)
	return err
}

// longestWindow is how far ahead a time of day may lie. Otherwise a run that
// starts just after its window has closed would get a whole day.
const longestWindow = 12 * time.Hour

func parseDeadline(text string, now time.Time) (time.Time, error) {
	if length, err := time.ParseDuration(text); err == nil {
		return now.Add(length), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if at, err := time.ParseInLocation(layout, strings.ToUpper(text), now.Location()); err == nil {
			return at, nil
		}
	}
	for _, layout := range []string{"15:04", time.TimeOnly} {
		clock, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		for day := 1; ; day-- {
			at := time.Date(now.Year(), now.Month(), now.Day()+day, clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location())
			if at.Sub(now) <= longestWindow {
				return at, nil
			}
		}
	}
	return time.Time{}, errors.New("use a time of day (04:30), a date and time (2026-03-01T04:30) or a duration (90m)")
}

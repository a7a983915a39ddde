package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"salve/internal/report"
	"salve/internal/source"
	"salve/internal/store"
	"salve/internal/terminal"
	"salve/internal/triage"
)

// recordFlags say how a triage enters the run history.
type recordFlags struct {
	name     string
	noRecord bool
}

func (f *recordFlags) addRecordFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "name", "", "record the project under this `NAME`, in place of its path")
	cmd.Flags().BoolVar(&f.noRecord, "no-record", false, "keep neither the findings nor a model's transcripts")
	addStoreFlag(cmd)
}

// A triageRecord writes a triage to the history. A history that cannot be written
// costs a warning, and no verdict.
type triageRecord struct {
	history *store.Store
	// run is empty when nothing is recorded.
	run, project string
	counts       *store.Counts
	console      *terminal.Console
}

func (f *triageFlags) beginRecord(ctx context.Context, console *terminal.Console) *triageRecord {
	r := &triageRecord{project: cmp.Or(strings.TrimSpace(f.name), source.Resolved(f.Dir)), console: console}
	if f.noRecord {
		return r
	}
	var err error
	if r.history, err = openHistory(ctx); err == nil {
		r.run, err = r.history.Begin(ctx, store.ProjectKind, r.project)
	}
	r.check(err)
	return r
}

func (r *triageRecord) add(ctx context.Context, document report.Document) {
	if r.run == "" {
		return
	}
	survey, findings, err := document.Survey(r.run, r.project)
	if err == nil {
		err = r.history.AddSurvey(ctx, survey, findings)
	}
	if r.check(err); err == nil {
		r.counts = &survey.Counts
	}
}

func (r *triageRecord) close(ctx context.Context, result *triage.Result) {
	if r.history == nil {
		return
	}
	defer r.history.Close()
	state := store.Finished
	switch {
	case r.run == "":
		return
	case ctx.Err() != nil:
		state = store.Interrupted
	case r.counts == nil, result.Agent != nil && result.Agent.GaveUp:
		state = store.Failed
	case result.Incomplete:
		state = store.Incomplete
	}
	r.check(r.history.Finish(context.WithoutCancel(ctx), r.run, state, report.TriageSummary{AgentSummary: result.Agent, Findings: r.counts, Faults: result.Faults}))
}

func (r *triageRecord) check(err error) {
	if err != nil {
		r.console.Warn("the run is not recorded: " + err.Error() + "; --no-record silences this")
	}
}

package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"salve/internal/agent"
	"salve/internal/fleet"
	"salve/internal/harness"
	"salve/internal/remediate"
	"salve/internal/report"
	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/store"
	"salve/internal/terminal"
)

// rebuilders has one line for each kind of run that can be resumed or reverted.
var rebuilders = map[string]func(context.Context, json.RawMessage, *terminal.Console) (remediate.Work, error){
	fixKind: rebuildFix,
	remediate.PatchKind: func(ctx context.Context, stored json.RawMessage, console *terminal.Console) (remediate.Work, error) {
		return remediate.RebuildPatch(ctx, stored, feedOpener(console))
	},
	remediate.HardenKind: func(_ context.Context, stored json.RawMessage, _ *terminal.Console) (remediate.Work, error) {
		return remediate.RebuildHarden(stored)
	},
}

// engine wires the remediation engine to the flags and the terminal.
func (f *remediateFlags) engine(history *store.Store, console *terminal.Console) (*remediate.Engine, error) {
	runs, err := recordedRuns(history)
	e := &remediate.Engine{
		Runs: runs, UI: console, Rebuilders: map[string]remediate.Rebuilder{}, Survey: report.HostSurvey, Secrets: secrets(),
		Publish: func(ctx context.Context, work remediate.Work, result *harness.Result) error {
			return errors.Join(f.write(work.Skill, result, console), f.writeFixed(ctx, work, result, console))
		},
		NewAgent: func() (*agent.Agent, error) { return f.newAgent(console) },
		Dial: func(ctx context.Context, o remediate.Options) (remediate.Cluster, error) {
			return fleet.DialForRun(ctx, o, console)
		},
	}
	for kind, rebuild := range rebuilders {
		e.Rebuilders[kind] = func(ctx context.Context, stored json.RawMessage) (remediate.Work, error) {
			return rebuild(ctx, stored, console)
		}
	}
	return e, err
}

func (f *remediateFlags) newAgent(console *terminal.Console) (*agent.Agent, error) {
	if f.model.mode == "" { // the command has no model flags
		return nil, nil
	}
	model, err := f.model.connect(console)
	if model == nil {
		return nil, err
	}
	return &agent.Agent{Model: model, Mode: f.model.mode, Limits: f.model.limits}, nil
}

// run starts a new run. Its error sets the exit code.
func (f *remediateFlags) run(ctx context.Context, console *terminal.Console, work remediate.Work, targets ...string) error {
	console.Quiet, console.Verbose = f.quiet, f.verbose
	if err := cmp.Or(f.Check(), f.output.Check(), checkCluster(ctx, f.Temporal)); err != nil {
		return err
	}
	history, err := openHistory(ctx)
	if err != nil {
		return status.WithHint(err, "no change is made without its record; check --store, or set %s to a folder that can hold it", settings.HomeVariable)
	}
	defer history.Close()
	engine, err := f.engine(history, console)
	if err != nil {
		return err
	}
	return engine.Start(ctx, work, targets, f.Options, f.staging)
}

// withEngine returns the body of a command that acts on recorded runs.
func (f *remediateFlags) withEngine(console *terminal.Console, act func(context.Context, *remediate.Engine, []string) error) func(*cobra.Command, []string) error {
	return withHistory(func(ctx context.Context, history *store.Store, args []string) error {
		console.Quiet, console.Verbose = f.quiet, f.verbose
		engine, err := f.engine(history, console)
		if err := cmp.Or(err, f.output.Check()); err != nil {
			return err
		}
		return act(ctx, engine, args)
	})
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"salve/internal/agent"
	"salve/internal/fleet"
	"salve/internal/harness"
	"salve/internal/memory"
	"salve/internal/report"
	"salve/internal/store"
	"salve/internal/terminal"
)

// An activeRun is a run that this process has in hand.
type activeRun struct {
	flags   *remediateFlags
	work    remediation
	job     *harness.Job
	history *store.Store
	console *terminal.Console
	// release lets another process take the run.
	release func()
	// failures holds errors by target, and bars their progress.
	failures, bars sync.Map
}

// prepare readies a run's work, without claiming it.
func (f *remediateFlags) prepare(history *store.Store, id string, work remediation, console *terminal.Console) (r *activeRun, err error) {
	r = &activeRun{flags: f, work: work, history: history, console: console}
	r.job = &harness.Job{Skill: work.skill, Log: harness.StoreLog{Store: history}, Run: id, Observe: r.show, Secrets: secrets()}
	if !f.NoTips {
		r.job.Memory = &memory.Memory{Store: history}
	}
	if f.model.mode != "" {
		model, err := f.model.connect(console)
		if err != nil {
			return nil, err
		} else if model != nil {
			r.job.Agent = &agent.Agent{Model: model, Mode: f.model.mode, Limits: f.model.limits}
		}
	}
	r.job.Dir, err = runDir(id)
	return r, err
}

func (f *remediateFlags) activate(history *store.Store, id string, work remediation, console *terminal.Console) (*activeRun, error) {
	r, err := f.prepare(history, id, work, console)
	if err == nil {
		_, r.release, err = claimRun(id)
	}
	return r, err
}

// roll takes a step on the targets. Their errors are in their logs, and so in the result.
func (r *activeRun) roll(ctx context.Context, step fleet.Step, targets []string) (fleet.Ending, error) {
	f := r.flags
	rollout := fleet.Rollout{Run: r.job.Run, Hosts: len(targets), Parallel: f.Parallel, Step: step, Options: f.Options}
	if step == fleet.Work && !f.DryRun {
		rollout.Stages, rollout.OnlyPlanned = f.Stages, !f.Yes
		if !r.job.Skill.Spec().Scratch {
			defer context.AfterFunc(ctx, func() {
				r.console.Warn("stopping after the change in hand; interrupt again to quit at once, and go on later with `salve runs resume " + r.job.Run + "`")
			})()
		}
	}
	if f.Temporal != "" && step != fleet.Revert {
		return r.rollOnCluster(ctx, rollout)
	}
	return r.crew(targets).Roll(ctx, rollout), nil
}

func (r *activeRun) crew(targets []string) *fleet.Crew {
	return &fleet.Crew{Job: *r.job, Hosts: targets, Ended: r.ended}
}

// ended keeps a target's error, and records what the run has found and left there.
func (r *activeRun) ended(ctx context.Context, step fleet.Step, h *harness.History, err error) {
	name := h.Summary().Name
	if err != nil {
		r.failures.Store(name, err)
	}
	if step == fleet.Plan || r.work.exposes == nil || r.flags.NoRecord || !h.Scanned() {
		return
	}
	survey, findings, err := report.HostSurvey(r.job.Run, r.work.kind, h, r.work.exposes)
	if err == nil {
		err = r.history.AddSurvey(ctx, survey, findings)
	}
	if err != nil {
		r.console.Warn(fmt.Sprintf("the dashboard will not show the state of %s: %v", name, err))
	}
}

// report records how the run ended, and writes its result, even after an interrupt.
func (r *activeRun) report(ctx context.Context) (*harness.Result, store.State, error) {
	r.console.Settle()
	result, state, err := harness.Close(context.WithoutCancel(ctx), r.history, r.job.Run, ctx.Err() != nil)
	if result == nil {
		return nil, state, err
	}
	if state == store.Interrupted {
		r.console.Note("go on with `salve runs resume %s`, or undo it with `salve runs revert %[1]s`", r.job.Run)
	}
	err = errors.Join(err, r.write(result))
	if r.work.after != nil {
		err = errors.Join(err, r.work.after(result))
	}
	return result, state, err
}

func (r *activeRun) write(result *harness.Result) error {
	f, spec := r.flags, r.job.Skill.Spec()
	err := f.output.Write(func(out *os.File) error {
		if write := r.work.formats[f.format]; write != nil {
			return write(out, result)
		} else if f.format == formatJSON {
			return report.RemediationJSON(out, result)
		}
		err := report.RemediationText(out, result, spec, report.Options{Screen: terminal.ScreenOf(out), Verbose: f.verbose, Quiet: f.quiet})
		if err != nil || r.work.epilogue == nil {
			return err
		}
		return r.work.epilogue(out, result)
	})
	if err == nil && !f.output.IsStdout() {
		r.console.Note("wrote %s; %s", f.output, report.RemediationSummary(result, spec))
	}
	return err
}

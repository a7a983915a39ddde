package fleet

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// The names under which workers offer the workflows and activities. A change to the
// order of a workflow's commands needs a new name, or running ones cannot replay.
const (
	rolloutWorkflow = "salve.rollout.v1"
	listWorkflow    = "salve.triage-list.v1"
	hostActivity    = "salve.host"
	noteActivity    = "salve.note"
	closeActivity   = "salve.close"
	repoActivity    = "salve.repository"
)

const (
	// takeover is how long a worker may be silent before another gets its work.
	takeover = 20 * time.Second
	// mostAttempts bounds takeovers, lest one task that kills its worker kill them all forever.
	mostAttempts = 10
	// longestTask is a bound that Temporal demands. Heartbeats find a dead worker long before.
	longestTask = 7 * 24 * time.Hour
)

// withActivities sets how Temporal retries and takes over.
func withActivities(ctx workflow.Context) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestTask, HeartbeatTimeout: takeover, WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: time.Minute, MaximumAttempts: mostAttempts},
	})
}

// rollOut is the workflow of a rollout. Before its history grows too long, it hands
// its course to a successor.
func rollOut(ctx workflow.Context, c course) (Ending, error) {
	d := &activities{run: c.Run, selector: workflow.NewSelector(ctx)}
	d.lasting, _ = workflow.NewDisconnectedContext(withActivities(ctx))
	d.ctx, d.cancel = workflow.WithCancel(withActivities(ctx))
	if !c.follow(d) {
		return Ending{}, workflow.NewContinueAsNewError(ctx, rolloutWorkflow, c)
	}
	if c.Step == Plan {
		return c.ending(), nil
	}
	// The command that started the rollout may be gone by now.
	err := workflow.ExecuteActivity(d.lasting, closeActivity, c.Run, ctx.Err() != nil).Get(d.lasting, nil)
	return c.ending(), err
}

// activities is the dispatcher of a workflow.
type activities struct {
	run string
	// ctx ends when the rollout is stopped, and lasting does not.
	ctx, lasting workflow.Context
	cancel       func()
	selector     workflow.Selector
	latest       report
}

func (a *activities) start(t task) {
	a.selector.AddFuture(workflow.ExecuteActivity(a.ctx, hostActivity, t), func(f workflow.Future) {
		a.latest = report{Host: t.Host, Name: fmt.Sprintf("host number %d", t.Host+1), Fate: failed}
		if err := f.Get(a.lasting, &a.latest); temporal.IsCanceledError(err) {
			a.latest.Fate = skipped
		}
	})
}

func (a *activities) await() report {
	a.selector.Select(a.lasting)
	return a.latest
}

func (a *activities) stop()         { a.cancel() }
func (a *activities) stopped() bool { return a.ctx.Err() != nil }
func (a *activities) full() bool    { return workflow.GetInfo(a.lasting).GetContinueAsNewSuggested() }

// note does not let a line that cannot be written stop the rollout.
func (a *activities) note(text string) {
	_ = workflow.ExecuteActivity(a.lasting, noteActivity, a.run, text).Get(a.lasting, nil)
}

// triageList is the workflow of a list of repositories.
func triageList(ctx workflow.Context, list List) ([]Triaged, error) {
	ctx = withActivities(ctx)
	results := list.untried()
	selector, running := workflow.NewSelector(ctx), 0
	for next := 0; running > 0 || next < len(results) && ctx.Err() == nil; {
		if next == len(results) || ctx.Err() != nil || running >= max(list.Parallel, 1) {
			selector.Select(ctx)
			running--
			continue
		}
		result := &results[next]
		selector.AddFuture(workflow.ExecuteActivity(ctx, repoActivity, result.Repository, list.Flags), func(f workflow.Future) {
			if err := f.Get(ctx, result); err != nil && !temporal.IsCanceledError(err) {
				result.Error = "no worker could finish it"
			}
		})
		next, running = next+1, running+1
	}
	return results, nil
}

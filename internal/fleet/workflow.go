package fleet

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"salve/internal/remediate/rollout"
)

// The names under which workers offer the workflows and activities. A change to the
// order of a workflow's commands needs a new name, or running ones cannot replay.
const (
	rolloutWorkflow = "salve.rollout.v2"
	childWorkflow   = "salve.errand.v1"
	listWorkflow    = "salve.triage-list.v1"
	hostActivity    = "salve.host"
	noteActivity    = "salve.note"
	closeActivity   = "salve.close"
	repoActivity    = "salve.repository"
)

// mostAtOnce caps the tasks that one workflow has under way. Temporal allows it 2,000
// pending activities, and fails it beyond that.
const mostAtOnce = 1900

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
// its scheduler to a successor, with the children that are under way.
func rollOut(ctx workflow.Context, c rollout.Scheduler, children []string) (rollout.Result, error) {
	d := newActivities(ctx, c.Run, children)
	if !c.Follow(d) {
		return rollout.Result{}, workflow.NewContinueAsNewError(ctx, rolloutWorkflow, c, d.children)
	}
	if c.Step == rollout.Plan {
		return c.Result(), nil
	}
	// The command that started the rollout may be gone by now.
	err := workflow.ExecuteActivity(d.lasting, closeActivity, c.Run, ctx.Err() != nil).Get(d.lasting, nil)
	return c.Result(), err
}

// triageList is the workflow of a list of repositories.
func triageList(ctx workflow.Context, list List) ([]Triaged, error) {
	ctx = withActivities(ctx)
	results := list.untried()
	selector, running := workflow.NewSelector(ctx), 0
	for next := 0; running > 0 || next < len(results) && ctx.Err() == nil; {
		if next == len(results) || ctx.Err() != nil || running >= min(max(list.Parallel, 1), mostAtOnce) {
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

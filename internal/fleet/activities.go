package fleet

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"salve/internal/remediate/rollout"
)

// An activity cannot outlive its workflow, so a workflow that is due to hand over must
// wait for its slowest one. Meanwhile it starts its tasks as child workflows,
// which cost more, and which report by a signal to whichever successor is
// running by then.

const (
	reportSignal = "salve.report"
	// A workflow starts no task beyond these, which are under half of what Temporal allows a history.
	mostEvents       = 20_000
	mostHistoryBytes = 20 << 20
	// mostPerTurn keeps the starts of one workflow task within the size of a gRPC message.
	mostPerTurn = 200
)

// A childReport is the report of the child with that workflow id.
type childReport struct {
	Child  string         `json:"errand"`
	Report rollout.Report `json:"report"`
}

// runChild is the workflow of one task.
func runChild(ctx workflow.Context, parent string, t rollout.Task) error {
	lasting, _ := workflow.NewDisconnectedContext(ctx)
	r := reportOf(lasting, t, workflow.ExecuteActivity(withActivities(ctx), hostActivity, t))
	return workflow.SignalExternalWorkflow(lasting, parent, "", reportSignal, childReport{workflow.GetInfo(ctx).WorkflowExecution.ID, r}).Get(lasting, nil)
}

// reportOf waits for a task's activity, and makes a report even of its failure.
func reportOf(ctx workflow.Context, t rollout.Task, activity workflow.Future) rollout.Report {
	r := lostReport(t)
	if err := activity.Get(ctx, &r); temporal.IsCanceledError(err) {
		r.Status = rollout.Skipped
	}
	return r
}

func lostReport(t rollout.Task) rollout.Report {
	return rollout.Report{Host: t.Host, Name: fmt.Sprintf("host number %d", t.Host+1), Status: rollout.Failed}
}

// activities is the dispatcher of a workflow.
type activities struct {
	run string
	// ctx ends when the rollout is stopped, and lasting does not.
	ctx, lasting workflow.Context
	cancel       func()
	selector     workflow.Selector
	// ended holds the reports that are yet to be awaited.
	ended []rollout.Report
	// children has the ids of those under way.
	children []string
	// tied counts what no successor could await: activities, and children yet to begin.
	tied int
	// started counts the tasks so far, and burst those since the last wait.
	started, burst int
}

func newActivities(ctx workflow.Context, run string, children []string) *activities {
	a := &activities{run: run, children: children, selector: workflow.NewSelector(ctx)}
	a.lasting, _ = workflow.NewDisconnectedContext(withActivities(ctx))
	a.ctx, a.cancel = workflow.WithCancel(withActivities(ctx))
	a.selector.AddReceive(workflow.GetSignalChannel(ctx, reportSignal), func(signals workflow.ReceiveChannel, _ bool) {
		var signal childReport
		signals.Receive(a.lasting, &signal)
		a.endChild(signal.Child, signal.Report)
	})
	workflow.Go(a.lasting, func(ctx workflow.Context) {
		a.ctx.Done().Receive(ctx, nil)
		for _, id := range a.children {
			workflow.RequestCancelExternalWorkflow(ctx, id, "")
		}
	})
	return a
}

func (a *activities) Start(t rollout.Task) {
	if a.burst++; a.burst > mostPerTurn {
		a.burst = 1
		_ = workflow.Sleep(a.lasting, time.Millisecond) // Nothing cancels it.
	}
	a.tied++
	a.started++
	if a.dueToHandOver() && !a.Stopped() {
		a.startChild(t)
		return
	}
	a.selector.AddFuture(workflow.ExecuteActivity(a.ctx, hostActivity, t), func(f workflow.Future) {
		a.tied--
		a.ended = append(a.ended, reportOf(a.lasting, t, f))
	})
}

func (a *activities) startChild(t rollout.Task) {
	own := workflow.GetInfo(a.lasting).WorkflowExecution
	id := fmt.Sprintf("%s-%s-%d", own.ID, own.RunID, a.started)
	ctx := workflow.WithChildOptions(a.lasting, workflow.ChildWorkflowOptions{WorkflowID: id, ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON})
	a.children = append(a.children, id)
	a.selector.AddFuture(workflow.ExecuteChildWorkflow(ctx, childWorkflow, own.ID, t).GetChildWorkflowExecution(), func(begun workflow.Future) {
		a.tied--
		if begun.Get(a.lasting, nil) != nil {
			a.endChild(id, lostReport(t))
		} else if a.Stopped() {
			// The earlier request came before there was anything to cancel.
			workflow.RequestCancelExternalWorkflow(a.lasting, id, "")
		}
	})
}

// endChild passes over a child of an earlier rollout of the same run.
func (a *activities) endChild(id string, r rollout.Report) {
	if i := slices.Index(a.children, id); i >= 0 {
		a.children, a.ended = slices.Delete(a.children, i, i+1), append(a.ended, r)
	}
}

func (a *activities) Await() (r rollout.Report) {
	for len(a.ended) == 0 {
		if !a.selector.HasPending() {
			a.burst = 0
		}
		a.selector.Select(a.lasting)
	}
	r, a.ended = a.ended[0], a.ended[1:]
	return r
}

func (a *activities) Stop()         { a.cancel() }
func (a *activities) Stopped() bool { return a.ctx.Err() != nil }

func (a *activities) HasRoom() bool {
	info := workflow.GetInfo(a.lasting)
	return info.GetCurrentHistoryLength() < mostEvents && info.GetCurrentHistorySize() < mostHistoryBytes
}

func (a *activities) dueToHandOver() bool {
	return workflow.GetInfo(a.lasting).GetContinueAsNewSuggested() || !a.HasRoom()
}

// Full is never true of a rollout that is stopped, since its successor would not know.
func (a *activities) Full() bool {
	for a.selector.HasPending() {
		a.selector.Select(a.lasting)
	}
	return a.dueToHandOver() && a.tied == 0 && len(a.ended) == 0 && !a.Stopped()
}

// Note does not let a line that cannot be written stop the rollout.
func (a *activities) Note(text string) {
	_ = workflow.ExecuteActivity(a.lasting, noteActivity, a.run, text).Get(a.lasting, nil)
}

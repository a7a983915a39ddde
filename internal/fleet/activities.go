package fleet

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// An activity cannot outlive its workflow, so a workflow that is due to hand over must
// wait for its slowest one. Meanwhile it starts its tasks as errands: workflows of
// their own, which cost more, and which report by a signal to whichever successor is
// running by then.

const (
	reportSignal = "salve.report"
	// A workflow starts no task beyond these, which are under half of what Temporal allows a history.
	mostEvents       = 20_000
	mostHistoryBytes = 20 << 20
	// mostPerTurn keeps the starts of one workflow task within the size of a gRPC message.
	mostPerTurn = 200
)

// An errandReport is the report of the errand with that workflow id.
type errandReport struct {
	Errand string `json:"errand"`
	Report report `json:"report"`
}

// runErrand is the workflow of one task.
func runErrand(ctx workflow.Context, rollout string, t task) error {
	lasting, _ := workflow.NewDisconnectedContext(ctx)
	r := reportOf(lasting, t, workflow.ExecuteActivity(withActivities(ctx), hostActivity, t))
	return workflow.SignalExternalWorkflow(lasting, rollout, "", reportSignal, errandReport{workflow.GetInfo(ctx).WorkflowExecution.ID, r}).Get(lasting, nil)
}

// reportOf waits for a task's activity, and makes a report even of its failure.
func reportOf(ctx workflow.Context, t task, activity workflow.Future) report {
	r := lostReport(t)
	if err := activity.Get(ctx, &r); temporal.IsCanceledError(err) {
		r.Fate = skipped
	}
	return r
}

func lostReport(t task) report {
	return report{Host: t.Host, Name: fmt.Sprintf("host number %d", t.Host+1), Fate: failed}
}

// activities is the dispatcher of a workflow.
type activities struct {
	run string
	// ctx ends when the rollout is stopped, and lasting does not.
	ctx, lasting workflow.Context
	cancel       func()
	selector     workflow.Selector
	// ended holds the reports that are yet to be awaited.
	ended []report
	// errands has the ids of those under way.
	errands []string
	// tied counts what no successor could await: activities, and errands yet to begin.
	tied int
	// started counts the tasks so far, and burst those since the last wait.
	started, burst int
}

func newActivities(ctx workflow.Context, run string, errands []string) *activities {
	a := &activities{run: run, errands: errands, selector: workflow.NewSelector(ctx)}
	a.lasting, _ = workflow.NewDisconnectedContext(withActivities(ctx))
	a.ctx, a.cancel = workflow.WithCancel(withActivities(ctx))
	a.selector.AddReceive(workflow.GetSignalChannel(ctx, reportSignal), func(signals workflow.ReceiveChannel, _ bool) {
		var signal errandReport
		signals.Receive(a.lasting, &signal)
		a.endErrand(signal.Errand, signal.Report)
	})
	workflow.Go(a.lasting, func(ctx workflow.Context) {
		a.ctx.Done().Receive(ctx, nil)
		for _, id := range a.errands {
			workflow.RequestCancelExternalWorkflow(ctx, id, "")
		}
	})
	return a
}

func (a *activities) start(t task) {
	if a.burst++; a.burst > mostPerTurn {
		a.burst = 1
		_ = workflow.Sleep(a.lasting, time.Millisecond) // Nothing cancels it.
	}
	a.tied++
	a.started++
	if a.dueToHandOver() && !a.stopped() {
		a.startErrand(t)
		return
	}
	a.selector.AddFuture(workflow.ExecuteActivity(a.ctx, hostActivity, t), func(f workflow.Future) {
		a.tied--
		a.ended = append(a.ended, reportOf(a.lasting, t, f))
	})
}

func (a *activities) startErrand(t task) {
	own := workflow.GetInfo(a.lasting).WorkflowExecution
	id := fmt.Sprintf("%s-%s-%d", own.ID, own.RunID, a.started)
	ctx := workflow.WithChildOptions(a.lasting, workflow.ChildWorkflowOptions{WorkflowID: id, ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON})
	a.errands = append(a.errands, id)
	a.selector.AddFuture(workflow.ExecuteChildWorkflow(ctx, errandWorkflow, own.ID, t).GetChildWorkflowExecution(), func(begun workflow.Future) {
		a.tied--
		if begun.Get(a.lasting, nil) != nil {
			a.endErrand(id, lostReport(t))
		} else if a.stopped() {
			// The earlier request came before there was anything to cancel.
			workflow.RequestCancelExternalWorkflow(a.lasting, id, "")
		}
	})
}

// endErrand passes over an errand of an earlier rollout of the same run.
func (a *activities) endErrand(id string, r report) {
	if i := slices.Index(a.errands, id); i >= 0 {
		a.errands, a.ended = slices.Delete(a.errands, i, i+1), append(a.ended, r)
	}
}

func (a *activities) await() (r report) {
	for len(a.ended) == 0 {
		if !a.selector.HasPending() {
			a.burst = 0
		}
		a.selector.Select(a.lasting)
	}
	r, a.ended = a.ended[0], a.ended[1:]
	return r
}

func (a *activities) stop()         { a.cancel() }
func (a *activities) stopped() bool { return a.ctx.Err() != nil }

func (a *activities) hasRoom() bool {
	info := workflow.GetInfo(a.lasting)
	return info.GetCurrentHistoryLength() < mostEvents && info.GetCurrentHistorySize() < mostHistoryBytes
}

func (a *activities) dueToHandOver() bool {
	return workflow.GetInfo(a.lasting).GetContinueAsNewSuggested() || !a.hasRoom()
}

// full is never true of a rollout that is stopped, since its successor would not know.
func (a *activities) full() bool {
	for a.selector.HasPending() {
		a.selector.Select(a.lasting)
	}
	return a.dueToHandOver() && a.tied == 0 && len(a.ended) == 0 && !a.stopped()
}

// note does not let a line that cannot be written stop the rollout.
func (a *activities) note(text string) {
	_ = workflow.ExecuteActivity(a.lasting, noteActivity, a.run, text).Get(a.lasting, nil)
}

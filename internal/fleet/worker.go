package fleet

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"salve/internal/harness"
	"salve/internal/store"
)

const (
	// triesPerHost is how often a host that is out of reach is tried, unless it
	// holds a change that is yet to be verified.
	triesPerHost = 3
	heartbeat    = takeover / 10
	// keptCrews is how many runs a worker keeps ready.
	keptCrews = 16
)

// A Worker does the hosts and the repositories that Temporal hands it.
type Worker struct {
	Store *store.Store
	// Slots is the most tasks at once.
	Slots int
	// Crew prepares a run from its record in the store.
	Crew   func(ctx context.Context, run string) (*Crew, error)
	Triage Triager
	// Warn gets the errors that may not enter Temporal's history.
	Warn func(string)

	mu    sync.Mutex
	crews map[string]*Crew
}

// Serve works until ctx ends. Each live host's change in hand is then verified or
// reverted, and the rest of its work is left to another worker.
func (c *Cluster) Serve(ctx context.Context, w *Worker, ready func()) error {
	fatal := make(chan error, 1)
	poller := worker.New(c.client, c.queue, worker.Options{
		MaxConcurrentActivityExecutionSize: w.Slots, WorkerStopTimeout: longestTask,
		MaxHeartbeatThrottleInterval: heartbeat, OnFatalError: func(err error) { fatal <- err },
		// Otherwise the worker that runs the workflow would take the hosts for itself.
		DisableEagerActivities: true,
		// Tasks get the values of ctx, such as the way to a sudo password.
		BackgroundActivityContext: context.WithoutCancel(ctx),
	})
	poller.RegisterWorkflowWithOptions(rollOut, workflow.RegisterOptions{Name: rolloutWorkflow})
	poller.RegisterWorkflowWithOptions(runErrand, workflow.RegisterOptions{Name: errandWorkflow})
	poller.RegisterWorkflowWithOptions(triageList, workflow.RegisterOptions{Name: listWorkflow})
	for name, function := range map[string]any{hostActivity: w.host, noteActivity: w.note, closeActivity: w.close, repoActivity: w.repository} {
		poller.RegisterActivityWithOptions(function, activity.RegisterOptions{Name: name})
	}
	if err := poller.Start(); err != nil {
		return fmt.Errorf("cannot start the worker: %w", err)
	}
	defer poller.Stop()
	ready()
	select {
	case <-ctx.Done():
		return nil
	case err := <-fatal:
		return fmt.Errorf("the worker cannot go on: %w", err)
	}
}

// alive sends heartbeats until its release. Its context ends when the task is
// cancelled or taken over, or the worker is to stop.
func alive(ctx context.Context) (_ context.Context, release func()) {
	task, cancel := context.WithCancel(ctx)
	released := make(chan struct{})
	go func() {
		for stopping := activity.GetWorkerStopChannel(ctx); ; {
			activity.RecordHeartbeat(context.WithoutCancel(ctx))
			select {
			case <-stopping:
				stopping = nil
				cancel()
			case <-time.After(heartbeat):
			case <-released:
				return
			}
		}
	}()
	return task, func() { close(released); cancel() }
}

// errStopping has Temporal give a task to another worker.
var errStopping = errors.New("the worker is stopping")

// withheld logs an error, and returns one without its text, which may quote a
// command or its output.
func (w *Worker) withheld(run string, err error) error {
	if err == nil {
		return nil
	}
	w.Warn(fmt.Sprintf("run %s: %v", run, err))
	if errors.Is(err, store.ErrNoRun) {
		return temporal.NewNonRetryableApplicationError("the worker's store lacks this run; give workers the same --store", "NoRun", nil)
	}
	return errors.New("it failed; the run's log and the worker's output say why")
}

func (w *Worker) host(activityCtx context.Context, t task) (report, error) {
	ctx, release := alive(activityCtx)
	defer release()
	crew, err := w.crew(ctx, t.Run)
	if err != nil {
		return report{}, w.withheld(t.Run, err)
	}
	r, err := crew.do(ctx, t)
	attempt := activity.GetInfo(ctx).Attempt
	// An earlier attempt may have finished the host, and died before it could report.
	r.Earlier = r.Earlier && attempt == 1
	switch {
	case err == nil, activityCtx.Err() != nil:
		return r, nil
	case ctx.Err() != nil:
		return r, errStopping
	case attempt < triesPerHost, attempt < mostAttempts && crew.holdsChanges(ctx, r.Name):
		return r, w.withheld(t.Run, fmt.Errorf("%s: %w", r.Name, err))
	}
	return r, nil
}

func (c *Crew) holdsChanges(ctx context.Context, host string) bool {
	h, err := c.Job.History(ctx, host)
	return err != nil || h.Changed()
}

func (w *Worker) crew(ctx context.Context, run string) (*Crew, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if crew := w.crews[run]; crew != nil {
		return crew, nil
	}
	crew, err := w.Crew(ctx, run)
	if err != nil {
		return nil, err
	}
	if w.crews == nil || len(w.crews) == keptCrews {
		w.crews = map[string]*Crew{}
	}
	w.crews[run] = crew
	return crew, nil
}

func (w *Worker) note(ctx context.Context, run, text string) error {
	crew, err := w.crew(ctx, run)
	if err == nil {
		err = crew.Job.Note(ctx, text)
	}
	return w.withheld(run, err)
}

func (w *Worker) close(ctx context.Context, id string, interrupted bool) error {
	ctx, release := alive(ctx)
	defer release()
	run, err := w.Store.Find(ctx, id)
	if err == nil {
		_, _, err = harness.Close(ctx, w.Store, run.ID, interrupted)
	}
	return w.withheld(id, err)
}

func (w *Worker) repository(activityCtx context.Context, repo Repository, flags []string) (Triaged, error) {
	ctx, release := alive(activityCtx)
	defer release()
	result := w.Triage(ctx, repo, flags)
	if ctx.Err() != nil && activityCtx.Err() == nil {
		return result, errStopping
	}
	return result, nil
}

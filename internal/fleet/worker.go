package fleet

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"salve/internal/harness"
	"salve/internal/remediate/rollout"
	"salve/internal/store"
)

const (
	heartbeat = takeover / 10
	// keptRunners is how many runs a worker keeps ready.
	keptRunners = 16
)

// A Worker does the hosts and the repositories that Temporal hands it.
type Worker struct {
	Store *store.Store
	// Slots is the most tasks at once.
	Slots int
	// Join prepares a run from its record in the store.
	Join   func(ctx context.Context, run string) (*rollout.Runner, error)
	Triage Triager
	// Jobs is the most triages at once. TakesFlag says which flags a list may give them.
	Jobs      int
	TakesFlag func(name string) bool
	// Warn gets the errors that may not enter Temporal's history.
	Warn func(string)

	// triaging holds a token for each triage under way.
	triaging chan struct{}
	mu       sync.Mutex
	runners  map[string]*rollout.Runner
}

// Serve works until ctx ends. Each live host's change in hand is then verified or
// reverted, and the rest of its work is left to another worker.
func (c *Cluster) Serve(ctx context.Context, w *Worker, ready func()) error {
	w.triaging = make(chan struct{}, w.Jobs)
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
	poller.RegisterWorkflowWithOptions(runChild, workflow.RegisterOptions{Name: childWorkflow})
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
	running, cancel := context.WithCancel(ctx)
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
	return running, func() { close(released); cancel() }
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

func (w *Worker) host(activityCtx context.Context, t rollout.Task) (rollout.Report, error) {
	ctx, release := alive(activityCtx)
	defer release()
	runner, err := w.runner(ctx, t.Run)
	if err != nil {
		return rollout.Report{}, w.withheld(t.Run, err)
	}
	r, err := runner.Do(ctx, t)
	attempt := activity.GetInfo(ctx).Attempt
	// An earlier attempt may have finished the host, and died before it could report.
	r.Earlier = r.Earlier && attempt == 1
	switch {
	case err == nil, activityCtx.Err() != nil:
		return r, nil
	case ctx.Err() != nil:
		return r, errStopping
	case attempt < rollout.TriesPerHost, attempt < mostAttempts && holdsChanges(ctx, runner, r.Name):
		return r, w.withheld(t.Run, fmt.Errorf("%s: %w", r.Name, err))
	}
	return r, nil
}

func holdsChanges(ctx context.Context, c *rollout.Runner, host string) bool {
	h, err := c.Job.History(ctx, host)
	return err != nil || h.Changed()
}

func (w *Worker) runner(ctx context.Context, run string) (*rollout.Runner, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if runner := w.runners[run]; runner != nil {
		return runner, nil
	}
	runner, err := w.Join(ctx, run)
	if err != nil {
		return nil, err
	}
	if w.runners == nil || len(w.runners) == keptRunners {
		w.runners = map[string]*rollout.Runner{}
	}
	w.runners[run] = runner
	return runner, nil
}

func (w *Worker) note(ctx context.Context, run, text string) error {
	runner, err := w.runner(ctx, run)
	if err == nil {
		err = runner.Job.Note(ctx, text)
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
	result := w.triage(ctx, repo, flags)
	if ctx.Err() != nil && activityCtx.Err() == nil {
		return result, errStopping
	}
	return result, nil
}

func (w *Worker) triage(ctx context.Context, repo Repository, flags []string) Triaged {
	for _, flag := range flags {
		name, _, valued := strings.Cut(flag, "=")
		if name, dashed := strings.CutPrefix(name, "--"); !valued || !dashed || !w.TakesFlag(name) {
			return Triaged{Repository: repo, Error: fmt.Sprintf("a worker does not take the flag %.40q", name)}
		}
	}
	select {
	case w.triaging <- struct{}{}:
		defer func() { <-w.triaging }()
		return w.Triage(ctx, repo, flags)
	case <-ctx.Done():
		return Triaged{Repository: repo, Error: "interrupted"}
	}
}

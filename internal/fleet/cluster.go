// Package fleet spreads work over Temporal's workers: the hosts of a rollout, and the
// repositories of a list. A list can also be triaged in this process.
package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"

	"salve/internal/remediate"
	"salve/internal/remediate/rollout"
	"salve/internal/status"
)

const (
	dialTimeout = 15 * time.Second
	dialHint    = "check the address; the namespace, TLS and the API key come from TEMPORAL_* variables"
)

// A Cluster is a Temporal service, and the queue on it that workers share.
type Cluster struct {
	client client.Client
	queue  string
}

// Dial connects to Temporal at host:port. The namespace, TLS and the API key are
// as for Temporal's own command: from TEMPORAL_* variables, or its configuration file.
func Dial(ctx context.Context, address, queue string) (*Cluster, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, status.WithHint(fmt.Errorf("cannot use Temporal's settings: %w", err), dialHint)
	}
	options.HostPort, options.Logger = address, log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, status.WithHint(fmt.Errorf("cannot reach Temporal at %s: %w", address, err), dialHint)
	}
	return &Cluster{c, queue}, nil
}

// Close ends the connection, and no workflow.
func (c *Cluster) Close() { c.client.Close() }

// Workers counts those that have asked for work in the last few minutes.
func (c *Cluster) Workers(ctx context.Context) (int, error) {
	queue, err := c.client.DescribeTaskQueue(ctx, c.queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	return len(queue.GetPollers()), err
}

// WarnIfIdle tells the user if work would wait, since no worker is running.
func (c *Cluster) WarnIfIdle(ctx context.Context, sink status.Sink) {
	if workers, err := c.Workers(ctx); err == nil && workers == 0 {
		sink.Warn("no worker is running, so the work waits; start `salve worker` with the same --temporal, --queue and --store")
	}
}

// DialForRun is [Dial] for the remediation engine. It warns of what will hold the run up.
func DialForRun(ctx context.Context, o remediate.Options, sink status.Sink) (remediate.Cluster, error) {
	c, err := Dial(ctx, o.Temporal, o.Queue)
	if err != nil {
		return nil, err
	}
	c.WarnIfIdle(ctx, sink)
	if o.Parallel > mostAtOnce {
		sink.Warn(fmt.Sprintf("--parallel is taken as %d, which is the most that Temporal lets one rollout do at once", mostAtOnce))
	}
	return c, nil
}

// Roll is [rollout.Runner.Roll] on the workers. It joins the run's rollout if that is under
// way, since a rollout outlives the process that started it.
func (c *Cluster) Roll(ctx context.Context, r rollout.Rollout) (ending rollout.Result, err error) {
	r.Parallel = min(r.Parallel, mostAtOnce)
	err = c.execute(ctx, "salve-"+r.Run+"-"+string(r.Step), rolloutWorkflow, &ending, rollout.Scheduler{Rollout: r}, []string(nil))
	return ending, err
}

// Triage is [List.Triage] on the workers.
func (c *Cluster) Triage(ctx context.Context, list List) ([]Triaged, error) {
	results := list.untried()
	err := c.execute(ctx, "salve-list-"+strings.ToLower(rand.Text()[:10]), listWorkflow, &results, list)
	return results, err
}

// execute waits for a workflow's result. When ctx ends it cancels the workflow,
// and still waits for it to wind up.
func (c *Cluster) execute(ctx context.Context, id, workflow string, result any, input ...any) error {
	run, err := c.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: id, TaskQueue: c.queue, WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, workflow, input...)
	if err != nil {
		return fmt.Errorf("cannot start the workflow: %w", err)
	}
	lasting, giveUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer giveUp(nil)
	defer context.AfterFunc(ctx, func() {
		if err := c.client.CancelWorkflow(lasting, id, ""); err != nil {
			giveUp(err)
		}
	})()
	err = run.Get(lasting, result)
	if stated, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		err = errors.New(stated.Message())
	}
	if err != nil {
		return fmt.Errorf("workflow %s: %w", id, errors.Join(context.Cause(lasting), err))
	}
	return nil
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"salve/internal/fleet"
	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/store"
	"salve/internal/terminal"
)

const defaultQueue = "salve"

// clusterFlags name the Temporal service that spreads the work. They are stored with a run.
type clusterFlags struct {
	Temporal string `json:"temporal,omitempty"`
	Queue    string `json:"queue,omitempty"`
}

func (f *clusterFlags) addClusterFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Temporal, "temporal", "", "`ADDRESS` of the Temporal service that workers share, as host:port")
	cmd.Flags().StringVar(&f.Queue, "queue", defaultQueue, "`NAME` of their task queue")
}

func (f *clusterFlags) checkCluster(ctx context.Context) error {
	if f.Temporal != "" && !store.IsPostgres(chosenStore(ctx)) {
		return status.WithHint(errors.New("--temporal needs a store that all workers share"), "add --store postgres://…, or set %s", settings.VariableName(storeFlag))
	}
	return nil
}

func (f *clusterFlags) dial(ctx context.Context) (*fleet.Cluster, error) {
	cluster, err := fleet.Dial(ctx, f.Temporal, f.Queue)
	if err != nil {
		return nil, status.WithHint(err, "check the address; the namespace, TLS and the API key come from TEMPORAL_* variables")
	}
	return cluster, nil
}

func warnIfIdle(ctx context.Context, cluster *fleet.Cluster, console *terminal.Console) {
	if workers, err := cluster.Workers(ctx); err == nil && workers == 0 {
		console.Warn("no worker is running, so the work waits; start `salve worker` with the same --temporal, --queue and --store")
	}
}

// rollOnCluster has workers do a rollout, and shows their progress from the log.
func (r *activeRun) rollOnCluster(ctx context.Context, rollout fleet.Rollout) (fleet.Ending, error) {
	cluster, err := r.flags.dial(ctx)
	if err != nil {
		return fleet.Ending{}, err
	}
	defer cluster.Close()
	warnIfIdle(ctx, cluster, r.console)
	if rollout.Parallel > fleet.MostAtOnce {
		r.console.Warn(fmt.Sprintf("--parallel is taken as %d, which is the most that Temporal lets one rollout do at once", fleet.MostAtOnce))
	}
	if r.job.Agent != nil {
		r.console.Warn("--model is not sent to workers; give it to `salve worker`")
	}
	if err := os.WriteFile(filepath.Join(r.job.Dir, detachedMark), nil, 0o600); err != nil {
		return fleet.Ending{}, err
	}
	stop, err := r.follow(ctx)
	if err != nil {
		return fleet.Ending{}, err
	}
	defer stop()
	return cluster.Roll(ctx, rollout)
}

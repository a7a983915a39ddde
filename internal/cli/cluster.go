package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"salve/internal/fleet"
	"salve/internal/remediate"
	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/store"
	"salve/internal/terminal"
)

const defaultQueue = "salve"

type clusterFlags remediate.ClusterOptions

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

func dialForRollout(ctx context.Context, o remediate.Options, console *terminal.Console) (remediate.Cluster, error) {
	cluster, err := (*clusterFlags)(&o.ClusterOptions).dial(ctx)
	if err != nil {
		return nil, err
	}
	warnIfIdle(ctx, cluster, console)
	if o.Parallel > fleet.MostAtOnce {
		console.Warn(fmt.Sprintf("--parallel is taken as %d, which is the most that Temporal lets one rollout do at once", fleet.MostAtOnce))
	}
	return cluster, nil
}

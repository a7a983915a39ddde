package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"salve/internal/remediate"
	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/store"
)

const defaultQueue = "salve"

func addClusterFlags(cmd *cobra.Command, f *remediate.ClusterOptions) {
	cmd.Flags().StringVar(&f.Temporal, "temporal", "", "`ADDRESS` of the Temporal service that workers share, as host:port")
	cmd.Flags().StringVar(&f.Queue, "queue", defaultQueue, "`NAME` of their task queue")
}

func checkCluster(ctx context.Context, address string) error {
	if address != "" && !store.IsPostgres(chosenStore(ctx)) {
		return status.WithHint(errors.New("--temporal needs a store that all workers share"), "add --store postgres://…, or set %s", settings.VariableName(storeFlag))
	}
	return nil
}

package cli

import (
	"context"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"salve/internal/remediate"
	"salve/internal/terminal"
	"salve/internal/web"
)

func newServeCommand(console *terminal.Console) *cobra.Command {
	var listen string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Show the recorded projects, hosts and runs in a browser",
		Long: `Serve starts the dashboard, its JSON API under /api, and Prometheus metrics at
/metrics. All of it is read-only, and needs the token: that in SALVE_TOKEN, or else
a new one, which is printed as a link. Programs send it as "Authorization: Bearer".`,
		Example: `  salve serve
  curl -H "Authorization: Bearer $SALVE_TOKEN" localhost:7258/api/exposure/CVE-2020-1747`,
		Args:    checkArgs(cobra.NoArgs),
		PreRunE: applySettings,
		RunE: withRuns(func(ctx context.Context, runs remediate.Runs, _ []string) error {
			config := web.Config{Store: runs.Store, Token: readKey(web.TokenVariable), Version: buildVersion(), State: runs.State, Warn: console.Warn}
			return web.Serve(ctx, listen, config, func(link *url.URL) { fmt.Println(link) })
		}),
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:7258", "`ADDRESS` as host:port, or a port on loopback; port 0 picks a free one")
	return addStoreFlag(cmd)
}

package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/advisory"
	"salve/internal/flagvalue"
	"salve/internal/lang"
	"salve/internal/mcp"
	"salve/internal/status"
	"salve/internal/terminal"
	"salve/internal/triage"
)

func newMCPCommand(console *terminal.Console, languages lang.Set) *cobra.Command {
	var f triageFlags
	f.Languages = languages
	cmd := &cobra.Command{
		Use:   "mcp [DIR]",
		Short: "Offer triage and its tools to a coding assistant",
		Long: `Mcp serves the Model Context Protocol on standard input and output. It offers
triage of DIR, and read-only tools that are confined to DIR and to its
dependencies' source. Let the assistant start it, with a setting such as:

  {"mcpServers": {"salve": {"command": "salve", "args": ["mcp", "/path/to/project"]}}}

` + advisory.NVDNotice,
		Args:              checkArgs(cobra.MaximumNArgs(1)),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.complete(cmd, args, console); err != nil {
				return err
			}
			options, err := f.tools.options("", console)
			if err != nil {
				return err
			}
			open := func(ctx context.Context, sink status.Sink) (*mcp.Project, error) {
				defer maintainCache(ctx, f.maxCache, time.Now(), sink)
				done, err := f.analyze(ctx, sink)
				if err != nil {
					return nil, err
				}
				done.ApplyDecisions()
				tools, err := done.OpenTools(options)
				if err != nil {
					return nil, errors.Join(err, done.Close())
				}
				release := func() error { return errors.Join(tools.Code.Close(), done.Close()) }
				return &mcp.Project{Result: done.Result, Advisories: done.Advisories, Tools: tools, Close: release}, nil
			}
			config := mcp.Config{Version: buildVersion(), Open: open, Gate: f.gate, NoNotes: f.tools.noRAG, Timeout: f.Limits.Time, Status: console}
			err = promptly(cmd.Context(), func() error { return mcp.Serve(cmd.Context(), config) })
			if cmd.Context().Err() != nil {
				return nil // a signal is how many clients end a server
			}
			return err
		},
	}
	cmd.Flags().SortFlags = false
	flagvalue.AddChoice(cmd, &f.gate, "fail-on", triage.Gates, "the `GATE` that the summary reports on")
	f.addAnalysisFlags(cmd)
	f.tools.addFlags(cmd)
	return cmd
}

package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"salve/internal/fleet"
	"salve/internal/terminal"
)

const defaultSlots = 16

// workerFlags are a worker's own. All else comes with each run.
type workerFlags struct {
	shared remediateFlags
	slots  int
	jobs   int
}

func newWorkerCommand(console *terminal.Console) *cobra.Command {
	var f workerFlags
	cmd := &cobra.Command{
		Use:   "worker --temporal ADDRESS --store URL",
		Short: "Do hosts and repositories for a fleet's rollouts",
		Long: `A worker does the hosts of each patch and harden, and the repositories of each
triage --repos, that name the same --temporal, --queue and --store. Start any
number. When one dies, another takes its hosts over.

It reaches hosts with its own ssh keys, and triages with its own settings. Files
that a run names, such as --ssh-config, must be at the same paths here.

The first interrupt lets each change in hand be verified or reverted.`,
		Example: "  SALVE_STORE=postgres://salve@db/salve salve worker --temporal temporal:7233",
		Args:    checkArgs(cobra.NoArgs),
		PreRunE: applySettings,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.shared.Temporal == "" || f.slots < 1 || f.jobs < 1 {
				return usageError(cmd, errors.New("give --temporal; --slots and --jobs must be above 0"))
			}
			if err := supplySudoPassword(cmd, console); err != nil {
				return err
			}
			return f.serve(cmd.Context(), console)
		},
	}
	cmd.Flags().SortFlags = false
	addClusterFlags(cmd, &f.shared.ClusterOptions)
	addStoreFlag(cmd)
	cmd.Flags().IntVar(&f.slots, "slots", defaultSlots, "take `N` hosts or repositories at once")
	cmd.Flags().IntVar(&f.jobs, "jobs", defaultJobs, "of those, analyse `N` repositories at once")
	cmd.Flags().BoolVarP(&f.shared.quiet, "quiet", "q", false, "show only errors")
	addSudoFlags(cmd)
	f.shared.addModelFlags(cmd)
	return cmd
}

func (f *workerFlags) serve(ctx context.Context, console *terminal.Console) error {
	// A worker lives long, so no warning is held back as one too many.
	console.Quiet, console.Verbose = f.shared.quiet, true
	if err := checkCluster(ctx, f.shared.Temporal); err != nil {
		return err
	}
	if _, err := f.shared.model.connect(console); err != nil {
		return err
	}
	history, err := openHistory(ctx)
	if err != nil {
		return err
	}
	defer history.Close()
	engine, err := f.shared.engine(history, console)
	if err != nil {
		return err
	}
	cluster, err := fleet.Dial(ctx, f.shared.Temporal, f.shared.Queue)
	if err != nil {
		return err
	}
	defer cluster.Close()
	defer context.AfterFunc(ctx, func() { console.Note("stopping after the changes in hand; interrupt again to quit at once") })()
	triager := subprocess(ctx, history, console)
	return cluster.Serve(ctx, &fleet.Worker{
		Store: history, Slots: f.slots, Warn: func(text string) { console.Fail(errors.New(text)) },
		Join: engine.Join, Jobs: f.jobs, TakesFlag: func(name string) bool { return isShared(languagesOf(ctx), name) },
		Triage: func(ctx context.Context, repo fleet.Repository, flags []string) fleet.Triaged {
			console.Note("triaging %s", repo.Name())
			return triager.Triage(ctx, repo, flags)
		},
	}, func() { console.Note("ready for work on the queue %s", f.shared.Queue) })
}

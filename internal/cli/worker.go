package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"salve/internal/fleet"
	"salve/internal/lang"
	"salve/internal/settings"
	"salve/internal/store"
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
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := settings.ApplyUser(cmd); err != nil {
				return err
			}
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
	f.shared.addClusterFlags(cmd)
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
	if err := f.shared.checkCluster(ctx); err != nil {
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
	cluster, err := f.shared.dial(ctx)
	if err != nil {
		return err
	}
	defer cluster.Close()
	defer context.AfterFunc(ctx, func() { console.Note("stopping after the changes in hand; interrupt again to quit at once") })()
	return cluster.Serve(ctx, &fleet.Worker{
		Store: history, Slots: f.slots, Warn: func(text string) { console.Fail(errors.New(text)) },
		Crew:   func(ctx context.Context, run string) (*fleet.Crew, error) { return f.crew(ctx, history, run, console) },
		Triage: f.triager(subprocess(ctx, history, console), languagesOf(ctx), console),
	}, func() { console.Note("ready for work on the queue %s", f.shared.Queue) })
}

func (f *workerFlags) crew(ctx context.Context, history *store.Store, id string, console *terminal.Console) (*fleet.Crew, error) {
	run, err := history.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	if run.Kind != patchKind && run.Kind != hardenKind {
		return nil, fmt.Errorf("a worker does not take a %s", run.Kind)
	}
	recipe, err := history.Recipe(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	flags := remediateFlags{model: f.shared.model}
	if err := json.Unmarshal(recipe.Options, &flags.runOptions); err != nil {
		return nil, fmt.Errorf("the run is damaged: %w", err)
	}
	if flags.Temporal == "" {
		return nil, errors.New("the run was not started with --temporal")
	}
	// The skill serves many tasks, and holds its files until the crew is dropped.
	lasting, release := context.WithCancel(context.WithoutCancel(ctx))
	work, err := rebuilders[run.Kind](lasting, recipe.Settings, console)
	var r *activeRun
	if err == nil {
		r, err = flags.prepare(history, run.ID, work, console)
	}
	if err != nil {
		release()
		return nil, err
	}
	crew := r.crew(recipe.Targets)
	runtime.AddCleanup(crew, func(release context.CancelFunc) { release() }, release)
	return crew, nil
}

func (f *workerFlags) triager(child fleet.Subprocess, languages lang.Set, console *terminal.Console) fleet.Triager {
	turns := make(chan struct{}, f.jobs)
	return func(ctx context.Context, repo fleet.Repository, flags []string) fleet.Triaged {
		for _, flag := range flags {
			name, _, valued := strings.Cut(flag, "=")
			if name, dashed := strings.CutPrefix(name, "--"); !valued || !dashed || !isShared(languages, name) {
				return fleet.Triaged{Repository: repo, Error: fmt.Sprintf("a worker does not take the flag %.40q", name)}
			}
		}
		select {
		case turns <- struct{}{}:
			defer func() { <-turns }()
		case <-ctx.Done():
			return fleet.Triaged{Repository: repo, Error: "interrupted"}
		}
		console.Note("triaging %s", repo.Name())
		return child.Triage(ctx, repo, flags)
	}
}

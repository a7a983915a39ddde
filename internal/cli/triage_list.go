package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"salve/internal/flagvalue"
	"salve/internal/fleet"
	"salve/internal/lang"
	"salve/internal/lists"
	"salve/internal/remediate"
	"salve/internal/report"
	"salve/internal/settings"
	"salve/internal/source"
	"salve/internal/status"
	"salve/internal/store"
	"salve/internal/terminal"
	"salve/internal/textfile"
	"salve/internal/triage"
)

const (
	maxListBytes = 1 << 20
	// An analysis can take gigabytes, so one machine runs few. Workers have their own limits.
	defaultJobs, defaultClusterJobs = 2, 200
)

var (
	// ownFlags are those of the list itself, and singleFlags are about one project.
	ownFlags    = []string{"format", "jobs", "output", "queue", "quiet", "repos", "store", "temporal", "verbose"}
	singleFlags = []string{"baseline", "from", "limit", "name", "report", "requirements"}
	// sharedFlags are all that a worker takes from a list. None names a file, a server
	// or a command, since Temporal's history is neither secret nor trusted.
	sharedFlags = []string{"allow-incomplete", "cve", "exclude", "fail-on", "min-severity", "no-reach", "no-record", "no-resolve", "offline", "package"}
)

// listFlags make a triage one of many repositories.
type listFlags struct {
	repos string
	jobs  flagvalue.Limit
	remediate.ClusterOptions
}

func (f *listFlags) addListFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.repos, "repos", "", "triage each git URL or folder listed in `FILE`")
	cmd.Flags().Var(&f.jobs, "jobs", "triage `N` repositories at once (default 2, or 200 with --temporal)")
	addClusterFlags(cmd, &f.ClusterOptions)
}

// givenFlags returns the values on the command line, before any setting is applied.
func givenFlags(cmd *cobra.Command) map[string][]string {
	given := map[string][]string{}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		given[flag.Name] = []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			given[flag.Name] = list.GetSlice()
		}
	})
	return given
}

func (f *triageFlags) runList(cmd *cobra.Command, args []string, given map[string][]string, console *terminal.Console) error {
	ctx := cmd.Context()
	console.Quiet, console.Verbose = f.quiet, f.verbose
	list, err := f.readList(cmd, args, given)
	if err := cmp.Or(err, checkCluster(ctx, f.Temporal), f.output.Check()); err != nil {
		return err
	}
	history, err := openHistory(ctx)
	if err != nil {
		return err
	}
	defer history.Close()
	results, err := f.triageAll(ctx, list, history, console)
	if err != nil {
		return err
	}
	console.Settle()
	verdict := fleet.Conclusion(results, f.gate, f.AllowIncomplete)
	return cmp.Or(f.output.Write(func(out *os.File) error {
		if f.format == report.AsJSON {
			return report.DocumentJSON(out, map[string]any{"schema_version": triage.SchemaVersion, "repositories": results})
		}
		return report.RepositoriesText(out, lists.Map(results, fleet.Triaged.Row), report.Options{Screen: terminal.ScreenOf(out), Quiet: f.quiet})
	}), verdict)
}

func (f *triageFlags) readList(cmd *cobra.Command, args []string, given map[string][]string) (list fleet.List, err error) {
	if len(args) > 0 || f.format != report.AsText && f.format != report.AsJSON {
		return list, usageError(cmd, errors.New("--repos takes no folder, and writes only text or json"))
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch {
		case slices.Contains(ownFlags, name):
			continue
		case slices.Contains(singleFlags, name), slices.Contains(f.Languages.SettingNames(lang.Folder), name):
			return list, usageError(cmd, fmt.Errorf("--%s is about one project, and cannot go with --repos", name))
		case f.Temporal != "" && !isShared(f.Languages, name):
			return list, status.WithHint(fmt.Errorf("--%s is not sent to workers", name), "set %s where they run", settings.VariableName(name))
		}
		for _, value := range given[name] {
			list.Flags = append(list.Flags, "--"+name+"="+value)
		}
	}
	text, err := textfile.Read(f.repos, maxListBytes)
	if err != nil {
		return list, fmt.Errorf("cannot read %s: %w", f.repos, status.Cause(err))
	}
	if list.Repositories, err = fleet.ParseList(string(text), source.Resolved(filepath.Dir(f.repos))); err != nil {
		return list, fmt.Errorf("%s: %w", f.repos, err)
	}
	return list, nil
}

func (f *triageFlags) triageAll(ctx context.Context, list fleet.List, history *store.Store, console *terminal.Console) ([]fleet.Triaged, error) {
	if f.Temporal != "" {
		cluster, err := fleet.Dial(ctx, f.Temporal, f.Queue)
		if err != nil {
			return nil, err
		}
		defer cluster.Close()
		cluster.WarnIfIdle(ctx, console)
		defer console.Begin("Triaging on the workers", 0, status.Items).Done()
		list.Parallel = cmp.Or(int(f.jobs), defaultClusterJobs)
		return cluster.Triage(ctx, list)
	}
	progress := console.Begin("Triaging repositories", int64(len(list.Repositories)), status.Items)
	defer progress.Done()
	list.Parallel = cmp.Or(int(f.jobs), defaultJobs)
	triager := subprocess(ctx, history, console)
	return list.Triage(ctx, func(ctx context.Context, repo fleet.Repository, flags []string) fleet.Triaged {
		defer progress.Add(1)
		return triager.Triage(ctx, repo, flags)
	}), nil
}

func subprocess(ctx context.Context, history *store.Store, sink status.Sink) fleet.Subprocess {
	return fleet.Subprocess{History: history, Env: []string{settings.VariableName(storeFlag) + "=" + chosenStore(ctx)}, Status: sink}
}

// isShared reports whether a worker takes a flag from a list.
func isShared(languages lang.Set, flag string) bool {
	return slices.Contains(sharedFlags, flag) || slices.Contains(languages.SettingNames(lang.Choice), flag)
}

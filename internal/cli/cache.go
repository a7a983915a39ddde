package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/cachedir"
	"salve/internal/flagvalue"
	"salve/internal/report"
	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/terminal"
)

func addCacheFlag(cmd *cobra.Command, bytes *int64) {
	*bytes = cachedir.DefaultLimit
	cmd.Flags().Var((*flagvalue.Size)(bytes), "max-cache", "keep the cache within this `SIZE`")
}

// maintainCache keeps the cache within its limit, after work that began at start.
func maintainCache(ctx context.Context, limit int64, start time.Time, sink status.Sink) {
	dir, err := settings.CacheDir()
	if err != nil || ctx.Err() != nil {
		return
	}
	if err := cachedir.Dir(dir).Maintain(ctx, limit, time.Since(start)); err != nil && ctx.Err() == nil {
		sink.Warn(fmt.Sprintf("the cache could not be kept within its limit: %v", err))
	}
}

func newCacheCommand(console *terminal.Console) *cobra.Command {
	cache := newCacheAction(console, func(ctx context.Context, dir cachedir.Dir, _ int64) (cachedir.Usage, error) { return dir.Measure(ctx) })
	cache.Use, cache.Short = "cache", "Show and clear the cache"
	cache.Long = `Cache shows the size of the cache: advisory data, dependencies' source, and what
salve has worked out from them. Triage keeps it within --max-cache, by evicting
what was used least recently.`
	cache.Example = `  salve cache
  salve cache trim --max-cache 1GiB
  salve cache clear`

	trim := newCacheAction(console, func(ctx context.Context, dir cachedir.Dir, limit int64) (cachedir.Usage, error) {
		return dir.Trim(ctx, limit)
	})
	trim.Use, trim.Short = "trim", "Bring the cache within --max-cache now"
	trim.Example = "  salve cache trim --max-cache 1GiB"

	empty := newCacheAction(console, func(ctx context.Context, dir cachedir.Dir, _ int64) (cachedir.Usage, error) { return dir.Clear(ctx) })
	empty.Use, empty.Short = "clear", "Delete all that no running salve uses"
	empty.Example = "  salve cache clear"

	cache.AddCommand(empty, trim)
	return cache
}

// newCacheAction returns a command that acts on the cache, and then describes it.
func newCacheAction(console *terminal.Console, act func(context.Context, cachedir.Dir, int64) (cachedir.Usage, error)) *cobra.Command {
	var limit int64
	var as report.Format
	cmd := &cobra.Command{
		Args:    checkArgs(cobra.NoArgs),
		PreRunE: applySettings,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := settings.CacheDir()
			if err != nil {
				return err
			}
			task := console.Begin("Going through the cache", 0, status.Items)
			usage, err := act(cmd.Context(), cachedir.Dir(dir), limit)
			task.Done()
			if console.Settle(); err != nil {
				return fmt.Errorf("the cache in %s: %w", dir, err)
			}
			if usage.Limit = limit; as == report.AsJSON {
				return report.CacheJSON(os.Stdout, usage)
			}
			return report.CacheText(os.Stdout, usage, time.Now(), terminal.ScreenOf(os.Stdout))
		},
	}
	addCacheFlag(cmd, &limit)
	addFormat(cmd, &as)
	return cmd
}

package remediate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"salve/internal/harness"
	"salve/internal/remediate/rollout"
)

// Join returns a worker's runner for a run that another process started on a cluster.
func (e *Engine) Join(ctx context.Context, id string) (*rollout.Runner, error) {
	stored, err := e.Store.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	if stored.Kind != PatchKind && stored.Kind != HardenKind {
		return nil, fmt.Errorf("a worker does not take a %s", stored.Kind)
	}
	recipe, err := e.Store.Recipe(ctx, stored.ID)
	if err != nil {
		return nil, err
	}
	var options Options
	if err := json.Unmarshal(recipe.Options, &options); err != nil {
		return nil, fmt.Errorf("the run is damaged: %w", err)
	}
	if options.Temporal == "" {
		return nil, errors.New("the run was not started with --temporal")
	}
	// The skill serves many tasks, and holds its files until the runner is dropped.
	lasting, release := context.WithCancel(context.WithoutCancel(ctx))
	work, err := e.Rebuilders[stored.Kind](lasting, recipe.Settings)
	var r *run
	if err == nil {
		r, err = e.prepare(stored.ID, work, recipe.Targets, options)
	}
	if err != nil {
		release()
		return nil, err
	}
	runner := r.runner(recipe.Targets)
	runtime.AddCleanup(runner, func(release context.CancelFunc) { release() }, release)
	return runner, nil
}

// rollOnCluster has workers do a rollout, and shows their progress from the log.
func (r *run) rollOnCluster(ctx context.Context, pass rollout.Rollout) (rollout.Result, error) {
	cluster, err := r.Dial(ctx, r.options)
	if err != nil {
		return rollout.Result{}, err
	}
	defer cluster.Close()
	if r.job.Agent != nil {
		r.UI.Warn("--model is not sent to workers; give it to `salve worker`")
	}
	if err := os.WriteFile(filepath.Join(r.job.Dir, detachedFile), nil, 0o600); err != nil {
		return rollout.Result{}, err
	}
	stop, err := r.follow(ctx)
	if err != nil {
		return rollout.Result{}, err
	}
	defer stop()
	return cluster.Roll(ctx, pass)
}

// follow shows the events that other processes log from now on. stop shows the last of them.
func (r *run) follow(ctx context.Context) (stop func(), err error) {
	ctx = context.WithoutCancel(ctx)
	heads, err := r.Store.Heads(ctx, r.id)
	if err != nil {
		return nil, err
	}
	seen := map[string]int{}
	for _, head := range heads {
		seen[head.Target] = head.Seq
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for pause, last := time.Duration(0), false; !last; {
			select {
			case <-stopping:
				last = true
			case <-time.After(pause):
			}
			began := time.Now()
			r.showNewEvents(ctx, seen)
			// A large run is asked less often, so that watching it does not slow it.
			pause = max(300*time.Millisecond, 10*time.Since(began))
		}
	}()
	return func() { close(stopping); <-stopped }, nil
}

// showNewEvents leaves what it cannot read for its next call.
func (r *run) showNewEvents(ctx context.Context, seen map[string]int) {
	heads, _ := r.Store.Heads(ctx, r.id)
	var news []harness.Event
	for _, head := range heads {
		if head.Seq > seen[head.Target] {
			events, _ := harness.StoreLog{Store: r.Store}.After(ctx, r.id, head.Target, seen[head.Target])
			news, seen[head.Target] = append(news, events...), seen[head.Target]+len(events)
		}
	}
	slices.SortStableFunc(news, func(a, b harness.Event) int { return a.Time.Compare(b.Time) })
	for _, e := range news {
		r.job.Observe(e)
	}
}

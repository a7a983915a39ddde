package remediate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"salve/internal/harness"
	"salve/internal/status"
	"salve/internal/store"
)

// Last stands for the newest run's id.
const Last = "last"

// The files in a run's folder. A detached run goes on without its command.
const (
	lockFile     = "lock"
	detachedFile = "detached"
)

// Runs are the recorded runs, triages among them.
type Runs struct {
	Store *store.Store
	// Dir holds a folder for each run on this machine. If it is empty, runs can only be read.
	Dir string
}

// List returns the newest runs first, at most limit of them unless that is 0.
func (rs Runs) List(ctx context.Context, limit int) ([]store.Run, error) {
	runs, err := rs.Store.Runs(ctx, limit)
	for i := range runs {
		runs[i].State = rs.State(runs[i])
	}
	return runs, err
}

// Find returns the runs, each once. An id may be cut short, or be [Last].
func (rs Runs) Find(ctx context.Context, ids ...string) ([]store.Run, error) {
	var runs []store.Run
	for _, id := range ids {
		if id == Last {
			newest, err := rs.Store.Runs(ctx, 1)
			if err != nil {
				return nil, err
			} else if len(newest) > 0 {
				id = newest[0].ID
			}
		}
		run, err := rs.Store.Find(ctx, id)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(runs, func(other store.Run) bool { return other.ID == run.ID }) {
			run.State = rs.State(run)
			runs = append(runs, run)
		}
	}
	return runs, nil
}

// State tells a run whose process was killed from one that is running.
func (rs Runs) State(run store.Run) store.State {
	if rs.Dir == "" || run.State != store.Running {
		return run.State
	}
	if _, err := os.Stat(filepath.Join(rs.dirOf(run.ID), detachedFile)); err == nil {
		return run.State
	}
	lock := flock.New(filepath.Join(rs.dirOf(run.ID), lockFile), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Unlock() }()
	if free, _ := lock.TryRLock(); free {
		return store.Interrupted
	}
	return run.State
}

// Events returns those of the whole run, and then those of each target.
func (rs Runs) Events(ctx context.Context, record *harness.Record) (events []harness.Event, err error) {
	for _, target := range append([]string{harness.WholeRun}, record.Recipe.Targets...) {
		more, err := harness.StoreLog{Store: rs.Store}.Events(ctx, record.Run.ID, target)
		if err != nil {
			return nil, err
		}
		events = append(events, more...)
	}
	return events, nil
}

func (rs Runs) dirOf(id string) string { return filepath.Join(rs.Dir, id) }

// claim keeps a second process from working on a run. The lock ends with its holder.
func (rs Runs) claim(id string) (release func(), err error) {
	if err := os.MkdirAll(rs.dirOf(id), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(rs.dirOf(id), lockFile))
	// A listing holds the lock for a moment.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if locked, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil && ctx.Err() == nil {
		return nil, err
	} else if !locked {
		return nil, status.WithHint(fmt.Errorf("another salve is working on run %s", id), "follow it with `salve runs show %s`", id)
	}
	return func() { _ = lock.Unlock() }, nil
}

// forget deletes a run and its folder.
func (rs Runs) forget(ctx context.Context, id string) error {
	if err := os.RemoveAll(rs.dirOf(id)); err != nil {
		return err
	}
	return rs.Store.Delete(ctx, id)
}

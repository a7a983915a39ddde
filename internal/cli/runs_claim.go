package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/store"
)

func runDir(id string) (string, error) {
	path, err := settings.HistoryPath()
	return filepath.Join(filepath.Dir(path), "runs", id), err
}

// claimRun keeps a second process from working on a run. The lock ends with its holder.
func claimRun(id string) (dir string, release func(), err error) {
	if dir, err = runDir(id); err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	// A listing holds the lock for a moment.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if locked, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil && ctx.Err() == nil {
		return "", nil, err
	} else if !locked {
		return "", nil, status.WithHint(fmt.Errorf("another salve is working on run %s", id), "follow it with `salve runs show %s`", id)
	}
	return dir, func() { _ = lock.Unlock() }, nil
}

// detachedMark is in the folder of a run that goes on without its command.
const detachedMark = "detached"

// trueState tells a run whose process was killed from one that is running.
func trueState(run store.Run) store.State {
	dir, err := runDir(run.ID)
	if err != nil || run.State != store.Running {
		return run.State
	}
	if _, err := os.Stat(filepath.Join(dir, detachedMark)); err == nil {
		return run.State
	}
	lock := flock.New(filepath.Join(dir, "lock"), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Unlock() }()
	if free, _ := lock.TryRLock(); free {
		return store.Interrupted
	}
	return run.State
}

// forgetRun deletes a run and its folder.
func forgetRun(ctx context.Context, history *store.Store, id string) error {
	dir, err := runDir(id)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return history.Delete(ctx, id)
}

package cachedir

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// Trim evicts the entries that were used least recently, if the cache is larger than limit,
// until a tenth of that is free. It keeps what a lease protects. A limit of 0 is none.
func (d Dir) Trim(ctx context.Context, limit int64) (Usage, error) {
	if limit == 0 {
		return d.Measure(ctx)
	}
	return d.evict(ctx, limit)
}

// Clear evicts every entry that no lease protects.
func (d Dir) Clear(ctx context.Context) (Usage, error) { return d.evict(ctx, 0) }

func (d Dir) evict(ctx context.Context, limit int64) (Usage, error) {
	if err := os.MkdirAll(d.path(trashDir), 0o700); err != nil {
		return Usage{}, err
	}
	turn := flock.New(d.path(trimLock))
	defer turn.Close()
	if _, err := turn.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return Usage{}, err
	}
	// A lease of its own protects what the processes that start from now on will use.
	own := d.Lease()
	defer own.End()
	var horizon time.Time
	if err := d.withLeases(func(starts []time.Time) { horizon = slices.MinFunc(append(starts, time.Now()), time.Time.Compare) }); err != nil {
		return Usage{}, err
	}
	entries, folders, err := d.list(ctx)
	before := d.usageOf(entries).Bytes
	size := before
	if err == nil && size > limit {
		slices.SortStableFunc(entries, func(a, b entry) int { return a.used.Compare(b.used) })
		entries = slices.DeleteFunc(entries, func(e entry) bool {
			if size <= limit/10*9 && limit > 0 || !e.changed.Before(horizon) || ctx.Err() != nil {
				return false
			}
			evicted, failure := d.remove(e, horizon)
			if err = cmp.Or(err, failure); evicted {
				size -= e.bytes
			}
			return evicted
		})
		err = cmp.Or(err, d.removeEmpty(folders))
	}
	usage := d.usageOf(entries)
	usage.Freed = before - size
	return usage, cmp.Or(ctx.Err(), err, os.RemoveAll(d.path(trashDir)))
}

// remove evicts an entry all at once, unless it has been used since it was listed.
func (d Dir) remove(e entry, horizon time.Time) (bool, error) {
	lock := flock.New(filepath.Join(filepath.Dir(e.path), lockFile))
	defer lock.Close()
	info, err := os.Lstat(e.path)
	if err == nil && info.IsDir() {
		if err = lock.Lock(); err == nil {
			info, err = os.Lstat(e.path)
		}
	}
	switch {
	case errors.Is(err, os.ErrNotExist):
		return true, nil
	case err != nil || !info.ModTime().Before(horizon):
		return false, err
	case !info.IsDir():
		err = os.Remove(e.path)
		return err == nil, err
	}
	trash := filepath.Join(d.path(trashDir), rand.Text())
	if err := errors.Join(os.Rename(e.path, trash), lock.Close()); err != nil {
		return false, err
	}
	return true, os.RemoveAll(trash)
}

// removeEmpty removes the empty folders, unless another process may be about to fill one.
func (d Dir) removeEmpty(folders []string) error {
	return d.withLeases(func(starts []time.Time) {
		for _, folder := range slices.Backward(folders) {
			if len(starts) == 1 {
				_ = os.Remove(folder) // it fails for all that are not empty
			}
		}
	})
}

// A ledger says when measuring the cache is next worth its cost.
type ledger struct {
	Limit int64
	// Cost is how long the last trim took, and Work how long the runs since then did.
	Cost, Work time.Duration
}

// A trim is due after a run that took longRun times as long, or runs that together took manyRuns
// times as long. The cache grows only while salve works, so quick runs almost never pay for one.
const (
	longRun  = 5
	manyRuns = 100
	// No run shorter than this counts as long.
	quickRun = 10 * time.Second
)

// Maintain trims the cache if that is due after a run of that length.
func (d Dir) Maintain(ctx context.Context, limit int64, run time.Duration) error {
	if limit == 0 || d == "" {
		return nil
	}
	var last ledger
	text, _ := os.ReadFile(d.path(ledgerFile))
	_ = json.Unmarshal(text, &last) // without a ledger, a trim is due
	due := last.Limit != limit || run >= max(longRun*last.Cost, quickRun) || last.Work+run >= manyRuns*last.Cost
	if last.Work += run; due {
		last.Limit, last.Work = limit, 0
	}
	// Written first, it keeps other processes from queueing for the same trim.
	if !d.record(last) || !due {
		return nil
	}
	start := time.Now()
	usage, err := d.Trim(ctx, limit)
	if last.Cost = time.Since(start); usage.Freed > 0 {
		// Only measuring is paid for in vain, and deleting takes longer than that.
		last.Cost = time.Duration(float64(last.Cost) * float64(usage.Bytes) / float64(usage.Bytes+usage.Freed))
	}
	d.record(last)
	return err
}

// record reports whether the ledger could be written.
func (d Dir) record(l ledger) bool {
	text, err := json.Marshal(l)
	return err == nil && os.MkdirAll(d.path(upkeepDir), 0o700) == nil && os.WriteFile(d.path(ledgerFile), text, 0o600) == nil
}

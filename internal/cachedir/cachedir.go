// Package cachedir keeps the cache folder within a size, by evicting what was used least
// recently. It knows none of the folders in it.
//
// An entry is a file, or a whole folder whose name ends in a digest of at least 32 hex digits.
// Any entry can vanish between two runs, so files that are valid only together belong in such
// a folder. To keep one from vanishing during a run, hold a [Lease] and call [Use].
package cachedir

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// DefaultLimit is the size in bytes that a cache is kept within.
const DefaultLimit = 5 << 30

// The cache's own files. Each folder that holds a used entry has a lockFile.
const (
	lockFile   = ".lock"
	upkeepDir  = ".upkeep"
	leasesDir  = upkeepDir + "/leases"
	trashDir   = upkeepDir + "/trash"
	ledgerFile = upkeepDir + "/ledger.json"
	trimLock   = upkeepDir + "/trim.lock"
)

// A Dir is a cache folder, which processes can share. It need not exist.
type Dir string

func (d Dir) path(name string) string { return filepath.Join(string(d), filepath.FromSlash(name)) }

// Use records that an entry is used now. Call it before checking that the entry exists.
func Use(path string) {
	lock := flock.New(filepath.Join(filepath.Dir(path), lockFile))
	if lock.RLock() == nil { // it fails where there is no entry, or none that could be evicted
		now := time.Now()
		_ = os.Chtimes(path, now, now)
		_ = lock.Close()
	}
}

// A Lease keeps every entry that is written or used while it is held from being evicted.
// It is a locked file whose time is its start, so it ends with its process.
type Lease struct{ lock *flock.Flock }

// Lease begins one. In a cache that cannot be written it protects nothing.
func (d Dir) Lease() Lease {
	if d == "" || os.MkdirAll(d.path(leasesDir), 0o700) != nil {
		return Lease{}
	}
	// Under this lock, nobody can take the new file for that of a dead process.
	gate := flock.New(d.path(lockFile))
	defer gate.Close()
	lock := flock.New(filepath.Join(d.path(leasesDir), rand.Text()))
	if gate.RLock() != nil || lock.Lock() != nil {
		return Lease{}
	}
	return Lease{lock}
}

// End ends the lease.
func (l Lease) End() {
	if l.lock != nil {
		_ = l.lock.Close()
		_ = os.Remove(l.lock.Path()) // else the next eviction does
	}
}

// withLeases calls use with the starts of the leases that are held, and lets no other
// begin meanwhile. It removes those of dead processes.
func (d Dir) withLeases(use func(starts []time.Time)) error {
	gate := flock.New(d.path(lockFile))
	defer gate.Close()
	if err := gate.Lock(); err != nil {
		return err
	}
	files, err := os.ReadDir(d.path(leasesDir))
	if err != nil {
		return err
	}
	var starts []time.Time
	for _, file := range files {
		lock := flock.New(filepath.Join(d.path(leasesDir), file.Name()))
		if free, _ := lock.TryLock(); free {
			Lease{lock}.End()
		} else if info, err := file.Info(); err == nil {
			starts = append(starts, info.ModTime())
		}
	}
	use(starts)
	return nil
}

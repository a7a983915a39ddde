package advisory

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"salve/internal/status"
	"salve/internal/vuln"
)

const (
	day = 24 * time.Hour
	// refreshAfter is the age at which a download refreshes itself on use.
	refreshAfter = day
	// retryAfter spares each run the wait for a server that is down.
	retryAfter = time.Hour
	// staleAfter is the age at which a download is warned about.
	staleAfter = 7 * day
	// snapshotStaleAfter is the same for the newest record of a local copy.
	snapshotStaleAfter = 30 * day

	indexSuffix = ".db"
)

// A source is where one index comes from.
type source interface {
	// name is an ecosystem, "KEV" or "EPSS".
	name() string
	origin() location
	// current cheaply reports whether an index that m describes needs no update.
	current(m meta, now time.Time) bool
	// build fills the draft. old is the sound index in place, or nil.
	build(ctx context.Context, d *draft, old *index) error
}

// A refreshReason says why an index is refreshed.
type refreshReason int

const (
	ifDue    refreshReason = iota // the index was missing or out of date when last seen
	onDemand                      // the user asked
	damaged                       // a query failed, so the index cannot be built upon
)

func (db *DB) pathOf(src source) string {
	return filepath.Join(db.dir, src.origin().key(), url.QueryEscape(src.name())+indexSuffix)
}

// use runs read on the source's index. If that finds the index damaged, it is
// rebuilt and read runs again.
func (db *DB) use(ctx context.Context, src source, read func(*index) error) error {
	ix, err := db.ready(ctx, src)
	if err != nil {
		return err
	}
	if err = read(ix); errors.Is(err, errDamaged) {
		if ix, err = db.refresh(ctx, src, damaged); err != nil {
			return fmt.Errorf("%w, and rebuilding it failed: %w", errDamaged, err)
		}
		err = read(ix)
	}
	if err == nil {
		db.noteDefects(ctx, src, ix.meta)
	}
	return err
}

// ready returns the best index to be had: a fresh one, else the old one.
func (db *DB) ready(ctx context.Context, src source) (*index, error) {
	path := db.pathOf(src)
	old, openErr := db.load(ctx, path)
	if openErr == nil && (src.current(old.meta, db.now()) || db.mustWait(src)) {
		return old, nil
	}
	ix, err := db.refresh(ctx, src, ifDue)
	switch {
	case err == nil || ctx.Err() != nil:
		return ix, err
	case errors.Is(openErr, errDamaged):
		return nil, fmt.Errorf("%w, and rebuilding it failed: %w", errDamaged, err)
	case openErr != nil:
		return nil, err
	}
	why := fmt.Sprintf("could not refresh the %s data, so the copy from %s is used: %v", src.name(), old.meta.Fetched.Format(time.DateOnly), err)
	db.warn("%s", why)
	// A server is given until its data is stale. A local file has changed, and is broken.
	if kind := faultOf(src); kind != "" && !src.origin().remote() {
		status.ReportFault(ctx, kind, why)
	}
	_ = os.WriteFile(path+".failed", []byte(db.now().Format(time.RFC3339)), 0o644) // only saves time
	return db.load(ctx, path)
}

// mustWait reports whether a download is forbidden, or failed a short while ago.
func (db *DB) mustWait(src source) bool {
	if !src.origin().remote() {
		return false
	}
	text, _ := os.ReadFile(db.pathOf(src) + ".failed")
	return db.client.Offline || within(parseTime(string(text)), db.now(), retryAfter)
}

// within reports whether then was at most limit before now. A time well in the
// future comes from a wrong clock, and is not trusted.
func within(then, now time.Time, limit time.Duration) bool {
	age := now.Sub(then)
	return -time.Hour < age && age <= limit
}

// refresh brings the index up to date, under a lock that other processes honour.
func (db *DB) refresh(ctx context.Context, src source, why refreshReason) (*index, error) {
	path := db.pathOf(src)
	_ = db.release(path)
	lock, err := db.lock(ctx, path, src.name())
	if err != nil {
		return nil, fmt.Errorf("cannot write the index: %w; set SALVE_HOME to a writable folder", err)
	}
	defer func() { _ = lock.Close() }()

	var old *index
	if why != damaged {
		old, _ = db.load(ctx, path) // whatever is wrong with it, building anew cures
	}
	if old != nil && why == ifDue && src.current(old.meta, db.now()) {
		return old, nil // another process did the work while this one waited
	}
	if old != nil && old.verify(ctx) != nil {
		old = nil
	}
	d := &draft{final: path, meta: meta{Fetched: db.now().UTC()}}
	defer d.abandon(ctx)
	err = src.build(ctx, d, old)
	_ = db.release(path)
	if err == nil {
		err = d.publish(ctx)
	}
	if err != nil {
		return nil, err
	}
	_ = os.Remove(path + ".failed")
	return db.load(ctx, path)
}

func (db *DB) lock(ctx context.Context, path, name string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	held, err := lock.TryLock()
	if err == nil && !held {
		defer db.status.Begin(waitingLabel+name, 0, status.Items).Done()
		_, err = lock.TryLockContext(ctx, 25*time.Millisecond)
	}
	return lock, err
}

// load returns the index at path, opening it if need be.
func (db *DB) load(ctx context.Context, path string) (*index, error) {
	if db.open[path] == nil {
		ix, err := openIndex(ctx, path)
		if err != nil {
			return nil, err
		}
		db.open[path] = ix
	}
	return db.open[path], nil
}

func (db *DB) release(path string) error {
	defer delete(db.open, path)
	return db.open[path].close()
}

// staleAge returns the age of stale data, and 0 for data that is not stale.
func staleAge(src source, m meta, now time.Time) time.Duration {
	switch {
	case src.origin().remote() && now.Sub(m.Fetched) > staleAfter:
		return now.Sub(m.Fetched)
	case m.Snapshot && !m.Newest.IsZero() && now.Sub(m.Newest) > snapshotStaleAfter:
		return now.Sub(m.Newest)
	}
	return 0
}

func staleAdvice(src source) string {
	if src.origin().remote() {
		return "run `salve db update`"
	}
	return "refresh the local copy"
}

// warnOfStale names all the stale sources that were used, on one line for each remedy.
func (db *DB) warnOfStale() {
	for _, advice := range slices.Sorted(maps.Keys(db.stale)) {
		db.warn("advisory data is stale: %s; %s", strings.Join(distinct(db.stale[advice]), ", "), advice)
	}
	clear(db.stale)
}

// noteDefects runs at each use, since stale or unreadable data matters to each
// result, not only to the run that built the index.
func (db *DB) noteDefects(ctx context.Context, src source, m meta) {
	if age := staleAge(src, m, db.now()); age > 0 {
		advice := staleAdvice(src)
		db.stale[advice] = append(db.stale[advice], fmt.Sprintf("%s (%d days old)", src.name(), age/day))
		// Online, a download grows stale only if each attempt to refresh it fails.
		if kind := faultOf(src); kind != "" && src.origin().remote() && !db.client.Offline {
			status.ReportFault(ctx, kind, fmt.Sprintf("the %s data is %d days old, and cannot be refreshed from %s; %s", src.name(), age/day, src.origin(), advice))
		}
	}
	if m.Faults > 0 {
		faults := strings.Join(m.FirstFaults, "; ")
		if more := m.Faults - len(m.FirstFaults); more > 0 {
			faults += fmt.Sprintf("; and %d more", more)
		}
		why := fmt.Sprintf("findings may be missing until these advisory files in %s are corrected: %s", src.origin(), faults)
		db.warn("%s", why)
		status.ReportFault(ctx, vuln.FaultAdvisories, why)
	}
}

// faultOf returns the kind of fault that it is to lack a source, or "" if it is none.
func faultOf(src source) vuln.FaultKind {
	if f, ok := src.(feed); ok {
		return f.format.fault
	}
	return vuln.FaultAdvisories
}

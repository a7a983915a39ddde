package advisory

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"salve/internal/download"
	"salve/internal/lists"
	"salve/internal/vuln"
)

// A SourceStatus describes one index.
type SourceStatus struct {
	// Name is an ecosystem, "KEV" or "EPSS".
	Name string `json:"name"`
	// Origin is the path, or the URL without its credentials.
	Origin string `json:"origin"`
	// Records leaves out withdrawn records.
	Records int `json:"records"`
	// Fetched is when the origin was last read. It is zero for a damaged index.
	Fetched time.Time `json:"fetched,omitzero"`
	// Newest is the date of the newest record, or zero when the data has no dates.
	Newest time.Time `json:"newest,omitzero"`
	Stale  bool      `json:"stale"`
	// Problem says why the index is stale, and what to do.
	Problem string `json:"problem,omitempty"`
}

// Update brings the ecosystems' indexes up to date, and KEV and EPSS with them.
// Given none, it takes those already indexed, else all of [Ecosystems] that the
// source has. One failure does not stop the rest: the statuses are of those
// that were updated. A failure of KEV or EPSS is only a warning.
func (db *DB) Update(ctx context.Context, ecosystems []vuln.Ecosystem) ([]SourceStatus, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	defer db.warnOfStale()
	named := len(ecosystems) > 0
	if !named {
		ecosystems = db.indexed(ctx)
	}
	if len(ecosystems) == 0 {
		ecosystems = vuln.Ecosystems()
	}
	statuses := []SourceStatus{}
	var failures []error
	for _, eco := range ecosystems {
		updated, err := db.update(ctx, db.osvSource(eco))
		switch {
		case err == nil:
			statuses = append(statuses, updated)
		case ctx.Err() != nil || errors.Is(err, download.ErrOffline):
			return statuses, fmt.Errorf("updating the %s advisories: %w", eco, err)
		case named || !errors.Is(err, errUncovered):
			failures = append(failures, fmt.Errorf("updating the %s advisories: %w", eco, err))
		}
	}
	if len(statuses)+len(failures) == 0 {
		return statuses, fmt.Errorf("%s holds no advisories; it needs <Ecosystem>/all.zip or, in a folder, OSV JSON files", db.osv)
	}
	for _, feed := range db.feeds {
		if updated, err := db.update(ctx, feed); err != nil {
			db.warn("could not update the %s data: %v", feed.name(), err)
		} else {
			statuses = append(statuses, updated)
		}
	}
	return statuses, errors.Join(append(failures, ctx.Err())...)
}

func (db *DB) update(ctx context.Context, src source) (SourceStatus, error) {
	ix, err := db.refresh(ctx, src, onDemand)
	if err != nil {
		return SourceStatus{}, err
	}
	db.noteDefects(ctx, src, ix.meta)
	if ix.meta.empty() {
		return SourceStatus{}, fmt.Errorf("%s: %w", src.origin(), errUncovered)
	}
	return db.describe(src, ix.meta), nil
}

// Status describes the indexes that exist for the configured sources. It
// downloads and builds nothing.
func (db *DB) Status(ctx context.Context) ([]SourceStatus, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	sources := lists.Map(db.indexed(ctx), db.osvSource)
	for _, feed := range db.feeds {
		sources = append(sources, feed)
	}
	statuses := []SourceStatus{}
	for _, src := range sources {
		ix, err := db.load(ctx, db.pathOf(src))
		switch {
		case err == nil:
			statuses = append(statuses, db.describe(src, ix.meta))
		case errors.Is(err, errDamaged):
			const problem = "the index is damaged or of another format; run `salve db update`"
			statuses = append(statuses, SourceStatus{Name: src.name(), Origin: src.origin().String(), Stale: true, Problem: problem})
		case !errors.Is(err, os.ErrNotExist):
			return nil, err
		}
	}
	return statuses, nil
}

func (db *DB) describe(src source, m meta) SourceStatus {
	problem := ""
	if age := staleAge(src, m, db.now()); age > 0 {
		problem = fmt.Sprintf("%d days old; %s", age/day, staleAdvice(src))
	}
	return SourceStatus{
		Name: src.name(), Origin: src.origin().String(), Records: m.Records,
		Fetched: m.Fetched.Truncate(time.Second), Newest: m.Newest, Stale: problem != "", Problem: problem,
	}
}

// indexed returns the ecosystems that have an index, sound or not. An index
// that only remembers that a folder lacks the ecosystem does not count.
func (db *DB) indexed(ctx context.Context) []vuln.Ecosystem {
	dir := filepath.Join(db.dir, db.osv.key())
	files, _ := os.ReadDir(dir) // no folder, no indexes
	var ecosystems []vuln.Ecosystem
	for _, file := range files {
		escaped, isIndex := strings.CutSuffix(file.Name(), indexSuffix)
		name, err := url.QueryUnescape(escaped)
		if !isIndex || err != nil {
			continue
		}
		if ix, err := db.load(ctx, filepath.Join(dir, file.Name())); err != nil || !ix.meta.empty() {
			ecosystems = append(ecosystems, vuln.Ecosystem(name))
		}
	}
	slices.SortFunc(ecosystems, func(a, b vuln.Ecosystem) int {
		return strings.Compare(strings.ToLower(string(a)), strings.ToLower(string(b)))
	})
	return ecosystems
}

func (m *meta) empty() bool { return m.Records+m.Withdrawn == 0 }

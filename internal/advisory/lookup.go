package advisory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/status"
	"salve/internal/vuln"
)

// Affected is a flaw in one package, as seen from its newest affected range.
type Affected struct {
	Package  string
	Advisory vuln.Advisory
}

// Lookup returns the packages of the ecosystem that a flaw affects, by name.
// The id is any of the flaw's aliases, in any letter case. An unknown id gives
// an empty list, as does an ecosystem that the source lacks.
func (db *DB) Lookup(ctx context.Context, eco vuln.Ecosystem, id string) ([]Affected, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	defer db.warnOfStale()
	var found []Affected
	err := db.useRecords(ctx, eco, func(ix *index) (err error) {
		found, err = ix.lookup(ctx, eco, strings.TrimSpace(id))
		return err
	})
	if errors.Is(err, errUncovered) {
		db.warn("%s has no %s advisories", db.osv, eco)
		return []Affected{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("looking up %s: %w", id, err)
	}
	advisories := make([]*vuln.Advisory, len(found))
	for i := range found {
		advisories[i] = &found[i].Advisory
	}
	return found, db.Enrich(ctx, advisories)
}

// Knows reports whether id is an advisory's in any ecosystem, in any letter case.
// It looks in the likely ecosystems first, and indexes the others only if it must.
func (db *DB) Knows(ctx context.Context, id string, likely []vuln.Ecosystem) bool {
	db.mu.Lock()
	defer db.mu.Unlock()
	// What is wrong with another ecosystem's data is no fault of the caller's work.
	ctx, _ = status.CollectFaults(ctx)
	defer clear(db.stale)
	for _, eco := range lists.Distinct(slices.Concat(likely, db.indexed(ctx), vuln.Ecosystems())) {
		var found []mention
		// An index that cannot be had knows no id.
		_ = db.useRecords(ctx, eco, func(ix *index) (err error) {
			found, err = ix.mentions(ctx, strings.TrimSpace(id))
			return err
		})
		if len(found) > 0 {
			return true
		}
	}
	return false
}

func (ix *index) lookup(ctx context.Context, eco vuln.Ecosystem, id string) ([]Affected, error) {
	mentions, err := ix.mentions(ctx, id)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, record := range mentions {
		names = append(names, record.packages...)
	}
	base, _ := splitRelease(eco)
	o := newOrder(base)
	isID := func(other string) bool { return strings.EqualFold(other, id) }
	found := []Affected{}
	for _, name := range lists.Set(names) {
		entries, err := ix.entriesIn(ctx, eco, name)
		if err != nil {
			return nil, err
		}
		flaws, err := ix.flaws(ctx, entries, func(e *entry) bool {
			return slices.ContainsFunc(e.ids, isID) || slices.ContainsFunc(e.errata, isID)
		})
		if err != nil {
			return nil, err
		}
		for _, f := range flaws {
			// With no version in question, every record of the flaw counts alike.
			f.matching, f.twins = append(f.matching, f.twins...), nil
			slices.SortStableFunc(f.matching, func(a, b *entry) int { return strings.Compare(a.ids[0], b.ids[0]) })
			advisory, err := ix.merge(ctx, o, f, o.newestStart(f.matching))
			if err != nil {
				return nil, err
			}
			found = append(found, Affected{Package: name, Advisory: advisory})
		}
	}
	return found, nil
}

// newestStart returns the version at which the newest affected range begins.
func (o *order) newestStart(entries []*entry) point {
	var newest point
	for _, e := range entries {
		for _, s := range e.spans {
			if start := o.point(s.from); compare(start.exact, newest.exact) > 0 {
				newest = start
			}
		}
	}
	return newest
}

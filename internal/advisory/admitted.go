package advisory

import (
	"context"
	"errors"
	"slices"

	"salve/internal/lists"
	"salve/internal/vuln"
)

// Admitted returns those of the ranges that admit a release with a flaw which their
// resolved version does not have. It passes over an ecosystem that the source lacks.
func (db *DB) Admitted(ctx context.Context, ranges []vuln.Range) ([]vuln.AffectedRange, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	var affected []vuln.AffectedRange
	for _, r := range ranges {
		var entries []*entry
		err := db.useRecords(ctx, r.Ecosystem, func(ix *index) (err error) {
			entries, err = ix.entriesIn(ctx, r.Ecosystem, r.Name)
			return err
		})
		if err != nil && !errors.Is(err, errUncovered) {
			return nil, err
		}
		if found := newOrder(r.Ecosystem).admitted(r, entries); len(found.IDs) > 0 {
			affected = append(affected, found)
		}
	}
	return affected, nil
}

func (o *order) admitted(r vuln.Range, entries []*entry) vuln.AffectedRange {
	found := vuln.AffectedRange{Range: r}
	lowest, resolved := o.point(r.Lowest), o.point(r.Version)
	admits := func(version string) bool {
		at := o.parse(version)
		return at != nil && compare(at, lowest.exact) >= 0 && compare(at, resolved.exact) < 0 && (r.Allows == nil || r.Allows(version))
	}
	for _, e := range entries {
		if resolved.exact == nil || o.affects(e, resolved) {
			continue
		}
		var floors []string
		for _, s := range e.spans {
			switch {
			case !o.inSpans([]span{s}, lowest) && !admits(s.from):
			case s.inclusive:
				// Which release comes next is not known, but the resolved one is past it.
				floors = append(floors, r.Version)
			default:
				floors = append(floors, s.to)
			}
		}
		if slices.ContainsFunc(e.versions, admits) {
			floors = append(floors, r.Version)
		}
		for _, floor := range floors {
			if compare(o.parse(floor), o.parse(found.Floor)) > 0 {
				found.Floor = floor
			}
		}
		if len(floors) > 0 {
			found.IDs = append(found.IDs, e.ids[max(0, slices.IndexFunc(e.ids, isCVE))])
		}
	}
	found.IDs = lists.Set(found.IDs)
	return found
}

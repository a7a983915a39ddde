package advisory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/download"
	"salve/internal/lists"
	"salve/internal/version"
	"salve/internal/vuln"
)

// Match returns one finding for each flaw of each package, in the order of the
// packages and then by id. It indexes what it needs, and leaves verdicts zero.
// No finding means a clean bill only for packages that [DB.Uncovered] and
// [DB.Unordered] do not then name.
//
// A package of a Linux distribution has an ecosystem such as "Rocky Linux:9",
// and a version with its epoch.
func (db *DB) Match(ctx context.Context, packages []vuln.Package) ([]vuln.Finding, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	defer db.warnOfStale()
	db.uncovered, db.unordered = nil, nil
	var ecosystems []vuln.Ecosystem
	for _, pkg := range packages {
		ecosystems = lists.AppendNew(ecosystems, pkg.Ecosystem)
	}
	results := make([]matched, len(packages))
	for _, eco := range ecosystems {
		err := db.useRecords(ctx, eco, func(ix *index) error { return ix.match(ctx, eco, packages, results) })
		if errors.Is(err, errUncovered) {
			db.uncovered = append(db.uncovered, eco)
			db.warn("%s has no %s advisories, so those packages were not checked", db.osv, eco)
		} else if err != nil {
			return nil, err
		}
	}
	var advisories []*vuln.Advisory
	for i, result := range results {
		if result.unordered {
			db.unordered = append(db.unordered, packages[i])
			db.warn("%s has advisories, but %.60q is not a version to compare with them; pin a release", packages[i].Name, packages[i].Version)
		}
		for j := range result.advisories {
			advisories = append(advisories, &result.advisories[j])
		}
	}
	if err := db.Enrich(ctx, advisories); err != nil {
		return nil, err
	}
	findings := make([]vuln.Finding, 0, len(advisories))
	for i, pkg := range packages {
		pkg.Via = append([]string{}, pkg.Via...)
		pkg.AlsoIn = append([]vuln.Location{}, pkg.AlsoIn...)
		for _, advisory := range results[i].advisories {
			findings = append(findings, vuln.Finding{Advisory: advisory, Package: pkg})
		}
	}
	return findings, nil
}

// Uncovered returns the ecosystems in the last [DB.Match] of which the source
// has no records. Their packages were not checked.
func (db *DB) Uncovered() []vuln.Ecosystem {
	db.mu.Lock()
	defer db.mu.Unlock()
	return slices.Clone(db.uncovered)
}

// Unordered returns the packages in the last [DB.Match] that have advisories,
// and a version that cannot be compared with their ranges, such as "latest".
// Only records that list that very version, or affect all, were matched.
func (db *DB) Unordered() []vuln.Package {
	db.mu.Lock()
	defer db.mu.Unlock()
	return slices.Clone(db.unordered)
}

// useRecords is [DB.use] for an ecosystem. Its errors name the next step.
func (db *DB) useRecords(ctx context.Context, eco vuln.Ecosystem, read func(*index) error) error {
	if _, err := version.Parse(eco, "1"); errors.Is(err, version.ErrUnknownEcosystem) {
		return errUncovered
	}
	covered := false
	err := db.use(ctx, db.osvSource(eco), func(ix *index) error {
		covered = !ix.meta.empty()
		return read(ix)
	})
	switch {
	case err == nil && !covered:
		return errUncovered
	case err == nil || ctx.Err() != nil:
		return err
	case errors.Is(err, download.ErrOffline):
		return fmt.Errorf("no usable index of %s advisories: %w; run `salve db update` online, or give a folder with --advisories", eco, err)
	case db.osv.remote():
		return fmt.Errorf("cannot get the %s advisories: %w; check the network, or give a mirror or a folder with --advisories", eco, err)
	}
	return fmt.Errorf("cannot index the %s advisories: %w", eco, err)
}

// matched is the result for one package.
type matched struct {
	advisories []vuln.Advisory
	unordered  bool
}

// match fills in the results of the packages that are of the ecosystem.
func (ix *index) match(ctx context.Context, eco vuln.Ecosystem, packages []vuln.Package, results []matched) error {
	base, _ := splitRelease(eco)
	o := newOrder(base)
	byName := map[string][]int{}
	for i, pkg := range packages {
		if pkg.Ecosystem == eco {
			name := base.Normalize(pkg.Name)
			byName[name] = append(byName[name], i)
		}
	}
	for name, positions := range byName {
		entries, err := ix.entriesIn(ctx, eco, name)
		if err != nil {
			return err
		}
		for _, i := range positions {
			if results[i], err = ix.matchVersion(ctx, o, entries, name, packages[i].Version); err != nil {
				return err
			}
		}
	}
	return nil
}

// entriesIn returns a package's entries for the ecosystem's release, one for
// each flaw that a record names, sorted.
func (ix *index) entriesIn(ctx context.Context, eco vuln.Ecosystem, name string) ([]*entry, error) {
	entries, err := ix.entries(ctx, name)
	if _, release := splitRelease(eco); release != "" {
		entries = slices.DeleteFunc(entries, func(e *entry) bool { return e.release != "" && e.release != release })
	}
	slices.SortFunc(entries, func(a, b *entry) int {
		return cmp.Or(strings.Compare(a.ids[0], b.ids[0]), strings.Compare(a.release, b.release))
	})
	return splitErrata(entries), err
}

func (ix *index) matchVersion(ctx context.Context, o *order, entries []*entry, name, text string) (matched, error) {
	if len(entries) == 0 {
		return matched{}, nil
	}
	at := o.point(text)
	result := matched{unordered: at.exact == nil}
	flaws, err := ix.flaws(ctx, entries, func(e *entry) bool {
		if result.unordered {
			return slices.Contains(e.versions, text) || slices.Contains(e.spans, span{})
		}
		return o.affects(e, at)
	})
	if err != nil {
		return result, err
	}
	result.advisories = make([]vuln.Advisory, len(flaws))
	for i, f := range flaws {
		advisory := &result.advisories[i]
		if *advisory, err = ix.merge(ctx, o, f, at); err != nil {
			return result, err
		}
		switch {
		case result.unordered:
			advisory.FixedIn, advisory.FixVersions, advisory.Relapses = "", nil, nil // no fix is known to be higher
		case o.eco.Canonical(name, text) == text:
			respellFixes(advisory, o.eco, name)
		}
	}
	slices.SortFunc(result.advisories, func(a, b vuln.Advisory) int { return compareIDs(a.ID, b.ID) })
	return result, nil
}

// respellFixes spells the fixes as the project's files would, which advisories may not.
func respellFixes(advisory *vuln.Advisory, eco vuln.Ecosystem, name string) {
	advisory.FixedIn = eco.Canonical(name, advisory.FixedIn)
	for i, relapse := range advisory.Relapses {
		advisory.Relapses[i].FixedIn = eco.Canonical(name, relapse.FixedIn)
	}
	for i, fix := range advisory.FixVersions {
		advisory.FixVersions[i] = eco.Canonical(name, fix)
	}
}

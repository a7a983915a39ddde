package advisory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/vuln"
)

// merge makes one advisory of a flaw's records, as seen from the version at.
func (ix *index) merge(ctx context.Context, o *order, f *flaw, at point) (vuln.Advisory, error) {
	var merged vuln.Advisory
	var rated rating
	var details, candidates []string
	ids := slices.Clone(f.set.ids)
	members := slices.Concat(f.matching, f.twins)
	for _, e := range members {
		d, err := ix.description(ctx, e.record)
		if err != nil {
			return merged, err
		}
		merged.Summary = cmp.Or(merged.Summary, realSummary(d.summary))
		merged.Malware = merged.Malware || d.malware
		merged.Symbols = append(merged.Symbols, e.symbols...)
		merged.Platforms = distinct(append(merged.Platforms, e.platforms...))
		merged.FixCommits = append(merged.FixCommits, d.commits...)
		rated = rated.or(d.rating)
		details = append(details, d.details)
		candidates = append(candidates, e.fixes...)
	}
	for _, e := range f.matching {
		ids = append(ids, e.ids...) // an erratum's own id is not in the set
		merged.FixVersions = append(merged.FixVersions, o.firstClear(e.fixes, at, e))
	}
	for _, e := range f.neighbours {
		candidates = append(candidates, e.fixes...)
	}
	related := slices.Concat(members, f.neighbours)
	merged.FixedIn = o.firstClear(candidates, at, related...)
	merged.Relapses = o.relapses(candidates, merged.FixedIn, related)
	merged.FixVersions = distinct(merged.FixVersions)
	slices.SortStableFunc(merged.FixVersions, func(a, b string) int { return compare(o.parse(a), o.parse(b)) })

	merged.ID = f.name()
	merged.Aliases = slices.DeleteFunc(lists.Set(ids), func(id string) bool { return id == merged.ID })
	merged.Symbols = lists.Set(merged.Symbols)
	merged.FixCommits = distinct(merged.FixCommits)
	merged.Details = strings.Join(distinct(details), "\n\n")
	if merged.Summary == "" {
		var err error
		if merged.Summary, err = ix.summaryElsewhere(ctx, f); err != nil {
			return merged, err
		}
	}
	if merged.Summary == "" {
		merged.Summary, merged.Untitled = titleFrom(merged.Details), true
	}
	merged.Severity, merged.CVSS = rated.severity(), rated.cvss()
	if merged.Malware && merged.Severity == vuln.SeverityUnknown {
		merged.Severity = vuln.SeverityCritical
	}
	return merged, nil
}

// name returns the flaw's id: the CVE that most matching records give, the
// oldest on a tie, and without a CVE the first matching record's own id.
func (f *flaw) name() string {
	if !f.set.hasCVE {
		return f.matching[0].ids[0]
	}
	cves := slices.DeleteFunc(slices.Clone(f.set.ids), func(id string) bool { return !isCVE(id) })
	if len(cves) == 1 {
		return cves[0]
	}
	votes := map[string]int{}
	for _, e := range f.matching {
		for _, id := range e.links() {
			votes[id]++
		}
	}
	return slices.MinFunc(cves, func(a, b string) int { return cmp.Or(votes[b]-votes[a], compareIDs(a, b)) })
}

// compareIDs puts CVE-2020-9999 before CVE-2020-10000.
func compareIDs(a, b string) int {
	const digits = "0123456789"
	return cmp.Or(
		strings.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)),
		len(a)-len(b),
		strings.Compare(a, b))
}

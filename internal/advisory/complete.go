package advisory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"salve/internal/status"
	"salve/internal/vuln"
)

// Rate returns the severity and score of the best-founded CVSS vector.
func Rate(vectors []string) (vuln.Severity, *float64) {
	var best rating
	for _, vector := range vectors {
		best = best.or(rateVector(vector))
	}
	return best.severity(), best.cvss()
}

// Complete adds what the indexes know to findings that another tool made. It
// drops none: without data, a finding stays as the tool described it. One that
// covers several flaws becomes one for each.
func (db *DB) Complete(ctx context.Context, reported []vuln.Finding) ([]vuln.Finding, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	defer db.warnOfStale()
	known := make([][]vuln.Advisory, len(reported))
	// A distribution's index is large, and adds nothing that its scanner lacks.
	for _, eco := range vuln.Ecosystems() {
		if !slices.ContainsFunc(reported, func(f vuln.Finding) bool { return f.Package.Ecosystem == eco }) {
			continue
		}
		err := db.useRecords(ctx, eco, func(ix *index) error { return ix.recognise(ctx, eco, reported, known) })
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil && !errors.Is(err, errUncovered) {
			// The gate goes by severities, which some tools do not give.
			why := fmt.Sprintf("%s findings have only what their report says: %v", eco, err)
			db.warn("%s", why)
			status.ReportFault(ctx, vuln.FaultAdvisories, why)
		}
	}
	var findings []vuln.Finding
	for i, f := range reported {
		switch len(known[i]) {
		case 0:
			findings = append(findings, f)
		case 1:
			f.Advisory = known[i][0].Join(f.Advisory)
			findings = append(findings, f)
		default:
			findings = append(findings, split(f, known[i])...)
		}
	}
	advisories := make([]*vuln.Advisory, len(findings))
	for i := range findings {
		advisories[i] = &findings[i].Advisory
	}
	return findings, db.Enrich(ctx, advisories)
}

// split gives a finding for each flaw. The ids that none has go to the first.
func split(f vuln.Finding, flaws []vuln.Advisory) []vuln.Finding {
	theirs := f.Advisory
	theirs.Aliases = slices.DeleteFunc(f.IDs(), func(id string) bool {
		return slices.ContainsFunc(flaws, func(a vuln.Advisory) bool { return a.HasID(id) })
	})
	var findings []vuln.Finding
	for _, flaw := range flaws {
		theirs.ID = flaw.ID
		f.Advisory = flaw.Join(theirs)
		findings, theirs.Aliases = append(findings, f), nil
	}
	return findings
}

// recognise fills in the flaws that each of the ecosystem's findings means.
func (ix *index) recognise(ctx context.Context, eco vuln.Ecosystem, reported []vuln.Finding, known [][]vuln.Advisory) error {
	var packages []vuln.Package
	position := map[[2]string]int{}
	for _, f := range reported {
		key := [2]string{f.Package.Name, f.Package.Version}
		if _, listed := position[key]; !listed && f.Package.Ecosystem == eco {
			position[key], packages = len(packages), append(packages, f.Package)
		}
	}
	results := make([]matched, len(packages))
	if err := ix.match(ctx, eco, packages, results); err != nil {
		return err
	}
	for i, f := range reported {
		if f.Package.Ecosystem != eco {
			continue
		}
		affecting := results[position[[2]string{f.Package.Name, f.Package.Version}]].advisories
		if known[i] = slices.DeleteFunc(slices.Clone(affecting), func(a vuln.Advisory) bool { return !a.Overlaps(f.Advisory) }); len(known[i]) > 0 {
			continue
		}
		// The index may know the flaw in other versions. Its fix and its symbols
		// would then be the wrong ones.
		others, err := ix.lookup(ctx, eco, f.ID)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(others, func(a Affected) bool { return a.Package == f.Package.Name }); at >= 0 {
			a := others[at].Advisory
			known[i] = []vuln.Advisory{{ID: a.ID, Aliases: a.Aliases, Summary: cmp.Or(f.Summary, a.Summary), Severity: a.Severity, CVSS: a.CVSS}}
			if f.Package.Version == "" && f.FixedIn == "" {
				known[i][0].FixedIn = a.FixedIn // the newest fix suits any version
			}
		}
	}
	return nil
}

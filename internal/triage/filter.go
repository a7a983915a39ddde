package triage

import (
	"context"
	"fmt"
	"slices"

	"salve/internal/lists"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A Catalog tells an advisory's id from a typing mistake.
type Catalog interface {
	// Knows reports whether any advisory has the id. It tries the likely ecosystems first.
	Knows(ctx context.Context, id string, likely []vuln.Ecosystem) bool
}

// A Filter keeps the findings that it names. An empty list names all.
type Filter struct {
	CVEs, Packages []string
}

// Narrow returns a result with only the findings that the filter names.
func (f Filter) Narrow(ctx context.Context, r Result, catalog Catalog, sink status.Sink) *Result {
	r.AddFaults(f.Check(ctx, &r, catalog, sink)...)
	r.Findings = slices.DeleteFunc(append([]vuln.Finding{}, r.Findings...), func(found vuln.Finding) bool {
		return !selected(f.CVEs, found.HasID) || !selected(f.Packages, found.Package.HasName)
	})
	r.Ranges = slices.DeleteFunc(slices.Clone(r.Ranges), func(affected vuln.AffectedRange) bool { return !f.namesRange(affected) })
	return &r
}

// Check returns a fault for each id that is no advisory's, and for each name that
// is no checked package's: a typing mistake would otherwise read as a clean bill.
func (f Filter) Check(ctx context.Context, r *Result, catalog Catalog, sink status.Sink) []vuln.Fault {
	var ecosystems []vuln.Ecosystem
	for _, pkg := range r.Inventory {
		ecosystems = lists.AppendNew(ecosystems, pkg.Ecosystem)
	}
	var faults []vuln.Fault
	unknown := func(kind vuln.FaultKind, name, why string) {
		faults = append(faults, vuln.Fault{Kind: kind, Name: name, Why: fmt.Sprintf("%.100q %s", name, why)})
	}
	for _, id := range f.CVEs {
		switch {
		case slices.ContainsFunc(r.Findings, func(found vuln.Finding) bool { return found.HasID(id) }):
		case catalog.Knows(ctx, id, ecosystems):
			sink.Warn(id + " affects none of the packages checked")
		default:
			unknown(vuln.FaultID, id, "is not in the advisory data; check its spelling, or for a recent flaw run `salve db update`")
		}
	}
	for _, name := range f.Packages {
		if !slices.ContainsFunc(r.Inventory, func(p vuln.Package) bool { return p.HasName(name) }) {
			unknown(vuln.FaultPackage, name, "is not among the packages checked; check its spelling, and what is listed as unchecked")
		}
	}
	return faults
}

func selected(wanted []string, matches func(string) bool) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, matches)
}

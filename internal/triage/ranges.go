package triage

import (
	"cmp"
	"context"
	"slices"

	"salve/internal/vuln"
)

// A RangeMatcher is a [Matcher] that also finds the flaws which ranges admit.
type RangeMatcher interface {
	Admitted(ctx context.Context, ranges []vuln.Range) ([]vuln.AffectedRange, error)
}

// affectedRanges returns the project's ranges that resolve to a fixed release, but
// admit affected ones. They are advice, and fail no gate.
func affectedRanges(ctx context.Context, opts Options) []vuln.AffectedRange {
	var affected []vuln.AffectedRange
	if matcher, ok := opts.Advisories.(RangeMatcher); ok && len(opts.Reports) == 0 {
		// Advisories that are out of reach were reported when the packages were matched.
		affected, _ = matcher.Admitted(ctx, opts.Inventory.Ranges)
	}
	slices.SortFunc(affected, func(a, b vuln.AffectedRange) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Floor, b.Floor))
	})
	return append([]vuln.AffectedRange{}, slices.CompactFunc(affected, func(a, b vuln.AffectedRange) bool {
		return a.File == b.File && a.Line == b.Line && a.Name == b.Name
	})...)
}

func (f Filter) namesRange(r vuln.AffectedRange) bool {
	return selected(f.CVEs, vuln.Advisory{Aliases: r.IDs}.HasID) && selected(f.Packages, vuln.Package{Ecosystem: r.Ecosystem, Name: r.Name}.HasName)
}

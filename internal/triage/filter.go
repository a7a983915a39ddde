package triage

import (
	"fmt"
	"slices"

	"salve/internal/vuln"
)

// filter keeps the findings that the options name. A name that matches nothing
// is warned about, since a typing mistake would otherwise read as a clean bill.
func filter(findings []vuln.Finding, packages []vuln.Package, opts Options) []vuln.Finding {
	for _, id := range opts.CVEs {
		if !slices.ContainsFunc(findings, func(f vuln.Finding) bool { return f.HasID(id) }) {
			opts.Status.Warn(fmt.Sprintf("%s affects none of the packages checked, or is not in the advisory data", id))
		}
	}
	for _, name := range opts.Packages {
		if !slices.ContainsFunc(packages, func(p vuln.Package) bool { return p.HasName(name) }) {
			opts.Status.Warn(fmt.Sprintf("%s is not among the packages checked", name))
		}
	}
	return slices.DeleteFunc(findings, func(f vuln.Finding) bool {
		return !selected(opts.CVEs, f.HasID) ||
			!selected(opts.Packages, f.Package.HasName)
	})
}

func selected(wanted []string, matches func(string) bool) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, matches)
}

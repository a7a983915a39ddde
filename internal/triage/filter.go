package triage

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/vuln"
)

// filter keeps the findings that the options name. A name that matches nothing
// is warned about, since a typing mistake would otherwise read as a clean bill.
func filter(findings []vuln.Finding, packages []vuln.Package, opts Options) []vuln.Finding {
	for _, id := range opts.CVEs {
		if !slices.ContainsFunc(findings, func(f vuln.Finding) bool { return hasID(f, id) }) {
			opts.Status.Warn(fmt.Sprintf("%s affects none of the packages checked, or is not in the advisory data", id))
		}
	}
	for _, name := range opts.Packages {
		if !slices.ContainsFunc(packages, func(p vuln.Package) bool { return hasName(p, name) }) {
			opts.Status.Warn(fmt.Sprintf("%s is not among the packages checked", name))
		}
	}
	return slices.DeleteFunc(findings, func(f vuln.Finding) bool {
		return !selected(opts.CVEs, func(id string) bool { return hasID(f, id) }) ||
			!selected(opts.Packages, func(name string) bool { return hasName(f.Package, name) })
	})
}

func selected(wanted []string, matches func(string) bool) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, matches)
}

func hasID(f vuln.Finding, id string) bool {
	return slices.ContainsFunc(f.IDs(), func(own string) bool { return strings.EqualFold(own, strings.TrimSpace(id)) })
}

func hasName(pkg vuln.Package, name string) bool {
	return strings.EqualFold(pkg.Name, pkg.Ecosystem.Normalize(strings.TrimSpace(name)))
}

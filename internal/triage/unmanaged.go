package triage

import (
	"slices"

	"salve/internal/inventory"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// withoutNamesakes drops the malware that only shares its name with a package which
// does not come from the public registry.
func withoutNamesakes(findings []vuln.Finding) []vuln.Finding {
	return slices.DeleteFunc(findings, func(f vuln.Finding) bool { return f.Malware && f.Package.Unpublished })
}

// isLoose reports whether a release belongs to no subproject, so that no analyzer
// has its code.
func isLoose(pkg vuln.Package, inv *inventory.Inventory) bool {
	return pkg.Unmanaged != "" && !slices.ContainsFunc(inv.Groups, func(group inventory.Group) bool {
		return slices.ContainsFunc(group.Packages, func(other vuln.Package) bool { return releaseOf(other) == releaseOf(pkg) })
	})
}

// unmanagedVerdict is that of a release whose use the analyzers cannot see in full.
func unmanagedVerdict(pkg vuln.Package) vuln.Verdict {
	return reach.Undecided(vuln.ReasonNotAnalyzed, "The version is affected, and "+pkg.Unmanaged+"; the use of that copy was not analysed.",
		[]vuln.Evidence{{File: pkg.File, Line: pkg.Line, Symbol: pkg.Name}})
}

// reopenUnmanaged takes back the dismissals of such releases. A path that was found stands.
func reopenUnmanaged(findings []vuln.Finding) {
	for i, f := range findings {
		if f.Package.Unmanaged != "" && f.Verdict.Exploitable == vuln.Dismissed {
			findings[i].Verdict = unmanagedVerdict(f.Package)
		}
	}
}

package triage

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"salve/internal/advisory"
	"salve/internal/inventory/scanreport"
	"salve/internal/lists"
	"salve/internal/version"
	"salve/internal/vuln"
)

// A ReportSummary says what was read from another tool's report.
type ReportSummary struct {
	File string `json:"file"`
	Tool string `json:"tool"`
	// Entries is the tool's own count of its findings. The result has one finding
	// for each flaw and package version, which can be fewer or more.
	Entries int `json:"entries"`
}

// A release is one version of one package.
type release struct {
	ecosystem     vuln.Ecosystem
	name, version string
}

func releaseOf(pkg vuln.Package) release { return release{pkg.Ecosystem, pkg.Name, pkg.Version} }

// nameOf returns the key of all of a package's versions.
func nameOf(pkg vuln.Package) release { return release{ecosystem: pkg.Ecosystem, name: pkg.Name} }

// declarations holds the project's packages under [nameOf].
type declarations map[release][]vuln.Package

func declare(packages []vuln.Package) declarations {
	d := declarations{}
	for _, pkg := range packages {
		d[nameOf(pkg)] = append(d[nameOf(pkg)], pkg)
	}
	return d
}

// find returns the project's own entry for a reported package, or else that package.
func (d declarations) find(pkg vuln.Package) (_ vuln.Package, declared bool) {
	for _, own := range d[nameOf(pkg)] {
		if order, err := version.Compare(pkg.Ecosystem, own.Version, pkg.Version); own.Version == pkg.Version || err == nil && order == 0 {
			return own, true
		}
	}
	return pkg, false
}

// identify returns the project's entry for a package of no known ecosystem, if
// just one has its name and version.
func (d declarations) identify(pkg vuln.Package) (_ vuln.Package, declared bool) {
	var found []vuln.Package
	for _, ecosystem := range vuln.Ecosystems() {
		if own, ok := d.find(vuln.Package{Ecosystem: ecosystem, Name: ecosystem.Normalize(pkg.Name), Version: pkg.Version}); ok {
			found = append(found, own)
		}
	}
	if len(found) != 1 {
		return pkg, false
	}
	return found[0], true
}

// meant returns the packages that a reported finding is in. Where the tool gives
// no version, they are the project's versions in the affected range.
func (d declarations) meant(f scanreport.Finding) []vuln.Package {
	if f.Package.Version == "" {
		if inRange := slices.DeleteFunc(slices.Clone(d[nameOf(f.Package)]), func(own vuln.Package) bool { return !f.Range.MayHold(own) }); len(inRange) > 0 {
			return inRange
		}
	}
	pkg, _ := d.find(f.Package)
	if pkg.Ecosystem == scanreport.Generic && pkg.PURL == "" {
		pkg, _ = d.identify(pkg)
	}
	return []vuln.Package{pkg}
}

// fromReports returns the reports' findings, and those of their SBOMs' packages,
// as yet without verdicts.
func fromReports(ctx context.Context, opts Options) (*Result, error) {
	declared := declare(opts.Inventory.Packages())
	result := &Result{}
	var listed, unmatched []vuln.Package
	var reported []vuln.Finding
	for _, r := range opts.Reports {
		identified := map[string]int{}
		for _, bare := range r.Bare {
			if pkg, ok := declared.identify(bare); ok {
				listed, unmatched = append(listed, pkg), append(unmatched, pkg)
				identified[bare.Name]++
			}
		}
		for _, u := range r.Unchecked {
			if identified[u.Name]--; identified[u.Name] < 0 {
				result.Unchecked = append(result.Unchecked, u)
			}
		}
		result.Files = append(result.Files, r.File)
		result.Reports = append(result.Reports, ReportSummary{File: r.File, Tool: r.Tool, Entries: r.Entries})
		for _, pkg := range r.Packages {
			pkg, _ = declared.find(pkg)
			if listed = append(listed, pkg); r.SBOM {
				unmatched = append(unmatched, pkg)
			}
		}
		for _, f := range r.Findings {
			if severity, score := advisory.Rate(f.Vectors); score != nil {
				f.Advisory = f.Join(vuln.Advisory{ID: f.ID, Severity: severity, CVSS: score})
			}
			for _, pkg := range declared.meant(f) {
				listed, reported = append(listed, pkg), append(reported, vuln.Finding{Advisory: f.Advisory, Package: pkg, ReportedBy: []string{r.Tool}})
			}
		}
	}
	result.Inventory = distinctReleases(listed)
	result.Packages = len(result.Inventory)
	if len(unmatched) > 0 {
		if err := result.match(ctx, distinctReleases(unmatched), opts.Advisories); err != nil {
			return nil, err
		}
	}
	reported, err := opts.Completer.Complete(ctx, reported)
	if err != nil {
		return nil, err
	}
	result.Findings = mergeTwins(append(result.Findings, reported...))
	return result, nil
}

// distinctReleases sorts packages, and keeps the first of each release.
func distinctReleases(packages []vuln.Package) []vuln.Package {
	slices.SortStableFunc(packages, func(a, b vuln.Package) int {
		return cmp.Or(cmp.Compare(a.Ecosystem, b.Ecosystem), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	})
	return slices.CompactFunc(packages, func(a, b vuln.Package) bool { return releaseOf(a) == releaseOf(b) })
}

// mergeTwins leaves one finding for each flaw and release. Two CVEs stay apart,
// even where one record names both.
func mergeTwins(findings []vuln.Finding) []vuln.Finding {
	type key struct {
		release
		id string
	}
	var merged []vuln.Finding
	byID := map[key]int{}
	// Findings with more ids go first, since they link the others.
	slices.SortStableFunc(findings, func(a, b vuln.Finding) int { return len(b.Aliases) - len(a.Aliases) })
	for _, f := range findings {
		at := len(merged)
		for _, id := range f.IDs() {
			if twin, ok := byID[key{releaseOf(f.Package), id}]; ok && (!isCVE(f.ID) || !isCVE(merged[twin].ID) || merged[twin].HasID(f.ID)) {
				at = twin
				break
			}
		}
		if at == len(merged) {
			merged = append(merged, f)
		} else {
			into := &merged[at]
			into.Advisory, into.Package.Dev = into.Join(f.Advisory), into.Package.Dev && f.Package.Dev
			into.ReportedBy = lists.Set(into.ReportedBy, f.ReportedBy)
		}
		for _, id := range f.IDs() {
			byID[key{releaseOf(f.Package), id}] = at
		}
	}
	return merged
}

func isCVE(id string) bool { return strings.HasPrefix(id, "CVE-") }

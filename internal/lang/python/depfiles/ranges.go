package depfiles

import (
	"path"
	"slices"
	"strings"

	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pep508"
	"salve/internal/vuln"
)

// ranges returns the production requirements that another install may resolve to an
// older release: those that no file pins, and those of a package's own metadata,
// whose users do not get its lockfile.
func (p *subproject) ranges() []vuln.Range {
	byName := map[string][]vuln.Package{}
	for _, pkg := range p.Packages {
		byName[pkg.Name] = append(byName[pkg.Name], pkg)
	}
	var ranges []vuln.Range
	for _, l := range slices.Concat(p.requirements, p.manifests) {
		for _, d := range l.declarations {
			_, isPin := d.pin()
			isMetadata := IsManifest(d.File) && !strings.EqualFold(path.Base(d.File), "Pipfile")
			if isPin || d.dev || d.origin.isSet() || len(p.pins[d.Name]) > 0 && !isMetadata {
				continue
			}
			at := slices.IndexFunc(byName[d.Name], func(pkg vuln.Package) bool {
				return d.allows(pkg.Version) && (isMetadata || pkg.Resolved || pkg.File == d.File)
			})
			if at < 0 {
				continue
			}
			r := vuln.Range{
				Ecosystem: ecosystem.PyPI, Name: d.Name, Version: byName[d.Name][at].Version, File: d.File, Line: d.Line, Allows: d.allows,
				Specifier: strings.Join(append([]string{d.Specifier}, d.alternatives...), " || "),
			}
			if specifier, err := pep508.ParseSpecifier(d.Specifier); err == nil {
				r.Lowest = specifier.LowerBound()
			}
			ranges = append(ranges, r)
		}
	}
	return ranges
}

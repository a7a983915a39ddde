package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/package-url/packageurl-go"

	"salve/internal/inventory/scanreport"
	"salve/internal/vuln"
)

// PackageURL returns the purl by which scanners know a dependency.
func PackageURL(pkg vuln.Package) string {
	return cmp.Or(pkg.PURL, spellings(pkg, "")[0])
}

// spellings returns the purls that scanners make for a package, the usual one first.
func spellings(pkg vuln.Package, declaration string) (purls []string) {
	rules, all := pkg.Ecosystem.Rules(), []vuln.Package{pkg}
	if rules.ToPURL != nil {
		all = rules.ToPURL(pkg, declaration)
	}
	for _, spelled := range all {
		name := strings.Replace(spelled.Name, cmp.Or(rules.Separator, "/"), "/", 1)
		cut := strings.LastIndexByte(name, '/')
		purls = append(purls, packageurl.NewPackageURL(scanreport.PURLType(pkg.Ecosystem), name[:max(cut, 0)], name[cut+1:], spelled.Version, nil, "").ToString())
	}
	return purls
}

// withoutEpoch returns the purl as Trivy spells a Debian package's: with the
// epoch moved out of the version, where Grype keeps it.
func withoutEpoch(purl string) string {
	parsed, err := packageurl.FromString(purl)
	epoch, version, found := strings.Cut(parsed.Version, ":")
	if err != nil || !found || parsed.Type != packageurl.TypeDebian {
		return purl
	}
	parsed.Version, parsed.Qualifiers = version, append(parsed.Qualifiers, packageurl.Qualifier{Key: "epoch", Value: epoch})
	return parsed.ToString()
}

// packageURLs returns a package's purl, and then its other spellings that
// scanners use. They compare purls letter by letter.
func (d Document) packageURLs(pkg vuln.Package) []string {
	declaration := ""
	if pkg.Ecosystem.Rules().ToPURL != nil {
		if lines := d.lines("", pkg.File); lines != nil {
			declaration = lines.Line(pkg.Line)
		}
	}
	return slices.Compact(append([]string{PackageURL(pkg)}, spellings(pkg, declaration)[1:]...))
}

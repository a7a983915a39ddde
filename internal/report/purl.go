package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/package-url/packageurl-go"

	"salve/internal/vuln"
)

var purlTypes = map[vuln.Ecosystem]string{
	vuln.PyPI:      packageurl.TypePyPi,
	vuln.NPM:       packageurl.TypeNPM,
	vuln.Go:        packageurl.TypeGolang,
	vuln.Cargo:     packageurl.TypeCargo,
	vuln.RubyGems:  packageurl.TypeGem,
	vuln.Maven:     packageurl.TypeMaven,
	vuln.Packagist: packageurl.TypeComposer,
	vuln.NuGet:     packageurl.TypeNuget,
	"Hex":          packageurl.TypeHex,
	"Pub":          packageurl.TypePub,
}

// PackageURL returns the purl by which scanners know a dependency.
func PackageURL(pkg vuln.Package) string {
	if pkg.PURL != "" {
		return pkg.PURL
	}
	kind, known := purlTypes[pkg.Ecosystem]
	if !known {
		kind = packageurl.TypeGeneric
	}
	name, version := pkg.Name, pkg.Version
	switch pkg.Ecosystem {
	case vuln.Maven:
		name = strings.Replace(name, ":", "/", 1)
	case vuln.Go:
		name = strings.ToLower(name)
		if version != "" {
			version = "v" + strings.TrimPrefix(version, "v")
		}
	}
	cut := strings.LastIndexByte(name, '/')
	return packageurl.NewPackageURL(kind, name[:max(cut, 0)], name[cut+1:], version, nil, "").ToString()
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
	all := []string{PackageURL(pkg)}
	switch {
	case pkg.Ecosystem == vuln.Go && pkg.Name == "stdlib":
		all = append(all, packageurl.NewPackageURL(packageurl.TypeGolang, "", pkg.Name, strings.TrimPrefix(pkg.Version, "v"), nil, "").ToString())
	case pkg.Ecosystem == vuln.PyPI && strings.Contains(pkg.Name, "-"):
		// A purl keeps the dots of zope.interface, which the normal name has lost.
		spelled, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(pkg.Name), "-", "[-.]"))
		if lines := d.lines("", pkg.File); lines != nil && err == nil {
			if name := spelled.FindString(strings.ReplaceAll(strings.ToLower(lines.Line(pkg.Line)), "_", "-")); name != "" {
				all = append(all, PackageURL(vuln.Package{Ecosystem: vuln.PyPI, Name: name, Version: pkg.Version}))
			}
		}
	}
	return slices.Compact(all)
}

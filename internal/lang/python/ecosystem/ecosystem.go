// Package ecosystem defines how Python's packages are named and ordered.
package ecosystem

import (
	"regexp"
	"strings"

	"salve/internal/lang/python/pep508"
	"salve/internal/version"
	"salve/internal/vuln"
)

// PyPI is the ecosystem of the Python Package Index.
var PyPI = vuln.Define("PyPI", vuln.Rules{
	ParseVersion: parseVersion,
	IsPrerelease: isPrerelease,
	IsMajor:      version.ChangesFirstNumber,
	PURLType:     "pypi",
	Normalize:    pep508.Normalize,
	Public:       public,
	ImportName:   func(name string) string { return strings.ReplaceAll(name, "-", "_") },
	Aliases:      strings.Fields("python pip pipenv poetry uv pylock python-pkg"),
	ToPURL:       toPURL,
})

type ordered struct{ pep508.Version }

func (v ordered) Compare(other vuln.Version) int { return v.Version.Compare(other.(ordered).Version) }

func parseVersion(text string) (vuln.Version, bool) {
	v, err := pep508.ParseLegacyVersion(text)
	return ordered{v}, err == nil
}

func isPrerelease(text string) bool {
	v, err := pep508.ParseVersion(text)
	return err == nil && v.Prerelease()
}

func public(text string) string {
	text, _, _ = strings.Cut(text, "+")
	return text
}

// toPURL adds the name as it is declared: a purl keeps the dots of zope.interface,
// which the normal name has lost.
func toPURL(pkg vuln.Package, declaration string) []vuln.Package {
	all := []vuln.Package{pkg}
	if declaration == "" || !strings.Contains(pkg.Name, "-") {
		return all
	}
	if spelled, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(pkg.Name), "-", "[-.]")); err == nil {
		if pkg.Name = spelled.FindString(strings.ReplaceAll(strings.ToLower(declaration), "_", "-")); pkg.Name != "" {
			all = append(all, pkg)
		}
	}
	return all
}

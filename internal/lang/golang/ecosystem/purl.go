package ecosystem

import (
	"path"
	"regexp"
	"strings"

	"github.com/package-url/packageurl-go"
	"golang.org/x/mod/semver"

	"salve/internal/vuln"
)

// toPURL gives the standard library two purls, as some scanners leave out its "v".
func toPURL(pkg vuln.Package, _ string) []vuln.Package {
	pkg.Name, pkg.Version = strings.ToLower(pkg.Name), strings.TrimPrefix(pkg.Version, "v")
	usual := pkg
	if usual.Version != "" {
		usual.Version = "v" + usual.Version
	}
	if pkg.Name == stdlib {
		return []vuln.Package{usual, pkg}
	}
	return []vuln.Package{usual}
}

var majorSuffix = regexp.MustCompile(`/v([2-9]|[1-9]\d+)$`)

// fromPURL restores a module's path. A purl may have lost its capitals, or hold the end of
// the path as its subpath, so the SBOM's own name is taken where it agrees with the purl.
func fromPURL(pkg vuln.Package, name string) vuln.Package {
	purl, _ := packageurl.FromString(strings.TrimSpace(pkg.PURL))
	pkg.Name = withCase(pkg.Name, strings.NewReplacer("%2F", "/", "%2f", "/").Replace(pkg.PURL))
	if major, _, _ := strings.Cut(purl.Subpath, "/"); majorSuffix.MatchString("/"+major) && strings.HasPrefix("v"+strings.TrimPrefix(pkg.Version, "v"), major+".") && !majorSuffix.MatchString(pkg.Name) {
		pkg.Name += "/" + major
	}
	if pkg.Name == "std" {
		pkg.Name = stdlib
	}
	pkg.Version = canonical(pkg.Name, pkg.Version)

	name = strings.TrimPrefix(name, "go:")
	switch whole := path.Join(purl.Namespace, purl.Name, purl.Subpath); {
	case strings.EqualFold(name, pkg.Name), purl.Subpath != "" && strings.EqualFold(name, whole):
		pkg.Name = name
	case purl.Subpath != "" && strings.HasSuffix(whole, "/"+semver.Major(pkg.Version)) && !strings.EqualFold(whole, pkg.Name):
		pkg.Name = whole
	}
	return pkg
}

// withCase returns name as text spells it. Parsing a purl lowers a module's
// path, and advisories go by its true letters.
func withCase(name, text string) string {
	for start := range max(0, len(text)-len(name)+1) {
		if spelled := text[start : start+len(name)]; strings.EqualFold(spelled, name) {
			return spelled
		}
	}
	return name
}

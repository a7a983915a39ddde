package scanreport

import (
	"cmp"
	"strings"

	"salve/internal/vuln"
)

// component lists a part of an SBOM as a package, or as unchecked.
func (r *Report) component(name, version, purl string) vuln.Package {
	pkg, ok := ParsePURL(purl)
	if !ok {
		pkg = vuln.Package{Ecosystem: Generic, Name: name}
	}
	pkg.Version = cmp.Or(pkg.Version, version)
	pkg = restored(pkg, name)
	kind, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(purl), "pkg:"), "/")
	switch {
	case !ok:
		if version != "" {
			r.Bare = append(r.Bare, pkg)
		}
		r.Skip(cmp.Or(name, "(no name)"), "the SBOM gives it no package URL (purl)")
	case isSystem(kind):
		r.Skip(pkg.Name, "it is a package of the operating system; give a Trivy or Grype report of it")
	case languages()[kind] == "":
		r.Skip(pkg.Name, "there are no advisories for packages of type "+kind)
	case pkg.Version == "":
		r.Skip(pkg.Name, "the SBOM gives it no version")
	default:
		r.List(pkg)
	}
	return pkg
}

// isContainer reports whether a part with no purl only holds packages. Tools list
// the files that they read, and the system's name.
func isContainer(kind, version string) bool {
	return kind == "file" || kind == "operating-system" || kind == "application" && version == ""
}

// endSBOM keeps an SBOM of nothing from reading as a clean bill.
func (r *Report) endSBOM() {
	r.SBOM = true
	if len(r.Packages)+len(r.Unchecked)+len(r.Findings) == 0 {
		r.Skip("", "the SBOM lists no packages")
	}
}

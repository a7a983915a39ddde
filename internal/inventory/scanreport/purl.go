package scanreport

import (
	"cmp"
	"maps"
	"strings"
	"sync"

	"github.com/package-url/packageurl-go"

	"salve/internal/vuln"
)

// Generic is the ecosystem of a package of which a report does not say one.
const Generic vuln.Ecosystem = "generic"

// others are the ecosystems that reports name and no language defines, with the words for
// each. The first is its purl's type.
var others = map[vuln.Ecosystem]string{"Hex": "hex", "Pub": "pub dart-pub"}

// languages gives the ecosystem for a purl's type, and for each word that Trivy and Grype
// have for a kind of package.
var languages = sync.OnceValue(func() map[string]vuln.Ecosystem {
	names := maps.Clone(others)
	for _, ecosystem := range vuln.Ecosystems() {
		names[ecosystem] = ecosystem.Rules().PURLType + " " + strings.Join(ecosystem.Rules().Aliases, " ")
	}
	return byAlias(names)
})

// PURLType returns the type of an ecosystem's package URLs.
func PURLType(ecosystem vuln.Ecosystem) string {
	other, _, _ := strings.Cut(others[ecosystem], " ")
	return cmp.Or(ecosystem.Rules().PURLType, other, packageurl.TypeGeneric)
}

// distributions gives OSV's name for each name that the tools have for a distribution.
var distributions = byAlias(map[vuln.Ecosystem]string{
	"Rocky Linux": "rocky rockylinux",
	"AlmaLinux":   "alma almalinux",
	"Red Hat":     "redhat rhel",
	"Debian":      "debian",
	"Ubuntu":      "ubuntu",
	"Alpine":      "alpine",
})

func byAlias(names map[vuln.Ecosystem]string) map[string]vuln.Ecosystem {
	table := map[string]vuln.Ecosystem{}
	for ecosystem, aliases := range names {
		for alias := range strings.FieldsSeq(aliases) {
			table[alias] = ecosystem
		}
	}
	return table
}

// distribution returns an ecosystem such as "Rocky Linux:9".
func distribution(family, release string) vuln.Ecosystem {
	name := cmp.Or(distributions[strings.ToLower(family)], vuln.Ecosystem(family), "Linux")
	switch name {
	case "Rocky Linux", "AlmaLinux", "Debian":
		release, _, _ = strings.Cut(release, ".")
	case "Ubuntu":
	default:
		release = ""
	}
	return vuln.Ecosystem(strings.TrimSuffix(string(name)+":"+release, ":"))
}

func isSystem(kind string) bool {
	return kind == "rpm" || kind == "deb" || kind == "apk" || kind == "alpm"
}

// ParsePURL returns the package that a package URL names. Its ecosystem is the
// URL's type where OSV has no name for that.
func ParsePURL(text string) (pkg vuln.Package, ok bool) {
	purl, err := packageurl.FromString(strings.TrimSpace(text))
	if err != nil {
		return pkg, false
	}
	pkg = vuln.Package{Ecosystem: cmp.Or(languages()[purl.Type], vuln.Ecosystem(purl.Type)), Name: purl.Name, Version: purl.Version, PURL: text}
	switch {
	case isSystem(purl.Type):
		qualifiers := purl.Qualifiers.Map()
		distro := qualifiers["distro"]
		pkg.Ecosystem = distribution(purl.Namespace, distro[strings.LastIndexByte(distro, '-')+1:])
		if epoch := qualifiers["epoch"]; epoch != "" && epoch != "0" && !strings.Contains(pkg.Version, ":") {
			pkg.Version = epoch + ":" + pkg.Version
		}
	case purl.Namespace != "":
		pkg.Name = purl.Namespace + cmp.Or(pkg.Ecosystem.Rules().Separator, "/") + purl.Name
	}
	pkg = restored(pkg, "")
	pkg.Name = pkg.Ecosystem.Normalize(pkg.Name)
	return pkg, true
}

// restored applies [vuln.Rules.FromPURL].
func restored(pkg vuln.Package, name string) vuln.Package {
	if restore := pkg.Ecosystem.Rules().FromPURL; restore != nil {
		return restore(pkg, name)
	}
	return pkg
}

// identify returns a package as a scanner names it, with what only its purl says.
func identify(kind, name, version, purl string) vuln.Package {
	parsed, _ := ParsePURL(purl)
	pkg := vuln.Package{
		Ecosystem: cmp.Or(languages()[kind], parsed.Ecosystem, vuln.Ecosystem(kind), Generic),
		Name:      cmp.Or(name, parsed.Name), Version: cmp.Or(version, parsed.Version), PURL: parsed.PURL,
	}
	// Some tools leave the namespace out of the name.
	if separator := pkg.Ecosystem.Rules().Separator; separator != "" && !strings.Contains(name, separator) {
		pkg.Name = cmp.Or(parsed.Name, name)
	}
	return pkg
}

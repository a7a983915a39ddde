package scanreport

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/package-url/packageurl-go"
	"golang.org/x/mod/semver"

	"salve/internal/vuln"
)

// Generic is the ecosystem of a package of which a report does not say one.
const Generic vuln.Ecosystem = "generic"

// languages gives the ecosystem for a purl's type, and for each name that Trivy
// and Grype have for a kind of package.
var languages = byAlias(map[vuln.Ecosystem]string{
	vuln.PyPI:      "pypi python pip pipenv poetry uv pylock python-pkg",
	vuln.NPM:       "npm yarn pnpm bun node-pkg node",
	vuln.Go:        "golang go-module gomod gobinary",
	vuln.Cargo:     "cargo rust-crate rustbinary",
	vuln.RubyGems:  "gem bundler gemspec",
	vuln.Maven:     "maven java-archive jenkins-plugin jar pom gradle sbt",
	vuln.Packagist: "composer php-composer composer-vendor",
	vuln.NuGet:     "nuget dotnet dotnet-core",
	"Hex":          "hex",
	"Pub":          "pub dart-pub",
})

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
	pkg = vuln.Package{Ecosystem: cmp.Or(languages[purl.Type], vuln.Ecosystem(purl.Type)), Name: purl.Name, Version: purl.Version, PURL: text}
	switch {
	case isSystem(purl.Type):
		qualifiers := purl.Qualifiers.Map()
		distro := qualifiers["distro"]
		pkg.Ecosystem = distribution(purl.Namespace, distro[strings.LastIndexByte(distro, '-')+1:])
		if epoch := qualifiers["epoch"]; epoch != "" && epoch != "0" && !strings.Contains(pkg.Version, ":") {
			pkg.Version = epoch + ":" + pkg.Version
		}
	case purl.Namespace == "":
	case pkg.Ecosystem == vuln.Maven:
		pkg.Name = purl.Namespace + ":" + purl.Name
	default:
		pkg.Name = purl.Namespace + "/" + purl.Name
	}
	if pkg.Ecosystem == vuln.Go {
		pkg.Name = withCase(pkg.Name, strings.NewReplacer("%2F", "/", "%2f", "/").Replace(text))
		if major, _, _ := strings.Cut(purl.Subpath, "/"); majorSuffix.MatchString("/"+major) && strings.HasPrefix("v"+strings.TrimPrefix(pkg.Version, "v"), major+".") && !majorSuffix.MatchString(pkg.Name) {
			pkg.Name += "/" + major
		}
		if pkg.Name == "std" {
			pkg.Name = "stdlib"
		}
		pkg.Version = goVersion(pkg.Name, pkg.Version)
	}
	pkg.Name = pkg.Ecosystem.Normalize(pkg.Name)
	return pkg, true
}

var majorSuffix = regexp.MustCompile(`/v([2-9]|[1-9]\d+)$`)

// goModule returns the path of the module that an SBOM's component stands for. A
// purl may have lost its capitals, or hold the end of the path as its subpath, so
// the component's own name is taken where it agrees with the purl.
func goModule(pkg vuln.Package, componentName string) string {
	componentName = strings.TrimPrefix(componentName, "go:")
	purl, _ := packageurl.FromString(strings.TrimSpace(pkg.PURL))
	whole := path.Join(purl.Namespace, purl.Name, purl.Subpath)
	major := semver.Major(pkg.Version)
	switch {
	case strings.EqualFold(componentName, pkg.Name):
		pkg.Name = componentName
	case purl.Subpath != "" && strings.EqualFold(componentName, whole):
		pkg.Name = componentName
	case purl.Subpath != "" && strings.HasSuffix(whole, "/"+major):
		pkg.Name = whole
	}
	return pkg.Name
}

// withCase returns name as text spells it. Parsing a purl lowers a Go module's
// path, and advisories go by its true letters.
func withCase(name, text string) string {
	for start := range max(0, len(text)-len(name)+1) {
		if spelled := text[start : start+len(name)]; strings.EqualFold(spelled, name) {
			return spelled
		}
	}
	return name
}

// identify returns a package as a scanner names it, with what only its purl says.
func identify(kind, name, version, purl string) vuln.Package {
	parsed, _ := ParsePURL(purl)
	pkg := vuln.Package{
		Ecosystem: cmp.Or(languages[kind], parsed.Ecosystem, vuln.Ecosystem(kind), Generic),
		Name:      cmp.Or(name, parsed.Name), Version: cmp.Or(version, parsed.Version), PURL: parsed.PURL,
	}
	if pkg.Ecosystem == vuln.Maven && !strings.Contains(name, ":") {
		pkg.Name = cmp.Or(parsed.Name, name)
	}
	return pkg
}

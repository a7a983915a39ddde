package vuln

import (
	"maps"
	"slices"
)

// An Ecosystem is a package namespace, spelled as OSV spells it. That of a language
// has [Rules]. Any other, such as a Linux distribution's, is only a name.
type Ecosystem string

// Rules say how a language's ecosystem spells and orders its packages.
type Rules struct {
	// ParseVersion reads a version, and reports whether the text is one. It should be
	// lenient, since advisories cite versions that today's installers would refuse.
	ParseVersion func(text string) (Version, bool)
	// IsPrerelease and IsMajor are needed to upgrade. IsMajor reports whether a move
	// between two versions is one that the ecosystem expects to break its users.
	IsPrerelease func(version string) bool
	IsMajor      func(from, to string) bool
	// PURLType is the type of its package URLs.
	PURLType string

	// The rest are optional. Without them, names and versions stay as they are written.

	// Normalize returns the spelling under which names are compared.
	Normalize func(name string) string
	// Canonical returns a package's version as the inventory spells it.
	Canonical func(name, version string) string
	// Public returns a version without the label of a local build.
	Public func(version string) string
	// InRange reports whether a range of versions holds one. known is false if either
	// cannot be read.
	InRange func(versions, version string) (holds, known bool)
	// ImportName guesses how code spells a package's name.
	ImportName func(name string) string
	// Aliases are the other words that scanners have for the ecosystem or its files.
	Aliases []string
	// Separator stands in a name where a purl has a slash after the namespace.
	Separator string
	// ToPURL returns the names and versions that scanners put in a package's purl, the
	// usual one first. The declaration is the line that asks for the package, or empty.
	ToPURL func(pkg Package, declaration string) []Package
	// FromPURL restores what a package's purl has lost. The name is the one that an SBOM
	// gives beside the purl, or empty.
	FromPURL func(pkg Package, name string) Package
}

// A Version has a place in its ecosystem's order.
type Version interface {
	// Compare returns a negative number, 0 or a positive number as this version is lower
	// than, equal to or higher than another of the same ecosystem.
	Compare(Version) int
}

// defined is written only while packages are initialised.
var defined = map[Ecosystem]Rules{}

// Define declares a language's ecosystem. It is for the initialiser of a package-level
// variable, and panics if the name is taken or the rules give no version order.
func Define(name Ecosystem, rules Rules) Ecosystem {
	if _, taken := defined[name]; taken || rules.ParseVersion == nil {
		panic("vuln: the ecosystem " + name + " is defined twice, or has no version order")
	}
	defined[name] = rules
	return name
}

// Ecosystems returns those that languages have defined, sorted.
func Ecosystems() []Ecosystem { return slices.Sorted(maps.Keys(defined)) }

// Rules returns the ecosystem's rules, which are all unset unless a language defines it.
func (e Ecosystem) Rules() Rules { return defined[e] }

// Normalize returns the spelling under which the ecosystem compares names.
func (e Ecosystem) Normalize(name string) string {
	if normalize := defined[e].Normalize; normalize != nil {
		return normalize(name)
	}
	return name
}

// Canonical returns a package's version as the inventory spells it.
func (e Ecosystem) Canonical(name, version string) string {
	if canonical := defined[e].Canonical; canonical != nil {
		return canonical(name, version)
	}
	return version
}

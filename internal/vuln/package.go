// Package vuln holds the nouns that every other package shares. Their JSON
// form is salve's public output: add fields, never rename them.
package vuln

import (
	"slices"
	"strconv"
	"strings"
)

// A Package is one version of a dependency, at the place that declares it.
type Package struct {
	Ecosystem Ecosystem `json:"ecosystem"`
	// Name is normalised. For an alias it is the real package's name.
	Name    string `json:"name"`
	Version string `json:"version"`
	// File is slash-separated and relative to the project. Line starts at 1.
	File string `json:"file"`
	Line int    `json:"line"`
	// Dev is set when only development, tests or tooling ask for the package.
	Dev bool `json:"dev"`
	// Via is the chain that brought the package in, from a direct dependency
	// down to its parent. It is empty for a direct dependency.
	Via []string `json:"via"`
	// Resolved is set when no file pins the version, and salve chose it as an
	// installer would today.
	Resolved bool `json:"resolved"`
	// AlsoIn lists the other places that declare the same version.
	AlsoIn []Location `json:"also_in"`
	// PURL is set when another tool's report gave the package's URL.
	PURL string `json:"purl,omitempty"`

	// ImportAs lists the other names that code imports the package by.
	ImportAs []string `json:"-"`
	// Variants say which of the release's files are used. The main one is "", and is meant if there are none.
	Variants []string `json:"-"`
	// Hashes are the lockfile's digests, each "algorithm:hex".
	Hashes []string `json:"-"`
	// Indexes are the package indexes that the project names for this package,
	// other than the public one. They are untrusted.
	Indexes []string `json:"-"`
	// RequiredBy lists what the lockfile installs this version for: packages as
	// "name@version", or "name@" when no version is known, and the project's own
	// manifests as "./path".
	RequiredBy []string `json:"-"`
	// Unmanaged is set when the project gets this release in another way than from
	// its dependency files, and says how, as in "a page loads it from a CDN". The
	// analysis of imports does not show all that uses such a copy.
	Unmanaged string `json:"-"`
	// Unpublished is set when the code is not known to be the public registry's, as
	// for a git checkout. Malware of the same name there is another package.
	Unpublished bool `json:"-"`
}

// HasName reports whether a person who types name means this package.
func (p Package) HasName(name string) bool {
	return strings.EqualFold(p.Name, p.Ecosystem.Normalize(strings.TrimSpace(name)))
}

// SameRelease reports whether a package of the same ecosystem has this one's name and version.
func (p Package) SameRelease(other Package) bool {
	return p.Name == other.Name && p.Version == other.Version
}

// IsAmong reports whether one of the packages is the [Package.SameRelease].
func (p Package) IsAmong(packages []Package) bool {
	return slices.ContainsFunc(packages, p.SameRelease)
}

// A Location is a line of a file in the project.
type Location struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// Unchecked is a dependency or a file that salve could not check. Name is
// empty when it is the whole file, and Line is 0 when no line is at fault.
type Unchecked struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Name string `json:"name"`
	Why  string `json:"why"`
	// Fault is set when something went wrong that a retry or a repair would
	// mend, such as a broken file or an index that is down. It is not set for a
	// lasting limit, such as a git dependency.
	Fault bool `json:"fault,omitempty"`
	// Dev is set when only development, tests or tooling are left unchecked.
	Dev bool `json:"dev,omitempty"`
}

// Subject names what was not checked, as "file:line" or "file:line: name".
func (u Unchecked) Subject() string {
	subject := u.File
	if u.Line > 0 {
		subject += ":" + strconv.Itoa(u.Line)
	}
	if u.Name != "" {
		subject += ": " + u.Name
	}
	return subject
}

// String says in one line what was not checked, and why.
func (u Unchecked) String() string { return u.Subject() + ": " + u.Why }

// Files returns the file of each place that declares the package, its own first.
func (p Package) Files() []string {
	files := []string{p.File}
	for _, at := range p.AlsoIn {
		files = append(files, at.File)
	}
	return files
}

package depfiles

import (
	"slices"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pep508"
	"salve/internal/vuln"
)

// A declaration is one requirement, at the line that states it.
type declaration struct {
	pep508.Requirement
	vuln.Location
	// alternatives are the other specifiers of a Poetry "a || b".
	alternatives []string
	// variant numbers the entries that Poetry lists for different platforms.
	variant int
	origin  origin
	dev     bool
	// direct is set when the project is known to ask for it itself. A bare pin
	// may just be a line of "pip freeze".
	direct bool
	// closed is set when its file also lists all that it requires.
	closed bool
	// unmanaged is as in [vuln.Package].
	unmanaged string
	parents   []string
	hashes    []string
	indexes   []string
}

func (d declaration) allows(version string) bool {
	return d.Allows(version) || slices.ContainsFunc(d.alternatives, func(specifier string) bool {
		return pep508.Requirement{Specifier: specifier}.Allows(version)
	})
}

func (d declaration) pin() (string, bool) {
	if len(d.alternatives) > 0 || d.origin.isSet() {
		return "", false
	}
	return d.Pin()
}

// release returns the package that d stands for at a version.
func (d declaration) release(version string) vuln.Package {
	return vuln.Package{
		Ecosystem: ecosystem.PyPI, Name: d.Name, Version: version, File: d.File, Line: d.Line,
		Dev: d.dev, Hashes: d.hashes, Indexes: d.indexes, Unmanaged: d.unmanaged,
	}
}

// A list is a set of requirements that are installed together: a manifest, or
// a requirements file with all that it includes.
type list struct {
	declarations []declaration
	constraints  []declaration
	indexes      []string
	// includes are the requirements files that a manifest takes its lists from.
	includes []include
	// faults are the entries that could not be read.
	faults []vuln.Unchecked
	// computed are the lists that only running the project's code would give.
	computed []vuln.Unchecked
	// readsFiles is set when the code that computes them names a requirements file.
	readsFiles bool
	// project is the name that a manifest gives its own package.
	project string
}

// An include is a reference to another requirements file.
type include struct {
	vuln.Location
	// target is as written. file is its project path, if that is not relative to File.
	target, file    string
	constraint, dev bool
}

// add parses a manifest's requirement string.
func (l *list) add(f lockfile.File, line int, text string, group group) {
	d, err := parseRequirement(f, line, text)
	if err != nil {
		fault := invalid(f, line, text, err)
		fault.Dev = group.dev
		l.faults = append(l.faults, fault)
		return
	}
	d.direct, d.dev = true, group.dev
	l.declarations = append(l.declarations, d)
}

// pins reports whether the list fixes the version of a name.
func (l *list) pins(name string) bool {
	return slices.ContainsFunc(l.declarations, func(d declaration) bool {
		if d.Name != name {
			return false
		}
		_, pinned := d.pin()
		return pinned
	})
}

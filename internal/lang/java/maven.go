// Package java reads the dependency files of Maven and Gradle.
//
// In pom.xml, versions are worked out from properties, dependencyManagement,
// and the parents and BOMs inside the project. Every profile counts, each taken
// by itself. A managed version counts even where no module declares it, since it
// also pins indirect dependencies. The project's own modules are left out, and
// build plugins are not read. A range, or a version that needs a parent or BOM
// from a repository, is unchecked. So are the indirect dependencies, which a pom
// does not list. Only the test scope is dev.
//
// Package gradle reads Gradle builds.
//
// A pom may have at most 200 profiles with its parents', and a value may take at
// most 200 property substitutions and grow to 1,000 bytes.
package java

import (
	"salve/internal/inventory/lockfile"
)

// Formats returns the Maven ecosystem's dependency files.
func Formats() []lockfile.Format {
	return []lockfile.Format{
		{Ecosystem: Ecosystem, Matches: lockfile.Named(pomName), Read: lockfile.Reader(new(reactors).readPom)},
		{Ecosystem: Ecosystem, Matches: isArchive, Probe: true, Unopened: true, Read: readArchive},
	}
}

// Package java reads the dependency files of Maven and Gradle.
//
// Package pomfiles reads Maven builds, which package maven resolves.
//
// Package gradle reads Gradle builds.
package java

import (
	"salve/internal/inventory/lockfile"
)

// Formats returns the dependency files that can each be read alone.
func Formats() []lockfile.Format {
	return []lockfile.Format{
		{Ecosystem: Ecosystem, Matches: isArchive, Probe: true, Unopened: true, Read: readArchive},
	}
}

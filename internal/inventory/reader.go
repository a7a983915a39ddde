package inventory

import (
	"context"

	"salve/internal/deploy"
	"salve/internal/inventory/lockfile"
	"salve/internal/source"
	"salve/internal/status"
)

// A Reader is one language's way to read its dependencies. Each part is optional.
type Reader struct {
	// Formats returns the files that can each be read alone. It is called once for each scan.
	Formats func(*deploy.Deployment) []lockfile.Format
	// Installs finds the packages that a command installs.
	Installs lockfile.Installer
	// Scan reads the files that only make sense together. It runs after the formats, and
	// sets the result's groups, loose packages, ranges, files and unchecked entries. They may
	// be unsorted and have repeats. A broken file is a part of the result, and no error.
	Scan func(context.Context, Project) (Inventory, error)
	// Scans reports whether a file's name alone makes it one that Scan reads.
	Scans func(file string) bool
	// Explains reports whether Scan itself says why it leaves a file unread.
	Explains func(file string) bool
}

// Always returns a [Reader.Formats] that does not depend on the deployment.
func Always(formats func() []lockfile.Format) func(*deploy.Deployment) []lockfile.Format {
	return func(*deploy.Deployment) []lockfile.Format { return formats() }
}

// A Project is what [Reader.Scan] reads.
type Project struct {
	Tree       *source.Tree
	Deployment *deploy.Deployment
	// Named are requirements files for the whole project, whatever their names.
	// They are read in place of all that the tree holds.
	Named []string
	// Open returns a file's decoded text. It refuses what is outside the project.
	Open func(path string) ([]byte, error)
	// Distrust keeps the project's own environments from being used.
	Distrust bool
	Status   status.Sink
}

// An Environment is a set of installed packages. Only its language can look inside.
type Environment interface {
	// Folder returns its absolute path.
	Folder() string
}

// Package packages holds what dnf and apt have in common: the nouns, the
// interface that drives them, and checkpoints made of a host's own files.
package packages

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"salve/internal/host"
	"salve/internal/version"
	"salve/internal/vuln"
)

// A Manager drives a host's package manager under the host's own settings.
// Its methods return a [*Fault] when they can tell what went wrong.
type Manager interface {
	Format() Format
	Installed(context.Context) (Inventory, error)
	// Refresh fetches every repository's metadata, and fails if one is out of
	// reach. The other methods use what it fetched.
	Refresh(context.Context) error
	// Pending returns the security updates that the host lacks, without the
	// fields that Describe fills in. With refresh it does Refresh's work first.
	Pending(ctx context.Context, installed Inventory, refresh bool) ([]Update, error)
	// Describe completes what Pending returned, even an empty list: it fails
	// if the host has no source of security updates.
	Describe(context.Context, Inventory, []Update) error
	// Applied returns those of the advisory and CVE ids that the host has fixed.
	Applied(ctx context.Context, installed Inventory, ids []string) ([]string, error)
	// Files returns the paths that the installed packages own, by name.
	Files(context.Context, []Package) (map[string][]string, error)
	// Preview returns what the request would change.
	Preview(context.Context, Inventory, Request) ([]Change, error)
	// Upgrade returns the script that carries the request out.
	Upgrade(Request) Script
	// Diagnose returns what went wrong in an upgrade, whatever its exit code.
	Diagnose(host.Result) *Fault
	// Save keeps in dir what Undo needs to put the packages back, apart from /etc.
	Save(ctx context.Context, dir string, saved []Package) error
	// Undo returns the script that undoes changes to what was saved in dir. It
	// may call the shell function restore_etc.
	Undo(ctx context.Context, dir string, changes []Change) (Script, error)
}

// A Script is shell text, which is a constant, and its arguments.
type Script struct {
	Text string
	Args []string
}

// A Format is a kind of package, by its purl type.
type Format string

// The formats.
const (
	RPM Format = "rpm"
	Deb Format = "deb"
)

// Compare orders two versions. One that cannot be read is the lower.
func (f Format) Compare(a, b string) int {
	order := vuln.Ecosystem("Red Hat")
	if f == Deb {
		order = "Debian"
	}
	first, errA := version.Parse(order, a)
	second, errB := version.Parse(order, b)
	switch {
	case a == b:
		return 0
	case errA != nil:
		return -1
	case errB != nil:
		return 1
	}
	return first.Compare(second)
}

// A Package is one build of a binary package.
type Package struct {
	Name string `json:"name"`
	Arch string `json:"arch"`
	// Version is [epoch:]version-release, with no epoch of 0.
	Version string `json:"version"`
	// Source names the source package. It and the rest are set if it is installed.
	Source        string `json:"source,omitempty"`
	SourceVersion string `json:"source_version,omitempty"`
	Size          int64  `json:"size,omitempty"`
	Held          bool   `json:"held,omitempty"`
	// Broken is set when its installation was begun and not finished.
	Broken bool `json:"broken,omitempty"`
}

func (p Package) String() string { return p.Name + " " + p.Version }

var (
	namePattern    = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9+._-]{0,254}$`)
	versionPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9+._:~^-]{0,254}$`)
)

// ValidName reports whether text can be a package's name. Such a name means
// nothing to a shell, and is no option, path or pattern to a package manager.
func ValidName(text string) bool { return namePattern.MatchString(text) }

// ValidID is ValidName for an advisory's id or a version.
func ValidID(text string) bool { return versionPattern.MatchString(text) }

// Check fails for a package that could not safely be named in a command.
func (p Package) Check() error {
	if !ValidName(p.Name) || !ValidName(p.Arch) || !ValidID(p.Version) {
		return fmt.Errorf("%.80q is not a valid package", p.Name+" "+p.Version+" "+p.Arch)
	}
	return nil
}

// Names returns the packages' names in order, each once.
func Names(all []Package) []string {
	names := make([]string, len(all))
	for i, p := range all {
		names[i] = p.Name
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// An Update is one advisory as it affects one source package.
type Update struct {
	// ID is the advisory's. For apt, which knows none, it is source_version.
	ID     string `json:"id"`
	Source string `json:"source"`
	// Fixes are the lowest versions that the advisory accepts.
	Fixes    []Package     `json:"fixes"`
	Severity vuln.Severity `json:"severity"`

	// Describe fills in the rest.

	// Latest is set when the repositories have nothing newer than the fixes.
	Latest bool     `json:"latest,omitempty"`
	Title  string   `json:"-"`
	CVEs   []string `json:"-"`
	// Held says which of the host's settings forbids the update, if one does.
	Held string `json:"-"`
	// Reboot is set when the host's settings say that the update needs one.
	Reboot bool `json:"reboot,omitempty"`
}

// A Request asks for updates in one transaction.
type Request struct {
	Updates []Update
	// Minimal stops at the advisories' versions rather than the newest.
	Minimal bool
	// With names further packages to upgrade.
	With []string
	// NoBest lets dnf settle for a lower version, or for none.
	NoBest bool
	// Repair first finishes whatever an earlier transaction left half done.
	Repair bool
}

// Fixes returns the fixes of all the updates.
func (r Request) Fixes() []Package {
	var fixes []Package
	for _, u := range r.Updates {
		fixes = append(fixes, u.Fixes...)
	}
	return fixes
}

var cvePattern = regexp.MustCompile(`\bCVE-\d{4}-\d{4,}\b`)

// CVEs returns the CVE ids in a text, in order and each once.
func CVEs(text string) []string {
	ids := cvePattern.FindAllString(text, -1)
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Package packages holds what dnf and apt have in common: the nouns, the
// interface that drives them, and checkpoints made of a host's own files.
package packages

import (
	"context"
	"fmt"
	"regexp"

	"salve/internal/host"
	"salve/internal/lists"
	"salve/internal/version"
	"salve/internal/vuln"
)

// A Manager drives a host's package manager under the host's own settings.
// Its methods return a [*Fault] when they can tell what went wrong.
type Manager interface {
	Inspector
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
	Describe(context.Context, Inventory, []Update) (Description, error)
	// Dormant returns, described, the security updates that are installed and not in
	// force: those that brought the packages whose old files are still in use, and a
	// newer kernel than the running one, unless Pending lists that.
	Dormant(ctx context.Context, installed Inventory, replaced []Package) ([]Update, error)
	// Owners returns, by path, the names of the packages that own any of the paths.
	Owners(ctx context.Context, paths []string) (map[string]string, error)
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
	return lists.Set(lists.Map(all, func(p Package) string { return p.Name }))
}

// An Update is one advisory as it affects one source package.
type Update struct {
	// ID is the advisory's. For apt, which knows none, it is source_version.
	ID     string `json:"id"`
	Source string `json:"source"`
	// Fixes are the lowest versions that the advisory accepts.
	Fixes    []Package     `json:"fixes"`
	Severity vuln.Severity `json:"severity"`
	// Rated is set if Severity is known to be that of the worst flaw. Otherwise it is a floor.
	Rated bool `json:"rated,omitempty"`

	// Describe fills in the rest.

	// Latest is set when the repositories have nothing newer than the fixes.
	Latest bool     `json:"latest,omitempty"`
	Title  string   `json:"-"`
	CVEs   []string `json:"-"`
	// MoreCVEs is set if their list is known to be cut short. MayFix has those of
	// the update's companions, which are not cured without it.
	MoreCVEs bool     `json:"-"`
	MayFix   []string `json:"may_fix,omitempty"`
	// Steps are the update as advisory data would name it. An erratum that is rated has none.
	Steps []Step `json:"-"`
	// Held says what keeps the update from being applied, if anything does. HeldBy
	// is its kind, or empty for the host's own settings.
	Held   string `json:"-"`
	HeldBy Cause  `json:"-"`
	// Installed is set if the fixes are in place, and the old code still runs.
	Installed bool `json:"installed,omitempty"`
	// Reboot is set when the erratum or the host says that the update needs one.
	Reboot bool `json:"reboot,omitempty"`
}

// A Step takes a package from one version to another.
type Step struct{ Name, From, To string }

// A Description is all that a host lacks. Beside the pending updates it has those
// that the package manager would never list, which are held.
type Description struct {
	Updates []Update
	// Notes say what could not be looked at.
	Notes []string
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

// Empty reports whether there is nothing to upgrade. A package manager that is given
// no names would upgrade everything.
func (r Request) Empty() bool { return len(r.Fixes())+len(r.With) == 0 }

// Fixes returns the fixes of the updates that are yet to be installed.
func (r Request) Fixes() []Package {
	var fixes []Package
	for _, u := range r.Updates {
		if !u.Installed {
			fixes = append(fixes, u.Fixes...)
		}
	}
	return fixes
}

var cvePattern = regexp.MustCompile(`\bCVE-\d{4}-\d{4,}\b`)

// CVEs returns the CVE ids in a text, in order and each once.
func CVEs(text string) []string {
	return lists.Set(cvePattern.FindAllString(text, -1))
}

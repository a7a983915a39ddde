package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lists"
	"salve/internal/status"
	"salve/internal/vuln"
)

// ErrNoDependencyFiles is wrapped by the error for a project with nothing to check.
var ErrNoDependencyFiles = errors.New("no dependency files found")

// Options says what to scan.
type Options struct {
	Dir     string
	Readers []Reader
	// Requirements names requirements files, relative to the working
	// directory. They are read in place of the files that Dir holds.
	Requirements []string
	// Exclude holds globs for the files and folders to pass over. One with no
	// slash matches a name at any depth, and "**" matches any folders.
	Exclude []string
	// Distrust is for a project that may be hiding something. Environments inside
	// it are not used, and no marker file keeps a folder from being read.
	Distrust bool
	// Remember is as in [source.Options].
	Remember bool
	// MayBeEmpty makes a project with no dependency file no error.
	MayBeEmpty bool
	// Status may be nil.
	Status status.Sink
}

// Scan takes the inventory of a project, without running any of its code. A
// broken dependency file is a part of the result, and not an error.
func Scan(ctx context.Context, options Options) (*Inventory, error) {
	project, err := openProject(ctx, options)
	if err != nil {
		return nil, err
	}
	named, err := project.admit(options.Requirements)
	if err != nil {
		return nil, err
	}
	inv := &Inventory{Tree: project.Tree}
	if inv.Deployment, err = deploy.Read(ctx, project.Tree); err != nil {
		return nil, err
	}
	r := newReading(inv, project, options.Readers)
	if len(named) == 0 {
		if err := r.readAll(ctx); err != nil {
			return nil, err
		}
	}
	whole := Project{
		Tree: project.Tree, Deployment: inv.Deployment, Open: project.open, Named: named, Distrust: options.Distrust,
		Status: cmp.Or(options.Status, status.Discard),
	}
	for _, reader := range options.Readers {
		if reader.Scan != nil {
			part, err := reader.Scan(ctx, whole)
			if err != nil {
				return nil, err
			}
			inv.add(part)
		}
	}
	if len(named) == 0 {
		r.addCopies()
		r.listUnsupported()
		r.listGaps()
		r.listPlatform()
	}
	inv.excuseSamples()
	inv.sort()
	if len(inv.Files)+len(inv.Unreadable) == 0 && !options.MayBeEmpty {
		return nil, nothingFound(cmp.Or(options.Dir, "."), inv.Unchecked)
	}
	return inv, nil
}

func nothingFound(dir string, unchecked []vuln.Unchecked) error {
	if len(unchecked) > 0 {
		return fmt.Errorf("%w in %s that salve can read; %s: %s", ErrNoDependencyFiles, dir, unchecked[0].File, unchecked[0].Why)
	}
	return fmt.Errorf("%w in %s", ErrNoDependencyFiles, dir)
}

func (inv *Inventory) add(result Inventory) {
	inv.Files = append(inv.Files, result.Files...)
	inv.Loose, inv.Ranges = append(inv.Loose, result.Loose...), append(inv.Ranges, result.Ranges...)
	inv.Unreadable = append(inv.Unreadable, result.Unreadable...)
	inv.Unchecked = append(inv.Unchecked, result.Unchecked...)
	for _, group := range result.Groups {
		group.Unknown, group.Folders = merge(group.Unknown), sortedSet(group.Folders)
		inv.Groups = append(inv.Groups, group)
	}
}

func (inv *Inventory) sort() {
	for i := range inv.Groups {
		inv.Groups[i].Packages = merge(inv.Groups[i].Packages)
	}
	inv.Loose = merge(inv.Loose)
	slices.SortStableFunc(inv.Groups, func(a, b Group) int {
		return cmp.Or(strings.Compare(a.Dir, b.Dir), cmp.Compare(a.Ecosystem, b.Ecosystem))
	})
	slices.SortFunc(inv.Unchecked, func(a, b vuln.Unchecked) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Name, b.Name), strings.Compare(a.Why, b.Why),
			productionFirst(a.Dev)-productionFirst(b.Dev))
	})
	inv.Unchecked = append([]vuln.Unchecked{}, slices.CompactFunc(inv.Unchecked, func(a, b vuln.Unchecked) bool {
		b.Dev = a.Dev
		return a == b
	})...)
	inv.Files, inv.Unreadable = sortedSet(inv.Files), sortedSet(inv.Unreadable)
}

func productionFirst(dev bool) int {
	if dev {
		return 1
	}
	return 0
}

// sortedSet is never nil.
func sortedSet(list []string) []string { return append([]string{}, lists.Set(list)...) }

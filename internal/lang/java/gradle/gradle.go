// Package gradle takes the inventory of Gradle builds, with no JVM.
//
// Package script parses the scripts, build works out what they declare, and resolve
// applies Gradle's rules to that. This package joins them to the Maven repositories and to
// the lockfiles, whose versions win wherever there are any. A build is one group of
// packages, however many projects it has, since they share its catalog and its tests.
package gradle

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"salve/internal/inventory"
	"salve/internal/inventory/lockfile"
	"salve/internal/lang/java/gradle/build"
	"salve/internal/lang/java/maven"
	"salve/internal/vuln"
)

// A Reader reads the builds in a tree.
type Reader struct {
	Ecosystem vuln.Ecosystem
	Client    *maven.Client
	// NoResolve forbids choosing a version from a range.
	NoResolve bool
}

// Scans reports whether a file's name alone makes it one that [Reader.Scan] reads.
func Scans(file string) bool {
	return slices.Contains(build.Scripts, path.Base(file)) || slices.Contains(build.Settings, path.Base(file)) || isLock(file) || isVerification(file)
}

// Scan is an [inventory.Reader.Scan].
func (r *Reader) Scan(ctx context.Context, project inventory.Project) (inv inventory.Inventory, _ error) {
	if len(project.Named) > 0 || !slices.ContainsFunc(project.Tree.Files, Scans) {
		return inv, nil
	}
	files := build.Files{All: project.Tree.Files, Open: project.Open}
	locks := r.readLocks(files, &inv)
	for _, b := range build.LoadAll(files) {
		l := newListing(r.Ecosystem, b, files)
		own := map[string][]lock{}
		for _, dir := range append(projectFolders(b), b.Logic...) {
			if found, ok := locks[dir]; ok {
				own[dir] = found
				delete(locks, dir)
			}
		}
		var resolved []Resolved
		if l.verified = slices.ContainsFunc(own[b.Dir], lock.isVerification); !l.verified {
			task := project.Status.Begin("Resolving Gradle's dependencies", 0, 0)
			var err error
			resolved, err = r.resolve(ctx, b, own)
			if task.Done(); err != nil {
				return inv, err
			}
		}
		l.list(resolved, own)
		inv.Groups, inv.Unchecked = append(inv.Groups, l.group), append(inv.Unchecked, l.unchecked...)
		inv.Unreadable = append(inv.Unreadable, b.Unreadable...)
		inv.Files = append(inv.Files, slices.DeleteFunc(b.Files, func(file string) bool { return slices.Contains(b.Unreadable, file) })...)
	}
	for _, dir := range slices.Sorted(maps.Keys(locks)) {
		group := inventory.Group{Ecosystem: r.Ecosystem, Dir: dir}
		for _, l := range locks[dir] {
			group.Packages = append(group.Packages, l.Packages...)
		}
		inv.Groups = append(inv.Groups, group)
	}
	return inv, nil
}

func projectFolders(b *build.Build) (dirs []string) {
	for _, p := range b.Projects {
		dirs = append(dirs, p.Dir)
	}
	return dirs
}

// readLocks returns the lockfiles and the verification metadata by their project's folder.
// It adds the files and their faults to the inventory.
func (r *Reader) readLocks(files build.Files, inv *inventory.Inventory) map[string][]lock {
	locks := map[string][]lock{}
	for _, file := range files.All {
		read, dir := readLock, lockedProject(file)
		if isVerification(file) {
			read, dir = readVerification, path.Clean(strings.TrimSuffix(file, verificationPath))
		} else if !isLock(file) {
			continue
		}
		var l lock
		text, err := files.Open(file)
		if err == nil {
			err = lockfile.CheckConflicts(text)
		}
		if err == nil {
			l, err = read(r.Ecosystem, lockfile.File{Path: file, Text: text})
		}
		if err != nil {
			inv.Unreadable, inv.Unchecked = append(inv.Unreadable, file), append(inv.Unchecked, inventory.Explain(file, err))
			continue
		}
		inv.Files, inv.Unchecked = append(inv.Files, file), append(inv.Unchecked, l.Unchecked...)
		locks[dir] = append(locks[dir], l)
	}
	return locks
}

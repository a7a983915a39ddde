package inventory

import (
	"path"
	"slices"

	"salve/internal/source"
	"salve/internal/version"
	"salve/internal/vuln"
)

// addLoose adds a package that belongs to no group, and counts its file as read.
func (inv *Inventory) addLoose(pkg vuln.Package) {
	inv.Loose = append(inv.Loose, pkg)
	// An installed tree would add a file for each of its packages.
	if inv.Tree.Has(pkg.File) {
		inv.Files = append(inv.Files, pkg.File)
	} else if at := slices.IndexFunc(inv.Tree.SetAside, func(f source.Folder) bool { return f.Path == pkg.File || source.IsBelow(pkg.File, f.Path) }); at >= 0 {
		inv.Files = append(inv.Files, inv.Tree.SetAside[at].Path)
	}
}

// addCopies adds the installed and bundled releases that the dependency files at
// and above them do not account for.
func (r *reading) addCopies() {
	type key struct {
		place
		name string
	}
	declared := map[key][]vuln.Package{}
	for _, group := range r.Groups {
		for _, pkg := range group.Packages {
			k := key{place{group.Ecosystem, group.Dir}, pkg.Name}
			declared[k] = append(declared[k], pkg)
		}
	}
	// A lockfile says that these come from git or from a folder, and so are not the
	// registry's release, whatever version their copy claims.
	unreleased := map[[2]string]bool{}
	for _, u := range r.Unchecked {
		unreleased[[2]string{path.Dir(u.File), u.Name}] = true
	}
	for _, found := range r.copies {
		var namesakes []vuln.Package
		for dir, top := found.File, false; !top; top = dir == path.Dir(dir) {
			dir = path.Dir(dir)
			namesakes = append(namesakes, declared[key{place{found.Ecosystem, dir}, found.Name}]...)
			found.Unpublished = found.Unpublished || unreleased[[2]string{dir, found.Name}]
		}
		if slices.ContainsFunc(namesakes, func(pkg vuln.Package) bool { return isSameVersion(pkg, found) }) {
			continue
		}
		if len(namesakes) > 0 && !slices.ContainsFunc(namesakes, func(pkg vuln.Package) bool { return !pkg.Dev }) {
			found.Dev = true
		}
		r.addLoose(found)
	}
}

func isSameVersion(a, b vuln.Package) bool {
	order, err := version.Compare(a.Ecosystem, a.Version, b.Version)
	return a.Version == b.Version || err == nil && order == 0
}

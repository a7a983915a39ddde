// Package inventory finds a project's dependency files, and lists the package
// versions that they declare. Whatever it cannot check is listed too.
package inventory

import (
	"cmp"
	"maps"
	"slices"

	"salve/internal/deploy"
	"salve/internal/lists"
	"salve/internal/source"
	"salve/internal/vuln"
)

// An Inventory is all that a project depends on.
type Inventory struct {
	// Tree is the project's files, and Deployment what they say it installs and runs.
	Tree       *source.Tree
	Deployment *deploy.Deployment
	// Groups is sorted by folder, then by ecosystem.
	Groups []Group
	// Loose are the packages that belong to no group, such as a script that a page
	// loads from a CDN. Each has Unmanaged set.
	Loose []vuln.Package
	// Ranges are the production requirements that an install may resolve otherwise.
	Ranges []vuln.Range
	// Files are the dependency files and environments that were read.
	Files     []string
	Unchecked []vuln.Unchecked
	// Unreadable are the files that gave nothing because they are broken, too
	// large or out of reach. Each has its cause in Unchecked.
	Unreadable []string
}

// A Group is the packages of one ecosystem that one (sub)project declares.
type Group struct {
	Ecosystem vuln.Ecosystem
	// Dir is the subproject's folder, "." for the root. For requirements/prod.txt
	// it is the parent of requirements/.
	Dir string
	// Packages may hold several versions of one name.
	Packages []vuln.Package
	// Env is the environment that was named or found, else nil.
	Env Environment
	// Unknown are packages that are installed with the rest, but have no known release:
	// a git URL, an unresolved range. The project's own folders are not among them.
	Unknown []vuln.Package
	// Folders are the project's own packages that are installed with the rest. Their
	// code runs on these versions too, also where it is outside Dir.
	Folders []string
	// Incomplete is set when the project may install packages that are in neither
	// list: a file was unreadable, or no index said what its pins require.
	Incomplete bool
	// Plugins are those of the build that are not understood, and so may add packages too.
	Plugins []string
	// Modules are the parts that each run on only some of the packages. It is empty if that is not known.
	Modules []Module
}

// A Module is one part of a [Group].
type Module struct {
	Dir string
	// Needs holds the folders of the modules that its production code depends on.
	Needs []string
	// Releases are its production packages, each as "name@version".
	Releases []string
}

// Packages returns one package per ecosystem, name and version, in that order.
// Its other places are in AlsoIn, and it is Dev only if it is so everywhere.
func (inv *Inventory) Packages() []vuln.Package {
	var all []vuln.Package
	for _, group := range inv.Groups {
		all = append(all, group.Packages...)
	}
	return merge(append(all, inv.Loose...))
}

// merge folds the declarations of each release into one, and sorts them.
func merge(packages []vuln.Package) []vuln.Package {
	type release struct {
		ecosystem     vuln.Ecosystem
		name, version string
	}
	copies := make(map[release][]*vuln.Package, len(packages))
	for i := range packages {
		p := &packages[i]
		key := release{p.Ecosystem, p.Name, p.Version}
		copies[key] = append(copies[key], p)
	}
	merged := make([]vuln.Package, 0, len(copies))
	for _, key := range slices.SortedFunc(maps.Keys(copies), func(a, b release) int {
		return cmp.Or(cmp.Compare(a.ecosystem, b.ecosystem), cmp.Compare(a.name, b.name), cmp.Compare(a.version, b.version))
	}) {
		merged = append(merged, fold(copies[key]))
	}
	return merged
}

// weakness orders declarations so that a production pin gives the place.
func weakness(p *vuln.Package) (n int) {
	if p.Dev {
		n += 4
	}
	if p.Unmanaged != "" {
		n += 2
	}
	if p.Resolved {
		n++
	}
	return n
}

func fold(copies []*vuln.Package) vuln.Package {
	pkg := *slices.MinFunc(copies, func(a, b *vuln.Package) int { return weakness(a) - weakness(b) })
	pkg.Via = append([]string{}, pkg.Via...)
	pkg.AlsoIn, pkg.ImportAs, pkg.Hashes, pkg.Indexes, pkg.RequiredBy = []vuln.Location{}, nil, nil, nil, nil
	for _, other := range copies {
		pkg.Resolved = pkg.Resolved && other.Resolved
		pkg.Unpublished = pkg.Unpublished && other.Unpublished
		if pkg.Dev || !other.Dev {
			pkg.Unmanaged = cmp.Or(pkg.Unmanaged, other.Unmanaged)
		}
		pkg.AlsoIn = append(append(pkg.AlsoIn, other.AlsoIn...), vuln.Location{File: other.File, Line: other.Line})
		pkg.ImportAs = append(pkg.ImportAs, other.ImportAs...)
		pkg.Hashes = append(pkg.Hashes, other.Hashes...)
		if pkg.Dev || !other.Dev {
			pkg.Variants = lists.Distinct(slices.Concat(pkg.Variants, other.Variants))
		}
		pkg.Indexes = append(pkg.Indexes, other.Indexes...)
		pkg.RequiredBy = append(pkg.RequiredBy, other.RequiredBy...)
	}
	slices.SortFunc(pkg.AlsoIn, func(a, b vuln.Location) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	pkg.AlsoIn = slices.DeleteFunc(slices.Compact(pkg.AlsoIn), func(at vuln.Location) bool {
		return at.File == pkg.File && at.Line == pkg.Line
	})
	pkg.ImportAs, pkg.Hashes, pkg.Indexes = lists.Distinct(pkg.ImportAs), lists.Distinct(pkg.Hashes), lists.Distinct(pkg.Indexes)
	return pkg
}

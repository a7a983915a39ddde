package python

import (
	"cmp"
	"path"
	"slices"

	"salve/internal/inventory"
	"salve/internal/lang/python/checkout"
	"salve/internal/lang/python/flow"
	"salve/internal/source"
	"salve/internal/vuln"
)

// An environment is a set of packages that are installed together: one version
// of each that a subproject declares.
type environment struct {
	group    inventory.Group
	packages []vuln.Package
	// ordinal counts the environments of the same subproject before it.
	ordinal int
	// findings are the indexes of the findings in those packages.
	findings []int
}

type release struct{ name, version string }

func releaseOf(pkg vuln.Package) release { return release{pkg.Name, pkg.Version} }

// environments returns enough environments to hold every finding of every group.
func environments(groups []inventory.Group, findings []vuln.Finding) []environment {
	byRelease := map[release][]int{}
	for i, f := range findings {
		byRelease[releaseOf(f.Package)] = append(byRelease[releaseOf(f.Package)], i)
	}
	var all []environment
	for _, group := range groups {
		group = asTooling(group)
		covered, first := map[release]bool{}, len(all)
		for _, pkg := range group.Packages {
			if covered[releaseOf(pkg)] || len(byRelease[releaseOf(pkg)]) == 0 {
				continue
			}
			env := environment{group: group, packages: around(pkg, group.Packages, covered), ordinal: len(all) - first}
			for _, chosen := range env.packages {
				covered[releaseOf(chosen)] = true
				env.findings = append(env.findings, byRelease[releaseOf(chosen)]...)
			}
			all = append(all, env)
		}
	}
	return all
}

// asTooling marks all of a documentation folder's packages as for development.
func asTooling(group inventory.Group) inventory.Group {
	if group.Dir != "docs" && group.Dir != "doc" {
		return group
	}
	group.Incomplete = false
	for _, packages := range []*[]vuln.Package{&group.Packages, &group.Unknown} {
		*packages = slices.Clone(*packages)
		for i := range *packages {
			(*packages)[i].Dev = true
		}
	}
	return group
}

// around picks one version of each package to go with anchor: the one in the
// same file if there is one, else one that is not covered yet.
func around(anchor vuln.Package, packages []vuln.Package, covered map[release]bool) []vuln.Package {
	preference := func(pkg vuln.Package) (rank int) {
		for _, preferred := range []bool{releaseOf(pkg) == releaseOf(anchor), pkg.File == anchor.File, !covered[releaseOf(pkg)], !pkg.Dev} {
			if rank *= 2; preferred {
				rank++
			}
		}
		return rank
	}
	var chosen []vuln.Package
	place := map[string]int{}
	for _, pkg := range packages {
		i, known := place[pkg.Name]
		switch {
		case !known:
			place[pkg.Name], chosen = len(chosen), append(chosen, pkg)
		case chosen[i].Version == pkg.Version && chosen[i].Dev != pkg.Dev:
			chosen[i].Dev = false
		case preference(pkg) > preference(chosen[i]):
			chosen[i] = pkg
		}
	}
	return chosen
}

// roots returns the files that run on the environment: all but those of other
// subprojects that lie beside it. One of those counts too if this subproject starts
// it, or if it uses a package or a module that this one has and its own does not, as with
// a Lambda layer or a base image. A folder of dependency files with no code of its
// own serves the whole project.
func (env environment) roots(files *checkout.Checkout, groups []inventory.Group, found sources) flow.Roots {
	own := append([]string{env.group.Dir}, env.group.Folders...)
	isOwn := func(file string) bool {
		return slices.ContainsFunc(own, func(dir string) bool { return source.IsBelow(file, dir) })
	}
	hasCode := slices.ContainsFunc(files.Code, func(f checkout.File) bool { return !f.Tooling && source.IsBelow(f.Path, env.group.Dir) })
	beside := map[string]inventory.Group{}
	for _, other := range groups {
		if !source.IsBelow(env.group.Dir+"/x", other.Dir) {
			beside[other.Dir] = other
		}
	}
	// others returns the subprojects beside this one that a file belongs to.
	others := func(file string) (all []inventory.Group) {
		for dir := path.Dir(file); hasCode && dir != "." && !isOwn(file); dir = path.Dir(dir) {
			if other, ok := beside[dir]; ok {
				all = append(all, other)
			}
		}
		return all
	}
	providers := map[string]string{}
	for _, o := range found.read {
		names := o.TopLevel()
		for _, entry := range o.Dist.EntryPoints {
			if entry.Group == "console_scripts" {
				names = append(names, entry.Name)
			}
		}
		for _, name := range names {
			if !o.Package.Dev {
				providers[name] = o.Package.Name
			}
		}
	}
	runsHere := func(file checkout.File) bool {
		theirs := others(file.Path)
		return len(theirs) == 0 || slices.ContainsFunc(file.StartedFrom, func(from string) bool { return env.group.Dir != "." && isOwn(from) }) ||
			slices.ContainsFunc(file.Imports, func(top string) bool {
				return (providers[top] != "" || env.group.Dir != "." && files.HasModule(env.group.Dir, top)) &&
					!slices.ContainsFunc(theirs, func(other inventory.Group) bool {
						return installs(other, cmp.Or(providers[top], top)) || files.HasModule(other.Dir, top)
					})
			})
	}
	// The packages of docs/requirements.txt run the project only to document it.
	onlyTooling := env.group.Dir != "." && !slices.ContainsFunc(env.packages, func(pkg vuln.Package) bool { return !pkg.Dev })

	roots := flow.Roots{Packaged: files.Packaged, Libraries: files.Libraries, DevIsApart: !env.group.Incomplete}
	for _, file := range files.Code {
		if file.Tooling = file.Tooling || onlyTooling && !isOwn(file.Path); runsHere(file) {
			roots.Code = append(roots.Code, file)
		}
	}
	for _, text := range files.Texts {
		if text.Tooling = text.Tooling || onlyTooling && !isOwn(text.Path); runsHere(text.File) {
			roots.Texts = append(roots.Texts, text)
		}
	}
	for _, command := range files.Commands {
		if runsHere(checkout.File{Path: command.File}) {
			roots.Commands = append(roots.Commands, command)
		}
	}
	return roots
}

// installs reports whether a subproject has a package of that name in production.
func installs(group inventory.Group, name string) bool {
	is := func(pkg vuln.Package) bool { return pkg.Name == name && !pkg.Dev }
	return slices.ContainsFunc(group.Packages, is) || slices.ContainsFunc(group.Unknown, is)
}

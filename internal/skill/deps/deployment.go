package deps

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/inventory"
	"salve/internal/lists"
	"salve/internal/skill/deps/manager"
	"salve/internal/source"
	"salve/internal/vuln"
)

// A managedInventory is a project's inventory, as the package managers see it.
type managedInventory struct {
	*inventory.Inventory
	tools manager.Tools
}

// listed returns the dependency files of a group: those that give its packages their
// places, and those that its tool owns and of which it is the nearest group.
func listed(inv managedInventory, group inventory.Group) []string {
	placed := map[string]bool{}
	for _, pkg := range group.Packages {
		for _, file := range pkg.Files() {
			placed[file] = true
		}
	}
	owns := inv.tools[group.Ecosystem].Owns
	return slices.DeleteFunc(slices.Clone(inv.Files), func(file string) bool {
		return !filepath.IsLocal(file) || !placed[file] && (owns == nil || !owns(file) || nearest(inv, group.Ecosystem, file) != group.Dir)
	})
}

// nearest returns the folder of the ecosystem's group that lies closest above a file.
func nearest(inv managedInventory, eco vuln.Ecosystem, file string) string {
	dir := "."
	for _, group := range inv.Groups {
		if group.Ecosystem == eco && strings.HasPrefix(file, group.Dir+"/") && len(group.Dir) >= len(dir) {
			dir = group.Dir
		}
	}
	return dir
}

// projectOf returns what the inventory says of a group. The caller adds where the work is done.
func (inv managedInventory) projectOf(group inventory.Group) manager.Project {
	p := manager.Project{Group: group, Listed: listed(inv, group), Deployment: inv.Deployment}
	speaks := map[string]bool{}
	for _, c := range inv.Deployment.Commands {
		if _, known := speaks[c.Origin]; !known && c.Stage != deploy.Develop {
			speaks[c.Origin] = deploys(inv, c.Origin, group)
		}
		isOwn := speaks[c.Origin] && c.Stage != deploy.Develop
		if isOwn {
			p.Commands = append(p.Commands, c)
		}
		// The inventory leaves out a command's pin that repeats a file's. It must move all the same.
		if !slices.Contains(p.Scripts, c.File) && (slices.Contains(p.Listed, c.File) || isOwn && givesVersion(c, group)) {
			p.Scripts = append(p.Scripts, c.File)
		}
	}
	p.Listed = lists.Set(p.Listed, p.Scripts)
	p.Runtimes = func(names ...string) []deploy.Runtime {
		return slices.DeleteFunc(inv.Deployment.Runtimes(names...), func(r deploy.Runtime) bool {
			return r.Stage == deploy.Develop || !deploys(inv, r.File, group)
		})
	}
	return p
}

var versioned = regexp.MustCompile(`(@?[\w./-]+)(?:\[[^\]]*\])? ?(?:[=~!<>]=|[<>@]) ?v?\d`)

// givesVersion reports whether a command names one of the group's packages with a version.
func givesVersion(c deploy.Command, group inventory.Group) bool {
	return slices.ContainsFunc(versioned.FindAllStringSubmatch(strings.Join(c.Args, " ")+" "+c.Stdin, -1), func(match []string) bool {
		return slices.ContainsFunc(group.Packages, func(pkg vuln.Package) bool { return pkg.HasName(match[1]) })
	})
}

// deploys reports whether a file, such as a Dockerfile, speaks for a group. One that
// names dependency files speaks for their groups, and any other for the groups around it.
func deploys(inv managedInventory, file string, group inventory.Group) bool {
	if named := groupsNamedBy(inv, file, group); len(named) > 0 {
		return slices.Contains(named, group.Dir)
	}
	dir := path.Dir(file)
	return dir == group.Dir || source.IsBelow(group.Dir, dir) || nearest(inv, group.Ecosystem, file) == group.Dir
}

// groupsNamedBy returns the folders of the groups, of like's ecosystem, in which a
// file's commands name a dependency file, or run. The top folder is where any command
// may seem to run, so that says nothing.
func groupsNamedBy(inv managedInventory, file string, like inventory.Group) []string {
	var files, dirs, named []string
	for _, c := range inv.Deployment.Commands {
		if c.Origin != file {
			continue
		}
		dirs = append(dirs, c.Dir)
		files = append(files, filesNamedBy(inv, c)...)
	}
	for _, group := range inv.Groups {
		if group.Ecosystem == like.Ecosystem && lists.Overlap(listed(inv, group), files) {
			named = append(named, group.Dir)
		}
	}
	if slices.Contains(dirs, like.Dir) && like.Dir != "." {
		named = append(named, like.Dir)
	}
	return named
}

// filesNamedBy returns the project's files among a command's arguments.
func filesNamedBy(inv managedInventory, c deploy.Command) []string {
	var files []string
	for _, arg := range c.Args[1:] {
		if _, value, isOption := strings.Cut(arg, "="); isOption {
			arg = value
		}
		files = append(files, inv.Deployment.Resolve(c, arg)...)
	}
	return files
}

package deps

import (
	"path"
	"slices"

	"salve/internal/deploy"
	"salve/internal/inventory"
	"salve/internal/skill/deps/manager"
	"salve/internal/source"
)

// projectOf returns what the inventory says of a group. The caller adds where the work is done.
func projectOf(inv *inventory.Inventory, group inventory.Group) manager.Project {
	p := manager.Project{Group: group, Listed: listed(inv, group)}
	for _, file := range p.Listed {
		if slices.ContainsFunc(inv.Deployment.Commands, func(c deploy.Command) bool { return c.File == file }) {
			p.Scripts = append(p.Scripts, file)
		}
	}
	p.Runtimes = func(names ...string) []deploy.Runtime {
		return slices.DeleteFunc(inv.Deployment.Runtimes(names...), func(r deploy.Runtime) bool {
			return r.Stage == deploy.Develop || !deploys(inv, r.File, group)
		})
	}
	return p
}

// deploys reports whether a file, such as a Dockerfile, speaks for a group. One that
// names dependency files speaks for their groups, and any other for the groups around it.
func deploys(inv *inventory.Inventory, file string, group inventory.Group) bool {
	if named := groupsNamedBy(inv, file, group); len(named) > 0 {
		return slices.Contains(named, group.Dir)
	}
	dir := path.Dir(file)
	return dir == group.Dir || source.IsBelow(group.Dir, dir) || nearest(inv, group.Ecosystem, file) == group.Dir
}

// groupsNamedBy returns the folders of the groups, of like's ecosystem, in which a
// file's commands name a dependency file, or run. The top folder is where any command
// may seem to run, so that says nothing.
func groupsNamedBy(inv *inventory.Inventory, file string, like inventory.Group) []string {
	var files, dirs, named []string
	for _, c := range inv.Deployment.Commands {
		if c.Origin != file {
			continue
		}
		dirs = append(dirs, c.Dir)
		for _, arg := range c.Args[1:] {
			files = append(files, inv.Deployment.Resolve(c, arg)...)
		}
	}
	for _, group := range inv.Groups {
		if group.Ecosystem == like.Ecosystem && slices.ContainsFunc(listed(inv, group), func(name string) bool { return slices.Contains(files, name) }) {
			named = append(named, group.Dir)
		}
	}
	if slices.Contains(dirs, like.Dir) && like.Dir != "." {
		named = append(named, like.Dir)
	}
	return named
}

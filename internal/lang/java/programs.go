package java

import (
	"slices"
	"strings"

	"salve/internal/inventory"
	"salve/internal/lang/java/checkout"
	"salve/internal/lists"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// A part is one program of a build: a module with those that it needs, on its own class path. Each is analysed
// by itself, so that a setting or a library in one application says nothing of another.
type part struct {
	// name is its module's folder, and group the build with only its folders and packages.
	name  string
	group inventory.Group
	// judged are the packages whose findings it decides.
	judged []vuln.Package
	// compileOnly are those that a needed module is compiled against, and that it runs without.
	compileOnly []vuln.Package
	// outside are the folders of the build that it leaves out.
	outside []string
}

// programsOf splits a build. Its programs are the modules that no other needs, and those that
// are applications. Any other is one too if it has a release that none of these runs on.
func programsOf(group inventory.Group, files *checkout.Files) (programs []part) {
	modules, needed, placed := map[string]inventory.Module{}, map[string]bool{}, map[string]bool{}
	var dirs []string
	for _, m := range group.Modules {
		dirs = lists.AppendNew(dirs, m.Dir)
		modules[m.Dir] = inventory.Module{Dir: m.Dir, Needs: lists.Set(modules[m.Dir].Needs, m.Needs), Releases: lists.Set(modules[m.Dir].Releases, m.Releases)}
		for _, label := range m.Releases {
			placed[label] = true
		}
		for _, dir := range m.Needs {
			needed[dir] = needed[dir] || dir != m.Dir
		}
	}
	whole := []part{{name: group.Dir, group: group, judged: group.Packages}}
	// Code in a folder that is no known module could belong to any of them.
	if len(dirs) < 2 || slices.ContainsFunc(foldersOf(group), func(dir string) bool { return !slices.Contains(dirs, dir) && files.HasCodeIn(dir) }) {
		return whole
	}
	covered := map[string]bool{}
	for _, isFirstRound := range []bool{true, false} {
		for _, dir := range dirs {
			p := programOf(group, modules, dir, placed)
			isRoot := (!needed[dir] || files.IsApplication(dir)) && slices.ContainsFunc(withNeeded(modules, dir), files.HasCodeIn)
			if !isFirstRound {
				p.judged = slices.DeleteFunc(p.judged, func(pkg vuln.Package) bool { return covered[reach.Label(pkg)] })
			}
			if isRoot != isFirstRound || len(p.judged) == 0 {
				continue
			}
			programs = append(programs, p)
			for _, pkg := range p.judged {
				covered[reach.Label(pkg)] = covered[reach.Label(pkg)] || isFirstRound
			}
		}
	}
	if len(programs) == 0 {
		return whole
	}
	for _, pkg := range group.Packages {
		if first := &programs[0]; pkg.Dev {
			first.group.Packages, first.judged = append(first.group.Packages, pkg), append(first.judged, pkg)
		}
	}
	return programs
}

// withNeeded returns a module's folder, and then those of all that it needs.
func withNeeded(modules map[string]inventory.Module, dir string) []string {
	dirs := []string{dir}
	for i := 0; i < len(dirs); i++ {
		for _, next := range modules[dirs[i]].Needs {
			dirs = lists.AppendNew(dirs, next)
		}
	}
	return dirs
}

// programOf gives a module its own releases, and those that no module is known to have.
func programOf(group inventory.Group, modules map[string]inventory.Module, dir string, placed map[string]bool) part {
	p := part{name: dir, group: group}
	p.group.Folders, p.group.Packages, p.group.Modules = withNeeded(modules, dir), nil, nil
	p.outside = lists.Without(group.Folders, p.group.Folders)
	// The build's own folder holds the deployment of all its modules, and perhaps code of its own.
	if !slices.Contains(p.group.Folders, group.Dir) {
		for _, folder := range []string{"src", "target", "build"} {
			p.outside = append(p.outside, strings.TrimPrefix(group.Dir+"/"+folder, "./"))
		}
	}
	has := func(dir string, pkg vuln.Package) bool {
		_, found := slices.BinarySearch(modules[dir].Releases, reach.Label(pkg))
		return found
	}
	for _, pkg := range group.Packages {
		if !pkg.Dev && (has(dir, pkg) || !placed[reach.Label(pkg)]) {
			p.group.Packages = append(p.group.Packages, pkg)
		}
	}
	for _, pkg := range group.Packages {
		if !slices.ContainsFunc(p.group.Packages, func(own vuln.Package) bool { return own.Name == pkg.Name }) &&
			slices.ContainsFunc(p.group.Folders, func(needed string) bool { return has(needed, pkg) }) {
			p.compileOnly = append(p.compileOnly, pkg)
		}
	}
	p.judged = slices.Clone(p.group.Packages)
	return p
}

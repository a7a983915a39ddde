package pomfiles

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"salve/internal/inventory"
	"salve/internal/inventory/lockfile"
	"salve/internal/lang/java/maven"
	"salve/internal/source"
	"salve/internal/status"
	"salve/internal/vuln"
)

// IsPOM reports whether a file's name is that of a module's POM.
func IsPOM(file string) bool { return path.Base(file) == maven.FileName }

// Scan is an [inventory.Reader.Scan].
func (o Options) Scan(ctx context.Context, p inventory.Project) (inventory.Inventory, error) {
	var inv inventory.Inventory
	poms := slices.DeleteFunc(slices.Clone(p.Tree.Files), func(file string) bool { return !IsPOM(file) || isBuildOutput(p.Tree, file) })
	if len(poms) == 0 || len(p.Named) > 0 {
		return inv, nil
	}
	task := p.Status.Begin("Resolving Maven dependencies", int64(len(poms)), status.Items)
	defer task.Done()
	builds := o.Client.Projects(maven.Files{
		Open: p.Open, POMs: poms, NoResolve: o.NoResolve,
		Exists: func(name string) bool { _, err := fs.Stat(p.Tree.FS(), name); return err == nil },
	})
	groups := map[string]int{}
	for _, build := range builds {
		modules := slices.DeleteFunc(slices.Clone(build.Modules), p.Tree.IsExcluded)
		graphs := o.Graphs(ctx, build, modules, p.Deployment.Commands)
		if err := ctx.Err(); err != nil {
			return inv, err
		}
		dir := path.Dir(build.Modules[0])
		if _, known := groups[dir]; !known {
			groups[dir], inv.Groups = len(inv.Groups), append(inv.Groups, inventory.Group{Ecosystem: o.Ecosystem, Dir: dir})
		}
		r := record{&inv, &inv.Groups[groups[dir]]}
		for _, missing := range build.Missing {
			r.fault(missing.At, "", missing, false)
		}
		for _, g := range graphs {
			r.addGraph(g)
		}
		r.addUnchosen(graphs)
		task.Add(int64(len(modules)))
	}
	for i := range inv.Unchecked {
		inv.Unchecked[i].Dev = inv.Unchecked[i].Dev || isTemplate(inv.Unchecked[i].File)
	}
	return inv, nil
}

// isBuildOutput matches the copies of a POM that Maven writes below its own folder.
func isBuildOutput(tree *source.Tree, file string) bool {
	output := lockfile.FolderNamed(file, []string{"target"})
	return output != "" && tree.Has(path.Join(path.Dir(output), maven.FileName))
}

// isTemplate matches the POMs that an archetype or the invoker plugin fills in first.
func isTemplate(file string) bool {
	return strings.Contains("/"+file, "/archetype-resources/") || strings.Contains("/"+file, "/src/it/")
}

// A record puts one build's graphs in the inventory.
type record struct {
	*inventory.Inventory
	group *inventory.Group
}

func (r record) addGraph(g *Graph) {
	if g.Model == nil {
		r.Unreadable, r.Unchecked = append(r.Unreadable, g.File), append(r.Unchecked, inventory.Explain(g.File, g.Err))
		r.group.Incomplete = true
		return
	}
	r.Files = append(r.Files, g.File)
	if dir := path.Dir(g.File); dir != r.group.Dir {
		r.group.Folders = append(r.group.Folders, dir)
	}
	for _, err := range append(slices.Clip(g.Model.Faults), g.Err) {
		if err != nil {
			r.fault(vuln.Location{File: g.File}, "", err, false)
		}
	}
	leads, module := chains(g.Nodes), inventory.Module{Dir: path.Dir(g.File)}
	for _, n := range g.Nodes {
		pkg := r.packageOf(g, n, leads)
		switch {
		case n.Module != "":
			r.group.Folders = append(r.group.Folders, path.Dir(n.Module))
		case n.Unversioned:
			pkg.Version = ""
			r.group.Unknown = append(r.group.Unknown, pkg)
		default:
			r.group.Packages, r.Files = append(r.group.Packages, pkg), append(r.Files, pkg.File)
		}
		if !pkg.Dev && n.Module != "" {
			module.Needs = append(module.Needs, path.Dir(n.Module))
		} else if !pkg.Dev {
			module.Releases = append(module.Releases, pkg.Name+"@"+pkg.Version)
		}
		r.addGaps(g, n, pkg)
	}
	r.group.Modules = append(r.group.Modules, module)
}

package depfiles

import (
	"slices"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"salve/internal/inventory/lockfile"
)

// traceVia gives each indirect module the shortest chain from a direct one, as far
// as the module cache has their go.mod files.
func (b *build) traceVia(mod *modfile.File) {
	if b.installed == nil {
		return
	}
	// places holds the packages by the path that others require them by.
	places := map[string][]int{}
	for i, pkg := range b.result.Packages {
		for _, name := range append([]string{pkg.Name}, pkg.ImportAs...) {
			places[name] = append(places[name], i)
		}
	}
	var queue []int
	for _, require := range mod.Require {
		if !require.Indirect {
			queue = append(queue, places[require.Mod.Path]...)
			delete(places, require.Mod.Path)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		parent := b.result.Packages[queue[0]]
		if len(parent.Via) >= lockfile.MaxVia {
			continue
		}
		for _, name := range b.installed.Requirements(module.Version{Path: parent.Name, Version: "v" + parent.Version}) {
			for _, child := range places[name] {
				b.result.Packages[child].Via, queue = slices.Concat(parent.Via, []string{parent.Name}), append(queue, child)
			}
			delete(places, name)
		}
	}
}

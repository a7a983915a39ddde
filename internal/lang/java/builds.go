package java

import (
	"context"
	"slices"

	"salve/internal/inventory"
)

// readBuilds joins the Scan and Scans of each build tool, and adds the [Formats]. A folder
// that two tools can build is one group.
func readBuilds(tools ...inventory.Reader) inventory.Reader {
	scan := func(ctx context.Context, p inventory.Project) (all inventory.Inventory, _ error) {
		for _, tool := range tools {
			part, err := tool.Scan(ctx, p)
			if err != nil {
				return all, err
			}
			all.Files, all.Unreadable = append(all.Files, part.Files...), append(all.Unreadable, part.Unreadable...)
			all.Loose, all.Ranges = append(all.Loose, part.Loose...), append(all.Ranges, part.Ranges...)
			all.Unchecked = append(all.Unchecked, part.Unchecked...)
			for _, group := range part.Groups {
				all.Groups = addGroup(all.Groups, group)
			}
		}
		return all, nil
	}
	scans := func(file string) bool {
		return slices.ContainsFunc(tools, func(tool inventory.Reader) bool { return tool.Scans(file) })
	}
	return inventory.Reader{Formats: inventory.Always(Formats), Scan: scan, Scans: scans}
}

func addGroup(groups []inventory.Group, more inventory.Group) []inventory.Group {
	at := slices.IndexFunc(groups, func(g inventory.Group) bool { return g.Dir == more.Dir })
	if at < 0 {
		return append(groups, more)
	}
	g := &groups[at]
	g.Packages, g.Unknown = append(g.Packages, more.Packages...), append(g.Unknown, more.Unknown...)
	g.Plugins, g.Modules = append(g.Plugins, more.Plugins...), append(g.Modules, more.Modules...)
	g.Folders, g.Incomplete = append(g.Folders, more.Folders...), g.Incomplete || more.Incomplete
	return groups
}

package deps

import (
	"fmt"
	"slices"

	"salve/internal/deploy"
	"salve/internal/inventory"
	"salve/internal/lists"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// joined returns the inventory with one group for each set of folders whose requirements
// files are installed into one environment. Their pins must agree, so they move together.
func (inv managedInventory) joined() *inventory.Inventory {
	result := *inv.Inventory
	result.Groups, inv.Inventory = slices.Clone(inv.Groups), &result
	for ecosystem, tool := range inv.tools {
		for _, files := range installedTogether(inv.Deployment, tool) {
			first := -1
			for i := 0; i < len(result.Groups); i++ {
				group := result.Groups[i]
				switch own := listed(inv, group); {
				case group.Ecosystem != ecosystem || !lists.Overlap(own, files):
				case first < 0:
					first = i
				case !slices.ContainsFunc(own, tool.IsLock):
					result.Groups[first] = join(result.Groups[first], group)
					result.Groups = slices.Delete(result.Groups, i, i+1)
					i--
				}
			}
		}
	}
	return &result
}

// installedTogether returns the requirements files of each environment that production has.
func installedTogether(d *deploy.Deployment, tool manager.Tool) (together [][]string) {
	places := map[string]int{}
	for _, c := range d.Commands {
		if tool.Installs == nil || c.Stage == deploy.Develop {
			continue
		}
		if files := tool.Installs(d, c); len(files) > 0 {
			key := environmentOf(d, c)
			if _, known := places[key]; !known {
				places[key], together = len(together), append(together, nil)
			}
			together[places[key]] = append(together[places[key]], files...)
		}
	}
	return together
}

// environmentOf names what a command installs into: the image that it builds, or else
// an environment of its own, as a script may make several.
func environmentOf(d *deploy.Deployment, c deploy.Command) string {
	key := fmt.Sprint(c.File, c.Line, c.Args)
	for _, image := range d.Images {
		if c.Stage == deploy.Build && image.File == c.Origin && (c.File != c.Origin || image.Line < c.Line) {
			key = fmt.Sprint(image.File, image.Line)
		}
	}
	return key
}

func join(group, other inventory.Group) inventory.Group {
	group.Packages = slices.Clone(group.Packages)
	for _, pkg := range other.Packages {
		i := slices.IndexFunc(group.Packages, pkg.SameRelease)
		if i < 0 {
			group.Packages = append(group.Packages, pkg)
			continue
		}
		same := &group.Packages[i]
		same.AlsoIn = slices.Concat(same.AlsoIn, []vuln.Location{{File: pkg.File, Line: pkg.Line}}, pkg.AlsoIn)
		same.Dev, same.Resolved = same.Dev && pkg.Dev, same.Resolved && pkg.Resolved
	}
	return group
}

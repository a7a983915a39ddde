package deps

import (
	"fmt"
	"slices"

	"salve/internal/deploy"
	"salve/internal/inventory"
	"salve/internal/lang/python/managers"
	"salve/internal/vuln"
)

// joined returns the inventory with one group for each set of folders whose requirements
// files are installed into one environment. Their pins must agree, so they move together.
func joined(inv *inventory.Inventory) *inventory.Inventory {
	together := map[string][]string{}
	var environments []string
	for _, c := range inv.Deployment.Commands {
		files := managers.Installs(inv.Deployment, c).Requirements
		if len(files) == 0 || c.Stage == deploy.Develop {
			continue
		}
		key := environmentOf(inv.Deployment, c)
		if together[key] == nil {
			environments = append(environments, key)
		}
		together[key] = append(together[key], files...)
	}
	result := *inv
	result.Groups = slices.Clone(inv.Groups)
	for _, key := range environments {
		first := -1
		for i := 0; i < len(result.Groups); i++ {
			group := result.Groups[i]
			switch own := listed(&result, group); {
			case group.Ecosystem != vuln.PyPI || !slices.ContainsFunc(own, func(file string) bool { return slices.Contains(together[key], file) }):
			case first < 0:
				first = i
			case !slices.ContainsFunc(own, managers.IsLock):
				result.Groups[first] = join(result.Groups[first], group)
				result.Groups = slices.Delete(result.Groups, i, i+1)
				i--
			}
		}
	}
	return &result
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
		i := slices.IndexFunc(group.Packages, func(p vuln.Package) bool { return p.Name == pkg.Name && p.Version == pkg.Version })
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

package depfiles

import (
	"maps"
	"slices"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pep508"
)

// A group is a manifest's main list, one of its extras or a dependency group.
type group struct {
	name    string
	dev     bool
	entries []entry
	// uses names the groups that it includes.
	uses []string
}

// An entry is a requirement that is not parsed yet.
type entry struct {
	line int
	text string
}

func namedGroup(name string) group {
	return group{name: ecosystem.PyPI.Normalize(name), dev: isDevName(name)}
}

// addGroups declares the groups' requirements. A group that production code
// includes, by name or as an extra of the project itself, is not dev.
func (l *list) addGroups(f lockfile.File, groups []group) {
	uses := map[string][]string{}
	var production []string
	for i := range groups {
		g := &groups[i]
		g.entries = slices.DeleteFunc(g.entries, func(e entry) bool {
			r, err := pep508.Parse(e.text)
			if err != nil || r.Name != l.project {
				return false
			}
			g.uses = append(g.uses, r.Extras...)
			return true
		})
		uses[g.name] = append(uses[g.name], g.uses...)
		if !g.dev {
			production = append(production, g.name)
		}
	}
	shipped := closure(production, uses)
	for _, g := range groups {
		g.dev = !shipped[g.name]
		for _, e := range g.entries {
			l.add(f, e.line, e.text, g)
		}
	}
}

// closure returns the starts and all that edges lead to from them.
func closure(starts []string, edges map[string][]string) map[string]bool {
	reached := map[string]bool{}
	for queue := slices.Clone(starts); len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !reached[name] {
			reached[name] = true
			queue = append(queue, edges[name]...)
		}
	}
	return reached
}

func sortedKeys[V any](m map[string]V) []string {
	return slices.Sorted(maps.Keys(m))
}

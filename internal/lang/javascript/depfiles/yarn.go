package depfiles

import (
	"regexp"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
)

// A yarnEntry is one block of yarn.lock, in either syntax.
type yarnEntry struct {
	locked
	descriptors []string // each "name@range" that it satisfies
	workspace   string   // its folder, if it is one
	needs       []dependency
}

// maxCandidates bounds the versions that one dependency is linked to, when only
// its name is known.
const maxCandidates = 64

type yarnLock struct {
	tree
	byDescriptor map[string][]string
	byName       map[string][]string
	workspaces   map[string]bool // by name
}

var berryHeader = regexp.MustCompile(`(?m)^"?__metadata"?:`)

func readYarn(f lockfile.File) (lockfile.Result, error) {
	berry, parse := berryHeader.Match(f.Text), parseClassic
	if berry {
		parse = parseBerry
	}
	entries, err := parse(f.Text)
	if err != nil {
		return lockfile.Result{}, err
	}
	y := yarnLock{
		tree:         tree{file: f, install: "yarn install"},
		byDescriptor: map[string][]string{}, byName: map[string][]string{}, workspaces: map[string]bool{},
	}
	for i := range entries {
		y.addEntry(&entries[i])
	}
	if berry {
		y.addListedWorkspaces(entries)
	} else {
		y.addDeclaredWorkspaces()
	}
	for _, entry := range entries {
		for _, dep := range entry.needs {
			if entry.workspace == "" {
				y.link(entry.id, entry.line, dep, y.resolve)
			}
		}
	}
	return y.finish(), nil
}

func (y *yarnLock) addEntry(entry *yarnEntry) {
	if entry.workspace != "" {
		y.workspaces[entry.name] = true
	} else {
		// A patched package shares its id, and so its node, with the original.
		entry.id = entry.name + "@" + entry.version + string(entry.from)
		if !y.graph.Has(entry.id) {
			y.add(entry.locked)
		}
	}
	for _, descriptor := range entry.descriptors {
		y.byDescriptor[descriptor] = []string{entry.id}
		name, _ := splitName(descriptor)
		switch ids := y.byName[name]; {
		case len(ids) >= maxCandidates:
			y.graph.Root(entry.id) // it may miss an edge, so it must not count as dev
		case !slices.Contains(ids, entry.id):
			y.byName[name] = append(ids, entry.id)
		}
	}
}

// resolve falls back on every version of the name, because "resolutions",
// catalogs and peers leave no matching descriptor.
func (y *yarnLock) resolve(dep dependency) ([]string, bool) {
	for _, separator := range [...]string{"@", "@npm:"} {
		if ids, ok := y.byDescriptor[dep.name+separator+dep.spec]; ok {
			return ids, true
		}
	}
	ids, found := y.byName[dep.name]
	return ids, found || y.workspaces[dep.name]
}

// addListedWorkspaces reads berry's workspaces. Their entries do not tell dev
// dependencies apart, so only package.json can make one dev.
func (y *yarnLock) addListedWorkspaces(entries []yarnEntry) {
	for _, entry := range entries {
		if entry.workspace == "" {
			continue
		}
		m := y.manifest(entry.workspace)
		y.cover(m, y.resolve)
		for _, dep := range entry.needs {
			if m != nil {
				if _, dev := m.Dev[dep.name]; dev {
					continue
				}
			}
			ids, _ := y.resolve(dep)
			y.direct(dep, ids...)
		}
	}
}

// addDeclaredWorkspaces reads classic's workspaces, which only package.json names.
func (y *yarnLock) addDeclaredWorkspaces() {
	manifests, complete := y.workspaceManifests()
	y.graph.DevStated = !complete // no entry states it, so nothing is dev
	for _, m := range manifests {
		if name, ok := m.Name.(string); ok {
			y.workspaces[name] = true
		}
	}
	for _, m := range manifests {
		y.cover(m, y.resolve)
	}
}

func splitDescriptors(header string) []string {
	descriptors := strings.Split(header, ",")
	for i, descriptor := range descriptors {
		descriptors[i] = strings.Trim(descriptor, "\" \t")
	}
	return descriptors
}

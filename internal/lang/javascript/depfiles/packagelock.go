package depfiles

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"salve/internal/inventory/lockfile"
)

const modulesDir = "node_modules/"

type packageLock struct {
	Version json.Number `json:"lockfileVersion"`
	// Packages is keyed by install location. Version 1 has only Nested.
	Packages map[string]lockEntry   `json:"packages"`
	Nested   map[string]nestedEntry `json:"dependencies"`
}

type lockEntry struct {
	requirements
	Name      string `json:"name"`
	Version   string `json:"version"`
	Resolved  any    `json:"resolved"` // some npm releases wrote false
	Link      bool   `json:"link"`
	IsDev     bool   `json:"dev"`
	Integrity any    `json:"integrity"`

	line int
}

type nestedEntry struct {
	Version   string                 `json:"version"`
	Resolved  any                    `json:"resolved"`
	Dev       bool                   `json:"dev"`
	Integrity any                    `json:"integrity"`
	Requires  specs                  `json:"requires"`
	Nested    map[string]nestedEntry `json:"dependencies"`
}

// A layout is an installed tree: its entries by location.
type layout map[string]lockEntry

func readPackageLock(f lockfile.File) (lockfile.Result, error) {
	entries, err := parsePackageLock(f.Text)
	if err != nil {
		return lockfile.Result{}, err
	}
	t := tree{file: f, install: "npm install --package-lock-only", graph: lockfile.Graph{DevStated: true}}
	for location, entry := range entries {
		if installedName(location) != "" {
			entries.addPackage(&t, location, entry)
		}
	}
	for location, entry := range entries {
		if installedName(location) == "" {
			entries.addFolder(&t, location, entry)
			continue
		}
		for dep := range entry.all() {
			if dep.section != sectionDev {
				t.link(location, entry.line, dep, entries.resolver(location))
			}
		}
	}
	return t.finish(), nil
}

func parsePackageLock(text []byte) (layout, error) {
	var lock packageLock
	positions, err := lockfile.DecodeJSON(text, &lock)
	if err != nil {
		return nil, err
	}
	if version, _ := lock.Version.Float64(); version > 3 && lock.Packages == nil {
		return nil, lockfile.Errorf(positions.Line("lockfileVersion"), "lockfileVersion %s is newer than salve knows; update salve", lock.Version)
	}
	entries := layout{"": {}}
	if len(lock.Packages) == 0 {
		entries.flatten("", lock.Nested, positions, nil)
	}
	for location, entry := range lock.Packages {
		entry.line = positions.Line("packages", location)
		if strings.Count(location, "/") > lockfile.MaxDepth {
			return nil, lockfile.TooDeep(entry.line)
		}
		entries[location] = entry
	}
	return entries, nil
}

// flatten adds version 1's nested entries, found at keys, under their locations.
func (l layout) flatten(parent string, nested map[string]nestedEntry, positions *lockfile.Positions, keys []any) {
	for name, old := range nested {
		keys := append(keys, "dependencies", name)
		entry := lockEntry{Resolved: old.Resolved, Integrity: old.Integrity, IsDev: old.Dev, line: positions.Line(keys...)}
		// Version 1 mixes in optional dependencies, which may be absent.
		entry.Optional = old.Requires
		if entry.Name, entry.Version = unalias(name, old.Version); originOf(entry.Version, "") != fromRegistry {
			entry.Resolved, entry.Version = entry.Version, ""
		}
		location := strings.TrimPrefix(parent+"/"+modulesDir+name, "/")
		l[location] = entry
		l.flatten(location, old.Nested, positions, keys)
	}
}

// installedName returns the name that a location is imported by, or "" for a
// folder outside node_modules.
func installedName(location string) string {
	if at := strings.LastIndex("/"+location, "/"+modulesDir); at >= 0 {
		return location[at+len(modulesDir):]
	}
	return ""
}

func (l layout) addPackage(t *tree, location string, entry lockEntry) {
	resolved, _ := entry.Resolved.(string)
	from := originOf(resolved, entry.Version)
	if entry.Link {
		if _, listed := l[resolved]; listed && resolved != "" {
			return
		}
		from = fromFolder
	}
	name := installedName(location)
	integrity, _ := entry.Integrity.(string)
	t.add(locked{
		id: location, name: cmp.Or(entry.Name, name), version: entry.Version, from: from, line: entry.line, dev: entry.IsDev,
		integrity: integrity, address: resolved,
	})
	t.graph.Alias(location, name)
}

// addFolder adds the root, a workspace or a linked folder.
func (l layout) addFolder(t *tree, location string, entry lockEntry) {
	resolve := l.resolver(location)
	for dep := range entry.all() {
		ids, _ := resolve(dep)
		t.direct(dep, ids...)
	}
	m := t.manifest(location)
	switch {
	case m == nil && strings.HasPrefix(location, "../"):
		t.unchecked(entry.line, cmp.Or(entry.Name, path.Base(location)), fromFolder.why(""))
	case location == "" || !strings.HasPrefix(location, "../"):
		t.cover(m, resolve)
	}
}

// resolver looks a name up as Node.js does from the location.
func (l layout) resolver(location string) resolver {
	return func(dep dependency) ([]string, bool) {
		for dir := location; ; dir = dir[:max(strings.LastIndexByte(dir, '/'), 0)] {
			id := strings.TrimPrefix(dir+"/"+modulesDir+dep.name, "/")
			if entry, ok := l[id]; ok {
				if target, _ := entry.Resolved.(string); entry.Link && installedName(target) != "" {
					id = target
				}
				return []string{id}, true
			}
			if dir == "" {
				return nil, false
			}
		}
	}
}

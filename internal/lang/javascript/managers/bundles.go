package managers

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"salve/internal/lists"
	"salve/internal/skill/deps/manager"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// bundles is what npm's lockfile says of the copies that come inside another
// package's tarball. Releases are named as "name@version".
type bundles struct {
	// bundlers has, for a release, those whose tarballs hold it.
	bundlers map[string][]string
	// apart has the releases with a copy outside any bundle.
	apart map[string]bool
}

func (b bundles) onlyBundled(release string) bool {
	return len(b.bundlers[release]) > 0 && !b.apart[release]
}

func (m *Manager) isYarn1() bool {
	y, ok := m.tool.(yarn)
	return ok && !y.modern
}

const nestedModules = "/node_modules/"

type lockedCopy struct {
	Name, Version     string
	InBundle, Bundled bool
}

// A nestedCopy is an entry of the lockfile's first format.
type nestedCopy struct {
	lockedCopy
	Dependencies map[string]nestedCopy
}

func flatten(copies map[string]lockedCopy, parent string, nested map[string]nestedCopy) {
	for name, entry := range nested {
		copies[parent+nestedModules+name] = entry.lockedCopy
		flatten(copies, parent+nestedModules+name, entry.Dependencies)
	}
}

func (m *Manager) lockedBundles() bundles {
	b := bundles{bundlers: map[string][]string{}, apart: map[string]bool{}}
	data, _ := m.Read(m.Path(m.tool.lockfile()))
	if text := string(data); m.tool.name() != "npm" || !strings.Contains(text, `"inBundle"`) && !strings.Contains(text, `"bundled"`) {
		return b
	}
	var lock struct {
		Packages     map[string]lockedCopy
		Dependencies map[string]nestedCopy
	}
	_ = json.Unmarshal(textfile.Decode(data), &lock) // the inventory reports a broken file
	copies := map[string]lockedCopy{}
	for place, entry := range lock.Packages {
		copies["/"+place] = entry
	}
	if len(copies) == 0 {
		flatten(copies, "", lock.Dependencies)
	}
	releaseAt := func(place string) string {
		return cmp.Or(copies[place].Name, place[strings.LastIndex(place, nestedModules)+len(nestedModules):]) + "@" + copies[place].Version
	}
	for place := range copies {
		if !strings.Contains(place, nestedModules) {
			continue
		}
		top := place
		for (copies[top].InBundle || copies[top].Bundled) && strings.Contains(top, nestedModules) {
			top = top[:strings.LastIndex(top, nestedModules)]
		}
		// What the project bundles for its own users is installed as usual.
		if release := releaseAt(place); top == place || !strings.Contains(top, nestedModules) {
			b.apart[release] = true
		} else {
			b.bundlers[release] = lists.AppendNew(b.bundlers[release], releaseAt(top))
		}
	}
	return b
}

// unlistedBundlers returns the locked packages that bundle others, by pnpm's lockfile,
// which says nothing of the versions inside.
func (s *survey) unlistedBundlers() []vuln.Package {
	data, _ := s.Read(s.Path(s.tool.lockfile()))
	if s.tool.name() != "pnpm" || !strings.Contains(string(data), "bundledDependencies") {
		return nil
	}
	var bundlers []vuln.Package
	for decoder := yaml.NewDecoder(strings.NewReader(string(textfile.Decode(data)))); ; {
		var lock struct {
			Packages map[string]struct {
				Bundled any `yaml:"bundledDependencies"`
			}
		}
		if decoder.Decode(&lock) != nil {
			slices.SortFunc(bundlers, func(a, b vuln.Package) int { return cmp.Compare(label(a), label(b)) })
			return bundlers
		}
		for key, entry := range lock.Packages {
			key, _, _ = strings.Cut(strings.TrimPrefix(key, "/"), "(")
			if pkg, ok := s.byLabel[key]; ok && entry.Bundled != nil {
				bundlers = append(bundlers, pkg)
			}
		}
	}
}

// unlistedCopies looks into the tarballs of those bundlers for copies of a release. One
// that cannot be downloaded tells nothing.
func (s *survey) unlistedCopies(ctx context.Context, pkg vuln.Package) (c course) {
	for _, bundler := range s.hidden {
		dir, err := s.source(ctx, bundler)
		if err != nil {
			continue
		}
		var inside release
		data, _ := os.ReadFile(filepath.Join(dir, "node_modules", filepath.FromSlash(pkg.Name), manifestName))
		if json.Unmarshal(data, &inside) == nil && inside.Version == pkg.Version {
			c.add(stay(manager.Bundled, "%s %s bundles %s %s, which %s does not list", bundler.Name, bundler.Version, pkg.Name, pkg.Version, s.tool.lockfile()))
		}
	}
	return c
}

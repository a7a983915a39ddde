package depfiles

import (
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/python/ecosystem"
)

type uvEdge struct {
	Name, Version string
	Extra         any
}

type uvPackage struct {
	Name, Version string
	Source        any
	Sdist         lockedFile
	Wheels        []lockedFile
	Dependencies  []uvEdge
	Extras        map[string][]uvEdge `toml:"optional-dependencies"`
	Groups        map[string][]uvEdge `toml:"dev-dependencies"`
}

func readUVLock(f lockfile.File) (*lock, error) {
	var doc struct {
		Version int
		Package []uvPackage
		// Distribution is the earliest releases' name for Package.
		Distribution []uvPackage
	}
	at, err := decodeTOML(f, &doc)
	if err != nil {
		return nil, err
	}
	if doc.Version == 0 && len(doc.Package) == 0 {
		return nil, lockfile.Truncated(f.Text, "it has no version and no packages")
	}
	if doc.Version > 1 {
		return nil, lockfile.Errorf(at.Line("version"), "lock version %d is newer than salve knows; run `uv export -o requirements.txt`", doc.Version)
	}
	key := "package"
	if len(doc.Distribution) > 0 {
		key, doc.Package = "distribution", doc.Distribution
	}
	requested := requestedExtras(doc.Package)
	l := &lock{}
	for i, p := range doc.Package {
		e := newLocked(f, at.Line(key, i, "name"), p.Name, p.Version)
		if text, ok := p.Source.(string); ok {
			kind, target, _ := strings.Cut(text, "+")
			p.Source = map[string]any{kind: target}
		}
		e.origin = originIn(f, p.Source)
		e.Indexes = privateIndexes(field(p.Source, "registry"))
		e.Hashes = hashesOf(append(p.Wheels, p.Sdist))
		e.addUVEdges(p.Dependencies, group{})
		for _, name := range sortedKeys(p.Extras) {
			e.addUVEdges(p.Extras[name], group{dev: isDevName(name) && !requested[[2]string{p.Name, name}]})
		}
		for _, name := range sortedKeys(p.Groups) {
			e.addUVEdges(p.Groups[name], namedGroup(name))
		}
		l.entries = append(l.entries, e)
	}
	return l, nil
}

func (e *locked) addUVEdges(edges []uvEdge, g group) {
	for _, edge := range edges {
		e.needs = append(e.needs, need{name: ecosystem.PyPI.Normalize(edge.Name), version: edge.Version, dev: g.dev})
	}
}

// requestedExtras returns each package and extra that something other than a
// dev group asks for.
func requestedExtras(packages []uvPackage) map[[2]string]bool {
	requested := map[[2]string]bool{}
	for _, p := range packages {
		edges := slices.Clone(p.Dependencies)
		for _, extra := range p.Extras {
			edges = append(edges, extra...)
		}
		for name, members := range p.Groups {
			if !isDevName(name) {
				edges = append(edges, members...)
			}
		}
		for _, edge := range edges {
			for _, extra := range oneOrMany(edge.Extra) {
				name, _ := extra.(string)
				requested[[2]string{edge.Name, name}] = true
			}
		}
	}
	return requested
}

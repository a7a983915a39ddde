package depfiles

import (
	"strings"

	"salve/internal/inventory/lockfile"
)

func readPipfile(f lockfile.File) (*list, error) {
	var doc map[string]any
	at, err := decodeTOML(f, &doc)
	if err != nil {
		return nil, err
	}
	l := &list{}
	tables := dependencyTables{list: l, file: f, at: at, indexes: pipenvSources(doc["source"])}
	// A package that names no index comes from the first.
	l.indexes = generalIndexes(tables.indexes[:min(1, len(tables.indexes))])
	for _, category := range sortedKeys(doc) {
		table, ok := doc[category].(map[string]any)
		if ok && category != "requires" && category != "scripts" && category != "pipenv" && category != "source" {
			tables.add(table, namedGroup(category), category)
		}
	}
	return l, nil
}

func pipenvSources(value any) []namedIndex {
	var indexes []namedIndex
	for _, source := range oneOrMany(value) {
		indexes = append(indexes, namedIndex{Name: field(source, "name"), URL: field(source, "url")})
	}
	return indexes
}

func readPipfileLock(f lockfile.File) (*lock, error) {
	if err := lockfile.CheckConflicts(f.Text); err != nil {
		return nil, err
	}
	var doc map[string]map[string]any
	at, err := lockfile.DecodeJSON(f.Text, &doc)
	if err != nil {
		return nil, err
	}
	sources := pipenvSources(doc["_meta"]["sources"])
	delete(doc, "_meta")
	if len(doc) == 0 {
		return nil, lockfile.Errorf(0, `it has no "default" section; run pipenv lock`)
	}
	l := &lock{devStated: true}
	for _, category := range sortedKeys(doc) {
		for _, name := range sortedKeys(doc[category]) {
			value := doc[category][name]
			version, exact := strings.CutPrefix(strings.TrimSpace(field(value, "version")), "==")
			if !exact || strings.Contains(version, "*") {
				version = ""
			}
			e := newLocked(f, at.Line(category, name), name, strings.TrimPrefix(version, "="))
			var source declaration
			if source.takeSource(f, value, sources); source.indexes == nil {
				source.indexes = generalIndexes(sources[:min(1, len(sources))])
			}
			e.Dev, e.origin, e.Indexes = isDevName(category), source.origin, source.indexes
			table, _ := value.(map[string]any)
			for _, hash := range oneOrMany(table["hashes"]) {
				if hash, ok := hash.(string); ok {
					e.Hashes = append(e.Hashes, hash)
				}
			}
			l.entries = append(l.entries, e)
		}
	}
	return l, nil
}

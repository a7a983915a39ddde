package depfiles

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pep508"
	"salve/internal/vuln"
)

type poetryTables struct {
	Name         string
	Dependencies map[string]any
	Dev          map[string]any `toml:"dev-dependencies"`
	Group        map[string]struct {
		Dependencies map[string]any
		Includes     []string `toml:"include-groups"`
	}
	Source []namedIndex
}

func (p *poetryTables) addTo(l *list, f lockfile.File, at *lockfile.Positions) {
	l.project = cmp.Or(l.project, ecosystem.PyPI.Normalize(p.Name))
	l.indexes = append(l.indexes, generalIndexes(p.Source)...)
	standard := len(l.declarations)
	tables := dependencyTables{list: l, file: f, at: at, indexes: p.Source}
	tables.add(p.Dependencies, group{}, "tool", "poetry", "dependencies")
	// Beside [project], this table gives the sources of the standard entries.
	sourced := map[string]declaration{}
	for _, d := range l.declarations[standard:] {
		sourced[d.Name] = d
	}
	for i := range standard {
		if d, ok := sourced[l.declarations[i].Name]; ok && !l.declarations[i].origin.isSet() {
			l.declarations[i].origin, l.declarations[i].indexes = d.origin, d.indexes
		}
	}

	uses := map[string][]string{}
	var production []string
	for name, g := range p.Group {
		if uses[name] = g.Includes; !isDevName(name) {
			production = append(production, name)
		}
	}
	shipped := closure(production, uses)
	tables.add(p.Dev, group{dev: !shipped["dev"]}, "tool", "poetry", "dev-dependencies")
	for _, name := range sortedKeys(p.Group) {
		tables.add(p.Group[name].Dependencies, group{dev: !shipped[name]}, "tool", "poetry", "group", name, "dependencies")
	}
}

// dependencyTables reads the name = constraint tables of Poetry and Pipenv.
type dependencyTables struct {
	list    *list
	file    lockfile.File
	at      *lockfile.Positions
	indexes []namedIndex
}

func (t dependencyTables) add(table map[string]any, g group, keys ...any) {
	for _, name := range sortedKeys(table) {
		if strings.EqualFold(name, "python") {
			continue
		}
		line := t.at.Line(append(keys, name)...)
		for i, value := range oneOrMany(table[name]) {
			d, err := tableDeclaration(name, value)
			if err != nil {
				t.list.faults = append(t.list.faults, invalid(t.file, line, name, err))
				continue
			}
			d.variant = i
			d.Location, d.dev, d.direct = vuln.Location{File: t.file.Path, Line: line}, g.dev, true
			d.takeSource(t.file, value, t.indexes)
			t.list.declarations = append(t.list.declarations, d)
		}
	}
}

func tableDeclaration(name string, value any) (declaration, error) {
	constraint, isText := value.(string)
	table, isTable := value.(map[string]any)
	if !isText && !isTable {
		return declaration{}, errors.New("expected a version in quotes, or a table")
	}
	var d declaration
	for _, alternative := range alternativeBar.Split(cmp.Or(constraint, field(value, "version")), -1) {
		r, err := pep508.Parse(name + " " + PoetrySpecifier(alternative))
		if err != nil {
			return declaration{}, err
		}
		if d.Name != "" {
			d.alternatives = append(d.alternatives, d.Specifier)
		}
		d.Requirement = r
	}
	for _, extra := range oneOrMany(table["extras"]) {
		if extra, ok := extra.(string); ok {
			d.Extras = append(d.Extras, ecosystem.PyPI.Normalize(extra))
		}
	}
	return d, nil
}

var (
	alternativeBar = regexp.MustCompile(`\|\|?`)
	poetryClause   = regexp.MustCompile(`([\^~<>=!]*)\s*([^\s,\^~<>=!][^\s,]*)`)
	releaseNumbers = regexp.MustCompile(`^\d{1,9}(\.\d{1,9})*`)
)

// PoetrySpecifier translates one of Poetry's constraints to PEP 440.
func PoetrySpecifier(constraint string) string {
	var clauses []string
	for _, match := range poetryClause.FindAllStringSubmatch(constraint, -1) {
		switch operator, version := match[1], match[2]; {
		case version == "*":
		case operator == "^", operator == "~":
			version = strings.TrimSuffix(version, ".*")
			clauses = append(clauses, ">="+version, "<"+ceiling(operator, version))
		case operator == "", operator == "=":
			clauses = append(clauses, "=="+version)
		default:
			clauses = append(clauses, operator+version)
		}
	}
	return strings.Join(clauses, ",")
}

// ceiling returns the first version that ^version or ~version leaves out.
func ceiling(operator, version string) string {
	parts := strings.Split(releaseNumbers.FindString(strings.TrimPrefix(version, "v")), ".")
	bump := min(1, len(parts)-1)
	if operator == "^" {
		if bump = slices.IndexFunc(parts, func(part string) bool { return strings.Trim(part, "0") != "" }); bump < 0 {
			bump = len(parts) - 1
		}
	}
	number, _ := strconv.Atoi(parts[bump])
	return strings.Join(append(parts[:bump], strconv.Itoa(number+1)), ".")
}

type lockedFile struct{ Hash string }

// oldFileTables are where early Poetry and PDM locks keep their hashes.
type oldFileTables struct {
	Files  map[string][]lockedFile
	Hashes map[string][]string
}

func (t *oldFileTables) byName() map[string][]string {
	if t == nil {
		return nil
	}
	hashes := map[string][]string{}
	for name, files := range t.Files {
		// PDM's keys are "name version".
		name, _, _ = strings.Cut(name, " ")
		hashes[ecosystem.PyPI.Normalize(name)] = hashesOf(files)
	}
	for name, digests := range t.Hashes {
		name = ecosystem.PyPI.Normalize(name)
		for _, digest := range digests {
			hashes[name] = append(hashes[name], "sha256:"+digest)
		}
	}
	return hashes
}

func hashesOf(files []lockedFile) []string {
	var hashes []string
	for _, file := range files {
		if file.Hash != "" {
			hashes = append(hashes, file.Hash)
		}
	}
	return hashes
}

func readPoetryLock(f lockfile.File) (*lock, error) {
	var doc struct {
		Package []struct {
			Name, Version, Category string
			Groups                  []string
			Files                   []lockedFile
			Dependencies            map[string]any
			Source                  struct{ Type, URL string }
		}
		Metadata *oldFileTables
	}
	at, err := decodeTOML(f, &doc)
	if err != nil {
		return nil, err
	}
	l, oldHashes := &lock{}, doc.Metadata.byName()
	if doc.Metadata == nil {
		l.faults = append(l.faults, f.Fault(0, "", "it has no [metadata] table, so it may be cut short; run `poetry lock`"))
	}
	for i, p := range doc.Package {
		e := newLocked(f, at.Line("package", i, "name"), p.Name, p.Version)
		e.Dev = p.Category == "dev" || allDevNames(p.Groups)
		l.devStated = l.devStated || p.Category != "" || len(p.Groups) > 0
		e.Hashes = append(hashesOf(p.Files), oldHashes[e.Name]...)
		if p.Source.Type == "legacy" || p.Source.Type == "" {
			e.Indexes = privateIndexes(p.Source.URL)
		} else {
			e.origin = originIn(f, map[string]any{p.Source.Type: p.Source.URL})
		}
		for _, name := range sortedKeys(p.Dependencies) {
			e.needs = append(e.needs, need{name: ecosystem.PyPI.Normalize(name)})
		}
		l.entries = append(l.entries, e)
	}
	return l, nil
}

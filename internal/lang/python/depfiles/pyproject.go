package depfiles

import (
	"path"
	"slices"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/vuln"
)

type namedIndex struct {
	Name, URL string
	// Explicit (uv) and Priority "explicit" (Poetry) keep an index for the
	// packages that name it.
	Explicit bool
	Priority string
}

type pyproject struct {
	Project *struct {
		Name         string
		Dynamic      []string
		Dependencies []any
		Extras       map[string][]any `toml:"optional-dependencies"`
	}
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct {
		Poetry *poetryTables
		UV     uvTables
		PDM    struct {
			Dev    map[string][]any `toml:"dev-dependencies"`
			Source []namedIndex
		}
		Rye struct {
			Dev []any `toml:"dev-dependencies"`
		}
		Flit struct {
			Metadata struct {
				Requires []any
				Extras   map[string][]any `toml:"requires-extra"`
			}
		}
		Setuptools struct {
			Dynamic struct {
				Dependencies struct{ File any }
				Extras       map[string]struct{ File any } `toml:"optional-dependencies"`
			}
		}
	}
}

type uvTables struct {
	Dev         []any    `toml:"dev-dependencies"`
	Constraints []string `toml:"constraint-dependencies"`
	Overrides   []any    `toml:"override-dependencies"`
	IndexURL    string   `toml:"index-url"`
	ExtraURLs   []string `toml:"extra-index-url"`
	Index       []namedIndex
	Sources     map[string]any
}

// readPyproject returns nil for a file that only configures tools.
func readPyproject(f lockfile.File) (*list, error) {
	var doc pyproject
	at, err := decodeTOML(f, &doc)
	if err != nil {
		return nil, err
	}
	l := &list{}
	if doc.Project != nil {
		l.project = ecosystem.PyPI.Normalize(doc.Project.Name)
	}
	l.addGroups(f, doc.groups(at))
	doc.addDynamic(f, at, l)
	l.indexes = generalIndexes(doc.Tool.PDM.Source)
	if doc.Tool.Poetry != nil {
		doc.Tool.Poetry.addTo(l, f, at)
	}
	doc.Tool.UV.applyTo(l, f, at)
	if doc.Project == nil && doc.Tool.Poetry == nil && len(l.declarations)+len(l.faults) == 0 {
		return nil, nil
	}
	return l, nil
}

func decodeTOML(f lockfile.File, value any) (*lockfile.Positions, error) {
	if err := lockfile.CheckConflicts(f.Text); err != nil {
		return nil, err
	}
	return lockfile.DecodeTOML(f.Text, value)
}

func (doc *pyproject) groups(at *lockfile.Positions) []group {
	var groups []group
	add := func(g group, items []any, keys ...any) {
		for i, item := range items {
			if name := field(item, "include-group"); name != "" {
				g.uses = append(g.uses, ecosystem.PyPI.Normalize(name))
				continue
			}
			text, _ := item.(string)
			g.entries = append(g.entries, entry{at.Line(append(keys, i)...), text})
		}
		groups = append(groups, g)
	}
	addAll := func(table map[string][]any, keys ...any) {
		for _, name := range sortedKeys(table) {
			add(namedGroup(name), table[name], append(keys, name)...)
		}
	}
	if doc.Project != nil {
		add(group{}, doc.Project.Dependencies, "project", "dependencies")
		addAll(doc.Project.Extras, "project", "optional-dependencies")
	}
	add(group{}, doc.Tool.Flit.Metadata.Requires, "tool", "flit", "metadata", "requires")
	addAll(doc.Tool.Flit.Metadata.Extras, "tool", "flit", "metadata", "requires-extra")
	addAll(doc.Groups, "dependency-groups")
	addAll(doc.Tool.PDM.Dev, "tool", "pdm", "dev-dependencies")
	add(namedGroup("dev"), doc.Tool.UV.Dev, "tool", "uv", "dev-dependencies")
	add(namedGroup("dev"), doc.Tool.Rye.Dev, "tool", "rye", "dev-dependencies")
	return groups
}

// addDynamic follows the lists that the build backend fills in.
func (doc *pyproject) addDynamic(f lockfile.File, at *lockfile.Positions, l *list) {
	dynamic := doc.Tool.Setuptools.Dynamic
	where := vuln.Location{File: f.Path, Line: at.Line("tool", "setuptools", "dynamic", "dependencies")}
	addFiles := func(g group, files any) {
		for _, file := range oneOrMany(files) {
			target, _ := file.(string)
			l.includes = append(l.includes, include{Location: where, target: target, dev: g.dev})
		}
	}
	addFiles(group{}, dynamic.Dependencies.File)
	filled := len(l.includes) > 0 || doc.Tool.Poetry != nil || slices.ContainsFunc([]string{"setup.py", "setup.cfg"}, func(name string) bool {
		_, err := f.Open(f.Beside(name))
		return err == nil
	})
	for _, name := range sortedKeys(dynamic.Extras) {
		addFiles(namedGroup(name), dynamic.Extras[name].File)
	}
	if doc.Project != nil && slices.Contains(doc.Project.Dynamic, "dependencies") && !filled {
		l.computed = append(l.computed, f.Unchecked(at.Line("project", "dynamic"), "", "the build backend computes the dependencies"+lockThem))
	}
}

const lockThem = ", and salve runs no project code; add a lockfile or a requirements file, or pass --python-env"

func (uv uvTables) applyTo(l *list, f lockfile.File, at *lockfile.Positions) {
	l.indexes = slices.Concat(l.indexes, privateIndexes(uv.IndexURL), privateIndexes(uv.ExtraURLs...), generalIndexes(uv.Index))
	for i, text := range uv.Constraints {
		if d, err := parseRequirement(f, at.Line("tool", "uv", "constraint-dependencies", i), text); err == nil {
			l.constraints = append(l.constraints, d)
		}
	}
	overrides := map[string]string{}
	for _, item := range uv.Overrides {
		text, _ := item.(string)
		if d, err := parseRequirement(f, 0, text); err == nil && d.Marker == "" {
			overrides[d.Name] = d.Specifier
		}
	}
	sources := map[string][]any{}
	for _, name := range sortedKeys(uv.Sources) {
		sources[ecosystem.PyPI.Normalize(name)] = oneOrMany(uv.Sources[name])
	}
	for i := range l.declarations {
		d := &l.declarations[i]
		if specifier, ok := overrides[d.Name]; ok {
			d.Specifier = specifier
		}
		for _, source := range sources[d.Name] {
			d.takeSource(f, source, uv.Index)
		}
	}
}

// takeSource applies the keys with which uv, Poetry and Pipenv say where a
// package comes from.
func (d *declaration) takeSource(f lockfile.File, source any, indexes []namedIndex) {
	if o := originIn(f, source); o.isSet() {
		d.origin = o
	}
	for _, index := range indexes {
		if index.Name != "" && (index.Name == field(source, "index") || index.Name == field(source, "source")) {
			// Not nil even for the public index, which then overrides the list's.
			d.indexes = append(append([]string{}, d.indexes...), privateIndexes(index.URL)...)
		}
	}
}

// originIn reads a table's git, url or path key, under any tool's spelling.
func originIn(f lockfile.File, source any) origin {
	table, _ := source.(map[string]any)
	if table["workspace"] == true {
		return origin{folder: path.Dir(f.Path)}
	}
	for _, key := range []string{"git", "hg", "svn", "bzr"} {
		if address := field(source, key); address != "" {
			return originOf("", key+"+"+address)
		}
	}
	for _, key := range []string{"url", "file", "path", "editable", "virtual", "directory"} {
		if target := field(source, key); target != "" {
			return originOf(path.Dir(f.Path), target)
		}
	}
	return origin{}
}

// generalIndexes returns the private indexes that may serve any package.
func generalIndexes(indexes []namedIndex) []string {
	var urls []string
	for _, index := range indexes {
		if !index.Explicit && index.Priority != "explicit" {
			urls = append(urls, index.URL)
		}
	}
	return privateIndexes(urls...)
}

// field returns a table's string value, or "".
func field(table any, key string) string { return lockfile.Value{Any: table}.Text(key) }

func oneOrMany(value any) []any { return lockfile.Value{Any: value}.Items() }

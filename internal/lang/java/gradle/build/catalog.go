package build

import (
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

// A catalog has its entries by accessor, such as "bundles.spring.web". A version is a
// *Dependency with no name, and a bundle the list of its aliases.
type catalog struct{ entries map[string]value }

// An accessor is a path into a catalog, which may not be complete yet.
type accessor struct {
	*catalog
	path string
}

var separators = strings.NewReplacer("-", ".", "_", ".")

func (l *loader) catalog(name string) *catalog {
	if l.catalogs[name] == nil {
		l.catalogs[name] = &catalog{entries: map[string]value{}}
	}
	return l.catalogs[name]
}

func (a accessor) to(name string) accessor {
	return accessor{a.catalog, strings.TrimPrefix(a.path+"."+separators.Replace(name), ".")}
}

// entry returns a Text, a fresh *Dependency, a list of those, or a *plugin.
func (a accessor) entry() value {
	switch entry := a.entries[a.path].(type) {
	case *Dependency:
		if entry.Name == "" {
			return entry.Version
		}
		return entry.copy()
	case []string:
		bundle := list{}
		for _, alias := range entry {
			d, _ := a.entries[separators.Replace(alias)].(*Dependency)
			if d == nil {
				return nil
			}
			bundle = append(bundle, d.copy())
		}
		return bundle
	default:
		return entry
	}
}

func (l *loader) readCatalog(c *catalog, file string) {
	text, ok := l.read(file)
	if !ok {
		return
	}
	var document lockfile.Value
	lines, err := lockfile.DecodeTOML(text, &document.Any)
	if err != nil {
		l.broken(file, err)
		return
	}
	at := func(keys ...string) Text {
		location := vuln.Location{File: file}
		path := make([]any, len(keys))
		for i, key := range keys {
			path[i] = key
		}
		location.Line = lines.Line(path...)
		return written(document.Text(keys...), location)
	}
	var version func(keys ...string) *Dependency
	version = func(keys ...string) *Dependency {
		v, d := document.At(keys...), &Dependency{}
		if ref := v.Text("ref"); ref != "" && keys[0] != "versions" {
			return version("versions", ref)
		}
		if v.Text() != "" {
			d.setVersion(at(keys...))
		}
		for _, kind := range []string{"require", "strictly", "prefer"} {
			if v.Text(kind) != "" {
				d.constrain(kind, at(append(keys[:len(keys):len(keys)], kind)...))
			}
		}
		d.Rejects = v.At("reject").Texts()
		return d
	}
	root := accessor{catalog: c}
	for _, alias := range document.At("versions").Keys() {
		c.entries[root.to("versions").to(alias).path] = version("versions", alias)
	}
	for _, alias := range document.At("libraries").Keys() {
		entry, d := document.At("libraries", alias), version("libraries", alias, "version")
		switch {
		case entry.Text() != "":
			d = parseCoordinates(at("libraries", alias))
		case entry.Text("module") != "":
			d.Name = entry.Text("module")
		default:
			d.Name = entry.Text("group") + ":" + entry.Text("name")
		}
		if d != nil && validName.MatchString(d.Name) {
			c.entries[root.to(alias).path] = d
		}
	}
	for _, alias := range document.At("bundles").Keys() {
		c.entries[root.to("bundles").to(alias).path] = document.At("bundles", alias).Texts()
	}
	for _, alias := range document.At("plugins").Keys() {
		p := &plugin{id: document.Text("plugins", alias, "id"), version: version("plugins", alias, "version").Version}
		if parts := at("plugins", alias).split(":"); len(parts) == 2 {
			p.id, p.version = parts[0].String(), parts[1]
		}
		c.entries[root.to("plugins").to(alias).path] = p
	}
}

var finders = map[string]string{"findLibrary": "", "findVersion": "versions", "findBundle": "bundles", "findPlugin": "plugins"}

func (s scope) callAccessor(a accessor, c call) value {
	if section, ok := finders[c.name]; ok && c.text(0) != "" {
		return a.to(section).to(c.text(0)).entry()
	}
	if len(c.args) == 1 && c.name == "named" && s.catalogs[c.text(0)] != nil {
		return accessor{catalog: s.catalogs[c.text(0)]}
	}
	v, _ := s.callOn(a.entry(), c)
	return v
}

// A catalogBuilder is a catalog that the settings declare. Pending is an entry that waits for its version.
type catalogBuilder struct {
	*catalog
	pending value
}

func (s scope) callCatalogBuilder(b catalogBuilder, c call) value {
	root := accessor{catalog: b.catalog}
	version, isText := c.last().(Text)
	if c.name == "versionRef" {
		version, isText = root.to("versions").to(c.text(0)).entry().(Text)
	}
	switch d, _ := b.pending.(*Dependency); {
	case c.name == "from":
		if file, ok := c.arg(0).(filePath); ok {
			s.readCatalog(b.catalog, string(file))
		}
	case b.pending != nil && isText && d != nil:
		d.setVersion(version)
	case b.pending != nil && isText:
		b.pending.(*plugin).version = version
	case c.name == "version" && b.pending == nil && isText:
		b.entries[root.to("versions").to(c.text(0)).path] = &Dependency{Version: version}
	case c.name == "library" && isText:
		if len(c.args) == 3 {
			version = Plain(c.text(1) + ":" + c.text(2))
		}
		if d := parseCoordinates(version); d != nil {
			b.entries[root.to(c.text(0)).path] = d
			return catalogBuilder{b.catalog, d}
		}
	case c.name == "plugin" && isText:
		p := &plugin{id: c.text(1)}
		b.entries[root.to("plugins").to(c.text(0)).path] = p
		return catalogBuilder{b.catalog, p}
	case c.name == "bundle":
		if aliases, ok := texts(c.args[min(1, len(c.args)):]); ok {
			b.entries[root.to("bundles").to(c.text(0)).path] = aliases
		}
	}
	return nil
}

package callgraph

import (
	"path"
	"strings"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/jar"
)

// meetLoader follows a dependency's call that loads a class by name. A library often picks one of several classes with the
// same simple name, as for each platform, and builds the package at run time. So in its archive the simple name is enough:
// that of a class which is loaded, or one that the loading class spells.
func (p *Program) meetLoader(m *Method, line int32) {
	archive := m.Definition.Archive
	if archive.bySimpleName == nil {
		archive.bySimpleName = map[string][]*Class{}
		for _, e := range archive.Classes {
			if simple := path.Ext(e.Name); !strings.Contains(simple, "$") {
				archive.bySimpleName[simple] = append(archive.bySimpleName[simple], p.Class(e.Name))
			}
		}
		for _, e := range archive.Classes {
			if c := p.Class(e.Name); c.IsLoaded() {
				p.nameNamesakes(c, archive)
			}
		}
	}
	for _, other := range m.Definition.Methods {
		for _, op := range other.Body {
			if op.Kind != code.String || strings.Contains(op.Text, " ") {
				continue
			}
			for _, word := range jar.Words(op.Text) {
				for _, c := range archive.bySimpleName[path.Ext("."+word)] {
					p.name(c, m.node, line)
				}
			}
		}
	}
}

// nameNamesakes names the classes that could be loaded in the place of one.
func (p *Program) nameNamesakes(c *Class, archive *Archive) {
	for _, other := range archive.bySimpleName[path.Ext(c.Name)] {
		if other != c {
			p.name(other, c.loaded, 0)
		}
	}
}

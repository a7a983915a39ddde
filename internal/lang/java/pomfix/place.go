package pomfix

import (
	"context"
	"regexp"
	"strings"

	"salve/internal/lang/java/maven"
	"salve/internal/lang/java/pomfiles"
	"salve/internal/skill/deps/edit"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// maxAliases bounds a chain of properties that each name the next.
const maxAliases = 20

// A place is where a version can be written. It returns the draft with that done.
type place func(version string) (draft, error)

var wholeProperty = regexp.MustCompile(`^\$\{([\w.-]+)\}$`)

// propertyIn returns the property that a version consists of, or "".
func propertyIn(written string) string {
	if match := wholeProperty.FindStringSubmatch(written); match != nil {
		return match[1]
	}
	return ""
}

// seesProperties reports whether d's version was expanded with the module's own properties.
// That of a BOM's entry or of a library's dependency was not.
func (s step) seesProperties(d *maven.Dependency) bool {
	if d.Import != nil {
		return false
	}
	model := s.graph.Model
	for _, list := range [][]maven.Dependency{model.Dependencies, model.Managed, model.Imports, model.Parents} {
		for _, entry := range list {
			if entry.Name() == d.Name() && entry.Written == d.Written && entry.WrittenAt == d.WrittenAt {
				return true
			}
		}
	}
	return false
}

// ownPlace returns where the project writes d's version: the last of its properties that
// the version goes through, or else the <version> itself.
func (s step) ownPlace(ctx context.Context, d *maven.Dependency) (place, bool) {
	at, name := d.WrittenAt, "version"
	properties := s.graph.Model.Properties
	if !s.seesProperties(d) {
		properties = s.propertiesOf(ctx, at.File)
	}
	for next, i := propertyIn(d.Written), 0; next != "" && i < maxAliases; i++ {
		property := properties[next]
		// What gives the project its own version must not move with a package.
		if next == "revision" || next == "project.version" {
			break
		} else if property.At.File != "" {
			at, name = property.At, next
		}
		next = propertyIn(property.Value)
	}
	return s.element(at, name, d.ID), at.File != ""
}

// propertiesOf returns those of another POM of the project, such as its own BOM, or none.
func (s step) propertiesOf(ctx context.Context, file string) map[string]maven.Property {
	if file != "" {
		if model, err := s.build().Module(ctx, file); err == nil {
			return model.Properties
		}
	}
	return nil
}

// inheritedProperty returns the property by which a published parent sets d's version, or "".
// The project overrides it by defining it again.
func (s step) inheritedProperty(d *maven.Dependency) string {
	name := propertyIn(d.Written)
	if _, defined := s.graph.Model.Properties[name]; !defined || !s.seesProperties(d) {
		return ""
	}
	return name
}

// topFile returns the highest POM of the project that the module inherits from, or the module's own.
func (s step) topFile() string {
	parent := pomfiles.PublishedParent(s.graph.Model)
	if parent == nil {
		return s.graph.File
	} else if file := s.build().FileOf(parent.Artifact); file != "" {
		return file
	}
	return parent.At.File
}

// edit returns the place that a change to one file makes.
func (s step) edit(file string, change func(doc *document, version string) (edit.Change, bool)) place {
	return func(version string) (draft, error) {
		data, err := s.read(file)
		if err != nil {
			return draft{}, err
		}
		if doc := parse(data); doc != nil {
			if c, ok := change(doc, escape(version)); ok {
				return s.with(file, doc.Apply(c)), nil
			}
		}
		return draft{}, manager.Block(manager.Unsupported, "salve cannot tell where to write the version of %s in %s; set it yourself", s.node.Name(), file)
	}
}

// element returns the place of an element's text. Of several on one line, it is the one
// beside the artifactId.
func (s step) element(at vuln.Location, name, artifactID string) place {
	return s.edit(at.File, func(doc *document, version string) (edit.Change, bool) {
		e := doc.at(at.Line, name, artifactID)
		if e == nil {
			return edit.Change{}, false
		}
		start, end := e.words[0], e.words[1]
		if old := doc.Text[start:end]; strings.HasPrefix(old, "[") && !strings.Contains(old, ",") {
			version = "[" + version + "]"
		}
		return edit.Change{Start: start, End: end, With: version}, start < end
	})
}

func (s step) newProperty(name string) place {
	return s.edit(s.topFile(), func(doc *document, version string) (edit.Change, bool) {
		return doc.add([]string{"properties"}, leaf(name, version))
	})
}

// newEntry returns the place of a new entry in dependencyManagement. That hides the whole of an
// inherited entry, so it repeats the scope and the exclusions.
func (s step) newEntry() place {
	return s.edit(s.topFile(), func(doc *document, version string) (edit.Change, bool) {
		n := s.node
		fields := [][]string{leaf("groupId", escape(n.Group)), leaf("artifactId", escape(n.ID)), leaf("version", version)}
		if n.Type != "jar" {
			fields = append(fields, leaf("type", escape(n.Type)))
		}
		fields = append(fields, leaf("classifier", escape(n.Classifier)))
		if n.Managed != nil {
			var exclusions [][]string
			for _, e := range n.Managed.Exclusions {
				exclusions = append(exclusions, doc.branch("exclusion", leaf("groupId", escape(e.Group)), leaf("artifactId", escape(e.ID))))
			}
			fields = append(fields, leaf("scope", escape(n.Managed.Scope)), doc.branch("exclusions", exclusions...))
		}
		return doc.add([]string{"dependencyManagement", "dependencies"}, doc.branch("dependency", fields...))
	})
}

package java

import (
	"cmp"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
)

// The limits on expanding one value.
const (
	maxSubstitutions = 200
	maxValueBytes    = 1000
)

// A model is a pom as Maven sees it, with its parents and one choice of profiles.
type model struct {
	pom        *pom
	properties map[string]string
	// declared and managed hold the winning entry for each key.
	declared, managed map[string]dependency
}

// A dependency is a <dependency>, with its properties expanded.
type dependency struct {
	name, version, scope string
	file                 string
	line                 int
}

// A section is a pom's own content or one of its profiles.
type section struct {
	*lockfile.Element
	file string
}

// sections returns what applies to lineage[0], strongest first. The profiles
// are those with the id, or with "" those that are active by default.
func sections(lineage []*pom, profileID string) []section {
	var found []section
	for _, p := range lineage {
		var chosen, defaults []section
		for _, profile := range slices.Backward(p.List("profiles")) {
			if idOf(profile) == profileID {
				chosen = append(chosen, section{profile, p.path})
			} else if profile.Text("activation", "activeByDefault") == "true" {
				defaults = append(defaults, section{profile, p.path})
			}
		}
		found = slices.Concat(found, chosen, defaults, []section{{p.Element, p.path}})
	}
	return found
}

func idOf(profile *lockfile.Element) string { return cmp.Or(profile.Text("id"), "default") }

// model builds lineage[0]'s model. imported holds the BOMs already taken in.
func (p *project) model(lineage []*pom, profileID string, imported map[*pom]bool) *model {
	m := &model{pom: lineage[0], properties: map[string]string{}, declared: map[string]dependency{}, managed: map[string]dependency{}}
	applying := sections(lineage, profileID)
	for _, s := range slices.Backward(applying) {
		for _, property := range s.List("properties") {
			m.properties[property.Name] = property.Text()
		}
	}
	var boms []dependency
	for _, s := range applying {
		for _, entry := range s.List("dependencies") {
			key, dep := m.dependency(s.file, entry)
			m.declared[key] = inherit(m.declared[key], dep)
		}
		for _, entry := range s.List("dependencyManagement", "dependencies") {
			if key, dep := m.dependency(s.file, entry); dep.scope == "import" {
				boms = append(boms, dep)
			} else {
				m.managed[key] = inherit(m.managed[key], dep)
			}
		}
	}
	for _, dep := range boms {
		bom := p.module(dep.name, dep.version)
		if bom == nil {
			m.managed[dep.name+":import"] = inherit(m.managed[dep.name+":import"], dep)
		} else if !imported[bom] {
			imported[bom] = true
			for key, entry := range p.model(p.lineage(bom), "", imported).managed {
				if _, taken := m.managed[key]; !taken {
					m.managed[key] = entry
				}
			}
		}
	}
	return m
}

// inherit fills in what strong, which may be zero, leaves to weak.
func inherit(strong, weak dependency) dependency {
	if strong.name == "" {
		return weak
	}
	strong.version, strong.scope = cmp.Or(strong.version, weak.version), cmp.Or(strong.scope, weak.scope)
	return strong
}

// dependency reads entry, and returns the key by which Maven tells it apart.
func (m *model) dependency(file string, entry *lockfile.Element) (key string, dep dependency) {
	field := func(name string) string { return m.expand(entry.Text(name)) }
	dep = dependency{field("groupId") + ":" + field("artifactId"), field("version"), field("scope"), file, entry.Line}
	return dep.name + ":" + cmp.Or(field("type"), "jar") + ":" + field("classifier"), dep
}

// expand replaces each ${property}. Where it cannot, "${" stays in the result.
func (m *model) expand(original string) string {
	value := original
	for range maxSubstitutions {
		before, rest, _ := strings.Cut(value, "${")
		name, after, found := strings.Cut(rest, "}")
		if !found {
			return value
		}
		replacement, known := m.property(name)
		if !known {
			return value
		}
		if len(value)+len(replacement) > maxValueBytes {
			break
		}
		value = before + replacement + after
	}
	return original
}

func (m *model) property(name string) (string, bool) {
	field := strings.TrimPrefix(strings.TrimPrefix(name, "project."), "pom.")
	value := m.pom.Text(strings.Split(field, ".")...)
	if field == "groupId" || field == "version" {
		value = m.pom.inherited(field)
	}
	// With its prefix, a field of the pom beats a property of that name.
	if property, ok := m.properties[name]; ok && (field == name || value == "") {
		return property, true
	}
	return value, value != ""
}

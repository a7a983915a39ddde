package maven

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// The limits on expanding one value.
const (
	maxSubstitutions = 200
	maxValueBytes    = 1000
)

// besidePOM matches the address of a folder that is given from the module's own.
var besidePOM = regexp.MustCompile(`^(?:file:/*)?\$\{(?:project\.|pom\.)?base(?:dir|Uri)\}(.*)`)

// An expander replaces the properties in one model. It does not read the environment,
// whose secrets a POM could otherwise put in an address or a report.
type expander struct {
	pom        *pom
	properties map[string]Property
	on         activation
	own        bool
}

func (r *Resolver) expander(p *pom, properties map[string]Property, req request) expander {
	return expander{p, properties, req.on, req.own || p.file != ""}
}

// text replaces each ${property}. Where it cannot, "${" stays in the result.
func (e expander) text(original string) string {
	value := original
	for range maxSubstitutions {
		before, rest, _ := strings.Cut(value, "${")
		name, after, found := strings.Cut(rest, "}")
		if !found {
			return value
		}
		replacement, known := e.property(name)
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

func (e expander) property(name string) (string, bool) {
	bare := strings.TrimPrefix(strings.TrimPrefix(name, "project."), "pom.")
	field := e.field(bare)
	if bare != name && field != "" {
		return field, true
	}
	if value, ok := e.on.user[name]; ok && e.own {
		return value, true
	}
	if property, ok := e.properties[name]; ok {
		return property.Value, true
	}
	if value := e.on.property(name); value != "" {
		return value, true
	}
	return field, field != ""
}

func (e expander) field(name string) string {
	of := e.pom.Artifact
	if rest, ok := strings.CutPrefix(name, "parent."); ok && e.pom.parent != nil {
		of, name = e.pom.parent.Artifact, rest
	}
	switch name {
	case "groupId":
		return of.Group
	case "artifactId":
		return of.ID
	case "version":
		return of.Version
	case "packaging":
		return of.Type
	}
	return ""
}

func (e expander) artifact(a Artifact) Artifact {
	return Artifact{e.text(a.Group), e.text(a.ID), e.text(a.Version), e.text(a.Classifier), e.text(a.Type)}
}

func (e expander) dependencies(written []Dependency) []Dependency {
	list := slices.Clone(written)
	for i := range list {
		d := &list[i]
		d.Artifact, d.Scope, d.Exclusions = e.artifact(d.Artifact), e.text(d.Scope), slices.Clone(d.Exclusions)
		for j, exclusion := range d.Exclusions {
			d.Exclusions[j] = Exclusion{e.text(exclusion.Group), e.text(exclusion.ID)}
		}
	}
	return list
}

func (e expander) repositories(written []Repository) []Repository {
	list := slices.Clone(written)
	for i := range list {
		list[i].URL = e.text(list[i].URL)
		if match := besidePOM.FindStringSubmatch(list[i].URL); match != nil && e.pom.file != "" {
			list[i].folder = path.Join(path.Dir(e.pom.file), match[1])
		}
	}
	return list
}

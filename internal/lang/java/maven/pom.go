package maven

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

const maxPOMBytes = 16 << 20

// A Dependency is a <dependency>. Its locations are zero where a repository's POM holds it.
type Dependency struct {
	// Artifact's Version may be a range.
	Artifact
	// Scope is empty only in a managed entry that sets none.
	Scope      string
	Optional   bool
	Exclusions []Exclusion
	At         vuln.Location
	// Written is the version before its properties were expanded, and WrittenAt its place.
	Written   string
	WrittenAt vuln.Location
	// Import is the model's own entry for the BOM that gave the version, or nil.
	Import *Dependency
}

// An Exclusion keeps a package out of all that a dependency brings. Either part may be "*".
type Exclusion struct{ Group, ID string }

// Matches reports whether the exclusion applies to an artifact.
func (e Exclusion) Matches(a Artifact) bool {
	return (e.Group == "*" || e.Group == a.Group) && (e.ID == "*" || e.ID == a.ID)
}

// A Property is a value as it is written, with its place if the project holds it.
type Property struct {
	Value string
	At    vuln.Location
}

// A Repository is one that a build or a POM names.
type Repository struct {
	ID, URL                 string
	NoReleases, NoSnapshots bool
	// folder is set for one that the project keeps in its own tree.
	folder string
}

// content is what both a POM and a profile can hold.
type content struct {
	properties            map[string]Property
	dependencies, managed []Dependency
	repositories          []Repository
	modules               []string
}

type profile struct {
	content
	id         string
	at         vuln.Location
	conditions *lockfile.Element
}

// A pom is one file as it is written. It is shared, and never changed.
type pom struct {
	content
	// Artifact's Type is the packaging. The group and the version may be the parent's.
	Artifact
	// file is empty for a POM from a repository.
	file       string
	parent     *Dependency
	parentPath string
	profiles   []profile
	relocation *Artifact
	// gradleMetadata is set when Gradle published a .module file beside it.
	gradleMetadata bool
}

// parsePOM reads decoded text. Its errors are [*lockfile.Error].
func parsePOM(text []byte, file string) (*pom, error) {
	if err := lockfile.CheckConflicts(text); err != nil {
		return nil, err
	}
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("?"))
	}
	// Maven takes XML 1.1, and published POMs have stray text after their end.
	text = bytes.Replace(text, []byte(`<?xml version="1.1"`), []byte(`<?xml version="1.0"`), 1)
	if end := bytes.LastIndex(text, []byte("</project>")); end >= 0 && file == "" {
		text = text[:end+len("</project>")]
	}
	root, err := lockfile.ParseXML(text, "project")
	if err != nil {
		return nil, err
	}
	p := &pom{content: readContent(root, file), Artifact: readArtifact(root), file: file}
	p.Type = cmp.Or(root.Text("packaging"), "jar")
	p.gradleMetadata = bytes.Contains(text, []byte("published-with-gradle-metadata"))
	if element := root.Find("parent"); element != nil {
		parent := readDependency(element, file)
		p.parent, p.parentPath = &parent, ".."
		p.Group, p.Version = cmp.Or(p.Group, parent.Group), cmp.Or(p.Version, parent.Version)
		if relative := element.Find("relativePath"); relative != nil {
			p.parentPath = strings.ReplaceAll(relative.Text(), `\`, "/")
		}
	}
	for _, element := range root.List("profiles") {
		p.profiles = append(p.profiles, readProfile(element, file))
	}
	if element := root.Find("distributionManagement", "relocation"); element != nil {
		p.relocation = new(readArtifact(element))
	}
	return p, nil
}

func locate(e *lockfile.Element, file string) vuln.Location {
	if e == nil || file == "" {
		return vuln.Location{}
	}
	return vuln.Location{File: file, Line: e.Line}
}

func readProfile(e *lockfile.Element, file string) profile {
	return profile{readContent(e, file), cmp.Or(e.Text("id"), "default"), locate(e, file), e.Find("activation")}
}

func readContent(e *lockfile.Element, file string) content {
	c := content{properties: map[string]Property{}}
	for _, property := range e.List("properties") {
		c.properties[property.Name] = Property{property.Text(), locate(property, file)}
	}
	for _, entry := range e.List("dependencies") {
		c.dependencies = append(c.dependencies, readDependency(entry, file))
	}
	for _, entry := range e.List("dependencyManagement", "dependencies") {
		c.managed = append(c.managed, readDependency(entry, file))
	}
	for _, r := range e.List("repositories") {
		c.repositories = append(c.repositories, Repository{
			ID: r.Text("id"), URL: r.Text("url"), NoReleases: r.Text("releases", "enabled") == "false", NoSnapshots: r.Text("snapshots", "enabled") == "false",
		})
	}
	for _, module := range slices.Concat(e.List("modules"), e.List("subprojects")) {
		c.modules = append(c.modules, strings.ReplaceAll(module.Text(), `\`, "/"))
	}
	return c
}

func readArtifact(e *lockfile.Element) Artifact {
	return Artifact{e.Text("groupId"), e.Text("artifactId"), e.Text("version"), e.Text("classifier"), e.Text("type")}
}

func readDependency(e *lockfile.Element, file string) Dependency {
	d := Dependency{
		Artifact: readArtifact(e), Scope: e.Text("scope"), Optional: strings.EqualFold(e.Text("optional"), "true"),
		At: locate(e, file), Written: e.Text("version"), WrittenAt: locate(e.Find("version"), file),
	}
	for _, exclusion := range e.List("exclusions") {
		d.Exclusions = append(d.Exclusions, Exclusion{exclusion.Text("groupId"), exclusion.Text("artifactId")})
	}
	return d
}

package java

import (
	"strconv"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

const (
	maxProfiles  = 200
	seeEffective = "`mvn help:effective-pom` shows it; write it here to have it checked"
)

// A pomReader gathers one pom's dependencies over all its profiles.
type pomReader struct {
	project
	graph     lockfile.Graph
	unchecked []vuln.Unchecked
	// hasExternal is set by a dependency from outside the project, and
	// shipsExternal by one that is not only for tests.
	hasExternal, shipsExternal bool
}

func (r *reactors) readPom(f lockfile.File) (lockfile.Result, error) {
	root, err := lockfile.ParseXML(f.Text, "project")
	if err != nil {
		return lockfile.Result{}, err
	}
	self := &pom{root, f.Path}
	reader := pomReader{project: project{file: f, reactors: r, poms: map[string]*pom{f.Path: self}}}
	lineage := reader.lineage(self)
	profiles := []string{""}
	for _, p := range lineage {
		for _, profile := range p.List("profiles") {
			if profile.Find("properties") != nil || profile.Find("dependencies") != nil || profile.Find("dependencyManagement") != nil {
				profiles = append(profiles, idOf(profile))
			}
		}
	}
	if len(profiles) > maxProfiles+1 {
		return lockfile.Result{}, lockfile.Errorf(root.Line, "more than %d profiles, which is the limit; split the build", maxProfiles)
	}
	for _, id := range profiles {
		reader.addModel(reader.model(lineage, id, map[*pom]bool{self: true}))
	}
	result := lockfile.Result{Packages: reader.graph.Packages(), Unchecked: reader.unchecked}
	if remote := lineage[len(lineage)-1].Find("parent"); reader.hasExternal || remote != nil && len(lineage) == 1 {
		unresolved := f.Fault(0, "", "a pom lists neither indirect dependencies nor those of a parent outside the project; "+
			"write an SBOM with `mvn org.cyclonedx:cyclonedx-maven-plugin:makeAggregateBom`, and pass it with --from")
		unresolved.Dev = remote == nil && !reader.shipsExternal
		result.Unchecked = append(result.Unchecked, unresolved)
	}
	return result, nil
}

func (r *pomReader) addModel(m *model) {
	for key, dep := range m.declared {
		dep = inherit(dep, m.managed[key])
		if r.add(m, dep) {
			r.hasExternal, r.shipsExternal = true, r.shipsExternal || dep.scope != "test"
		}
	}
	ownValues := map[string]bool{}
	for _, property := range m.pom.List("properties") {
		ownValues[property.Text()] = true
	}
	for key, dep := range m.managed {
		// A parent or a BOM reports its own entries, unless a property here sets the version.
		if _, used := m.declared[key]; !used && (dep.file == r.file.Path || ownValues[dep.version]) {
			r.add(m, dep)
		}
	}
}

// add records dep, and reports whether it comes from outside the project.
func (r *pomReader) add(m *model, dep dependency) bool {
	// Another version of one of the project's modules comes from a repository.
	if own := r.module(dep.name, dep.version); own != nil && m.expand(own.inherited("version")) == dep.version {
		return false
	}
	version, why := exactVersion(dep)
	if why != "" {
		if dep.file == r.file.Path { // an inherited entry is reported by its own pom
			fault := r.file.Fault(dep.line, dep.name, why)
			fault.Dev = dep.scope == "test"
			r.unchecked = append(r.unchecked, fault)
		}
		return true
	}
	pkg := vuln.Package{Ecosystem: Ecosystem, Name: dep.name, Version: version, File: dep.file, Line: dep.line, Dev: dep.scope == "test"}
	r.graph.Add(strings.Join([]string{dep.name, version, dep.scope, dep.file, strconv.Itoa(dep.line)}, " "), pkg)
	return true
}

// exactVersion returns the one version that dep stands for, or why there is none.
func exactVersion(dep dependency) (version, why string) {
	version = dep.version
	switch {
	case strings.HasPrefix(dep.name, ":") || strings.HasSuffix(dep.name, ":"):
		return "", "it lacks a groupId or an artifactId; add it"
	case strings.Contains(dep.name+version, "${"):
		return "", "it needs a property that the project does not define, or that expands without end; " + seeEffective
	case version == "":
		return "", "its version comes from a parent or BOM outside the project; " + seeEffective
	case version == "LATEST" || version == "RELEASE" || strings.ContainsAny(version, ",()"):
		return "", "its version is a range; `mvn versions:resolve-ranges` pins it"
	}
	return strings.Trim(version, "[] "), ""
}

// Package build works out what a Gradle build declares, without running it.
//
// It is a small interpreter over the trees of package script, with Gradle's objects for
// projects, configurations and dependencies. A value that it cannot work out is unknown.
// Both sides of an unknown condition are followed, and so is every block that it does not
// know. There it is unsure: an assignment makes a variable unknown, and an exclusion is
// ignored, so that doubt only ever adds packages. Whatever bears on dependencies and is
// unknown or unsure becomes a [Gap].
package build

import (
	"maps"
	"slices"

	"salve/internal/vuln"
)

// A Build is one settings script with its projects, or a lone build script.
type Build struct {
	Dir string
	// Projects starts with the root.
	Projects []*Project
	// Files are all that were read, and Unreadable those of them that are broken.
	Files, Unreadable []string
	// Logic has the folders of the builds that make this one's plugins.
	Logic []string
	// Repositories are the addresses that the scripts name.
	Repositories []string
	Gaps         []Gap
}

// A Gap is something that may change the dependencies, and was not worked out.
type Gap struct {
	vuln.Location
	// Project is the path of the one whose report would settle it. It is empty for a broken file.
	Project   string
	Name, Why string
	Dev       bool
	// Plugin is set if it is only that Name is a plugin whose effects are not known.
	Plugin bool
}

// A Project is the root or a subproject.
type Project struct {
	// Path is as in ":lib:core". Script is empty if it has none of its own.
	Path, Dir, Script string
	Configurations    map[string]*Configuration
	// Plugins has the version of each that is applied, which is empty if none is known.
	Plugins map[string]Text
	// Managed is nil without Spring's dependency management.
	Managed *Management
	// Presumed is set if the settings are not seen to include it.
	Presumed bool
	// Block is the first dependencies block at the top of Script, or nil.
	Block *Block

	name, scriptName string
	parent           *Project
	properties       map[string]value
	// every holds what `configurations.all` says.
	every         Configuration
	deferred      []func()
	junitPlatform bool
}

// A Block is the offsets of a pair of braces in a script's text.
type Block struct{ Start, End int }

// A Configuration is a named set of declarations.
type Configuration struct {
	Extends                   []string
	Dependencies, Constraints []*Dependency
	Forced                    []*Dependency
	Excludes                  []Exclusion
	Rules                     []Rule
	Intransitive              bool
}

// A Rule is an eachDependency block. It returns what takes a request's place, or nil.
type Rule func(name, version string) *Dependency

// An Exclusion has "*" for a part that matches anything.
type Exclusion struct{ Group, Module string }

// A Dependency is one declaration: of a dependency, a constraint or a forced version.
type Dependency struct {
	// Name is "group:artifact". For one of the build's own, it is empty and Project is the path.
	Name, Project string
	Version       Text
	// Strict is set for `strictly`, and Preferred if any other request outranks this one.
	Strict, Preferred bool
	Rejects           []string
	// Enforced goes with Platform. Forced makes the version win.
	Platform, Enforced, Forced bool
	Intransitive               bool
	// Classifier chooses another of the release's files, or is empty.
	Classifier string
	// Feature is the suffix of the capability that is asked for, such as "test-fixtures".
	Feature  string
	Excludes []Exclusion
	At       vuln.Location
	// Implied is set if a plugin adds it.
	Implied bool
}

// Management is what io.spring.dependency-management is told. In each list, the last wins.
type Management struct {
	BOMs, Versions []*Dependency
	// Properties are those given to the imports themselves.
	Properties map[string]Text
}

// Property returns the project's property of that name. It is defined but not known if
// a script gives it a value that was not worked out.
func (p *Project) Property(name string) (text Text, known, defined bool) {
	v, defined := p.property(name)
	text, known = v.(Text)
	return text, known, defined
}

// Properties returns the names of all that [Project.Property] has.
func (p *Project) Properties() (names []string) {
	for ; p != nil; p = p.parent {
		names = slices.AppendSeq(names, maps.Keys(p.properties))
	}
	return names
}

func (p *Project) property(name string) (value, bool) {
	for ; p != nil; p = p.parent {
		if v, ok := p.properties[name]; ok {
			return v, true
		}
	}
	return nil, false
}

// Project returns the one with that path, or nil.
func (b *Build) Project(path string) *Project {
	if i := slices.IndexFunc(b.Projects, func(p *Project) bool { return p.Path == path }); i >= 0 {
		return b.Projects[i]
	}
	return nil
}

func (p *Project) configuration(name string) *Configuration {
	if name == everyConfiguration {
		return &p.every
	}
	if p.Configurations[name] == nil {
		p.Configurations[name] = &Configuration{}
	}
	return p.Configurations[name]
}

func (p *Project) has(plugin string) bool {
	_, ok := p.Plugins[plugin]
	return ok
}

func (p *Project) management() *Management {
	if p.Managed == nil {
		p.Managed = &Management{Properties: map[string]Text{}}
	}
	return p.Managed
}

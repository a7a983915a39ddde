package maven

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/google/shlex"

	"salve/internal/inventory/lockfile"
)

// FileName is that of a module's POM.
const FileName = "pom.xml"

// Files is a checkout. Its paths are slash-separated and relative to the top.
type Files struct {
	// Open returns a file's decoded text.
	Open func(path string) ([]byte, error)
	// Exists is true for folders too.
	Exists func(path string) bool
	// POMs are all those that were found in it.
	POMs []string
	// NoResolve forbids choosing a version from a range.
	NoResolve bool
}

// A Project is one build: a POM and the modules that it lists, at any depth.
type Project struct {
	*Resolver
	// Modules are the paths of its POMs, the top one first, under any profile.
	Modules []string
	// Missing are the modules that are listed and cannot be opened.
	Missing []*Error

	// onlyUnder has the profiles that must be active for a module to be built.
	onlyUnder map[string][]string

	files Files
	poms  *memo[*pom]
	// own holds the checkout's POMs by name, those of this build first.
	own map[string][]ownPOM
}

type ownPOM struct {
	*pom
	version string
}

// Projects returns the builds of a checkout. Each of its POMs is in one. It contacts nothing.
func (c *Client) Projects(files Files) []*Project {
	all := &Project{files: files, poms: &memo[*pom]{}}
	listed := map[string]bool{}
	for _, file := range files.POMs {
		for _, module := range all.modulesOf(file) {
			listed[module.file] = true
		}
	}
	var projects []*Project
	taken := map[string]bool{}
	// The second pass is for modules that list each other.
	for _, onlyTops := range []bool{true, false} {
		for _, top := range files.POMs {
			if taken[top] || onlyTops && listed[top] {
				continue
			}
			p := &Project{files: files, poms: all.poms, Modules: []string{top}, onlyUnder: map[string][]string{}}
			p.listModules()
			for _, module := range p.Modules {
				taken[module] = true
			}
			projects = append(projects, p.with(c, p.config().With(userArguments())))
		}
	}
	return projects
}

// With returns the same build, run with more options.
func (p *Project) With(more Arguments) *Project { return p.with(p.client, p.args.With(more)) }

func (p *Project) with(c *Client, args Arguments) *Project {
	next := &Project{Modules: p.Modules, Missing: p.Missing, onlyUnder: p.onlyUnder, files: p.files, poms: p.poms, own: map[string][]ownPOM{}}
	next.Resolver = c.Resolver(p.ownSettings()...)
	next.project, next.args = next, args
	for _, file := range slices.Concat(p.Modules, p.files.POMs) {
		module, err := p.open(file)
		if err != nil {
			continue
		}
		// Outside the build, only a snapshot must come from the checkout. A release is the published one.
		if a := next.coordinates(module); slices.Contains(p.Modules, file) || a.isSnapshot() {
			next.own[a.Name()] = append(next.own[a.Name()], ownPOM{module, a.Version})
		}
	}
	return next
}

// Module returns the effective POM of one of the build's files.
func (p *Project) Module(ctx context.Context, file string) (*Model, error) {
	module, err := p.open(file)
	if err != nil {
		return nil, err
	}
	in, err := p.scope()
	if err != nil {
		return nil, err
	}
	return p.build(ctx, module, request{in: in, on: p.activation(module), own: true})
}

// Parents returns the checkout's POMs that the build's modules inherit from by relativePath.
func (p *Project) Parents() (files []string) {
	for _, file := range p.Modules {
		for at, _ := p.open(file); at != nil && at.parent != nil; {
			if at, _ = p.parent(at, at.parent.Artifact); at == nil || slices.Contains(files, at.file) {
				break
			}
			files = append(files, at.file)
		}
	}
	return files
}

func (p *Project) open(file string) (*pom, error) {
	return p.poms.get(context.Background(), file, func() (*pom, error) {
		text, err := p.files.Open(file)
		if err != nil {
			return nil, err
		}
		return parsePOM(text, file)
	})
}

// beside returns the POM at a path relative to another, which may name its folder.
func beside(file, relative string) string {
	if path.Ext(relative) == ".xml" || path.Ext(relative) == ".pom" {
		return path.Join(path.Dir(file), relative)
	}
	return path.Join(path.Dir(file), relative, FileName)
}

// A listing is a <module>, with the id of the profile that holds it, if any.
type listing struct {
	file     string
	profiles []string
}

func (p *Project) modulesOf(file string) (modules []listing) {
	module, err := p.open(file)
	if err != nil {
		return nil
	}
	for _, name := range module.modules {
		modules = append(modules, listing{file: beside(file, name)})
	}
	for _, profile := range module.profiles {
		for _, name := range profile.modules {
			modules = append(modules, listing{beside(file, name), []string{profile.id}})
		}
	}
	return modules
}

func (p *Project) listModules() {
	for i := 0; i < len(p.Modules); i++ {
		holder := p.Modules[i]
		for _, module := range p.modulesOf(holder) {
			if !p.files.Exists(module.file) {
				missing := &Error{Err: fmt.Errorf("its module %s is not in the project; check it out, or scan a folder that holds both", module.file)}
				missing.At.File = holder
				p.Missing = append(p.Missing, missing)
			} else if !slices.Contains(p.Modules, module.file) {
				p.Modules, p.onlyUnder[module.file] = append(p.Modules, module.file), slices.Concat(p.onlyUnder[holder], module.profiles)
			}
		}
	}
}

// ProfilesFor returns the profiles that bring a module into the build. Most need none.
func (p *Project) ProfilesFor(module string) []string { return p.onlyUnder[module] }

// config returns the options in the nearest .mvn/maven.config.
func (p *Project) config() Arguments {
	file, text := lockfile.File{Path: p.Modules[0], Open: p.files.Open}.Nearest(".mvn/maven.config")
	words, err := shlex.Split(string(text))
	if err != nil {
		words = strings.Fields(string(text))
	}
	args := ParseArguments(words)
	if args.Settings != "" {
		args.Settings = path.Join(path.Dir(path.Dir(file)), placeholder.ReplaceAllString(args.Settings, "."))
	}
	return args
}

// ownSettings returns the repositories and mirrors of a settings.xml that the project
// brings. They are the project's word, and not the user's.
func (p *Project) ownSettings() (named []Repository) {
	file := p.config().Settings
	if file == "" {
		return nil
	}
	text, _ := p.files.Open(file)
	root, _ := lockfile.ParseXML(text, "settings") // without it, what only they serve is reported as not found
	for _, m := range root.List("mirrors") {
		named = append(named, Repository{ID: m.Text("id"), URL: m.Text("url")})
	}
	for _, element := range root.List("profiles") {
		named = append(named, readContent(element, "").repositories...)
	}
	return named
}

// coordinates expands a module's own, as far as the checkout's files allow.
func (p *Project) coordinates(module *pom) Artifact {
	if !strings.Contains(module.String(), "${") {
		return module.Artifact
	}
	properties := map[string]Property{}
	for at, depth := module, 0; at != nil && depth < maxAncestors; depth++ {
		for name, property := range at.properties {
			if _, nearer := properties[name]; !nearer {
				properties[name] = property
			}
		}
		if at.parent == nil {
			break
		}
		at, _ = p.open(beside(at.file, at.parentPath))
	}
	return expander{module, properties, activation{user: p.args.Properties}, true}.artifact(module.Artifact)
}

// module returns the checkout's POM with these coordinates, or nil. The project may be nil.
func (p *Project) module(a Artifact) *pom {
	if p != nil {
		for _, own := range p.own[a.Name()] {
			if own.version == a.Version || own.Version == a.Version {
				return own.pom
			}
		}
	}
	return nil
}

// vendored returns a release's POM from the repositories that the checkout holds, or nil.
func (p *Project) vendored(a Artifact, folders []string) (*pom, error) {
	if p == nil || len(folders) == 0 || a.pom().check() != nil {
		return nil, nil
	}
	for _, folder := range folders {
		file := path.Join(folder, a.pom().path(a.Version))
		if text, err := p.files.Open(file); err == nil {
			found, err := parsePOM(text, "")
			if err != nil {
				return nil, fmt.Errorf("%s cannot be read: %w", file, err)
			}
			return found, nil
		}
	}
	return nil, nil
}

func (p *Project) versionsOf(a Artifact) (versions []string) {
	if p != nil {
		for _, own := range p.own[a.Name()] {
			versions = append(versions, own.version)
		}
	}
	return versions
}

// parent returns the POM at the child's relativePath if that is the parent, and else nil.
func (p *Project) parent(child *pom, a Artifact) (*pom, error) {
	if child.parentPath == "" {
		return nil, nil
	}
	file := beside(child.file, child.parentPath)
	found, err := p.open(file)
	if err != nil {
		if errors.Is(err, fs.ErrNotExist) || !p.files.Exists(file) {
			return nil, nil
		}
		return nil, fmt.Errorf("%s cannot be read: %w", file, err)
	}
	actual := p.coordinates(found)
	versions, _ := ParseRange(a.Version)
	if actual.Name() == a.Name() && (a.Version == "" || a.Version == actual.Version || child.parent.Version == found.Version || versions.Holds(actual.Version)) {
		return found, nil
	}
	return nil, nil
}

// existsBeside returns the test for a profile's <file>.
func (p *Project) existsBeside(module *pom) func(string) bool {
	return func(name string) bool {
		name = strings.NewReplacer("${basedir}", ".", "${project.basedir}", ".", `\`, "/").Replace(name)
		return !path.IsAbs(name) && p.files.Exists(path.Join(path.Dir(module.file), name))
	}
}

// FileOf returns the path of the checkout's POM with these coordinates, or "".
func (p *Project) FileOf(a Artifact) string {
	if own := p.module(a); own != nil {
		return own.file
	}
	for _, file := range p.Parents() {
		if parent, _ := p.open(file); p.coordinates(parent).String() == a.String() {
			return file
		}
	}
	return ""
}

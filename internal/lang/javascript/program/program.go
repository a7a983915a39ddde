// Package program lays a project and its locked dependencies out as modules, and
// resolves imports between them. A dependency's source is got when it is needed.
package program

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"salve/internal/download"
	"salve/internal/lang/javascript/ecosystem"
	"salve/internal/lang/javascript/npm"
	"salve/internal/vuln"
)

// Config describes a program.
type Config struct {
	// Root is the project's folder, and Files all that it holds outside node_modules.
	Root  string
	Files []string
	// Workspaces is read from those files.
	Workspaces *Workspaces
	// Dir is the folder of the lockfile, and Packages are what it lists.
	Dir      string
	Packages []vuln.Package
	// Elsewhere reports whether another subproject's lockfile answers a file's import.
	Elsewhere func(file, name string) bool
	// Fetch returns the folder of a release that is not installed.
	Fetch func(context.Context, vuln.Package) (string, error)
}

// A Program is for one goroutine's use.
type Program struct {
	Project *Package
	// All are the dependencies, and Direct those that the project asks for.
	All, Direct []*Package

	config Config
	ctx    context.Context
	stop   func()
	// fetching counts the downloads that run ahead.
	fetching sync.WaitGroup
	onDisk   installed
	// byName holds packages by each name that they are imported by, and needs by
	// what requires them.
	byName, needs map[string][]*Package
	// workspaces holds the folders of the project's own packages, by name.
	workspaces map[string]string
	manifests  map[File]Manifest
	aliases    map[string]aliases
	// bundled is set when code may also be built for a browser.
	bundled  bool
	unlocked bool
}

var bundlers = []string{"webpack", "vite", "rollup", "esbuild", "parcel", "parcel-bundler", "browserify", "metro", "next", "@rspack/core", "rolldown"}

// New returns a Program, which must be closed.
func New(ctx context.Context, config Config) *Program {
	p := &Program{
		Project: &Package{Root: config.Root, Files: config.Files}, config: config,
		byName: map[string][]*Package{}, needs: map[string][]*Package{},
		workspaces: config.Workspaces.folders, bundled: config.Workspaces.forBrowser, manifests: map[File]Manifest{}, aliases: map[string]aliases{},
	}
	p.ctx, p.stop = context.WithCancel(ctx)
	p.Project.opened.Do(func() {})
	dirs := []string{config.Dir}
	for _, locked := range config.Packages {
		pkg := p.add(locked)
		for _, parent := range locked.RequiredBy {
			p.needs[parent] = append(p.needs[parent], pkg)
			if strings.HasPrefix(parent, "./") && filepath.IsLocal(parent) {
				dirs = append(dirs, path.Dir(parent))
			}
		}
		if len(locked.Via) == 0 || slices.ContainsFunc(locked.RequiredBy, func(parent string) bool { return strings.HasPrefix(parent, "./") }) {
			p.Direct = append(p.Direct, pkg)
		}
		p.unlocked = p.unlocked || path.Base(locked.File) == manifestName
		p.bundled = p.bundled || slices.Contains(bundlers, locked.Name)
	}
	p.onDisk = findInstalled(config.Root, dirs)
	return p
}

func (p *Program) add(locked vuln.Package) *Package {
	pkg := &Package{Package: locked}
	p.All = append(p.All, pkg)
	for _, name := range append([]string{locked.Name}, locked.ImportAs...) {
		p.byName[name] = append(p.byName[name], pkg)
	}
	return pkg
}

// Close ends the downloads that nothing waits for.
func (p *Program) Close() {
	p.stop()
	p.fetching.Wait()
}

// Installed returns the folder of each installed package, by "name@version".
func (p *Program) Installed() map[string]string { return p.onDisk.folders }

// Open finds a package's source: in node_modules if that holds the very version,
// else in the registry. It reports whether there is any.
func (p *Program) Open(pkg *Package) bool {
	pkg.opened.Do(func() {
		if pkg.Root, pkg.Missing = p.locate(pkg); pkg.Missing == nil {
			pkg.Files, pkg.Missing = ListFiles(pkg.Root)
			pkg.Manifest = ReadManifest(filepath.Join(pkg.Root, manifestName))
			pkg.Commands = pkg.Manifest.commands()
		}
	})
	return pkg.Missing == nil
}

// Read returns the manifests that resolution rests on, and the folders of each installed
// package that was opened.
func (p *Program) Read() (places []string) {
	p.fetching.Wait()
	for file := range p.manifests {
		if !file.Package.Downloaded {
			places = append(places, file.Location())
		}
	}
	for _, pkg := range p.All {
		if pkg.Root != "" && pkg.Downloaded {
			places = append(places, pkg.Root) // it may be evicted
		} else if pkg.Root != "" {
			places = append(places, pkg.Root, filepath.Join(pkg.Root, manifestName))
			for _, file := range pkg.Files {
				places = append(places, File{pkg, path.Dir(file)}.Location())
			}
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

func (p *Program) locate(pkg *Package) (string, error) {
	versions := p.onDisk.versions[pkg.Name]
	switch folder := p.onDisk.folders[pkg.Label()]; {
	case folder != "":
		return folder, nil
	case pkg.Version == "" && len(versions) == 1:
		return p.onDisk.folders[pkg.Name+"@"+versions[0]], nil
	case pkg.Version == "":
		return "", errors.New("no lockfile gives its release")
	}
	pkg.Downloaded = true
	folder, err := p.config.Fetch(p.ctx, pkg.Package)
	if errors.Is(err, download.ErrOffline) {
		err = errors.New("it is not in the cache, and downloads are off")
	}
	if err != nil && len(versions) > 0 {
		err = fmt.Errorf("node_modules has %s instead, and %w", versions[0], err)
	}
	return folder, err
}

// Prefetch starts to open packages, and if deep is set all that they need.
func (p *Program) Prefetch(deep bool, packages ...*Package) {
	for _, pkg := range packages {
		if !deep {
			p.fetching.Go(func() { p.Open(pkg) })
			continue
		}
		var needs []*Package
		pkg.fetched.Do(func() {
			p.fetching.Go(func() { p.Open(pkg) })
			needs = p.needs[pkg.Name+"@"+pkg.Version]
		})
		for _, needed := range needs {
			// A native package has a build for each platform, of which one is used.
			if !platformBuild.MatchString(needed.Name) && (pkg.Dev || !needed.Dev) {
				p.Prefetch(true, needed)
			}
		}
	}
}

// Needs returns the packages that the lockfile installs for one.
func (p *Program) Needs(pkg *Package) []*Package {
	if pkg.IsProject() {
		return p.Direct
	}
	return p.needs[pkg.Name+"@"+pkg.Version]
}

// Named returns every version that is imported by a name.
func (p *Program) Named(name string) []*Package { return p.byName[name] }

// Locked reports whether a lockfile lists the packages, and so also those that they need.
func (p *Program) Locked() bool { return !p.unlocked }

// Meant returns the versions that a name may mean in a file: those that the
// lockfile installs for it, else any that an installer may have put in its reach.
func (p *Program) Meant(from File, name string) []*Package {
	all := p.byName[name]
	among := func(parent string) []*Package {
		return slices.DeleteFunc(slices.Clone(all), func(pkg *Package) bool { return !slices.Contains(pkg.RequiredBy, parent) })
	}
	if !from.Package.IsProject() {
		if own := among(from.Package.Name + "@" + from.Package.Version); len(own) > 0 {
			all = own
		}
		// Production installs no development package, so an optional import of one fails.
		return slices.DeleteFunc(slices.Clone(all), func(pkg *Package) bool { return pkg.Dev && !from.Package.Dev })
	}
	for dir := path.Dir(from.Path); ; dir = path.Dir(dir) {
		if own := among("./" + path.Join(dir, manifestName)); len(own) > 0 {
			return own
		}
		if dir == "." {
			return all
		}
	}
}

// unlisted returns a package that a file's manifest asks for and the lockfile
// gives no version of, such as one from git. It returns nil if there is none.
func (p *Program) unlisted(from File, name string) *Package {
	for dir := path.Dir(from.Path); ; dir = path.Dir(dir) {
		m := p.manifest(from.Package, dir)
		if m.Dependencies[name] != nil || from.Package.IsProject() && m.DevDependencies[name] != nil || !p.Locked() && len(p.onDisk.versions[name]) > 0 {
			return p.add(vuln.Package{Ecosystem: ecosystem.NPM, Name: name, Dev: from.Package.Dev, Indexes: []string{npm.NoRegistry}})
		}
		if dir == "." {
			return nil
		}
	}
}

const manifestName = "package.json"

// manifest returns the package.json in one of a package's folders.
func (p *Program) manifest(pkg *Package, dir string) Manifest {
	if pkg == p.Project {
		return p.config.Workspaces.manifests[path.Clean(dir)]
	}
	file := File{pkg, path.Join(dir, manifestName)}
	m, known := p.manifests[file]
	if !known && pkg.Has(file.Path) {
		m = ReadManifest(file.Location())
		p.manifests[file] = m
	}
	return m
}

// Leads reports whether a package is another, or needs it at any depth.
func (p *Program) Leads(from, to *Package) bool {
	seen := map[*Package]bool{from: true}
	for queue := []*Package{from}; len(queue) > 0 && !seen[to]; queue = queue[1:] {
		for _, needed := range p.Needs(queue[0]) {
			if !seen[needed] {
				seen[needed], queue = true, append(queue, needed)
			}
		}
	}
	return seen[to]
}

package program

import (
	"cmp"
	"context"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/sync/errgroup"

	"salve/internal/lang/golang/builds"
	"salve/internal/lang/golang/ecosystem"
	"salve/internal/lang/golang/gotool"
	"salve/internal/vuln"
)

// A Request says what to load.
type Request struct {
	Tool *gotool.Client
	Tree *Tree
	Unit Unit
	// Required are the unit's dependencies, by its go.mod files.
	Required []vuln.Package
	// Plan is how the project is built, and Build the one whose files are [Built].
	Plan  builds.Plan
	Build builds.Build
	// BuildOnly leaves out the files of other builds, and tests and tools.
	BuildOnly bool
	// ImportsOnly leaves out every file's pieces, and keeps no text.
	ImportsOnly bool
}

type loader struct {
	Request
	*Program
	settings gotool.Settings
	at       gotool.Place
	modules  map[[2]string]*Module
	// asked holds the patterns that were listed, and folders those of Own packages.
	asked, folders map[string]bool
	products       []builds.Product
}

// Load lists and parses a unit. A package that cannot be read has a Fault; an
// error means that the go command could list nothing.
func Load(ctx context.Context, r Request) (*Program, error) {
	settings, err := r.Tool.Settings()
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "salve-go-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	l := &loader{
		Request: r, settings: settings, modules: map[[2]string]*Module{}, asked: map[string]bool{}, folders: map[string]bool{},
		Program: &Program{Fset: token.NewFileSet(), Arch: r.Build.Arch, byPath: map[string]*Package{}, byModule: map[string][]*Package{}, byFile: map[*token.File]*File{}},
	}
	l.Fset.AddFile("", -1, longestPrefix)
	if l.at, err = r.Tree.place(r.Unit, scratch); err != nil {
		return nil, err
	}
	l.at.Target, l.products = r.Build.Target, l.locateProducts()
	var patterns []string
	for _, dir := range r.Unit.Modules {
		patterns = append(patterns, l.pattern(dir)+"/...")
	}
	if err := l.load(ctx, patterns); err != nil {
		return nil, err
	}
	if err := l.load(ctx, l.passedOver()); err != nil {
		return nil, err
	}
	if err := l.loadProducts(ctx); err != nil {
		return nil, err
	}
	// The go command follows only this platform's imports, and no test's.
	var tools []string
	if !r.BuildOnly {
		tools = r.Tree.tools(r.Unit)
	}
	for patterns = slices.Concat(l.unlisted(tools), l.unlisted(l.imports())); len(patterns) > 0; patterns = l.unlisted(l.imports()) {
		if err := l.load(ctx, patterns); err != nil {
			return nil, err
		}
	}
	for _, tool := range tools {
		if pkg := l.byPath[tool]; pkg != nil && !pkg.Root {
			pkg.Root, pkg.RootRole = true, Tooling
		}
	}
	l.Absent = l.absences()
	return l.Program, nil
}

func (l *loader) pattern(folder string) string {
	name, _ := relative(l.at.Dir, l.Tree.absolute(folder))
	if name == "." || strings.HasPrefix(name, "..") {
		return name
	}
	return "./" + name
}

// passedOver returns the unit's folders that "./..." leaves out, such as one that
// only another platform builds.
func (l *loader) passedOver() []string {
	var patterns []string
	for _, folder := range l.Tree.folders {
		if _, root := l.rootRole(folder); root && !l.folders[folder] {
			patterns = append(patterns, l.pattern(folder))
		}
	}
	return patterns
}

// rootRole says whether a folder of the project is analysed for its own sake, and as what.
func (l *loader) rootRole(folder string) (role Role, root bool) {
	module := l.Tree.moduleOf(folder)
	if !slices.Contains(l.Unit.Modules, module) {
		return role, false
	}
	if ships, _ := l.ships(folder); ships && !l.Tree.IsExcluded(folder) {
		return Built, true
	}
	if slices.Contains(l.Plan.Generators, folder) && folder != module {
		role = Tooling
	}
	for ; folder != module; folder = path.Dir(folder) {
		switch name := path.Base(folder); {
		case name == "testdata" || name == "vendor" || name == "node_modules" || l.Tree.IsExcluded(folder):
			return role, false
		case name[0] == '_' || name[0] == '.':
			role = Tooling
		}
	}
	return role, true
}

func (l *loader) imports() []string {
	var paths []string
	for _, pkg := range l.Packages {
		for _, file := range pkg.Files {
			for _, imported := range file.Imports {
				paths = append(paths, imported.Path)
			}
		}
	}
	return paths
}

// unlisted returns the import paths that are still to be listed. None is a
// pattern or a flag.
func (l *loader) unlisted(paths []string) []string {
	var wanted []string
	for _, name := range paths {
		if l.byPath[name] != nil || l.asked[name] {
			continue
		}
		l.asked[name] = true
		if module.CheckImportPath(name) == nil && !strings.Contains(name, "...") && !slices.Contains([]string{"all", "cmd", "std", "tool", "work"}, name) {
			wanted = append(wanted, name)
		}
	}
	return wanted
}

func (l *loader) load(ctx context.Context, patterns []string) error {
	listed, err := l.Tool.List(ctx, l.at, patterns)
	if err != nil {
		return err
	}
	var added []*Package
	externalTests := map[*Package][]string{}
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for _, entry := range listed {
		if l.byPath[entry.ImportPath] != nil {
			continue
		}
		pkg := l.describe(entry)
		l.byPath[pkg.Path], added = pkg, append(added, pkg)
		if pkg.withTests {
			externalTests[pkg] = entry.XTestGoFiles
		}
		if pkg.Fault == "" {
			readers.Go(func() error {
				if ctx.Err() == nil {
					l.readPackage(pkg, entry)
				}
				return ctx.Err()
			})
		}
	}
	if err := readers.Wait(); err != nil {
		return err
	}
	for _, pkg := range added {
		l.register(pkg)
		l.addPackage(pkg.Path+"_test", pkg.Folder, externalTests[pkg])
	}
	return nil
}

func (l *loader) register(pkg *Package) {
	for _, file := range pkg.Files {
		if file.base.IsValid() {
			l.byFile[l.Fset.File(file.base)] = file
		}
	}
	if l.Packages = append(l.Packages, pkg); pkg.Module != nil {
		l.byModule[pkg.Module.Name] = append(l.byModule[pkg.Module.Name], pkg)
	}
}

// describe says whose a package is, and whether it can be read.
func (l *loader) describe(entry gotool.Package) *Package {
	pkg := &Package{Path: entry.ImportPath, Name: entry.Name, Cgo: len(entry.CgoFiles) > 0, Embedded: entry.EmbedFiles}
	pkg.Assets = slices.Concat(entry.CFiles, entry.CXXFiles, entry.HFiles, entry.SFiles, entry.SysoFiles, entry.EmbedFiles, entry.IgnoredOtherFiles)
	folder, inside := l.Tree.relative(entry.Dir)
	switch {
	case entry.Dir == "" || entry.Module == nil && !entry.Standard:
		pkg.Module = l.provider(pkg.Path)
		pkg.Fault, pkg.Absent = "the go command did not find it", pkg.Module != nil
		if _, own := l.folderOf(pkg.Path); own {
			pkg.Module = &Module{}
		}
	case entry.Standard:
		pkg.Module = l.module(Module{Name: Stdlib, Version: ecosystem.Release(l.settings.Version), Dir: filepath.Join(l.settings.Root, "src")})
		pkg.Folder = pkg.Path
		// These are mostly generated tables for each platform, and import only one another.
		top, _, _ := strings.Cut(pkg.Path, "/")
		pkg.Partial = top == "runtime" || top == "syscall" || top == "internal"
	default:
		built := cmp.Or(entry.Module.Replace, entry.Module)
		vendored := inside && !entry.Module.Main && strings.HasPrefix(folder, path.Join(l.Unit.Dir, "vendor")+"/")
		pkg.Folder = cmp.Or(strings.TrimPrefix(strings.TrimPrefix(pkg.Path, entry.Module.Path), "/"), ".")
		m := Module{Name: built.Path, Version: strings.TrimPrefix(built.Version, "v"), Path: entry.Module.Path, Vendored: vendored}
		m.Dir = strings.TrimSuffix(entry.Dir, filepath.FromSlash("/"+pkg.Folder))
		if m.Version == "" {
			m.Name, pkg.Own, pkg.Folder = m.Path, true, folder
			l.folders[folder] = true
			if !inside {
				pkg.Own, pkg.Fault = false, errOutside.Error()
			} else {
				pkg.RootRole, pkg.Root = l.rootRole(folder)
				_, pkg.withTests = l.ships(folder)
			}
		}
		if inside && (!l.Tree.HasFolder(folder) || slices.ContainsFunc(l.Tree.Excluded, func(name string) bool { return path.Dir(name) == folder })) {
			l.Unlisted = append(l.Unlisted, folder)
			for _, name := range entry.EmbedFiles {
				l.Unlisted = append(l.Unlisted, path.Join(folder, name))
			}
		}
		pkg.Module = l.module(m)
	}
	pkg.LacksEmbedded = entry.Error != nil && strings.HasPrefix(entry.Error.Err, "pattern ")
	if entry.Error != nil && (entry.Dir == "" || pkg.Fault == "" && !harmless(entry.Error.Err)) {
		pkg.Fault = gotool.Brief(strings.ReplaceAll(entry.Error.Err, l.Tree.Root+string(filepath.Separator), ""))
	}
	return pkg
}

// harmless reports whether a listing's error leaves the code readable: another
// build has its files, or a file to embed has not been generated yet.
func harmless(message string) bool {
	return strings.HasPrefix(message, "build constraints exclude all Go files") || strings.HasPrefix(message, "pattern ")
}

func (l *loader) module(m Module) *Module {
	key := [2]string{m.Path, m.Dir}
	if l.modules[key] == nil {
		l.modules[key] = &m
	}
	return l.modules[key]
}

// provider returns the required module that would hold a package, or nil.
func (l *loader) provider(name string) *Module {
	var best *Module
	for _, required := range l.Required {
		for _, prefix := range append([]string{required.Name}, required.ImportAs...) {
			if strings.HasPrefix(name+"/", prefix+"/") && (best == nil || len(prefix) > len(best.Path)) {
				best = &Module{Name: required.Name, Version: required.Version, Path: prefix}
			}
		}
	}
	return best
}

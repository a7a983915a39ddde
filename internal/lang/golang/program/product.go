package program

import (
	"context"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"salve/internal/lang/golang/builds"
	"salve/internal/lang/golang/gotool"
	"salve/internal/source"
)

// locateProducts returns the plan's products that the unit builds, each by its
// files, its folder or a dependency's import path.
func (l *loader) locateProducts() (products []builds.Product) {
	for _, product := range l.Plan.Products {
		for _, tool := range l.Tree.tools(l.Unit) {
			if builds.BinaryName(tool) == product.Tool {
				product.Path = tool
			}
		}
		if folder, own := l.folderOf(strings.TrimSuffix(product.Path, "/...")); own {
			product.Path, product.Folder = "", folder
		}
		folder := product.Folder
		if len(product.Files) > 0 {
			folder = path.Dir(product.Files[0])
		}
		module := l.Tree.moduleOf(folder)
		if product.Path != "" && l.provider(product.Path) != nil || slices.Contains(l.Unit.Modules, module) && folder != "" || len(product.Files) > 0 && module == "" {
			products = append(products, product)
		}
	}
	return products
}

// folderOf returns the folder that an import path stands for, if it lies in one of the unit's modules.
func (l *loader) folderOf(importPath string) (folder string, own bool) {
	for _, module := range l.Unit.Modules {
		text, _ := l.Tree.read(module, "go.mod") // the go command reports a fault
		if rest, ok := strings.CutPrefix(importPath+"/", modfile.ModulePath(text)+"/"); ok && importPath != "" && l.provider(importPath) == nil {
			return path.Join(module, rest), true
		}
	}
	return "", false
}

// loadProducts makes roots of the dependencies' programs that production runs, and
// of the files that are compiled by name.
func (l *loader) loadProducts(ctx context.Context) error {
	for _, product := range l.products {
		if product.Path == "" {
			l.addFiles(product)
			continue
		}
		prefix, below := strings.CutSuffix(product.Path, "/...")
		patterns := l.unlisted([]string{prefix})
		if below && len(patterns) > 0 {
			patterns = []string{product.Path}
		}
		if err := l.load(ctx, patterns); err != nil {
			return err
		}
		for _, pkg := range l.Packages {
			if pkg.Path == product.Path || below && pkg.Name == "main" && strings.HasPrefix(pkg.Path+"/", prefix+"/") {
				pkg.Root, pkg.RootRole, pkg.StartedAt, pkg.Plugin = true, Built, product.At, product.Plugin
			}
		}
	}
	return nil
}

// addFiles makes a package of a product's files, unless this build has them all.
func (l *loader) addFiles(product builds.Product) {
	if !slices.ContainsFunc(product.Files, func(name string) bool { return !l.isBuiltRoot(name) }) {
		return
	}
	folder := path.Dir(product.Files[0])
	var names []string
	for _, name := range product.Files {
		if path.Dir(name) == folder && (product.Tests || !strings.HasSuffix(name, "_test.go")) {
			names = append(names, path.Base(name))
		}
	}
	l.addPackage(product.Files[0], folder, names)
}

// addPackage adds a program of the project's that the go command does not list.
func (l *loader) addPackage(name, folder string, files []string) {
	if l.byPath[name] != nil || len(files) == 0 {
		return
	}
	pkg := &Package{Path: name, Module: &Module{}, Own: true, Root: true, RootRole: Built, Folder: folder, withTests: true}
	l.readPackage(pkg, gotool.Package{Dir: l.Tree.absolute(folder), GoFiles: files})
	pkg.Cgo = slices.ContainsFunc(pkg.Files, func(file *File) bool { return file.Selection.Cgo })
	l.byPath[name] = pkg
	l.register(pkg)
}

func (l *loader) isBuiltRoot(name string) bool {
	return slices.ContainsFunc(l.Packages, func(pkg *Package) bool {
		return pkg.Own && pkg.Root && pkg.RootRole == Built && pkg.Folder == path.Dir(name) &&
			slices.ContainsFunc(pkg.Files, func(file *File) bool { return file.Role == Built && file.Name == path.Base(name) })
	})
}

// ships reports whether a command builds a folder for production, and whether with its tests.
func (l *loader) ships(folder string) (program, tests bool) {
	for _, product := range l.products {
		if product.Folder == folder {
			program, tests = true, tests || product.Tests
		}
	}
	return program, tests
}

// absences returns the plan's absent code that may be part of one of the unit's products.
func (l *loader) absences() (all []builds.Absence) {
	for _, absent := range l.Plan.Absent {
		role, root := l.rootRole(absent.Folder)
		imported := func(pkg *Package) bool { return pkg.Own && pkg.Folder == absent.Folder }
		above := func(module string) bool { return source.IsBelow(module, absent.Folder) }
		if root && role == Built || slices.ContainsFunc(l.Packages, imported) || l.Tree.moduleOf(absent.Folder) == "" && slices.ContainsFunc(l.Unit.Modules, above) {
			all = append(all, absent)
		}
	}
	return all
}

package golang

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/lang/golang/calls"
	"salve/internal/lang/golang/mention"
	"salve/internal/lang/golang/program"
	"salve/internal/vuln"
)

// A target is where a symbol lies in the program.
type target struct {
	// pkg is nil if no build imports the symbol's package.
	pkg *program.Package
	// whole is set when the symbol is the package, and so stands for all of it.
	whole bool
	decls []*mention.Decl
	// idle is set when the release has the package, as far as can be seen, and no
	// build imports it.
	idle bool
}

func (t target) exists() bool { return len(t.decls) > 0 || t.idle }

// locate finds a symbol: an import path, then at most a type and a name. As the
// path may hold dots too, the longest one that the module has counts.
func (a *analysis) locate(of vuln.Package, symbol string) target {
	key := [2]string{of.Name, symbol}
	if _, known := a.targets[key]; !known {
		a.targets[key] = a.find(of, symbol)
	}
	return a.targets[key]
}

func (a *analysis) find(of vuln.Package, symbol string) target {
	packages := a.packagesOf(of.Name)
	module := &program.Module{Name: of.Name, Dir: filepath.Join(a.settings.Root, "src")}
	if len(packages) > 0 {
		module = packages[0].Module
	}
	// A fork's advisories use its own path, and the project the original's.
	if rest, ok := strings.CutPrefix(symbol, module.Name); ok && module.Path != "" {
		symbol = module.Path + rest
	}
	var found target
	for end, parts := len(symbol), 0; end > strings.LastIndex(symbol, "/") && end > 0 && parts <= 2; end, parts = strings.LastIndex(symbol[:end], "."), parts+1 {
		pkg := a.program.Package(symbol[:end])
		switch {
		case pkg == nil || pkg.Module == nil || pkg.Module.Name != of.Name || a.bound.Phase(a.bound.Import(pkg)) == mention.Dead:
			found.idle = found.idle || holds(module, symbol[:end])
		case end == len(symbol) || pkg.Fault != "":
			return target{pkg: pkg, whole: true, decls: append([]*mention.Decl{a.bound.Import(pkg)}, a.bound.Decls(pkg)...)}
		default:
			return target{pkg: pkg, decls: a.bound.Named(pkg, symbol[end+1:])}
		}
	}
	return found
}

// holds reports whether a module may have a package that was not loaded.
func holds(module *program.Module, path string) bool {
	folder, ok := strings.CutPrefix(path+"/", module.Path+"/")
	if module.Name == program.Stdlib {
		folder, ok = path, true
	}
	if !ok || module.Vendored {
		return ok
	}
	entries, _ := os.ReadDir(filepath.Join(module.Dir, filepath.FromSlash(folder))) // none if it is missing
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return strings.HasSuffix(entry.Name(), ".go") })
}

// A route is a path in this platform's build.
type route struct {
	calls.Path
	// ends are the functions whose running is a use of the target.
	ends []string
	// imported is set when a whole package is imported, and no call of it is seen.
	imported bool
}

// routeTo returns the best path to a target, if there is one.
func (a *analysis) routeTo(t target) (best route, found bool) {
	try := func(end *mention.Decl, of *mention.Decl) {
		path, ok := a.graph.Path(end.Symbol())
		if !ok {
			return
		}
		if len(path.Steps) == 0 { // the project itself names the value
			path.Steps = a.bound.Trail(of).Steps
		}
		if path.Doubt == "" {
			best.ends = append(best.ends, end.Symbol())
		}
		if !found || path.Cost < best.Cost {
			best.Path, found = path, true
		}
	}
	for _, d := range t.decls {
		switch {
		case d.File == nil || d.File.Role != program.Built || t.whole && d.Kind != mention.Function:
		case d.Kind == mention.Value || d.Kind == mention.Type:
			for _, user := range a.bound.Users(d) {
				try(user, d)
			}
		default:
			try(d, d)
		}
	}
	if (!found || best.Doubt != "") && t.whole && a.bound.Loads(t.pkg) {
		return route{Path: calls.Path{Steps: a.bound.Trail(t.decls[0]).Steps}, ends: []string{t.pkg.Path}, imported: true}, true
	}
	return best, found
}

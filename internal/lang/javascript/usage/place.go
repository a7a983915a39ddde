package usage

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lang/javascript/checkout"
	"salve/internal/lang/javascript/flow"
	"salve/internal/lang/javascript/framework"
	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
)

// A Place is a set of the places where code runs.
type Place uint8

// The places. Code that may run in either, as nothing says where, has all three bits.
const (
	Server Place = 1 << iota
	Browser
	Unplaced
	// Nowhere is for what only a package's build for Node.js loads, where only pages use that package.
	Nowhere
)

type places struct {
	files    map[string]Place
	packages map[*program.Package]Place
	// tools holds the packages that only an operator's tools load.
	tools map[*program.Package]bool
	// loaded marks the dependencies' files that have a place, and unbundled those that run [Nowhere].
	loaded, unbundled map[program.File]bool
}

// PlaceOf returns where a package that production loads may run.
func (a *Analysis) PlaceOf(pkg *program.Package) Place { return a.places.packages[pkg] }

func (a *Analysis) isTool(pkg *program.Package) bool { return a.places.tools[pkg] }

var toolSettings = regexp.MustCompile(`\.config\.[cm]?[jt]s$`)

// isSettings reports whether a file holds a framework's or a tool's settings: it is named so, it lies beside a manifest, and it has no route.
func (a *Analysis) isSettings(file program.File) bool {
	importers, _ := a.solver.Importers(file)
	m := a.project.modules[file]
	return flow.IsFrameworkSettings(file.Path) || toolSettings.MatchString(file.Path) && len(importers) == 0 && m != nil && !strings.HasPrefix(path.Base(file.Path), "sentry.") &&
		slices.Contains(a.program.Declaring(file.Path, ""), path.Dir(file.Path)) && !slices.ContainsFunc(a.project.entries, func(e *entry) bool { return e.at.module() == m })
}

// startsOnlyTools reports whether each development package that production starts is an operator's tool.
func (a *Analysis) startsOnlyTools() bool {
	return !slices.ContainsFunc(a.solver.Started(), func(file program.File) bool { return file.Package.Dev && !a.isOperators(file.Package) })
}

// serverOnly matches the files that a rendering framework keeps out of the browser, and those that are no part of the application.
var serverOnly = regexp.MustCompile(`(^|/)(api|server|scripts?|tools|prisma|db|migrations)/|(^|/)(route|middleware|instrumentation|\+server)\.\w+$|\.(server|config)\.\w+$`)

// nodeOnly are the modules that no bundle has a stand-in for.
var nodeOnly = words("node:fs node:child_process node:net node:cluster node:worker_threads node:http2 node:dgram")

// findPlaces tells the server's code from the browser's, by what starts each file and what that imports.
func (a *Analysis) findPlaces() {
	a.places = places{map[string]Place{}, map[*program.Package]Place{}, map[*program.Package]bool{}, map[program.File]bool{}, map[program.File]bool{}}
	a.project.noteSigns()
	roots := map[Place][]program.File{}
	var tools []program.File
	for _, file := range a.solver.Running(a.program.Project) {
		if a.isSettings(file) {
			tools = append(tools, file)
			continue
		}
		for _, place := range []Place{Server, Browser} {
			if a.startsIn(file)&place != 0 {
				roots[place] = append(roots[place], file)
			}
		}
	}
	a.isProgram = !a.isService && len(roots[Browser]) == 0
	a.spread(roots[Server], Server)
	a.spread(roots[Browser], Browser)
	// A file that nothing is seen to import is in the browser if all the roots around it are, and else may be anywhere.
	var stray [Server | Browser | Unplaced + 1][]program.File
	for _, file := range a.solver.Running(a.program.Project) {
		if a.places.files[file.Path] != 0 || !summary.IsScript(file.Path) || slices.Contains(tools, file) {
			continue
		}
		place := placeAround(file.Path, roots)
		if m := a.project.modules[file]; m != nil && m.usesPage() && !m.JSX {
			place = Browser
		} else if _, referrals := a.solver.Importers(file); len(referrals) > 0 && a.isService && a.project.importsUnseen && m != nil && m.JSX {
			place = Server | Browser | Unplaced
		}
		stray[place] = append(stray[place], file)
	}
	for place, files := range stray {
		a.spread(files, Place(place))
	}
	for _, started := range a.solver.Started() {
		if a.isOperators(started.Package) {
			tools = append(tools, started)
		} else {
			a.spread([]program.File{started}, Server)
		}
	}
	for file := range a.solver.LoadedBy(tools, flow.Named) {
		a.places.tools[file.Package] = a.places.packages[file.Package] == 0 && !file.Package.IsProject()
	}
	a.findUnbundled(tools)
	for _, pkg := range a.solver.Sources() {
		if a.places.packages[pkg] == Nowhere {
			continue
		} else if a.places.tools[pkg] {
			a.places.packages[pkg] = Server
		} else if a.places.packages[pkg] == 0 {
			a.places.packages[pkg] = Server | Browser | Unplaced
		}
	}
}

// findUnbundled finds the files that only the Node.js builds of a page's packages load, and the packages that have no others.
func (a *Analysis) findUnbundled(tools []program.File) {
	pages, others := []program.File(nil), slices.Concat(tools, a.solver.Started())
	for _, file := range a.solver.Running(a.program.Project) {
		if a.places.files[file.Path] == Browser {
			pages = append(pages, file)
		} else {
			others = append(others, file)
		}
	}
	// A string in what is bundled may name more.
	used := a.solver.LoadedBy(slices.AppendSeq(others, maps.Keys(a.solver.MayLoadInBundle(pages))), flow.Named)
	for file := range a.solver.LoadedBy(pages, flow.Named) {
		a.places.unbundled[file] = !used[file] && !a.places.loaded[file] && !file.Package.IsProject()
	}
	for _, pkg := range a.solver.Sources() {
		if !slices.ContainsFunc(a.solver.Running(pkg), func(file program.File) bool { return !a.places.unbundled[file] }) {
			a.places.packages[pkg] = Nowhere
		}
	}
}

func (a *Analysis) spread(roots []program.File, place Place) {
	closure := flow.OnServer
	if place == Browser {
		closure = flow.InBundle
	}
	for file := range a.solver.LoadedBy(roots, closure) {
		if a.places.packages[file.Package] |= place; file.Package.IsProject() {
			a.places.files[file.Path] |= place
		} else {
			a.places.loaded[file] = true
		}
	}
}

// isOperators reports whether a program that production may start takes input only from an operator.
// A development package's does, unless the deployed project runs it. A tool may be told to be a server, as in "pm2 serve".
func (a *Analysis) isOperators(pkg *program.Package) bool {
	isTool := framework.Lists(func(m *framework.Model) []string { return m.Tools }, pkg.Name)
	for _, command := range a.commands {
		starts := slices.ContainsFunc(command.Args, func(arg string) bool {
			return pkg.Commands[path.Base(arg)] != "" || strings.Contains(arg, "node_modules/"+pkg.Name+"/")
		})
		serves := slices.ContainsFunc(command.Args, func(arg string) bool { return arg == "serve" || arg == "--web" || arg == "studio" })
		if starts && checkout.StageOf(command) == deploy.Run && (serves || !isTool) {
			return false
		}
	}
	return isTool || pkg.Dev && !a.isProgram
}

func placeAround(file string, roots map[Place][]program.File) Place {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		var found Place
		for place, files := range roots {
			if slices.ContainsFunc(files, func(root program.File) bool { return dir == "." || strings.HasPrefix(root.Path, dir+"/") }) {
				found |= place
			}
		}
		switch {
		case found == Browser && !strings.Contains(strings.ToLower(file), "server"):
			return found
		case found != 0 || dir == ".":
			return Server | Browser | Unplaced
		}
	}
}

// startsIn returns where a file itself shows that it runs.
func (a *Analysis) startsIn(file program.File) (place Place) {
	if ext := path.Ext(file.Path); summary.IsPage(file.Path) || ext == ".vue" || ext == ".svelte" {
		place = Browser
	}
	if at := slices.IndexFunc(a.roots.Code, func(code checkout.Code) bool { return code.Path == file.Path }); at >= 0 && len(a.roots.Code[at].StartedFrom) > 0 && !summary.IsPage(file.Path) {
		if a.isRunByNode(file.Path) {
			place |= Server
		}
	}
	m := a.project.modules[file]
	if m == nil {
		return place
	}
	if m.function(0).Directive == "use client" || m.JSX && !a.isService {
		place |= Browser
	}
	for _, model := range framework.Models() {
		if len(model.Packages) == 0 || !model.Renders && len(model.Pages) == 0 {
			continue
		}
		for _, pkg := range m.declared(model) {
			if _, isPage := m.fitsIn(pkg.dir, model.Pages); isPage {
				place |= Browser
			} else if model.Renders {
				if place |= Server; m.JSX || m.isUnimported() && !serverOnly.MatchString(file.Path) && m.function(0).Directive == "" {
					place |= Browser
				}
			}
		}
	}
	if len(a.program.Declaring(file.Path, "electron")) > 0 || a.program.IsPublished(file) && slices.Contains(a.program.Entries(), file) && !a.isService {
		place |= Server | Browser
	}
	return place | m.signs
}

// isRunByNode reports whether a command that is no bundler's names a file.
func (a *Analysis) isRunByNode(file string) bool {
	return slices.ContainsFunc(a.roots.Texts, func(text checkout.Text) bool {
		return text.Kind == checkout.Commands && !text.Bundles && !text.Handles && text.Role == checkout.Production &&
			slices.ContainsFunc(text.Tokens, func(token checkout.Token) bool {
				return strings.HasSuffix("/"+program.ModuleName("", file), "/"+program.ModuleName("", path.Clean(token.Value)))
			})
	})
}

// noteSigns marks the project's modules whose own code shows where it runs.
func (u *unit) noteSigns() {
	for _, e := range u.entries {
		if e.Kind != publicAPI {
			e.at.module().signs |= Server
		}
	}
	mounts := func(m *framework.Model) []string { return m.Mounts }
	for _, root := range u.imports {
		switch name := root.origin.name; {
		case root.typesOnly:
		case nodeOnly[name]:
			root.at.module().signs |= Server
		case root.entry == "server" || strings.HasSuffix(root.entry, "server-renderer"):
			root.at.module().signs |= Server
		case framework.Lists(mounts, name), slices.ContainsFunc(root.order, func(v *value) bool { return framework.Lists(mounts, v.describe()) }):
			root.at.module().signs |= Browser
		}
	}
}

// usesPage reports whether a module names a page's globals.
func (m *module) usesPage() bool {
	return slices.ContainsFunc(m.Functions, func(f summary.Function) bool {
		return slices.ContainsFunc(f.Ops, func(op summary.Op) bool {
			return op.Kind == summary.Global && (op.Name.Prefix == "document" || op.Name.Prefix == "window")
		})
	})
}

package program

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/javascript/summary"
	"salve/internal/lists"
)

var (
	builtIns = strings.Fields(`assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns
		domain events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream
		string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib`)
	platformBuild   = regexp.MustCompile(`(android|darwin|freebsd|linux|netbsd|openbsd|sunos|aix|win32|windows)-(x64|ia32|arm|ppc|s390|riscv|mips|loong|32|64|universal)`)
	triedExtensions = append([]string{".json", ".node"}, summary.Extensions...)
	// compiledFrom holds the sources that TypeScript lets an import call by their output's name.
	compiledFrom = map[string][]string{".js": {".ts", ".tsx"}, ".jsx": {".tsx"}, ".mjs": {".mts"}, ".cjs": {".cts"}}
)

// A Resolution is all that an import may load.
type Resolution struct {
	Files []File
	// Packages are the dependencies that the import names. Those that are Missing
	// have no files here.
	Packages []*Package
	// Entry is the path after a package's name.
	Entry string
	// External is set for a module that is not the program's, such as Node's own.
	External bool
	// Undeclared is set when the import names a package that nothing provides.
	Undeclared bool
}

// SplitName splits "@scope/name/lib/a" into a package's name and the path in it.
func SplitName(specifier string) (name, entry string) {
	name, entry, nested := strings.Cut(specifier, "/")
	if nested && strings.HasPrefix(specifier, "@") {
		inScope, rest, _ := strings.Cut(entry, "/")
		return specifier[:len(name)+1+len(inScope)], rest
	}
	return name, entry
}

// IsBuiltIn reports whether a name, without "node:", is that of one of Node's own modules.
func IsBuiltIn(name string) bool { return slices.Contains(builtIns, name) }

// IsRelative reports whether a specifier is a path from the importing file.
func IsRelative(specifier string) bool {
	return specifier == "." || specifier == ".." || strings.HasPrefix(specifier, "./") || strings.HasPrefix(specifier, "../")
}

// Resolve finds what a file's import may load, by Node's rules and by bundlers'.
// esm is set for an import statement or expression.
func (p *Program) Resolve(from File, specifier string, esm bool) Resolution {
	return resolver{Program: p, conditions: p.conditions(from, esm)}.resolve(from, specifier)
}

// ForNodeOnly returns those of an import's files that a bundle for a browser has another file in the place of.
func (p *Program) ForNodeOnly(from File, specifier string, found Resolution) []File {
	if !p.bundled || len(found.Files) == 0 || found.Files[0].Package.IsProject() || len(found.Files) == 1 && from.Package.Manifest.Browser == nil {
		return nil
	}
	bundled := resolver{Program: p, conditions: []string{"default", "browser", "!node"}, forBrowser: true}.resolve(from, specifier)
	return lists.Without(found.Files, bundled.Files)
}

func (r resolver) resolve(from File, specifier string) Resolution {
	specifier = specifier[strings.LastIndexByte(specifier, '!')+1:] // past a bundler's loaders
	specifier, _, _ = strings.Cut(strings.TrimPrefix(specifier, "npm:"), "?")
	r.Resolution, r.tried = &Resolution{}, map[string]bool{}
	r.specifier(from, specifier)
	return *r.Resolution
}

type resolver struct {
	*Program
	conditions []string
	*Resolution
	// tried keeps maps and aliases that lead to each other from going round.
	tried map[string]bool
	// forBrowser leaves out what a package's "browser" field replaces.
	forBrowser bool
}

func (r resolver) specifier(from File, specifier string) {
	if r.tried[specifier] || len(r.tried) > maxTargets {
		return
	}
	r.tried[specifier] = true
	_, installed, throughModules := strings.Cut("/"+specifier, "/"+modulesDir+"/")
	switch {
	case IsRelative(specifier):
		target := path.Join(path.Dir(from.Path), specifier)
		if beside, outside := strings.CutPrefix(target, "../"); outside && !from.Package.IsProject() && !throughModules {
			r.specifier(from, path.Join(path.Dir(from.Package.Name), beside))
		} else if !r.path(from.Package, target) && throughModules {
			r.specifier(from, installed)
		}
	case throughModules:
		r.specifier(from, installed)
	case strings.HasPrefix(specifier, "/"):
		r.External = !from.Package.IsProject() || !r.path(from.Package, path.Join(r.config.Dir, specifier))
	case strings.HasPrefix(specifier, "#"):
		dir := r.scope(from)
		for _, target := range mapped(r.manifest(from.Package, dir).Imports, specifier, r.conditions) {
			r.specifier(File{from.Package, path.Join(dir, manifestName)}, target)
		}
	case strings.Contains(specifier, ":"):
		r.External = true
	default:
		r.bare(from, specifier)
	}
}

// scope returns the folder of the package.json that governs a file.
func (p *Program) scope(file File) string {
	dir := path.Dir(file.Path)
	for dir != "." && p.manifest(file.Package, dir).Name == "" && p.manifest(file.Package, dir).Imports == nil {
		dir = path.Dir(dir)
	}
	return dir
}

func (r resolver) bare(from File, specifier string) {
	name, entry := SplitName(specifier)
	if from.Package.IsProject() {
		for _, target := range r.aliased(from.Path, specifier) {
			r.specifier(File{from.Package, manifestName}, "./"+target)
		}
	} else if r.bundled && r.replaced(from.Package, specifier) && r.forBrowser {
		return
	}
	packages := r.Meant(from, name)
	if slices.Contains(builtIns, name) && specifier != name+"/" {
		// A bundler gives the package of that name in its place.
		if r.External = true; !r.bundled {
			return
		}
	}
	dir, isWorkspace := r.workspaces[name]
	switch {
	case from.Package.Name == name && from.Package.Manifest.Exports != nil:
		r.enter(from.Package, ".", entry)
	case from.Package.IsProject() && r.config.Elsewhere(from.Path, name):
		r.External = true
		return
	case isWorkspace && (from.Package.IsProject() || len(packages) == 0):
		r.enter(r.Project, dir, entry)
	case len(r.byName[name]) == 0 && len(r.Files) == 0 && !r.External:
		if pkg := r.unlisted(from, name); pkg != nil {
			packages = append(packages, pkg)
		}
		r.Undeclared = len(packages) == 0 && packageName.MatchString(name)
	}
	for _, pkg := range packages {
		r.Packages, r.Entry = append(r.Packages, pkg), entry
		if r.Prefetch(true, pkg); r.Open(pkg) {
			r.enter(pkg, ".", entry)
		}
	}
}

var packageName = regexp.MustCompile(`^(@[\w.-]+/)?\w[\w.-]*$`)

// enter resolves a path in the package whose manifest is in dir.
func (r resolver) enter(pkg *Package, dir, entry string) {
	found := false
	for _, target := range mapped(r.manifest(pkg, dir).Exports, path.Join(".", entry), r.conditions) {
		found = r.path(pkg, path.Join(dir, target)) || found
	}
	// Older tools know nothing of exports.
	if !found {
		r.path(pkg, path.Join(dir, entry))
	}
}

// path adds the files that a path means, and reports whether there are any.
func (r resolver) path(pkg *Package, target string) bool {
	found := r.file(pkg, target)
	if found && pkg.Has(target) {
		return true
	}
	m := r.manifest(pkg, target)
	mains := []string{m.Main}
	if browser, _ := m.Browser.(string); r.forBrowser && browser != "" {
		mains = []string{browser, m.Module}
	} else if r.bundled {
		mains = append(mains, m.Module, browser)
	}
	for i, main := range mains {
		main = path.Join(target, main)
		if mains[i] != "" && (r.file(pkg, main) || r.file(pkg, path.Join(main, "index"))) {
			found = true
		} else if i == 0 {
			found = r.file(pkg, path.Join(target, "index")) || found
		}
	}
	return found
}

// file tries a path with each extension.
func (r resolver) file(pkg *Package, target string) bool {
	var candidates []string
	switch ext := path.Ext(target); {
	case pkg.Has(target):
		candidates = []string{target}
	case !pkg.IsProject() && !r.bundled && pkg.Has(target+".js"):
		candidates = []string{target + ".js"} // Node tries it first, and only a bundler goes on to a twin such as .mjs
	default:
		if twins := pkg.Under(target + "."); len(twins) > 0 {
			for _, added := range triedExtensions {
				if i := slices.IndexFunc(twins, func(file string) bool { return file[len(target):] == added }); i >= 0 {
					candidates = append(candidates, twins[i])
				}
			}
		}
		for _, source := range compiledFrom[ext] {
			candidates = append(candidates, strings.TrimSuffix(target, ext)+source)
		}
	}
	found := false
	for _, candidate := range candidates {
		if file := (File{pkg, candidate}); pkg.Has(candidate) {
			if found = true; !slices.Contains(r.Files, file) {
				at := len(r.Files)
				if r.Files = append(r.Files, file); r.bundled && !pkg.IsProject() && r.replaced(pkg, "./"+candidate) && r.forBrowser {
					r.Files = slices.Delete(r.Files, at, at+1)
				}
			}
		}
	}
	return found
}

// replaced adds what a package's "browser" field puts in the place of a module, and reports whether that is anything else.
func (r resolver) replaced(pkg *Package, module string) (found bool) {
	table, _ := pkg.Manifest.Browser.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if key != module && "./"+path.Clean(key) != module && "./"+path.Clean(key)+".js" != module || r.tried["browser:"+key] {
			continue
		}
		other, isFile := table[key].(string)
		found = found || !isFile || path.Clean(other) != path.Clean(module)
		if r.tried["browser:"+key] = true; isFile && !r.path(pkg, path.Clean(other)) {
			r.specifier(File{pkg, manifestName}, other)
		}
	}
	return found
}

// Entries returns the files that the project's own manifests offer to others.
func (p *Program) Entries() (files []File) {
	known := p.config.Workspaces.entries
	if known[p.bundled] == nil {
		known[p.bundled] = []string{}
		for _, file := range p.findEntries() {
			if file.Package == p.Project {
				known[p.bundled] = append(known[p.bundled], file.Path)
			}
		}
	}
	for _, name := range known[p.bundled] {
		files = append(files, File{p.Project, name})
	}
	return files
}

func (p *Program) findEntries() []File {
	r := resolver{Program: p, Resolution: &Resolution{}, tried: map[string]bool{}}
	for _, dir := range slices.Sorted(maps.Values(p.workspaces)) {
		r.path(p.Project, dir)
		for _, target := range targets(p.manifest(p.Project, dir).Exports, nil) {
			if folder, _, wild := strings.Cut(path.Join(dir, target), "*"); wild {
				for _, file := range p.Project.Under(folder) {
					r.file(p.Project, file)
				}
			} else {
				r.path(p.Project, folder)
			}
		}
	}
	return r.Files
}

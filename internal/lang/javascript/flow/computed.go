package flow

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
)

const (
	byComputed = "a computed import may load it"
	byName     = "a string here names it"
	byStart    = "the project may start it"
)

var (
	pluginWord        = regexp.MustCompile(`(^|[/@-])(plugins?|presets?|loader|adapter|driver|transport|reporter|formatter|renderer|theme|extension|provider|connector|hook|middleware|config)($|[/-])`)
	spawners          = map[string]bool{"child_process": true, "execa": true, "cross-spawn": true, "shelljs": true, "zx": true}
	frameworkSettings = regexp.MustCompile(`^(gatsby-config|(next|nuxt|astro|docusaurus|quasar)\.config|ember-cli-build)\.`)
	workerPools       = set("worker_threads cluster piscina tinypool workerpool jest-worker threads")
)

// IsFrameworkSettings reports whether a file holds the settings of a framework that generates the code that runs.
func IsFrameworkSettings(file string) bool { return frameworkSettings.MatchString(path.Base(file)) }

// bounds holds what limits computed imports: they load what the program names.
type bounds struct {
	// computed holds each package's first import of which nothing is known.
	computed map[*program.Package]site
	order    []*program.Package
	// pending are the strings that could yet turn out to name a module.
	pending  []mentionedPath
	referred map[referral]bool
	imports  map[*module][]*program.Package
	// widened holds the modules and packages whose rules have been applied.
	widened map[any]bool
	// projectOpen is set when any file of the project may be imported unseen, and
	// spawns when the project starts programs.
	projectOpen, spawns bool
}

type referral struct {
	pkg            *program.Package
	dir, specifier string
}

type mentionedPath struct {
	summary.Pattern
	at site
}

func newBounds() bounds {
	return bounds{
		computed: map[*program.Package]site{}, referred: map[referral]bool{},
		imports: map[*module][]*program.Package{}, widened: map[any]bool{},
	}
}

// refer loads all that a name may mean, for code that may use any of its exports.
func (s *Solver) refer(from *module, name summary.Pattern, at site) {
	if name.Exact {
		s.referTo(from, name.Prefix, at)
		return
	}
	at = at.because(byComputed)
	s.bounds.projectOpen = s.bounds.projectOpen || from.Package.IsProject()
	pkgName, entry := program.SplitName(name.Prefix)
	switch {
	case strings.HasPrefix(name.Prefix, "."):
		s.loadUnder(from.Package, joinPrefix(path.Dir(from.Path), name.Prefix), from, at)
	case strings.HasPrefix(name.Prefix, pkgName+"/") && len(s.Program.Meant(from.File, pkgName)) > 0:
		for _, pkg := range s.Program.Meant(from.File, pkgName) {
			if !s.Program.Open(pkg) || pkg.Manifest.Exports != nil {
				entry = "" // the map may lead anywhere
				s.resolve(from, pkgName, false, at)
			}
			s.loadUnder(pkg, entry, from, at)
		}
	default:
		for _, pkg := range s.Program.All {
			if name.Prefix != "" && from.canLoad(pkg) && strings.HasPrefix(pkg.Name, name.Prefix) {
				s.referTo(from, pkg.Name, at)
			}
		}
		if s.notePluginFolders(at); !s.computes(from.Package) {
			s.bounds.computed[from.Package], s.bounds.order = at, append(s.bounds.order, from.Package)
		}
	}
}

// canLoad reports whether a package is installed wherever the module runs.
func (m *module) canLoad(pkg *program.Package) bool { return !pkg.Dev || m.Package.Dev }

// joinPrefix joins the start of a path to a folder.
func joinPrefix(dir, prefix string) string {
	joined := strings.TrimSuffix(path.Join(dir, prefix+"x"), "x")
	if strings.HasPrefix(joined, "../") || strings.Trim(path.Base(prefix), ".") == "" && !strings.HasSuffix(prefix, "/") {
		return ""
	}
	return joined
}

func (s *Solver) loadUnder(pkg *program.Package, prefix string, importer *module, at site) {
	key := referral{pkg: pkg, specifier: prefix}
	if s.bounds.referred[key] {
		return
	}
	if s.bounds.referred[key] = true; pkg.IsProject() {
		// Its other files all run. With no folder, nothing says which are meant.
		if strings.Contains(prefix, "/") && prefix != s.roots.Dir+"/" {
			for _, file := range s.presumed {
				if strings.HasPrefix(file, prefix) && !isTestName(file) {
					s.runModule(s.projectFile(file), at)
				}
			}
		}
		return
	}
	files := slices.DeleteFunc(slices.Clone(pkg.Under(prefix)), func(file string) bool {
		return !summary.IsCode(file) || program.IsDevelopment(file[strings.LastIndexByte(prefix, '/')+1:])
	})
	for _, file := range files {
		s.readAhead(program.File{Package: pkg, Path: file}, importer)
	}
	for _, file := range files {
		s.loadWhole(program.File{Package: pkg, Path: file}, importer, file, at)
	}
}

// noteString looks at a string in code that runs. One that names a script, or a
// package that the code declares, is taken to be run by a worker or a loader.
func (s *Solver) noteString(text string, at site) {
	from := at.function.module
	s.noteCode(text, at)
	if len(text) > maxName || text[0] == ' ' {
		return
	}
	at = at.because(byName)
	name, _ := program.SplitName(text)
	switch {
	case from.Package.IsProject():
		if from.Opaque != "" {
			return
		}
		if s.noteAsset(text, at); summary.IsCode(text) {
			s.runNamed(text, at)
		}
		if IsFrameworkSettings(from.Path) && !strings.HasPrefix(path.Base(from.Path), "next.") || strings.HasPrefix(path.Base(from.Path), "app.config.") {
			for _, pkg := range s.direct(name) {
				s.usedByTooling(pkg, at)
				s.extend(pkg, Gap{Why: from.Path + " names " + name + ", whose files the framework may add to the program", at: at, bundled: true})
			}
			if IsFrameworkSettings(from.Path) {
				return
			}
		}
		if slices.ContainsFunc(s.Program.Meant(from.File, name), func(pkg *program.Package) bool { return !pkg.Dev && slices.Contains(s.Program.Direct, pkg) }) {
			s.referIfThere(from, text, at)
		}
	case summary.IsCode(text) && !strings.HasPrefix(path.Base(text), "."), from.startsWorkers():
		s.startCommands(from, text, at)
		for _, file := range from.Package.ScriptsNamed(path.Base(text)) {
			if text != "index" && (text != "index.js" || from.Located) {
				s.loadWhole(program.File{Package: from.Package, Path: file}, from, "", at)
			}
		}
		fallthrough
	case from.Package.Manifest.Dependencies[name] != nil:
		if from.Package.Manifest.Dependencies[name] != nil && !from.imports(text) {
			s.referIfThere(from, text, at)
		}
	}
	// Only a dependency's path or package name can yet make something load.
	if from.Package.IsProject() || program.IsRelative(text) || len(s.Program.Named(name))+len(s.Program.Named(strings.TrimPrefix(path.Ext(text), "."))) > 0 {
		s.bounds.pending = append(s.bounds.pending, mentionedPath{summary.Pattern{Prefix: text, Exact: true}, at})
	}
}

// noteCode loads what a string imports, if it may be code for a worker or for a page.
func (s *Solver) noteCode(text string, at site) {
	from := at.function.module
	if !strings.ContainsAny(text, `"'`) || from.Opaque != "" || !from.Package.IsProject() && !from.startsWorkers() {
		return
	}
	for _, specifier := range summary.ImportsIn(text) {
		if s.referIfThere(from, specifier, at.because("a string here may be run as code")); from.Package.IsProject() {
			s.noteScriptPath(specifier, at)
		}
	}
}

// startsWorkers reports whether a module may start a process or a thread on a file near its own.
func (m *module) startsWorkers() bool {
	if m.spawner == nil {
		m.spawner = new(m.does(func(op summary.Op) bool {
			name := strings.TrimPrefix(op.Name.Prefix, "node:")
			return (op.Kind == summary.Require || op.Kind == summary.Import) && (spawners[name] || workerPools[name])
		}))
	}
	return *m.spawner
}

// startCommands runs the command of a package that a dependency needs, if a string of its spawning code names one.
func (s *Solver) startCommands(from *module, text string, at site) {
	command, _, _ := strings.Cut(text, " ")
	for _, pkg := range s.Program.Needs(from.Package) {
		if from.startsWorkers() && from.canLoad(pkg) && s.Program.Open(pkg) && pkg.Commands[path.Base(command)] != "" {
			for _, file := range s.Program.Resolve(program.File{Package: pkg, Path: "package.json"}, "./"+pkg.Commands[path.Base(command)], false).Files {
				s.startProgram(file, at)
			}
		}
	}
}

func (s *Solver) noteAffix(affix summary.Pattern, at site) {
	if affix.Prefix != "" && len(affix.Prefix) < maxName && (at.function.module.Package.IsProject() || program.IsRelative(affix.Prefix) || strings.HasSuffix(affix.Prefix, "-")) {
		s.bounds.pending = append(s.bounds.pending, mentionedPath{affix, at.because(byName)})
	}
}

// referIfThere is for a string that need not be a module's name at all.
func (s *Solver) referIfThere(from *module, specifier string, at site) {
	found := s.Program.Resolve(from.File, specifier, false)
	if len(found.Files) > 0 || found.Entry == "" && len(found.Packages) > 0 || slices.ContainsFunc(found.Packages, func(pkg *program.Package) bool { return pkg.Missing != nil }) {
		s.referTo(from, specifier, at)
	}
}

// bound applies the rules for computed imports to what has been found so far.
func (s *Solver) bound() {
	b := &s.bounds
	pending := b.pending
	b.pending = nil
	for _, named := range pending {
		if !s.tryName(named) {
			b.pending = append(b.pending, named)
		}
	}
	for _, pkg := range b.order {
		s.widen(pkg, b.computed[pkg])
	}
	for _, f := range s.nodes[1:] {
		// A module can hand its own folder to a package that loads all that is in it.
		if m := f.module; f.index == 0 && !b.widened[m] && !m.Package.IsProject() && (m.Located || m.handsItselfOver()) {
			if i := slices.IndexFunc(b.imports[m], s.computes); i >= 0 {
				b.widened[m] = true
				s.loadUnder(m.Package, joinPrefix(path.Dir(m.Path), "./"), m, f.start().because(byComputed))
			}
		}
	}
	s.openProject()
}

func (s *Solver) computes(pkg *program.Package) bool {
	_, found := s.bounds.computed[pkg]
	return found
}

// does reports whether any of a module's steps passes a test.
func (m *module) does(test func(summary.Op) bool) bool {
	return slices.ContainsFunc(m.Functions, func(f summary.Function) bool { return slices.ContainsFunc(f.Ops, test) })
}

func (m *module) imports(specifier string) bool {
	return m.does(func(op summary.Op) bool {
		return (op.Kind == summary.Require || op.Kind == summary.Import) && op.Name.Exact && op.Name.Prefix == specifier
	})
}

// listsDependencies reports whether a module may go through those in a package.json.
func (m *module) listsDependencies() bool {
	return m.does(func(op summary.Op) bool { return op.Kind == summary.Load && op.Name.Prefix == "dependencies" }) ||
		slices.ContainsFunc(m.Functions, func(f summary.Function) bool {
			return slices.ContainsFunc(f.Strings, func(text summary.Text) bool { return text.Value == "dependencies" })
		})
}

func (m *module) handsItselfOver() bool {
	return slices.ContainsFunc(m.Functions[0].Ops, func(op summary.Op) bool {
		return op.Call != nil && slices.Contains(op.Call.Regs, summary.ModuleReg)
	})
}

// tryName reports whether a string is done with.
func (s *Solver) tryName(named mentionedPath) bool {
	from, text := named.at.function.module, named.Prefix
	if from.Package.IsProject() && s.bounds.spawns {
		command, _, _ := strings.Cut(strings.TrimPrefix(text, "npx "), " ")
		s.runCommand(command, false, named.at.because(byStart))
	}
	switch {
	case len(s.bounds.order) == 0:
		return false
	case program.IsRelative(text) && !from.Package.IsProject():
		if !s.computes(from.Package) && !slices.ContainsFunc(s.bounds.imports[from], s.computes) {
			return false
		}
		if named.Exact {
			s.referIfThere(from, text, named.at)
		} else {
			s.refer(from, named.Pattern, named.at)
		}
	case !named.Exact:
		for _, pkg := range s.Program.Direct {
			if !pkg.Dev && strings.HasSuffix(text, "-") && strings.HasPrefix(pkg.Name, text) {
				s.referTo(s.manifestOf(pkg), pkg.Name, named.at)
			}
		}
	case program.IsRelative(text) && s.computes(from.Package):
		s.referIfThere(from, text, named.at)
		fallthrough
	default:
		// A view engine is named by its files' extension.
		for _, specifier := range []string{text, strings.TrimPrefix(path.Ext(text), ".")} {
			name, _ := program.SplitName(specifier)
			if slices.ContainsFunc(s.Program.Named(name), func(pkg *program.Package) bool { return s.mayBeNamed(pkg, from) }) {
				s.referIfThere(from, specifier, named.at)
			}
		}
	}
	return true
}

// mayBeNamed reports whether a module's string could make a computed import load a package.
func (s *Solver) mayBeNamed(pkg *program.Package, by *module) bool {
	return by.Package.IsProject() && s.computes(by.Package) ||
		by.canLoad(pkg) && (slices.Contains(s.Program.Direct, pkg) || slices.Contains(s.Program.Needs(by.Package), pkg) ||
			by.Package.IsProject() && slices.ContainsFunc(s.bounds.order, func(loader *program.Package) bool { return slices.Contains(s.Program.Needs(loader), pkg) }))
}

// widen loads what a package's computed import may, without any string to name
// it: the package's own files, what it declares, and the project's plugins for it.
func (s *Solver) widen(loader *program.Package, at site) {
	from := at.function.module
	type ownFiles struct{ *program.Package }
	if !s.bounds.widened[ownFiles{loader}] && slices.ContainsFunc(s.loaded[loader], func(m *module) bool { return m.Located }) {
		s.bounds.widened[ownFiles{loader}] = true
		s.loadUnder(loader, "", from, at)
	}
	if s.bounds.widened[loader] {
		return
	}
	s.bounds.widened[loader] = true
	for _, pkg := range s.Program.Needs(loader) {
		if !loader.IsProject() && from.canLoad(pkg) && len(s.loaded[pkg]) == 0 {
			s.referIfThere(from, pkg.Name, at)
		}
	}
	stem, _, _ := strings.Cut(strings.TrimPrefix(loader.Name, "@"), "/")
	if loader.IsProject() {
		stem = path.Base(program.ReadManifest(program.File{Package: loader, Path: path.Join(s.roots.Dir, "package.json")}.Location()).Name)
	}
	listed := from.listsDependencies()
	for _, pkg := range s.Program.Direct {
		if !from.canLoad(pkg) || pkg == loader {
			continue
		}
		if listed && s.isTool(pkg) {
			// Reading every other tool would cost much, and decide little.
			s.extend(pkg, Gap{Why: loader.Name + " runs in production, and may load any development package that the project declares", at: at, tools: true})
		} else if listed {
			s.referIfThere(s.manifestOf(pkg), pkg.Name, at)
		}
		extends := s.Program.Open(pkg) && pkg.Manifest.PeerDependencies[loader.Name] != nil || strings.Contains(pkg.Name, stem+"-") || strings.HasPrefix(pkg.Name, "@"+stem+"/")
		// One that the code imports by name is used as it shows.
		if (extends || pluginWord.MatchString(pkg.Name)) && !slices.ContainsFunc(s.loaded[pkg], func(m *module) bool { return m.imported }) {
			s.referIfThere(s.manifestOf(pkg), pkg.Name, at)
		}
	}
}

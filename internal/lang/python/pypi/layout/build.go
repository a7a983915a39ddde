package layout

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/python/ini"
	"salve/internal/lang/python/pydist"
	"salve/internal/lang/python/setuppy"
	"salve/internal/lang/python/syntax"
	"salve/internal/lists"
)

// A build is what pyproject.toml, setup.cfg and setup.py say without being run.
type build struct {
	// bases hold top-level modules. packageDirs is setuptools' package_dir.
	bases       []string
	packageDirs map[string]string
	// modules are top-level names. discovers is set when a tool finds the rest.
	modules   map[string]bool
	discovers bool

	requires, scripts []string
	entryPoints       []pydist.EntryPoint
	// The computed fields mark the lists above as incomplete.
	computedRequires, computedScripts, computedEntryPoints bool

	// customised is set when setup.py replaces some of the build's commands.
	compiles, customised bool
	doubt                string
}

func readBuild(read func(file string) string) build {
	b := build{packageDirs: map[string]string{}, modules: map[string]bool{}}
	b.readSetupPy(read("setup.py"))
	b.readSetupCfg(read("setup.cfg"))
	b.readPyproject(read("pyproject.toml"))
	for i, script := range b.scripts {
		b.scripts[i] = path.Clean(script)
	}
	return b
}

func (b *build) addModules(names ...string) {
	for _, name := range names {
		if top, _, _ := strings.Cut(strings.ReplaceAll(name, "/", "."), "."); isModuleName(top) {
			b.modules[top] = true
		}
	}
}

// addPaths takes packages by their folders, such as src/name.
func (b *build) addPaths(paths ...string) {
	for _, dir := range paths {
		b.bases = append(b.bases, path.Dir(path.Clean(dir)))
		b.addModules(path.Base(dir))
	}
}

func (b *build) addExtra(extra string, requires []string) {
	for _, requirement := range requires {
		requirement, marker, marked := strings.Cut(requirement, ";")
		if marked {
			marker = "(" + marker + ") and "
		}
		b.requires = append(b.requires, requirement+" ; "+marker+`extra == "`+extra+`"`)
	}
}

func (b *build) readSetupPy(text string) {
	s, err := setuppy.Parse([]byte(text))
	switch {
	case err != nil:
		b.doubt, b.computedRequires = "its setup.py cannot be read", true
		return
	case s.Mentions("use_2to3", "build_py_2to3"):
		b.doubt = "its build converts its code from Python 2"
	case s.Quotes("build_py"):
		b.doubt = "its build has a step of its own that may add modules"
	}
	b.compiles = s.Mentions("ext_modules", "cffi_modules", "rust_extensions") || len(s.Calls("Extension", "cythonize", "add_extension")) > 0
	b.customised = s.Mentions("cmdclass", "distclass")
	b.discovers = s.Mentions("find_packages", "find_namespace_packages")
	b.computedEntryPoints = s.Mentions("entry_points")

	// A variable of the keyword's name counts too, as it may be handed on after a change.
	values := func(keyword string) []*syntax.Node {
		all := s.Assignments(keyword)
		for _, argument := range s.Arguments(keyword) {
			all = lists.AppendNew(all, argument.Value)
		}
		return all
	}
	literals := func(keyword string) (texts []string, computed bool) {
		for _, value := range values(keyword) {
			items, complete := setuppy.Strings(value)
			if !complete {
				items, computed = nil, true
			}
			for _, item := range items {
				texts = append(texts, item.Text)
			}
		}
		return texts, computed || len(s.Assignments(keyword)) > 0 && s.MayChange(keyword)
	}
	for _, value := range values("package_dir") {
		items, _ := s.Items(value)
		for _, item := range items {
			if item.Value.Kind == syntax.String {
				b.packageDirs[item.Key] = item.Value.Text
			}
		}
	}
	for _, keyword := range []string{"packages", "py_modules"} {
		names, _ := literals(keyword)
		b.addModules(names...)
	}
	b.scripts, b.computedScripts = literals("scripts")
	b.requires, b.computedRequires = literals("install_requires")
	b.computedRequires = b.computedRequires || s.Mentions("extras_require") || len(s.Arguments("pbr")) > 0
}

func (b *build) readSetupCfg(text string) {
	cfg, _ := ini.Parse(text) // A bad line is some other tool's concern.
	lines := func(value string) []string { return strings.FieldsFunc(value, func(r rune) bool { return r == '\n' }) }
	words := func(value string) []string { return strings.Fields(strings.ReplaceAll(value, ",", " ")) }
	options := cfg["options"]
	for _, line := range lines(options["package_dir"]) {
		if pkg, dir, ok := strings.Cut(line, "="); ok {
			b.packageDirs[strings.TrimSpace(pkg)] = strings.TrimSpace(dir)
		}
	}
	b.bases = append(b.bases, words(cfg["options.packages.find"]["where"])...)
	b.discovers = b.discovers || strings.HasPrefix(options["packages"], "find")
	b.addModules(words(options["packages"] + " " + options["py_modules"] + " " + cfg["files"]["packages"])...)
	b.scripts = append(b.scripts, words(options["scripts"])...)
	b.compiles = b.compiles || options["cffi_modules"] != ""
	if strings.HasPrefix(options["install_requires"], "file:") {
		b.computedRequires = true
	} else {
		b.requires = append(b.requires, lines(options["install_requires"])...)
	}
	for _, extra := range slices.Sorted(maps.Keys(cfg["options.extras_require"])) {
		b.addExtra(extra, lines(cfg["options.extras_require"][extra]))
	}
	for _, groups := range []map[string]string{cfg["options.entry_points"], cfg["entry_points"]} {
		for _, group := range slices.Sorted(maps.Keys(groups)) {
			for _, line := range lines(groups[group]) {
				name, target, _ := strings.Cut(line, "=")
				b.entryPoints = append(b.entryPoints, pydist.NewEntryPoint(group, name, target))
			}
		}
	}
}

func (b *build) readPyproject(text string) {
	var root lockfile.Value
	if err := toml.Unmarshal([]byte(text), &root.Any); err != nil {
		b.doubt, b.computedRequires = "its pyproject.toml cannot be read", true
		return
	}
	project, tool := root.At("project"), root.At("tool")
	b.requires = append(b.requires, project.At("dependencies").Texts()...)
	for _, extra := range project.At("optional-dependencies").Keys() {
		b.addExtra(extra, project.At("optional-dependencies", extra).Texts())
	}
	dynamic := slices.Contains(project.At("dynamic").Texts(), "dependencies")
	b.computedRequires = b.computedRequires || dynamic || len(tool.At("poetry", "dependencies").Keys()) > 1

	addGroup := func(group string, table lockfile.Value) {
		for _, name := range table.Keys() {
			b.entryPoints = append(b.entryPoints, pydist.NewEntryPoint(group, name, table.At(name).Text()+table.At(name, "callable").Text()))
		}
	}
	for _, table := range []lockfile.Value{project, tool.At("poetry"), tool.At("flit")} {
		addGroup("console_scripts", table.At("scripts"))
		addGroup("gui_scripts", table.At("gui-scripts"))
		for _, key := range []string{"entry-points", "entrypoints", "plugins"} {
			for _, group := range table.At(key).Keys() {
				addGroup(group, table.At(key, group))
			}
		}
	}
	b.readBackends(tool)
	backend := root.At("build-system", "build-backend").Text() + " " + strings.Join(root.At("build-system", "requires").Texts(), "")
	for _, compiler := range []string{"maturin", "meson", "scikit", "cython", "setuptools-rust", "setuptools_rust", "pybind11", "cmake"} {
		b.compiles = b.compiles || strings.Contains(strings.ToLower(backend), compiler)
	}
}

// readBackends reads where each build backend is told to find the code.
func (b *build) readBackends(tool lockfile.Value) {
	setuptools := tool.At("setuptools")
	for _, pkg := range setuptools.At("package-dir").Keys() {
		b.packageDirs[pkg] = setuptools.At("package-dir", pkg).Text()
	}
	b.discovers = b.discovers || setuptools.At("packages", "find").Any != nil
	b.scripts = append(b.scripts, setuptools.At("script-files").Texts()...)
	b.compiles = b.compiles || setuptools.At("ext-modules").Any != nil
	for _, dirs := range []lockfile.Value{
		setuptools.At("packages", "find", "where"), tool.At("maturin", "python-source"),
		tool.At("pdm", "build", "package-dir"), tool.At("uv", "build-backend", "module-root"),
	} {
		b.bases = append(b.bases, dirs.Texts()...)
	}
	for _, names := range []lockfile.Value{
		setuptools.At("packages"), setuptools.At("py-modules"), tool.At("flit", "module", "name"),
		tool.At("flit", "metadata", "module"), tool.At("uv", "build-backend", "module-name"),
	} {
		b.addModules(names.Texts()...)
	}
	for _, hatch := range []lockfile.Value{tool.At("hatch", "build"), tool.At("hatch", "build", "targets", "wheel")} {
		b.addPaths(hatch.At("packages").Texts()...)
		b.bases = append(b.bases, hatch.At("sources").Texts()...)
		if hatch.At("hooks", "custom").Any != nil || hatch.At("force-include").Any != nil {
			b.doubt = "its build adds files of its own"
		}
	}
	for _, item := range tool.At("poetry", "packages").Items() {
		b.bases = append(b.bases, lockfile.Value{Any: item}.At("from").Texts()...)
		b.addModules(lockfile.Value{Any: item}.At("include").Texts()...)
	}
	if script := tool.At("poetry", "build"); script.Text()+script.At("script").Text() != "" {
		b.doubt = "its build runs a script of its own"
	}
}

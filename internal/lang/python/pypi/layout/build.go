package layout

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"salve/internal/lang/python/pydist"
	"salve/internal/lang/python/pypi/ini"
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

func (b *build) addEntryPoint(group, name, target string) {
	target, _, _ = strings.Cut(target, "[")
	module, attr, _ := strings.Cut(target, ":")
	b.entryPoints = append(b.entryPoints, pydist.EntryPoint{
		Group: group, Name: strings.TrimSpace(name), Module: strings.TrimSpace(module), Attr: strings.TrimSpace(attr),
	})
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
				b.addEntryPoint(group, name, target)
			}
		}
	}
}

// A node is a TOML value. Build backends disagree on shapes, so a wrong shape
// reads as nothing.
type node struct{ value any }

func (n node) at(keys ...string) node {
	for _, key := range keys {
		table, _ := n.value.(map[string]any)
		n = node{table[key]}
	}
	return n
}

func (n node) keys() []string {
	table, _ := n.value.(map[string]any)
	return slices.Sorted(maps.Keys(table))
}

func (n node) items() []any {
	if list, ok := n.value.([]any); ok {
		return list
	}
	return []any{n.value}
}

func (n node) strings() []string {
	var list []string
	for _, item := range n.items() {
		if text, ok := item.(string); ok {
			list = append(list, text)
		}
	}
	return list
}

func (n node) text() string { return strings.Join(n.strings(), "") }

func (b *build) readPyproject(text string) {
	var root node
	if err := toml.Unmarshal([]byte(text), &root.value); err != nil {
		b.doubt, b.computedRequires = "its pyproject.toml cannot be read", true
		return
	}
	project, tool := root.at("project"), root.at("tool")
	b.requires = append(b.requires, project.at("dependencies").strings()...)
	for _, extra := range project.at("optional-dependencies").keys() {
		b.addExtra(extra, project.at("optional-dependencies", extra).strings())
	}
	dynamic := slices.Contains(project.at("dynamic").strings(), "dependencies")
	b.computedRequires = b.computedRequires || dynamic || len(tool.at("poetry", "dependencies").keys()) > 1

	addGroup := func(group string, table node) {
		for _, name := range table.keys() {
			b.addEntryPoint(group, name, table.at(name).text()+table.at(name, "callable").text())
		}
	}
	for _, table := range []node{project, tool.at("poetry"), tool.at("flit")} {
		addGroup("console_scripts", table.at("scripts"))
		addGroup("gui_scripts", table.at("gui-scripts"))
		for _, key := range []string{"entry-points", "entrypoints", "plugins"} {
			for _, group := range table.at(key).keys() {
				addGroup(group, table.at(key, group))
			}
		}
	}
	b.readBackends(tool)
	backend := root.at("build-system", "build-backend").text() + " " + root.at("build-system", "requires").text()
	for _, compiler := range []string{"maturin", "meson", "scikit", "cython", "setuptools-rust", "setuptools_rust", "pybind11", "cmake"} {
		b.compiles = b.compiles || strings.Contains(strings.ToLower(backend), compiler)
	}
}

// readBackends reads where each build backend is told to find the code.
func (b *build) readBackends(tool node) {
	setuptools := tool.at("setuptools")
	for _, pkg := range setuptools.at("package-dir").keys() {
		b.packageDirs[pkg] = setuptools.at("package-dir", pkg).text()
	}
	b.discovers = b.discovers || setuptools.at("packages", "find").value != nil
	b.scripts = append(b.scripts, setuptools.at("script-files").strings()...)
	b.compiles = b.compiles || setuptools.at("ext-modules").value != nil
	for _, dirs := range []node{
		setuptools.at("packages", "find", "where"), tool.at("maturin", "python-source"),
		tool.at("pdm", "build", "package-dir"), tool.at("uv", "build-backend", "module-root"),
	} {
		b.bases = append(b.bases, dirs.strings()...)
	}
	for _, names := range []node{
		setuptools.at("packages"), setuptools.at("py-modules"), tool.at("flit", "module", "name"),
		tool.at("flit", "metadata", "module"), tool.at("uv", "build-backend", "module-name"),
	} {
		b.addModules(names.strings()...)
	}
	for _, hatch := range []node{tool.at("hatch", "build"), tool.at("hatch", "build", "targets", "wheel")} {
		b.addPaths(hatch.at("packages").strings()...)
		b.bases = append(b.bases, hatch.at("sources").strings()...)
		if hatch.at("hooks", "custom").value != nil || hatch.at("force-include").value != nil {
			b.doubt = "its build adds files of its own"
		}
	}
	for _, item := range tool.at("poetry", "packages").items() {
		b.bases = append(b.bases, node{item}.at("from").strings()...)
		b.addModules(node{item}.at("include").strings()...)
	}
	if script := tool.at("poetry", "build"); script.text()+script.at("script").text() != "" {
		b.doubt = "its build runs a script of its own"
	}
}

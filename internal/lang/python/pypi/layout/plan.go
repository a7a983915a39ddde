package layout

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/python/ecosystem"
	"salve/internal/lists"
)

// notInstalled are top-level names that serve a project's own development.
var notInstalled = strings.Fields(`test tests testing testsuite unittests doc docs documentation example examples
	sample samples demo demos benchmark benchmarks bench setup ez_setup distribute_setup conftest versioneer noxfile`)

func (p *project) isChore(module string) bool {
	return slices.Contains(notInstalled, strings.ToLower(module)) && ecosystem.PyPI.Normalize(module) != p.name
}

// plan maps each file that an install would hold to its place in the sdist.
func (p *project) plan() map[string]string {
	plan := map[string]string{}
	bases := p.bases()
	modules := strings.Fields(p.read(p.eggInfo + "/top_level.txt"))
	if len(modules) == 0 {
		modules = p.guessModules(bases)
	}
	mapped := map[string]bool{}
	for _, pkg := range slices.Sorted(maps.Keys(p.build.packageDirs)) {
		top, _, _ := strings.Cut(pkg, ".")
		dir := p.python3Twin(path.Clean(p.build.packageDirs[pkg]))
		valid := !slices.ContainsFunc(strings.Split(pkg, "."), func(part string) bool { return !isModuleName(part) })
		if valid && !p.isChore(top) && p.holdsCode(dir) {
			p.addFolder(plan, dir, strings.ReplaceAll(pkg, ".", "/"))
			mapped[pkg], mapped[top+"."] = true, true
		}
	}
	for _, module := range modules {
		module, _, _ = strings.Cut(module, "/")
		if isModuleName(module) && !p.isChore(module) && !mapped[module] && !p.addModule(plan, bases, module) && !mapped[module+"."] {
			p.release.doubt("its module " + module + " was not found in its sdist")
		}
	}
	for _, file := range p.Files {
		if strings.HasSuffix(file, ".pth") && slices.Contains(bases, path.Dir(file)) {
			plan[path.Base(file)] = file
		}
	}
	return plan
}

// bases returns the folders that may hold top-level modules, likeliest first.
func (p *project) bases() []string {
	stated := slices.Clone(p.build.bases)
	if dir, ok := p.build.packageDirs[""]; ok {
		stated = append(stated, dir)
	}
	if p.eggInfo != "" {
		stated = append(stated, path.Dir(p.eggInfo))
	}
	var bases []string
	for _, dir := range append(stated, ".", "src", "lib", "Lib", "python", "source") {
		if dir = p.python3Twin(path.Clean(dir)); !slices.Contains(bases, dir) && p.holdsCode(dir) {
			bases = append(bases, dir)
		}
	}
	return bases
}

// python3Twin returns lib3 for lib, and python3 for python2, where they exist.
func (p *project) python3Twin(dir string) string {
	for _, twin := range []string{strings.Replace(dir, "2", "3", 1), dir + "3"} {
		if twin != dir && p.holdsCode(twin) {
			return twin
		}
	}
	return dir
}

func (p *project) holdsCode(dir string) bool {
	return slices.ContainsFunc(below(p.Files, dir), func(file string) bool { return strings.HasSuffix(file, ".py") })
}

// guessModules stands in for top_level.txt. It takes the modules that are
// named like the project or in its build files, and the packages beside them.
func (p *project) guessModules(bases []string) []string {
	var named, others []string
	for _, base := range bases {
		if p.has(base + "/__init__.py") {
			continue
		}
		var own, beside []string
		for _, file := range below(p.Files, base) {
			first, rest, _ := strings.Cut(file, "/")
			module := strings.TrimSuffix(first, ".py")
			switch {
			case !strings.HasSuffix(file, ".py"), !isModuleName(module), p.isChore(module):
			case slices.Contains(bases, path.Join(base, first)) && !p.has(path.Join(base, first, "__init__.py")):
			case p.isMapped(path.Join(base, first)):
			case p.namedLike(module), p.build.modules[module]:
				own = append(own, module)
			case rest == "__init__.py", rest == "" && base != "." && len(p.build.modules) == 0:
				beside = append(beside, module)
			}
		}
		if len(own) > 0 || base != "." && slices.Contains(p.build.bases, base) {
			named = slices.Concat(named, own, beside)
		}
		others = append(others, beside...)
	}
	if len(named) == 0 {
		named = others
		if !p.build.discovers && len(p.build.packageDirs) == 0 || len(others) == 0 && len(p.build.packageDirs) == 0 {
			p.release.doubt("its sdist does not say which modules it installs")
		}
	}
	for module := range p.build.modules {
		named = append(named, module)
	}
	return lists.Set(named)
}

// isMapped reports whether package_dir gives dir another name.
func (p *project) isMapped(dir string) bool {
	for pkg, source := range p.build.packageDirs {
		if pkg != "" && path.Clean(source) == dir {
			return true
		}
	}
	return false
}

// namedLike reports whether module is the project's name, or its namespace.
func (p *project) namedLike(module string) bool {
	module = ecosystem.PyPI.Normalize(module)
	return module == p.name || strings.HasPrefix(p.name, module+"-") || slices.Contains([]string{"py", "python-"}, strings.TrimSuffix(p.name, module))
}

func isModuleName(name string) bool {
	return name != "" && name != "__init__" && !strings.ContainsAny(name, "./\\: *\x00")
}

// addModule reports whether it found the module.
func (p *project) addModule(plan map[string]string, bases []string, module string) bool {
	// A package or a module beats a folder that merely holds code or data.
	found := slices.DeleteFunc(slices.Clone(bases), func(base string) bool {
		return !p.has(path.Join(base, module, "__init__.py")) && !p.has(path.Join(base, module+".py"))
	})
	if len(found) > 1 && p.eggInfo == "" {
		p.release.doubt("its sdist holds " + module + " in both " + found[0] + " and " + found[1])
	}
	for _, base := range append(found, bases...) {
		source := path.Join(base, module)
		switch {
		case p.has(source+".py") && !p.has(source+"/__init__.py"):
			plan[module+".py"] = source + ".py"
		case len(below(p.Files, source)) > 0:
			p.addFolder(plan, source, module)
		default:
			continue
		}
		return true
	}
	return false
}

func (p *project) addFolder(plan map[string]string, source, installed string) {
	for _, file := range below(p.Files, source) {
		first, _, _ := strings.Cut(file, "/")
		chore := source == "." && p.isChore(strings.TrimSuffix(first, ".py"))
		if !chore && !isBytecodeCache(file) && !strings.Contains(file, ".egg-info/") && !strings.HasPrefix(path.Base(file), "._") {
			plan[installed+"/"+file] = path.Join(source, file)
		}
	}
	if link := cmp.Or(below(p.Skipped, source)...); link != "" {
		p.release.doubt(path.Join(installed, link) + " is not a regular file, and was left out")
	}
}

package build

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/java/gradle/script"
	"salve/internal/vuln"
)

// The names of the scripts that Gradle looks for, in its order.
var (
	Scripts  = []string{"build.gradle", "build.gradle.kts"}
	Settings = []string{"settings.gradle", "settings.gradle.kts"}
)

// Files are a project's files, by their slash-separated paths.
type Files struct {
	// All is sorted.
	All []string
	// Open returns a file's decoded text.
	Open func(path string) ([]byte, error)
}

// Has reports whether the file exists.
func (f Files) Has(name string) bool {
	_, found := slices.BinarySearch(f.All, name)
	return found
}

func (f Files) first(dir string, names []string) string {
	for _, name := range names {
		if f.Has(path.Join(dir, name)) {
			return path.Join(dir, name)
		}
	}
	return ""
}

// rootOf returns the folder of the build that a folder is part of: the nearest with a
// settings script, or else the folder itself.
func (f Files) rootOf(dir string) string {
	for above := dir; ; above = path.Dir(above) {
		if f.first(above, Settings) != "" || path.Base(above) == "buildSrc" {
			return above
		}
		if above == path.Dir(above) {
			return dir
		}
	}
}

// LoadAll returns the builds among the files. Those that only make plugins for another are
// part of that one.
func LoadAll(files Files) []*Build {
	scripts := map[string][]string{}
	for _, file := range files.All {
		if base := path.Base(file); slices.Contains(Scripts, base) || slices.Contains(Settings, base) {
			root := files.rootOf(path.Dir(file))
			scripts[root] = append(scripts[root], file)
		}
	}
	var builds []*Build
	var logic []string
	for _, dir := range slices.SortedFunc(maps.Keys(scripts), outerFirst) {
		// Gradle ignores a settings script in the folder of a subproject.
		if slices.ContainsFunc(builds, func(b *Build) bool {
			return slices.ContainsFunc(b.Projects, func(p *Project) bool { return p.Dir == dir })
		}) {
			continue
		}
		b := load(files, scripts, dir, 0).Build
		builds, logic = append(builds, b), append(logic, b.Logic...)
	}
	builds = slices.DeleteFunc(builds, func(b *Build) bool { return slices.Contains(logic, b.Dir) })
	reportUnread(files, builds, logic)
	return builds
}

func outerFirst(a, b string) int {
	return strings.Compare(strings.TrimSuffix(a, "."), strings.TrimSuffix(b, "."))
}

var declaresDependencies = regexp.MustCompile(`(?m)^dependencies\s*\{`)

// reportUnread gives a build a gap for each script in it that declares dependencies and was
// not reached, such as a project's whose name the settings compute.
func reportUnread(files Files, builds []*Build, logic []string) {
	read := map[string]bool{}
	for _, b := range builds {
		for _, file := range slices.Concat(b.Files, b.Unreadable) {
			read[file] = true
		}
	}
	for _, file := range files.All {
		if !lockfile.Ending(".gradle", ".gradle.kts")(file) || read[file] || slices.ContainsFunc(logic, func(dir string) bool { return strings.HasPrefix(file, dir+"/") }) {
			continue
		}
		text, _ := files.Open(file) // nothing is known to use it, so a failure is no fault
		for _, b := range slices.Backward(builds) {
			if (b.Dir == "." || strings.HasPrefix(file, b.Dir+"/")) && declaresDependencies.Match(text) {
				b.Gaps = append(b.Gaps, Gap{
					Location: vuln.Location{File: file}, Project: ":",
					Why: "it declares dependencies, and no project is seen to use it",
				})
				break
			}
		}
	}
}

// A loader holds the state of one build while its scripts are followed.
type loader struct {
	*Build
	files Files
	// scripts has the build and settings scripts of each build, by its folder.
	scripts  map[string][]string
	parsed   map[string][]*script.Node
	catalogs map[string]*catalog
	// globals are the objects and functions of the build logic, and conventions its script plugins, by id.
	globals     *variables
	conventions map[string]string
	// versions has those of the plugins, by id, wherever the build gives them.
	versions map[string]Text
	// included are the folders of the builds that the settings include.
	included []string
	// everyProject holds the settings' blocks that run before each build script.
	everyProject []*closure
	steps, depth int
	reported     map[Gap]bool
}

// maxNesting bounds builds that include builds.
const maxNesting = 2

func load(files Files, scripts map[string][]string, dir string, nesting int) *loader {
	l := &loader{
		Build: &Build{Dir: dir}, files: files, scripts: scripts, parsed: map[string][]*script.Node{}, catalogs: map[string]*catalog{},
		globals: newVariables(nil), conventions: map[string]string{}, versions: map[string]Text{}, reported: map[Gap]bool{},
	}
	root := l.include(":")
	l.readProperties(root)
	if file := path.Join(dir, "gradle/libs.versions.toml"); files.Has(file) {
		l.readCatalog(l.catalog("libs"), file)
	}
	if file := files.first(dir, Settings); file != "" {
		l.scope(root, file).with(settings{}).runFile(file)
	}
	l.findScripts()
	for _, other := range append(l.included, path.Join(dir, "buildSrc")) {
		if scripts[other] != nil && other != dir && nesting < maxNesting {
			l.readLogic(load(files, scripts, other, nesting+1))
		}
	}
	for _, p := range l.Projects[1:] {
		l.readProperties(p)
	}
	for _, p := range l.Projects {
		s := l.scope(p, p.Script)
		for _, block := range l.everyProject {
			s.configure(block, p)
		}
		if p.Script != "" {
			s.runFile(p.Script)
		}
		p.runDeferred()
	}
	for _, p := range l.Projects {
		p.runDeferred()
		l.finishPlugins(p)
		l.reportDefaults(p)
		p.connect()
	}
	return l
}

// reportDefaults lists the versions that are only a script's default.
func (l *loader) reportDefaults(p *Project) {
	check := func(dev bool, declared ...[]*Dependency) {
		for _, d := range slices.Concat(declared...) {
			if slices.ContainsFunc(d.Version, func(piece Piece) bool { return piece.isDefault }) {
				l.report(Gap{Location: d.At, Project: p.Path, Name: d.Name, Dev: dev, Why: "the environment can set its version, and the script's default is checked"})
			}
		}
	}
	check(false, p.every.Forced)
	for name, c := range p.Configurations {
		check(IsForDevelopment(name), c.Dependencies, c.Constraints, c.Forced)
	}
	if p.Managed != nil {
		check(false, p.Managed.BOMs, p.Managed.Versions)
	}
}

func (p *Project) runDeferred() {
	for ; len(p.deferred) > 0; p.deferred = p.deferred[1:] {
		p.deferred[0]()
	}
}

// include returns the project with that path, and makes it and its parents if need be.
func (l *loader) include(projectPath string) *Project {
	projectPath = ":" + strings.Trim(projectPath, ":")
	if p := l.Project(projectPath); p != nil {
		return p
	}
	p := &Project{
		Path: projectPath, Dir: path.Join(l.Dir, strings.ReplaceAll(projectPath, ":", "/")),
		Configurations: map[string]*Configuration{}, Plugins: map[string]Text{}, properties: map[string]value{},
	}
	if p.name = path.Base(p.Dir); projectPath != ":" {
		p.parent = l.include(projectPath[:strings.LastIndex(projectPath, ":")])
	}
	l.Projects = append(l.Projects, p)
	return p
}

// findScripts gives each project its script. One that the settings are not seen to include
// becomes a project all the same, since they may do so in a way that was not followed.
func (l *loader) findScripts() {
	for _, p := range l.Projects {
		p.Script = l.files.first(p.Dir, slices.Concat([]string{p.scriptName}, Scripts))
	}
	for _, file := range l.scripts[l.Dir] {
		dir := path.Dir(file)
		if slices.Contains(Scripts, path.Base(file)) && !slices.ContainsFunc(l.Projects, func(p *Project) bool { return p.Dir == dir }) {
			p := l.include(strings.ReplaceAll(strings.TrimPrefix(dir, l.Dir+"/"), "/", ":"))
			if p.Script != "" {
				p = l.include(p.Path + ":" + path.Base(dir))
			}
			p.Dir, p.Script, p.Presumed = dir, file, true
		}
	}
}

var (
	// changesDependencies matches the source of a class that may do so.
	changesDependencies = regexp.MustCompile(`[gG]etDependencies\(|\bdependencies\s*[.{]|[rR]esolutionStrategy|DependencyHandler`)
	packageLine         = regexp.MustCompile(`(?m)^package\s+([\w.]+)`)
	pluginMakers        = strings.Fields("kotlin-dsl groovy-gradle-plugin java-gradle-plugin")
)

// readLogic takes the script plugins, constants and plugin versions of a build that makes plugins.
func (l *loader) readLogic(logic *loader) {
	if path.Base(logic.Dir) != "buildSrc" && !slices.ContainsFunc(logic.Projects, func(p *Project) bool { return slices.ContainsFunc(pluginMakers, p.has) }) {
		return
	}
	l.Logic, l.Files = append(l.Logic, logic.Dir), append(l.Files, logic.Files...)
	for id, version := range logic.versions {
		l.setVersion(id, version)
	}
	var constants []string
	for _, file := range l.files.All {
		if !strings.HasPrefix(file, logic.Dir+"/") || !strings.Contains(file[len(logic.Dir):], "/src/main/") {
			continue
		}
		id, isScript := strings.CutSuffix(strings.TrimSuffix(path.Base(file), ".kts"), ".gradle")
		if !isScript && !slices.Contains([]string{".kt", ".java", ".groovy"}, path.Ext(file)) {
			continue
		}
		text, _ := l.read(file)
		if isScript {
			if match := packageLine.FindSubmatch(text); match != nil {
				id = string(match[1]) + "." + id
			}
			l.conventions[id] = file
			continue
		}
		if at := changesDependencies.FindIndex(text); at != nil {
			l.report(Gap{Location: vuln.Location{File: file, Line: lockfile.IndexLines(text).At(at[0])}, Project: ":", Why: "this code of the build may change dependencies"})
		}
		if script.IsKotlin(file) {
			constants = append(constants, file)
		}
	}
	// Twice, since a constant may use one that comes later.
	for _, file := range slices.Concat(constants, constants) {
		s := l.scope(l.Projects[0], file)
		s.variables = l.globals
		for _, n := range l.parse(file) {
			if n.Kind == script.Object || n.Kind == script.Function || n.Kind == script.Declare {
				s.eval(n)
			}
		}
	}
}

func (l *loader) report(gap Gap) {
	if !l.reported[gap] {
		l.reported[gap], l.Gaps = true, append(l.Gaps, gap)
	}
}

func (l *loader) broken(file string, err error) {
	gap := Gap{Location: vuln.Location{File: file}, Why: fmt.Sprintf("cannot be read: %v", err)}
	if fault, ok := errors.AsType[*lockfile.Error](err); ok {
		gap.Line, gap.Why = fault.Line, fault.Err.Error()
	}
	l.Unreadable = append(l.Unreadable, file)
	l.report(gap)
}

func (l *loader) read(file string) ([]byte, bool) {
	text, err := l.files.Open(file)
	if err == nil {
		err = lockfile.CheckConflicts(text)
	}
	if err != nil {
		l.broken(file, err)
		return nil, false
	}
	l.Files = append(l.Files, file)
	return text, true
}

func (l *loader) parse(file string) []*script.Node {
	nodes, known := l.parsed[file]
	if known {
		return nodes
	}
	if text, ok := l.read(file); ok {
		var err error
		if nodes, err = script.Parse(file, string(text)); err != nil {
			l.broken(file, err)
		}
	}
	l.parsed[file] = nodes
	return nodes
}

var propertyLine = regexp.MustCompile(`^\s*([^\s#!=:][^\s=:]*)\s*[=:]?\s*(.*?)\s*$`)

func (l *loader) readProperties(p *Project) {
	file := path.Join(p.Dir, "gradle.properties")
	if !l.files.Has(file) {
		return
	}
	text, _ := l.read(file)
	for i, line := range strings.Split(string(text), "\n") {
		if match := propertyLine.FindStringSubmatch(line); match != nil {
			p.properties[match[1]] = written(strings.ReplaceAll(match[2], `\:`, ":"), vuln.Location{File: file, Line: i + 1})
			if strings.HasSuffix(line, `\`) {
				p.properties[match[1]] = nil
			}
		}
	}
}

// Package checkout reads a build's own part of a Java program: its classes or source, its
// resources, and its settings. What only tests and tools use is left out.
package checkout

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"salve/internal/deploy"
	"salve/internal/lang/java/jar"
	"salve/internal/lists"
	"salve/internal/reach"
	"salve/internal/source"
)

// MaxFileBytes is the size of the largest source file that is read, and maxTextBytes that of the largest resource.
const (
	MaxFileBytes = jar.MaxResourceBytes
	maxTextBytes = 32 << 20
)

// Files are those of one build that production may use.
type Files struct {
	tree       *source.Tree
	deployment *deploy.Deployment
	// Folders are the build's own, and then those of its modules.
	Folders []string
	// Sources are in any JVM language. Classes are compiled, and Archives are jars that are kept in the project.
	Sources, Classes, Archives []string
	// Others are the rest, outside the build's output.
	Others []string

	// sourceRoots and resourceRoots are the folders that build scripts give production, and testRoots those that they give tests.
	sourceRoots, resourceRoots, testRoots []string
	// unread holds the folders and resources that production uses, and that could not be read.
	unread []reach.Gap
	// opened holds the files whose text was asked for.
	opened sync.Map

	resources  func() []jar.Resource
	settings   func() []Setting
	systemJars func() map[string]string
	words      map[string]bool
	// inCode holds the keys in the strings of the code.
	inCode []Setting
}

var (
	sourceEndings = []string{".java", ".kt", ".groovy", ".scala", ".clj", ".aj"}
	// testSets matches the source sets of tests and benchmarks, and the code that builds the project.
	testSets = regexp.MustCompile(`^(src/(test|it|jmh|site|testFixtures|test[A-Z0-9-][^/]*|[^/]*(Test|Tests|-test|-tests))|buildSrc|build-logic|gradle/wrapper|\.mvn|\.gradle|\.idea|\.github)/`)
	// classFolders matches where Maven, Gradle and IDEs write production's classes, and generatedFolders the sources that a build writes.
	classFolders     = regexp.MustCompile(`^(target/classes|build/classes/[a-z]+/main|build/classes/main|build/tmp/kotlin-classes/main)/`)
	generatedFolders = regexp.MustCompile(`^(target/generated(-sources)?|build/generated[^/]*)/`)
	// usualTests matches the folders that hold tests whatever a build script says.
	usualTests   = regexp.MustCompile(`^src/test/(java|kotlin|groovy|scala|resources)/`)
	buildScripts = []string{"pom.xml", "build.gradle", "build.gradle.kts"}
)

// List finds the files of the build in some folders. Those below the folder of another build belong to that one,
// unless a build script takes them in.
func List(tree *source.Tree, deployment *deploy.Deployment, folders, otherBuilds []string) *Files {
	f := &Files{tree: tree, deployment: deployment, Folders: lists.Distinct(folders), words: map[string]bool{}}
	f.resources, f.settings = sync.OnceValue(f.readResources), sync.OnceValue(f.readSettings)
	f.systemJars = sync.OnceValue(f.readSystemJars)
	f.readDeclared()
	builds := slices.Concat(f.Folders, otherBuilds)
	for _, file := range tree.Files {
		if slices.Contains(f.Folders, deepest(builds, file)) || f.isDeclared(file) {
			f.add(file)
		}
	}
	return f
}

func deepest(folders []string, file string) (found string) {
	for _, folder := range folders {
		if source.IsBelow(file, folder) && (found == "" || found == "." || len(folder) > len(found) && folder != ".") {
			found = folder
		}
	}
	return found
}

// inModule returns a file's path from the nearest folder that has a build script or a source set.
func (f *Files) inModule(file string) string {
	if at := strings.Index("/"+file, "/src/main/"); at >= 0 && !strings.Contains("/"+file[:at], "/target/") && !strings.Contains("/"+file[:at], "/src/") &&
		!strings.Contains("/"+file[:at], "/buildSrc/") && !strings.Contains("/"+file[:at], "/build-logic/") && !strings.Contains("/"+file[:at], "/build/") {
		return file[at:]
	}
	module := cmp.Or(deepest(f.Folders, file), ".")
	for dir := range ancestors(file) {
		if !source.IsBelow(dir, module) {
			continue
		} else if testSets.MatchString(relative(module, dir) + "/") {
			break
		} else if f.tree.HasFolder(dir+"/src/main") || slices.ContainsFunc(buildScripts, func(name string) bool { return f.tree.Has(dir + "/" + name) }) {
			module = dir
		}
		if rest := relative(module, dir); rest == "target" || rest == "build" {
			break
		}
	}
	return relative(module, file)
}

// ancestors yields the folders above a file, from the highest.
func ancestors(file string) func(func(string) bool) {
	return func(yield func(string) bool) {
		for i := range len(file) {
			if file[i] == '/' && !yield(file[:i]) {
				return
			}
		}
	}
}

func relative(dir, file string) string {
	if dir == file {
		return ""
	}
	return strings.TrimPrefix(file, dir+"/")
}

func (f *Files) add(file string) {
	name, ending := f.inModule(file), strings.ToLower(path.Ext(file))
	isOutput := strings.HasPrefix(name, "target/") || strings.HasPrefix(name, "build/")
	switch {
	case testSets.MatchString(name) && !f.isOnlyNamedSo(file, name):
	case !strings.HasPrefix(name, "src/main/") && deepest(f.testRoots, file) != "" && !f.isDeclared(file):
	case isOutput && ending == ".class" && classFolders.MatchString(name):
		f.Classes = append(f.Classes, file)
	case isOutput && !f.isGenerated(file, name):
	case isSource(file):
		if strings.HasPrefix(name, "src/main/") || !f.isTest(file) {
			f.Sources = append(f.Sources, file)
		}
	case ending == ".class":
		if strings.Contains(file, "WEB-INF/classes/") || strings.HasPrefix(name, "src/") {
			f.Classes = append(f.Classes, file)
		}
	case ending == ".jar":
		if !strings.HasSuffix(file, "-sources.jar") && !strings.HasSuffix(file, "-javadoc.jar") && !f.isForDevelopment(file) {
			f.Archives = append(f.Archives, file)
		}
	default:
		f.Others = append(f.Others, file)
	}
}

func isSource(file string) bool {
	return slices.Contains(sourceEndings, strings.ToLower(path.Ext(file)))
}

// isOnlyNamedSo reports whether a folder with the name of a set of tests is none: the build gives it to production, or it is a package such as "it.acme".
func (f *Files) isOnlyNamedSo(file, name string) bool {
	return strings.HasPrefix(name, "src/") && !usualTests.MatchString(name) && (f.isDeclared(file) || isSource(file) && f.rootOf(file, name) == "src")
}

// isGenerated reports whether a file in the build's output is source that it wrote for production.
func (f *Files) isGenerated(file, name string) bool {
	return isSource(file) && (f.isDeclared(file) || generatedFolders.MatchString(name) && !strings.Contains(f.rootOf(file, name)+"/", "/test/"))
}

// isForDevelopment presumes so by a file's name in its module. Below a source folder, a name such as "test" is a package's.
func (f *Files) isForDevelopment(file string) bool {
	name := f.inModule(file)
	return !strings.HasPrefix(name, "src/main/") && !f.isDeclared(file) && deploy.IsForDevelopment(name)
}

var (
	codeComment   = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*`)
	packageClause = regexp.MustCompile(`(?:^|[\s;)])package\s+(?:object\s+)?([^\s;{]+)`)
)

// packageOf returns the package that a source file declares.
func (f *Files) packageOf(file string) string {
	text, _ := f.tree.Text(file, MaxFileBytes) // one that cannot be read is named later
	text, _, _ = bytes.Cut(text, []byte("\nimport "))
	clauses := 1
	if path.Ext(file) == ".scala" { // each clause names a package within the last
		clauses = -1
	}
	names := lists.Map(packageClause.FindAllSubmatch(codeComment.ReplaceAll(text, []byte(" ")), clauses), func(match [][]byte) string { return string(match[1]) })
	return strings.ReplaceAll(strings.Join(names, "."), "`", "")
}

// rootOf returns the folder of a source file's name in its module, without the folders of its package.
func (f *Files) rootOf(file, name string) string {
	return strings.TrimSuffix(path.Dir(name), "/"+strings.ReplaceAll(f.packageOf(file), ".", "/"))
}

var (
	importsTests = regexp.MustCompile(`(?m)(^|;)\s*import\s+(static\s+)?(org\.junit|junit\.framework|org\.testng|spock\.lang|kotlin\.test|org\.mockito|org\.openjdk\.jmh)\.`)
	declaresTest = regexp.MustCompile(`@(\w*Test\w*|Benchmark|RunWith|ExtendWith)\b|extends\s+(TestCase|Specification)\b`)
)

// isTest is for a source file outside the usual layout. A script in another language there is a tool's, such as a Jenkinsfile's library.
func (f *Files) isTest(file string) bool {
	text, _ := f.tree.Text(file, MaxFileBytes) // one that cannot be read is named later
	if f.isDeclared(file) {                    // production may borrow a test framework's assertions
		return importsTests.Match(text) && declaresTest.Match(text)
	}
	return importsTests.Match(text) || path.Ext(file) != ".java" && !bytes.Contains(text, []byte("package ")) && !strings.Contains("/"+file, "/src/")
}

// All returns every file that an analysis may read.
func (f *Files) All() []string { return slices.Concat(f.Sources, f.Classes, f.Archives, f.Others) }

// Opened returns the files whose text has been asked for.
func (f *Files) Opened() (files []string) {
	for file := range f.opened.Range {
		files = append(files, file.(string))
	}
	slices.Sort(files)
	return files
}

// Matching returns the files that fit a pattern, from the build's folder or a module's.
func (f *Files) Matching(pattern string) (files []string) {
	for _, file := range slices.Concat(f.Others, f.Sources) {
		if slices.ContainsFunc(f.Folders, func(dir string) bool { return source.IsBelow(file, dir) && source.Match(pattern, relative(dir, file)) }) {
			files = append(files, file)
		}
	}
	return files
}

var (
	// markupComment also matches character data, in which nothing starts a comment.
	markupComment = regexp.MustCompile(`(?s)<!--.*?-->|<!\[CDATA\[.*?\]\]>`)
	lineComment   = regexp.MustCompile(`(?m)^[ \t]*#.*$`)
)

// Text returns that of a file, with blank lines for the comments of XML, YAML and properties.
func (f *Files) Text(file string) (string, error) {
	f.opened.Store(file, true)
	text, err := f.tree.Text(file, maxTextBytes)
	switch strings.ToLower(path.Ext(file)) {
	case ".xml":
		text = markupComment.ReplaceAllFunc(text, func(part []byte) []byte {
			if part[2] == '[' {
				return part
			}
			return bytes.Repeat([]byte("\n"), bytes.Count(part, []byte("\n")))
		})
	case ".properties", ".yml", ".yaml":
		text = lineComment.ReplaceAll(text, nil)
	}
	return string(text), err
}

// Package checkout reads a build's own part of a Java program: its classes or source, its
// resources, and its settings. What only tests and tools use is left out.
package checkout

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"salve/internal/deploy"
	"salve/internal/lang/java/jar"
	"salve/internal/lists"
	"salve/internal/source"
)

// MaxFileBytes is the size of the largest source file or resource that is read.
const MaxFileBytes = jar.MaxResourceBytes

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

	resources func() []jar.Resource
	settings  func() []Setting
	words     map[string]bool
	// inCode holds the keys in the strings of the code.
	inCode []Setting
}

var (
	sourceEndings = []string{".java", ".kt", ".groovy", ".scala", ".clj", ".aj"}
	// testSets matches the source sets of tests and benchmarks, and the code that builds the project.
	testSets = regexp.MustCompile(`^(src/(test|it|jmh|site|testFixtures|test[A-Z0-9-][^/]*|[^/]*(Test|Tests|-test|-tests))|buildSrc|build-logic|gradle/wrapper|\.mvn|\.gradle|\.idea|\.github)/`)
	// classFolders matches where Maven, Gradle and IDEs write production's classes, and generatedFolders the sources that a build writes.
	classFolders     = regexp.MustCompile(`^(target/classes|build/classes/[a-z]+/main|build/classes/main|build/tmp/kotlin-classes/main)/`)
	generatedFolders = regexp.MustCompile(`^(target/generated-sources|build/generated[^/]*)/`)
	buildScripts     = []string{"pom.xml", "build.gradle", "build.gradle.kts"}
)

// List finds the files of the build in some folders. Those below the folder of another build belong to that one.
func List(tree *source.Tree, deployment *deploy.Deployment, folders, otherBuilds []string) *Files {
	f := &Files{tree: tree, deployment: deployment, Folders: lists.Distinct(folders), words: map[string]bool{}}
	f.resources, f.settings = sync.OnceValue(f.readResources), sync.OnceValue(f.readSettings)
	for _, file := range tree.Files {
		if owner := deepest(slices.Concat(f.Folders, otherBuilds), file); slices.Contains(f.Folders, owner) {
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
	module := "."
	for dir := range ancestors(file) {
		if testSets.MatchString(relative(module, dir) + "/") {
			break
		} else if slices.Contains(f.Folders, dir) || f.tree.HasFolder(dir+"/src/main") || slices.ContainsFunc(buildScripts, func(name string) bool { return f.tree.Has(dir + "/" + name) }) {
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
	case testSets.MatchString(name):
	case isOutput && ending == ".class" && classFolders.MatchString(name):
		f.Classes = append(f.Classes, file)
	case isOutput && (!generatedFolders.MatchString(name) || !slices.Contains(sourceEndings, ending) || strings.Contains(name, "/test/")):
	case slices.Contains(sourceEndings, ending):
		if strings.HasPrefix(name, "src/main/") || !f.isTest(file) {
			f.Sources = append(f.Sources, file)
		}
	case ending == ".class":
		if strings.Contains(file, "WEB-INF/classes/") || strings.HasPrefix(name, "src/") {
			f.Classes = append(f.Classes, file)
		}
	case ending == ".jar":
		if !strings.HasSuffix(file, "-sources.jar") && !strings.HasSuffix(file, "-javadoc.jar") && !deploy.IsForDevelopment(file) {
			f.Archives = append(f.Archives, file)
		}
	default:
		f.Others = append(f.Others, file)
	}
}

var importsTests = regexp.MustCompile(`(?m)^\s*import\s+(static\s+)?(org\.junit|junit\.framework|org\.testng|spock\.lang|kotlin\.test|org\.mockito)\.`)

// isTest is for a source file outside the usual layout. A script in another language there is a tool's, such as a Jenkinsfile's library.
func (f *Files) isTest(file string) bool {
	text, _ := f.tree.Text(file, MaxFileBytes) // one that cannot be read is named later
	return importsTests.Match(text) || path.Ext(file) != ".java" && !bytes.Contains(text, []byte("package ")) && !strings.Contains("/"+file, "/src/")
}

// All returns every file that an analysis may read.
func (f *Files) All() []string { return slices.Concat(f.Sources, f.Classes, f.Archives, f.Others) }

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
	markupComment = regexp.MustCompile(`(?s)<!--.*?-->`)
	lineComment   = regexp.MustCompile(`(?m)^[ \t]*#.*$`)
)

// Text returns that of a file, with blank lines for the comments of XML, YAML and properties.
func (f *Files) Text(file string) (string, error) {
	text, err := f.tree.Text(file, MaxFileBytes)
	switch strings.ToLower(path.Ext(file)) {
	case ".xml":
		text = markupComment.ReplaceAllFunc(text, func(comment []byte) []byte { return bytes.Repeat([]byte("\n"), bytes.Count(comment, []byte("\n"))) })
	case ".properties", ".yml", ".yaml":
		text = lineComment.ReplaceAll(text, nil)
	}
	return string(text), err
}

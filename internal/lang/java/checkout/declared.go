package checkout

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/source"
)

var (
	// notProduction matches the parts of a POM whose folders are those of tests or of checkers.
	notProduction = regexp.MustCompile(`(?s)<testResources>.*?</testResources>|<sourceDirectories>.*?</sourceDirectories>|<execution>.*?</execution>`)
	testGoal      = regexp.MustCompile(`<goal>[^<]*[tT]est`)
	mavenSources  = regexp.MustCompile(`<(?:sourceDirectory|sourceDir|source)>\s*([^<]+?)\s*<`)
	mavenOthers   = regexp.MustCompile(`(?s)(?:<resource>.*?<directory>|<warSourceDirectory>)\s*([^<]+?)\s*<`)
	// gradleFolders matches folders, a source set that production takes in, or a name that tells whose the next folders are.
	gradleFolders = regexp.MustCompile(`([sS]rcDirs?\b[^\n;]*)|\b(?:implementation|api|runtimeOnly|from)\W+sourceSets\W+(\w+)|\b(main|jmh|\w*[tT]est\w*)\b`)
	quoted        = regexp.MustCompile(`["']([^"']+)["']`)
	knownFolders  = strings.NewReplacer("${project.basedir}", ".", "${basedir}", ".", "${pom.basedir}", ".", "${project.build.directory}", "target", "${project.parent.basedir}", "..",
		"${projectDir}", ".", "$projectDir", ".", "${buildDir}", "build", "$buildDir", "build",
		// The build's own folder is one of those that are tried.
		"${rootDir}", ".", "$rootDir", ".", "${rootProject.projectDir}", ".", "${maven.multiModuleProjectDirectory}", ".", `\`, "/")
)

// declaredIn returns the folders that a build script gives production, for source and for resources.
func declaredIn(name, text string) (sources, resources []string) {
	first := func(match []string) string { return match[1] }
	if name == "pom.xml" {
		text = notProduction.ReplaceAllStringFunc(text, func(part string) string {
			if strings.HasPrefix(part, "<execution>") && !testGoal.MatchString(part) {
				return part
			}
			return ""
		})
		return lists.Map(mavenSources.FindAllStringSubmatch(text, -1), first), lists.Map(mavenOthers.FindAllStringSubmatch(text, -1), first)
	}
	set := "main"
	for _, match := range gradleFolders.FindAllStringSubmatch(text, -1) {
		switch folders, _, _ := strings.Cut(match[1], " }"); {
		case match[2] != "":
			sources = append(sources, "src/"+match[2])
		case match[3] != "":
			set = match[3]
		case set == "main":
			sources = append(sources, lists.Map(quoted.FindAllStringSubmatch(folders, -1), first)...)
		}
	}
	return sources, nil
}

// readDeclared finds the folders that the build scripts give production. What one script says is tried in each module, which may inherit it.
func (f *Files) readDeclared() {
	var sources, resources, tests []string
	for _, dir := range f.Folders {
		for _, name := range buildScripts {
			if script := path.Join(dir, name); f.tree.Has(script) {
				text, _ := f.Text(script) // the inventory names one that cannot be read
				code, others := declaredIn(name, text)
				tests = append(tests, testsIn(text)...)
				sources, resources = append(sources, code...), append(resources, others...)
				for _, folder := range code {
					if !strings.Contains(knownFolders.Replace(folder), "$") && !fs.ValidPath(path.Join(dir, knownFolders.Replace(folder))) {
						f.unread = append(f.unread, gapAt(script, 1, "%s takes source from %s, which is outside the project", script, folder))
					}
				}
			}
		}
	}
	f.sourceRoots, f.testRoots = f.inEachModule(sources), f.inEachModule(tests)
	// A module's own folder, or one above it, is named for the sake of a few files such as a licence.
	f.resourceRoots = slices.DeleteFunc(f.inEachModule(resources), func(root string) bool {
		return slices.ContainsFunc(f.Folders, func(dir string) bool { return source.IsBelow(dir+"/", root) })
	})
}

func (f *Files) inEachModule(folders []string) (roots []string) {
	for _, folder := range lists.Set(folders) {
		for _, dir := range f.Folders {
			if root := path.Join(dir, knownFolders.Replace(folder)); root == "." || f.tree.HasFolder(root) {
				roots = append(roots, root)
			}
		}
	}
	return roots
}

// isDeclared reports whether a build script gives production a folder that holds a file.
func (f *Files) isDeclared(file string) bool {
	return deepest(f.sourceRoots, file) != "" || !isSource(file) && deepest(f.resourceRoots, file) != ""
}

var (
	startsClass = regexp.MustCompile(`(?i)(?:main|start)[-._]?(?:class|verticle)\w*(?:\.set)?\W+([a-z]\w*(?:\.[\w$]+)+)`)
	// mavenProperty matches a use of one that may hold such a class.
	mavenProperty = regexp.MustCompile(`(?i)(?:main|start)[-._]?class>\s*\$\{([^}]+)\}`)
)

// startedClasses returns those that a build script names as where the program starts.
func startedClasses(text string) (classes []string) {
	for _, match := range mavenProperty.FindAllStringSubmatch(text, -1) {
		if _, after, found := strings.Cut(text, "<"+match[1]+">"); found {
			value, _, _ := strings.Cut(after, "<")
			classes = append(classes, strings.TrimSpace(value))
		}
	}
	for _, match := range startsClass.FindAllStringSubmatch(strings.ReplaceAll(text, "${", "_"), -1) {
		classes = append(classes, match[1])
	}
	return classes
}

// testsIn returns the source folders that a POM adds for tests.
func testsIn(text string) (folders []string) {
	for _, part := range notProduction.FindAllString(text, -1) {
		if strings.Contains(part, "<goal>add-test-source") {
			folders = append(folders, lists.Map(mavenSources.FindAllStringSubmatch(part, -1), func(match []string) string { return match[1] })...)
		}
	}
	return folders
}

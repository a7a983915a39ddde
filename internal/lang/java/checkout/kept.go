package checkout

import (
	"path"
	"regexp"
	"strings"
)

var (
	dependencyElement = regexp.MustCompile(`(?s)<dependency>.*?</dependency>`)
	systemPath        = regexp.MustCompile(`<systemPath>\s*([^<]+?)\s*<`)
	artifactID        = regexp.MustCompile(`<artifactId>\s*([^<]+?)\s*<`)
)

// Kept returns the one of [Files.Archives] that is a release's jar, or "". A POM gives its path for the system scope, or it
// lies in a repository within the project. inRepository is its path in any repository.
func (f *Files) Kept(artifact, inRepository string) string {
	for _, file := range f.Archives {
		if strings.HasSuffix("/"+file, "/"+inRepository) || f.systemJars()[file] == artifact {
			return file
		}
	}
	return ""
}

// readSystemJars returns the artifact that each file of the system scope is.
func (f *Files) readSystemJars() map[string]string {
	artifacts := map[string]string{}
	for _, dir := range f.Folders {
		text, _ := f.Text(path.Join(dir, "pom.xml")) // a Gradle module has none
		for _, element := range dependencyElement.FindAllString(text, -1) {
			if file, id := systemPath.FindStringSubmatch(element), artifactID.FindStringSubmatch(element); file != nil && id != nil {
				artifacts[path.Join(dir, knownFolders.Replace(file[1]))] = id[1]
			}
		}
	}
	return artifacts
}

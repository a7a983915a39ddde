// Package maven reads Maven repositories, and resolves dependencies as Maven 3 does, with no JVM.
//
// A [Client] holds the user's settings and the cache. A [Resolver] looks in the repositories
// of one build: it gives files, versions, effective POMs and dependency graphs. A [Project]
// adds the POMs of a checkout.
//
// The user's own repositories are always used. One that only a project or a POM names is
// contacted if the user has allowed it, and never gets the credentials of settings.xml.
package maven

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

// An Artifact names one file of a release.
type Artifact struct {
	Group, ID, Version string
	Classifier         string
	// Type is a dependency's type or a file's extension, such as "test-jar", "pom" or
	// "module". Empty means "jar".
	Type string
}

// Name returns "group:artifact".
func (a Artifact) Name() string { return a.Group + ":" + a.ID }

// String returns "group:artifact:version".
func (a Artifact) String() string { return a.Name() + ":" + a.Version }

func (a Artifact) pom() Artifact {
	return Artifact{Group: a.Group, ID: a.ID, Version: a.Version, Type: "pom"}
}

// file returns the classifier and the extension that the type stands for.
func (a Artifact) file() (classifier, extension string) {
	switch a.Type {
	case "", "bundle", "ejb", "maven-plugin", "modular-jar", "classpath-jar":
		return a.Classifier, "jar"
	case "test-jar":
		return cmp.Or(a.Classifier, "tests"), "jar"
	case "ejb-client":
		return cmp.Or(a.Classifier, "client"), "jar"
	case "java-source":
		return cmp.Or(a.Classifier, "sources"), "jar"
	case "javadoc":
		return cmp.Or(a.Classifier, "javadoc"), "jar"
	}
	return a.Classifier, a.Type
}

// Variant tells a release's files apart: it is "classifier.extension", or empty for the main jar.
func (a Artifact) Variant() string {
	if classifier, extension := a.file(); classifier != "" || extension != "jar" {
		return classifier + "." + extension
	}
	return ""
}

// ArtifactOf returns the file of a release that has a [Artifact.Variant]. Its name is "group:artifact".
func ArtifactOf(name, version, variant string) Artifact {
	a := Artifact{Version: version}
	a.Group, a.ID, _ = strings.Cut(name, ":")
	if dot := strings.LastIndexByte(variant, '.'); dot >= 0 {
		a.Classifier, a.Type = variant[:dot], variant[dot+1:]
	}
	return a
}

// A key is an artifact without its version. A graph holds one version for each.
type key struct{ group, id, classifier, extension string }

func (a Artifact) key() key {
	classifier, extension := a.file()
	return key{a.Group, a.ID, classifier, extension}
}

// HoldsItsDependencies reports whether the file is an archive with its libraries inside,
// which Maven therefore leaves out of the graph.
func (a Artifact) HoldsItsDependencies() bool {
	return a.Type == "war" || a.Type == "ear" || a.Type == "rar" || a.Type == "par"
}

func (a Artifact) isSnapshot() bool { return strings.HasSuffix(a.Version, "-SNAPSHOT") }

// folder returns where a repository keeps all the versions.
func (a Artifact) folder() string { return strings.ReplaceAll(a.Group, ".", "/") + "/" + a.ID }

// path returns the file's place in a repository. The stamp is the version in the file's
// name, which differs from the folder's for a deployed snapshot.
func (a Artifact) path(stamp string) string {
	classifier, extension := a.file()
	if classifier != "" {
		classifier = "-" + classifier
	}
	return a.folder() + "/" + baseVersion(a.Version) + "/" + a.ID + "-" + stamp + classifier + "." + extension
}

// checkParts refuses the coordinates that could lead out of a repository's folder.
func checkParts(parts ...string) error {
	for _, part := range parts {
		switch {
		case strings.Contains(part, "${"):
			return fmt.Errorf("%s needs a property that no POM defines, or that expands without end; define it in <properties>, or with -D in .mvn/maven.config", part)
		case part == "":
			return fmt.Errorf("it lacks a groupId, an artifactId or a version; add it")
		case part[0] == '.' || strings.ContainsAny(part, `/\:"<>|?*`) || strings.ContainsFunc(part, unicode.IsControl):
			return fmt.Errorf("%q cannot be part of Maven coordinates; correct it", part)
		}
	}
	return nil
}

func (a Artifact) check() error {
	classifier, extension := a.file()
	return checkParts(a.Group, a.ID, a.Version, cmp.Or(classifier, "none"), extension)
}

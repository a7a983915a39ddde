package java

import (
	"strings"

	"salve/internal/inventory"
	"salve/internal/lang"
	"salve/internal/lang/java/gradle"
	"salve/internal/lang/java/maven"
	"salve/internal/version"
	"salve/internal/vuln"
)

// Ecosystem is that of Maven's repositories. A name is "group:artifact".
var Ecosystem = vuln.Define("Maven", vuln.Rules{
	ParseVersion: version.OSVOrder("Maven", version.AsWritten),
	PURLType:     "maven",
	Separator:    ":",
	ImportName:   importName,
	Aliases:      strings.Fields("java-archive jenkins-plugin jar pom gradle sbt"),
})

// Language is Java, with Maven and Gradle.
var Language = lang.Language{Ecosystem: Ecosystem, Open: open}

func open(config lang.Config) (lang.Parts, error) {
	client := maven.NewClient(maven.Config{CacheDir: config.CacheDir, Offline: config.Offline, AllowIndexes: config.AllowIndexes, Status: config.Status})
	builds := &gradle.Reader{Ecosystem: Ecosystem, Client: client, NoResolve: config.NoResolve}
	return lang.Parts{Files: inventory.Reader{Formats: inventory.Always(Formats), Scan: builds.Scan, Scans: gradle.Scans}}, nil
}

func importName(name string) string {
	group, _, _ := strings.Cut(name, ":")
	return strings.ReplaceAll(group, "-", ".")
}

package java

import (
	"strings"

	"salve/internal/inventory"
	"salve/internal/lang"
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
var Language = lang.Language{Ecosystem: Ecosystem, Open: lang.FilesOnly(inventory.Reader{Formats: inventory.Always(Formats)})}

func importName(name string) string {
	group, _, _ := strings.Cut(name, ":")
	return strings.ReplaceAll(group, "-", ".")
}

package java_test

import (
	"path/filepath"
	"strings"
	"testing"

	"salve/internal/lang/java/maven/maventest"
	"salve/internal/vuln"
)

// install puts "group:artifact:version" in the local repository of a home folder, and returns its jar's path. A nil jar is left out.
func install(t testing.TB, home, release, classifier string, jar []byte, pom ...string) string {
	t.Helper()
	parts := strings.Split(release, ":")
	stem := filepath.Join(home, ".m2", "repository", parts[0], parts[1], parts[2], parts[1]+"-"+parts[2])
	write(t, stem+".pom", []byte(maventest.POM(release, pom...)))
	file := strings.TrimSuffix(stem+"-"+classifier, "-") + ".jar"
	if jar != nil {
		write(t, file, jar)
	}
	return file
}

// flawIn returns a finding in one of the project's releases, whose advisory names a symbol.
func (o opened) flawIn(t testing.TB, release, symbol string) vuln.Finding {
	t.Helper()
	for _, pkg := range o.packages {
		if pkg.Name+":"+pkg.Version == release {
			return vuln.Finding{Package: pkg, Advisory: vuln.Advisory{ID: "TEST-" + symbol, Symbols: []string{symbol}}}
		}
	}
	t.Fatalf("the project does not use %s", release)
	return vuln.Finding{}
}

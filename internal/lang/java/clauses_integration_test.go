//go:build integration

package java_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// TestClausesInBytecode demands the same answers of javac's classes. For Java 8 it joins strings
// with a builder and reaches private members through accessors, and for Java 17 it does neither.
func TestClausesInBytecode(t *testing.T) {
	sources := readLibrary(t)
	library := libraryJar(t, sources)
	for _, release := range []string{"8", "17"} {
		cases := slices.DeleteFunc(readClauseCases(t, sources), func(c *clauseCase) bool {
			return strings.Contains(c.source, "@lombok.") || release == "8" && strings.Contains(c.source, "record ")
		})
		dir := t.TempDir()
		var names []string
		for _, file := range sources {
			names = append(names, file.Path)
			write(t, filepath.Join(dir, file.Path), file.Text)
		}
		for _, c := range cases {
			names = append(names, c.pkg+"/App.java")
			write(t, filepath.Join(dir, c.pkg, "App.java"), []byte(c.source))
		}
		write(t, filepath.Join(dir, "sources"), []byte(strings.Join(names, "\n")))
		javac := exec.CommandContext(t.Context(), "javac", "-J-XX:TieredStopAtLevel=1", "-nowarn", "-source", release, "-target", release, "-d", "classes", "@sources")
		javac.Dir = dir
		if output, err := javac.CombinedOutput(); err != nil {
			t.Fatalf("javac: %v\n%s", err, output)
		}
		for _, c := range cases {
			t.Run(release+"/"+c.name, func(t *testing.T) {
				files, _ := filepath.Glob(filepath.Join(dir, "classes", c.pkg, "*.class"))
				classes := fstest.MapFS{}
				for _, file := range files {
					data, err := os.ReadFile(file)
					must(t, err)
					classes["target/classes/"+c.pkg+"/"+filepath.Base(file)] = &fstest.MapFile{Data: data}
				}
				c.check(t, library, classes)
			})
		}
	}
}

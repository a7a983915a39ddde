package gradle_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"salve/internal/inventory"
	"salve/internal/lang/java"
	"salve/internal/lang/java/gradle"
	"salve/internal/lang/java/gradle/build"
	"salve/internal/lang/java/gradle/gradletest"
	"salve/internal/lang/java/maven/maventest"
)

// builds returns the files of each folder in testdata/builds.txtar. One of them is "want".
func builds(t testing.TB) map[string]map[string]string {
	data, err := os.ReadFile("testdata/builds.txtar")
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]map[string]string{}
	for _, file := range txtar.Parse([]byte(strings.ReplaceAll(string(data), "\r", ""))).Files {
		name, path, _ := strings.Cut(file.Name, "/")
		if all[name] == nil {
			all[name] = map[string]string{}
		}
		all[name][path] = string(file.Data)
	}
	return all
}

func describe(inv *inventory.Inventory) (text string) {
	flag := func(set bool, word string) string { return map[bool]string{true: " " + word}[set] }
	for _, p := range inv.Packages() {
		text += fmt.Sprintf("%s:%s %s:%d%s%s%s\n", p.Name, p.Version, p.File, p.Line, flag(p.Dev, "dev"), flag(p.Resolved, "resolved"), flag(len(p.Via) > 0, "via "+strings.Join(p.Via, " ")))
	}
	for _, u := range inv.Unchecked {
		why, _, _ := strings.Cut(u.Why, ";")
		text += fmt.Sprintf("unchecked %s:%d%s%s%s: %s\n", u.File, u.Line, flag(u.Name != "", u.Name), flag(u.Dev, "dev"), flag(u.Fault, "fault"), why)
	}
	return text
}

func TestBuilds(t *testing.T) {
	reader := &gradle.Reader{Ecosystem: java.Ecosystem, Client: gradletest.Client(t)}
	saved := map[string]func(string) string{
		"plain":        func(text string) string { return text },
		"BOM and CRLF": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
	}
	for name, files := range builds(t) {
		for how, save := range saved {
			t.Run(name+" "+how, func(t *testing.T) {
				dir := t.TempDir()
				for path, text := range files {
					maventest.Write(t, filepath.Join(dir, path), save(text))
				}
				inv, err := inventory.Scan(t.Context(), inventory.Options{Dir: dir, Readers: []inventory.Reader{{Scan: reader.Scan, Scans: gradle.Scans}}})
				if err != nil {
					t.Fatal(err)
				}
				if got := describe(inv); got != files["want"] {
					t.Errorf("got:\n%swant:\n%s", got, files["want"])
				}
			})
		}
	}
}

// FuzzScripts follows a text as each kind of file that a build has.
func FuzzScripts(f *testing.F) {
	for _, files := range builds(f) {
		for path, text := range files {
			if path != "want" {
				f.Add(text)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"build.gradle", "build.gradle.kts", "settings.gradle", "gradle/libs.versions.toml", "gradle.properties"} {
			files := map[string]string{"build.gradle": "dependencies { api libs.a; api libs.bundles.b }"}
			if name == "build.gradle.kts" {
				clear(files)
			}
			files[name] = text
			open := func(path string) ([]byte, error) { return []byte(files[path]), nil }
			for _, b := range build.LoadAll(build.Files{All: slices.Sorted(maps.Keys(files)), Open: open}) {
				for _, p := range b.Projects {
					p.Classpaths()
				}
			}
		}
	})
}

func TestReport(t *testing.T) {
	got := gradle.ParseReport(`Project ':app' - An application
runtimeClasspath - Runtime classpath of source set 'main'.
+--- project :lib
|    \--- g:a:1.0 -> 1.1 (*)
+--- g:b -> 2.0
+--- g:c:{strictly 3.0} -> 3.0 (c)
+--- g:d:4.0 FAILED
+--- g:e:5.0 (n)
\--- g:f:1.0 -> h:f:6.0
`)
	if want := "[{:app runtimeClasspath g:a 1.1} {:app runtimeClasspath g:b 2.0} {:app runtimeClasspath h:f 6.0}]"; fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
}

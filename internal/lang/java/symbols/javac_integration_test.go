//go:build integration

package symbols

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"salve/internal/lang/java/maven/maventest"
)

// edits are made to the sample one at a time.
var edits = []struct{ old, replacement, want string }{
	{"", "", ""},
	{"size < room", "size <= room", "modified function a.Sample.fits"},
	{"size < room", "room < size", "modified function a.Sample.fits"},
	{`"name="`, `"name:"`, "modified function a.Sample.describe"},
	{"allows(name);\n        describe(name, 0, null);", "describe(name, 0, null); allows(name);", "modified function a.Sample.handle"},
	{"LIMIT = 100", "LIMIT = 10", "modified value a.Sample.LIMIT"},
	{`@Role("user")`, `@Role("admin")`, "modified value a.Sample.owner"},
	{"private int depth", "private transient int depth", "modified value a.Sample.depth"},
	{`asList("file")`, `asList("file", "jar")`, "modified module a.Sample.<clinit>"},
	{`startsWith("/")`, `startsWith("//")`, "modified function a.Sample.filter"},
	{"? 7 :", "? 8 :", "modified function a.Sample.task"},
	{"case FAST: return 1;", "case OFF: return 1;", "modified function a.Sample.first"},
	{"case FAST: return 1;", "case OFF: case FAST: return 1;", "modified function a.Sample.first"},
	{"return null; }", "return new Object[] { new Object() {}, (Runnable) () -> {} }; }", "modified function a.Sample.early"},
	{"catch (FileNotFoundException e)", "catch (IOException e)", "modified function a.Sample.read"},
	{"depth = 3", "total = 3", "modified function a.Sample$Inner.visit"},
	{"extends Base", "extends Base implements Serializable", "modified class a.Sample"},
	{"// more", "void check() { throw new Error(); }", "modified class a.Sample, added function a.Sample.check"},
}

// The sample is compiled for Java 8 with no debug information, and each edit of it for Java 17 with all.
func TestOnlyEditsShow(t *testing.T) {
	sample, err := os.ReadFile("testdata/Sample.java")
	if err != nil {
		t.Fatal(err)
	}
	// Each edit has a package of its own, so that javac starts only twice.
	compile := func(edited bool, options ...string) string {
		dir := t.TempDir()
		for i, edit := range edits {
			text := strings.Replace(string(sample), "package a;", fmt.Sprintf("package a%d;", i), 1)
			if edited {
				text = strings.Replace(text, edit.old, edit.replacement, 1)
			}
			file := filepath.Join(dir, fmt.Sprint("a", i), "Sample.java")
			maventest.Write(t, file, text)
			options = append(options, file)
		}
		if out, err := exec.CommandContext(t.Context(), "javac", options...).CombinedOutput(); err != nil {
			t.Fatalf("javac: %v\n%s", err, out)
		}
		return dir
	}
	before, after := compile(false, "--release", "8", "-g:none"), compile(true, "--release", "17", "-g", "-parameters")
	for i, edit := range edits {
		pkg := fmt.Sprint("a", i)
		diff := difference(t, classesIn(t, before, pkg), classesIn(t, after, pkg))
		if got := strings.ReplaceAll(spelled(diff.Changed), pkg+".", "a."); got != edit.want || len(diff.Unparsed) > 0 {
			t.Errorf("with %q: got %q with %v unparsed, want %q", edit.replacement, got, diff.Unparsed, edit.want)
		}
	}
}

func classesIn(t *testing.T, dir, pkg string) files {
	t.Helper()
	names, _ := filepath.Glob(filepath.Join(dir, pkg, "*.class"))
	if len(names) == 0 {
		t.Fatalf("%s has no classes", pkg)
	}
	classes := files{}
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		classes[pkg+"/"+filepath.Base(name)] = string(data)
	}
	return classes
}

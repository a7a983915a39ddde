//go:build integration

package compile

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"salve/internal/lang/java/classfile"
	"salve/internal/lang/java/code"
)

func TestSourceCoversWhatJavacCompiles(t *testing.T) {
	app, library := filesIn(t, "testdata/fixture/app", ".java"), filesIn(t, "testdata/fixture/lib", ".java")
	out := t.TempDir()
	args := []string{"-J-XX:TieredStopAtLevel=1", "-proc:none", "-d", out}
	for _, f := range slices.Concat(app, library) {
		args = append(args, f.Path)
	}
	if output, err := exec.CommandContext(t.Context(), "javac", args...).CombinedOutput(); err != nil {
		t.Fatalf("javac: %v\n%s", err, output)
	}
	all := map[string]*code.Class{}
	c := comparison{lookup: func(name string) *code.Class { return all[name] }}
	for _, f := range filesIn(t, out, ".class") {
		class, err := classfile.Read(f.Text, false)
		if err != nil {
			t.Fatalf("%s: %v", f.Path, err)
		}
		if all[class.Name] = class; strings.HasPrefix(class.Name, "app.") && (!class.Flags.Has(code.Synthetic) || len(class.Annotations) > 0) {
			c.bytecode = append(c.bytecode, class)
		}
	}
	dependencies := func(name string) *code.Class {
		if !strings.HasPrefix(name, "lib.") {
			return nil
		}
		return all[name]
	}

	for name, results := range map[string][]Result{
		"with the library as class files": Compile(t.Context(), app, dependencies),
		"with the library as source":      Compile(t.Context(), slices.Concat(app, library), nil)[:len(app)],
	} {
		c.source = nil
		for _, r := range results {
			if r.Err != nil || r.Unresolved != nil || malformed(r) != "" {
				t.Fatalf("%s: %s: error %v, unresolved %v %s", name, r.Path, r.Err, r.Unresolved, malformed(r))
			}
			c.source = append(c.source, r.Classes...)
		}
		missed, checked := c.misses()
		absent, unlike := c.differences()
		if problems := slices.Concat(missed, absent, unlike); len(problems) > 0 || checked < 250 {
			t.Errorf("%s, of %d steps:\n%s", name, checked, strings.Join(problems, "\n"))
		}
		// Steps that name no class would cover anything. Three calls rest on the type arguments of an outer class, which are not followed.
		if untyped := slices.DeleteFunc(listing(results), func(line string) bool { return !strings.Contains(line, ": virtual .") }); len(untyped) > 3 {
			t.Errorf("%s, these calls name no class:\n%s", name, strings.Join(untyped, "\n"))
		}
	}
}

func filesIn(t *testing.T, dir, extension string) (files []File) {
	t.Helper()
	if err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != extension {
			return err
		}
		text, err := os.ReadFile(path)
		files = append(files, File{filepath.ToSlash(path), text})
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

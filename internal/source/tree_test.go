package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"salve/internal/textfile"
)

// open writes a project into base/project. A content of "-> target" makes a link.
func open(t *testing.T, files map[string]string, options Options) *Tree {
	t.Helper()
	root := filepath.Join(t.TempDir(), "project")
	for name, content := range files {
		full := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(full), 0o755)
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			err = errors.Join(err, os.Symlink(strings.Replace(target, "$ROOT", root, 1), full))
		} else {
			err = errors.Join(err, os.WriteFile(full, []byte(content), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	tree, err := Open(t.Context(), root, options)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func same[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestFoldersAreSetAsideAndStayReadable(t *testing.T) {
	files := map[string]string{
		"app.py": "", "node_modules/a/index.js": "a", ".git/HEAD": "", "env/pyvenv.cfg": "", "env/bin/tool": "", "target/CACHEDIR.TAG": "",
		"vendor/modules.txt": "", "svc/pyvenv.cfg": "", "svc/main.py": "", "svc/lib/site-packages/x.py": "", "old/a.py": "",
	}
	tree := open(t, files, Options{Exclude: []string{"old/"}})
	same(t, "files", tree.Files, "app.py", "svc/main.py", "svc/pyvenv.cfg")
	same(t, "set aside", tree.SetAside, Folder{".git", History, false}, Folder{"env", Environment, false}, Folder{"node_modules", Installed, false},
		Folder{"svc", Environment, true}, Folder{"svc/lib/site-packages", Installed, false}, Folder{"target", Cache, false}, Folder{"vendor", Vendored, false})
	same(t, "excluded", tree.Excluded, "old")
	same(t, "below", tree.Below("svc"), "svc/main.py", "svc/pyvenv.cfg")
	if text, err := fs.ReadFile(tree.FS(), "node_modules/a/index.js"); string(text) != "a" {
		t.Errorf("got %q, %v", text, err)
	}
	if distrusted := open(t, files, Options{Distrust: true}); !distrusted.Has("env/bin/tool") || !distrusted.Has("target/CACHEDIR.TAG") {
		t.Errorf("a marker hid a folder: %v", distrusted.Files)
	}
}

func TestLinksInsideAreFollowed(t *testing.T) {
	tree := open(t, map[string]string{
		"common/util.py": "util", "api/shared": "-> ../common", "api/main.py": "-> $ROOT/common/util.py", "common/up": "-> ..",
		"a/b": "-> ../b", "b/a": "-> ../a", "b/x": "", "static/lib": "-> ../node_modules/lib", "node_modules/lib/x.js": "", "loop": "-> loop",
	}, Options{})
	same(t, "files", tree.Files, "a/b/x", "api/main.py", "api/shared/util.py", "b/x", "common/util.py")
	for _, name := range []string{"api/main.py", "api/shared/util.py", "common/up/common/util.py"} {
		if text, err := tree.Text(name, 100); string(text) != "util" {
			t.Errorf("%s: got %q, %v", name, text, err)
		}
	}
	if !slices.Contains(tree.Links, Link{"static/lib", "node_modules/lib"}) || tree.Real("api/shared/util.py") != "common/util.py" {
		t.Errorf("links: %v", tree.Links)
	}
	if len(tree.Gaps) != 1 || tree.Gaps[0].Path != "loop" {
		t.Errorf("gaps: %v", tree.Gaps)
	}
}

func TestNothingLeadsOutside(t *testing.T) {
	tree := open(t, map[string]string{
		"../code/svc/main.py": "secret", "../data/a.csv": "", "svc": "-> ../code", "data": "-> ../data", "f.py": "-> ../code/svc/main.py", "logs": "-> /no/such",
		".gitmodules": "[submodule \"e\"]\r\n\tpath = engine\r\n[submodule \"f\"]\n\tpath = full\n", "engine/.keep": "", "full/a.py": "",
	}, Options{})
	var got []string
	for _, gap := range tree.Gaps {
		got = append(got, fmt.Sprint(gap.Path, " ", gap.Kind, " ", gap.MayHold(func(name string) bool { return strings.HasSuffix(name, ".py") })))
	}
	same(t, "gaps", got, "data 2 false", "f.py 2 true", "logs 3 false", "svc 2 true", "engine 4 true")
	for _, name := range []string{"f.py", "svc/svc/main.py", "../code/svc/main.py", "/etc/passwd"} {
		if _, err := tree.Bytes(name, 100); !errors.Is(err, ErrOutside) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLinksCannotMultiplyWithoutEnd(t *testing.T) {
	files := map[string]string{"d30/f": ""}
	for i := range 30 {
		files[fmt.Sprintf("d%d/a", i)], files[fmt.Sprintf("d%d/b", i)] = fmt.Sprintf("-> ../d%d", i+1), fmt.Sprintf("-> ../d%d", i+1)
	}
	if tree := open(t, files, Options{}); len(tree.Gaps) == 0 || len(tree.Files) > maxFolderLinks+1 {
		t.Errorf("%d files, %d gaps", len(tree.Files), len(tree.Gaps))
	}
}

func TestReading(t *testing.T) {
	tree := open(t, map[string]string{"run": "\uFEFF#! /bin/sh\r\necho\r\n"}, Options{})
	if got := tree.Shebang("run"); got != "/bin/sh" {
		t.Errorf("shebang: %q", got)
	}
	if _, err := tree.Text("run", 3); !errors.Is(err, textfile.ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
	if _, err := tree.Text("absent", 3); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("absent: %v", err)
	}
}

func TestIgnoreRules(t *testing.T) {
	tree := open(t, map[string]string{".gitignore": "# x\r\n*_gen.go\r\n/dist/\n!keep_gen.go\n", "web/.gitignore": "generated\n"}, Options{})
	for name, want := range map[string]bool{
		"a/b_gen.go": true, "a/keep_gen.go": false, "dist/a.js": true, "web/dist/a.js": false, "web/src/generated/a.js": true, "generated/a.js": false,
	} {
		if tree.IsIgnored(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

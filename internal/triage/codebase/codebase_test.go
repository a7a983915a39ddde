package codebase

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"salve/internal/lang/all"
	"salve/internal/lang/langtest"
	"salve/internal/reach"
	"salve/internal/secret"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

func write(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		var err error
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			err = os.Symlink(target, path)
		} else {
			err = os.WriteFile(path, []byte(text), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func open(t *testing.T, config Config) *Codebase {
	t.Helper()
	c, err := Open(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func search(t *testing.T, c *Codebase, pattern, pkg string) []string {
	t.Helper()
	found, err := c.Search(t.Context(), Query{Pattern: regexp.MustCompile(pattern), Package: pkg, Limit: 50})
	if err != nil {
		return []string{err.Error()}
	}
	var hits []string
	for _, hit := range found.Hits {
		hits = append(hits, fmt.Sprintf("%s:%d", hit.File.Path, hit.Line))
	}
	return hits
}

func TestConfinement(t *testing.T) {
	top := write(t, t.TempDir(), map[string]string{
		"outside/notes.py": "marker", "site/lib/a.py": "marker", "site/other/b.py": "marker", "site/lib/out.py": "-> ../../outside/notes.py",
		"p/app.py": "marker", "p/alias.py": "-> app.py", "p/out.py": "-> ../outside/notes.py", "p/dir": "-> ../outside",
		"p/.env": "marker", "p/prod.ENV": "marker", "p/.env.local": "marker", "p/plain.py": "-> .env", "p/tls/server.key": "marker",
		"p/.git/config": "marker", "p/secrets/db.yml": "marker", "p/credentials.json": "marker", "p/secrets/load.py": "marker",
		"p/private/x.py": "marker", "p/home/state/x.json": "marker", "p/blob.py": "marker\x00\x01\x02\x00\x00\x03marker", "p/big.py": strings.Repeat("marker\n", maxFileBytes/6),
	})
	dir := filepath.Join(top, "p")
	c := open(t, Config{
		Dir: dir, Exclude: []string{"private"}, Private: []string{filepath.Join(dir, "home/state")},
		Sources: []reach.Source{{Package: vuln.Package{Name: "lib", Version: "1"}, Root: filepath.Join(top, "site"), Files: []string{"lib/a.py", "lib/out.py"}}},
	})
	for name, want := range map[string]error{
		"app.py": nil, "./alias.py": nil, filepath.Join(c.dir, "app.py"): nil, `secrets\load.py`: nil, "lib@1/lib/a.py": nil, "lib/a.py": nil,
		"../outside/notes.py": ErrOutside, filepath.Join(top, "outside/notes.py"): ErrOutside, "out.py": ErrOutside, "dir/notes.py": ErrOutside,
		"lib@1/lib/out.py": ErrOutside, "lib@1/other/b.py": ErrMissing, "lib@1/../../outside/notes.py": ErrOutside, "none.py": ErrMissing,
		".env": ErrWithheld, "prod.ENV": ErrWithheld, ".env.local": ErrWithheld, "plain.py": ErrWithheld, "tls/server.key": ErrWithheld,
		".git/config": ErrWithheld, "secrets/db.yml": ErrWithheld, "credentials.json": ErrWithheld, "home/state/x.json": ErrWithheld,
		"private/x.py": ErrExcluded, "tls": ErrFolder, "blob.py": ErrBinary, "big.py": textfile.ErrTooLarge,
	} {
		if _, err := c.Read(name); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
	if got, want := search(t, c, "marker", ""), []string{"app.py:1", "secrets/load.py:1"}; !slices.Equal(got, want) {
		t.Errorf("search found %q, want %q", got, want)
	}
	if got, want := search(t, c, "marker", "LIB"), []string{"lib@1/lib/a.py:1"}; !slices.Equal(got, want) {
		t.Errorf("search in the dependency found %q, want %q", got, want)
	}
	found, _ := c.Search(t.Context(), Query{Pattern: regexp.MustCompile("marker"), Limit: 9})
	if !slices.Equal(found.Skipped, []Path{{File: "big.py"}}) {
		t.Errorf("skipped %v, want big.py", found.Skipped)
	}
	if got, want := fmt.Sprint(found.Withheld), "[.env .env.local prod.ENV tls/server.key credentials.json secrets/db.yml]"; got != want {
		t.Errorf("withheld %s, want %s", got, want)
	}
}

func TestSecretsInOrdinaryFilesAreMasked(t *testing.T) {
	const value = "Hunter2Hunter2Hunter2Hunter2"
	c := open(t, Config{Secrets: secret.New([]string{"OWN_TOKEN=own-" + value}), Dir: write(t, t.TempDir(), map[string]string{
		"a.py": strings.ReplaceAll("SECRET_KEY = '$'\ndb = 'postgres://app:$@db/x'\nsend('ghp_$')\nuse('own-$')\nx = {\"api_key\": \"$\"}\n"+
			"K = '''-----BEGIN RSA PRIVATE KEY-----\n$\n-----END RSA PRIVATE KEY-----'''\ntoken = request.args['token']\n", "$", value),
		"b.yml": "password: " + value + "\n", "c.xml": "<password>" + value + "</password>\n",
	})})
	for _, name := range []string{"a.py", "b.yml", "c.xml"} {
		file, err := c.Read(name)
		if err != nil {
			t.Fatal(err)
		}
		for n := 1; n <= file.Len(); n++ {
			if strings.Contains(file.Line(n), value) {
				t.Errorf("%s:%d shows %q", name, n, file.Line(n))
			}
		}
	}
	if got := search(t, c, "Hunter", ""); len(got) > 0 {
		t.Errorf("a search confirms a secret at %q", got)
	}
	if got := search(t, c, `token = request\.args\['token'\]`, ""); !slices.Equal(got, []string{"a.py:9"}) {
		t.Errorf("code that handles a secret was found at %q", got)
	}
}

func TestCodeIsToldFromComments(t *testing.T) {
	// Each line starts with whether it is code.
	for file, marked := range map[string]string{
		"a.py":      "+import os  # x\n-# safe\n-\n+def f():\n-    r\"\"\"Safe,\n-    really(1)\"\"\"\n+    g('#', \"'''\")\n-    'safe'\n-)\n+h()",
		"a.rs":      "+fn f<'a>(x: &'a str) {\n-// safe\n-/* a\n-b() */\n+/* c */ g('\"');\n-/// safe\n+#[cfg(test)]\n-}",
		"A.java":    "-/**\n- * safe\n- */\n+log(\"/*\");\n+run();",
		"a.go":      "+x := `\n-// y\n-`\n+z()",
		"a.rb":      "-=begin\n-safe\n-=end\n+load x",
		"pom.xml":   "-<!-- safe\n-<b/> -->\n+<scope>test</scope>",
		"a.json":    "-{\n+\"debug\": \"off\"\n-}",
		"a.yml":     "-# safe\n+debug: false",
		"bin/run":   "-#!/bin/sh\n+exec app",
		"README.md": "-load(x) is safe",
	} {
		var lines []string
		var want []bool
		for line := range strings.SplitSeq(marked, "\n") {
			lines, want = append(lines, line[1:]), append(want, line[0] == '+')
		}
		if got := codeLines(file, lines); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", file, got, want)
		}
	}
}

func FuzzLines(f *testing.F) {
	f.Add("a.py", "x = '''\n\\")
	f.Add("a.rs", "/* é\n*/ -----BEGIN PRIVATE KEY-----\nAAAAAAAAAAAAAAAAAAAAAAAA\n")
	f.Fuzz(func(t *testing.T, name, text string) {
		lines := strings.Split(text, "\n")
		for i, isCode := range codeLines(name, lines) {
			if isCode && strings.TrimSpace(lines[i]) == "" {
				t.Errorf("blank line %d is code", i+1)
			}
		}
	})
}

func TestVendoredSource(t *testing.T) {
	packages := []vuln.Package{
		{Ecosystem: langtest.Cargo, Name: "time", Version: "0.1.0", File: "Cargo.lock"},
		{Ecosystem: langtest.Go, Name: "example.com/m", Version: "1.2.0", File: "svc/go.mod"},
		{Ecosystem: langtest.NPM, Name: "@a/b", Version: "2.0.0", File: "web/package-lock.json"},
		{Ecosystem: langtest.RubyGems, Name: "rack", Version: "2.2.3", File: "Gemfile.lock"},
		{Ecosystem: langtest.NPM, Name: "stale", Version: "1.0.0", File: "package-lock.json"},
	}
	files := []string{"vendor/time/lib.rs", "svc/vendor/example.com/m/m.go", "node_modules/@a/b/b.js", "vendor/bundle/ruby/3.3.0/gems/rack-2.2.3/r.rb"}
	tree := map[string]string{
		"main.rs": "marker", "vendor/time/.cargo-checksum.json": "{}", "vendor/time/Cargo.toml": "[package]\nversion = \"0.1.0\"\n",
		"svc/vendor/modules.txt": "# example.com/m v1.2.0\n", "node_modules/@a/b/package.json": `{"version": "2.0.0"}`,
		"node_modules/stale/package.json": `{"version": "0.9.0"}`, "node_modules/stale/s.js": "marker",
	}
	for _, file := range files {
		tree[file] = "marker"
	}
	c := open(t, Config{Dir: write(t, t.TempDir(), tree), Packages: packages, Languages: all.Languages()})
	for i, name := range files {
		if got := search(t, c, "marker", packages[i].Name); !slices.Equal(got, []string{name + ":1"}) {
			t.Errorf("%s: found %q", packages[i].Name, got)
		}
		if file, err := c.Read(name); err != nil || file.Own {
			t.Errorf("%s is unread or taken for the project's own: %v", name, err)
		}
	}
	if c.HasSource(packages[4]) {
		t.Error("another version passes for the source")
	}
	if got := search(t, c, "marker", ""); !slices.Equal(got, []string{"main.rs:1"}) {
		t.Errorf("the project's search found %q", got)
	}
}

package pydist

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"salve/internal/source"
)

func write(t testing.TB, root string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func open(t testing.TB, path string) *Env {
	t.Helper()
	env, err := OpenEnv(path)
	if err != nil {
		t.Fatal(err)
	}
	return env
}

func TestReadWheelInstall(t *testing.T) {
	prefix := write(t, t.TempDir(), map[string]string{"bin/tool": "", "bin/run": "", "secret.py": ""})
	site := write(t, filepath.Join(prefix, "lib/python3.12/site-packages"), map[string]string{
		"A_b-1.dist-info/METADATA":         "Name: A_b\r\nLicense: x\r\n  Version: 9\r\nVersion: 1\r\nRequires-Dist: c>=1\r\n\r\nRequires-Dist: prose\r\n",
		"A_b-1.dist-info/entry_points.txt": "[console_scripts]\nrun = a.cli:main [x]\n",
		"A_b-1.dist-info/direct_url.json":  `{"url": "https://u:secret@example.test/a"}`,
		"A_b-1.dist-info/RECORD": "a/cli.py,,\n\"a/x,y.py\",,\na.pth,,\na/__pycache__/cli.pyc,,\nA_b-1.dist-info/RECORD,,\n" +
			"../../../bin/tool,,\n../../../bin/run,,\n../../../secret.py,,\n",
		"a/cli.py": "", "a/x,y.py": "", "a.pth": "", "a/__pycache__/cli.pyc": "",
	})
	got, err := Read(site, filepath.Join(site, "A_b-1.dist-info"))
	if err != nil {
		t.Fatal(err)
	}
	prefix, _ = source.RealPath(prefix)
	site, _ = source.RealPath(site)
	want := &Distribution{
		Name: "a-b", Version: "1", Root: site, Files: []string{"a.pth", "a/cli.py", "a/x,y.py"}, Requires: []string{"c>=1"},
		EntryPoints: []EntryPoint{{"console_scripts", "run", "a.cli", "main"}}, Scripts: []string{filepath.Join(prefix, "bin/tool")},
		DirectURL: "https://example.test/a", MetadataFile: filepath.Join(site, "A_b-1.dist-info/METADATA"),
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestInstallsWithoutAnExactRecord(t *testing.T) {
	env := open(t, write(t, t.TempDir(), map[string]string{
		"conda-1.dist-info/METADATA": "Name: conda\nVersion: 1\n", "conda-1.dist-info/INSTALLER": "conda\n",
		"conda-1.dist-info/direct_url.json": `{"url": "file:///build/work"}`,
		"conda-1.dist-info/RECORD":          "c/__init__.py,,\nc/gone.py,,\n", "c/__init__.py": "", "c/added.py": "",

		"egg.egg-info/PKG-INFO": "Name: egg\nVersion: 1\n", "egg.egg-info/top_level.txt": "ns\n_hook\n",
		"egg.egg-info/requires.txt": "a\n[x:os_name=='nt']\nb\n", "ns/egg.py": "", "_hook.py": "", "h.pth": "import _hook",

		"listed.egg-info/PKG-INFO": "Name: listed\nVersion: 1\n", "listed.egg-info/installed-files.txt": "../ns/listed.py\nPKG-INFO\n",
		"ns/listed.py": "",

		"single-1.egg-info": "Name: single\nVersion: 1\n", "single.py": "",
		"torn-1.dist-info/RECORD": "",
	}))
	var got []string
	for _, d := range env.Distributions {
		got = append(got, fmt.Sprintf("%s %v %v%s partial=%t", d.Name, d.Files, d.Requires, d.DirectURL, d.Partial != ""))
	}
	want := []string{
		"conda [c/__init__.py c/added.py] [] partial=false",
		`egg [_hook.py h.pth ns/egg.py] [a b ; (os_name=='nt') and extra == "x"] partial=false`,
		"listed [ns/listed.py] [] partial=false", "single [single.py] [] partial=true",
	}
	if !slices.Equal(got, want) || len(env.Broken) != 1 {
		t.Errorf("got:\n%s\nbroken: %v", strings.Join(got, "\n"), env.Broken)
	}
}

func TestLayouts(t *testing.T) {
	for _, c := range []struct{ site, file, text, python string }{
		{"lib/python3.9/site-packages", "conda-meta/history", "", "3.9"},
		{"lib64/python3.13t/site-packages", "pyvenv.cfg", "home = /usr", "3.13"},
		{"lib/python3/dist-packages", "bin/python", "", ""},
		{"Lib/site-packages", "pyvenv.cfg", "version_info = 3.12.1.final.0\r\n", "3.12"},
		{"Lib/site-packages", "conda-meta/python-3.10.4-h1.json", "", "3.10"},
	} {
		env := open(t, write(t, t.TempDir(), map[string]string{c.file: c.text, c.site + "/a-1.dist-info/METADATA": "Name: a\nVersion: 1\n"}))
		if env.Python != c.python || len(env.Distributions) != 1 {
			t.Errorf("%s: %+v", c.site, env)
		}
	}
	if _, err := OpenEnv(t.TempDir()); err == nil {
		t.Error("an empty folder passed for an environment")
	}
}

func TestLinksOutOfTheRootAreNotFollowed(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{
		"site/a-1.dist-info/METADATA": "Name: a\nVersion: 1\n", "site/a-1.dist-info/RECORD": "a.py,,\nb.py,,\npkg/x.py,,\n",
		"site/a.py": "", "outside/x.py": "",
	})
	for link, target := range map[string]string{"b.py": "../outside/x.py", "pkg": "../outside"} {
		if err := os.Symlink(target, filepath.Join(dir, "site", link)); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	if d := open(t, filepath.Join(dir, "site")).Distributions[0]; !slices.Equal(d.Files, []string{"a.py"}) || d.Partial == "" {
		t.Errorf("got %+v", d)
	}
}

func FuzzMetadata(f *testing.F) {
	f.Add("Name: a\n b\n[x:y]\nk = m:a [e]\n\"a,b\",,\n../x,,\n")
	site := newFolder(write(f, f.TempDir(), map[string]string{"a/b.py": ""}))
	f.Fuzz(func(t *testing.T, text string) {
		ParseHeaders(text)
		parseRequiresTxt(text)
		in := &install{site: site, metadataDir: "a.dist-info"}
		in.EntryPoints = parseEntryPoints(text)
		for _, name := range parseRecord(text) {
			in.addListed(name)
		}
		if slices.ContainsFunc(in.Files, func(name string) bool { return name != "a/b.py" }) {
			t.Errorf("files = %q", in.Files)
		}
	})
}

func BenchmarkOpenEnv(b *testing.B) {
	files := map[string]string{}
	for i := range 200 {
		info := fmt.Sprintf("p%d-1.dist-info/", i)
		files[info+"METADATA"] = fmt.Sprintf("Name: p%d\nVersion: 1\n", i)
		for j := range 100 {
			name := fmt.Sprintf("p%d/sub%d/m%d.py", i, j/10, j)
			files[name] = ""
			files[info+"RECORD"] += name + ",sha256=x,0\n"
		}
	}
	site := write(b, b.TempDir(), files)
	for b.Loop() {
		open(b, site)
	}
}

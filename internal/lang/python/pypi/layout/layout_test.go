package layout

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// lay unpacks members, and returns each installed file as "path=content".
func lay(t *testing.T, with func(context.Context, string, string, string) (*Release, error), top string, members map[string]string) (*Release, string) {
	t.Helper()
	dir := t.TempDir()
	file, err := os.Create(filepath.Join(dir, "archive"))
	if err != nil {
		t.Fatal(err)
	}
	w := zip.NewWriter(file)
	for name, text := range members {
		member, _ := w.Create(top + name)
		_, _ = member.Write([]byte(text))
	}
	if err := errors.Join(w.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
	r, err := with(t.Context(), "my-pkg", file.Name(), dir)
	if err != nil {
		t.Fatal(err)
	}
	var installed []string
	for _, name := range r.Files {
		text, err := os.ReadFile(filepath.Join(dir, SiteDir, name))
		if err != nil {
			t.Error(err)
		}
		installed = append(installed, strings.TrimSuffix(name+"="+string(text), "="))
	}
	for _, name := range r.Scripts {
		if _, err := os.Stat(filepath.Join(dir, ScriptsDir, name)); err != nil {
			t.Error(err)
		}
	}
	return r, strings.Join(installed, " ")
}

const pkgInfo = "Metadata-Version: 1.1\nName: my.pkg\nVersion: 1\n"

func TestWheel(t *testing.T) {
	r, files := lay(t, Wheel, "", map[string]string{
		"My_Pkg-1.dist-info/METADATA":         pkgInfo + "Requires-Dist: b\r\n\r\nRequires-Dist: prose",
		"My_Pkg-1.dist-info/entry_points.txt": "[g]\nn = m:f",
		"m/page.html":                         "", "m/__pycache__/x.pyc": "", "hook.pth": "",
		"My_Pkg-1.data/purelib/m/a.py": "a", "My_Pkg-1.data/platlib/m/b.so": "", "My_Pkg-1.data/scripts/run": "", "My_Pkg-1.data/headers/m.h": "",
	})
	if got := fmt.Sprint(files, r.Scripts, r.Requires, r.EntryPoints); got != "hook.pth m/a.py=a m/b.so m/page.html[run] [b] [{g n m f}]" {
		t.Error(got)
	}
}

func TestSdistFiles(t *testing.T) {
	type m = map[string]string
	for name, c := range map[string]struct {
		members       m
		want, partial string
	}{
		"flat": {m{"my_pkg/__init__.py": "", "my_pkg/t.html": "", "tests/__init__.py": "", "docs/conf.py": "", "setup.py": ""}, "my_pkg/__init__.py my_pkg/t.html", ""},
		"egg-info in src": {m{"src/my.pkg.egg-info/PKG-INFO": pkgInfo, "src/my.pkg.egg-info/top_level.txt": "x\ntests", "src/x.py": "", "src/tests/a.py": ""},
			"x.py", ""},
		"lib3":        {m{"setup.py": "setup(package_dir={'': {2: 'lib', 3: 'lib3'}[v]}, packages=['y'])", "lib/y/__init__.py": "2", "lib3/y/__init__.py": "3"}, "y/__init__.py=3", ""},
		"package_dir": {m{"setup.py": "setup(packages=['y'], package_dir={'y': 'lib'})", "lib/__init__.py": ""}, "y/__init__.py", ""},
		"setup.cfg":   {m{"setup.cfg": "[options]\npackages = find:\npackage_dir =\n  = code", "code/y/__init__.py": ""}, "y/__init__.py", ""},
		"poetry":      {m{"pyproject.toml": `tool.poetry.packages = [{include = "y", from = "code"}]`, "code/y/a.py": ""}, "y/a.py", ""},
		"namespace":   {m{"src/my/pkg/a.py": ""}, "my/pkg/a.py", ""},
		"extension":   {m{"setup.py": "setup(ext_modules=[e])", "my_pkg.py": ""}, "my_pkg.py", "compiles"},
		"a comment":   {m{"setup.py": "# no ext_modules", "my_pkg.py": ""}, "my_pkg.py", ""},
		"a guess":     {m{"setup.py": "setup(**read())", "y/__init__.py": ""}, "y/__init__.py", "does not say"},
		"missing":     {m{"setup.py": "setup(py_modules=['y'])", "my_pkg.py": ""}, "my_pkg.py", "not found"},
		"escape":      {m{"setup.py": "setup(package_dir={'../..': 'lib', 'y': '../..'})", "lib/__init__.py": "", "my_pkg.py": ""}, "my_pkg.py", ""},
	} {
		c.members["PKG-INFO"] = pkgInfo
		r, files := lay(t, Sdist, "my.pkg-1/", c.members)
		if files != c.want || !strings.Contains(r.Partial, c.partial) || c.partial == "" && r.Partial != "" {
			t.Errorf("%s: got %q, partial %q", name, files, r.Partial)
		}
	}
}

func TestSdistMetadata(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"my_pkg.egg-info/requires.txt", "b\n[x]\nc", `[b c ; extra == "x"] [] [] false`},
		{"pyproject.toml", "[project]\ndependencies = ['b']\nscripts.n = 'm:f'", "[b] [{console_scripts n m f}] [] false"},
		{"setup.cfg", "[options]\ninstall_requires =\n b\n c\n[options.entry_points]\ng =\n n = m", "[b c] [{g n m }] [] false"},
		{"setup.py", "setup(install_requires=['b[x]', # why\n 'c'], scripts=['bin/run'])", "[b[x] c] [] [run] false"},
		{"setup.py", "setup(install_requires=['b'] + more)", "[] [] [] true"},
		{"setup.py", "install_requires = ['b']\ninstall_requires.append(c)\n", "[b] [] [] true"},
	} {
		members := map[string]string{"PKG-INFO": pkgInfo, "my_pkg.py": "", "bin/run": "", c.file: c.text}
		if strings.Contains(c.file, "egg-info") {
			members["my_pkg.egg-info/PKG-INFO"] = pkgInfo
		}
		r, _ := lay(t, Sdist, "top/", members)
		if got := fmt.Sprint(r.Requires, r.EntryPoints, r.Scripts, r.Computed); got != c.want {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
}

func FuzzBuildFiles(f *testing.F) {
	f.Add("setup(packages=['a.b'], package_dir={'': 'src'})")
	f.Add("[options]\npackages = a\n")
	f.Add("[tool.poetry]\npackages = [{include = 'a'}]")
	f.Fuzz(func(t *testing.T, text string) {
		ParseMetadata([]byte(text))
		p := project{name: "a", build: readBuild(func(string) string { return text })}
		p.Files = []string{"a/__init__.py", "src/a/b.py"}
		for installed, source := range p.plan() {
			if !filepath.IsLocal(installed) || !p.has(source) {
				t.Errorf("would install %q as %q", source, installed)
			}
		}
	})
}

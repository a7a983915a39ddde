package depfiles

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"salve/internal/deploy"
	"salve/internal/inventory"
	"salve/internal/source"
	"salve/internal/status"
)

// fuzzFile checks that whatever a file holds, each package has a name, a
// version and a line of that file.
func fuzzFile(f *testing.F, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tree, err := source.New(t.Context(), fstest.MapFS{name: {Data: []byte(text)}}, source.Options{})
		if err != nil {
			t.Fatal(err)
		}
		deployment, err := deploy.Read(t.Context(), tree)
		if err != nil {
			t.Fatal(err)
		}
		result, err := Options{}.scan(t.Context(), inventory.Project{
			Tree: tree, Deployment: deployment, Status: status.Discard,
			Open: func(file string) ([]byte, error) {
				if file != name {
					return nil, fs.ErrNotExist
				}
				return []byte(text), nil
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range result.Groups {
			for _, pkg := range p.Packages {
				if pkg.Name == "" || pkg.Version == "" || pkg.Line < 1 || pkg.Line > strings.Count(text, "\n")+1 {
					t.Errorf("package %+v", pkg)
				}
			}
		}
		for _, u := range result.Unchecked {
			if u.Why == "" {
				t.Errorf("no reason in %+v", u)
			}
		}
	})
}

func FuzzRequirements(f *testing.F) {
	fuzzFile(f, "requirements.txt", "a[x]==1 ; os_name=='nt' \\\n --hash=sha256:aa\n # via\n #  b\nb>=1\n-r requirements.txt\n-e ./x\n-i u\ngit+https://h/x#egg=y")
}

func FuzzSetupPy(f *testing.F) {
	fuzzFile(f, "setup.py", "import setuptools\nr=['a==1' \"\", '''b''']\nsetup(name='x', install_requires=r, extras_require={'t':('c',)}, **k)")
}

func FuzzSetupCfg(f *testing.F) {
	fuzzFile(f, "setup.cfg", "[options]\ninstall_requires = a==1; b\n  c; os_name=='nt'\n[options.extras_require]\nt: file: x, y\n")
}

func FuzzPyproject(f *testing.F) {
	fuzzFile(f, "pyproject.toml", "[project]\nname='x'\ndependencies=['a==1','x[t]']\n[tool.poetry.dependencies]\nb='^0.1 || ~2'\nc=[{version='1',path='.'}]\n")
}

func FuzzUVLock(f *testing.F) {
	fuzzFile(f, "uv.lock", "[[package]]\nname='x'\nsource={virtual='.'}\ndependencies=[{name='a',extra=['e']}]\n[[package]]\nname='a'\nversion='1'\n")
}

func FuzzPipfileLock(f *testing.F) {
	fuzzFile(f, "Pipfile.lock", `{"_meta":{"sources":[{"name":"n","url":"u"}]},"default":{"a":{"version":"==1","index":"n","hashes":["h"]}}}`)
}

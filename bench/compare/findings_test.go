//go:build unix && integration

package main

import (
	"archive/zip"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// exampleTools runs both real programs on the example's advisories.
func exampleTools(t *testing.T) *tools {
	t.Helper()
	tools := &tools{scannerPath: os.Getenv("OSV_SCANNER"), salvePath: filepath.Join(t.TempDir(), "salve"), data: t.TempDir(), runs: 1}
	if tools.scannerPath == "" {
		t.Skip("OSV_SCANNER does not name osv-scanner; `make test-integration` installs it")
	}
	if out, err := exec.Command("go", "build", "-o", tools.salvePath, "salve/cmd/salve").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	folder := filepath.Join(tools.advisories(), "PyPI")
	must(t, os.MkdirAll(folder, 0o755))
	file, err := os.Create(filepath.Join(folder, "all.zip"))
	must(t, err)
	records := zip.NewWriter(file)
	must(t, errors.Join(records.AddFS(os.DirFS("../../examples/advisories")), records.Close(), file.Close()))
	must(t, tools.prepare(t.TempDir()))
	return tools
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCompareFindings(t *testing.T) {
	tools := exampleTools(t)
	for name, test := range map[string]struct {
		files map[string]string
		want  []string
		err   error
	}{
		"the same pins, spelled two ways in two files": {
			files: map[string]string{"requirements.txt": "PyYAML==5.3\nJinja2==2.10\n", "requirements-dev.txt": "pyyaml==5.3\n"},
			want:  []string{"osv-scanner 3, salve 3; 0 only in osv-scanner, 0 only in salve"},
		},
		"osv-scanner takes a range for its floor": {
			files: map[string]string{"requirements.txt": "pyyaml==5.3\njinja2>=2.10\n"},
			want:  []string{"1 only in osv-scanner", "only osv-scanner: PyPI jinja2 2.10", "CVE-2019-10906", "salve lists it as unchecked"},
			err:   errLost,
		},
		"osv-scanner does not read pyproject.toml": {
			files: map[string]string{
				"requirements.txt": "pyyaml==5.3\n",
				"pyproject.toml":   "[project]\nname = \"shop\"\ndependencies = [\"requests==2.19.1\"]\n",
			},
			want: []string{"2 only in salve", "only salve: PyPI requests 2.19.1", "osv-scanner did not read this version"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for file, text := range test.files {
				must(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644))
			}
			var out strings.Builder
			if err := compareFindings(&out, tools, []string{dir}); !errors.Is(err, test.err) {
				t.Errorf("got error %v, want %v", err, test.err)
			}
			for _, want := range test.want {
				if !strings.Contains(out.String(), want) {
					t.Errorf("missing %q in:\n%s", want, &out)
				}
			}
		})
	}
}

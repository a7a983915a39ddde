package inventory_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"salve/internal/inventory"
	"salve/internal/lang/langtest"
	"salve/internal/lang/python/depfiles"
	"salve/internal/lang/python/pypi"
	"salve/internal/status"
	"salve/internal/vuln"
)

type files map[string]string

func (f files) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// installed adds releases to a venv. Each is "name version", then after each
// "|" a requirement.
func (f files) installed(venv string, releases ...string) files {
	f[venv+"/pyvenv.cfg"] = "version = 3.11.4\n"
	for _, release := range releases {
		parts := strings.Split(release, "|")
		name, version, _ := strings.Cut(parts[0], " ")
		metadata := "Name: " + name + "\nVersion: " + version + "\n"
		for _, requirement := range parts[1:] {
			metadata += "Requires-Dist: " + requirement + "\n"
		}
		f[venv+"/Lib/site-packages/"+name+"-"+version+".dist-info/METADATA"] = metadata
	}
	return f
}

type options struct {
	Dir, PythonEnv        string
	Requirements, Exclude []string
	MayBeEmpty            bool
	Resolver              depfiles.Resolver
	Resolution            pypi.Resolution
	Status                status.Sink
}

// tryScan reads with every language. Python, which comes first, takes the test's own index.
func tryScan(t testing.TB, o options) (*inventory.Inventory, error) {
	readers := langtest.Readers(t)
	readers[0] = depfiles.Reader(depfiles.Options{Env: o.PythonEnv, Resolver: o.Resolver, Resolution: o.Resolution})
	return inventory.Scan(t.Context(), inventory.Options{
		Dir: o.Dir, Readers: readers, Requirements: o.Requirements, Exclude: o.Exclude, MayBeEmpty: o.MayBeEmpty, Status: o.Status,
	})
}

func scan(t testing.TB, o options) *inventory.Inventory {
	t.Helper()
	inv, err := tryScan(t, o)
	if err != nil {
		t.Fatal(err)
	}
	return inv
}

func describe(p vuln.Package) string {
	text := fmt.Sprintf("%s %s %s:%d", p.Name, p.Version, p.File, p.Line)
	if p.Dev {
		text += " dev"
	}
	if p.Resolved {
		text += " resolved"
	}
	if len(p.Via) > 0 {
		text += " via " + strings.Join(p.Via, ">")
	}
	for _, detail := range slices.Concat(p.Hashes, p.Indexes) {
		text += " " + detail
	}
	return text
}

// expect compares the packages, then the unchecked entries, each of which is
// written "? name file:line part of the reason".
func expect(t *testing.T, inv *inventory.Inventory, want ...string) {
	t.Helper()
	var got []string
	for _, p := range inv.Packages() {
		got = append(got, describe(p))
	}
	for _, u := range inv.Unchecked {
		place := fmt.Sprintf("? %s %s:%d ", u.Name, u.File, u.Line)
		line := place + u.Why
		if i := len(got); i < len(want) && strings.HasPrefix(want[i], place) && strings.Contains(u.Why, want[i][len(place):]) {
			line = want[i]
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

type scanCase struct {
	name  string
	files files
	want  []string
}

// runCases also checks that line ends and encodings change nothing.
func runCases(t *testing.T, cases []scanCase) {
	variants := map[string]func(string) string{
		"plain":        func(text string) string { return text },
		"BOM and CRLF": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16":       func(text string) string { return "\xFF\xFE" + strings.Join(strings.Split(text, ""), "\x00") + "\x00" },
	}
	for _, c := range cases {
		for name, vary := range variants {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				varied := files{}
				for file, text := range c.files {
					varied[file] = vary(text)
				}
				expect(t, scan(t, options{Dir: varied.write(t)}), c.want...)
			})
		}
	}
}

// Package internal has no code of its own, only the test of how its packages
// may depend on each other.
package internal

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
)

// layers places every top folder of internal/. A folder
// imports only from itself and from the lines below its own.
var layers = [][]string{
	{"cli"},
	{"web", "mcp", "fleet"},
	{"terminal", "settings", "outfile", "manpage", "flagvalue"},
	{"report"},
	{"remediate"},
	{"triage"},
	{"lang"},
	{"skill"},
	{"harness"},
	{"reach", "memory"},
	{"inventory", "advisory", "notes", "agent", "host"},
	{"llm", "store"},
	{"download", "archive", "deploy"},
	{"source"},
	{"version"},
	{"secret", "textfile", "status", "prose", "limit", "cachedir"},
	{"vuln", "lists"},
}

// strangers lists what a folder must not reach even through others. The
// harness knows no skill, and so nothing that a skill works on.
var strangers = map[string][]string{"harness": {"host", "advisory", "triage"}}

func TestLayers(t *testing.T) {
	imports := readImports(t, os.DirFS("."))
	if !slices.Contains(imports["cli"], "triage") {
		t.Fatalf("the imports were not read: %v", imports)
	}
	for _, fault := range layerFaults(imports) {
		t.Error(fault)
	}
}

func TestLayerFaultsAreFound(t *testing.T) {
	tree := fstest.MapFS{}
	for file, imported := range map[string]string{
		"harness/run.go":       "memory",
		"inventory/npm/npm.go": "advisory",
		"memory/tips.go":       "host/ssh",
		"reach/python/a.go":    "reach",
		"stray/stray.go":       "vuln",
		"vuln/package.go":      "report",
	} {
		tree[file] = &fstest.MapFile{Data: fmt.Appendf(nil, "package p\nimport _ %q", "salve/internal/"+imported)}
	}
	want := []string{
		"harness reaches host",
		"inventory imports advisory, which is not below it",
		"stray has no place in the layers",
		"vuln imports report, which is not below it",
	}
	if got := layerFaults(readImports(t, tree)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// eachSource parses every Go file, whatever its build tags. Tests are left out, as they
// run against the real parts.
func eachSource(t *testing.T, tree fs.FS, visit func(name string, file *ast.File)) {
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata":
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
		if err == nil {
			visit(name, file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// readImports returns the top folders that each top folder imports.
func readImports(t *testing.T, tree fs.FS) map[string][]string {
	imports := map[string][]string{}
	eachSource(t, tree, func(name string, file *ast.File) {
		from := topFolder(name)
		list := imports[from]
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			rest, ours := strings.CutPrefix(imported, "salve/internal/")
			if to := topFolder(rest); ours && to != from && !slices.Contains(list, to) {
				list = append(list, to)
			}
		}
		imports[from] = list
	})
	return imports
}

func topFolder(name string) string {
	top, _, _ := strings.Cut(name, "/")
	return top
}

func layerFaults(imports map[string][]string) []string {
	depth := func(folder string) int {
		return slices.IndexFunc(layers, func(line []string) bool { return slices.Contains(line, folder) })
	}
	var faults []string
	for from, list := range imports {
		if depth(from) < 0 {
			faults = append(faults, from+" has no place in the layers")
			continue
		}
		for _, to := range list {
			if depth(to) <= depth(from) {
				faults = append(faults, fmt.Sprintf("%s imports %s, which is not below it", from, to))
			}
		}
		for _, stranger := range strangers[from] {
			if reaches(imports, from, stranger, map[string]bool{}) {
				faults = append(faults, fmt.Sprintf("%s reaches %s", from, stranger))
			}
		}
	}
	slices.Sort(faults)
	return faults
}

func reaches(imports map[string][]string, from, to string, seen map[string]bool) bool {
	if from == to || seen[from] {
		return from == to
	}
	seen[from] = true
	return slices.ContainsFunc(imports[from], func(next string) bool { return reaches(imports, next, to, seen) })
}

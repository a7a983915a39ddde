package internal

import (
	"fmt"
	"go/ast"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	_ "salve/internal/lang/all"
	"salve/internal/vuln"
)

// processWide are the calls that only a command's main function may make.
var processWide = strings.Fields("debug.SetGCPercent debug.SetMemoryLimit os.Chdir os.Setenv os.Exit signal.Notify signal.NotifyContext")

func TestLanguagesKeepToTheirFolders(t *testing.T) {
	for _, fault := range languageFaults(t, os.DirFS(".")) {
		t.Error(fault)
	}
}

func TestLanguageFaultsAreFound(t *testing.T) {
	tree := fstest.MapFS{
		"lang/all/all.go":    {Data: []byte(`package p; import _ "salve/internal/lang/ruby"`)},
		"lang/ruby/a.go":     {Data: []byte(`package p; import (_ "salve/internal/lang"; _ "salve/internal/lang/ruby/gems"); const name = "RubyGems"`)},
		"lang/rust/a.go":     {Data: []byte(`package p; import _ "salve/internal/lang/ruby/gems"`)},
		"reach/gc.go":        {Data: []byte(`package p; var _ = debug.SetGCPercent(1)`)},
		"triage/imports.go":  {Data: []byte(`package p; import _ "salve/internal/lang/all"`)},
		"triage/switches.go": {Data: []byte(`package p; var _ = pkg.Ecosystem == "PyPI"`)},
	}
	want := []string{
		"lang/rust/a.go imports lang/ruby/gems", "reach/gc.go calls debug.SetGCPercent",
		"triage/imports.go imports lang/all", "triage/switches.go names the ecosystem PyPI",
	}
	if got := languageFaults(t, tree); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// languageFaults lists the code outside a language's folder that knows the language, and
// the library code that changes the whole process.
func languageFaults(t *testing.T, tree fs.FS) (faults []string) {
	eachSource(t, tree, func(name string, file *ast.File) {
		own, inLang := strings.CutPrefix(name, "lang/")
		if own = topFolder(own); own == "all" || strings.Contains(name, "test/") {
			return
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.BasicLit:
				text, _ := strconv.Unquote(node.Value)
				if rest, ok := strings.CutPrefix(text, "salve/internal/lang/"); ok && (!inLang || topFolder(rest) != own) {
					faults = append(faults, name+" imports lang/"+rest)
				}
				// Deployments name programs, and some are called like their ecosystem.
				if !inLang && topFolder(name) != "deploy" && slices.Contains(vuln.Ecosystems(), vuln.Ecosystem(text)) {
					faults = append(faults, name+" names the ecosystem "+text)
				}
			case *ast.SelectorExpr:
				if call := fmt.Sprint(node.X, ".", node.Sel); slices.Contains(processWide, call) && topFolder(name) != "cli" {
					faults = append(faults, name+" calls "+call)
				}
			}
			return true
		})
	})
	return faults
}

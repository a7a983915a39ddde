package golang_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"salve/internal/lang"
	"salve/internal/lang/golang"
	"salve/internal/lang/golang/gotool"
	"salve/internal/lang/golang/program"
	"salve/internal/notes"
)

// clauseSymbols returns each symbol in the clauses of the built-in notes, with the arguments that they test.
func clauseSymbols(t *testing.T) map[string][]string {
	set, err := lang.Set{golang.Language}.LoadNotes()
	must(t, err)
	symbols := map[string][]string{}
	for _, note := range set.All() {
		if len(note.Via)+len(note.Needs) == 0 && note.Platform == "" {
			t.Errorf("%s has no precondition, and so says no more than its advisory", note.CVE)
		}
		for c := range notes.Walk(slices.Concat(note.Via, note.Needs)...) {
			for _, symbol := range slices.Concat(c.Call, c.Uses) {
				if !slices.Contains(symbols[symbol], c.Argument) {
					symbols[symbol] = append(symbols[symbol], c.Argument)
				}
			}
		}
	}
	return symbols
}

// splitSymbol parts a symbol at its first exported name.
func splitSymbol(symbol string) (pkg, name string) {
	for i := strings.LastIndex(symbol, "/") + 1; i < len(symbol); i++ {
		if symbol[i] == '.' && token.IsExported(symbol[i+1:]) {
			return symbol[:i], symbol[i+1:]
		}
	}
	return symbol, ""
}

func isStandard(symbol string) bool {
	pkg, _ := splitSymbol(symbol)
	first, _, _ := strings.Cut(pkg, "/")
	return !strings.Contains(first, ".")
}

// declaredIn returns the names that a folder's Go files declare, each with its number of parameters.
func declaredIn(t *testing.T, dir string) map[string]int {
	names, err := filepath.Glob(filepath.Join(dir, "*.go"))
	must(t, err)
	declared := map[string]int{}
	add := func(name string, of ast.Expr) {
		declared[name] = 0
		if fn, ok := of.(*ast.FuncType); ok {
			declared[name] = fn.Params.NumFields()
		}
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		must(t, err)
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				add(program.FuncName(node), node.Type)
				return false
			case *ast.ValueSpec:
				for _, name := range node.Names {
					add(name.Name, nil)
				}
			case *ast.TypeSpec:
				add(node.Name.Name, nil)
				for member := range ast.Preorder(node.Type) {
					if field, ok := member.(*ast.Field); ok {
						for _, name := range field.Names {
							add(node.Name.Name+"."+name.Name, field.Type)
						}
					}
				}
			}
			return true
		})
	}
	return declared
}

// checkSymbols checks the clauses' symbols in each package for which folderOf gives a folder.
func checkSymbols(t *testing.T, folderOf func(pkg string) string) {
	symbols, packages := clauseSymbols(t), map[string]map[string]int{}
	for _, symbol := range slices.Sorted(maps.Keys(symbols)) {
		pkg, name := splitSymbol(symbol)
		dir := folderOf(pkg)
		if dir == "" {
			continue
		}
		if packages[pkg] == nil {
			packages[pkg] = declaredIn(t, dir)
		}
		params, exists := packages[pkg][name]
		if !exists {
			t.Errorf("there is no %s", symbol)
		}
		for _, argument := range symbols[symbol] {
			if position, err := strconv.Atoi(argument); err == nil && (position > params || position == 0 && !strings.Contains(name, ".")) {
				t.Errorf("%s has no argument %s", symbol, argument)
			}
		}
	}
}

func TestBuiltInClausesNameTheStandardLibrary(t *testing.T) {
	settings, err := gotool.New(true).Settings()
	must(t, err)
	checkSymbols(t, func(pkg string) string {
		if !isStandard(pkg) {
			return ""
		}
		return filepath.Join(settings.Root, "src", pkg)
	})
}

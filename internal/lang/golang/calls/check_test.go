package calls

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"sync"
	"testing"
)

// This rests on when the checker asks for sizes, which a new release of Go may change.
func TestATypeCheckStopsWithinAPackage(t *testing.T) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "", "package p\nfunc first(n int) int { return n + 1 }\nfunc last() { first(2) }", 0)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	info := newInfo(0)
	var check sync.WaitGroup
	check.Go(func() {
		_, _ = (&types.Config{Sizes: stoppable{types.SizesFor("gc", "amd64"), ctx}}).Check("p", positions, []*ast.File{file}, info)
	})
	check.Wait()
	first, last := file.Decls[0].(*ast.FuncDecl), file.Decls[1].(*ast.FuncDecl)
	if _, checked := info.Types[last.Body.List[0].(*ast.ExprStmt).X]; checked || info.Defs[first.Name] == nil {
		t.Errorf("it found the first function as %v, and checked the last: %t", info.Defs[first.Name], checked)
	}
}

package calls

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"runtime"
	"sync"

	"golang.org/x/tools/go/ssa"

	"salve/internal/lang/golang/mention"
	"salve/internal/lang/golang/program"
)

// A declared function is one that the source spells out. Its name is "F" or "T.M".
type declared struct {
	fn   *ssa.Function
	name string
}

// translate gives the packages their types and SSA, on every core. Each drops its syntax
// and what the type checker noted on it at once, as those take most of the memory.
func (b *builder) translate(ctx context.Context) error {
	b.ssa = ssa.NewProgram(b.program.Fset, ssa.InstantiateGenerics)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var all sync.WaitGroup
	var packages sync.RWMutex
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, u := range b.units {
		all.Go(func() {
			defer close(u.done)
			defer func() {
				if cause := recover(); cause != nil {
					stop(crash{cause})
				}
			}()
			for _, imported := range u.imports {
				<-imported.done
			}
			cores <- struct{}{}
			defer func() { <-cores }()
			if ctx.Err() == nil {
				u.check(ctx, b.program, b.excerpt)
			}
			if ctx.Err() == nil {
				u.translate(b.ssa, &packages, b.watchedNames)
			}
		})
	}
	// A worker that panics can leave others waiting for it.
	go func() {
		all.Wait()
		stop(errFinished)
	}()
	<-ctx.Done()
	if err := context.Cause(ctx); !errors.Is(err, errFinished) {
		return err
	}
	return nil
}

var errFinished = errors.New("every package has its SSA")

// A crash is a panic in the analysis.
type crash struct{ cause any }

func (c crash) Error() string { return fmt.Sprintf("its calls could not be followed (%v)", c.cause) }

// translate needs a lock, as no package can be created while another is built.
func (u *unit) translate(prog *ssa.Program, packages *sync.RWMutex, watched map[string]bool) {
	if u.fault != "" {
		u.files, u.info = nil, nil
	}
	pkg := u.create(prog, packages)
	packages.RLock()
	defer packages.RUnlock()
	if pkg.Build(); u.info == nil {
		return
	}
	u.initializer = pkg.Func(mention.Init)
	thin(u.initializer, watched)
	// An instance of a generic function is built from its syntax, when another package needs it.
	generic := newInfo(0)
	for decl := range funcDecls(u.files) {
		object, _ := u.info.Defs[decl.Name].(*types.Func)
		if object == nil || object.Name() == "_" || prog.FuncValue(object) == nil {
			continue
		}
		thin(prog.FuncValue(object), watched)
		u.declared = append(u.declared, declared{prog.FuncValue(object), program.FuncName(decl)})
		if signature := object.Signature(); signature.TypeParams().Len()+signature.RecvTypeParams().Len() > 0 {
			copyInfo(generic, u.info, decl)
		} else {
			*decl = ast.FuncDecl{Name: decl.Name, Type: &ast.FuncType{Func: decl.Pos()}}
		}
	}
	*u.info = *generic
	u.files, u.info = nil, nil
}

func (u *unit) create(prog *ssa.Program, packages *sync.RWMutex) *ssa.Package {
	packages.Lock()
	defer packages.Unlock()
	for _, imported := range u.types.Imports() {
		if prog.Package(imported) == nil { // "C", or one that is missing
			prog.CreatePackage(imported, nil, nil, false)
		}
	}
	return prog.CreatePackage(u.types, u.files, u.info, true)
}

// copyInfo copies what the type checker noted on some code.
func copyInfo(to, from *types.Info, code ast.Node) {
	for node := range ast.Preorder(code) {
		copyEntry(to.Implicits, from.Implicits, node)
		if expr, ok := node.(ast.Expr); ok {
			copyEntry(to.Types, from.Types, expr)
		}
		switch node := node.(type) {
		case *ast.Ident:
			copyEntry(to.Defs, from.Defs, node)
			copyEntry(to.Uses, from.Uses, node)
			copyEntry(to.Instances, from.Instances, node)
		case *ast.SelectorExpr:
			copyEntry(to.Selections, from.Selections, node)
		}
	}
}

func copyEntry[K comparable, V any](to, from map[K]V, key K) {
	if value, ok := from[key]; ok {
		to[key] = value
	}
}

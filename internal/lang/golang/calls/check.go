package calls

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"runtime"
	"strings"

	"golang.org/x/tools/go/ssa"

	"salve/internal/lang/golang/gotool"
	"salve/internal/lang/golang/mention"
	"salve/internal/lang/golang/program"
)

// A unit is a package of this platform's build, with its types.
type unit struct {
	*program.Package
	imports map[string]*unit
	done    chan struct{}

	types *types.Package
	info  *types.Info
	// files are its excerpt, and are dropped once the package has its SSA.
	files []*ast.File
	// fault says why it does not compile, or is empty.
	fault string
	// murky is set when it may use values of unknown type, such as C's.
	murky bool
	// opaque holds the code that does, which SSA cannot take, with the functions
	// that it names. The key nil stands for initial values.
	opaque map[*types.Func][]naming

	initializer *ssa.Function
	// declared holds its functions and methods, in the order of the source.
	declared []declared
}

// A naming is a place where code names a function.
type naming struct {
	object *types.Func
	at     token.Pos
}

// order returns the packages of this platform's build, each after its imports.
func order(prog *program.Program, bound *mention.Bound) []*unit {
	var sorted []*unit
	units := map[*program.Package]*unit{}
	var visit func(pkg *program.Package) *unit
	visit = func(pkg *program.Package) *unit {
		if u, seen := units[pkg]; seen || pkg == nil || pkg.Fault != "" {
			return u // nil within a cycle, so that the import fails
		}
		units[pkg] = nil
		u := &unit{Package: pkg, imports: map[string]*unit{}, done: make(chan struct{})}
		for _, file := range pkg.Files {
			if file.Role != program.Built {
				continue
			}
			for _, imported := range file.Imports {
				if next := visit(prog.Package(imported.Path)); next != nil {
					u.imports[strings.TrimPrefix(imported.Path, "vendor/")] = next
				}
			}
		}
		units[pkg], sorted = u, append(sorted, u)
		return u
	}
	for _, pkg := range prog.Packages {
		if bound.Loads(pkg) {
			visit(pkg)
		}
	}
	return sorted
}

// Import implements [types.Importer].
func (u *unit) Import(path string) (*types.Package, error) {
	if imported := u.imports[path]; imported != nil && imported.Name != "" {
		return imported.types, nil
	}
	return nil, errors.New("this platform's build lacks it")
}

// newInfo has room for the code in a text of some length. Growing its maps would
// take a tenth of a check's time.
func newInfo(length int) *types.Info {
	return &types.Info{
		Types: make(map[ast.Expr]types.TypeAndValue, length/16), Uses: make(map[*ast.Ident]types.Object, length/24),
		Defs: make(map[*ast.Ident]types.Object, length/128), Instances: map[*ast.Ident]types.Instance{}, Implicits: map[ast.Node]types.Object{},
		Selections: make(map[*ast.SelectorExpr]*types.Selection, length/128), FileVersions: map[*ast.File]string{},
	}
}

// stoppable ends the goroutine of a type check once its context has ended. The checker takes
// no context, and would print a panic, but it asks for a size at each integer constant.
type stoppable struct {
	types.Sizes
	ctx context.Context
}

func (s stoppable) Sizeof(t types.Type) int64 {
	if s.ctx.Err() != nil {
		runtime.Goexit()
	}
	return s.Sizes.Sizeof(t)
}

func (u *unit) check(ctx context.Context, prog *program.Program, excerpt mention.Excerpt) {
	if u.Path == "unsafe" {
		u.types = types.Unsafe
		return
	}
	u.types = types.NewPackage(u.Path, u.Name)
	defer func() {
		if cause := recover(); cause != nil {
			u.fault = fmt.Sprintf("the types of %s could not be checked (%v)", u.Path, cause)
		}
	}()
	length := 0
	for _, file := range u.Files {
		if pieces, ok := excerpt[file]; ok {
			if syntax := file.Parse(pieces); syntax != nil {
				u.files = append(u.files, syntax)
			} else {
				u.fault = cmp.Or(u.fault, file.Fault)
			}
			for _, piece := range pieces {
				if piece.Keyword == token.FUNC {
					length += len(piece.Text())
				}
			}
			file.Release()
		}
	}
	u.info = newInfo(length)
	var faults []token.Pos
	var sizes types.Sizes
	if known := types.SizesFor("gc", prog.Arch); known != nil {
		sizes = stoppable{known, ctx}
	}
	config := &types.Config{Importer: u, FakeImportC: true, Sizes: sizes, Error: func(err error) {
		fault, _ := errors.AsType[types.Error](err)
		switch {
		case fault.Soft && (!u.Root || !u.Own): // such as an import that the excerpt does not use
		case u.Cgo: // C's declarations are unknown
			faults = append(faults, fault.Pos)
		case u.fault == "":
			u.fault = fmt.Sprintf("%s does not compile (%s: %s)", u.Path, prog.Place(fault.Pos), gotool.Brief(fault.Msg))
		}
	}}
	_ = types.NewChecker(config, prog.Fset, u.types, u.info).Files(u.files) // reported above
	u.murky = u.Cgo || u.fault != ""
	for _, imported := range u.imports {
		u.murky = u.murky || imported.murky && !imported.Std()
	}
	if u.murky && u.fault == "" {
		u.setAside(faults)
	}
}

package managers

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"salve/internal/reach"
	"salve/internal/skill/deps/manager"
)

// A use is the first place where the module names something of another package.
type use struct {
	file string
	line int
	// owner is the type of a method or a field, and empty for anything else.
	pkg, owner, name string
	// signature is nil for what is no function.
	signature *types.Signature
}

func (m *Manager) load(ctx context.Context, mode packages.LoadMode, tests bool, patterns ...string) []*packages.Package {
	// What cannot be loaded gives no warning: the build has the last word.
	loaded, _ := packages.Load(&packages.Config{
		Context: ctx, Dir: m.Runner.Dir, Mode: mode | packages.NeedName | packages.NeedTypes, Tests: tests,
		Env: m.Runner.With("CGO_ENABLED=0").Env, BuildFlags: []string{"-buildvcs=false"},
	}, patterns...)
	return loaded
}

// findUses type-checks the module, and so knows the target of every call.
func (m *Manager) findUses(ctx context.Context) []use {
	var uses []use
	for _, p := range m.load(ctx, packages.NeedSyntax|packages.NeedTypesInfo|packages.NeedImports, true, "./...") {
		for _, file := range p.Syntax {
			ast.Inspect(file, func(n ast.Node) bool {
				if selector, ok := n.(*ast.SelectorExpr); ok && p.TypesInfo != nil {
					if u, ok := useOf(p.TypesInfo, selector); ok {
						at := p.Fset.Position(selector.Sel.Pos())
						rel, _ := filepath.Rel(m.Root, at.Filename)
						u.file, u.line = filepath.ToSlash(rel), at.Line
						uses = append(uses, u)
					}
				}
				return true
			})
		}
	}
	slices.SortFunc(uses, func(a, b use) int {
		return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.file, b.file), a.line-b.line)
	})
	return slices.CompactFunc(uses, func(a, b use) bool { return a.String() == b.String() })
}

func useOf(info *types.Info, selector *ast.SelectorExpr) (u use, ok bool) {
	object := info.Uses[selector.Sel]
	if object == nil || object.Pkg() == nil {
		return u, false
	}
	u.pkg, u.name = object.Pkg().Path(), object.Name()
	if function, ok := object.(*types.Func); ok {
		u.signature = function.Origin().Signature()
	}
	selection := info.Selections[selector]
	if selection == nil {
		return u, true
	}
	receiver := types.Unalias(selection.Recv())
	if pointer, ok := receiver.(*types.Pointer); ok {
		receiver = types.Unalias(pointer.Elem())
	}
	named, ok := receiver.(*types.Named)
	if !ok || !named.Obj().Exported() || named.Obj().Pkg() == nil {
		return u, false
	}
	u.pkg, u.owner = named.Obj().Pkg().Path(), named.Obj().Name()
	return u, true
}

func (u use) String() string { return u.pkg + strings.TrimSuffix("."+u.owner, ".") + "." + u.name }

// Breaks implements [manager.Forecaster]. Go's types tell more than a call graph would.
func (m *Manager) Breaks(ctx context.Context, moves []manager.Move, _ reach.Explorer) []string {
	affected := map[string]manager.Move{}
	var paths []string
	for _, u := range m.uses {
		for _, move := range moves {
			if move.To != "" && strings.HasPrefix(u.pkg+"/", move.Name+"/") && len(move.Name) > len(affected[u.pkg].Name) {
				affected[u.pkg], paths = move, append(paths, u.pkg)
			}
		}
	}
	if len(paths) == 0 {
		return nil
	}
	var warnings []string
	for _, p := range m.load(ctx, 0, false, paths...) {
		for _, u := range m.uses {
			if u.pkg != p.PkgPath || len(p.Errors) > 0 {
				continue
			}
			if change := u.changeIn(p.Types); change != "" {
				warnings = append(warnings, fmt.Sprintf("%s:%d uses %s, which %s in %s", u.file, u.line, u, change, affected[u.pkg].To))
			}
		}
	}
	return warnings
}

func (u use) changeIn(pkg *types.Package) string {
	object := pkg.Scope().Lookup(cmp.Or(u.owner, u.name))
	if object != nil && u.owner != "" {
		object, _, _ = types.LookupFieldOrMethod(object.Type(), true, pkg, u.name)
	}
	if object == nil {
		return "is gone"
	}
	now, ok := object.Type().(*types.Signature)
	if !ok || u.signature == nil {
		return ""
	}
	before, after := typesOf(u.signature.Params()), typesOf(now.Params())
	if now.Variadic() && !u.signature.Variadic() && len(after) == len(before)+1 {
		after = after[:len(before)] // new options break no call
	}
	if slices.Equal(before, after) && slices.Equal(typesOf(u.signature.Results()), typesOf(now.Results())) {
		return ""
	}
	return "is " + types.TypeString(now, (*types.Package).Name)
}

// typesOf spells the types out, as those of two loads are never identical.
func typesOf(tuple *types.Tuple) []string {
	var all []string
	for v := range tuple.Variables() {
		all = append(all, strings.ReplaceAll(types.TypeString(types.Unalias(v.Type()), nil), "interface{}", "any"))
	}
	return all
}

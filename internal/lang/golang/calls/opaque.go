package calls

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// setAside takes out the code whose types are not all known. Running cgo would
// give them, but it hands the project's flags to a C compiler.
func (u *unit) setAside(faults []token.Pos) {
	u.opaque = map[*types.Func][]naming{}
	hide := func(owner *types.Func, code ast.Node) bool {
		if !slices.ContainsFunc(faults, func(at token.Pos) bool { return code.Pos() <= at && at < code.End() }) && u.typed(code) {
			return false
		}
		for node := range ast.Preorder(code) {
			if name, ok := node.(*ast.Ident); ok {
				if object, isFunc := u.info.Uses[name].(*types.Func); isFunc {
					u.opaque[owner] = append(u.opaque[owner], naming{object.Origin(), name.Pos()})
				}
			}
		}
		return true
	}
	for _, file := range u.files {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil {
				if owner, _ := u.info.Defs[fn.Name].(*types.Func); hide(owner, fn) {
					fn.Body = nil
				}
			}
		}
	}
	u.info.InitOrder = slices.DeleteFunc(u.info.InitOrder, func(initial *types.Initializer) bool {
		return hide(nil, initial.Rhs) || slices.ContainsFunc(initial.Lhs, func(v *types.Var) bool { return unknown(v.Type(), 0) })
	})
}

// typed reports whether every value in some code has a known type.
func (u *unit) typed(code ast.Node) bool {
	for node := range ast.Preorder(code) {
		switch node := node.(type) {
		case *ast.Ident:
			object := u.info.ObjectOf(node)
			switch object.(type) {
			case *types.Var, *types.Const, *types.TypeName, *types.Func:
				if unknown(object.Type(), 0) {
					return false
				}
			}
		case *ast.SelectorExpr, *ast.CallExpr, *ast.CompositeLit, *ast.IndexExpr:
			if recorded, ok := u.info.Types[node.(ast.Expr)]; !ok || unknown(recorded.Type, 0) {
				return false
			}
		}
	}
	return true
}

// unknown reports whether a type is made of an invalid one, other than by a field.
func unknown(t types.Type, depth int) bool {
	const deepest = 6 // types can hold themselves
	if t == nil || depth > deepest {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.Invalid
	case *types.Map:
		return unknown(t.Key(), depth+1) || unknown(t.Elem(), depth+1)
	case interface{ Elem() types.Type }:
		return unknown(t.Elem(), depth+1)
	case *types.Signature:
		return unknown(t.Params(), depth+1) || unknown(t.Results(), depth+1)
	case *types.Tuple:
		for v := range t.Variables() {
			if unknown(v.Type(), depth+1) {
				return true
			}
		}
	}
	return false
}

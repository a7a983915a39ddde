package summary

import (
	"bytes"
	"slices"

	"github.com/tdewolff/parse/v2/js"

	"salve/internal/reach/fixdiff"
)

// define records a definition by its printed form, which has no comments and one
// layout. What it holds by name was recorded, and taken out of it, before.
func (b *builder) define(name string, kind fixdiff.Kind, parts ...js.INode) {
	if b.table == nil {
		return
	}
	var form bytes.Buffer
	for _, part := range parts {
		part.JS(&form)
	}
	// Either kind of quote means the same.
	b.table.Add(name, kind, bytes.ReplaceAll(form.Bytes(), []byte("'"), []byte(`"`)))
}

func (b *builder) defineValue(name string, element *js.BindingElement) {
	if b.table != nil {
		b.define(name, fixdiff.Value, element.Default)
		element.Default = nil
	}
}

// defineImports makes a value of each name in "const {a, b} = require('c')".
func (b *builder) defineImports(element *js.BindingElement) {
	object, ok := element.Binding.(*js.BindingObject)
	if !ok || b.prefix != "" || object.Rest != nil || !b.isInert(element.Default) ||
		slices.ContainsFunc(object.List, func(item js.BindingObjectItem) bool { return item.Value.Default != nil }) {
		return
	}
	for _, item := range object.List {
		for _, name := range boundBy(item.Value.Binding) {
			b.lookUp(name).name = string(name.Name())
			b.define(string(name.Name()), fixdiff.Value, &item, element.Default)
		}
	}
	if b.table != nil {
		element.Default = nil
	}
}

// isInert reports whether evaluating an expression does nothing but give a value.
func (b *builder) isInert(expression js.IExpr) bool {
	inert := func(parts ...js.IExpr) bool {
		return !slices.ContainsFunc(parts, func(part js.IExpr) bool { return !b.isInert(part) })
	}
	switch e := expression.(type) {
	case nil, *js.LiteralExpr, *js.Var, *js.FuncDecl, *js.ArrowFunc, *js.MethodDecl:
		return true
	case *js.GroupExpr:
		return inert(e.X)
	case *js.DotExpr:
		return inert(e.X)
	case *js.BinaryExpr:
		if e.Op == js.AddToken {
			return inert(operands(e)...)
		}
		return slices.Contains([]js.TokenType{js.MulToken, js.SubToken, js.OrToken}, e.Op) && inert(e.X, e.Y)
	case *js.TemplateExpr, *js.ArrayExpr, *js.ObjectExpr:
		parts, plain := partsOf(e)
		return plain && inert(parts...)
	case *js.NewExpr:
		return slices.ContainsFunc([]string{"RegExp", "Set", "Map", "WeakMap"}, func(name string) bool { return b.isGlobal(e.X, name) }) &&
			(e.Args == nil || b.inertArguments(e.Args.List))
	case *js.CallExpr:
		return slices.Contains([]string{"require", "RegExp", "Symbol", "freeze", "__importDefault", "__importStar", "_interopRequireDefault"}, nameOf(e.X)) &&
			b.inertArguments(e.Args.List)
	}
	return false
}

func (b *builder) inertArguments(list []js.Arg) bool {
	return !slices.ContainsFunc(list, func(argument js.Arg) bool { return !b.isInert(argument.Value) })
}

// isDefinition reports whether a statement holds nothing but what was recorded by name.
func (b *builder) isDefinition(statement js.IStmt) bool {
	switch s := statement.(type) {
	case *js.FuncDecl, *js.ClassDecl, *js.Comment, *js.EmptyStmt:
		return true
	case *js.ImportStmt:
		return len(aliases(s)) > 0
	case *js.VarDecl:
		s.List = slices.DeleteFunc(s.List, func(element js.BindingElement) bool { return element.Default == nil })
		return len(s.List) == 0
	case *js.ExportStmt:
		declared, ok := s.Decl.(js.IStmt)
		return ok && !s.Default && b.isDefinition(declared)
	case *js.ExprStmt:
		// exports.f = f, and exports.f = function () {}
		assignment, ok := s.Value.(*js.BinaryExpr)
		if !ok || assignment.Op != js.EqToken {
			return false
		}
		target, ok := assignment.X.(*js.DotExpr)
		return ok && nameOf(target.X) == "exports" && (isFunction(assignment.Y) || isReference(assignment.Y) && nameOf(assignment.Y) == nameOf(target))
	}
	return false
}

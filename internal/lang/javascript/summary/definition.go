package summary

import (
	"slices"

	"github.com/ije/esbuild-internal/ast"
	"github.com/ije/esbuild-internal/config"
	js "github.com/ije/esbuild-internal/js_ast"
	"github.com/ije/esbuild-internal/js_printer"
	"github.com/ije/esbuild-internal/renamer"

	"salve/internal/reach/fixdiff"
)

// define records a definition by its printed form, which has no comments and one
// layout. What it holds by name was recorded, and taken out of it, before.
func (b *builder) define(name string, kind fixdiff.Kind, code ...js.Stmt) {
	if b.table == nil {
		return
	}
	symbols := ast.NewSymbolMap(sourceIndex + 1)
	symbols.SymbolsForSource[sourceIndex] = b.Symbols
	tree := js.AST{Parts: []js.Part{{Stmts: code}}, ImportRecords: b.ImportRecords}
	options := js_printer.Options{MinifyWhitespace: true, LegalComments: config.LegalCommentsNone}
	b.table.Add(name, kind, js_printer.Print(tree, symbols, renamer.NewNoOpRenamer(symbols), options).JS)
}

func asStatement(e js.E) js.Stmt { return js.Stmt{Data: &js.SExpr{Value: js.Expr{Data: e}}} }

func (b *builder) defineValue(name string, d *js.Decl) {
	if b.table != nil {
		b.define(name, fixdiff.Value, asStatement(d.ValueOrNil.Data))
		d.ValueOrNil = js.Expr{}
	}
}

// defineImports makes a value of each name in "const {a, b} = require('c')".
func (b *builder) defineImports(d *js.Decl) {
	object, ok := d.Binding.Data.(*js.BObject)
	if !ok || b.prefix != "" || !b.isInert(d.ValueOrNil) ||
		slices.ContainsFunc(object.Properties, func(p js.PropertyBinding) bool { return p.IsSpread || p.DefaultValueOrNil.Data != nil }) {
		return
	}
	for i, property := range object.Properties {
		alone := js.Decl{Binding: js.Binding{Data: &js.BObject{Properties: object.Properties[i : i+1]}}, ValueOrNil: d.ValueOrNil}
		for _, name := range boundBy(property.Value) {
			b.introduce(name).name = b.spelling(name)
			b.define(b.spelling(name), fixdiff.Value, js.Stmt{Data: &js.SLocal{Decls: []js.Decl{alone}}})
		}
	}
	if b.table != nil {
		d.ValueOrNil = js.Expr{}
	}
}

// isInert reports whether evaluating expressions does nothing but give values.
func (b *builder) isInert(expressions ...js.Expr) bool {
	return !slices.ContainsFunc(expressions, b.hasEffect)
}

func (b *builder) hasEffect(expression js.Expr) bool {
	switch e := bare(expression).(type) {
	case nil, *js.EMissing, *js.EThis, *js.EIdentifier, *js.EImportIdentifier, *js.EFunction, *js.EArrow:
		return false
	case *js.ESpread:
		return b.hasEffect(e.Value)
	case *js.EDot:
		return b.hasEffect(e.Target)
	case *js.EBinary:
		if e.Op == js.BinOpAdd {
			return !b.isInert(operands(e)...)
		}
		return !slices.Contains([]js.OpCode{js.BinOpMul, js.BinOpSub, js.BinOpLogicalOr}, e.Op) || !b.isInert(e.Left, e.Right)
	case *js.ETemplate, *js.EArray, *js.EObject:
		parts, plain := partsOf(e)
		return !plain || !b.isInert(parts...)
	case *js.ENew:
		name := b.nameOf(e.Target)
		return !slices.Contains([]string{"RegExp", "Set", "Map", "WeakMap"}, name) || !b.isGlobal(e.Target, name) || !b.isInert(e.Args...)
	case *js.ECall:
		return !slices.Contains([]string{"require", "RegExp", "Symbol", "freeze", "__importDefault", "__importStar", "_interopRequireDefault"}, b.nameOf(e.Target)) ||
			!b.isInert(e.Args...)
	}
	return !isLiteral(expression)
}

// isDefinition reports whether a statement holds nothing but what was recorded by name.
func (b *builder) isDefinition(statement js.Stmt) bool {
	switch s := statement.Data.(type) {
	case *js.SFunction, *js.SClass, *js.SComment, *js.SEmpty:
		return true
	case *js.SImport:
		return len(aliases(s)) > 0
	case *js.SLocal:
		s.Decls = slices.DeleteFunc(s.Decls, func(d js.Decl) bool { return d.ValueOrNil.Data == nil })
		return len(s.Decls) == 0
	case *js.SExpr:
		// exports.f = f, and exports.f = function () {}
		assignment, ok := s.Value.Data.(*js.EBinary)
		if !ok || assignment.Op != js.BinOpAssign {
			return false
		}
		target, ok := assignment.Left.Data.(*js.EDot)
		value := assignment.Right
		return ok && b.nameOf(target.Target) == "exports" && (isFunction(value) || b.isFunctionName(value) && b.nameOf(value) == target.Name)
	}
	return false
}

func isLiteral(e js.Expr) bool {
	switch bare(e).(type) {
	case *js.EString, *js.ENumber, *js.EBigInt, *js.EBoolean, *js.ENull, *js.ERegExp:
		return true
	}
	return false
}

// partsOf returns what a literal is made of, unless that takes a call.
func partsOf(literal js.E) (parts []js.Expr, plain bool) {
	switch e := literal.(type) {
	case *js.ETemplate:
		for _, part := range e.Parts {
			parts = append(parts, part.Value)
		}
		return parts, e.TagOrNil.Data == nil
	case *js.EArray:
		return e.Items, true
	case *js.EObject:
		for _, property := range e.Properties {
			if parts = append(parts, property.ValueOrNil); property.Flags.Has(js.PropertyIsComputed) {
				parts = append(parts, property.Key)
			}
		}
	}
	return parts, true
}

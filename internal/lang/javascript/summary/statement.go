package summary

import (
	"slices"

	"github.com/ije/esbuild-internal/helpers"
	js "github.com/ije/esbuild-internal/js_ast"
)

// block reads statements. It returns them, less those that hold only what was recorded as a definition.
func (b *builder) block(statements []js.Stmt) []js.Stmt {
	b.noteConstants(statements)
	for _, statement := range statements {
		b.statement(statement)
	}
	if b.table != nil {
		return slices.DeleteFunc(statements, b.isDefinition)
	}
	return statements
}

func (b *builder) statement(statement js.Stmt) {
	outer := b.place
	b.moveTo(statement.Loc)
	switch s := statement.Data.(type) {
	case *js.SExpr:
		b.expr(s.Value)
	case *js.SLocal:
		b.local(s)
	case *js.SFunction:
		if b.closure(&s.Fn, anonymous); s.IsExport {
			b.export(s.Fn.Name.Ref)
		}
	case *js.SClass:
		if b.class(&s.Class, anonymous); s.IsExport {
			b.export(s.Class.Name.Ref)
		}
	case *js.SBlock:
		s.Stmts = b.block(s.Stmts)
	case *js.SIf:
		b.expr(s.Test)
		mode := b.modeTested(s.Test)
		b.branch(mode > 0, func() { b.statement(s.Yes) })
		b.branch(mode < 0, func() { b.statement(s.NoOrNil) })
	case *js.SReturn:
		if value := b.expr(s.ValueOrNil); b.function > 0 {
			b.copy(b.current().Result, value)
		}
	case *js.SThrow:
		b.escape(b.expr(s.Value))
	case *js.SDoWhile, *js.SWhile, *js.SFor, *js.SForIn, *js.SForOf:
		b.loop(s)
	case *js.SSwitch:
		b.expr(s.Test)
		for i, clause := range s.Cases {
			b.expr(clause.ValueOrNil)
			s.Cases[i].Body = b.block(clause.Body)
		}
	case *js.STry:
		b.try(s)
	case *js.SLabel:
		b.statement(s.Stmt)
	case *js.SWith:
		b.escape(b.expr(s.Value))
		b.exposeScope()
		b.statement(s.Body)
	case *js.SImport:
		b.importStatement(s)
	case *js.SExportClause, *js.SExportFrom, *js.SExportStar, *js.SExportDefault:
		b.exportStatement(s)
	case *js.SDirective:
		if directive := helpers.UTF16ToString(s.Value); directive == "use server" || directive == "use client" {
			b.current().Directive = directive
		}
	}
	b.place = outer
}

func (b *builder) try(s *js.STry) {
	b.tries++
	s.Block.Stmts = b.block(s.Block.Stmts)
	b.tries--
	if s.Catch != nil {
		b.moveTo(s.Catch.Loc)
		b.bind(s.Catch.BindingOrNil, Unknown)
		s.Catch.Block.Stmts = b.block(s.Catch.Block.Stmts)
	}
	if s.Finally != nil {
		s.Finally.Block.Stmts = b.block(s.Finally.Block.Stmts)
	}
}

func (b *builder) loop(statement js.S) {
	switch s := statement.(type) {
	case *js.SDoWhile:
		b.statement(s.Body)
		b.expr(s.Test)
	case *js.SWhile:
		b.expr(s.Test)
		b.statement(s.Body)
	case *js.SFor:
		b.statement(s.InitOrNil)
		b.expr(s.TestOrNil)
		b.expr(s.UpdateOrNil)
		b.statement(s.Body)
	case *js.SForIn:
		b.loopVariable(s.Init, b.datum(Op{Kind: Key, X: b.expr(s.Value)}, Primitive))
		b.statement(s.Body)
	case *js.SForOf:
		item := b.fresh()
		b.loopVariable(s.Init, item)
		if items := b.items(b.expr(s.Value), Pattern{}); s.Await.Len > 0 {
			b.copy(item, b.result(Op{Kind: Await, X: items}))
		} else {
			b.copy(item, items)
		}
		b.statement(s.Body)
	}
}

func (b *builder) loopVariable(target js.Stmt, value Reg) {
	switch t := target.Data.(type) {
	case *js.SLocal:
		for _, declaration := range t.Decls {
			b.bind(declaration.Binding, value)
			b.dispose(t, declaration.Binding)
		}
	case *js.SExpr:
		b.assign(t.Value, value)
	}
}

func (b *builder) local(s *js.SLocal) {
	for i := range s.Decls {
		binding := s.Decls[i].Binding
		b.moveTo(binding.Loc)
		b.declaration(&s.Decls[i])
		if b.dispose(s, binding); s.IsExport {
			b.export(boundBy(binding)...)
		}
	}
}

// dispose lets the runtime call a method of what "using" declares.
func (b *builder) dispose(s *js.SLocal, binding js.Binding) {
	if name, ok := binding.Data.(*js.BIdentifier); ok && s.Kind.IsUsing() {
		b.escape(b.identifier(name.Ref))
	}
}

func (b *builder) declaration(d *js.Decl) {
	source := d.ValueOrNil
	name, simple := d.Binding.Data.(*js.BIdentifier)
	if !simple {
		value := b.fresh()
		b.declareBinding(d.Binding, value)
		b.bind(d.Binding, value)
		b.copy(value, b.expr(source))
		b.defineImports(d)
		return
	}
	v, outer, spelled := b.introduce(name.Ref), b.value, b.spelling(name.Ref)
	if b.declareBinding(d.Binding, v.reg); source.Data == nil {
		return
	}
	// Outside strict mode, the parser copies a function in a block to a variable of the code around it.
	hoisted := source.Loc == d.Binding.Loc && is[*js.EIdentifier](source)
	if b.prefix == "" && !hoisted && b.isInert(source) && !isFunction(source) {
		v.name, b.value = spelled, v
	}
	b.write(name.Ref, b.named(source, spelled))
	if b.value != outer {
		b.value = outer
		b.defineValue(v.name, d)
	} else if b.table != nil && (hoisted || isFunction(source)) {
		d.ValueOrNil = js.Expr{}
	}
}

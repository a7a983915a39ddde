package summary

import (
	"slices"

	"github.com/tdewolff/parse/v2/js"
)

func (b *builder) block(block *js.BlockStmt) {
	if block == nil {
		return
	}
	outer := b.scope
	b.scope = &block.Scope
	for _, statement := range block.List {
		b.statement(statement)
	}
	b.scope = outer
	if b.table != nil {
		block.List = slices.DeleteFunc(block.List, b.isDefinition)
	}
}

func (b *builder) statement(statement js.IStmt) {
	switch s := statement.(type) {
	case *js.ExprStmt:
		b.expr(s.Value)
	case *js.VarDecl:
		b.declare(s)
	case *js.FuncDecl:
		b.declareFunction(s)
	case *js.ClassDecl:
		b.declareClass(s)
	case *js.BlockStmt:
		b.block(s)
	case *js.IfStmt:
		b.expr(s.Cond)
		b.statement(s.Body)
		b.statement(s.Else)
	case *js.ReturnStmt:
		if value := b.expr(s.Value); b.function > 0 {
			b.copy(b.current().Result, value)
		}
	case *js.ThrowStmt:
		b.escape(b.expr(s.Value))
	case *js.DoWhileStmt:
		b.statement(s.Body)
		b.expr(s.Cond)
	case *js.WhileStmt:
		b.expr(s.Cond)
		b.statement(s.Body)
	case *js.ForStmt:
		b.expr(s.Init)
		b.expr(s.Cond)
		b.expr(s.Post)
		b.block(s.Body)
	case *js.ForInStmt:
		b.loopVariable(s.Init, b.datum(Op{Kind: Key, X: b.expr(s.Value)}, Primitive))
		b.block(s.Body)
	case *js.ForOfStmt:
		item := b.fresh()
		b.loopVariable(s.Init, item)
		if items := b.items(b.expr(s.Value), Pattern{}); s.Await {
			b.copy(item, b.result(Op{Kind: Await, X: items}))
		} else {
			b.copy(item, items)
		}
		b.block(s.Body)
	case *js.SwitchStmt:
		b.expr(s.Init)
		for _, clause := range s.List {
			b.expr(clause.Cond)
			for _, inner := range clause.List {
				b.statement(inner)
			}
		}
	case *js.TryStmt:
		b.tries++
		b.block(s.Body)
		b.tries--
		b.bind(s.Binding, Unknown, nil)
		b.block(s.Catch)
		b.block(s.Finally)
	case *js.LabelledStmt:
		b.statement(s.Value)
	case *js.WithStmt:
		b.escape(b.expr(s.Cond))
		b.exposeScope()
		b.statement(s.Body)
	case *js.ImportStmt:
		b.importStatement(s)
	case *js.ExportStmt:
		b.exportStatement(s)
	case *js.DirectivePrologueStmt:
		if b.where.pass(s.Value); unquote(s.Value) != "use strict" {
			b.current().Directive = unquote(s.Value)
		}
	}
}

func (b *builder) loopVariable(target js.IExpr, value Reg) {
	if declared, ok := target.(*js.VarDecl); ok {
		for _, element := range declared.List {
			b.bind(element.Binding, value, nil)
		}
	} else {
		b.assign(target, value)
	}
}

func (b *builder) declare(s *js.VarDecl) {
	for i, element := range s.List {
		if element.Default == nil {
			continue
		}
		name, simple := element.Binding.(*js.Var)
		if !simple {
			value := b.fresh()
			b.bind(element.Binding, value, element.Default)
			b.copy(value, b.expr(element.Default))
			b.defineImports(&s.List[i])
			continue
		}
		b.where.seek(name.Name())
		v, outer := b.lookUp(name), b.value
		if v != nil && b.prefix == "" && b.isInert(element.Default) && !isFunction(element.Default) {
			v.name, b.value = string(name.Name()), v
		}
		b.write(name, b.named(element.Default, string(name.Name())), element.Default)
		if b.value != outer {
			b.value = outer
			b.defineValue(v.name, &s.List[i])
		} else if b.table != nil && isFunction(element.Default) {
			s.List[i].Default = nil
		}
	}
}

// write assigns the value of source, which is nil if it is not known, to a variable.
func (b *builder) write(name *js.Var, value Reg, source js.IExpr) {
	if v := b.lookUp(name); v != nil {
		v.sources = append(v.sources, source)
		b.copy(v.reg, value)
		return
	}
	switch string(name.Name()) {
	case "exports":
		b.copy(ExportsReg, value)
	case "require":
		b.lazyRequire = true
		b.copy(RequireReg, value)
	default:
		b.escape(value)
	}
}

// bind destructures a value that comes from source, which may be nil.
func (b *builder) bind(binding js.IBinding, value Reg, source js.IExpr) {
	switch target := binding.(type) {
	case *js.Var:
		if target == nil {
			return
		}
		b.where.seek(target.Name())
		b.write(target, value, source)
		if v := b.lookUp(target); v != nil {
			v.part = true
		}
	case *js.BindingArray:
		for i, element := range target.List {
			b.bindElement(element, b.items(value, Position(i)), source)
		}
		if target.Rest != nil {
			b.bind(target.Rest, b.arrayOf(b.items(value, Pattern{})), source)
		}
	case *js.BindingObject:
		for _, item := range target.List {
			var name Pattern
			if item.Key != nil {
				name = b.key(item.Key)
			} else if short, ok := item.Value.Binding.(*js.Var); ok {
				name = exactly(string(short.Name()))
			}
			b.bindElement(item.Value, b.load(value, name), source)
		}
		b.bind(target.Rest, value, source)
	}
}

func (b *builder) bindElement(element js.BindingElement, value Reg, source js.IExpr) {
	if element.Default == nil {
		b.bind(element.Binding, value, source)
		return
	}
	either := b.fresh()
	b.copy(either, value)
	b.bind(element.Binding, either, source)
	b.copy(either, b.expr(element.Default))
}

// assign stores a value in a target that is written as an expression.
func (b *builder) assign(target js.IExpr, value Reg) {
	switch t := target.(type) {
	case *js.Var:
		b.where.seek(t.Name())
		b.write(t, value, nil)
	case *js.GroupExpr:
		b.assign(t.X, value)
	case *js.DotExpr, *js.IndexExpr:
		into, name := b.member(t)
		if name == exactly("__proto__") {
			b.emit(Op{Kind: Inherit, X: max(into, Unknown), Y: value})
		} else {
			b.store(into, name, value)
		}
	case *js.BinaryExpr: // a target with a default
		either := b.fresh()
		b.copy(either, value)
		b.assign(t.X, either)
		b.copy(either, b.expr(t.Y))
	case *js.ArrayExpr:
		for i, element := range t.List {
			if element.Spread {
				b.assign(element.Value, b.arrayOf(b.items(value, Pattern{})))
			} else if element.Value != nil {
				b.assign(element.Value, b.items(value, Position(i)))
			}
		}
	case *js.ObjectExpr:
		for _, property := range t.List {
			part := value
			if property.Name != nil {
				part = b.load(value, b.key(property.Name))
			}
			b.assign(property.Value, b.join(part, b.expr(property.Init)))
		}
	default:
		b.expr(target)
		b.escape(value)
	}
}

package summary

import (
	"github.com/tdewolff/parse/v2/js"

	"salve/internal/reach/fixdiff"
)

func (b *builder) declareImports(tree *js.AST) {
	for _, statement := range tree.List {
		if s, ok := statement.(*js.ImportStmt); ok {
			for _, alias := range aliases(s) {
				b.bound[string(alias.Binding)] = &variable{reg: b.fresh(), name: string(alias.Binding)}
			}
		}
	}
}

// aliases returns an import's bindings, each with the name that it takes.
func aliases(s *js.ImportStmt) []js.Alias {
	list := spelled(s.List)
	if s.Default != nil {
		list = append(list, js.Alias{Name: []byte("default"), Binding: s.Default})
	}
	return list
}

func spelled(list []js.Alias) []js.Alias {
	var all []js.Alias
	for _, alias := range list {
		if alias.Name == nil {
			alias.Name = alias.Binding
		}
		if alias.Binding != nil {
			all = append(all, alias)
		}
	}
	return all
}

func (b *builder) namespace(module []byte) Reg {
	b.module.ESM = true
	b.where.pass(module)
	return b.result(Op{Kind: Import, Name: exactly(unquote(module))})
}

// pick returns one export of a namespace, or all of it for "*".
func (b *builder) pick(namespace Reg, name []byte) Reg {
	if string(name) == "*" {
		return namespace
	}
	return b.load(namespace, exactly(unquote(name)))
}

func (b *builder) importStatement(s *js.ImportStmt) {
	namespace := b.namespace(s.Module)
	for _, alias := range aliases(s) {
		b.copy(b.bound[string(alias.Binding)].reg, b.pick(namespace, alias.Name))
		if b.table != nil {
			b.table.Add(string(alias.Binding), fixdiff.Value, []byte(unquote(s.Module)+" "+string(alias.Name)))
		}
	}
}

func (b *builder) exportStatement(s *js.ExportStmt) {
	b.module.ESM = true
	switch {
	case s.Module != nil:
		namespace := b.namespace(s.Module)
		for _, alias := range spelled(s.List) {
			if string(alias.Binding) == "*" {
				b.emit(Op{Kind: Spread, X: ExportsReg, Y: namespace})
			} else {
				b.store(ExportsReg, exactly(unquote(alias.Binding)), b.pick(namespace, alias.Name))
			}
		}
	case s.Default:
		b.store(ExportsReg, exactly("default"), b.defaultExport(s.Decl))
	case s.Decl != nil:
		if statement, ok := s.Decl.(js.IStmt); ok {
			names := declaredBy(statement)
			b.statement(statement)
			for _, name := range names {
				b.store(ExportsReg, exactly(string(name.Name())), b.read(b.lookUp(name)))
			}
		}
	default:
		for _, alias := range spelled(s.List) {
			b.where.pass(alias.Binding)
			b.store(ExportsReg, exactly(unquote(alias.Binding)), b.topLevel(string(alias.Name)))
		}
	}
}

// defaultExport also binds the name of "export default function f".
func (b *builder) defaultExport(e js.IExpr) Reg {
	var name *js.Var
	switch declared := e.(type) {
	case *js.FuncDecl:
		name = declared.Name
	case *js.ClassDecl:
		name = declared.Name
	}
	value := b.named(e, "")
	if name != nil {
		b.write(name, value, nil)
	}
	return value
}

func (b *builder) topLevel(name string) Reg {
	for _, v := range b.scope.Declared {
		if string(v.Data) == name {
			return b.read(b.lookUp(v))
		}
	}
	if v := b.bound[name]; v != nil {
		return b.read(v)
	}
	return Unknown
}

func declaredBy(statement js.IStmt) []*js.Var {
	var names []*js.Var
	switch s := statement.(type) {
	case *js.FuncDecl:
		names = append(names, s.Name)
	case *js.ClassDecl:
		names = append(names, s.Name)
	case *js.VarDecl:
		for _, element := range s.List {
			names = append(names, boundBy(element.Binding)...)
		}
	}
	return names
}

func boundBy(binding js.IBinding) []*js.Var {
	var names []*js.Var
	switch target := binding.(type) {
	case *js.Var:
		if target != nil {
			names = append(names, target)
		}
	case *js.BindingArray:
		for _, element := range target.List {
			names = append(names, boundBy(element.Binding)...)
		}
		names = append(names, boundBy(target.Rest)...)
	case *js.BindingObject:
		for _, item := range target.List {
			names = append(names, boundBy(item.Value.Binding)...)
		}
		names = append(names, boundBy(target.Rest)...)
	}
	return names
}

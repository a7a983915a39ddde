package summary

import (
	"github.com/ije/esbuild-internal/ast"
	js "github.com/ije/esbuild-internal/js_ast"

	"salve/internal/reach/fixdiff"
)

// An alias is a name that an import binds, with the export that it takes, or "*" for all of them.
type alias struct {
	local  ast.Ref
	export string
}

func aliases(s *js.SImport) []alias {
	var all []alias
	if s.Items != nil {
		for _, item := range *s.Items {
			all = append(all, alias{item.Name.Ref, item.Alias})
		}
	}
	if s.StarNameLoc != nil {
		all = append(all, alias{s.NamespaceRef, "*"})
	}
	if s.DefaultName != nil {
		all = append(all, alias{s.DefaultName.Ref, "default"})
	}
	return all
}

// namespace imports the module of one of the parser's records, at the line of its name.
func (b *builder) namespace(record uint32) Reg {
	b.module.ESM = true
	b.moveTo(b.ImportRecords[record].Range.Loc)
	return b.result(Op{Kind: Import, Name: exactly(b.ImportRecords[record].Path.Text)})
}

// pick returns one export of a namespace, or all of it for "*".
func (b *builder) pick(namespace Reg, name string) Reg {
	if name == "*" {
		return namespace
	}
	return b.load(namespace, exactly(name))
}

func (b *builder) importStatement(s *js.SImport) {
	namespace := b.namespace(s.ImportRecordIndex)
	for _, alias := range aliases(s) {
		v := b.introduce(alias.local)
		v.name = b.spelling(alias.local)
		b.copy(v.reg, b.pick(namespace, alias.export))
		if b.table != nil {
			b.table.Add(v.name, fixdiff.Value, []byte(b.ImportRecords[s.ImportRecordIndex].Path.Text+" "+alias.export))
		}
	}
}

// export exports variables under their own names.
func (b *builder) export(names ...ast.Ref) {
	b.module.ESM = true
	for _, name := range names {
		b.store(ExportsReg, exactly(b.spelling(name)), b.identifier(name))
	}
}

func (b *builder) exportStatement(statement js.S) {
	b.module.ESM = true
	switch s := statement.(type) {
	case *js.SExportStar:
		if namespace := b.namespace(s.ImportRecordIndex); s.Alias == nil {
			b.emit(Op{Kind: Spread, X: ExportsReg, Y: namespace})
		} else {
			b.store(ExportsReg, exactly(s.Alias.OriginalName), namespace)
		}
	case *js.SExportFrom:
		namespace := b.namespace(s.ImportRecordIndex)
		for _, item := range s.Items {
			b.store(ExportsReg, exactly(item.Alias), b.load(namespace, exactly(item.OriginalName)))
		}
	case *js.SExportDefault:
		b.store(ExportsReg, exactly("default"), b.defaultExport(s.Value))
	case *js.SExportClause:
		for _, item := range s.Items {
			b.moveTo(item.AliasLoc)
			b.store(ExportsReg, exactly(item.Alias), b.identifier(item.Name.Ref))
		}
	}
}

func (b *builder) defaultExport(value js.Stmt) Reg {
	switch s := value.Data.(type) {
	case *js.SFunction:
		return b.closure(&s.Fn, "")
	case *js.SClass:
		return b.class(&s.Class, "")
	case *js.SExpr:
		return b.named(s.Value, "")
	}
	return Unknown
}

package summary

import (
	"slices"

	"github.com/ije/esbuild-internal/ast"
	js "github.com/ije/esbuild-internal/js_ast"
	"github.com/ije/esbuild-internal/logger"
)

// A typeScope holds what the names in a file's types can mean.
type typeScope struct {
	imported map[string]importedName
	// local holds the classes and namespaces. Of several with one name, it has the top-level one, or else none.
	local map[string]ast.Ref
	// emitted holds the result of each step that leads to a type.
	emitted map[Op]Reg
}

func newTypeScope(s *syntax) *typeScope {
	scope := &typeScope{imported: s.importedNames(), local: map[string]ast.Ref{}, emitted: map[Op]Reg{}}
	for i, symbol := range s.Symbols {
		if symbol.Kind != ast.SymbolClass && symbol.Kind != ast.SymbolTSNamespace || symbol.Link != ast.InvalidRef {
			continue
		}
		own := ast.Ref{SourceIndex: sourceIndex, InnerIndex: uint32(i)}
		top, isTop := s.ModuleScope.Members[symbol.OriginalName]
		if _, taken := scope.local[symbol.OriginalName]; !taken || isTop && s.resolve(top.Ref) == own.InnerIndex {
			scope.local[symbol.OriginalName] = own
		} else if !isTop {
			scope.local[symbol.OriginalName] = ast.InvalidRef
		}
	}
	return scope
}

// declaredTypes returns the classes and imported types that the annotation after a token names.
func (b *builder) declaredTypes(token logger.Loc) (types []Reg) {
	for _, name := range b.annotation(token) {
		if r := b.typeRegister(name); r != None && !slices.Contains(types, r) {
			types = append(types, r)
		}
	}
	return types
}

// typeRegister returns None for a name that is neither imported nor a class's.
func (b *builder) typeRegister(name typeName) Reg {
	if b.types == nil {
		b.types = newTypeScope(b.syntax)
	}
	var holder Reg
	path, line := name.path, b.line()
	if name.module != "" {
		holder = b.typeStep(Op{Kind: TypeImport, Name: exactly(name.module)}, line)
	} else if len(path) == 0 {
		return None
	} else if from, ok := b.types.imported[path[0]]; ok {
		line = b.lines.at(int(from.place.Start))
		holder = b.typeStep(Op{Kind: TypeImport, Name: exactly(from.module)}, line)
		if path[0] = from.export; from.export == "*" {
			path = path[1:]
		}
	} else if class, ok := b.types.local[path[0]]; ok && class != ast.InvalidRef {
		holder, path = b.lookUp(class).reg, path[1:]
	} else {
		return None
	}
	for _, property := range path {
		holder = b.typeStep(Op{Kind: Load, X: holder, Name: exactly(property)}, line)
	}
	return holder
}

// typeStep emits a step once, in the top-level code, where every function can rely on it.
func (b *builder) typeStep(op Op, line int32) Reg {
	result, known := b.types.emitted[op]
	if !known {
		result = b.fresh()
		b.types.emitted[op] = result
		op.Dst, op.Line = result, line
		b.module.Functions[0].Ops = append(b.module.Functions[0].Ops, op)
	}
	return result
}

func (b *builder) declare(holder Reg, types []Reg) {
	for _, declared := range types {
		b.emit(Op{Kind: Declare, Dst: holder, X: declared})
	}
}

// declareBinding gives the value that a parameter or a variable takes the types of its annotation.
func (b *builder) declareBinding(binding js.Binding, value Reg) {
	last := binding.Loc
	switch pattern := binding.Data.(type) {
	case *js.BObject:
		last = pattern.CloseBraceLoc
	case *js.BArray:
		last = pattern.CloseBracketLoc
	}
	b.declare(value, b.declaredTypes(last))
}

// declareField stores a value of a field's declared types on this.
func (b *builder) declareField(field *js.Property, name Pattern) {
	last := field.Key.Loc
	if field.Flags.Has(js.PropertyIsComputed) {
		last = field.CloseBracketLoc
	}
	if types := b.declaredTypes(last); len(types) > 0 {
		value := b.fresh()
		b.declare(value, types)
		b.store(b.this, name, value)
	}
}

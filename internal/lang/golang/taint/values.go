package taint

import (
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"salve/internal/lang/golang/frameworks"
)

// Operands returns a call's receiver, if it has one, and its arguments.
func Operands(call *ssa.CallCommon) []ssa.Value {
	if call.IsInvoke() {
		return append([]ssa.Value{call.Value}, call.Args...)
	}
	return call.Args
}

// Called returns the function or the interface's method that a call names, or nil.
func Called(call *ssa.CallCommon) *types.Func {
	if call.IsInvoke() {
		return call.Method
	}
	if callee := call.StaticCallee(); callee != nil {
		object, _ := callee.Object().(*types.Func)
		return object
	}
	return nil
}

// Text returns the value of a constant string.
func Text(v ssa.Value) (string, bool) {
	if c, ok := v.(*ssa.Const); ok && c.Value != nil && c.Value.Kind() == constant.String {
		return constant.StringVal(c.Value), true
	}
	return "", false
}

// Spread returns a call's operands, with each of its variadic arguments by itself.
func Spread(call *ssa.CallCommon) []ssa.Value {
	operands := Operands(call)
	if len(operands) == 0 {
		return nil
	}
	slice, ok := operands[len(operands)-1].(*ssa.Slice)
	if !ok || !isVarargs(slice.X) {
		return operands
	}
	operands = slices.Clone(operands[:len(operands)-1])
	for _, instr := range slice.Block().Instrs {
		if store, ok := instr.(*ssa.Store); ok {
			if element, ok := store.Addr.(*ssa.IndexAddr); ok && element.X == slice.X {
				operands = append(operands, store.Val)
			}
		}
	}
	return operands
}

func isVarargs(v ssa.Value) bool {
	array, ok := v.(*ssa.Alloc)
	return ok && array.Comment == "varargs"
}

// Field returns the field that a value selects, with the struct or the pointer that it is
// selected from. The field is nil for other values, and for a type parameter's.
func Field(v ssa.Value) (field *types.Var, holder ssa.Value) {
	var index int
	switch v := v.(type) {
	case *ssa.FieldAddr:
		holder, index = v.X, v.Field
	case *ssa.Field:
		holder, index = v.X, v.Field
	default:
		return nil, nil
	}
	if fields, ok := contentOf(holder.Type()).Underlying().(*types.Struct); ok {
		return fields.Field(index).Origin(), holder
	}
	return nil, holder
}

// contentOf returns the type of what can be written through a reference.
func contentOf(t types.Type) types.Type {
	switch holder := t.Underlying().(type) {
	case *types.Pointer:
		if array, ok := holder.Elem().Underlying().(*types.Array); ok {
			return array.Elem()
		}
		return holder.Elem()
	case *types.Map:
		return holder
	case interface{ Elem() types.Type }:
		return holder.Elem()
	}
	return t
}

func isReference(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Chan, *types.Interface:
		return true
	}
	return false
}

func isSlice(t types.Type) bool {
	_, ok := t.Underlying().(*types.Slice)
	return ok
}

func isBasic(t types.Type, kinds types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&kinds != 0
}

// isCharacter reports whether a type is byte or rune.
func isCharacter(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && (basic.Kind() == types.Byte || basic.Kind() == types.Rune)
}

func hasMethod(t types.Type, name string) bool {
	methods, ok := t.Underlying().(*types.Interface)
	return ok && slices.ContainsFunc(slices.Collect(methods.Methods()), func(m *types.Func) bool { return m.Name() == name })
}

// isPlumbing reports whether a type is a function, an error or a context. Those go everywhere, so their origin says nothing.
func isPlumbing(t types.Type) bool {
	if _, ok := t.Underlying().(*types.Signature); ok {
		return true
	}
	name := frameworks.TypeName(t)
	return name != nil && (name.Pkg() == nil || name.Pkg().Path() == "context")
}

// eachField yields the fields that reflection can set through a value of a type.
func eachField(t types.Type, seen map[types.Type]bool, yield func(*types.Var)) {
	if seen[t] {
		return
	}
	seen[t] = true
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() || field.Embedded() {
				yield(field.Origin())
				eachField(field.Type(), seen, yield)
			}
		}
	case *types.Tuple:
		for v := range t.Variables() {
			eachField(v.Type(), seen, yield)
		}
	case interface{ Elem() types.Type }:
		eachField(t.Elem(), seen, yield)
	}
}

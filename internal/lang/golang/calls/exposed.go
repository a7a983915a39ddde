package calls

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"
)

// An exposure is the types and functions that some code gets hold of without
// naming them: those in an interface or a reflect.Value, and their parts.
type exposure struct {
	*flows
	types []types.Type
	funcs []*ssa.Function
	// parts is set once the code is seen to look into fields and elements, and results
	// once it uses what methods return.
	parts, results bool

	known typeutil.Map
	seen  map[any]bool
	// opened counts the types whose parts have been added.
	opened int
}

func (f *flows) newExposure() *exposure { return &exposure{flows: f, seen: map[any]bool{}} }

// partGetters are the methods of package reflect that lead from a value to its parts.
var partGetters = []string{"Field", "FieldByName", "FieldByNameFunc", "FieldByIndex", "FieldByIndexErr", "Fields", "Index", "MapIndex", "MapRange", "MapKeys", "Seq", "Seq2"}

// follow adds what a value or a field may hold.
func (e *exposure) follow(from any) {
	e.trace(from, e.seen, func(node any) bool {
		switch v := node.(type) {
		case *ssa.Function, *ssa.MakeClosure:
			e.funcs = append(e.funcs, functionIn(v.(ssa.Value)))
			return false
		case *ssa.MakeInterface:
			e.add(v.X.Type())
		case *ssa.Call:
			name := reflectionCalled(v)
			e.results = e.results || name == "Call" || name == "CallSlice"
			e.parts = e.parts || slices.Contains(partGetters, name)
			if callee := v.Call.StaticCallee(); name == "TypeFor" && callee != nil && len(callee.TypeArgs()) > 0 {
				e.add(callee.TypeArgs()[0])
			}
		}
		typed, ok := node.(interface{ Type() types.Type })
		return !ok || hidesType(typed.Type(), 0)
	})
}

// hidesType reports whether a value's static type leaves open what it holds, other than in fields.
func hidesType(t types.Type, depth int) bool {
	const deepest = 6 // types can hold themselves
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		if pkg := named.Obj().Pkg().Path(); pkg == "reflect" || pkg == "sync" || pkg == "sync/atomic" {
			return true
		}
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.UnsafePointer
	case *types.Struct:
		return false
	case *types.Map:
		return depth < deepest && (hidesType(t.Key(), depth+1) || hidesType(t.Elem(), depth+1))
	case interface{ Elem() types.Type }:
		return depth < deepest && hidesType(t.Elem(), depth+1)
	}
	return true
}

func (e *exposure) add(t types.Type) {
	for range 4 {
		if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
			t = pointer.Elem()
		}
	}
	if t = types.Unalias(t); !types.IsInterface(t) && e.known.At(t) == nil {
		e.known.Set(t, true)
		e.types = append(e.types, t)
	}
}

// methods returns the exported methods that are wanted, of all that is exposed.
func (e *exposure) methods(wanted func(receiver types.Type, name string) bool) (found []*ssa.Function) {
	for ; e.opened < len(e.types) && e.ctx.Err() == nil; e.opened++ {
		t := e.types[e.opened]
		if e.parts || e.results {
			e.open(t)
		}
		receiver := types.NewPointer(t)
		for selection := range e.ssa.MethodSets.MethodSet(receiver).Methods() {
			if name := selection.Obj().Name(); !token.IsExported(name) || !wanted(receiver, name) {
				continue
			}
			method := e.ssa.MethodValue(selection)
			if method == nil {
				continue
			}
			if found = append(found, method); e.results {
				e.openResults(e.ssa.FuncValue(selection.Obj().(*types.Func).Origin()), method.Signature)
			}
		}
	}
	return found
}

// open adds the parts of a type that reflection can use.
func (e *exposure) open(t types.Type) {
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() || field.Embedded() {
				e.add(field.Type())
				e.follow(field.Origin())
			}
		}
	case *types.Map:
		e.add(t.Key())
		e.add(t.Elem())
	case interface{ Elem() types.Type }:
		e.add(t.Elem())
	case *types.Signature:
		if e.results {
			e.openResults(nil, t)
			for _, fn := range e.funcs {
				e.openResults(fn, fn.Signature)
			}
		}
	}
}

func (e *exposure) openResults(fn *ssa.Function, signature *types.Signature) {
	if signature.Results().Len() == 0 {
		return
	}
	// A second result is an error.
	if e.add(signature.Results().At(0).Type()); fn == nil {
		return
	}
	for ret := range returns(fn) {
		e.follow(ret.Results[0])
	}
}

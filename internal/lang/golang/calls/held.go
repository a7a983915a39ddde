package calls

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"salve/internal/lang/golang/origins"
)

// holdings says which types and functions each value may hold. Many questions lead into
// the same large part of a program, so each value's answer is found once.
type holdings struct {
	solver *origins.Solver
	// nodes are values and fields, and ids their places in it.
	nodes []any
	ids   map[any]int32
	// contents holds the [shape] or the function that each origin stands for.
	contents  []any
	shapes    typeutil.Map
	functions map[*ssa.Function]int32
}

// These origins say what reflection has done on a value's way.
const (
	partsTaken = 1 + iota
	resultsTaken
	firstContent
)

// partGetters are the methods of package reflect that lead from a value to its parts.
var partGetters = []string{"Field", "FieldByName", "FieldByNameFunc", "FieldByIndex", "FieldByIndexErr", "Fields", "Index", "MapIndex", "MapRange", "MapKeys", "Seq", "Seq2"}

// heldBy returns what a value or a field may hold.
func (f *flows) heldBy(node any) *origins.Set {
	if f.solver == nil {
		f.solver = origins.NewSolver(f.ctx, f.expand)
	}
	return f.solver.Flowing(f.idOf(node))
}

func (h *holdings) idOf(node any) int32 {
	id, known := h.ids[node]
	if !known {
		id = int32(len(h.nodes))
		h.ids[node], h.nodes = id, append(h.nodes, node)
	}
	return id
}

func (f *flows) expand(id int32) (origin int32, sources []int32) {
	node := f.nodes[id]
	var made types.Type
	switch v := node.(type) {
	case *ssa.Function, *ssa.MakeClosure:
		fn := functionIn(v.(ssa.Value))
		if f.functions[fn] == 0 {
			f.functions[fn], f.contents = int32(len(f.contents)), append(f.contents, fn)
		}
		return f.functions[fn], nil
	case *ssa.MakeInterface:
		made = v.X.Type()
	case *ssa.Call:
		switch name, callee := reflectionCalled(v), v.Call.StaticCallee(); {
		case name == "Call" || name == "CallSlice":
			origin = resultsTaken
		case slices.Contains(partGetters, name):
			origin = partsTaken
		case name == "TypeFor" && callee != nil && len(callee.TypeArgs()) > 0:
			made = callee.TypeArgs()[0]
		}
	}
	if made != nil {
		if s := f.shapeOf(made); s != nil {
			origin = s.origin
		}
	}
	if typed, ok := node.(interface{ Type() types.Type }); ok && !hidesType(typed.Type(), 0) {
		return origin, nil
	}
	f.behind(node, func(from any) {
		if _, isConstant := from.(*ssa.Const); !isConstant {
			sources = append(sources, f.idOf(from))
		}
	})
	return origin, sources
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

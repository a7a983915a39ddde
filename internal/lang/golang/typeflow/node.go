package typeflow

import (
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// A node is an index into [Analysis.nodes]. The zero node stands for whatever can hold
// neither an interface nor a function, and has no edges.
type node int32

type nodeFacts struct {
	// origin numbers the type or the function that flows out of it in any case, from 1 up.
	origin int32
	// isPointer is set if an assignment makes two nodes aliases.
	isPointer bool
}

type edge struct{ from, to node }

// A place is a node that is known by a type.
type place struct {
	of *typeFacts
	// part is a field's index, or one of the constants below.
	part int
}

const (
	element = -1 - iota
	mapKey
	mapValue
	channelValue
	// behindPointers is all that leads to an interface or a function through several pointers.
	behindPointers
	nilValue
)

type typeFacts struct {
	origin node
	// boxed is set once the type is put into an interface.
	boxed bool
	// functions are those that have the type as their signature.
	functions *candidates
	// pointer holds the facts of the pointer to it.
	pointer *typeFacts
}

func (a *Analysis) factsOf(t types.Type) *typeFacts {
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		elem := a.factsOf(t.Elem())
		if elem.pointer == nil {
			elem.pointer = &typeFacts{}
		}
		return elem.pointer
	case *types.Named:
		if a.named[t] == nil {
			a.named[t] = a.lookUp(t)
		}
		return a.named[t]
	}
	return a.lookUp(t)
}

func (a *Analysis) lookUp(t types.Type) *typeFacts {
	facts, _ := a.types.At(t).(*typeFacts)
	if facts == nil {
		facts = &typeFacts{}
		a.types.Set(t, facts)
	}
	return facts
}

func (a *Analysis) newNode(facts nodeFacts) node {
	a.nodes = append(a.nodes, facts)
	return node(len(a.nodes) - 1)
}

func (a *Analysis) newOrigin() node {
	a.origins++
	return a.newNode(nodeFacts{origin: a.origins})
}

// originOf returns the node that stands for a concrete type, or zero if it can have no methods.
func (a *Analysis) originOf(t types.Type) node {
	base := types.Unalias(t)
	if pointer, ok := base.(*types.Pointer); ok {
		base = types.Unalias(pointer.Elem())
	}
	switch base.(type) {
	case *types.Named, *types.Struct:
	default:
		return 0
	}
	if types.IsInterface(base) {
		return 0
	}
	facts := a.factsOf(t)
	if facts.origin == 0 {
		facts.origin = a.newOrigin()
	}
	return facts.origin
}

// held returns the interface or function type that t is or points to, and the number of
// pointers before it. It returns nil if there is none.
func held(t types.Type) (_ types.Type, pointers int) {
	const most = 16 // a pointer type can point to itself
	for ; pointers < most; pointers++ {
		switch under := t.Underlying().(type) {
		case *types.Interface, *types.Signature:
			return t, pointers
		case *types.Pointer:
			t = under.Elem()
		default:
			return nil, 0
		}
	}
	return nil, 0
}

func holds(t types.Type) bool {
	inner, _ := held(t)
	return inner != nil
}

func isPointer(t types.Type) bool {
	_, ok := types.Unalias(t).(*types.Pointer)
	return ok
}

// fresh returns a new node for something of a type.
func (a *Analysis) fresh(t types.Type) node {
	if !holds(t) {
		return 0
	}
	origin := a.originOf(t)
	return a.newNode(nodeFacts{a.nodes[origin].origin, isPointer(t)})
}

// variable is like fresh, but gives one node to all nested pointers to a type.
func (a *Analysis) variable(t types.Type) node {
	inner, pointers := held(t)
	if pointers < 2 || !isPointer(t) {
		return a.fresh(t)
	}
	at := place{a.factsOf(inner), behindPointers}
	if a.shared[at] == 0 {
		a.shared[at] = a.newNode(nodeFacts{isPointer: true})
	}
	return a.shared[at]
}

// part returns the node for a part, of type t, of all values that go by a type.
func (a *Analysis) part(of types.Type, part int, t types.Type) node {
	if !holds(t) {
		return 0
	}
	at := place{a.factsOf(of), part}
	if a.shared[at] == 0 {
		a.shared[at] = a.fresh(t)
	}
	return a.shared[at]
}

// function returns what is known of a function, and has it read if it is new.
func (a *Analysis) function(fn *ssa.Function) *function {
	f := a.functions[fn]
	if f != nil {
		return f
	}
	f = &function{Function: fn}
	for _, param := range fn.Params {
		f.params = append(f.params, a.variable(param.Type()))
	}
	for _, free := range fn.FreeVars {
		f.free = append(f.free, a.variable(free.Type()))
	}
	for result := range fn.Signature.Results().Variables() {
		f.results = append(f.results, a.fresh(result.Type()))
	}
	if receiver := fn.Signature.Recv(); receiver != nil {
		f.selectedBy = a.originOf(receiver.Type())
	} else {
		f.selectedBy = a.newOrigin()
	}
	a.functions[fn], a.unread = f, append(a.unread, f)
	a.offer(fn)
	return f
}

// core returns the underlying type, and for a type parameter that of its first term.
func core(t types.Type) types.Type {
	switch under := t.Underlying().(type) {
	case *types.Union:
		return core(under.Term(0).Type())
	case *types.Interface:
		for embedded := range under.EmbeddedTypes() {
			if term := core(embedded); !types.IsInterface(term) {
				return term
			}
		}
	}
	return t.Underlying()
}

// elemOf returns what a pointer or a channel holds.
func elemOf(t types.Type) types.Type {
	if holder, ok := core(t).(interface{ Elem() types.Type }); ok {
		return holder.Elem()
	}
	return types.Typ[types.Invalid]
}

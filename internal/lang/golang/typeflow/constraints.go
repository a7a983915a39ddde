package typeflow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A reader turns one function's instructions into edges.
type reader struct {
	*Analysis
	*function
	locals map[local]node
}

// A local is a value, or with an index from 1 up, a part of a tuple.
type local struct {
	value ssa.Value
	index int
}

func (a *Analysis) read(f *function) {
	r := reader{a, f, map[local]node{}}
	for i, param := range f.Params {
		r.locals[local{value: param}] = f.params[i]
	}
	for i, free := range f.FreeVars {
		r.locals[local{value: free}] = f.free[i]
	}
	var operands []*ssa.Value
	for _, block := range f.Blocks {
		for _, instr := range block.Instrs {
			operands = instr.Operands(operands[:0])
			for _, operand := range operands {
				if named, ok := (*operand).(*ssa.Function); ok {
					f.names = append(f.names, a.function(named).Function)
				}
			}
			r.instruction(instr)
		}
	}
	f.edges = slices.Clone(f.edges)
}

func (r reader) node(v ssa.Value) node {
	t := v.Type()
	if inner, pointers := held(t); inner == nil || pointers > 1 && isPointer(t) {
		return r.variable(t)
	}
	switch v := v.(type) {
	case *ssa.Function:
		return r.Analysis.function(v).selectedBy
	case *ssa.Const:
		return r.part(t, nilValue, t)
	case *ssa.Global:
		if r.globals[v] == 0 {
			r.globals[v] = r.fresh(t)
		}
		return r.globals[v]
	}
	return r.local(local{value: v}, t)
}

func (r reader) local(l local, t types.Type) node {
	if !holds(t) {
		return 0
	}
	n := r.locals[l]
	if n == 0 {
		n = r.fresh(t)
		r.locals[l] = n
	}
	return n
}

func (r reader) inTuple(tuple ssa.Value, index int) node {
	return r.local(local{tuple, index + 1}, tuple.Type().(*types.Tuple).At(index).Type())
}

// content returns the node for one part of all containers that hold a type there.
func (r reader) content(part int, t types.Type) node { return r.part(t, part, t) }

// source is like node, and gives a value that holds nothing its type.
func (r reader) source(v ssa.Value) node {
	if n := r.node(v); n != 0 {
		return n
	}
	return r.originOf(v.Type())
}

func (r reader) flow(to, from node) { r.edges = appendFlow(r.edges, to, from) }

func (r reader) assign(to, from node) { r.edges = appendAssignment(r.edges, r.nodes, to, from) }

func appendFlow(edges []edge, to, from node) []edge {
	if to == 0 || from == 0 {
		return edges
	}
	return append(edges, edge{from, to})
}

// appendAssignment also adds the way back between pointers, as a write through either shows in both.
func appendAssignment(edges []edge, nodes []nodeFacts, to, from node) []edge {
	if nodes[to].isPointer && nodes[from].isPointer {
		edges = append(edges, edge{to, from})
	}
	return appendFlow(edges, to, from)
}

func (r reader) join(a, b node) {
	r.flow(a, b)
	r.flow(b, a)
}

func (r reader) instruction(instr ssa.Instruction) {
	switch i := instr.(type) {
	case *ssa.Store:
		r.assign(r.node(i.Addr), r.node(i.Val))
	case *ssa.MakeInterface:
		r.box(i.X.Type())
		r.flow(r.node(i), r.source(i.X))
	case *ssa.ChangeInterface:
		r.flow(r.node(i), r.node(i.X))
	case *ssa.ChangeType:
		if to := r.node(i); to != 0 {
			r.assign(to, r.source(i.X))
		}
	case *ssa.MultiConvert:
		r.assign(r.node(i), r.node(i.X))
	case *ssa.TypeAssert:
		if i.CommaOk {
			r.flow(r.inTuple(i, 0), r.node(i.X))
		} else {
			r.flow(r.node(i), r.node(i.X))
		}
	case *ssa.Phi:
		for _, from := range i.Edges {
			r.assign(r.node(i), r.node(from))
		}
	case *ssa.Extract:
		r.assign(r.node(i), r.inTuple(i.Tuple, i.Index))
	case *ssa.UnOp:
		if i.Op == token.MUL {
			r.assign(r.node(i), r.node(i.X))
		} else if i.Op == token.ARROW && i.CommaOk {
			r.assign(r.inTuple(i, 0), r.content(channelValue, elemOf(i.X.Type())))
		} else if i.Op == token.ARROW {
			r.assign(r.node(i), r.content(channelValue, elemOf(i.X.Type())))
		}
	case *ssa.MakeClosure:
		closure := r.Analysis.function(i.Fn.(*ssa.Function))
		r.flow(r.node(i), closure.selectedBy)
		for at, free := range closure.free {
			r.assign(free, r.node(i.Bindings[at]))
		}
	case *ssa.Panic:
		r.flow(r.panicked, r.node(i.X))
	case *ssa.Return:
		for at, result := range i.Results {
			r.flow(r.results[at], r.node(result))
		}
	case ssa.CallInstruction:
		r.call(i)
	default:
		r.access(instr)
	}
}

// access reads an instruction that uses a field or a container.
func (r reader) access(instr ssa.Instruction) {
	switch i := instr.(type) {
	case *ssa.Field:
		r.flow(r.node(i), r.part(i.X.Type(), i.Field, i.Type()))
	case *ssa.FieldAddr:
		r.join(r.node(i), r.part(elemOf(i.X.Type()), i.Field, elemOf(i.Type())))
	case *ssa.Index:
		r.assign(r.node(i), r.content(element, i.Type()))
	case *ssa.IndexAddr:
		r.join(r.node(i), r.content(element, elemOf(i.Type())))
	case *ssa.Lookup:
		if m, ok := core(i.X.Type()).(*types.Map); ok && i.CommaOk {
			r.assign(r.inTuple(i, 0), r.content(mapValue, m.Elem()))
		} else if ok {
			r.assign(r.node(i), r.content(mapValue, m.Elem()))
		}
	case *ssa.MapUpdate:
		if m, ok := core(i.Map.Type()).(*types.Map); ok {
			r.assign(r.content(mapKey, m.Key()), r.node(i.Key))
			r.assign(r.content(mapValue, m.Elem()), r.node(i.Value))
		}
	case *ssa.Next:
		tuple := i.Type().(*types.Tuple)
		r.assign(r.inTuple(i, 1), r.content(mapKey, tuple.At(1).Type()))
		r.assign(r.inTuple(i, 2), r.content(mapValue, tuple.At(2).Type()))
	case *ssa.Send:
		r.assign(r.content(channelValue, elemOf(i.Chan.Type())), r.node(i.X))
	case *ssa.Select:
		received := 2 // after the index of the case, and whether the channel is open
		for _, state := range i.States {
			if channel := r.content(channelValue, elemOf(state.Chan.Type())); state.Dir == types.SendOnly {
				r.assign(channel, r.node(state.Send))
			} else {
				r.assign(r.inTuple(i, received), channel)
				received++
			}
		}
	}
}

func (r reader) call(call ssa.CallInstruction) {
	common := call.Common()
	if builtin, ok := common.Value.(*ssa.Builtin); ok {
		if builtin.Name() == "recover" && call.Value() != nil {
			r.flow(r.node(call.Value()), r.panicked)
		}
		return
	}
	resultNode := func(at int) node {
		switch {
		case call.Value() == nil: // go or defer
			return 0
		case common.Signature().Results().Len() == 1:
			return r.node(call.Value())
		}
		return r.inTuple(call.Value(), at)
	}
	if static := common.StaticCallee(); static != nil {
		callee := r.Analysis.function(static)
		for at, param := range callee.params[:min(len(callee.params), len(common.Args))] {
			r.assign(param, r.node(common.Args[at]))
		}
		for at, result := range callee.results {
			r.flow(resultNode(at), result)
		}
		return
	}
	s := &site{call: call, index: len(r.Analysis.sites), value: r.node(common.Value), allowed: r.candidatesFor(common)}
	for _, arg := range common.Args {
		s.args = append(s.args, r.node(arg))
	}
	for at := range common.Signature().Results().Len() {
		s.results = append(s.results, resultNode(at))
	}
	r.Analysis.sites[call], r.function.sites = s, append(r.function.sites, s)
}

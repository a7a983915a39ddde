package calls

import (
	"context"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"salve/internal/lang/golang/origins"
	"salve/internal/lang/golang/typeflow"

	"golang.org/x/tools/go/ssa"
	"salve/internal/lang/golang/taint"
)

// flows answers where a value may come from, by a backward slice. It ignores the
// order of statements and the context of calls, merges a field's values over all
// instances, and takes a pointer or a container for what it holds. Unlike type
// analysis, it sees through reflect.Value and the containers of package sync.
type flows struct {
	*builder
	// ctx cuts every answer short when it ends.
	ctx     context.Context
	callers map[*ssa.Function][]ssa.CallInstruction
	targets *typeflow.Resolution
	// closures holds where each function literal's free variables are bound.
	closures map[*ssa.Function][]*ssa.MakeClosure
	// stored holds what is written to each place: a field, or the value that makes a variable or a container.
	stored map[any][]ssa.Value
	// lent holds the places whose address is given away, so that anything may write to them.
	lent map[any]bool
	// decoded returns the fields that a decoder may fill.
	decoded func() map[*types.Var]bool
	// rank is lower for the functions that are nearer to the project's code.
	rank map[*ssa.Function]int
	// nesting counts the traces of text that wait for the current one.
	nesting int
	holdings
	// resolved holds the targets of the calls to which type analysis sees no value flow.
	resolved map[unresolved][]*ssa.Function
	// exported holds all the methods that reflection finds on some types.
	exported map[*origins.Set][]*ssa.Function
}

func (b *builder) newFlows(ctx context.Context, funcs []*ssa.Function, targets *typeflow.Resolution) *flows {
	f := &flows{
		builder: b, ctx: ctx, callers: map[*ssa.Function][]ssa.CallInstruction{}, targets: targets,
		closures: map[*ssa.Function][]*ssa.MakeClosure{}, stored: map[any][]ssa.Value{}, lent: map[any]bool{}, rank: map[*ssa.Function]int{},
		holdings: holdings{ids: map[any]int32{}, contents: make([]any, firstContent), functions: map[*ssa.Function]int32{}},
		resolved: map[unresolved][]*ssa.Function{}, exported: map[*origins.Set][]*ssa.Function{},
	}
	for _, fn := range funcs {
		if ctx.Err() != nil {
			break
		}
		for instr := range instructions(fn) {
			switch instr := instr.(type) {
			case *ssa.MakeClosure:
				f.closures[functionIn(instr)] = append(f.closures[functionIn(instr)], instr)
			case ssa.CallInstruction:
				for _, callee := range targets.Callees(instr) {
					f.callers[callee] = append(f.callers[callee], instr)
				}
			}
		}
	}
	for _, fn := range funcs {
		if ctx.Err() != nil {
			break
		}
		if pkg := packageOf(fn); pkg != "runtime" && pkg != "reflect" && !isTemplatePackage(pkg) {
			for instr := range instructions(fn) {
				f.record(instr)
			}
		}
	}
	return f
}

func (f *flows) record(instr ssa.Instruction) {
	store := func(into ssa.Value, values ...ssa.Value) {
		if values = slices.DeleteFunc(slices.Clone(values), func(v ssa.Value) bool { return isNumeric(v.Type()) }); len(values) > 0 {
			f.places(into, 0, func(place any) { f.stored[place] = append(f.stored[place], values...) })
		}
	}
	lend := func(v ssa.Value) {
		if _, isPointer := v.Type().Underlying().(*types.Pointer); isPointer {
			f.places(v, maxAliasing, func(place any) { f.lent[place] = true })
		}
	}
	switch instr := instr.(type) {
	case *ssa.Store:
		store(instr.Addr, instr.Val)
	case *ssa.MapUpdate, *ssa.Send, *ssa.Select:
		taint.EachPut(instr, store)
	case *ssa.MakeInterface:
		lend(instr.X)
	case ssa.CallInstruction:
		common := instr.Common()
		callee := common.StaticCallee()
		switch builtin, _ := common.Value.(*ssa.Builtin); {
		case builtin != nil && builtin.Name() == "copy":
			store(common.Args[0], common.Args[1])
		case callee != nil && isTransparent(callee) && len(common.Args) > 1 && slices.Contains(writers, callee.Name()):
			store(common.Args[0], common.Args[1:]...)
		case callee != nil && isTemplateMethod(callee) && instr.Value() != nil && !strings.HasPrefix(callee.Name(), "Execute"):
			store(common.Args[0], instr.Value()) // it changes its receiver
		}
		for _, arg := range common.Args {
			lend(arg)
		}
	}
}

// writers are the methods of transparent packages that put their arguments into their receiver.
var writers = []string{"Store", "Swap", "CompareAndSwap", "LoadOrStore", "Put", "Set", "SetMapIndex"}

// maxAliasing bounds the steps from a write back to the place that it changes.
const maxAliasing = 3

// places yields where a write through a pointer or into a container lands.
func (f *flows) places(v ssa.Value, depth int, yield func(any)) {
	var next []ssa.Value
	switch v := v.(type) {
	case *ssa.FieldAddr, *ssa.Field:
		yield(fieldOf(v))
		return
	case *ssa.IndexAddr, *ssa.Index, *ssa.Lookup, *ssa.Slice, *ssa.UnOp, *ssa.ChangeType, *ssa.TypeAssert, *ssa.Extract, *ssa.MakeInterface:
		f.places(*v.(ssa.Instruction).Operands(nil)[0], depth, yield)
		return
	case *ssa.Parameter:
		next = f.arguments(v)
	case *ssa.FreeVar:
		next = f.bindings(v)
	case *ssa.Phi:
		next = v.Edges
	case *ssa.Call:
		// What such a call returns is its receiver, or a part of it.
		if next = f.results(v, 0); f.passesOn(v) {
			next = slices.DeleteFunc(slices.Clone(next[:min(1, len(next))]), func(first ssa.Value) bool { return isText(first.Type()) })
		}
	}
	yield(v)
	// A helper that all the program calls would join all its callers' containers.
	const mostCallers = 8
	if depth < maxAliasing && len(next) <= mostCallers {
		for _, alias := range next {
			f.places(alias, depth+1, yield)
		}
	}
}

// trace visits each value or field that may flow into from. It looks behind those
// for which visit returns true.
func (f *flows) trace(from any, visit func(any) bool) {
	seen := map[any]bool{}
	for stack := []any{from}; len(stack) > 0 && f.ctx.Err() == nil; {
		node := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; seen[node] {
			continue
		}
		if seen[node] = true; visit(node) {
			f.behind(node, func(from any) { stack = append(stack, from) })
		}
	}
}

// behind yields the values and fields that flow straight into one.
func (f *flows) behind(node any, yield func(any)) {
	switch node.(type) {
	case *ssa.FieldAddr, *ssa.Field:
		yield(fieldOf(node.(ssa.Value)))
		return
	}
	for _, v := range f.stored[node] {
		yield(v)
	}
	for _, v := range f.inputs(node) {
		yield(v)
	}
}

// inputs returns the values that one is made from.
func (f *flows) inputs(node any) []ssa.Value {
	switch v := node.(type) {
	case *ssa.Parameter:
		return f.arguments(v)
	case *ssa.FreeVar:
		return f.bindings(v)
	case *ssa.Call:
		return f.results(v, 0)
	case *ssa.Extract:
		if call, ok := v.Tuple.(*ssa.Call); ok && !f.passesOn(call) {
			return f.results(call, v.Index)
		}
		return []ssa.Value{v.Tuple}
	case *ssa.IndexAddr, *ssa.Index, *ssa.Lookup, *ssa.Slice:
		return []ssa.Value{*v.(ssa.Instruction).Operands(nil)[0]}
	case *ssa.MakeSlice, *ssa.MakeMap, *ssa.MakeChan, *ssa.MakeClosure:
	case ssa.Instruction:
		var all []ssa.Value
		for _, operand := range v.Operands(nil) {
			if *operand != nil {
				all = append(all, *operand)
			}
		}
		return all
	}
	return nil
}

func (f *flows) arguments(param *ssa.Parameter) (all []ssa.Value) {
	at := slices.Index(param.Parent().Params, param)
	for _, site := range f.callers[param.Parent()] {
		switch call := site.Common(); {
		case call.IsInvoke() && at == 0:
			all = append(all, call.Value)
		case call.IsInvoke() && at <= len(call.Args):
			all = append(all, call.Args[at-1])
		case at < len(call.Args):
			all = append(all, call.Args[at])
		}
	}
	return all
}

// operandsOf returns a call's receiver, if it has one, and its arguments.
func operandsOf(call *ssa.CallCommon) []ssa.Value {
	if call.IsInvoke() {
		return append([]ssa.Value{call.Value}, call.Args...)
	}
	return call.Args
}

func (f *flows) bindings(free *ssa.FreeVar) (all []ssa.Value) {
	for _, closure := range f.closures[free.Parent()] {
		all = append(all, closure.Bindings[slices.Index(free.Parent().FreeVars, free)])
	}
	return all
}

// results returns what a call may return as its index-th result.
func (f *flows) results(call *ssa.Call, index int) (all []ssa.Value) {
	if f.passesOn(call) {
		return operandsOf(call.Common())
	}
	for _, callee := range f.targets.Callees(call) {
		for ret := range returns(callee) {
			if index < len(ret.Results) {
				all = append(all, ret.Results[index])
			}
		}
	}
	return all
}

// passesOn reports whether a call's result is taken to be made of its arguments.
func (f *flows) passesOn(call *ssa.Call) bool {
	_, builtin := call.Call.Value.(*ssa.Builtin)
	callee := call.Call.StaticCallee()
	return builtin || callee != nil && (isTransparent(callee) || isTemplatePackage(packageOf(callee))) || reflectionCalled(call) != ""
}

// isTransparent reports whether a function holds values in ways that cannot be followed.
func isTransparent(fn *ssa.Function) bool {
	switch packageOf(fn) {
	case "reflect", "sync/atomic":
		return true
	case "sync":
		return fn.Signature.Recv() != nil
	}
	return false
}

// reflectionCalled returns the name of the function or method of package reflect that a site calls, or "".
func reflectionCalled(site ssa.CallInstruction) string {
	common := site.Common()
	if common.IsInvoke() && common.Method.Pkg() != nil && common.Method.Pkg().Path() == "reflect" {
		return common.Method.Name()
	}
	if callee := common.StaticCallee(); callee != nil && packageOf(callee) == "reflect" && callee.Object() != nil {
		return callee.Object().Name()
	}
	return ""
}

func packageOf(fn *ssa.Function) string {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	if fn.Pkg != nil {
		return fn.Pkg.Pkg.Path()
	}
	if object := fn.Object(); object != nil && object.Pkg() != nil {
		return object.Pkg().Path()
	}
	return ""
}

func fieldOf(v ssa.Value) *types.Var {
	var holder types.Type
	var index int
	switch v := v.(type) {
	case *ssa.FieldAddr:
		if pointer, ok := v.X.Type().Underlying().(*types.Pointer); ok {
			holder, index = pointer.Elem(), v.Field
		}
	case *ssa.Field:
		holder, index = v.X.Type(), v.Field
	}
	if holder != nil {
		if fields, ok := holder.Underlying().(*types.Struct); ok {
			return fields.Field(index).Origin()
		}
	}
	return unknownField
}

// unknownField stands for the fields of a type parameter.
var unknownField = types.NewField(token.NoPos, nil, "_", types.Typ[types.Invalid], false)

func isNumeric(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&(types.IsNumeric|types.IsBoolean) != 0
}

// isText reports whether a type is a string or a list of them.
func isText(t types.Type) bool {
	if list, ok := t.Underlying().(*types.Slice); ok {
		t = list.Elem()
	}
	return types.Identical(t.Underlying(), types.Typ[types.String])
}

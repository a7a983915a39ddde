package calls

import (
	"cmp"
	"context"
	"go/types"
	"slices"
	"sync"

	"salve/internal/lang/golang/origins"
	"salve/internal/lang/golang/typeflow"

	"golang.org/x/tools/go/ssa"
)

// A doubtful call is one that nothing shows and nothing rules out, as when a method
// is looked up by a name from outside. A path with one neither accuses nor dismisses.

func doubts(callees []*ssa.Function, site ssa.CallInstruction, why string) []call {
	calls := make([]call, len(callees))
	for i, callee := range callees {
		calls[i] = call{callee, cmp.Or(site.Pos(), site.Parent().Pos()), why, false}
	}
	return calls
}

// reflector is one package's use of reflection to get values back into interfaces,
// as when a printer asks each field whether it has a String method.
type reflector struct {
	sites    []ssa.CallInstruction
	asserted []*types.Interface
}

// findDoubts returns the doubtful calls of each of the functions.
func (b *builder) findDoubts(ctx context.Context, funcs []*ssa.Function, targets *typeflow.Resolution) map[*ssa.Function][]call {
	f, found := b.newFlows(ctx, funcs, targets), map[*ssa.Function][]call{}
	for i, fn := range funcs {
		f.rank[fn] = i
	}
	f.decoded = sync.OnceValue(func() map[*types.Var]bool { return f.decodedFields(funcs) })
	reflectors := map[*unit]*reflector{}
	var untargeted []ssa.CallInstruction
	injects := false
	for _, fn := range funcs {
		u := b.unitOf(fn)
		if u == nil || ctx.Err() != nil || u.Std() && (u.Partial || u.Path == "reflect" || isTemplatePackage(u.Path)) {
			continue
		}
		if reflectors[u] == nil {
			reflectors[u] = &reflector{}
		}
		r := reflectors[u]
		for instr := range instructions(fn) {
			if assertion, ok := instr.(*ssa.TypeAssert); ok {
				r.assert(assertion.AssertedType)
			}
			site, ok := instr.(ssa.CallInstruction)
			if !ok {
				continue
			}
			switch name := reflectionCalled(site); {
			case name == "Interface":
				r.sites = append(r.sites, site)
			case name == "TypeAssert" && len(site.Common().StaticCallee().TypeArgs()) > 0:
				r.sites = append(r.sites, site)
				r.assert(site.Common().StaticCallee().TypeArgs()[0])
			case name == "" && !u.Std() && site.Common().StaticCallee() == nil && len(f.targets.Callees(site)) == 0:
				untargeted = append(untargeted, site)
			case name == "Call" || name == "CallSlice" || name == "Set":
				injects = injects || !u.Std()
			}
			if calls := f.siteDoubts(site); len(calls) > 0 {
				found[fn] = append(found[fn], calls...)
			}
		}
		if u.Cgo && !u.Std() {
			for instr, held := range functionOperands(fn) {
				if site, isCall := instr.(ssa.CallInstruction); !isCall || site.Common().Value != held {
					found[fn] = append(found[fn], call{held, cmp.Or(instr.Pos(), fn.Pos(), held.Pos()), "code that uses cgo may call it back", false})
				}
			}
		}
	}
	var ours []*types.Interface
	for _, u := range b.units {
		if u.Own && reflectors[u] != nil {
			ours = append(ours, reflectors[u].asserted...)
		}
	}
	for _, u := range b.units {
		if r := reflectors[u]; r != nil && len(r.sites) > 0 {
			if !u.Std() { // it may hand the values back to the project
				r.asserted = append(r.asserted, ours...)
			}
			f.reflectorDoubts(r, found)
		}
	}
	boxed := sync.OnceValue(func() []*shape { return f.boxed(funcs).types })
	for _, site := range untargeted {
		if ctx.Err() != nil {
			break
		}
		found[site.Parent()] = append(found[site.Parent()], f.unresolvedCalls(site, injects, boxed)...)
	}
	return found
}

func (r *reflector) assert(t types.Type) {
	if asked, ok := t.Underlying().(*types.Interface); ok && asked.NumMethods() > 0 && !slices.Contains(r.asserted, asked) {
		r.asserted = append(r.asserted, asked)
	}
}

func (f *flows) siteDoubts(site ssa.CallInstruction) []call {
	args := operandsOf(site.Common())
	reached := func(fits func(*ssa.Function) bool) bool {
		return len(args) > 0 && slices.ContainsFunc(f.targets.Callees(site), fits)
	}
	switch name := reflectionCalled(site); {
	case name == "MethodByName", name == "Method", name == "Methods":
		wanted := text{outside: true}
		if name == "MethodByName" && len(args) == 2 {
			wanted = f.textOf(args[1])
		}
		return doubts(f.lookedUp(f.heldBy(cmp.Or(append(slices.Clip(args), site.Common().Value)...)), wanted), site, "reflection looks up a method that the code does not name")
	case (name == "Call" || name == "CallSlice") && len(args) > 0:
		e := f.newExposure()
		e.follow(args[0])
		e.methods(func(types.Type, string) bool { return false })
		return doubts(e.funcs, site, guessReflected)
	case reached(func(fn *ssa.Function) bool {
		return isTemplateMethod(fn) && (fn.Name() == "Execute" || fn.Name() == "ExecuteTemplate")
	}):
		return f.templateCalls(site)
	case reached(func(fn *ssa.Function) bool {
		return fn.Name() == "AfterFunc" && packageOf(fn) == "time" || packageOf(fn) == "runtime" && fn.Object() != nil && fn.Object().Name() == "AddCleanup"
	}):
		e := f.newExposure()
		e.follow(args[1])
		return doubts(e.funcs, site, "the runtime may call it back")
	}
	return nil
}

// lookedUp returns the methods that a name may stand for, of what a value holds.
func (f *flows) lookedUp(held *origins.Set, name text) []*ssa.Function {
	anyName := name.outside || name.joined || name.embedded || len(name.paths) > 0
	if methods, known := f.exported[held]; known && anyName {
		return methods
	}
	e := f.newExposure()
	e.addAll(held)
	methods := e.methods(func(_ types.Type, method string) bool { return anyName || slices.Contains(name.constants, method) })
	if anyName {
		f.exported[held] = methods
	}
	return methods
}

func (f *flows) reflectorDoubts(r *reflector, found map[*ssa.Function][]call) {
	if len(r.asserted) == 0 {
		return
	}
	e := f.newExposure()
	for _, site := range r.sites {
		e.follow(cmp.Or(append(slices.Clip(site.Common().Args), site.Common().Value)...))
	}
	askedWith := map[string][]*types.Interface{}
	for _, asked := range r.asserted {
		for method := range asked.Methods() {
			askedWith[method.Name()] = append(askedWith[method.Name()], asked)
		}
	}
	methods := e.methods(func(receiver types.Type, name string) bool {
		return slices.ContainsFunc(askedWith[name], func(asked *types.Interface) bool { return types.Implements(receiver, asked) })
	})
	// Any site will do, but one in a function that is surely called is best.
	site := slices.MinFunc(r.sites, func(a, b ssa.CallInstruction) int { return f.rank[a.Parent()] - f.rank[b.Parent()] })
	found[site.Parent()] = append(found[site.Parent()], doubts(methods, site, "reflection hands its receiver to code that calls it")...)
}

// unresolved is all that decides the targets of such a call.
type unresolved struct {
	held *origins.Set
	// called is the type of the interface or the function.
	called   types.Type
	method   string
	injected bool
}

// unresolvedCalls returns the targets of a dynamic call to which type analysis sees no
// value flow. One may come through atomic.Value or the like. If injects is set,
// reflection may pass any value, as it does for dependency injection.
func (f *flows) unresolvedCalls(site ssa.CallInstruction, injects bool, boxed func() []*shape) []call {
	common := site.Common()
	if _, builtin := common.Value.(*ssa.Builtin); builtin {
		return nil
	}
	key := unresolved{held: f.heldBy(common.Value), called: common.Value.Type()}
	if common.IsInvoke() {
		// Too much fits an interface of the standard library's for that to say anything.
		declarer := f.byTypes[common.Method.Pkg()]
		key.method, key.injected = common.Method.Name(), injects && f.isOwn(site.Parent()) && declarer != nil && !declarer.Std()
	}
	if _, known := f.resolved[key]; !known {
		f.resolved[key] = f.targetsOf(key, common.Signature(), boxed)
	}
	return doubts(f.resolved[key], site, "its value may get here through reflection or unsafe code")
}

func (f *flows) targetsOf(call unresolved, signature *types.Signature, boxed func() []*shape) []*ssa.Function {
	e := f.newExposure()
	if e.addAll(call.held); call.method == "" {
		return slices.DeleteFunc(e.funcs, func(fn *ssa.Function) bool { return !types.Identical(fn.Signature, signature) })
	}
	asked, ok := call.called.Underlying().(*types.Interface)
	if !ok {
		return nil
	}
	if call.injected {
		for _, t := range boxed() {
			e.add(t)
		}
	}
	return e.methods(func(receiver types.Type, name string) bool {
		return name == call.method && types.Implements(receiver, asked)
	})
}

// boxed returns the types that code outside the standard library puts into interfaces, with what such functions return.
func (f *flows) boxed(funcs []*ssa.Function) *exposure {
	e := f.newExposure()
	for _, fn := range funcs {
		for instr := range instructions(fn) {
			if box, ok := instr.(*ssa.MakeInterface); ok && !f.isStd(fn) {
				e.add(f.shapeOf(box.X.Type()))
				if signature, isFunc := box.X.Type().Underlying().(*types.Signature); isFunc {
					e.openResults(nil, signature)
				}
			}
		}
	}
	return e
}

// decodedFields returns the fields of what is put into an empty interface by its address, as a decoder takes it.
func (f *flows) decodedFields(funcs []*ssa.Function) map[*types.Var]bool {
	fields, seen := map[*types.Var]bool{}, map[*types.Named]bool{}
	note := func(t types.Type) {
		if holder, ok := t.Underlying().(*types.Struct); ok {
			for field := range holder.Fields() {
				fields[field.Origin()] = true
			}
		}
	}
	for _, fn := range funcs {
		for instr := range instructions(fn) {
			if box, ok := instr.(*ssa.MakeInterface); ok {
				if pointer, ok := box.X.Type().Underlying().(*types.Pointer); ok && box.Type().Underlying().(*types.Interface).Empty() {
					eachType(pointer.Elem(), seen, note)
				}
			}
		}
	}
	return fields
}

// mayAddDoubts reports whether a function hands values to reflection or may do so.
func (b *builder) mayAddDoubts(fn *ssa.Function) bool {
	if b.isStd(fn) {
		return false
	}
	for instr := range instructions(fn) {
		if _, boxes := instr.(*ssa.MakeInterface); boxes {
			return true
		}
		if site, ok := instr.(ssa.CallInstruction); ok && reflectionCalled(site) != "" {
			return true
		}
	}
	return false
}

package typeflow

import (
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// A hierarchy knows the targets that a call's types allow.
type hierarchy struct {
	// methods is by [types.Func.Id], which tells apart the unexported ones of two packages.
	methods map[string]*methodName
	invoked map[invocation]*candidates
}

type invocation struct {
	asked *typeFacts
	name  *methodName
}

// A methodName holds the known methods that go by one.
type methodName struct {
	funcs []*ssa.Function
	// waiting are those of types in interfaces. They get a function, which SSA may have
	// to make, once the name is called.
	waiting []*types.Selection
	called  bool
}

// candidates are the functions with one signature, or the methods with one name of the
// types that fit an interface. More may become known.
type candidates struct {
	Targets
	name  *methodName
	asked *types.Interface
	// tried counts the name's methods that have been looked at.
	tried int
}

func newHierarchy() hierarchy {
	return hierarchy{methods: map[string]*methodName{}, invoked: map[invocation]*candidates{}}
}

func (h *hierarchy) nameOf(method types.Object) *methodName {
	id := method.Id()
	if h.methods[id] == nil {
		h.methods[id] = &methodName{}
	}
	return h.methods[id]
}

func (a *Analysis) withSignature(signature *types.Signature) *candidates {
	facts := a.factsOf(signature)
	if facts.functions == nil {
		facts.functions = &candidates{}
	}
	return facts.functions
}

// offer makes a function a candidate.
func (a *Analysis) offer(fn *ssa.Function) {
	if fn.Signature.Recv() == nil && fn.Synthetic != "package initializer" {
		c := a.withSignature(fn.Signature)
		c.Funcs = append(c.Funcs, fn)
	} else if fn.Object() != nil {
		name := a.nameOf(fn.Object())
		name.funcs = append(name.funcs, fn)
	}
}

// box notes that a type is put into an interface.
func (a *Analysis) box(t types.Type) {
	if a.originOf(t) == 0 || a.factsOf(t).boxed {
		return
	}
	a.factsOf(t).boxed = true
	for method := range a.program.MethodSets.MethodSet(t).Methods() {
		name := a.nameOf(method.Obj())
		if name.waiting = append(name.waiting, method); name.called {
			a.admit(name)
		}
	}
}

func (a *Analysis) admit(name *methodName) {
	for _, method := range name.waiting {
		if fn := a.program.MethodValue(method); fn != nil {
			a.function(fn)
		}
	}
	name.waiting, name.called = nil, true
}

func (a *Analysis) candidatesFor(call *ssa.CallCommon) *candidates {
	if !call.IsInvoke() {
		return a.withSignature(call.Signature())
	}
	key := invocation{a.factsOf(call.Value.Type()), a.nameOf(call.Method)}
	if a.invoked[key] == nil {
		a.invoked[key] = &candidates{name: key.name, asked: call.Value.Type().Underlying().(*types.Interface)}
		a.admit(key.name)
	}
	return a.invoked[key]
}

func (a *Analysis) targets(c *candidates) *Targets {
	for ; c.name != nil && c.tried < len(c.name.funcs); c.tried++ {
		if method := c.name.funcs[c.tried]; types.Implements(method.Signature.Recv().Type(), c.asked) {
			c.Funcs = append(c.Funcs, method)
		}
	}
	return &c.Targets
}

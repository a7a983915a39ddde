package calls

import (
	"cmp"
	"go/token"
	"go/types"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"salve/internal/lang/golang/frameworks"
	"salve/internal/lang/golang/taint"
)

// maxSources bounds the values that are searched for one registration's handlers.
const maxSources = 64

// sources returns a value and those nearby that it is made from: through conversions,
// wrappers such as middleware, and what a function returns.
func (e *entries) sources(values ...ssa.Value) []ssa.Value {
	var found []ssa.Value
	add := func(more ...ssa.Value) {
		for _, v := range more {
			if _, constant := v.(*ssa.Const); !constant && len(found) < maxSources && !slices.Contains(found, v) {
				found = append(found, v)
			}
		}
	}
	addResults := func(fn *ssa.Function) {
		for ret := range returns(fn) {
			add(ret.Results[:min(1, len(ret.Results))]...)
		}
	}
	add(values...)
	for next := 0; next < len(found); next++ {
		switch v := found[next].(type) {
		case *ssa.MakeClosure, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.Extract:
			add(*v.(ssa.Instruction).Operands(nil)[0])
		case *ssa.MakeInterface:
			if isFunction(v.X.Type()) {
				add(v.X)
			}
		case *ssa.Phi:
			add(v.Edges...)
		case *ssa.Function:
			if results := v.Signature.Results(); results.Len() == 1 && e.mayHandle(results.At(0).Type()) {
				addResults(v)
			}
		case *ssa.Call:
			if callee := v.Call.StaticCallee(); callee != nil {
				addResults(callee)
			}
			add(slices.DeleteFunc(slices.Clone(taint.Spread(v.Common())), func(arg ssa.Value) bool { return !e.mayHandle(arg.Type()) })...)
		}
	}
	return found
}

func isFunction(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

func (e *entries) mayHandle(t types.Type) bool {
	asked, isInterface := t.Underlying().(*types.Interface)
	return isFunction(t) || isInterface && declares(asked, "ServeHTTP")
}

// serveHTTP returns a type's method of that name, or nil. That of a function type only calls the function.
func (e *entries) serveHTTP(t types.Type) *ssa.Function {
	if frameworks.TypeName(t) == nil || isFunction(t) {
		return nil
	}
	if selection := e.ssa.MethodSets.MethodSet(t).Lookup(nil, "ServeHTTP"); selection != nil {
		return e.ssa.FuncValue(selection.Obj().(*types.Func))
	}
	return nil
}

// handlersIn returns the handlers among a registration's arguments.
func (e *entries) handlersIn(site ssa.CallInstruction, kind frameworks.Kind) (handlers []*ssa.Function) {
	operands := taint.Spread(site.Common())
	if site.Common().IsInvoke() || site.Common().Signature().Recv() != nil {
		operands = operands[1:]
	}
	for _, source := range e.sources(operands...) {
		handler, _ := source.(*ssa.Function)
		if box, ok := source.(*ssa.MakeInterface); ok {
			handler = e.serveHTTP(box.X.Type())
		}
		if handler == nil {
			continue
		}
		if request, _ := frameworks.Request(handler.Signature); request != nil || kind != frameworks.HTTP {
			handlers = append(handlers, handler)
		}
	}
	return handlers
}

var httpMethods = []string{
	http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch,
	http.MethodDelete, http.MethodConnect, http.MethodOptions, http.MethodTrace,
}

// unknownText stands in a label for what is computed.
const unknownText = "*"

// routeLabel names what a registration answers, as "POST /login".
func (e *entries) routeLabel(site ssa.CallInstruction, kind frameworks.Kind) string {
	method, pattern := strings.ToUpper(taint.Called(site.Common()).Name()), ""
	for _, text := range textsIn(site) {
		// The standard library's patterns may start with a method.
		if first, rest, _ := strings.Cut(text, " "); slices.Contains(httpMethods, first) {
			method, text = first, strings.TrimSpace(rest)
		}
		if text != "" && (pattern == "" || pattern == unknownText) {
			pattern = text
		}
	}
	if kind != frameworks.HTTP {
		return strings.TrimSpace(kindLabels[kind] + " message " + pattern)
	}
	if !slices.Contains(httpMethods, method) {
		method = cmp.Or(chainedMethods(site), "ANY")
	}
	if operands := taint.Operands(site.Common()); len(operands) > 0 {
		pattern = joinRoute(e.prefixOf(operands[0], 0), pattern)
	}
	return method + " " + cmp.Or(pattern, "/")
}

func joinRoute(prefix, rest string) string {
	if prefix == "" || rest == "" {
		return prefix + rest
	}
	return strings.TrimSuffix(prefix, "/") + "/" + strings.TrimPrefix(rest, "/")
}

// textsIn returns a call's string arguments.
func textsIn(site ssa.CallInstruction) (texts []string) {
	for _, operand := range taint.Spread(site.Common()) {
		if text, ok := taint.Text(operand); ok {
			texts = append(texts, text)
		} else if types.Identical(operand.Type(), types.Typ[types.String]) {
			texts = append(texts, unknownText)
		}
	}
	return texts
}

// chainedMethods returns those to which a later call limits a route, as in gorilla/mux.
func chainedMethods(site ssa.CallInstruction) string {
	chain := []ssa.Value{site.Value()}
	for _, instr := range site.Block().Instrs {
		next, ok := instr.(*ssa.Call)
		if !ok || len(next.Call.Args) == 0 || !slices.Contains(chain, next.Call.Args[0]) {
			continue
		}
		if role, _ := frameworks.RoleOf(taint.Called(next.Common())); role == frameworks.Methods {
			return strings.Join(textsIn(next), ",")
		}
		chain = append(chain, next)
	}
	return ""
}

// maxNesting bounds the groups of routes that one label has the prefixes of.
const maxNesting = 12

// prefixOf returns the path below which a router's routes lie, as far as it is spelled out.
func (e *entries) prefixOf(router ssa.Value, depth int) string {
	if depth > maxNesting {
		return ""
	}
	below := func(site ssa.CallInstruction) string {
		operands := taint.Operands(site.Common())
		if role, _ := frameworks.RoleOf(taint.Called(site.Common())); role != frameworks.Groups || len(operands) == 0 {
			return ""
		}
		return joinRoute(e.prefixOf(operands[0], depth+1), cmp.Or(textsIn(site)...))
	}
	switch v := router.(type) {
	case *ssa.Call:
		return below(v)
	case *ssa.MakeInterface, *ssa.ChangeInterface, *ssa.FieldAddr:
		return e.prefixOf(*v.(ssa.Instruction).Operands(nil)[0], depth+1)
	case *ssa.UnOp:
		for instr := range instructions(v.Parent()) {
			if store, ok := instr.(*ssa.Store); ok && v.Op == token.MUL && store.Addr == v.X {
				return e.prefixOf(store.Val, depth+1)
			}
		}
	case *ssa.Parameter:
		fn := v.Parent()
		if callers := e.ownCallers[fn]; len(callers) == 1 {
			return e.prefixOf(callers[0].Common().Args[slices.Index(fn.Params, v)], depth+1)
		}
		if fn.Parent() == nil {
			return ""
		}
		for instr := range instructions(fn.Parent()) {
			if site, ok := instr.(ssa.CallInstruction); ok && slices.ContainsFunc(site.Common().Args, func(arg ssa.Value) bool { return functionIn(arg) == fn }) {
				return below(site)
			}
		}
	}
	return ""
}

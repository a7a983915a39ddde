package summary

import (
	"slices"

	"github.com/ije/esbuild-internal/ast"
	js "github.com/ije/esbuild-internal/js_ast"
)

// maxOriginDepth bounds how far an argument is followed back.
const maxOriginDepth = 8

var (
	requestNames = []string{"req", "request", "ctx"}
	requestParts = []string{"body", "query", "params", "headers", "cookies", "url", "originalUrl", "payload"}
)

// A pendingCall waits until every assignment in the file is known.
type pendingCall struct {
	arguments *Arguments
	list      []js.Expr
}

// A variableAt is a variable at a depth of the search, on which its origin depends.
type variableAt struct {
	*variable
	depth int
}

func (b *builder) classifyArguments() {
	b.origins = map[variableAt]Origin{}
	for _, call := range b.calls {
		for i := range call.arguments.Regs {
			if origin := b.origin(call.list[i], 0); origin != Unsure {
				if call.arguments.Origins == nil {
					call.arguments.Origins = make([]Origin, len(call.arguments.Regs))
				}
				call.arguments.Origins[i] = origin
			}
		}
	}
}

func (b *builder) origin(expression js.Expr, depth int) Origin {
	if depth > maxOriginDepth {
		return Unsure
	}
	if isLiteral(expression) {
		return Constant
	}
	switch e := expression.Data.(type) {
	case *js.ESpread:
		return b.origin(e.Value, depth)
	case *js.EIdentifier:
		return b.variableOrigin(e.Ref, depth)
	case *js.EBinary:
		switch e.Op {
		case js.BinOpAdd:
			return b.combined(operands(e), depth)
		case js.BinOpLogicalOr, js.BinOpNullishCoalescing:
			return b.combined([]js.Expr{e.Left, e.Right}, depth)
		}
	case *js.ETemplate, *js.EArray, *js.EObject:
		if parts, plain := partsOf(e); plain {
			return b.combined(parts, depth)
		}
	case *js.EDot:
		if b.isInput(e) || b.origin(e.Target, depth+1) == Outside && e.Name != "length" {
			return Outside
		}
	case *js.EIndex:
		if b.origin(e.Target, depth+1) == Outside {
			return Outside
		}
	case *js.ECall:
		if method, ok := e.Target.Data.(*js.EDot); ok {
			parsed := method.Name == "parse" && b.isGlobal(method.Target, "JSON") && len(e.Args) > 0 && b.origin(e.Args[0], depth+1) == Outside
			if parsed || slices.Contains([]string{"slice", "trim", "toString"}, method.Name) && b.origin(method.Target, depth+1) == Outside {
				return Outside
			}
		}
	}
	return Unsure
}

// isInput reports whether a member is process.argv, or a part of a request that
// a handler was given.
func (b *builder) isInput(e *js.EDot) bool {
	if e.Name == "argv" && b.isGlobal(e.Target, "process") {
		return true
	}
	root := e.Target
	if inner, ok := root.Data.(*js.EDot); ok && inner.Name == "request" {
		root = inner.Target
	}
	name, ok := reference(root)
	return ok && slices.Contains(requestParts, e.Name) && slices.Contains(requestNames, b.spelling(name)) && b.isDeclared(name) && b.lookUp(name).parameter
}

// variableOrigin trusts a variable with one assignment. An object in it may have
// been changed since, so that only a string or a number stays constant.
func (b *builder) variableOrigin(name ast.Ref, depth int) Origin {
	v := b.lookUp(name)
	if v == nil || len(v.sources) != 1 || v.exposed || len(b.exposed) > 0 {
		return Unsure
	}
	key := variableAt{v, depth}
	origin, known := b.origins[key]
	if !known {
		if origin = b.origin(v.sources[0], depth+1); origin == Constant && (v.part || !isScalar(v.sources[0])) {
			origin = Unsure
		}
		b.origins[key] = origin
	}
	return origin
}

func isLiteral(e js.Expr) bool {
	switch bare(e).(type) {
	case *js.EString, *js.ENumber, *js.EBigInt, *js.EBoolean, *js.ENull, *js.ERegExp:
		return true
	}
	return false
}

func isScalar(expression js.Expr) bool {
	switch e := expression.Data.(type) {
	case *js.ETemplate, *js.EIdentifier:
		return true
	case *js.EBinary:
		return e.Op == js.BinOpAdd
	}
	return isLiteral(expression)
}

// maxParts keeps the work on nested literals small.
const maxParts = 32

func (b *builder) combined(parts []js.Expr, depth int) Origin {
	if len(parts) > maxParts {
		return Unsure
	}
	all := Constant
	for _, part := range parts {
		switch b.origin(part, depth+3) {
		case Outside:
			return Outside
		case Unsure:
			all = Unsure
		}
	}
	return all
}

// partsOf returns what a literal is made of, unless that takes a call.
func partsOf(literal js.E) (parts []js.Expr, plain bool) {
	switch e := literal.(type) {
	case *js.ETemplate:
		for _, part := range e.Parts {
			parts = append(parts, part.Value)
		}
		return parts, e.TagOrNil.Data == nil
	case *js.EArray:
		return e.Items, true
	case *js.EObject:
		for _, property := range e.Properties {
			if parts = append(parts, property.ValueOrNil); property.Flags.Has(js.PropertyIsComputed) {
				parts = append(parts, property.Key)
			}
		}
	}
	return parts, true
}

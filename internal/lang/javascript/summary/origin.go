package summary

import (
	"slices"

	"github.com/tdewolff/parse/v2/js"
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
	list      []js.Arg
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
			if origin := b.origin(call.list[i].Value, 0); origin != Unsure {
				if call.arguments.Origins == nil {
					call.arguments.Origins = make([]Origin, len(call.arguments.Regs))
				}
				call.arguments.Origins[i] = origin
			}
		}
	}
}

func (b *builder) origin(expression js.IExpr, depth int) Origin {
	if depth > maxOriginDepth {
		return Unsure
	}
	switch e := expression.(type) {
	case *js.LiteralExpr:
		if e.TokenType != js.ThisToken && e.TokenType != js.SuperToken {
			return Constant
		}
	case *js.GroupExpr:
		return b.origin(e.X, depth+1)
	case *js.Var:
		return b.variableOrigin(e, depth)
	case *js.BinaryExpr:
		switch e.Op {
		case js.AddToken:
			return b.combined(operands(e), depth)
		case js.OrToken, js.NullishToken:
			return b.combined([]js.IExpr{e.X, e.Y}, depth)
		}
	case *js.TemplateExpr, *js.ArrayExpr, *js.ObjectExpr:
		if parts, plain := partsOf(e); plain {
			return b.combined(parts, depth)
		}
	case *js.DotExpr:
		if b.isInput(e) || b.origin(e.X, depth+1) == Outside && nameOf(e.Y) != "length" {
			return Outside
		}
	case *js.IndexExpr:
		if b.origin(e.X, depth+1) == Outside {
			return Outside
		}
	case *js.CallExpr:
		if method, ok := e.X.(*js.DotExpr); ok {
			parsed := nameOf(method.Y) == "parse" && b.isGlobal(method.X, "JSON") && len(e.Args.List) > 0 && b.origin(e.Args.List[0].Value, depth+1) == Outside
			if parsed || slices.Contains([]string{"slice", "trim", "toString"}, nameOf(method.Y)) && b.origin(method.X, depth+1) == Outside {
				return Outside
			}
		}
	}
	return Unsure
}

// isInput reports whether a member is process.argv, or a part of a request that
// a handler was given.
func (b *builder) isInput(e *js.DotExpr) bool {
	if nameOf(e.Y) == "argv" && b.isGlobal(e.X, "process") {
		return true
	}
	root := e.X
	if inner, ok := root.(*js.DotExpr); ok && nameOf(inner) == "request" {
		root = inner.X
	}
	name, ok := root.(*js.Var)
	return ok && slices.Contains(requestParts, nameOf(e.Y)) && slices.Contains(requestNames, nameOf(name)) && b.lookUp(name) != nil && b.lookUp(name).parameter
}

// variableOrigin trusts a variable with one assignment. An object in it may have
// been changed since, so that only a string or a number stays constant.
func (b *builder) variableOrigin(name *js.Var, depth int) Origin {
	v := b.lookUp(name)
	if v == nil || len(v.sources) != 1 || b.dynamic {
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

func isScalar(expression js.IExpr) bool {
	switch e := expression.(type) {
	case *js.LiteralExpr, *js.TemplateExpr, *js.Var:
		return true
	case *js.BinaryExpr:
		return e.Op == js.AddToken
	}
	return false
}

// maxParts keeps the work on nested literals small.
const maxParts = 32

func (b *builder) combined(parts []js.IExpr, depth int) Origin {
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
func partsOf(literal js.IExpr) (parts []js.IExpr, plain bool) {
	switch e := literal.(type) {
	case *js.TemplateExpr:
		for _, part := range e.List {
			parts = append(parts, part.Expr)
		}
		return parts, e.Tag == nil
	case *js.ArrayExpr:
		for _, element := range e.List {
			parts = append(parts, element.Value)
		}
	case *js.ObjectExpr:
		for _, property := range e.List {
			if parts = append(parts, property.Value); property.Name != nil && property.Name.Computed != nil {
				parts = append(parts, property.Name.Computed)
			}
		}
	}
	return parts, true
}

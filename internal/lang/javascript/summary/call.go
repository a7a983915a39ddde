package summary

import (
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// callee strips the (0, f) that compilers write to call without a this.
func callee(e js.IExpr) js.IExpr {
	if group, ok := e.(*js.GroupExpr); ok {
		if comma, ok := group.X.(*js.CommaExpr); ok && len(comma.List) == 2 && nameOf(comma.List[0]) == "0" {
			return comma.List[1]
		}
		return callee(group.X)
	}
	return e
}

func (b *builder) call(e *js.CallExpr, hint string) Reg {
	target := callee(e.X)
	if result, ok := b.loaderCall(e, target); ok {
		return result
	}
	if result, ok := b.builtIn(e, target, hint); ok {
		return result
	}
	if result, ok := b.standard(e, target); ok {
		return result
	}
	if result, ok := b.definingHelper(e, target); ok {
		return result
	}
	if result, ok := b.decorators(e, target); ok {
		return result
	}
	if literal, ok := target.(*js.LiteralExpr); ok && literal.TokenType == js.SuperToken {
		b.where.pass(literal.Data)
		line := b.where.line()
		return b.callSuper(b.arguments(e.Args.List, anonymous), line)
	}
	op := Op{Kind: Call, Y: Unknown}
	if isMember(target) {
		op.Kind = Method
		op.X, op.Name = b.member(target)
	} else if op.X = b.expr(target); len(e.Args.List) == 1 {
		op.Name = b.pattern(e.Args.List[0].Value) // in case it is require by another name
	}
	op.X, op.Line = max(op.X, Unknown), b.where.line()
	if b.prefix != "" || hint == "" {
		hint = anonymous
	}
	if b.isGlobal(target, "eval") {
		b.exposeScope()
		b.emit(Op{Kind: Refer})
	}
	op.Call = b.arguments(e.Args.List, hint)
	if op.Name == exactly("then") && len(op.Call.Regs) == 1 && !isFunction(e.Args.List[0].Value) {
		op.Call.Regs = append(op.Call.Regs, None) // with two, the promise's value may pass through, as it does if the handler is undefined
		b.calls = b.calls[:len(b.calls)-1]
	}
	if dot, isMethod := target.(*js.DotExpr); isMethod && nameOf(dot.Y) == "nextTick" && b.isGlobal(dot.X, "process") || slices.Contains(schedulers, nameOf(target)) && b.isGlobal(target, nameOf(target)) {
		b.callFirst(op)
	}
	if result, ok := b.helper(nameOf(target), op); ok {
		return result
	}
	return b.result(op)
}

// arguments evaluates a call's. A function among them takes the name that the
// result is given, as in "const merge = wrap(function () {})".
func (b *builder) arguments(list []js.Arg, hint string) *Arguments {
	arguments := &Arguments{}
	for i, argument := range list {
		own := anonymous
		if isFunction(argument.Value) {
			own = hint
		}
		switch value := b.named(argument.Value, own); {
		case !argument.Rest && arguments.More == None:
			arguments.Regs = append(arguments.Regs, value)
		case arguments.More == None && i == len(list)-1:
			arguments.More = max(value, Unknown)
		default:
			if arguments.More == None {
				arguments.More = b.arrayOf(None)
			}
			if argument.Rest {
				value = b.items(value, Pattern{})
			}
			b.addItem(arguments.More, Pattern{}, value)
		}
	}
	if len(arguments.Regs) > 0 {
		b.calls = append(b.calls, pendingCall{arguments, list})
	}
	return arguments
}

func (b *builder) construct(e *js.NewExpr) Reg {
	if made, ok := b.collection(e); ok {
		return made
	}
	op := Op{Kind: New, X: max(b.expr(e.X), Unknown), Line: b.where.line(), Call: &Arguments{}}
	if e.Args != nil {
		op.Call = b.arguments(e.Args.List, anonymous)
	}
	if b.isGlobal(e.X, "Promise") {
		b.callFirst(op)
	}
	return b.result(op)
}

// schedulers are the globals that are sure to call their first argument.
var schedulers = []string{"setTimeout", "setInterval", "setImmediate", "queueMicrotask"}

// callFirst calls the first argument of a built-in function. It escapes too, but this path to it is no guess.
func (b *builder) callFirst(call Op) {
	if given := call.Call.Regs; len(given) > 0 && given[0] > Primitive && !b.data {
		b.result(Op{Kind: Call, Line: call.Line, X: given[0], Y: Unknown, Call: &Arguments{More: Unknown}})
	}
}

// loaderCall reads the calls that name a module.
func (b *builder) loaderCall(e *js.CallExpr, target js.IExpr) (Reg, bool) {
	name, list := nameOf(target), e.Args.List
	dot, isMethod := target.(*js.DotExpr)
	switch {
	case len(list) == 0:
	case strings.HasSuffix(strings.TrimRight(name, "$0123456789"), "reateRequire"):
		b.expr(target)
		b.arguments(list, anonymous)
		return RequireReg, true
	case name == "import" && !isMethod:
		if b.data {
			return b.importCall(Import, e), true
		}
		b.importCall(Refer, e)
		return Unknown, true
	case (name == "define" || name == "require" || name == "requirejs") && !isMethod && b.moduleList(list):
	case name == "require" && !isMethod:
		// A variable of this name may be a bundle's own loader, or a lazy one.
		loader, pattern := b.expr(target), b.pattern(list[0].Value)
		if b.data && (loader == RequireReg || pattern.Exact) {
			return b.importCall(Require, e), true
		} else if loader == RequireReg || pattern.Exact {
			return b.join(b.importCall(Require, e), b.result(Op{Kind: Call, X: loader, Y: Unknown, Name: pattern, Call: &Arguments{Regs: []Reg{Unknown}}})), true
		}
	case !isMethod:
	case name == "require" && slices.Contains([]string{"module", "main", "parent", "mainModule"}, nameOf(dot.X)):
		return b.importCall(Require, e), true
	case name == "resolve" && (isImportMeta(dot.X) || strings.Contains(strings.ToLower(nameOf(dot.X)), "require")):
		b.importCall(Refer, e)
		return Unknown, true
	case name == "context" && nameOf(dot.X) == "require", strings.HasPrefix(name, "glob") && isImportMeta(dot.X):
		folder := b.pattern(list[0].Value).Prefix
		b.emit(Op{Kind: Refer, Name: Pattern{Prefix: folder[:strings.IndexAny(folder+"*", "*{[")]}})
	}
	return None, false
}

func isImportMeta(e js.IExpr) bool {
	_, ok := e.(*js.ImportMetaExpr)
	return ok
}

// moduleList reads AMD's list of dependencies, and reports whether there is one.
func (b *builder) moduleList(list []js.Arg) bool {
	for _, argument := range list {
		if modules, ok := argument.Value.(*js.ArrayExpr); ok {
			for _, module := range modules.List {
				if name := b.pattern(module.Value); name.Exact && !slices.Contains([]string{"require", "exports", "module"}, name.Prefix) {
					b.emit(Op{Kind: Refer, Name: name})
				}
			}
			return true
		}
	}
	return false
}

func (b *builder) importCall(kind Kind, e *js.CallExpr) Reg {
	first := e.Args.List[0].Value
	name := b.pattern(first)
	if literal, ok := first.(*js.LiteralExpr); ok {
		b.where.pass(literal.Data)
	} else {
		b.expr(first)
	}
	result := b.result(Op{Kind: kind, Name: name})
	if b.lazyRequire {
		b.escape(result)
	}
	b.arguments(e.Args.List[1:], anonymous)
	return result
}

// builtIn reads the functions of Object that only move properties about.
func (b *builder) builtIn(e *js.CallExpr, target js.IExpr, hint string) (Reg, bool) {
	dot, ok := target.(*js.DotExpr)
	list := e.Args.List
	if !ok || len(list) == 0 || slices.ContainsFunc(list, func(a js.Arg) bool { return a.Rest }) {
		return None, false
	}
	name := nameOf(dot.Y)
	if name == "call" && nameOf(dot.X) == "hasOwnProperty" && isMember(dot.X) && nameOf(dot.X.(*js.DotExpr).X) == "prototype" || name == "isArray" && b.isGlobal(dot.X, "Array") {
		name = "hasOwn"
	} else if !b.isGlobal(dot.X, "Object") {
		return None, false
	}
	next := func(i int) Reg { return b.named(list[i].Value, hint) }
	switch {
	case name == "hasOwn" || name == "is" || name == "isFrozen":
		b.arguments(list, anonymous)
		return max(b.compute(), Primitive), true
	case name == "keys" || name == "getOwnPropertyNames" || name == "getOwnPropertySymbols":
		return b.arrayOf(b.datum(Op{Kind: Key, X: b.arguments(list, anonymous).Regs[0]}, Primitive)), true
	case name == "values" && len(list) == 1:
		return b.arrayOf(b.load(b.expr(list[0].Value), Pattern{})), true
	case name == "entries" && len(list) == 1:
		pair, object := b.result(Op{Kind: Array}), b.expr(list[0].Value)
		b.store(pair, Position(0), b.datum(Op{Kind: Key, X: object}, Primitive))
		b.store(pair, Position(1), b.load(object, Pattern{}))
		return b.arrayOf(pair), true
	case (name == "freeze" || name == "seal") && len(list) == 1:
		return next(0), true
	case name == "assign":
		into := max(next(0), Unknown)
		for i := range list[1:] {
			b.emit(Op{Kind: Spread, X: into, Y: next(i + 1)})
		}
		return into, true
	case name == "create" && len(list) == 1:
		object := b.result(Op{Kind: Object})
		b.emit(Op{Kind: Inherit, X: object, Y: b.expr(list[0].Value)})
		return object, true
	case name == "setPrototypeOf" && len(list) == 2:
		object := max(b.expr(list[0].Value), Unknown)
		b.emit(Op{Kind: Inherit, X: object, Y: b.expr(list[1].Value)})
		return object, true
	case name == "defineProperty" && len(list) == 3:
		object, key := max(b.expr(list[0].Value), Unknown), b.computedKey(list[1].Value)
		b.defineProperty(object, key, b.named(list[2].Value, within(targetName(list[0].Value), key)))
		return object, true
	}
	return None, false
}

// helper reads the functions that compilers write for imports and inheritance.
// Followed as they are written, they would mix up all that passes through them.
func (b *builder) helper(name string, call Op) (Reg, bool) {
	given := call.Call.Regs
	result := Unknown
	switch name = strings.TrimLeft(name, "_"); {
	case call.Call.More != None || len(given) == 0 || slices.Contains(given[:min(len(given), 2)], None):
		return None, false
	case slices.Contains([]string{"importDefault", "importStar", "interopRequireDefault", "interopRequireWildcard", "toESM"}, name):
		result = b.result(Op{Kind: Object})
		b.emit(Op{Kind: Spread, X: result, Y: given[0]})
		b.store(result, exactly("default"), given[0])
	case name == "toCommonJS":
		result = given[0]
	case name == "exportStar" && len(given) == 2:
		b.emit(Op{Kind: Spread, X: given[1], Y: given[0]})
	case (name == "inherits" || name == "inheritsLoose") && len(given) == 2:
		b.emit(Op{Kind: Inherit, X: b.load(given[0], exactly("prototype")), Y: b.load(given[1], exactly("prototype"))})
		b.emit(Op{Kind: Inherit, X: given[0], Y: given[1]})
		b.store(given[0], exactly("super_"), given[1])
	default:
		return None, false
	}
	call.Call = &Arguments{More: Unknown}
	b.result(call)
	return result, true
}

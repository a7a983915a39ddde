package summary

import (
	"slices"
	"strings"

	js "github.com/ije/esbuild-internal/js_ast"
)

// callee strips the (0, f) that compilers write to call without a this.
func callee(e js.Expr) js.Expr {
	if comma, ok := e.Data.(*js.EBinary); ok && comma.Op == js.BinOpComma {
		if first, ok := comma.Left.Data.(*js.ENumber); ok && first.Value == 0 {
			return comma.Right
		}
	}
	return e
}

func (b *builder) call(e *js.ECall, hint string) Reg {
	target := callee(e.Target)
	if result, ok := b.loaderCall(e, target); ok {
		return result
	}
	if result, ok := b.builtIn(e, target, hint); ok {
		return result
	}
	if result, ok := b.standard(e, target, hint); ok {
		return result
	}
	if result, ok := b.definingHelper(e, target); ok {
		return result
	}
	if is[*js.ESuper](target) {
		return b.callSuper(b.arguments(e.Args, anonymous))
	}
	op := Op{Kind: Call, Y: Unknown}
	if isMember(target) {
		from, key := b.member(target)
		op.Kind, op.X, op.Name = Method, from, key.name
	} else if op.X = b.expr(target); len(e.Args) == 1 {
		op.Name = b.pattern(e.Args[0]) // in case it is require by another name
	}
	op.X = max(op.X, Unknown)
	if b.isGlobal(target, "eval") {
		b.exposeScope()
		b.emit(Op{Kind: Refer})
	}
	op.Call = b.arguments(e.Args, b.argumentName(hint))
	if op.Name == exactly("then") && len(op.Call.Regs) == 1 && !isFunction(e.Args[0]) {
		op.Call.Regs = append(op.Call.Regs, None) // with two, the promise's value may pass through, as it does if the handler is undefined
	}
	if dot, isMethod := target.Data.(*js.EDot); isMethod && dot.Name == "nextTick" && b.isGlobal(dot.Target, "process") || slices.Contains(schedulers, b.nameOf(target)) && b.isGlobal(target, b.nameOf(target)) {
		b.callFirst(op)
	}
	if result, ok := b.helper(b.nameOf(target), op); ok {
		return result
	}
	return b.result(op)
}

// argumentName returns the hint for a function among a call's arguments. At the top level it takes
// the name that the result is given, as in "const merge = wrap(function () {})".
func (b *builder) argumentName(hint string) string {
	if b.prefix != "" || hint == "" {
		return anonymous
	}
	return hint
}

// arguments evaluates a call's. The hint is for the functions among them.
func (b *builder) arguments(list []js.Expr, hint string) *Arguments {
	arguments := &Arguments{}
	for i, argument := range list {
		own, spread := anonymous, is[*js.ESpread](argument)
		if isFunction(argument) {
			own = hint
		}
		switch value := b.named(argument, own); {
		case !spread && arguments.More == None:
			arguments.Regs = append(arguments.Regs, value)
		case arguments.More == None && i == len(list)-1:
			arguments.More = max(value, Unknown)
		default:
			if arguments.More == None {
				arguments.More = b.arrayOf(None)
			}
			if spread {
				value = b.items(value, Pattern{})
			}
			b.addItem(arguments.More, Pattern{}, value)
		}
	}
	arguments.Spelled = len(arguments.Regs) > 0 && b.isSpelled(list[0])
	return arguments
}

func (b *builder) construct(e *js.ENew) Reg {
	if made, ok := b.collection(e); ok {
		return made
	}
	op := Op{Kind: New, X: max(b.expr(e.Target), Unknown), Call: b.arguments(e.Args, anonymous)}
	if b.isGlobal(e.Target, "Promise") {
		b.callFirst(op)
	}
	return b.result(op)
}

// schedulers are the globals that are sure to call their first argument.
var schedulers = []string{"setTimeout", "setInterval", "setImmediate", "queueMicrotask"}

// callFirst calls the first argument of a built-in function. It escapes too, but this path to it is no guess.
func (b *builder) callFirst(call Op) {
	if given := call.Call.Regs; len(given) > 0 && given[0] > Primitive && !b.data {
		b.result(Op{Kind: Call, X: given[0], Y: Unknown, Call: &Arguments{More: Unknown}})
	}
}

// loaderCall reads the calls that name a module.
func (b *builder) loaderCall(e *js.ECall, target js.Expr) (Reg, bool) {
	name, list := b.nameOf(target), e.Args
	dot, isMethod := target.Data.(*js.EDot)
	switch {
	case len(list) == 0:
	case strings.HasSuffix(strings.TrimRight(name, "$0123456789"), "reateRequire"):
		b.expr(target)
		b.arguments(list, anonymous)
		return RequireReg, true
	case (name == "define" || name == "require" || name == "requirejs") && !isMethod && b.moduleList(list):
	case name == "require" && !isMethod:
		// A variable of this name may be a bundle's own loader, or a lazy one.
		loader, pattern := b.expr(target), b.pattern(list[0])
		if b.data && (loader == RequireReg || pattern.Exact) {
			return b.importCall(Require, list), true
		} else if loader == RequireReg || pattern.Exact {
			return b.join(b.importCall(Require, list), b.result(Op{Kind: Call, X: loader, Y: Unknown, Name: pattern, Call: &Arguments{Regs: []Reg{Unknown}}})), true
		}
	case !isMethod:
	case name == "require" && slices.Contains([]string{"module", "main", "parent", "mainModule"}, b.nameOf(dot.Target)):
		return b.importCall(Require, list), true
	case name == "resolve" && (is[*js.EImportMeta](dot.Target) || strings.Contains(strings.ToLower(b.nameOf(dot.Target)), "require")):
		b.importCall(Refer, list)
		return Unknown, true
	case name == "context" && b.nameOf(dot.Target) == "require", strings.HasPrefix(name, "glob") && is[*js.EImportMeta](dot.Target):
		folder := b.pattern(list[0]).Prefix
		b.emit(Op{Kind: Refer, Name: Pattern{Prefix: folder[:strings.IndexAny(folder+"*", "*{[")]}})
	}
	return None, false
}

// moduleList reads AMD's list of dependencies, and reports whether there is one.
func (b *builder) moduleList(list []js.Expr) bool {
	for _, argument := range list {
		if modules, ok := argument.Data.(*js.EArray); ok {
			for _, module := range modules.Items {
				if name := b.pattern(module); name.Exact && !slices.Contains([]string{"require", "exports", "module"}, name.Prefix) {
					b.emit(Op{Kind: Refer, Name: name})
				}
			}
			return true
		}
	}
	return false
}

// importCall reads a call whose first argument names a module.
func (b *builder) importCall(kind Kind, list []js.Expr) Reg {
	if !is[*js.EString](list[0]) {
		b.expr(list[0])
	}
	result := b.loadModule(kind, b.pattern(list[0]))
	b.arguments(list[1:], anonymous)
	return result
}

// dynamicImport reads import().
func (b *builder) dynamicImport(kind Kind, call js.E) Reg {
	if literal, ok := call.(*js.EImportString); ok {
		return b.loadModule(kind, exactly(b.ImportRecords[literal.ImportRecordIndex].Path.Text))
	}
	computed := call.(*js.EImportCall)
	return b.importCall(kind, []js.Expr{computed.Expr, computed.OptionsOrNil})
}

func (b *builder) loadModule(kind Kind, name Pattern) Reg {
	result := b.result(Op{Kind: kind, Name: name})
	if b.lazyRequire {
		b.escape(result)
	}
	return result
}

// builtIn reads the functions of Object that only move properties about.
func (b *builder) builtIn(e *js.ECall, target js.Expr, hint string) (Reg, bool) {
	dot, ok := target.Data.(*js.EDot)
	list := e.Args
	if !ok || len(list) == 0 || hasSpread(list) {
		return None, false
	}
	name := dot.Name
	method, isMethod := dot.Target.Data.(*js.EDot)
	if name == "call" && isMethod && method.Name == "hasOwnProperty" && b.nameOf(method.Target) == "prototype" || name == "isArray" && b.isGlobal(dot.Target, "Array") {
		name = "hasOwn"
	} else if !b.isGlobal(dot.Target, "Object") {
		return None, false
	}
	next := func(i int) Reg { return b.named(list[i], hint) }
	switch {
	case name == "hasOwn" || name == "is" || name == "isFrozen":
		b.arguments(list, anonymous)
		return max(b.compute(), Primitive), true
	case name == "keys" || name == "getOwnPropertyNames" || name == "getOwnPropertySymbols":
		return b.arrayOf(b.datum(Op{Kind: Key, X: b.arguments(list, anonymous).Regs[0]}, Primitive)), true
	case name == "values" && len(list) == 1:
		return b.arrayOf(b.load(b.expr(list[0]), Pattern{})), true
	case name == "entries" && len(list) == 1:
		pair, object := b.result(Op{Kind: Array}), b.expr(list[0])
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
		b.emit(Op{Kind: Inherit, X: object, Y: b.expr(list[0])})
		return object, true
	case name == "setPrototypeOf" && len(list) == 2:
		object := max(b.expr(list[0]), Unknown)
		b.emit(Op{Kind: Inherit, X: object, Y: b.expr(list[1])})
		return object, true
	case name == "defineProperty" && len(list) == 3:
		object, key := max(b.expr(list[0]), Unknown), b.key(list[1])
		b.defineProperty(object, key.name, b.named(list[2], within(b.targetName(list[0]), key.name)))
		b.keepKey(object, key)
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

// isSpelled reports whether an expression is made of literals alone.
func (b *builder) isSpelled(e js.Expr) bool {
	if name, ok := reference(e); ok {
		return b.isDeclared(name) && b.constants[b.resolve(name)] != nil
	} else if !is[*js.EObject](e) && !is[*js.EArray](e) {
		return isLiteral(e) || b.pattern(e).Exact
	}
	parts, _ := partsOf(bare(e))
	return !slices.ContainsFunc(parts, func(part js.Expr) bool { return !b.isSpelled(part) })
}

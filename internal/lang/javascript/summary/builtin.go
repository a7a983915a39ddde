package summary

import (
	"slices"
	"strings"

	js "github.com/ije/esbuild-internal/js_ast"
)

// converters are the global functions that keep no argument, and return a primitive.
var converters = strings.Fields(`String Number Boolean BigInt Symbol RegExp parseInt parseFloat isNaN isFinite
	encodeURI encodeURIComponent decodeURI decodeURIComponent escape unescape`)

// standard reads the calls of the language's own functions, other than Object's, that
// would otherwise let their arguments escape.
func (b *builder) standard(e *js.ECall, target js.Expr, hint string) (Reg, bool) {
	list, name := e.Args, b.nameOf(target)
	if b.data || hasSpread(list) {
		return None, false
	}
	owner := ""
	if dot, ok := target.Data.(*js.EDot); ok && b.isGlobal(dot.Target, b.nameOf(dot.Target)) {
		owner = b.nameOf(dot.Target)
	} else if ok && name == "call" && b.isArrayMethod(dot.Target, "slice") && len(list) > 0 {
		owner, name = "Array", "slice"
	} else if !b.isGlobal(target, name) {
		return None, false
	}
	given := func() []Reg {
		b.expr(target)
		return b.arguments(list, b.argumentName(hint)).Regs
	}
	switch {
	case owner == "" && slices.Contains(converters, name), owner == "Math", owner == "Number", owner == "String" && name != "raw":
		given()
		return Primitive, true
	case owner == "console" && name != "Console", owner == "JSON" && name == "stringify":
		for i, argument := range given() {
			if owner == "JSON" && i > 0 {
				b.escape(argument)
			} else if argument > Primitive {
				b.emit(Op{Kind: Print, X: argument})
			}
			if owner == "JSON" && i == 0 && len(list) > 1 && !is[*js.ENull](list[1]) && !is[*js.EUndefined](list[1]) && b.nameOf(list[1]) != "undefined" {
				b.escape(argument) // a replacer is given every part of it
			}
		}
		return Primitive, true
	case owner == "Array" && (name == "from" && len(list) == 1 || name == "slice"):
		return b.arrayOf(b.items(given()[0], Pattern{})), true
	case owner == "Promise" && name == "all" && len(list) == 1:
		return b.arrayOf(b.result(Op{Kind: Await, X: b.items(given()[0], Pattern{})})), true
	case owner == "Promise" && name == "resolve" && len(list) == 1:
		return b.join(b.result(Op{Kind: Await, X: given()[0]}), Primitive), true
	}
	return None, false
}

// isArrayMethod reports whether an expression is Array.prototype.name or [].name.
func (b *builder) isArrayMethod(e js.Expr, name string) bool {
	method, ok := e.Data.(*js.EDot)
	if !ok || method.Name != name {
		return false
	}
	if empty, ok := method.Target.Data.(*js.EArray); ok {
		return len(empty.Items) == 0
	}
	prototype, ok := method.Target.Data.(*js.EDot)
	return ok && prototype.Name == "prototype" && b.nameOf(prototype.Target) == "Array"
}

// definingHelper reads the helpers to which compilers give a table of methods or of exports.
func (b *builder) definingHelper(e *js.ECall, target js.Expr) (Reg, bool) {
	list, name := e.Args, strings.TrimLeft(b.nameOf(target), "_")
	if name != "createClass" && name != "export" || len(list) < 2 || b.nameOf(target)[0] != '_' {
		return None, false
	}
	for _, table := range list[1:] {
		if name == "export" && !isGetterTable(table) || name == "createClass" && !isDescriptorTable(table) {
			return None, false
		}
	}
	// The helper itself runs too.
	b.result(Op{Kind: Call, X: max(b.expr(target), Unknown), Y: Unknown, Call: &Arguments{More: Unknown}})
	object := max(b.expr(list[0]), Unknown)
	if name == "export" {
		for _, property := range list[1].Data.(*js.EObject).Properties {
			key := b.key(property.Key).name
			b.emit(Op{Kind: Getter, X: object, Name: key, Y: b.named(property.ValueOrNil, within(anonymous, key))})
		}
		return object, true
	}
	for i, table := range list[1:] {
		holder := object
		if i == 0 {
			holder = b.load(object, exactly("prototype"))
		}
		if descriptors, ok := table.Data.(*js.EArray); ok {
			for _, descriptor := range descriptors.Items {
				key, _ := descriptorKey(descriptor)
				b.defineProperty(holder, key, b.expr(descriptor))
			}
		}
	}
	return object, true
}

func (b *builder) defineProperty(object Reg, key Pattern, descriptor Reg) {
	b.store(object, key, b.load(descriptor, exactly("value")))
	b.emit(Op{Kind: Getter, X: object, Name: key, Y: b.load(descriptor, exactly("get"))})
	b.emit(Op{Kind: Setter, X: object, Name: key, Y: b.load(descriptor, exactly("set"))})
}

func isGetterTable(e js.Expr) bool {
	table, ok := e.Data.(*js.EObject)
	return ok && !slices.ContainsFunc(table.Properties, func(p js.Property) bool { return p.Kind != js.PropertyField || !isFunction(p.ValueOrNil) })
}

func isDescriptorTable(e js.Expr) bool {
	table, ok := e.Data.(*js.EArray)
	return is[*js.ENull](e) || ok && !slices.ContainsFunc(table.Items, func(item js.Expr) bool {
		_, ok := descriptorKey(item)
		return !ok
	})
}

// descriptorKey returns the name in {key: "name", ...}.
func descriptorKey(e js.Expr) (Pattern, bool) {
	if descriptor, ok := e.Data.(*js.EObject); ok && len(descriptor.Properties) > 0 {
		first := descriptor.Properties[0]
		if label, _ := stringValue(first.Key); label == "key" {
			key, ok := stringValue(first.ValueOrNil)
			return exactly(key), ok
		}
	}
	return Pattern{}, false
}

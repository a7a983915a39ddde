package summary

import (
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// converters are the global functions that keep no argument, and return a primitive.
var converters = strings.Fields(`String Number Boolean BigInt Symbol RegExp parseInt parseFloat isNaN isFinite
	encodeURI encodeURIComponent decodeURI decodeURIComponent escape unescape`)

// standard reads the calls of the language's own functions, other than Object's, that
// would otherwise let their arguments escape.
func (b *builder) standard(e *js.CallExpr, target js.IExpr) (Reg, bool) {
	list, name := e.Args.List, nameOf(target)
	if b.data || slices.ContainsFunc(list, func(a js.Arg) bool { return a.Rest }) {
		return None, false
	}
	owner := ""
	if dot, ok := target.(*js.DotExpr); ok && b.isGlobal(dot.X, nameOf(dot.X)) {
		owner = nameOf(dot.X)
	} else if ok && name == "call" && isArrayMethod(dot.X, "slice") && len(list) > 0 {
		owner, name = "Array", "slice"
	} else if !b.isGlobal(target, name) {
		return None, false
	}
	given := func() []Reg {
		b.expr(target)
		return b.arguments(list, anonymous).Regs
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
			if owner == "JSON" && i == 0 && len(list) > 1 && nameOf(list[1].Value) != "null" && nameOf(list[1].Value) != "undefined" {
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
func isArrayMethod(e js.IExpr, name string) bool {
	method, ok := e.(*js.DotExpr)
	if !ok || nameOf(method.Y) != name {
		return false
	}
	if empty, ok := method.X.(*js.ArrayExpr); ok {
		return len(empty.List) == 0
	}
	prototype, ok := method.X.(*js.DotExpr)
	return ok && nameOf(prototype.Y) == "prototype" && nameOf(prototype.X) == "Array"
}

// definingHelper reads the helpers to which compilers give a table of methods or of exports.
func (b *builder) definingHelper(e *js.CallExpr, target js.IExpr) (Reg, bool) {
	list, name := e.Args.List, strings.TrimLeft(nameOf(target), "_")
	if name != "createClass" && name != "export" || len(list) < 2 || nameOf(target)[0] != '_' {
		return None, false
	}
	for _, table := range list[1:] {
		if table.Rest || name == "export" && !isGetterTable(table.Value) || name == "createClass" && !isDescriptorTable(table.Value) {
			return None, false
		}
	}
	// The helper itself runs too.
	b.result(Op{Kind: Call, X: max(b.expr(target), Unknown), Y: Unknown, Call: &Arguments{More: Unknown}})
	object := max(b.expr(list[0].Value), Unknown)
	if name == "export" {
		for _, property := range list[1].Value.(*js.ObjectExpr).List {
			key := b.key(property.Name)
			b.emit(Op{Kind: Getter, X: object, Name: key, Y: b.named(property.Value, within(anonymous, key))})
		}
		return object, true
	}
	for i, table := range list[1:] {
		holder := object
		if i == 0 {
			holder = b.load(object, exactly("prototype"))
		}
		if descriptors, ok := table.Value.(*js.ArrayExpr); ok {
			for _, descriptor := range descriptors.List {
				key, _ := descriptorKey(descriptor.Value)
				b.defineProperty(holder, key, b.expr(descriptor.Value))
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

func isGetterTable(e js.IExpr) bool {
	table, ok := e.(*js.ObjectExpr)
	return ok && !slices.ContainsFunc(table.List, func(p js.Property) bool { return p.Name == nil || !isFunction(p.Value) })
}

func isDescriptorTable(e js.IExpr) bool {
	table, ok := e.(*js.ArrayExpr)
	return nameOf(e) == "null" || ok && !slices.ContainsFunc(table.List, func(element js.Element) bool {
		_, ok := descriptorKey(element.Value)
		return !ok
	})
}

// descriptorKey returns the name in {key: "name", ...}.
func descriptorKey(e js.IExpr) (Pattern, bool) {
	if descriptor, ok := e.(*js.ObjectExpr); ok && len(descriptor.List) > 0 && descriptor.List[0].Name != nil && string(descriptor.List[0].Name.Literal.Data) == "key" {
		if key, ok := descriptor.List[0].Value.(*js.LiteralExpr); ok && key.TokenType == js.StringToken {
			return exactly(unquote(key.Data)), true
		}
	}
	return Pattern{}, false
}

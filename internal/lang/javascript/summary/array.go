package summary

import (
	"strconv"

	js "github.com/ije/esbuild-internal/js_ast"
)

// MaxPosition is the number of an array's first items that are told apart.
const MaxPosition = 8

// Position returns the name of an array's item. Past [MaxPosition] it is any name.
func Position(i int) Pattern {
	if i >= MaxPosition {
		return Pattern{}
	}
	return exactly(strconv.Itoa(i))
}

// arrayOf returns a new array of the values in a register, in any order.
func (b *builder) arrayOf(items Reg) Reg {
	array := b.result(Op{Kind: Array})
	b.addItem(array, Pattern{}, items)
	return array
}

func (b *builder) addItem(array Reg, name Pattern, item Reg) {
	if item != None {
		b.store(array, name, item)
	}
}

// items returns what a loop over a value runs over, or with a name, the item at that position.
func (b *builder) items(of Reg, position Pattern) Reg {
	return b.result(Op{Kind: Iterate, X: max(of, Unknown), Name: position})
}

func (b *builder) array(elements []js.Expr) Reg {
	array, placed, hasPrimitive := b.result(Op{Kind: Array}), true, false
	for i, element := range elements {
		item, name := b.expr(element), Pattern{}
		if is[*js.ESpread](element) {
			item, placed = b.items(item, name), false
		} else if placed && len(elements) <= MaxPosition {
			name = Position(i)
		}
		if name.Exact || item != Primitive || !hasPrimitive {
			b.addItem(array, name, item)
		}
		hasPrimitive = hasPrimitive || item == Primitive && !name.Exact
	}
	return array
}

// collection reads "new Map(entries)", "new Set(items)" and their weak forms.
func (b *builder) collection(e *js.ENew) (Reg, bool) {
	isMap := b.isGlobal(e.Target, "Map") || b.isGlobal(e.Target, "WeakMap")
	if !isMap && !b.isGlobal(e.Target, "Set") && !b.isGlobal(e.Target, "WeakSet") || len(e.Args) > 1 || hasSpread(e.Args) {
		return None, false
	}
	b.expr(e.Target)
	made := b.result(Op{Kind: map[bool]Kind{true: Map, false: Set}[isMap]})
	if len(e.Args) == 0 {
		return made, true
	}
	items := b.items(b.expr(e.Args[0]), Pattern{})
	if isMap {
		b.store(made, exactly(MapKeys), b.load(items, Position(0)))
		items = b.load(items, Position(1))
	}
	b.store(made, Pattern{}, items)
	return made, true
}

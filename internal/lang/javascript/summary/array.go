package summary

import (
	"strconv"

	"github.com/tdewolff/parse/v2/js"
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

func (b *builder) array(elements []js.Element) Reg {
	array, placed, hasPrimitive := b.result(Op{Kind: Array}), true, false
	for i, element := range elements {
		item, name := b.expr(element.Value), Pattern{}
		if element.Spread {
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
func (b *builder) collection(e *js.NewExpr) (Reg, bool) {
	isMap := b.isGlobal(e.X, "Map") || b.isGlobal(e.X, "WeakMap")
	if !isMap && !b.isGlobal(e.X, "Set") && !b.isGlobal(e.X, "WeakSet") || e.Args != nil && (len(e.Args.List) > 1 || len(e.Args.List) == 1 && e.Args.List[0].Rest) {
		return None, false
	}
	b.expr(e.X)
	made := b.result(Op{Kind: map[bool]Kind{true: Map, false: Set}[isMap]})
	if e.Args == nil || len(e.Args.List) == 0 {
		return made, true
	}
	items := b.items(b.expr(e.Args.List[0].Value), Pattern{})
	if isMap {
		b.store(made, exactly(MapKeys), b.load(items, Position(0)))
		items = b.load(items, Position(1))
	}
	b.store(made, Pattern{}, items)
	return made, true
}

package program

import (
	"bytes"
	"slices"
	"strconv"
)

// deepestBracket bounds how often a text is read, which is once for each bracket around it.
const deepestBracket = 12

// blankTables overwrites all but one element of each list or map of nothing but numbers,
// and leaves its type as it is. Such tables are a third of the text of many programs, and
// they neither name nor call anything.
func blankTables(o *outliner) {
	if o.depth > deepestBracket {
		return
	}
	// list is the bracket that starts the type before the current token, if that is a list's or a map's.
	var list []byte
	for o.next(); o.kind != endOfText; {
		switch current := o.text[o.start:o.end]; {
		case o.kind == '{' && list != nil && blankTable(o.inside(), bytes.Contains(list, []byte("..."))):
			list = nil
		case o.kind == '{' || o.kind == '(':
			blankTables(o.inside())
			list = nil
		case o.kind == word && list == nil && string(current) != "map":
			if o.next(); o.kind != '[' { // an index or type arguments
				continue
			}
		case o.kind == '[' && list == nil:
			list = current
		case o.kind != '[' && o.kind != word && o.kind != '.' && o.kind != '*':
			list = nil
		}
		o.next()
	}
}

// blankTable reports whether a literal's elements are numbers. If counted is set, they give the list its length.
func blankTable(o *outliner, counted bool) bool {
	var first []byte
	from, elements, keyed, starts := o.end, 0, false, true
	for o.next(); o.kind != endOfText; o.next() {
		if !o.isNumeric() {
			return false
		}
		if starts {
			elements++
		}
		if starts, keyed = o.kind == ',', keyed || o.kind == ':'; starts && first == nil {
			first = o.text[from:o.end]
		}
	}
	var key []byte
	if counted {
		key = []byte(strconv.Itoa(elements-1) + ":")
	}
	if kept := slices.Concat(key, first); first != nil && (!counted || !keyed) && len(kept) <= len(o.text)-from {
		for at := from + copy(o.text[from:], kept); at < len(o.text); at++ {
			o.text[at] = ' '
		}
	}
	return true
}

// isNumeric reports whether the current token can be part of a table of numbers.
func (o *outliner) isNumeric() bool {
	switch o.kind {
	case word:
		return o.text[o.start] <= '9'
	case '{':
		inner := *o.inside()
		if inner.depth > deepestBracket {
			return false
		}
		for inner.next(); inner.kind != endOfText; inner.next() {
			if !inner.isNumeric() {
				return false
			}
		}
		return true
	}
	return o.kind == ',' || o.kind == ':' || o.kind == '-' || o.kind == '\''
}

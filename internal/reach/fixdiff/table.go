// Package fixdiff holds the parts of deriving vulnerable symbols from a fix that
// are the same in every language: comparing symbol tables, fetching and applying
// a commit's patch, caching, and finding identifiers in an advisory's text.
package fixdiff

import (
	"cmp"
	"crypto/sha256"
	"slices"
)

// A Symbol is a definition that differs between two versions of some code.
type Symbol struct {
	// Name is dotted, from the module down.
	Name   string `json:"name"`
	Kind   Kind   `json:"kind"`
	Change Change `json:"change"`
}

// A Kind says what a symbol stands for.
type Kind string

// The kinds of symbol.
const (
	Function Kind = "function" // or a method, with all that is nested in it
	Value    Kind = "value"    // a variable of a module or class
	Class    Kind = "class"    // its bases, what is done to it, and what it newly overrides
	Module   Kind = "module"   // what runs on import and belongs to no other symbol
)

// A Change says what the later version did to a symbol.
type Change string

// The changes.
const (
	Modified Change = "modified"
	Added    Change = "added"
	Removed  Change = "removed"
)

// A Table holds one version's definitions by name.
type Table map[string]Definition

// A Definition's Fingerprint changes when its meaning may have.
type Definition struct {
	Kind        Kind
	Fingerprint [sha256.Size]byte
}

// Add records a definition by its canonical form. Definitions of one name are
// joined in order, and take the first Kind that is not Value.
func (t Table) Add(name string, kind Kind, form []byte) {
	earlier, known := t[name]
	if known && earlier.Kind != Value {
		kind = earlier.Kind
	}
	sum := sha256.Sum256(form)
	t[name] = Definition{kind, sha256.Sum256(append(earlier.Fingerprint[:], sum[:]...))}
}

// Compare returns the symbols that differ, sorted by name. A modified symbol has
// the Kind that it had before.
func Compare(before, after Table) []Symbol {
	var changed []Symbol
	for name, was := range before {
		if now, kept := after[name]; !kept {
			changed = append(changed, Symbol{name, was.Kind, Removed})
		} else if now != was {
			changed = append(changed, Symbol{name, was.Kind, Modified})
		}
	}
	for name, now := range after {
		if _, existed := before[name]; !existed {
			changed = append(changed, Symbol{name, now.Kind, Added})
		}
	}
	return Join(changed)
}

// Join merges differences into a new one, sorted by name. A symbol that they
// change in different ways is Modified. A name can have several kinds, since a
// package may define a function with the name of one of its modules.
func Join(differences ...[]Symbol) []Symbol {
	all := slices.Concat(differences...)
	slices.SortFunc(all, func(a, b Symbol) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	joined := all[:0]
	for _, symbol := range all {
		last := len(joined) - 1
		if last < 0 || joined[last].Name != symbol.Name || joined[last].Kind != symbol.Kind {
			joined = append(joined, symbol)
		} else if joined[last].Change != symbol.Change {
			joined[last].Change = Modified
		}
	}
	return joined
}

package mention

import (
	"go/token"
	"slices"

	"salve/internal/lang/golang/program"
)

// A HiddenCall is one that no Go statement makes. Its ends are symbols.
type HiddenCall struct {
	From, To string
	At       token.Pos
	// Linked is set if From is only another name for To, by //go:linkname. Otherwise
	// From is a package whose C or assembly code may call To.
	Linked bool
}

// HiddenCalls returns those of this build, but for the standard library's own.
func (b *Bound) HiddenCalls() (calls []HiddenCall) {
	add := func(from *Decl, to []*Decl, linked bool) {
		for _, d := range to {
			if d.Kind == Function && d.File.Role == program.Built && d.piece.HasBody() && (!from.Package.Std() || !d.Package.Std()) {
				at := d.piece.Pos()
				if linked {
					at = from.piece.Pos()
				}
				calls = append(calls, HiddenCall{from.Symbol(), d.Symbol(), at, linked})
			}
		}
	}
	for _, d := range b.order {
		switch {
		case b.Phase(d) > Reflected || d.File != nil && d.File.Role != program.Built:
		case d.Kind == Function && !d.piece.HasBody():
			add(d, b.links[d], true)
		case d.Kind == Startup:
			for _, name := range d.File.Exports {
				add(d, b.Named(d.Package, name), false)
			}
		case d.Kind == whole:
			for _, name := range slices.Compact(slices.Sorted(slices.Values(d.Package.Foreign))) {
				add(d, b.qualified(name), false)
			}
		}
	}
	return calls
}

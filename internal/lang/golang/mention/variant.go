package mention

import "salve/internal/lang/golang/program"

// Variants is what some files for other platforms and build tags lead to.
type Variants struct {
	*index
	live map[*Decl]arrival
}

// Variants walks from the files that fit, through those that may be built with them. Of this
// build's declarations, it stops at those that stops accepts, such as the functions whose
// calls are known exactly. It follows no selector in the standard library, where every
// common name is selected.
func (b *Bound) Variants(fits, beside func(*program.File) bool, stops func(*Decl) bool) *Variants {
	v := &Variants{b.index, map[*Decl]arrival{}}
	var queue []*Decl
	starts, passes := remember(fits), remember(beside)
	// Whether a declaration is let in does not depend on the way to it.
	tried, selected := map[*Decl]bool{}, map[selection]bool{}
	arrive := func(a arrival) {
		if b.Phase(a.to) > Reflected || tried[a.to] {
			return
		}
		if tried[a.to] = true; a.to.File == nil || starts(a.to.File) || passes(a.to.File) || a.to.File.Role == program.Built && !stops(a.to) {
			v.live[a.to], queue = a, append(queue, a.to)
		}
	}
	for _, d := range b.order {
		if d.File != nil && starts(d.File) {
			arrive(arrival{to: d})
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		d := queue[0]
		if d.Kind == whole && b.Phase(d) == Built {
			continue
		}
		for _, u := range d.uses.decls {
			arrive(arrival{to: u.of, from: d, at: u.at})
		}
		if d.Package.Std() {
			continue
		}
		// A value that only such a file makes may be handed to code that calls its methods.
		if from := v.live[d].from; from == nil || from.File != nil && from.File.Role == program.OtherBuild || b.Phase(d) > Built {
			for _, method := range d.methods() {
				arrive(arrival{to: method, from: d, at: method.piece.Pos(), guess: guessByName})
			}
		}
		for _, u := range d.uses.selectors {
			if selected[selection{name: u.of}] || selected[selection{d.Package, u.of}] {
				continue
			}
			methods := b.selectable(d.Package, u.of)
			selected[selection{d.Package, u.of}], selected[selection{name: u.of}] = true, len(methods) == len(b.methods[u.of])
			for _, method := range methods {
				arrive(arrival{to: method, from: d, at: u.at, guess: guessByName})
			}
		}
	}
	return v
}

// A selection is a package's use of a name. With no package it stands for every method of that name.
type selection struct {
	by   *program.Package
	name selector
}

// Trail returns the way to a declaration, if there is one.
func (v *Variants) Trail(d *Decl) (Trail, bool) {
	if _, ok := v.live[d]; !ok {
		return Trail{}, false
	}
	return v.trail(func(d *Decl) arrival { return v.live[d] }, d), true
}

// remember asks once about each file of another build, and refuses all other files.
func remember(fits func(*program.File) bool) func(*program.File) bool {
	asked := map[*program.File]bool{}
	return func(file *program.File) bool {
		if file.Role != program.OtherBuild {
			return false
		}
		if _, known := asked[file]; !known {
			asked[file] = fits(file)
		}
		return asked[file]
	}
}

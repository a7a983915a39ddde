package mention

import "salve/internal/reach/golang/program"

// Variants is what the project's own files for other platforms and build tags
// lead to. The project wrote them to be built, so they weigh more than a
// dependency's.
type Variants struct {
	*index
	live map[*Decl]arrival
}

// Variants walks from those files. It stops at the functions that are called in
// this build too, whose calls are known exactly, and follows no selector in the
// standard library, where every common name is selected.
func (b *Bound) Variants(called func(*Decl) bool) *Variants {
	v := &Variants{b.index, map[*Decl]arrival{}}
	var queue []*Decl
	arrive := func(a arrival) {
		if _, known := v.live[a.to]; !known && b.Phase(a.to) <= OtherBuild && (a.to.File == nil || a.to.File.Role != program.Built || !called(a.to)) {
			v.live[a.to], queue = a, append(queue, a.to)
		}
	}
	for _, d := range b.order {
		if d.Package.Own && d.File != nil && d.File.Role == program.OtherBuild {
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
		for _, u := range d.uses.selectors {
			for _, method := range b.methods[u.of] {
				arrive(arrival{to: method, from: d, at: u.at, guess: guessByName})
			}
		}
	}
	return v
}

// Trail returns the way to a declaration, if there is one.
func (v *Variants) Trail(d *Decl) (Trail, bool) {
	if _, ok := v.live[d]; !ok {
		return Trail{}, false
	}
	return v.trail(v.live, d), true
}

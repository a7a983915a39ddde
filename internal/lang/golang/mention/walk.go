package mention

import (
	"context"
	"go/token"

	"salve/internal/lang/golang/program"
)

// A Phase says what it takes for a declaration to be live. Each includes those
// before it.
type Phase uint8

// The phases.
const (
	// Built: the project's code names it, directly or not, in this platform's build.
	Built Phase = iota
	// OtherBuild: the same, with the files of other platforms and build tags.
	OtherBuild
	// Reflected: it takes a method that is looked up by a computed name.
	Reflected
	// Tooling: it takes tests or tools.
	Tooling
	// Dead: nothing can run it.
	Dead
)

func phaseOf(role program.Role) Phase {
	return [...]Phase{program.Built: Built, program.OtherBuild: OtherBuild, program.Tooling: Tooling}[role]
}

// An arrival is how a declaration became live. from is nil for a root.
type arrival struct {
	to, from *Decl
	at       token.Pos
	phase    Phase
	guess    string
}

const (
	guessByName    = "only the method's name matches"
	guessReflected = "reflection here can call any exported method"
)

// A walk finds live declarations, breadth first.
type walk struct {
	*index
	phase Phase
	// order lists the live declarations. Those from next on are still to be read.
	order []*Decl
	next  int
	// later holds the arrivals that wait for a phase.
	later [Dead][]arrival
	// selected holds the first use of each selector, and reflection that of any.
	selected   map[selector]arrival
	reflection *arrival
}

// A Bound is all that a program can run.
type Bound struct {
	*walk
	// users holds, for each value and type, the production code that names it.
	users map[*Decl][]*Decl
}

// Walk finds the bound. All the project's code is a root. It fails only when ctx ends.
func Walk(ctx context.Context, prog *program.Program) (*Bound, error) {
	w := &walk{index: newIndex(prog), selected: map[selector]arrival{}}
	for _, pkg := range prog.Packages {
		if !pkg.Root {
			continue
		}
		roots := []*Decl{w.scopes[pkg].whole}
		if pkg.Own || pkg.Plugin || pkg.Name != "main" {
			roots = append(roots, w.scopes[pkg].all...)
		}
		for _, d := range roots {
			phase := phaseOf(pkg.RootRole)
			w.later[phase] = append(w.later[phase], arrival{to: d})
		}
	}
	// Every program has the runtime, whatever it imports.
	if runtime := prog.Package("runtime"); runtime != nil {
		w.later[Built] = append(w.later[Built], arrival{to: w.scopes[runtime].whole})
	}
	for ; w.phase < Dead; w.phase++ {
		for _, waiting := range w.later[w.phase] {
			w.arrive(waiting)
		}
		if w.phase == Reflected {
			w.reflectAll()
		}
		for ; w.next < len(w.order); w.next++ {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			w.read(w.order[w.next])
		}
	}
	return &Bound{walk: w}, nil
}

func (w *walk) arrive(a arrival) {
	if a.to.live != nil {
		return
	}
	if file := a.to.File; file != nil && phaseOf(file.Role) > w.phase {
		w.later[phaseOf(file.Role)] = append(w.later[phaseOf(file.Role)], a)
		return
	}
	a.phase = w.phase
	a.to.live, w.order = new(a), append(w.order, a.to)
}

func (w *walk) read(d *Decl) {
	uses := w.usesOf(d)
	for _, u := range uses.decls {
		w.arrive(arrival{to: u.of, from: d, at: u.at})
	}
	for _, u := range uses.selectors {
		if _, known := w.selected[u.of]; known {
			continue
		}
		w.selected[u.of] = arrival{from: d, at: u.at, guess: guessByName}
		for _, method := range w.methods[u.of] {
			if w.hasReceiver(method) {
				w.offer(method)
			}
		}
	}
	for _, method := range d.methods() {
		w.offer(method)
	}
	if uses.reflects.IsValid() && w.reflection == nil {
		w.reflection = &arrival{from: d, at: uses.reflects, guess: guessReflected}
		w.reflectAll()
	}
}

func (w *walk) hasReceiver(method *Decl) bool {
	for _, receiver := range method.related {
		if receiver.live != nil {
			return true
		}
	}
	return false
}

// offer makes a live type's method live, if anything can select it.
func (w *walk) offer(method *Decl) {
	name := method.selector()
	a, selected := w.selected[name]
	if !selected && w.phase >= Reflected && w.reflection != nil && name.private == nil {
		a, selected = *w.reflection, true
	}
	if selected {
		a.to = method
		w.arrive(a)
	}
}

func (w *walk) reflectAll() {
	if w.phase < Reflected || w.reflection == nil {
		return
	}
	for _, d := range w.order {
		for _, method := range d.methods() {
			w.offer(method)
		}
	}
}

package usage

import (
	"slices"

	"salve/internal/lang/javascript/flow"
	"salve/internal/lang/javascript/program"
	"salve/internal/vuln"
)

const (
	matchedByName = "only its name says that it is called here"
	notFollowed   = "it is handed to code that is not followed"
)

// A way is the best that is known of how a function comes to run. The zero way leads nowhere.
type way struct {
	steps []vuln.Evidence
	runs  bool
	// exposed is set if an attacker can start it.
	exposed bool
}

func (w way) then(step vuln.Evidence) way {
	w.steps = append(slices.Clip(w.steps), step)
	return w
}

func (w way) guesses() (n int) {
	for _, step := range w.steps {
		if step.Guess != "" {
			n++
		}
	}
	return n
}

// An edge is a place from which a function may be called.
type edge struct {
	at    site
	to    *function
	guess string
}

func (e edge) evidence() vuln.Evidence {
	step := e.at.evidence(e.to.label())
	step.Guess = e.guess
	return step
}

// edgesTo returns where a function may be called. unseen is a use of it that was not followed, or nil.
func (a *Analysis) edgesTo(f *function) (edges []edge, unseen *hit) {
	for _, c := range f.callers {
		edges = append(edges, edge{at: c.at, to: f})
	}
	for _, h := range a.callersOf(f) {
		switch {
		case h.kind == outOfSight:
			unseen = &h
		case h.byName:
			edges = append(edges, edge{h.at, f, matchedByName})
		default:
			edges = append(edges, edge{at: h.at, to: f})
		}
	}
	return edges, unseen
}

// expose finds the way to each of the project's functions. All of them run. In a program with
// no entry point on the network, and in a page, all count as an attacker's to start.
func (a *Analysis) expose() {
	from := map[*function][]edge{}
	var todo, guessed []edge
	for _, m := range a.project.order {
		for _, f := range m.functions {
			if f == nil {
				continue
			}
			switch a.ways[f] = (way{runs: true}); {
			case len(f.entries) > 0:
				a.ways[f] = way{[]vuln.Evidence{f.entries[0].evidence()}, true, true}
			case !a.isService || a.places.files[m.Path] == Browser:
				a.ways[f] = way{runs: true, exposed: true}
			case f.index > 0:
				a.work = 0
				edges, unseen := a.edgesTo(f)
				if unseen != nil {
					edges = append(edges, edge{site{m.function(f.Parent), f.Line}, f, notFollowed})
				}
				for _, e := range edges {
					from[e.at.function] = append(from[e.at.function], e)
				}
				continue
			default:
				continue
			}
			todo = append(todo, edge{to: f})
		}
	}
	// The edges that are no guess come first.
	for ; len(todo) > 0; todo, guessed = guessed, nil {
		for ; len(todo) > 0; todo = todo[1:] {
			if e := todo[0]; e.at.function != nil && a.ways[e.to].exposed {
				continue
			} else if e.at.function != nil {
				a.ways[e.to] = a.ways[e.at.function].then(e.evidence())
			}
			for _, next := range from[todo[0].to] {
				if next.guess == "" {
					todo = append(todo, next)
				} else {
					guessed = append(guessed, next)
				}
			}
		}
	}
}

// Start implements [flow.Starts].
func (a *Analysis) Start(file program.File, index int32) flow.Start {
	m := a.project.modules[file]
	if m == nil || int(index) >= len(m.functions) {
		return flow.Start{Exposed: !a.isService}
	}
	w := a.ways[m.function(index)]
	return flow.Start{Steps: w.steps, Exposed: w.exposed}
}

// maxCallers bounds the search for a way into a dependency.
const maxCallers = 60

// wayTo returns the way to a function, from the project's modules that count.
func (a *Analysis) wayTo(f *function, counts func(*module) bool) way {
	if u := f.module.unit; u.pkg.IsProject() {
		if w, known := a.ways[f]; known && counts(f.module) {
			return w
		}
		return way{runs: counts(f.module)}
	}
	if !counts(f.module) {
		return way{}
	}
	// after holds the edge that leads from each function towards f.
	after := map[*function]edge{f: {}}
	var best way
	for todo := []*function{f}; len(todo) > 0 && (!best.exposed || best.guesses() > 0); todo = todo[1:] {
		var start way
		switch g := todo[0]; {
		case g.module.Package.IsProject():
			start = a.wayTo(g, counts)
		case best.runs && (len(after) > maxCallers || a.work > maxWork):
			return best
		case g.index == 0 || len(after) > maxCallers || a.work > maxWork:
			start = a.unseenWay(g, "")
		default:
			edges, unseen := a.edgesTo(g)
			if unseen != nil {
				start = a.unseenWay(g, notFollowed)
			}
			for _, e := range edges {
				if _, known := after[e.at.function]; !known {
					after[e.at.function], todo = e, append(todo, e.at.function)
				}
			}
		}
		for e := after[todo[0]]; e.to != nil && start.runs; e = after[e.to] {
			start = start.then(e.evidence())
		}
		if start.runs && (!best.runs || start.exposed && !best.exposed || start.exposed == best.exposed && start.guesses() < best.guesses()) {
			best = start
		}
	}
	return best
}

// unseenWay returns the way by which package flow finds that a dependency's function may run.
func (a *Analysis) unseenWay(f *function, guess string) way {
	steps := a.solver.StepsTo(f.module.File, f.index)
	if last := len(steps) - 1; last >= 0 && steps[last].Guess == "" {
		steps[last].Guess = guess
	}
	return way{steps: steps, runs: true}
}

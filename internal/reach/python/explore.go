package python

import (
	"slices"
	"sync"

	"salve/internal/reach"
	"salve/internal/reach/python/flow"
)

// Explore implements [reach.Explorable]. Use one Explorer at a time.
func (a *Analyzer) Explore() reach.Explorer { return &explorer{Config: a.Config, judges: a.judges} }

type explorer struct {
	Config
	// mu guards the solvers, which build their indexes as they are asked.
	mu     sync.Mutex
	judges []*judge
}

func (e *explorer) Sources() []reach.Source {
	var all []reach.Source
	seen := map[release]bool{}
	for _, j := range e.judges {
		for _, o := range j.sources.read {
			if !seen[releaseOf(o.Package)] {
				seen[releaseOf(o.Package)] = true
				all = append(all, reach.Source{Package: o.Package, Root: o.Root, Files: o.Dist.Files})
			}
		}
	}
	return all
}

func (e *explorer) Routes(symbol string) []reach.Route {
	e.mu.Lock()
	defer e.mu.Unlock()
	var names []string
	best := map[string]flow.Path{}
	for _, j := range e.judges {
		for _, definition := range j.definitions(symbol) {
			name, path := definition.String(), j.solver.Reach(definition)
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
			if path.Before(best[name]) {
				best[name] = path
			}
		}
	}
	var routes []reach.Route
	for _, name := range names {
		route := reach.Route{Symbol: name, Steps: best[name].Steps()}
		switch best[name].Phase {
		case flow.Doubt:
			route.Caveat = "only through code that could not be read"
		case flow.Tooling:
			route.Caveat = "only from tests and tooling"
		}
		routes = append(routes, route)
	}
	return routes
}

// definitions also takes a name without its module, such as Session.send.
func (j *judge) definitions(name string) []flow.Symbol {
	found := j.solver.Resolve(name)
	if len(found) > 0 {
		return found
	}
	for _, o := range j.sources.read {
		if j.pathToLoad(o).Phase != flow.Unreached {
			found = append(found, j.solver.ResolveWithin(o, name)...)
		}
	}
	return found
}

package javascript

import (
	"context"
	"slices"
	"strings"
	"sync"

	"salve/internal/reach"
	"salve/internal/reach/javascript/flow"
	"salve/internal/reach/javascript/symbols"
	"salve/internal/vuln"
)

// Explore implements [reach.Explorable]. Use one Explorer at a time.
func (a *Analyzer) Explore() reach.Explorer { return &explorer{fixes: a.Fixes, solvers: a.solvers} }

type explorer struct {
	fixes *symbols.Deriver
	// mu guards the solvers, which build their indexes as they are asked.
	mu      sync.Mutex
	solvers []*flow.Solver
}

func (e *explorer) Sources() []reach.Source {
	var all []reach.Source
	seen := map[string]bool{}
	for _, solver := range e.solvers {
		for _, pkg := range solver.Sources() {
			if !seen[pkg.Label()] {
				seen[pkg.Label()] = true
				all = append(all, reach.Source{Package: pkg.Package, Root: pkg.Root, Files: pkg.Files})
			}
		}
	}
	return all
}

// Routes takes a symbol that starts with its package's name, in any of the
// spellings that advisories and notes use.
func (e *explorer) Routes(symbol string) []reach.Route {
	e.mu.Lock()
	defer e.mu.Unlock()
	symbol = strings.NewReplacer("(", "", ")", "").Replace(symbol)
	var names []string
	best := map[string]flow.Path{}
	add := func(name string, path flow.Path) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
		if path.Before(best[name]) {
			best[name] = path
		}
	}
	for _, solver := range e.solvers {
		for _, pkg := range solver.Sources() {
			if rest, ok := strings.CutPrefix(symbol+".", pkg.Name); !ok || rest[0] != '.' && rest[0] != '/' {
				continue
			}
			for _, use := range solver.Uses(pkg, symbol) {
				add(symbol, use.Path)
			}
			for _, definition := range solver.Resolve(pkg, symbol) {
				add(definition.Name, solver.Reach(definition))
			}
		}
	}
	var routes []reach.Route
	for _, name := range names {
		route := reach.Route{Symbol: name, Steps: best[name].Steps}
		if best[name].Phase == flow.Doubt {
			route.Caveat = "only through code that could not be read"
		}
		routes = append(routes, route)
	}
	return routes
}

func (e *explorer) Fix(ctx context.Context, f vuln.Finding) ([]reach.Hunk, error) {
	return e.fixes.Hunks(ctx, f.Package.Name, f.Advisory)
}

package golang

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"salve/internal/reach"
	"salve/internal/reach/golang/mention"
	"salve/internal/vuln"
)

// Explore implements [reach.Explorable]. Use one Explorer at a time.
func (a *Analyzer) Explore() reach.Explorer { return &explorer{Config: a.Config, judges: a.judges} }

type explorer struct {
	Config
	// mu guards the judges, which build their indexes as they are asked.
	mu     sync.Mutex
	judges []*judge
}

func (e *explorer) Sources() []reach.Source {
	byLabel := map[string]reach.Source{}
	for _, j := range e.judges {
		for _, pkg := range j.program.Packages {
			if pkg.Own || pkg.Fault != "" {
				continue
			}
			label := pkg.Module.Name + "@" + pkg.Module.Version
			source, known := byLabel[label]
			if !known {
				source = reach.Source{Package: vuln.Package{Ecosystem: vuln.Go, Name: pkg.Module.Name, Version: pkg.Module.Version}, Root: pkg.Module.Dir}
			}
			for _, file := range pkg.Files {
				source.Files = append(source.Files, file.Path())
			}
			byLabel[label] = source
		}
	}
	var all []reach.Source
	for _, label := range slices.Sorted(maps.Keys(byLabel)) {
		source := byLabel[label]
		slices.Sort(source.Files)
		source.Files = slices.Compact(source.Files)
		all = append(all, source)
	}
	return all
}

// Routes takes a full name, or its end, such as yaml.Unmarshal or Decoder.Decode.
func (e *explorer) Routes(symbol string) []reach.Route {
	e.mu.Lock()
	defer e.mu.Unlock()
	symbol = strings.NewReplacer("(", "", "*", "", ")", "").Replace(symbol)
	var routes []reach.Route
	for _, j := range e.judges {
		for _, t := range j.definitions(symbol) {
			route := j.explain(t)
			at := slices.IndexFunc(routes, func(known reach.Route) bool { return known.Symbol == route.Symbol })
			switch {
			case at < 0:
				routes = append(routes, route)
			case len(route.Steps) > 0 && (len(routes[at].Steps) == 0 || routes[at].Caveat != "" && route.Caveat == ""):
				routes[at] = route
			}
		}
	}
	return routes
}

func (j *judge) definitions(symbol string) []target {
	var exact, partial []target
	for _, pkg := range j.program.Packages {
		if pkg.Own {
			continue
		}
		find := func(qualifier string) []target {
			if name, ok := strings.CutPrefix(symbol, qualifier); ok && len(j.bound.Named(pkg, name)) > 0 {
				return []target{{pkg: pkg, decls: j.bound.Named(pkg, name)}}
			}
			return nil
		}
		exact = append(exact, find(pkg.Path+".")...)
		partial = slices.Concat(partial, find(pkg.Name+"."), find(path.Base(pkg.Path)+"."), find(""))
	}
	if len(exact) > 0 {
		return exact
	}
	return partial
}

func (j *judge) explain(t target) reach.Route {
	nearest := slices.MinFunc(t.decls, func(a, b *mention.Decl) int { return int(j.bound.Phase(a) - j.bound.Phase(b)) })
	route := reach.Route{Symbol: nearest.Symbol()}
	if r, ok := j.routeTo(t); ok {
		route.Steps, route.Caveat = r.Steps, r.Doubt
		return route
	}
	route.Steps, route.Caveat = j.bound.Trail(nearest).Steps, [...]string{
		mention.Built:      "only by matching names; no call was found",
		mention.OtherBuild: "only on another platform or with build tags",
		mention.Reflected:  "only through reflection",
		mention.Tooling:    "only from tests and tooling",
		mention.Dead:       "",
	}[j.bound.Phase(nearest)]
	return route
}

func (e *explorer) Fix(ctx context.Context, f vuln.Finding) ([]reach.Hunk, error) {
	note, _ := e.Notes.For(f.Package, f.Advisory)
	return e.Fixes.Hunks(ctx, f.Package, f.Advisory, slices.Concat(note.Symbols, f.Symbols))
}

package golang

import (
	"context"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/golang/mention"
	"salve/internal/reach"
)

// Routes takes a full name, or its end, such as yaml.Unmarshal or Decoder.Decode. Those of
// the findings' suspects are stored. Any other needs the build to be analysed again.
func (u *unit) Routes(ctx context.Context, g *reach.Graph, symbol string) []reach.Route {
	symbol = strings.NewReplacer("(", "", "*", "", ")", "").Replace(symbol)
	if routes := u.table.Routes[symbol]; len(routes) > 0 {
		return routes
	}
	if u.explored == nil {
		a, err := u.frontEnd.read(ctx, u.question)
		if err != nil {
			return nil
		}
		if a.exploring = true; u.frontEnd.follow(ctx, a, everything) != nil {
			return nil
		}
		u.explored = a
	}
	return u.explored.routes(g, symbol)
}

func (a *analysis) routes(g *reach.Graph, symbol string) (routes []reach.Route) {
	for _, t := range a.definitions(symbol) {
		routes = append(routes, a.explain(g, t))
	}
	return routes
}

func (a *analysis) definitions(symbol string) []target {
	var exact, partial []target
	for end, c := range symbol {
		if pkg := a.program.Package(symbol[:end]); c == '.' && pkg != nil && !pkg.Own && len(a.bound.Named(pkg, symbol[end+1:])) > 0 {
			exact = append(exact, target{pkg: pkg, decls: a.bound.Named(pkg, symbol[end+1:])})
		}
	}
	// No name holds a slash, and nor does the end of a path.
	if len(exact) > 0 || strings.Contains(symbol, "/") {
		return exact
	}
	for _, pkg := range a.program.Packages {
		if pkg.Own {
			continue
		}
		find := func(qualifier string) []target {
			if name, ok := strings.CutPrefix(symbol, qualifier); ok && len(a.bound.Named(pkg, name)) > 0 {
				return []target{{pkg: pkg, decls: a.bound.Named(pkg, name)}}
			}
			return nil
		}
		partial = append(partial, slices.Concat(find(pkg.Name+"."), find(path.Base(pkg.Path)+"."), find(""))...)
	}
	return partial
}

func (a *analysis) explain(g *reach.Graph, t target) reach.Route {
	nearest := slices.MinFunc(t.decls, func(x, y *mention.Decl) int { return int(a.bound.Phase(x) - a.bound.Phase(y)) })
	route := reach.Route{Symbol: nearest.Symbol()}
	if r, ok := a.routeTo(t); ok {
		route.Path, route.Caveat = pathIn(g, r.Path), r.Doubt
		return route
	}
	if steps := a.bound.Trail(nearest).Steps; len(steps) > 0 {
		route.Path = reach.Path{Phase: reach.Doubt, Trail: g.Extend(0, steps...)}
	}
	route.Caveat = [...]string{
		mention.Built:      "only by matching names; no call was found",
		mention.OtherBuild: "only on another platform or with build tags",
		mention.Reflected:  "only through reflection",
		mention.Tooling:    "only from tests and tooling",
		mention.Dead:       "",
	}[a.bound.Phase(nearest)]
	return route
}

package toolbox

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"salve/internal/agent"
	"salve/internal/reach"
	"salve/internal/triage/codebase"
	"salve/internal/vuln"
)

const maxRoutes = 3

func (b *Box) callPaths(ctx context.Context, args agent.Args, out *result) error {
	target := strings.TrimSpace(args.String("target"))
	out.widen()
	if f, err := b.finding(target); err == nil {
		out.prose("Static analysis: "+b.Code.Mask(f.Verdict.Justification), 0.3)
		if len(f.Verdict.Evidence) == 0 {
			out.close("No call path is known. Use search_usage to find where %s is used.", f.Package.Name)
		}
		b.writePath(f.Verdict.Evidence, out)
		if len(f.Verdict.OtherCalls) > 0 && out.add("Other lines of the project that lead to the flaw:") {
			b.writePath(f.Verdict.OtherCalls, out)
		}
		return nil
	}
	var routes []reach.Route
	for _, ecosystem := range slices.Sorted(maps.Keys(b.Explorers)) {
		routes = append(routes, b.Explorers[ecosystem].Routes(ctx, target)...)
	}
	if len(routes) == 0 {
		return fmt.Errorf("%q is neither a finding nor a function in the dependencies that were analysed; use search_usage", target)
	}
	slices.SortStableFunc(routes, func(a, b reach.Route) int { return min(len(b.Steps), 1) - min(len(a.Steps), 1) })
	for _, route := range routes[:min(len(routes), maxRoutes)] {
		switch {
		case len(route.Steps) == 0:
			out.add("No path to %s was found.", route.Symbol)
		case route.Caveat != "":
			out.add("Shortest path to %s (%s):", route.Symbol, route.Caveat)
		default:
			out.add("Shortest path to %s:", route.Symbol)
		}
		b.writePath(route.Steps, out)
	}
	if len(routes) > maxRoutes {
		out.close("%d more definitions have that name; give it in full.", len(routes)-maxRoutes)
	}
	return nil
}

func (b *Box) writePath(steps []vuln.Evidence, out *result) {
	for i, step := range steps {
		at, callee := codebase.Path{Package: step.Package, File: step.File}, b.Code.Mask(step.Symbol)
		if step.Guess != "" {
			callee += " (a guess)"
		}
		if file, err := b.Code.Read(at.String()); err == nil && file.Line(step.Line) != "" {
			out.code(fmt.Sprintf("%s:%d: ", at, step.Line), file, step.Line, strings.TrimSpace(file.Line(step.Line)))
		} else {
			out.add("%s:%d", at, step.Line)
		}
		if !out.add("  -> %s", callee) {
			out.close("%d more steps do not fit.\n", len(steps)-i)
			return
		}
	}
}

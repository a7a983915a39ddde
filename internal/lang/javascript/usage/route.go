package usage

import (
	"cmp"
	"slices"
	"strings"

	"salve/internal/lang/javascript/framework"
	"salve/internal/lang/javascript/summary"
	"salve/internal/notes"
)

func (u *unit) findRoute(c *call) {
	for _, callee := range c.nodes {
		model, pkg := u.modelOf(c, callee)
		for _, route := range model.Routes {
			if !u.fits(c, callee, route) {
				continue
			}
			if c.route == nil {
				c.route = u.addEntry(&entry{Entry: route.Entry, model: model, from: callee, label: u.routeLabel(c, callee, route), at: c.at, call: c})
				if callee.origin == nil || model.Wraps != "" {
					c.route.from = c.at.module().frameworkNode(model, pkg)
				}
			}
			for i, argument := range append(slices.Clip(c.arguments), c.more) {
				c.route.validated = c.route.validated || i < len(c.arguments)-1 && u.validates(argument) || len(u.under(argument, []string{"schema"})) > 0
				for _, option := range append([]string{""}, route.Options...) {
					for _, held := range u.under(argument, stepsOf(option)) {
						u.eachHandler(held, map[Var]bool{}, func(f *function) { u.register(f, c.route) })
					}
				}
			}
			return
		}
	}
}

// validates reports whether a variable holds what a validator made, or middleware from a file that imports one.
func (u *unit) validates(v Var) bool {
	isValidator := func(v *value) bool {
		return v.kind == node && v.origin != nil && framework.Lists(func(m *framework.Model) []string { return m.Validators }, v.origin.name)
	}
	return slices.ContainsFunc(u.valuesOf(v), func(held *value) bool {
		return isValidator(held) || held.kind != node && slices.ContainsFunc(u.imports, func(root *imported) bool {
			return root.at.module() == held.at.module() && isValidator(root.value)
		})
	})
}

// modelOf returns the model of what a callee comes from. If that is not known, a call
// such as get("/path", handler) is taken for a route of a framework that the project has.
func (u *unit) modelOf(c *call, callee *value) (*framework.Model, string) {
	if callee.origin != nil {
		return framework.Of(callee.origin.name), callee.origin.name
	}
	if text, _ := u.literalIn(c.argument(0)); u.pkg.IsProject() && strings.HasPrefix(text, "/") && len(c.arguments) > 1 {
		last := u.valuesOf(c.arguments[len(c.arguments)-1])
		for _, pkg := range u.analysis.program.Direct {
			model := framework.Of(pkg.Name)
			if len(model.Routes) > 0 && slices.Contains(model.Routes[0].Methods, "get") && slices.ContainsFunc(last, func(v *value) bool { return v.kind == closure }) {
				return model, pkg.Name
			}
		}
	}
	return &framework.Model{}, ""
}

func (u *unit) fits(c *call, callee *value, route framework.Route) bool {
	if !slices.Contains(route.Methods, callee.step) {
		return false
	}
	event, _ := u.literalIn(c.argument(0))
	steps := callee.spelling()
	switch {
	case callee.step == "get" && len(c.arguments) < 2 && !slices.Contains(steps, "route"), slices.Contains(route.Ignored, event):
		return false
	case len(route.Events) > 0 && callee.step != "use" && !slices.Contains(route.Events, event):
		return false
	}
	return len(route.Of) == 0 || slices.ContainsFunc(steps, func(step string) bool { return slices.Contains(route.Of, step) })
}

// literalIn returns the string that a variable is plainly assigned.
func (u *unit) literalIn(v Var) (string, bool) {
	for range 4 {
		sources := u.sources[v]
		if len(sources) != 1 {
			break
		}
		if op := sources[0].op; op != nil && op.Kind == summary.Literal {
			return textIn(op.Name.Prefix)
		} else if op != nil {
			break
		}
		v = sources[0].from
	}
	return "", false
}

var httpMethods = words("get post put patch delete del head options all")

func (u *unit) routeLabel(c *call, callee *value, route framework.Route) string {
	text, found := u.literalIn(c.argument(0))
	for v := callee; v != nil && !found; v = v.parent {
		if v.call != nil && v.call.name == "route" {
			text, found = u.literalIn(v.call.argument(0))
		}
	}
	switch {
	case httpMethods[callee.step]:
		return strings.TrimSpace(strings.ToUpper(callee.step) + " " + text)
	case callee.step == "use" && route.Kind == notes.RouteHTTP:
		return "any request to " + cmp.Or(text, "the application")
	case route.Kind == notes.RouteHTTP:
		return "an HTTP request"
	}
	return strings.TrimSpace(route.Kind + " " + cmp.Or(text, "request"))
}

// under returns the variables that a path leads to in the unit's own objects.
func (u *unit) under(v Var, steps []string) (found []Var) {
	if len(steps) == 0 {
		return []Var{v}
	}
	seen := map[*value]bool{}
	for todo := u.valuesOf(v); len(todo) > 0; todo = todo[1:] {
		holder := todo[0]
		if seen[holder] {
			continue
		}
		seen[holder], todo = true, append(todo, u.valuesOf(holder.parents)...)
		for _, name := range holder.names {
			if holder.kind == list {
				todo = append(todo, u.valuesOf(holder.fields[name])...)
			} else if name == steps[0] || steps[0] == anyName && name != "prototype" {
				found = append(found, u.under(holder.fields[name], steps[1:])...)
			}
		}
	}
	return found
}

// eachHandler finds the functions in a variable or in its arrays, and those that a wrapper made them of.
func (u *unit) eachHandler(v Var, seen map[Var]bool, found func(*function)) {
	if seen[v] {
		return
	}
	seen[v] = true
	// What is wrapped comes first, as the wrapper's own function may serve many routes.
	for _, c := range u.producers(v, map[Var]bool{}) {
		for _, argument := range c.arguments {
			u.eachHandler(argument, seen, found)
		}
	}
	for _, held := range u.valuesOf(v) {
		if held.kind == closure && held.instance == nil {
			found(held.function)
		}
		for _, name := range held.names {
			if held.kind == list {
				u.eachHandler(held.fields[name], seen, found)
			}
		}
	}
}

// producers returns the calls whose results a variable holds.
func (u *unit) producers(v Var, seen map[Var]bool) (calls []*call) {
	if seen[v] {
		return nil
	}
	seen[v] = true
	for _, s := range u.sources[v] {
		switch {
		case s.call != nil && s.call.route == nil && !s.call.creates:
			calls = append(calls, s.call)
		case s.op == nil:
			calls = append(calls, u.producers(s.from, seen)...)
		case s.op.Kind == summary.Load && s.op.Name.Exact:
			for _, field := range u.under(s.from, []string{s.op.Name.Prefix}) {
				calls = append(calls, u.producers(field, seen)...)
			}
		}
	}
	return calls
}

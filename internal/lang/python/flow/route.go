package flow

import (
	"cmp"
	"slices"
	"strings"

	"salve/internal/lang/python/framework"
	"salve/internal/lang/python/summary"
	"salve/internal/reach/shortest"
)

// A route is an entry point: a place where a framework or a platform calls the project's code.
type route struct {
	kind framework.Kind
	// label names it for a reader, as in "POST /login".
	label string
	// file and line are where it is registered, and target is the function or the class that it leads to.
	file   string
	line   int32
	target shortest.Node
	// cost makes a route with a path the first to be shown.
	cost int32
}

// The costs of routes, all far below that of a guess.
const (
	registered int32 = 1 + 20*iota
	conventional
	exported
)

var httpMethods = wordSet(`get post put patch delete head options`)

// mergeModels returns the models of the frameworks that production loads, as one.
func (s *Solver) mergeModels() (all framework.Model) {
	for _, m := range framework.Models() {
		if len(m.Modules) == 0 || slices.ContainsFunc(m.Modules, s.isLoaded) {
			all.Entries, all.Types, all.Listeners = append(all.Entries, m.Entries...), append(all.Types, m.Types...), append(all.Listeners, m.Listeners...)
			all.Request, all.Forms, all.Settings = append(all.Request, m.Request...), append(all.Forms, m.Forms...), append(all.Settings, m.Settings...)
			all.Validators, all.Injectors, all.Inputs = append(all.Validators, m.Validators...), append(all.Injectors, m.Injectors...), append(all.Inputs, m.Inputs...)
		}
	}
	return all
}

func (s *Solver) isLoaded(top string) bool {
	m := s.modules[s.program.Installed(top)]
	return m != nil && s.nodes[m.node].phase == Production
}

// projectFrames returns the project's production code.
func (s *Solver) projectFrames() (frames []*frame) {
	for _, f := range s.frames {
		if f.module.owner.IsProject() && s.nodes[f.node].phase == Production && s.nodes[f.module.node].phase == Production {
			frames = append(frames, f)
		}
	}
	return frames
}

// findRoutes finds the project's entry points. Of several for one function, the first counts.
func (s *Solver) findRoutes() {
	frames := s.projectFrames()
	for _, f := range frames {
		for i := range f.def.Code {
			if in := (instruction{&f.def.Code[i], f}); in.Op == summary.Call {
				s.findRegistered(in)
			}
		}
	}
	for _, m := range s.owner(s.program.Project).modules {
		for _, c := range m.classes {
			if at := slices.IndexFunc(s.model.Entries, func(e framework.Entry) bool { return s.inheritsNamed(c, e.Bases) }); at >= 0 && s.nodes[m.node].phase == Production {
				s.addClassRoutes(s.model.Entries[at], c, route{file: m.File, line: c.def.Line, cost: conventional})
			}
		}
	}
	for _, f := range frames {
		// The longest list of parameters is the most telling.
		var best framework.Entry
		for _, e := range s.model.Entries {
			if len(e.Parameters) > len(best.Parameters) && f.startsWith(e.Parameters) {
				best = e
			}
		}
		if best.Kind != "" && !slices.ContainsFunc(f.callers, func(c caller) bool { return slices.Contains(frames, c.frame) && c.frame != c.frame.module.main }) {
			s.addRoute(f.node, route{best.Kind, best.Label + " " + f.shortName(), f.module.File, f.def.Line, f.node, conventional})
		}
	}
	s.isService = slices.ContainsFunc(s.routes, func(r route) bool { return r.kind != framework.Operator })
	// A library may have views too.
	if s.isService && len(s.roots.Commands) == 0 {
		for _, f := range frames {
			if f.def.Name != "" && f != f.module.main && f.module.isWithin(s.roots.Libraries) && f.isPublic() {
				s.addRoute(f.node, route{label: "a user's call of " + f.shortName(), file: f.module.File, line: f.def.Line, cost: exported})
			}
		}
	}
}

func (f *frame) shortName() string { return strings.ReplaceAll(f.def.Name, ".<locals>", "") }

func (f *frame) startsWith(names []string) bool {
	params := f.def.Params
	if f.takesSelf() {
		params = params[1:]
	}
	return len(params) >= len(names) && slices.EqualFunc(params[:len(names)], names, func(p summary.Param, name string) bool { return strings.TrimPrefix(p.Name, "_") == name })
}

func (s *Solver) addRoute(target shortest.Node, r route) {
	if _, known := s.routeTo[target]; !known {
		r.target = target
		s.routeTo[target], s.routes = r.kind, append(s.routes, r)
	}
}

// findRegistered adds the routes that a call makes, as a decorator or as a registrar.
func (s *Solver) findRegistered(in instruction) {
	f, registration := in.frame, in
	decorates := in.Flags&summary.Decorator != 0 && len(in.Args) == 1 && s.decorated(f, in.Args[0].Reg) != nil
	if maker := s.writer(f, in.A); decorates && maker.Op == summary.Call {
		registration = maker
	}
	spelling := s.spelling(f, registration.A)
	if isSpelled(spelling, s.model.Listeners) {
		s.listeners = append(s.listeners, in)
	}
	at := slices.IndexFunc(s.model.Entries, func(e framework.Entry) bool {
		return decorates && isSpelled(spelling, e.Decorators) || !decorates && isSpelled(spelling, e.Registrars)
	})
	if at < 0 {
		return
	}
	e, name := s.model.Entries[at], strings.TrimPrefix(summary.LastPart(spelling), "add_")
	path, hasPath := s.pathIn(registration)
	if decorates && httpMethods[name] && (hasPath && path != "" && path[0] != '/' || !strings.Contains(spelling, ".") || strings.HasPrefix(spelling, "mock.")) {
		return // such as mock.patch
	}
	if httpMethods[name] {
		e.Label = strings.ToUpper(name)
	} else {
		e.Label = cmp.Or(s.methodsIn(registration), e.Method, e.Label)
	}
	if path = strings.TrimSuffix(strings.TrimPrefix(path, "^"), "$"); hasPath && !strings.HasPrefix(path, "/") {
		path = "/" + path
	}
	r := route{kind: e.Kind, file: f.module.File, line: in.Line, cost: registered}
	if hasPath && (len(e.Bases) > 0 || len(e.Registrars) > 0 || e.Kind == framework.WebSocket) {
		r.label = path
	} else {
		r.cost = conventional
	}
	if decorates {
		s.addHandler(e, s.decorated(f, in.Args[0].Reg), r)
		return
	}
	for _, arg := range in.Args {
		s.addHandlers(e, f, arg.Reg, r, 0)
	}
}

// decorated returns the function or the class that a register holds, under any decorators, or nil.
func (s *Solver) decorated(f *frame, r summary.Reg) *value {
	in := s.writer(f, r)
	for in.Op == summary.Call && in.Flags&summary.Decorator != 0 && len(in.Args) == 1 {
		in = s.writer(f, in.Args[0].Reg)
	}
	if values := s.valuesOf(s.reg(f, in.Dst)); (in.Op == summary.MakeFunc || in.Op == summary.MakeClass) && len(values) > 0 {
		return values[0]
	}
	return nil
}

// pathIn returns the first string among a registration's arguments that is no HTTP method.
func (s *Solver) pathIn(in instruction) (path string, found bool) {
	for _, arg := range in.Args {
		text, isText := in.frame.module.code.Text(arg.Reg)
		if isText && (arg.Kind == summary.Plain || arg.Name == "path" || arg.Name == "rule") && (text != strings.ToUpper(text) || !httpMethods[strings.ToLower(text)]) {
			return text, true
		}
	}
	return "", false
}

// methodsIn returns the HTTP methods that a registration lists, as in "GET, POST".
func (s *Solver) methodsIn(in instruction) string {
	var methods []string
	for _, arg := range in.Args {
		for _, item := range s.literalsIn(in.frame, arg.Reg) {
			if method := strings.Trim(item, `"`); method == strings.ToUpper(method) && httpMethods[strings.ToLower(method)] {
				methods = append(methods, method)
			}
		}
	}
	return strings.Join(methods, ", ")
}

// literalsIn returns the literal that a register is, or those of a list that is written out in its place.
func (s *Solver) literalsIn(f *frame, r summary.Reg) (literals []string) {
	if i, ok := r.Literal(); ok {
		return summary.Items(f.module.code.Literals[i])
	}
	if list := s.writer(f, r); list.Op == summary.Collect {
		for _, item := range list.Args {
			if i, ok := item.Reg.Literal(); ok {
				literals = append(literals, f.module.code.Literals[i])
			}
		}
	}
	return literals
}

// addHandlers adds routes to the project's functions and classes that a register is, wraps or lists.
func (s *Solver) addHandlers(e framework.Entry, f *frame, reg summary.Reg, r route, depth int) {
	if depth > maxCallDepth {
		return
	}
	switch in := s.writer(f, reg); in.Op {
	case summary.Collect, summary.Call:
		if path, found := s.pathIn(in); found && in.Name == summary.Tuple {
			r.label, r.line, r.cost = path, in.Line, registered
		}
		for _, arg := range in.Args {
			s.addHandlers(e, f, arg.Reg, r, depth+1)
		}
		if method := s.writer(f, in.A); method.Name == "as_view" {
			s.addHandlers(e, f, method.A, r, depth+1)
		}
		return
	}
	handlers := s.definedBy(s.denoteAll(f, reg, 0))
	if len(handlers) == 0 {
		handlers = s.valuesOf(s.reg(f, reg))
	}
	for _, v := range handlers {
		s.addHandler(e, v, r)
	}
}

// definedBy returns the functions and classes that symbols define, without their decorators.
func (s *Solver) definedBy(symbols []Symbol) (values []*value) {
	for _, sym := range symbols {
		if c := sym.class(); c != nil {
			values = append(values, c.value)
		} else if sym.kind == functionSymbol {
			for _, f := range sym.module.framesNamed(sym.name) {
				values = append(values, f.form(functionValue))
			}
		}
	}
	return values
}

func (s *Solver) addHandler(e framework.Entry, v *value, r route) {
	switch {
	case v.frame != nil && v.frame.module.owner.IsProject():
		r.label = e.Label + " " + cmp.Or(r.label, v.frame.shortName())
		s.addRoute(v.frame.node, r)
	case v.kind == classValue && v.class.frame.module.owner.IsProject():
		s.addClassRoutes(e, v.class, r)
	}
}

// addClassRoutes adds routes to a class, and to the methods that it has from the project.
func (s *Solver) addClassRoutes(e framework.Entry, c *class, r route) {
	subject := cmp.Or(r.label, c.def.Name)
	r.kind, r.label = e.Kind, cmp.Or(e.Label, "route")+" "+subject
	s.addRoute(c.node, r)
	for _, ancestor := range c.lineage {
		for _, b := range ancestor.def.Members {
			if !ancestor.frame.module.owner.IsProject() || len(e.Methods) > 0 && !slices.Contains(e.Methods, b.Name) {
				continue
			}
			own := r
			if method := strings.ToLower(strings.TrimPrefix(b.Name, "do_")); httpMethods[method] {
				own.label = strings.ToUpper(method) + " " + subject
			}
			for _, f := range ancestor.frame.module.framesNamed(ancestor.def.Name + "." + b.Name) {
				s.addRoute(f.node, own)
			}
		}
	}
}

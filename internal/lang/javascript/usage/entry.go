package usage

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"salve/internal/deploy"
	"salve/internal/lang/javascript/framework"
	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/notes"
	"salve/internal/vuln"
)

// publicAPI is the kind of a library's entry points.
const publicAPI = "export"

// An entry is a place at which an attacker can make code run.
type entry struct {
	framework.Entry
	model *framework.Model
	// from is the node that its handlers' parameters come from.
	from  *value
	label string
	at    site
	// validated is set if a schema is checked first, which may let no object through.
	validated bool
	// call registers it, if anything does.
	call *call
}

// inDevelopment reports whether an entry point seems to exist only in that mode: it is registered
// there, or its router is mounted only there or nowhere.
func (e *entry) inDevelopment() bool {
	if e.call == nil || e.call.inDevelopment {
		return e.call != nil
	}
	u := e.at.module().unit
	u.index()
	for v := e.call.nodes[0]; v != nil; v = v.parent {
		mounts := slices.DeleteFunc(slices.Clone(v.handed), func(h handing) bool { return h.route == nil })
		unmounted := v.call != nil && v.parent.step == "Router" && len(v.handed)+len(v.lost)+len(v.results) == 0 && v.children["routes"] == nil && !u.importsUnseen &&
			len(u.named["readdirSync"]) == 0 && slices.ContainsFunc(u.entries, func(other *entry) bool { return other.at.module() != e.at.module() })
		if unmounted || len(mounts) > 0 && !slices.ContainsFunc(mounts, func(h handing) bool { return !h.inDevelopment }) {
			return true
		}
	}
	return false
}

func (e *entry) evidence() vuln.Evidence {
	step := e.at.evidence(e.label)
	step.EntryPoint = true
	return step
}

// role returns that of a handler's parameter.
func (e *entry) role(f *function, index int) framework.Role {
	// Express tells a handler of errors by its four parameters.
	if len(e.Params) == 1 && len(f.params) == 4 && e.model.NestedQuery && f.Name != "use" {
		index--
	}
	if index < 0 || index >= len(e.Params) {
		return ""
	}
	return e.Params[index]
}

// findEntries adds those that the values found so far show. It may be called again.
func (u *unit) findEntries() {
	for _, c := range slices.Clone(u.calls) {
		u.findRoute(c)
	}
	if u.pkg.IsProject() && !u.isBuild {
		u.findDecorated()
		u.findExported()
		u.analysis.isService = slices.ContainsFunc(u.entries, func(e *entry) bool { return e.Kind != publicAPI })
	}
}

// addEntry returns an entry point, which is new unless one has its place and label.
func (u *unit) addEntry(e *entry) *entry {
	key := entryKey{e.at, e.label}
	if u.entryAt[key] == nil {
		u.entries, u.entryAt = append(u.entries, e), put(u.entryAt, key, e)
	}
	return u.entryAt[key]
}

type entryKey struct {
	at    site
	label string
}

func (u *unit) register(f *function, e *entry) {
	if !slices.Contains(f.entries, e) {
		f.entries = append(f.entries, e)
		u.give(f, e.from)
	}
}

// frameworkNode returns a node for what a framework hands to the handlers in a module.
func (m *module) frameworkNode(model *framework.Model, pkg string) *value {
	v := m.unit.newValue(node, m.function(0).start())
	v.origin = m.originNamed(cmp.Or(model.Wraps, pkg))
	return v
}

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

// findExported finds the exports that a framework or a platform calls, by their files' places.
func (u *unit) findExported() {
	for _, m := range u.order {
		for _, model := range framework.Models() {
			for _, convention := range model.Files {
				for _, pkg := range m.declared(model) {
					if local, fits := m.fitsIn(pkg.dir, convention.Patterns); fits && (pkg.name != "" || m.isUnimported()) {
						u.addExported(m, convention, model, pkg.name, local)
					}
				}
			}
		}
		for _, command := range u.analysis.commands {
			if name, named := strings.CutPrefix(path.Join(command.Dir, command.Args[0]), program.ModuleName("", m.Path)+"."); named && command.Stage == deploy.Run && summary.IsWord(name) {
				handler := framework.Entry{Kind: notes.RouteHTTP, Params: []framework.Role{framework.Request}}
				u.addExported(m, framework.File{Entry: handler, Exports: []string{name}}, &framework.Model{}, "", m.Path)
			}
		}
	}
	if slices.ContainsFunc(u.entries, func(e *entry) bool { return e.Kind != publicAPI }) {
		return
	}
	for _, file := range u.analysis.program.Entries() {
		if m := u.modules[file]; m != nil && u.analysis.program.IsPublished(file) {
			api := framework.Entry{Kind: publicAPI, Params: slices.Repeat([]framework.Role{framework.Data}, summary.MaxPosition)}
			u.addExported(m, framework.File{Entry: api, Exports: []string{"", "*", "prototype.*", "*.prototype.*"}}, &framework.Model{}, "", m.Path)
		}
	}
}

func (m *module) isUnimported() bool {
	importers, _ := m.unit.analysis.solver.Importers(m.File)
	return len(importers) == 0
}

// A declaration is a package that the package.json in a folder asks for.
type declaration struct{ name, dir string }

// declared returns those of a model's packages that the manifests above a module ask for. A model with none is declared by each.
func (m *module) declared(model *framework.Model) (found []declaration) {
	names := model.Packages
	if len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		for _, dir := range m.unit.analysis.program.Declaring(m.Path, name) {
			found = append(found, declaration{name, dir})
		}
	}
	return found
}

// fitsIn returns a module's path within a folder, and whether it fits a pattern.
func (m *module) fitsIn(dir string, patterns []string) (string, bool) {
	return fitsIn(m.Path, dir, patterns)
}

func fitsIn(file, dir string, patterns []string) (string, bool) {
	local, below := strings.CutPrefix(file, dir+"/")
	return local, (below || dir == ".") && slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, local) })
}

func (u *unit) addExported(m *module, convention framework.File, model *framework.Model, pkg, local string) {
	add := func(at site, name string) *entry {
		label := strings.TrimSuffix(name+" in "+local, "default in "+local)
		return u.addEntry(&entry{Entry: convention.Entry, model: model, from: m.frameworkNode(model, pkg), label: cmp.Or(label, "a request to "+local), at: at})
	}
	names := convention.Exports
	switch top := m.function(0); {
	case convention.Directive != "":
		for _, f := range m.functions[1:] {
			if f != nil && f.Directive == convention.Directive {
				u.register(f, add(f.start(), "the action "+path.Ext("." + f.name())[1:]))
			}
		}
		if top.Directive == convention.Directive {
			names = []string{anyName}
		}
	case len(names) == 0:
		u.register(top, add(top.start(), "default"))
	}
	for _, name := range names {
		exported := u.under(m.exports, stepsOf(name))
		if name == "default" && !m.ESM {
			exported = append(exported, m.exports)
		}
		for _, v := range exported {
			// A handler that a package made is an entry point too.
			if values := u.valuesOf(v); len(values) > 0 && values[0].kind == node && values[0].call != nil && convention.Kind != publicAPI {
				values[0].call.mounted = add(values[0].at, name)
			}
			u.eachHandler(v, map[Var]bool{}, func(f *function) {
				shown := name
				if name == "" || strings.Contains(name, anyName) {
					shown = cmp.Or(f.Name, "default")
				}
				if f.module == m {
					u.register(f, add(f.start(), shown))
				} else {
					u.register(f, add(m.function(0).start(), shown))
				}
			})
		}
	}
}

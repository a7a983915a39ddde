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
)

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

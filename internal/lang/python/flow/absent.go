package flow

import (
	"path"
	"slices"
	"strings"

	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// An AbsentImport is an import in the project's production code that finds no module.
type AbsentImport struct {
	vuln.Evidence
	// Path is where the module would lie, without an ending.
	Path string
	// Own is set if it would be in one of the project's packages, and not a dependency.
	Own bool
	// Optional is set if the code may do without it.
	Optional bool
	// Stale is set if it looks left over: the program starts without it, and it either
	// keeps its file from loading or only takes a name from a package that is there.
	Stale bool
	// Folder is set if no statement imports it: it is a folder that a file which loads or lists code names.
	Folder bool
	frame  *frame
}

// AbsentImports returns the project's imports that find no module.
func (s *Solver) AbsentImports() []AbsentImport {
	absent := slices.Clone(s.lacking)
	for i, a := range absent {
		absent[i].Stale = a.Stale && !a.frame.runsAtStart(map[*module]bool{})
	}
	for _, m := range s.owner(s.program.Project).modules {
		if m.traits&(importsComputed|listsFolders|listsModules) == 0 || s.pathTo(m.node).Phase != Production {
			continue
		}
		for _, said := range m.mentions {
			if folder := reach.PluginFolder(said.Text); folder != "" {
				place := s.nodes[said.node].place(said.Line)
				place.Symbol = folder
				absent = append(absent, AbsentImport{Evidence: place, Path: folder, Folder: true})
			}
		}
	}
	return absent
}

// runsAtStart reports whether a script, a package or a module that a string names loads f's code as it is itself loaded.
func (f *frame) runsAtStart(seen map[*module]bool) bool {
	m := f.module
	if f != m.body && f != m.main || seen[m] {
		return false
	}
	seen[m] = true
	return m.Parent.File == "" || m.IsPackage() || m.code.Main != 0 || isSpecial(summary.LastPart(m.Name)) || m.named != 0 ||
		slices.ContainsFunc(m.importers, func(importer *frame) bool { return importer.runsAtStart(seen) })
}

func (s *Solver) noteImporter(f *frame, found ...*program.Module) {
	for _, pm := range found {
		m := s.module(pm)
		m.importers = append(m.importers, f)
	}
}

// checkPresent records an import statement of the project's that names code which is not there.
func (s *Solver) checkPresent(f *frame, in *summary.Instr) {
	record := func(symbol, where string, own bool) {
		place := s.nodes[f.node].place(in.Line)
		place.Symbol = symbol
		s.lacking = append(s.lacking, AbsentImport{Evidence: place, Path: where, Own: own, Optional: in.Flags&summary.Optional != 0, Stale: symbol != in.Name || f == f.module.body, frame: f})
	}
	top, _, _ := strings.Cut(in.Name, ".")
	if isStandard(top) || s.program.Installed(top) != nil {
		return
	}
	found, _ := s.find(f.module, in.Name)
	if s.noteImporter(f, found...); len(found) == 0 {
		// What is absent is the first part that no package has.
		for prefix := in.Name; strings.Trim(prefix, ".") != ""; {
			cut := strings.LastIndexByte(prefix, '.')
			name := prefix[cut+1:]
			if prefix = prefix[:max(cut, 0)]; strings.Trim(prefix, ".") == "" && cut >= 0 {
				prefix += "."
			}
			if parents, _ := s.find(f.module, prefix); len(parents) > 0 {
				if parents[0].IsPackage() && !slices.ContainsFunc(parents, s.mayBind(name)) {
					record(in.Name, path.Join(parents[0].Folder(), name), true)
				}
				return
			}
		}
		record(in.Name, strings.ReplaceAll(strings.TrimLeft(in.Name, "."), ".", "/"), top == "")
		return
	}
	for _, read := range f.def.Code {
		if read.Op != summary.Attr || read.Flags&summary.FromImport == 0 || read.A != in.Dst || !found[0].IsPackage() {
			continue
		}
		if child := found[0].Child(read.Name); child != nil {
			s.noteImporter(f, child)
		} else if !slices.ContainsFunc(found, s.mayBind(read.Name)) {
			record(strings.TrimSuffix(in.Name, ".")+"."+read.Name, path.Join(found[0].Folder(), read.Name), true)
		}
	}
}

// mayBind returns a test of whether a module may have an attribute of that name.
func (s *Solver) mayBind(name string) func(*program.Module) bool {
	return func(pm *program.Module) bool {
		m := s.module(pm)
		_, bound := m.bindings[name]
		_, lazy := m.bindings["__getattr__"]
		return bound || lazy || pm.Child(name) != nil || isSpecial(name) || m.exports(name, nil) || m.code == noCode || slices.Contains(m.stars, nil) ||
			slices.ContainsFunc(m.code.Funcs, func(f summary.Func) bool {
				return slices.ContainsFunc(f.Code, func(in summary.Instr) bool {
					return in.Op == summary.ThisModule || in.Op == summary.Attr && in.Name == "modules"
				})
			})
	}
}

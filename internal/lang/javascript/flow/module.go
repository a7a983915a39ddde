package flow

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
)

// module returns a file's module, without running it.
func (s *Solver) module(file program.File, at site) *module {
	if m := s.modules[file]; m != nil {
		return m
	}
	if isSealed(file.Package) || !s.admits(file, at) {
		s.modules[file] = s.withExports(s.newModule(file, summary.Unread()))
		return s.modules[file]
	}
	var importer *module
	if at.function != nil {
		importer = at.function.module
	}
	read, err := s.reader.summary(file, s.detailOf(file.Package, importer))()
	m := s.withExports(s.newModule(file, read))
	if s.modules[file] = m; err != nil {
		s.unread(file.Package, err.Error(), at)
	}
	return m
}

// withExports gives a module its module, exports and require.
func (s *Solver) withExports(m *module) *module {
	top := m.function(0).start()
	self, exports := &object{born: top}, &object{born: top}
	s.add(s.target(self, "exports"), exports)
	m.exports = s.read(self, summary.Pattern{Prefix: "exports", Exact: true}, top) // it may be a getter
	s.add(m.variable(summary.ModuleReg), self)
	s.add(m.variable(summary.ExportsReg), exports)
	require := &object{kind: requireKind, born: top}
	s.add(m.variable(summary.RequireReg), require)
	return m
}

func (s *Solver) newModule(file program.File, read *summary.Module) *module {
	return &module{File: file, Module: read, solver: s, variables: make([]Var, read.Registers), functions: make([]*function, len(read.Functions))}
}

// runModule runs a file's top-level code. All of the project's functions count as called.
func (s *Solver) runModule(file program.File, at site) *module {
	return s.runCode(s.module(file, at), at)
}

func (s *Solver) runCode(m *module, at site) *module {
	file := m.File
	first := m.function(0).phase == Unreached
	if at.function != nil {
		m.noteLoad(at)
	}
	if s.enter(m.function(0), at, nil); !first {
		return m
	}
	s.loaded[file.Package] = append(s.loaded[file.Package], m)
	if file.Package.IsProject() {
		s.eachImport(file, m.Module, func(pkg *program.Package, _ int32) { mark(s.demand.imported, pkg, s.Program.Needs) })
		s.edges = append(s.edges, edge{to: m.function(0), phase: s.phase})
		for i := 1; i < len(m.Functions); i++ {
			f := m.function(int32(i))
			s.edges = append(s.edges, edge{to: f, phase: s.phase})
			s.escape(f.closure, f.closure.born.because("it is the project's own"))
		}
	}
	if m.JSX {
		s.later(func() { s.loadJSXRuntimes(m) })
	}
	for _, op := range m.Functions[0].Ops {
		if (op.Kind == summary.Require || op.Kind == summary.Import) && op.Name.Exact && program.IsRelative(op.Name.Prefix) {
			for _, next := range s.Program.Resolve(file, op.Name.Prefix, op.Kind == summary.Import).Files {
				s.readAhead(next, m)
			}
		}
	}
	return m
}

// load follows an import, and puts what it gives in result.
func (s *Solver) load(from *module, name summary.Pattern, esm bool, result Var, at site) {
	if !name.Exact {
		s.add(result, s.unknown)
		s.refer(from, name, at)
		return
	}
	found := s.resolve(from, name.Prefix, esm, at)
	if found.External || len(found.Files) == 0 {
		s.add(result, s.unknown)
	}
	nodeOnly := s.Program.ForNodeOnly(from.File, name.Prefix, found)
	for _, file := range found.Files {
		m := s.runModule(file, at)
		if last := len(from.loads) - 1; last >= 0 && slices.Contains(nodeOnly, file) {
			from.loads, from.loadsOnServer = from.loads[:last], append(from.loadsOnServer, m)
		}
		if m.imported = true; len(m.importers) == 0 || m.importers[len(m.importers)-1] != from.File {
			m.importers = append(m.importers, from.File)
		}
		if esm {
			s.Flow(s.namespace(m), result)
		} else {
			s.Flow(m.exports, result)
		}
		if file.Package != from.Package {
			s.add(result, s.handleOn(m, from, found.Entry, at))
			s.bounds.imports[from] = append(s.bounds.imports[from], file.Package)
			if !slices.Contains(s.importers[file.Package], from.Package) {
				s.importers[file.Package] = append(s.importers[file.Package], from.Package)
			}
		}
	}
}

// importTypes puts the namespace of a module in result, if something else loads it. Its classes
// then settle the calls on what is declared to be of them. Whatever else that may be still counts.
func (s *Solver) importTypes(from *module, specifier string, result Var) {
	name, _ := program.SplitName(specifier)
	if meant := s.Program.Meant(from.File, name); len(meant) > 0 && len(s.loaded[meant[0]]) == 0 {
		return
	}
	for _, file := range s.Program.Resolve(from.File, specifier, true).Files {
		if m := s.modules[file]; m != nil && !m.Outlined {
			s.Flow(s.namespace(m), result)
		}
	}
}

// resolve also notes what the import shows to be missing.
func (s *Solver) resolve(from *module, specifier string, esm bool, at site) program.Resolution {
	found := s.Program.Resolve(from.File, specifier, esm)
	for _, pkg := range found.Packages {
		if pkg.Missing != nil {
			s.unread(pkg, fmt.Sprintf("the source of %s is missing (%v)", pkg.Label(), pkg.Missing), at)
			if from.Package.Manifest.OptionalDependencies[pkg.Name] == nil {
				s.servePeers(pkg)
			}
		} else if len(found.Files) == 0 && !found.External && pkg.Manifest.Main+string(pkg.Manifest.Exports)+found.Entry != "" && !strings.HasPrefix(pkg.Name, "@types/") &&
			from.Package.IsProject() {
			// An install script or a compiler may be what makes the file.
			s.unread(pkg, fmt.Sprintf("%s is not among the files of %s", specifier, pkg.Label()), at)
		}
	}
	if from.Package.IsProject() && len(found.Files)+len(found.Packages) == 0 && !found.External {
		// It may be an alias for any file of the project.
		s.bounds.projectOpen = true
		if found.Undeclared && s.gaps.undeclared == nil && !from.Unparsed && from.Opaque == "" {
			s.gaps.undeclared = &Gap{Why: specifier, at: at}
		}
	}
	if name, _ := program.SplitName(strings.TrimPrefix(specifier, "node:")); from.Package.IsProject() && spawners[name] {
		s.bounds.spawns = true
	}
	return found
}

// handleOn returns the handle for one module's import of another, or nil if no
// finding is in that package.
func (s *Solver) handleOn(m, importer *module, entry string, at site) *object {
	if !s.roots.Watched[m.Package.Label()] {
		return nil
	}
	key := handleKey{m, entry}
	if importer.handles[key] == nil {
		if importer.handles == nil {
			importer.handles = map[handleKey]*object{}
		}
		importer.handles[key] = s.newHandle(m, importer.Package, entry, at)
	}
	return importer.handles[key]
}

// namespace returns what an ES module's import gives. Of a CommonJS module, the
// default is its exports to Node, and their default to a bundler.
func (s *Solver) namespace(m *module) Var {
	if m.ESM {
		return m.exports
	}
	if m.namespace == nothing {
		o := &object{born: m.function(0).start()}
		m.namespace = s.holding(o)
		s.Flow(m.exports, s.made(&o.sources))
		s.Flow(m.exports, s.target(o, "default"))
	}
	return m.namespace
}

// startProgram runs a file as a command does.
func (s *Solver) startProgram(file program.File, at site) {
	if m := s.runModule(file, at); !file.Package.IsProject() {
		// What a dependency starts is a part of that dependency's work.
		if m.noteReferral(at, at.guess != byStart || at.function.module.startsWorkers()); at.function.module.Package.IsProject() {
			s.started = append(s.started, file)
		}
	}
}

// loadWhole runs a file for code that may use any of its exports.
func (s *Solver) loadWhole(file program.File, importer *module, entry string, at site) {
	m := s.runModule(file, at)
	if m.noteReferral(at, false); at.guess == "" {
		at.guess = "what the import gives is not followed"
	}
	s.escapeAll(m.exports, at)
	if h := s.handleOn(m, importer, entry, at); h != nil && file.Package != importer.Package {
		s.escape(h, at)
	}
}

// referTo loads a module that is handed to something else by name.
func (s *Solver) referTo(from *module, specifier string, at site) {
	key := referral{from.Package, path.Dir(from.Path), specifier}
	if s.bounds.referred[key] {
		return
	}
	s.bounds.referred[key] = true
	for _, esm := range []bool{false, true} {
		found := s.resolve(from, specifier, esm, at)
		for _, file := range found.Files {
			if s.loadWhole(file, from, found.Entry, at); file.Package != from.Package && path.Base(file.Path) == "package.json" {
				s.served(file.Package, "the code asks where "+file.Package.Name+" is, and may run or serve its files", at)
			}
		}
	}
}

// jsxRuntimes are the libraries that compiled elements may call.
var jsxRuntimes = []string{"react", "preact", "@emotion/react", "hono/jsx", "inferno"}

func (s *Solver) loadJSXRuntimes(m *module) {
	at := m.function(0).start().because("JSX is compiled to calls of it")
	for _, runtime := range jsxRuntimes {
		if name, _ := program.SplitName(runtime); len(s.Program.Named(name)) > 0 {
			for _, specifier := range []string{runtime, runtime + "/jsx-runtime"} {
				found := s.Program.Resolve(m.File, specifier, true)
				for _, file := range found.Files {
					s.loadWhole(file, m, found.Entry, at)
				}
			}
			s.resolve(m, runtime, true, at)
		}
	}
}

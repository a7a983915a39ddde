package flow

import (
	"maps"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/javascript/checkout"
	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/source"
)

// Roots are where paths start.
type Roots struct {
	// Dir is the subproject's folder.
	Dir   string
	Code  []checkout.Code
	Texts []checkout.Text
	// Watched holds the packages whose use from outside is wanted, by label.
	Watched   map[string]bool
	Summaries summary.Cache
}

func (s *Solver) projectFile(name string) program.File {
	return program.File{Package: s.Program.Project, Path: name}
}

// textSite returns a place in a file that is not code.
func (s *Solver) textSite(file string, line int) site {
	key := s.projectFile(file + "\x00")
	if s.modules[key] == nil {
		s.modules[key] = s.newModule(s.projectFile(file), summary.OfData(nil))
		s.edges = append(s.edges, edge{to: s.modules[key].function(0), phase: Production})
	}
	return site{function: s.modules[key].function(0), line: int32(line)}
}

// declaration returns the line that declares a package.
func (s *Solver) declaration(pkg *program.Package) site { return s.textSite(pkg.File, pkg.Line) }

// manifestOf returns a module from which a direct dependency's name means it.
func (s *Solver) manifestOf(pkg *program.Package) *module {
	for _, parent := range pkg.RequiredBy {
		if file, ok := strings.CutPrefix(parent, "./"); ok {
			return s.textSite(file, 1).function.module
		}
	}
	return s.declaration(pkg).function.module
}

func (s *Solver) start() {
	s.findDemand()
	s.Program.Prefetch(false, slices.DeleteFunc(slices.Clone(s.Program.Direct), func(pkg *program.Package) bool { return pkg.Dev })...)
	for _, code := range s.roots.Code {
		if code.Inline == "" {
			s.reader.readAhead(s.projectFile(code.Path), everyFunction)
		}
		if code.Presumed {
			s.presumed = append(s.presumed, code.Path)
		}
	}
	for _, code := range s.roots.Code {
		s.startCode(code)
	}
	for _, text := range s.roots.Texts {
		for _, token := range text.Tokens {
			s.noteToken(text, token.Value, s.textSite(text.Path, token.Line))
		}
	}
	s.startGenerators()
}

func (s *Solver) startCode(code checkout.Code) {
	file := s.projectFile(code.Path)
	var read *summary.Module
	switch {
	case code.Opaque:
		read = summary.OfImports([]byte(code.Inline))
	case code.Inline != "":
		read = summary.Of("inline.js", []byte(code.Inline))
	default:
		read, _ = s.reader.summary(file, everyFunction)() // a fault counts only in code that runs
	}
	switch {
	case code.Role >= checkout.Build || code.Role == checkout.Auxiliary && s.importsDevelopment(file, read):
		s.noteTooling(file, read, code.Role)
	case code.Inline == "":
		s.runModule(file, site{})
	case !code.Opaque || slices.ContainsFunc(code.Imports, func(name string) bool { return len(s.Program.Named(name)) > 0 }):
		s.runCode(s.withExports(s.newModule(file, read)), site{})
	}
}

// runNamed runs the project's files that a path or a pattern names, if only their
// names kept them out of production. It starts in the naming file's folder, or the subproject's.
func (s *Solver) runNamed(text string, at site) {
	if len(s.presumed) == 0 || !strings.ContainsAny(text, "./") || len(text) > maxName {
		return
	}
	for _, dir := range []string{path.Dir(at.function.module.Path), s.roots.Dir} {
		name := path.Join(dir, text)
		for _, file := range s.presumed {
			if file == name || strings.TrimSuffix(file, path.Ext(file)) == name || strings.Contains(name, "*") && !isTestName(file) && source.Match(name, file) {
				s.runModule(s.projectFile(file), at.because(byName))
			}
		}
	}
}

func isTestName(file string) bool {
	return strings.Contains(file, ".test.") || strings.Contains(file, ".spec.") || strings.Contains(file, ".stories.")
}

// eachImport calls f with each package that a file names in an import.
func (s *Solver) eachImport(file program.File, read *summary.Module, f func(pkg *program.Package, line int32)) {
	for _, function := range read.Functions {
		for _, op := range function.Ops {
			if op.Kind == summary.Require || op.Kind == summary.Import || op.Kind == summary.Refer {
				name, _ := program.SplitName(op.Name.Prefix)
				for _, pkg := range s.Program.Meant(file, name) {
					f(pkg, op.Line)
				}
			}
		}
	}
}

// importsDevelopment reports whether a file's top-level code needs a development package.
func (s *Solver) importsDevelopment(file program.File, read *summary.Module) (found bool) {
	ops := slices.DeleteFunc(slices.Clone(read.Functions[0].Ops), func(op summary.Op) bool { return op.Guarded || op.Kind == summary.Refer })
	s.eachImport(file, &summary.Module{Functions: []summary.Function{{Ops: ops}}}, func(pkg *program.Package, _ int32) {
		found = found || pkg.Dev && slices.Contains(s.Program.Direct, pkg)
	})
	return found
}

// noteTooling records what a test or a tool's settings use. Their calls are not followed.
func (s *Solver) noteTooling(file program.File, read *summary.Module, role checkout.Role) {
	s.eachImport(file, read, func(pkg *program.Package, line int32) { s.usedByTooling(pkg, s.textSite(file.Path, int(line))) })
	if role != checkout.Test {
		s.noteBuildSettings(file, read)
	}
}

func (s *Solver) usedByTooling(pkg *program.Package, at site) {
	if _, known := s.tooling[pkg]; !known {
		s.tooling[pkg] = at
		for _, needed := range s.Program.Needs(pkg) {
			s.usedByTooling(needed, at)
		}
	}
}

func (s *Solver) direct(name string) []*program.Package {
	return slices.DeleteFunc(slices.Clone(s.Program.Named(name)), func(pkg *program.Package) bool { return !slices.Contains(s.Program.Direct, pkg) })
}

func (s *Solver) noteToken(text checkout.Text, token string, at site) {
	name, _ := program.SplitName(token)
	switch {
	case text.Kind == checkout.Served:
		for _, pkg := range s.direct(name) {
			s.served(pkg, "the files of "+name+" may be served from node_modules", at)
		}
	case text.Kind == checkout.Commands:
		if s.noteAsset(token, at); text.Bundles { // a build often copies files
			s.runNamed(token, at)
			s.noteBuildName(token, at, true, true)
		}
		if text.Role == checkout.Production && !text.Handles {
			s.runCommand(token, text.Service, at)
		}
		if text.Service && !text.Handles && path.Base(token) == text.Tool && len(s.providers(token, true)) == 0 {
			s.runDevelopmentTool(text.Tool, at)
		}
		for _, pkg := range append(s.providers(token, true), s.direct(name)...) {
			if text.Role != checkout.Production || pkg.Dev {
				s.usedByTooling(pkg, at)
			}
		}
	case text.Role == checkout.Test:
		for _, pkg := range s.direct(name) {
			s.usedByTooling(pkg, at)
		}
	case text.Role == checkout.Build:
		aliases := slices.ContainsFunc(text.Tokens, func(token checkout.Token) bool { return token.Value == "alias" })
		s.noteBuildName(token, at, aliases, aliases)
	case text.Kind == checkout.Settings:
		s.mention(token, at)
		s.noteString(token, at)
	default:
		if text.Kind == checkout.Template {
			s.mention(token, at)
		}
		s.noteScriptPath(token, at)
		if summary.IsCode(token) {
			s.runNamed(token, at)
		}
	}
}

// providers returns the direct dependencies that install a command. A development
// package is not read for this, and is known by its name alone.
func (s *Solver) providers(command string, development bool) []*program.Package {
	command = command[strings.LastIndex(command, ".bin/")+1:]
	command = strings.TrimPrefix(command, "bin/")
	return slices.DeleteFunc(slices.Clone(s.Program.Direct), func(pkg *program.Package) bool {
		if pkg.Dev {
			return !development || strings.HasPrefix(pkg.Name, "@types/") || !slices.Contains([]string{command, command + "-cli", "@babel/" + strings.TrimPrefix(command, "babel-")}, pkg.Name)
		}
		if !s.Program.Open(pkg) {
			return !strings.Contains(pkg.Name, command) || len(command) < 2
		}
		return pkg.Commands[command] == ""
	})
}

// runCommand follows a word of a command line: a package's command, a module to
// preload, or a file of the project. development is set if its packages count.
func (s *Solver) runCommand(word string, development bool, at site) {
	from := at.function.module
	for _, pkg := range s.providers(word, development) {
		s.runProvided(pkg, word, at)
	}
	name, entry := program.SplitName(word)
	for _, pkg := range s.direct(name) {
		if (!pkg.Dev || development && entry != "") && (entry != "" || len(s.providers(word, false)) == 0) {
			s.referIfThere(from, word, at.because("a command names it"))
		}
	}
	if development || strings.Contains(word, "node_modules/") {
		s.runScript(word, at)
	}
}

// runProvided runs the command of a package that a word names, or else all of its commands.
func (s *Solver) runProvided(pkg *program.Package, word string, at site) {
	if generates(pkg) {
		return // it runs anyway
	}
	if s.Program.Prefetch(true, pkg); !s.Program.Open(pkg) {
		s.unread(pkg, pkg.Label()+" is started, and its code was not followed", at)
		return
	}
	commands := pkg.Commands
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		if name == path.Base(word) || commands[path.Base(word)] == "" {
			for _, file := range s.Program.Resolve(program.File{Package: pkg, Path: "package.json"}, "./"+commands[name], false).Files {
				s.startProgram(file, at)
			}
		}
	}
}

// runDevelopmentTool looks among the development packages for a command that production
// runs, and that no package's name explains.
func (s *Solver) runDevelopmentTool(command string, at site) {
	candidates := slices.DeleteFunc(slices.Clone(s.Program.Direct), func(pkg *program.Package) bool { return !pkg.Dev || strings.HasPrefix(pkg.Name, "@types/") })
	s.Program.Prefetch(false, candidates...)
	for _, pkg := range candidates {
		if s.Program.Open(pkg) && pkg.Commands[command] != "" {
			s.runProvided(pkg, command, at)
		}
	}
}

// runScript runs the file that a word of a command line names, if any.
func (s *Solver) runScript(word string, at site) {
	if summary.IsCode(word) || strings.Contains(word, "/") {
		for _, file := range s.Program.Resolve(at.function.module.File, "./"+word, false).Files {
			if summary.IsScript(file.Path) {
				s.startProgram(file, at)
			}
		}
	}
}

// openProject lets unseen code use the exports of the project's entry points: the
// files that a manifest offers, and those that nothing imports.
func (s *Solver) openProject() {
	if s.entries == nil {
		s.entries = append([]program.File{}, s.Program.Entries()...)
	}
	type exported struct{ *module }
	for _, m := range s.loaded[s.Program.Project] {
		if !s.bounds.widened[exported{m}] && (s.bounds.projectOpen || !m.imported || slices.Contains(s.entries, m.File)) {
			s.bounds.widened[exported{m}] = true
			s.escapeAll(m.exports, m.function(0).start().because("the project exports it"))
		}
	}
}

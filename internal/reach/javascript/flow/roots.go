package flow

import (
	"maps"
	"path"
	"slices"
	"strings"

	"salve/internal/reach/javascript/checkout"
	"salve/internal/reach/javascript/program"
	"salve/internal/reach/javascript/summary"
)

// Roots are where paths start.
type Roots struct {
	// Dir is the subproject's folder.
	Dir   string
	Code  []checkout.Code
	Texts []checkout.Text
	// Watched holds the packages whose use from outside is wanted, by label.
	Watched map[string]bool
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
	s.Program.Prefetch(false, slices.DeleteFunc(slices.Clone(s.Program.Direct), func(pkg *program.Package) bool { return pkg.Dev })...)
	for _, code := range s.roots.Code {
		s.reader.readAhead(s.projectFile(code.Path))
	}
	for _, code := range s.roots.Code {
		file := s.projectFile(code.Path)
		read, _ := s.reader.summary(file)() // a fault counts only in code that runs
		if code.Role == checkout.Production || code.Role == checkout.Auxiliary && !s.importsDevelopment(file, read) {
			s.runModule(file, site{})
		} else {
			s.noteTooling(file, read, code.Role)
		}
	}
	for _, text := range s.roots.Texts {
		for _, token := range text.Tokens {
			s.noteToken(text, token.Value, s.textSite(text.Path, token.Line))
		}
	}
	s.noteGenerators()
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

func (s *Solver) importsDevelopment(file program.File, read *summary.Module) (found bool) {
	s.eachImport(file, read, func(pkg *program.Package, _ int32) {
		found = found || pkg.Dev && slices.Contains(s.Program.Direct, pkg)
	})
	return found
}

// noteTooling records what a test or a tool's settings use. Their calls are not followed.
func (s *Solver) noteTooling(file program.File, read *summary.Module, role checkout.Role) {
	s.eachImport(file, read, func(pkg *program.Package, line int32) { s.usedByTooling(pkg, s.textSite(file.Path, int(line))) })
	for _, function := range read.Functions {
		for _, text := range function.Strings {
			if role != checkout.Test && len(text.Value) < maxName {
				s.noteBuildName(text.Value, s.textSite(file.Path, int(text.Line)))
			}
		}
		for _, op := range function.Ops {
			if role != checkout.Test && op.Kind == summary.Refer && op.Name.Exact {
				s.noteBuildName(op.Name.Prefix, s.textSite(file.Path, int(op.Line)))
			}
		}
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

// noteBuildName looks at a string in a build's settings, which can make a package
// an entry point, a stand-in for another, or a file to copy.
func (s *Solver) noteBuildName(text string, at site) {
	s.noteAsset(text, at)
	name, _ := program.SplitName(text)
	for _, pkg := range s.direct(name) {
		if s.usedByTooling(pkg, at); !pkg.Dev && !buildPlugin.MatchString(name) {
			s.shipped = append(s.shipped, Gap{Why: "the build's settings name " + name + ", and may ship it", pkg: pkg, at: at})
		}
	}
}

func (s *Solver) direct(name string) []*program.Package {
	return slices.DeleteFunc(slices.Clone(s.Program.Named(name)), func(pkg *program.Package) bool { return !slices.Contains(s.Program.Direct, pkg) })
}

func (s *Solver) noteToken(text checkout.Text, token string, at site) {
	name, _ := program.SplitName(token)
	switch {
	case text.Kind == checkout.Commands && text.Role == checkout.Production:
		s.noteAsset(token, at)
		s.runCommand(token, checkout.StartsService(text), at)
		if text.Script != "" {
			s.runScript(token, at)
		}
		for _, pkg := range s.providers(token, true) {
			s.usedByTooling(pkg, at)
		}
	case text.Kind == checkout.Commands:
		s.noteAsset(token, at) // a build often copies files
		for _, pkg := range append(s.providers(token, false), s.direct(name)...) {
			s.usedByTooling(pkg, at)
		}
	case text.Role == checkout.Test:
		for _, pkg := range s.direct(name) {
			s.usedByTooling(pkg, at)
		}
	case text.Role == checkout.Build:
		s.noteBuildName(token, at)
	case text.Kind == checkout.Settings:
		s.mention(token, at)
		s.noteString(token, at)
	default:
		if text.Kind == checkout.Template {
			s.mention(token, at)
		}
		s.noteScriptPath(token, at)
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
		return pkg.Manifest.Commands()[command] == ""
	})
}

// runCommand follows a word of a command line: a package's command, a module to
// preload, or a file of the project. development is set if its packages count.
func (s *Solver) runCommand(word string, development bool, at site) {
	from := at.function.module
	for _, pkg := range s.providers(word, development) {
		if s.Program.Prefetch(true, pkg); !s.Program.Open(pkg) || generators[pkg.Name] {
			s.unread(pkg, pkg.Label()+" is started, and its code was not followed", at)
			continue
		}
		commands := pkg.Manifest.Commands()
		for _, name := range slices.Sorted(maps.Keys(commands)) {
			if name == path.Base(word) || commands[path.Base(word)] == "" {
				for _, file := range s.Program.Resolve(program.File{Package: pkg, Path: "package.json"}, "./"+commands[name], false).Files {
					s.runModule(file, at)
				}
			}
		}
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

// runScript runs the file that a word of a command line names, if any.
func (s *Solver) runScript(word string, at site) {
	if summary.IsCode(word) || strings.Contains(word, "/") {
		for _, file := range s.Program.Resolve(at.function.module.File, "./"+word, false).Files {
			if isScript(file.Path) {
				s.runModule(file, at)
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

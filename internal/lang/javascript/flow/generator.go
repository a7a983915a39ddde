package flow

import (
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"salve/internal/lang/javascript/framework"
	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
)

// compilerRuntimes are the libraries that compiled code calls, where the source does not.
var compilerRuntimes = set(`tslib @babel/runtime @babel/runtime-corejs2 @babel/runtime-corejs3 babel-runtime core-js regenerator-runtime
	@swc/helpers vue svelte solid-js @angular/core zone.js`)

// RunsUnnamed reports whether a direct dependency may run though no import names it: it
// generates the code that runs, or compiled code calls it.
func RunsUnnamed(name string) bool { return framework.Of(name).Generates || compilerRuntimes[name] }

// generates reports whether a package is a framework that writes the code that runs, at build
// time, so that no import of the project's shows what is used.
func generates(pkg *program.Package) bool { return framework.Of(pkg.Name).Generates }

// isSealed reports whether such a framework's files need not be read, as its model says what they use.
func isSealed(pkg *program.Package) bool { return len(framework.Of(pkg.Name).Build) > 0 }

// startGenerators loads each such framework, whether or not the project imports it.
func (s *Solver) startGenerators() {
	for _, pkg := range s.Program.Direct {
		if at := s.declaration(pkg); generates(pkg) {
			s.Program.Open(pkg)
			s.usedByTooling(pkg, at)
			written := program.File{Package: pkg, Path: "(generated).js"}
			s.modules[written] = s.withExports(s.newModule(written, summary.Unread()))
			s.runModule(written, at)
		}
	}
}

// doubtGenerated records what generated and compiled code may use.
func (s *Solver) doubtGenerated() {
	for _, pkg := range s.Program.Direct {
		at := s.declaration(pkg)
		if generates(pkg) {
			s.callsUnseen(pkg, pkg.Name+" generates the code that runs", at)
			s.extend(pkg, Gap{Why: pkg.Name + " generates the code that runs", at: at, generator: pkg})
		} else if compilerRuntimes[pkg.Name] {
			s.extend(pkg, Gap{Why: "compiled code may call " + pkg.Name, at: at, generator: pkg})
		}
	}
}

// shippedWith returns the packages that may run if one does. A framework's others serve its build.
func (s *Solver) shippedWith(pkg *program.Package) []*program.Package {
	model, needs := framework.Of(pkg.Name), s.Program.Needs(pkg)
	if !isSealed(pkg) {
		return needs
	}
	shipped := slices.DeleteFunc(slices.Clone(needs), func(needed *program.Package) bool {
		return !slices.Contains(model.Runtime, needed.Name) && (servesBuild(needed) ||
			slices.ContainsFunc(model.Build, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, needed.Name) }))
	})
	for _, name := range model.Runtime {
		if !slices.ContainsFunc(needs, func(needed *program.Package) bool { return needed.Name == name }) {
			shipped = append(shipped, s.Program.Named(name)...)
		}
	}
	return shipped
}

// servesBuild reports whether a package is a bundler, a compiler or a plugin of one.
func servesBuild(pkg *program.Package) bool {
	return (buildTools[pkg.Name] || buildPlugin.MatchString(pkg.Name)) && !compilerRuntimes[pkg.Name]
}

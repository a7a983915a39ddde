package flow

import (
	"slices"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
)

// settingsReaders are the packages through which projects read their environment.
var settingsReaders = set("dotenv config convict nconf rc envalid env-var @nestjs/config dotenv-flow")

// doubtOutsideNames handles the imports whose names may come from the environment, a
// database or a file. No string bounds them, so such a name can load any directly
// declared package that nothing else explains.
func (s *Solver) doubtOutsideNames() {
	at, found := s.outsideName()
	if !found {
		return
	}
	gap := Gap{Why: "a name from outside the code may be imported at " + at.place() + ", and may load a declared package that nothing else uses", at: at}
	s.gaps.unexplained = map[*program.Package]Gap{}
	var mark func(*program.Package)
	mark = func(pkg *program.Package) {
		if _, known := s.gaps.unexplained[pkg]; !known && !pkg.Dev {
			s.gaps.unexplained[pkg] = gap
			for _, needed := range s.Program.Needs(pkg) {
				mark(needed)
			}
		}
	}
	chosen := slices.ContainsFunc(s.loaded[s.Program.Project], (*module).importsChoice)
	for _, pkg := range s.Program.Direct {
		if _, byTooling := s.tooling[pkg]; len(s.loaded[pkg]) == 0 && !byTooling && !buildTools[pkg.Name] && !buildPlugin.MatchString(pkg.Name) {
			mark(pkg)
		} else if chosen && len(s.loaded[pkg]) > 0 {
			// What the project gets may be a package that it also imports by name.
			s.escapeAll(s.loaded[pkg][0].exports, at.because(byComputed))
		}
	}
}

// outsideName returns a computed import that the project writes or passes a value to,
// or else any at all if the project reads its environment.
func (s *Solver) outsideName() (at site, found bool) {
	project := s.Program.Project
	if at = s.demand.refusedAt; at.function != nil {
		return at, true
	}
	if at, found = s.bounds.computed[project]; found {
		return at, true
	}
	for _, e := range s.edges {
		if e.call == nil || e.call.op == nil || !e.from.function.module.Package.IsProject() {
			continue
		}
		arguments := e.call.op.Call
		if at = s.bounds.computed[e.to.module.Package]; at.function == e.to && len(arguments.Regs) > 0 && !arguments.Spelled {
			return at, true
		}
	}
	for _, pkg := range s.bounds.order {
		// The calls into an outlined package are not seen.
		if at = s.bounds.computed[pkg]; at.function.module.Outlined && slices.Contains(s.importers[pkg], project) {
			return at, true
		}
	}
	_, environment := s.names.useIn(project, "env")
	_, arguments := s.names.useIn(project, "argv")
	if len(s.bounds.order) > 0 && (environment || arguments ||
		slices.ContainsFunc(s.Program.Direct, func(pkg *program.Package) bool { return settingsReaders[pkg.Name] && len(s.loaded[pkg]) > 0 })) {
		return s.bounds.computed[s.bounds.order[0]], true
	}
	return site{}, false
}

// importsChoice reports whether a file imports a name that is plainly an operator's
// choice: the importing function reads the command line, or it or the top of the file the environment.
func (m *module) importsChoice() bool {
	reads := func(name string) func(summary.Function) bool {
		return func(f summary.Function) bool {
			return slices.ContainsFunc(f.Ops, func(op summary.Op) bool { return op.Kind == summary.Load && op.Name.Prefix == name })
		}
	}
	return slices.ContainsFunc(m.Functions, func(f summary.Function) bool {
		return slices.ContainsFunc(f.Ops, func(op summary.Op) bool {
			return (op.Kind == summary.Require || op.Kind == summary.Import) && op.Name == summary.Pattern{}
		}) && (reads("argv")(f) || reads("env")(f) || reads("env")(m.Functions[0]))
	})
}

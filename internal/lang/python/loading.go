package python

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/python/checkout"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/flow"
	"salve/internal/lang/python/program"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// describePackages adds what is known of each package as a whole to the graph.
func (u *unit) describePackages(solver *flow.Solver, g *reach.Graph) {
	u.blind, g.Assumption = u.doubts(solver)
	for _, missing := range u.sources.missing {
		g.Packages = append(g.Packages, reach.Package{Source: reach.Source{Package: missing.Package}, Unread: fmt.Sprintf("Its source was not read: %s.", missing.why)})
	}
	for _, o := range u.sources.read {
		pkg := describeLoading(solver, o)
		pkg.Gap = cmp.Or(u.gapOf(solver, o), solver.Unexplained(o))
		g.Packages = append(g.Packages, pkg)
	}
}

// gapOf returns unread code that could run any part of a package, or nil. What a
// distribution lacks of its own files could use only what that distribution requires,
// if it is code that a build would make. Files that an install has lost could be anything.
func (u *unit) gapOf(solver *flow.Solver, o *program.Owner, names ...string) *reach.Gap {
	if gap := cmp.Or(solver.Gap(o, names...), u.blind); gap != nil {
		return gap
	}
	for _, partial := range u.sources.read {
		if partial.Dist.Partial == "" || partial.Package.Dev || partial == o && len(names) > 0 || partial != o && !solver.DependsOn(partial, o) && installed(u.env.group, partial.Package) == nil {
			continue
		}
		for _, missing := range solver.MissingImports() {
			if !missing.Guarded && mayProvide(partial, missing.Symbol) {
				return notFound(missing.Evidence)
			}
		}
	}
	return nil
}

func notFound(at vuln.Evidence) *reach.Gap {
	return &reach.Gap{Why: at.Symbol + " is imported, but is not among the code that was found", Steps: []vuln.Evidence{at}}
}

// doubts returns unread code that could reach any package, or else what every dismissal has to assume.
func (u *unit) doubts(solver *flow.Solver) (blind *reach.Gap, assumption string) {
	env, found, roots := u.env, u.sources, u.roots
	// undeclared are the imports that find nothing, but for libraries' optional
	// ones where the inventory is whole. needed are those of them that the code cannot start without.
	var undeclared, needed []vuln.Evidence
	for _, missing := range solver.MissingImports() {
		if top, _, _ := strings.Cut(missing.Symbol, "."); top == "pkg_resources" || top == "setuptools" {
			continue // every environment once had it, undeclared
		}
		isPartOf := func(o *program.Owner) bool { return o.Dist.Partial != "" && isNamedLike(o, missing.Symbol) }
		if !missing.Guarded && !missing.Optional && !slices.ContainsFunc(found.read, isPartOf) {
			needed = append(needed, missing.Evidence)
		}
		if !missing.Guarded || missing.Package == "" || env.group.Incomplete {
			undeclared = append(undeclared, missing.Evidence)
		}
	}
	absent := slices.DeleteFunc(slices.Clone(found.missing), func(m missingSource) bool { return m.Dev && !env.group.Incomplete })
	unread := slices.DeleteFunc(slices.Clone(u.files.Unread), func(gap checkout.Gap) bool { return gap.Tooling })
	computed, isComputed := solver.ComputedImport()
	generated, assumed := absentCode(solver, u.tree)

	switch {
	case len(unread) > 0:
		blind = &reach.Gap{Why: unread[0].Path + " " + unread[0].Why}
	case generated != nil:
		blind = generated
	case !slices.ContainsFunc(roots.Code, func(f checkout.File) bool { return !f.Tooling && !f.Guessed }) &&
		slices.ContainsFunc(env.packages, func(pkg vuln.Package) bool { return !pkg.Dev }):
		blind = &reach.Gap{Why: "the project holds no Python code that uses these packages"}
	case len(absent) > 0 && (len(solver.MissingImports()) > 0 || isComputed || len(roots.Texts) > 0):
		// With its modules' names unknown, any unmet import, string or command may mean it.
		blind = &reach.Gap{Why: fmt.Sprintf("the source of %s is missing (%s)", others(absent[0].label(), len(absent)-1), absent[0].why)}
	case len(needed) > 0 && env.group.Incomplete:
		blind = notFound(needed[0])
	case len(absent) > 0:
		assumption = fmt.Sprintf("%s, whose source is missing and which nothing imports, does not run by itself", absent[0].label())
	case len(undeclared) > 0:
		assumption = fmt.Sprintf("%s, which is imported at %s but not declared, does not use it", undeclared[0].Symbol, reach.Place(undeclared[0]))
	case assumed != "":
		assumption = assumed
	case isComputed:
		assumption = fmt.Sprintf("the computed import at %s loads only what the program and its settings name", reach.Place(computed))
	}
	return blind, assumption
}

// mayProvide reports whether a module could be among the files that a
// distribution lacks.
func mayProvide(o *program.Owner, module string) bool {
	return len(o.TopLevel()) == 0 || isNamedLike(o, module)
}

func isNamedLike(o *program.Owner, module string) bool {
	top, _, _ := strings.Cut(module, ".")
	return strings.Contains(o.Package.Name, ecosystem.PyPI.Normalize(top))
}

func describeLoading(solver *flow.Solver, o *program.Owner) reach.Package {
	path, name := solver.Loaded(o), o.Package.Name
	pkg := reach.Package{Source: reach.Source{Package: o.Package, Root: o.Root, Files: o.Dist.Files}, Phase: path.Phase, Steps: path.Steps()}
	switch commands := solver.Commands(o); {
	case path.Phase == reach.Production:
	case path.Phase == reach.Doubt:
		pkg.Says = "Code that was not read, or a program that the project starts, may load it."
	case path.Phase == reach.Tooling:
		pkg.Says = fmt.Sprintf("Only tests and tooling load %s.", name)
	case o.Dist.Partial != "" && slices.ContainsFunc(solver.MissingImports(), func(m flow.MissingImport) bool { return mayProvide(o, m.Symbol) }):
		pkg.Phase, pkg.Says = reach.Doubt, fmt.Sprintf("Not all of it was read: %s.", o.Dist.Partial)
	case len(o.TopLevel()) == 0:
		pkg.Phase, pkg.Says = reach.Doubt, "It holds no Python module, so its use cannot be seen in imports."
	case len(commands) > 0 && o.Package.Dev:
		pkg.Phase, pkg.Says = reach.Tooling, fmt.Sprintf("%s is a development tool, and no code imports it.", name)
	default:
		pkg.Says = fmt.Sprintf("Nothing that runs imports %s, in the project or in its dependencies.", reach.List(o.TopLevel()))
		if len(commands) > 0 && len(o.Package.Via) == 0 {
			pkg.Assumption = fmt.Sprintf("its command %s is not run from outside the project", commands[0])
		}
	}
	return pkg
}

package python

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"salve/internal/reach"
	"salve/internal/reach/flaw"
	"salve/internal/reach/python/checkout"
	"salve/internal/reach/python/flow"
	"salve/internal/reach/python/program"
	"salve/internal/vuln"
)

// A judge applies the verdict rules to one environment. A dismissal needs proof:
// whatever was not read or had to be assumed forbids it, or lowers its confidence.
type judge struct {
	solver  *flow.Solver
	sources sources
	// blind is unread code that could reach any package, or nil.
	blind *flow.Gap
	// assumption is what every dismissal has to assume, or empty.
	assumption string
	// notWindows is what shows that the project does not run on Windows, or empty.
	notWindows string
	loaded     map[*program.Owner]flow.Path
}

func newJudge(solver *flow.Solver, q question) *judge {
	env, found, roots := q.env, q.sources, q.roots
	j := &judge{solver: solver, sources: found, notWindows: notOnWindows(env, roots), loaded: map[*program.Owner]flow.Path{}}
	partial := slices.IndexFunc(found.read, func(o *program.Owner) bool { return o.Dist.Partial != "" && !o.Package.Dev })
	// undeclared are the imports that find nothing, but for libraries' optional
	// ones where the inventory is whole. needed are those of them that the code cannot start without.
	var undeclared, needed []vuln.Evidence
	for _, missing := range solver.MissingImports() {
		if top, _, _ := strings.Cut(missing.Symbol, "."); top == "pkg_resources" || top == "setuptools" {
			continue // every environment once had it, undeclared
		}
		if !missing.Guarded && (!missing.Optional || partial >= 0) {
			needed = append(needed, missing.Evidence)
		}
		if !missing.Guarded || missing.Package == "" || env.group.Incomplete {
			undeclared = append(undeclared, missing.Evidence)
		}
	}
	absent := slices.DeleteFunc(slices.Clone(found.missing), func(m missingSource) bool { return m.Dev && !env.group.Incomplete })
	unread := slices.DeleteFunc(slices.Clone(q.files.Unread), func(gap checkout.Gap) bool { return gap.Tooling })
	computed, isComputed := solver.ComputedImport()
	generated, assumed := absentCode(solver, q.tree)

	switch {
	case len(unread) > 0:
		j.blind = &flow.Gap{Why: unread[0].Path + " " + unread[0].Why}
	case generated != nil:
		j.blind = generated
	case !slices.ContainsFunc(roots.Code, func(f checkout.File) bool { return !f.Tooling && !f.Guessed }) &&
		slices.ContainsFunc(env.packages, func(pkg vuln.Package) bool { return !pkg.Dev }):
		j.blind = &flow.Gap{Why: "the project holds no Python code that uses these packages"}
	case len(absent) > 0 && (len(solver.MissingImports()) > 0 || isComputed || len(roots.Texts) > 0):
		// With its modules' names unknown, any unmet import, string or command may mean it.
		j.blind = &flow.Gap{Why: fmt.Sprintf("the source of %s is missing (%s)", others(absent[0].label(), len(absent)-1), absent[0].why)}
	case len(needed) > 0 && (env.group.Incomplete || partial >= 0 && slices.ContainsFunc(needed, func(at vuln.Evidence) bool { return mayProvide(found.read[partial], at.Symbol) })):
		j.blind = &flow.Gap{
			Why:   needed[0].Symbol + " is imported, but is not among the code that was found",
			Steps: needed[:1],
		}
	case len(absent) > 0:
		j.assumption = fmt.Sprintf("%s, whose source is missing and which nothing imports, does not run by itself", absent[0].label())
	case len(undeclared) > 0:
		j.assumption = fmt.Sprintf("%s, which is imported at %s but not declared, does not use it", undeclared[0].Symbol, place(undeclared[0]))
	case assumed != "":
		j.assumption = assumed
	case isComputed:
		j.assumption = fmt.Sprintf("the computed import at %s loads only what the program and its settings name", place(computed))
	}
	return j
}

// mayProvide reports whether a module could be among the files that a
// distribution lacks.
func mayProvide(o *program.Owner, module string) bool {
	top, _, _ := strings.Cut(module, ".")
	return len(o.TopLevel()) == 0 || strings.Contains(o.Package.Name, vuln.PyPI.Normalize(top))
}

func place(at vuln.Evidence) string { return fmt.Sprintf("%s:%d", at.File, at.Line) }

func (j *judge) owner(pkg vuln.Package) *program.Owner {
	for _, o := range j.sources.read {
		if o.Package.Name == pkg.Name {
			return o
		}
	}
	return nil
}

func (j *judge) pathToLoad(o *program.Owner) flow.Path {
	path, known := j.loaded[o]
	if !known {
		path = j.solver.Loaded(o)
		j.loaded[o] = path
	}
	return path
}

// byImport returns the verdict on a package that production code does not load.
func (j *judge) byImport(pkg vuln.Package) (verdict vuln.Verdict, decided bool) {
	o := j.owner(pkg)
	if o == nil {
		i := slices.IndexFunc(j.sources.missing, func(m missingSource) bool { return m.Name == pkg.Name })
		return reach.Undecided(vuln.ReasonUnreadCode, fmt.Sprintf("Its source was not read: %s.", j.sources.missing[i].why), nil), true
	}
	path := j.pathToLoad(o)
	if path.Phase == flow.Production {
		return vuln.Verdict{}, false
	}
	if gap := j.gap(o); gap != nil {
		return unread(gap), true
	}
	switch commands := j.solver.Commands(o); {
	case path.Phase == flow.Doubt:
		return reach.Undecided(vuln.ReasonUnreadCode, "Code that was not read, or a program that the project starts, may load it.", path.Steps()), true
	case path.Phase == flow.Tooling:
		return reach.Dismissed(vuln.Medium, vuln.ReasonTestsOnly, fmt.Sprintf("Only tests and tooling load %s.", pkg.Name), path.Steps()), true
	case o.Dist.Partial != "" && slices.ContainsFunc(j.solver.MissingImports(), func(m flow.MissingImport) bool { return mayProvide(o, m.Symbol) }):
		return reach.Undecided(vuln.ReasonUnreadCode, fmt.Sprintf("Not all of it was read: %s.", o.Dist.Partial), nil), true
	case len(o.TopLevel()) == 0:
		return reach.Undecided(vuln.ReasonUnreadCode, "It holds no Python module, so its use cannot be seen in imports.", nil), true
	case len(commands) > 0 && pkg.Dev:
		return reach.Dismissed(vuln.Medium, vuln.ReasonTestsOnly, fmt.Sprintf("%s is a development tool, and no code imports it.", pkg.Name), nil), true
	case len(commands) > 0 && len(pkg.Via) == 0:
		return j.dismiss(vuln.ReasonNotImported, notImported(o), nil, fmt.Sprintf("its command %s is not run from outside the project", commands[0])), true
	default:
		return j.dismiss(vuln.ReasonNotImported, notImported(o), nil, ""), true
	}
}

func notImported(o *program.Owner) string {
	return fmt.Sprintf("Nothing that runs imports %s, in the project or in its dependencies.", flaw.List(o.TopLevel()))
}

// gap returns unread code that could run any part of a dependency, or nil.
func (j *judge) gap(o *program.Owner) *flow.Gap {
	if gap := j.solver.Gap(o); gap != nil {
		return gap
	}
	return cmp.Or(j.blind, j.solver.Unexplained(o))
}

func unread(gap *flow.Gap) vuln.Verdict {
	return reach.Undecided(vuln.ReasonUnreadCode, fmt.Sprintf("No path was found, but %s.", gap.Why), gap.Steps)
}

// dismiss returns a dismissal, of high confidence only if nothing is assumed.
func (j *judge) dismiss(reason vuln.Reason, finding string, evidence []vuln.Evidence, assumption string) vuln.Verdict {
	return flaw.Dismiss(reason, finding, evidence, cmp.Or(assumption, j.assumption))
}

// Package usage finds how a program uses its packages: which exports and methods it calls,
// where an attacker's requests enter, and what data each call is given. It decides the
// clauses of notes.
//
// Package flow says what can run. This one takes each package alone, the project being
// one, and solves a points-to analysis of its own code in which all that comes from
// elsewhere is a node of an access path, such as express().get (an API graph). So it never
// has to understand a framework's code, and one package's imprecision stays in it. Three
// searches then join the packages, each on demand:
//
//   - follow goes forward, from a value to the calls that other packages make of it;
//   - a trace goes backward, from an argument to the literals and requests that it is made of;
//   - a path goes backward, from a function to the project's entry points.
//
// It ignores the order of statements, and knows no validator. What it loses sight of is
// matched by name, and what it cannot match leaves a clause open.
package usage

import (
	"context"
	"slices"

	"salve/internal/deploy"
	"salve/internal/lang/javascript/checkout"
	"salve/internal/lang/javascript/flow"
	"salve/internal/lang/javascript/framework"
	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/vuln"
)

// maxSteps bounds the steps of all the dependencies that are solved. The rest count as unread.
const maxSteps = 1_200_000

// An Analysis is for one goroutine's use.
type Analysis struct {
	ctx      context.Context
	solver   *flow.Solver
	program  *program.Program
	roots    flow.Roots
	commands []deploy.Command

	project, build *unit
	units          map[*program.Package]*unit
	// steps counts those of the dependencies that were solved, and work what the searches for one clause have visited.
	steps, work int
	paths       map[accessPath]*accessPath
	callers     map[*function][]hit
	receivers   map[*program.Package]bool
	frames      map[frame]*frame
	written     []string
	// ways holds the best way to each function that one was sought to.
	ways map[*function]way
	// isService is set if the project has an entry point on the network.
	// isProgram is set if it has none and no page, so that its input is a command line.
	isService, isProgram bool
	places               places
}

// New analyses the project's own code. Dependencies are analysed as clauses ask for them.
func New(ctx context.Context, solver *flow.Solver, roots flow.Roots, commands []deploy.Command) *Analysis {
	a := &Analysis{
		ctx: ctx, solver: solver, program: solver.Program, roots: roots, commands: commands, units: map[*program.Package]*unit{},
		paths: map[accessPath]*accessPath{}, callers: map[*function][]hit{}, receivers: map[*program.Package]bool{},
		frames: map[frame]*frame{}, ways: map[*function]way{},
	}
	a.project = a.unitOf(a.program.Project)
	a.findPlaces()
	a.expose()
	return a
}

func (a *Analysis) unitOf(pkg *program.Package) *unit {
	if a.units[pkg] == nil {
		u := a.newUnit(pkg)
		if a.units[pkg] = u; pkg.IsProject() || a.steps < maxSteps && !framework.Of(pkg.Name).Generates {
			u.solve(a.solver.Running(pkg))
		}
		u.unread = slices.DeleteFunc(a.solver.Running(pkg), func(file program.File) bool { return u.modules[file] != nil || !summary.IsScript(file.Path) })
	}
	return a.units[pkg]
}

// buildUnit returns the settings of the project's build, with the files that they import.
func (a *Analysis) buildUnit() *unit {
	if a.build == nil {
		a.build = a.newUnit(a.program.Project)
		a.build.isBuild = true
		var files []program.File
		for _, code := range a.roots.Code {
			if file := (program.File{Package: a.program.Project, Path: code.Path}); code.Inline == "" && code.Role != checkout.Test && a.project.modules[file] == nil {
				files = append(files, file)
			}
		}
		a.build.solve(files)
	}
	return a.build
}

// A site is a line of a function.
type site struct {
	function *function
	line     int32
}

func (at site) module() *module { return at.function.module }

func (at site) evidence(symbol string) vuln.Evidence {
	m := at.module()
	return vuln.Evidence{File: m.Path, Line: int(at.line), Symbol: symbol, Package: m.Package.Label()}
}

// An accessPath is a list of properties' names and [result] steps. Equal ones are one pointer, and the empty one is nil.
type accessPath struct {
	step string
	rest *accessPath
}

func (a *Analysis) push(step string, rest *accessPath) *accessPath {
	key := accessPath{step, rest}
	if a.paths[key] == nil {
		a.paths[key] = &key
	}
	return a.paths[key]
}

func (a *Analysis) pathOf(steps []string) (p *accessPath) {
	for i := range steps {
		p = a.push(steps[len(steps)-1-i], p)
	}
	return p
}

func (p *accessPath) steps() (steps []string) {
	for ; p != nil; p = p.rest {
		steps = append(steps, p.step)
	}
	return steps
}

func (p *accessPath) length() (n int) {
	for ; p != nil; p = p.rest {
		n++
	}
	return n
}

// first returns the first step, or "".
func (p *accessPath) first() string {
	if p == nil {
		return ""
	}
	return p.step
}

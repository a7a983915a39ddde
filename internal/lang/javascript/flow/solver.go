// Package flow finds the functions that a JavaScript program can run. It tracks
// objects through variables, properties, arguments and results, and looks into a
// function only once something can call it. What it cannot follow escapes, so
// that doubt adds paths.
package flow

import (
	"context"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/reach"
	"salve/internal/reach/shortest"
)

// The phases, in the order that they are solved. Tooling's calls are not followed.
const (
	Unreached  = reach.Unreached
	Production = reach.Production
	Doubt      = reach.Doubt
)

// The costs of a path's steps.
const (
	stepCost  = 1
	guessCost = 1 << 10
	// farCost is for a guess by name alone, in code that has nothing to do with the callee.
	farCost   = 1 << 16
	doubtCost = 1 << 24
)

// A Solver holds a solved program. It is for one goroutine's use.
type Solver struct {
	Program *program.Program

	roots Roots
	phase reach.Phase
	// unknowns holds unknown alone.
	unknown  *object
	unknowns *cell
	changed  []*cell
	tasks    []func()
	// atRest waits until nothing else is left to do.
	atRest []func()
	names  names
	bounds bounds

	modules map[program.File]*module
	// loaded holds each package's modules that run.
	loaded map[*program.Package][]*module
	// importers holds the packages that import each, in the order that they were found.
	importers map[*program.Package][]*program.Package
	reader    reader
	uses      map[*program.Package][]Use
	gaps      gaps
	// tooling holds a place where tests or tools ask for a package, or for one that needs it.
	tooling map[*program.Package]site
	// shipped are the packages that a build may add to the program.
	shipped []Gap
	// plugins are the packages that a build's settings import.
	plugins []*program.Package
	// presumed holds the project's files that only a name keeps out of production.
	presumed []string
	// entries are the files that the project offers to others.
	entries []program.File

	nodes []*function
	edges []edge
	// paths is made when it is first asked for.
	paths *shortest.Paths[*edge]
	// Graph is the result, and trails holds the steps to each function that it has been given.
	Graph  *reach.Graph
	trails map[*function]reach.Trail
}

type module struct {
	program.File
	*summary.Module
	solver    *Solver
	cells     []*cell
	functions []*function
	// exports holds module.exports, and namespace what an ES module sees of it.
	exports, namespace *cell
	handles            map[handleKey]*object
	// imported is set once another module asks for this one by name.
	imported bool
	// spawner is set by startsWorkers.
	spawner *bool
}

type handleKey struct {
	from  *module
	entry string
}

func (m *module) cell(r summary.Reg) *cell {
	switch r {
	case summary.None:
		return nil
	case summary.Unknown:
		return m.solver.unknowns
	}
	return lazily(&m.cells[r])
}

type function struct {
	*summary.Function
	module  *module
	index   int32
	node    shortest.Node
	phase   reach.Phase
	closure *object
}

func (f *function) this() *cell { return f.module.cell(f.This) }
func (f *function) start() site { return site{function: f, line: f.Line} }

func (m *module) function(index int32) *function {
	if m.functions[index] == nil {
		s := m.solver
		f := &function{Function: &m.Functions[index], module: m, index: index, node: shortest.Node(len(s.nodes))}
		f.closure = &object{kind: functionKind, function: f, born: f.start()}
		m.functions[index], s.nodes = f, append(s.nodes, f)
		if index > 0 {
			f.closure.born.function = m.function(f.Parent)
		}
	}
	return m.functions[index]
}

// A site is a line of a function.
type site struct {
	function *function
	line     int32
	// guess says why a step from here is possible but not proven, or is empty.
	guess string
}

func (at site) because(guess string) site {
	at.guess = guess
	return at
}

func (at site) before(other site) bool {
	return at.function.node < other.function.node || at.function == other.function && at.line < other.line
}

type edge struct {
	from  site
	to    *function
	call  *call
	phase reach.Phase
}

// Solve finds all that the roots can run.
func Solve(ctx context.Context, p *program.Program, roots Roots) (*Solver, error) {
	s := &Solver{
		Program: p, Graph: &reach.Graph{}, trails: map[*function]reach.Trail{}, roots: roots, phase: Production, unknown: &object{kind: unknownKind, escaped: true}, nodes: []*function{shortest.Start: nil},
		modules: map[program.File]*module{}, loaded: map[*program.Package][]*module{}, uses: map[*program.Package][]Use{},
		importers: map[*program.Package][]*program.Package{},
		tooling:   map[*program.Package]site{}, bounds: newBounds(), gaps: gaps{byPackage: map[*program.Package]Gap{}, missing: map[*program.Package]bool{}},
		names: names{
			used: map[string]site{}, mentioned: map[string]site{}, affixes: map[summary.Pattern]site{},
			users: map[string]map[*program.Package]site{}, waiting: map[string][]func(site){}, spellings: map[string][]string{},
		},
	}
	s.unknowns = holding(s.unknown)
	defer s.reader.close()
	s.start()
	if err := s.settle(ctx); err != nil {
		return nil, err
	}
	s.phase = Doubt
	s.doubt()
	return s, s.settle(ctx)
}

func (s *Solver) later(task func()) { s.tasks = append(s.tasks, task) }

// settle works until nothing changes.
func (s *Solver) settle(ctx context.Context) error {
	for ctx.Err() == nil {
		changed, tasks := s.changed, s.tasks
		s.changed, s.tasks = nil, nil
		for _, c := range changed {
			s.send(c)
		}
		for _, task := range tasks {
			task()
		}
		if len(changed)+len(tasks) > 0 {
			continue
		}
		if s.bound(); len(s.changed)+len(s.tasks) > 0 {
			continue
		}
		if len(s.atRest) == 0 {
			break
		}
		s.tasks, s.atRest = s.atRest, nil
	}
	return ctx.Err()
}

// enter records that a function runs. The call is nil unless one is written there.
func (s *Solver) enter(f *function, from site, c *call) {
	s.edges = append(s.edges, edge{from, f, c, s.phase})
	if f.phase == Unreached {
		f.phase = s.phase
		s.later(func() { s.run(f) })
	}
}

func (s *Solver) run(f *function) {
	for i := range f.Ops {
		s.step(f.module, &f.Ops[i], site{function: f, line: f.Ops[i].Line})
	}
	for _, text := range f.Strings {
		at := site{function: f, line: text.Line}
		s.mention(text.Value, at)
		s.noteString(text.Value, at)
	}
	for _, affix := range f.Affixes {
		s.addAffix(affix, f.start())
		s.noteAffix(affix, f.start())
	}
}

func (s *Solver) step(m *module, op *summary.Op, at site) {
	dst, x, y := m.cell(op.Dst), m.cell(op.X), m.cell(op.Y)
	switch op.Kind {
	case summary.Copy:
		s.flow(x, dst)
	case summary.Closure:
		s.add(dst, m.function(op.Function).closure)
	case summary.Object:
		s.add(dst, &object{born: at})
	case summary.Load:
		s.eachName(m, op.Name, func(name summary.Pattern) {
			s.watch(x, func(o *object) { s.flow(s.read(o, name, at), dst) })
		})
	case summary.Store:
		s.eachName(m, op.Name, func(name summary.Pattern) {
			s.change(x, func(o *object) { s.store(o, name, y, at) })
		})
	case summary.Getter:
		s.change(x, func(o *object) { s.addAccessor(o, getterKind, op.Name, y, at) })
	case summary.Setter:
		s.change(x, func(o *object) { s.addAccessor(o, setterKind, op.Name, y, at) })
	case summary.Spread:
		s.change(x, func(o *object) { s.spread(o, y, at) })
	case summary.Inherit:
		s.change(x, func(o *object) { s.inherit(o, y, at) })
	case summary.Escape:
		s.escapeAll(x, at.because("it is put where values are not followed"))
	case summary.Call:
		c := s.newCall(m, op, at)
		s.watch(x, func(callee *object) { s.invoke(c, callee, y) })
		s.orUnknown(c, y)
	case summary.Method:
		s.callMethod(s.newCall(m, op, at), x, op.Name)
	case summary.New:
		s.construct(s.newCall(m, op, at), x)
	case summary.Require, summary.Import:
		s.load(m, op.Name, op.Kind == summary.Import, dst, at)
		if m.Package.IsProject() && op.Name.Exact && m.Opaque == "" {
			s.checkPresent(m, op, at)
		}
	case summary.Refer:
		s.refer(m, op.Name, at)
	}
}

// eachName adds "prototype" to a computed name, in a file that spells it as a string.
func (s *Solver) eachName(m *module, name summary.Pattern, f func(summary.Pattern)) {
	if f(name); m.Reflective && !name.Exact && name.Fits("prototype") {
		f(summary.Pattern{Prefix: "prototype", Exact: true})
	}
}

// change applies f to each target. With none, the target is something built in.
func (s *Solver) change(targets *cell, f func(*object)) {
	found := false
	s.watch(targets, func(o *object) {
		found = found || o.kind != handleKind
		f(o)
	})
	if !found {
		s.atRest = append(s.atRest, func() {
			if !found {
				f(s.unknown)
			}
		})
	}
}

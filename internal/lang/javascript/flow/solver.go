// Package flow finds the functions that a JavaScript program can run, by a points-to analysis
// that builds the call graph as it goes. The constraints are solved by package pointsto.
//
// Its abstract objects are functions, one object, array, map or set for each expression that
// makes one, and one instance for each constructor. A promise is taken for its value. It
// ignores the order of statements, a function has one context, and it looks into a function
// only once something can call it.
//
// Code that can bear little on a finding is only outlined: see [detail].
//
// What it cannot follow escapes, so that doubt adds paths. Its limit is computed names on
// unknown values, which are bounded by the program's strings.
package flow

import (
	"context"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/reach"
	"salve/internal/reach/pointsto"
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
	stepCost = 1
	// unexposedCost is for a start that no attacker can use.
	unexposedCost = 1 << 9
	guessCost     = 1 << 10
	// farCost is for a guess by name alone, in code that has nothing to do with the callee.
	farCost   = 1 << 16
	doubtCost = 1 << 24
)

// A Solver holds a solved program. It is for one goroutine's use.
type Solver struct {
	*pointsto.Solver[constraint]
	Program *program.Program
	// objects holds each object by its id, and escapes counts those that escape, by cause.
	objects []*object
	escapes map[string]int

	roots                        Roots
	phase                        reach.Phase
	unknown, primitive, harmless *object
	// unknowns holds unknown alone, and primitives primitive.
	unknowns, primitives Var
	tasks                []func()
	// atRest waits until nothing else is left to do.
	atRest   []func()
	names    names
	bounds   bounds
	demand   demand
	patterns map[summary.Pattern]*summary.Pattern
	// unresolved holds the calls that may yet turn out to have no callee, with their receivers.
	unresolved []unresolvedCall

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
	// started holds the dependencies' files that run as programs, and spelled the names in each package's running code.
	started []program.File
	spelled map[*program.Package]map[string]uint8
	above   map[*program.Package][]*program.Package
	// starts says how each of the project's functions is entered. It may be nil.
	starts Starts
	// entries are the files that the project offers to others.
	entries []program.File

	nodes []*function
	edges []edge
	// paths is made when it is first asked for.
	paths *shortest.Paths[*edge]
	// Graph is the result, and trails holds the steps to each function that it has been given.
	Graph  *reach.Graph
	trails map[*function]reach.Trail
	// unexposed marks those whose trails start where no attacker can.
	unexposed map[*function]bool
}

type module struct {
	program.File
	*summary.Module
	solver    *Solver
	variables []Var
	functions []*function
	// exports holds module.exports, and namespace what an ES module sees of it.
	exports, namespace Var
	handles            map[handleKey]*object
	// imported is set once another module asks for this one by name.
	imported bool
	// spawner is set by startsWorkers.
	spawner *bool
	loading
}

type handleKey struct {
	from  *module
	entry string
}

func (m *module) variable(r summary.Reg) Var {
	switch r {
	case summary.None:
		return nothing
	case summary.Unknown:
		return m.solver.unknowns
	case summary.Primitive:
		return m.solver.primitives
	}
	return m.solver.made(&m.variables[r])
}

type function struct {
	*summary.Function
	module  *module
	index   int32
	node    shortest.Node
	phase   reach.Phase
	closure *object
	// rest and arguments are the arrays that it gets its arguments in.
	rest, arguments *object
	// blind is set once it is called with arguments that are not known.
	blind bool
}

func (f *function) this() Var   { return f.module.variable(f.This) }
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
		tooling:   map[*program.Package]site{}, bounds: newBounds(), gaps: gaps{byPackage: map[*program.Package][]Gap{}, missing: map[*program.Package]bool{}},
		names: names{
			used: map[string]site{}, mentioned: map[string]site{}, affixes: map[summary.Pattern]site{},
			usedBy: map[*program.Package]map[string]site{}, guessed: map[string]string{}, waiting: map[string][]func(site){}, spellings: map[string][]string{},
		},
	}
	s.objects, s.escapes, s.reader.cache = []*object{nil}, map[string]int{}, roots.Summaries
	s.spelled, s.unexposed = map[*program.Package]map[string]uint8{}, map[*function]bool{}
	s.above = map[*program.Package][]*program.Package{}
	s.patterns = map[summary.Pattern]*summary.Pattern{}
	s.primitive, s.harmless = &object{kind: primitiveKind, escaped: true}, &object{kind: harmlessKind, escaped: true}
	s.Solver = pointsto.New(pointsto.Config[constraint]{Apply: s.apply, Limit: maxObjects, Unknown: s.idOf(s.unknown), Overflow: s.overflow})
	s.unknowns, s.primitives = s.holding(s.unknown), s.holding(s.primitive)
	defer s.reader.close()
	s.start()
	if err := s.settle(ctx); err != nil {
		return nil, err
	}
	s.phase = Doubt
	s.doubt()
	err := s.settle(ctx)
	s.count()
	return s, err
}

func (s *Solver) later(task func()) { s.tasks = append(s.tasks, task) }

// settle works until nothing changes.
func (s *Solver) settle(ctx context.Context) error {
	for ctx.Err() == nil {
		if s.Propagate(ctx) {
			continue
		}
		if tasks := s.tasks; len(tasks) > 0 {
			s.tasks = nil
			for i := 0; i < len(tasks) && ctx.Err() == nil; i++ {
				tasks[i]()
			}
			continue
		}
		if s.bound(); s.Propagate(ctx) || len(s.tasks) > 0 {
			continue
		}
		if len(s.atRest)+len(s.unresolved) == 0 {
			break
		}
		s.resolveCalls()
		s.tasks, s.atRest = append(s.tasks, s.atRest...), nil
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
	s.argumentArray(f, &f.rest, f.Rest)
	s.argumentArray(f, &f.arguments, f.Arguments)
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
	dst, x, y := m.variable(op.Dst), m.variable(op.X), m.variable(op.Y)
	switch op.Kind {
	case summary.Copy:
		s.Flow(x, dst)
	case summary.Closure:
		s.add(dst, m.function(op.Function).closure)
	case summary.Object:
		s.add(dst, &object{born: at})
	case summary.Array, summary.Map, summary.Set:
		s.add(dst, &object{kind: collectionKinds[op.Kind], born: at})
	case summary.Iterate:
		s.iterateAll(x, op.Name, dst, at)
	case summary.Await:
		s.Flow(x, dst)
		s.Watch(x, constraint{kind: isAwaited, at: at, result: dst})
	case summary.Print:
		s.printAll(x, at)
	case summary.Load:
		s.Watch(x, constraint{kind: loads, at: at, subject: op, result: dst})
	case summary.Store:
		s.Watch(x, constraint{kind: isStoredIn, at: at, subject: op, result: y})
		if !s.holdsTarget(x) {
			s.atRest = append(s.atRest, func() {
				if !s.holdsTarget(x) {
					s.storeAs(op, s.unknown, y, at)
				}
			})
		}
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
		s.invokeAll(c, x, y)
		s.orUnknown(c, y)
	case summary.Method:
		s.callMethod(s.newCall(m, op, at), x)
	case summary.New:
		s.construct(s.newCall(m, op, at), x)
	case summary.Require, summary.Import:
		s.load(m, op.Name, op.Kind == summary.Import, dst, at)
		if m.Package.IsProject() && op.Name.Exact && m.Opaque == "" {
			s.checkPresent(m, op, at)
		}
	case summary.Refer:
		s.refer(m, op.Name, at)
	case summary.TypeImport:
		s.atRest = append(s.atRest, func() { s.importTypes(m, op.Name.Prefix, dst) })
	case summary.Declare:
		s.watch(x, func(class *object) {
			if class.kind == functionKind {
				s.add(dst, s.instance(class))
			}
		})
	}
}

// eachName adds "prototype" to a computed name, in a file that spells it as a string.
func (s *Solver) eachName(m *module, name summary.Pattern, f func(summary.Pattern)) {
	if f(name); m.Reflective && !name.Exact && name.Fits("prototype") {
		f(summary.Pattern{Prefix: "prototype", Exact: true})
	}
}

// storeAs does what a Store does with one target.
func (s *Solver) storeAs(op *summary.Op, o *object, values Var, at site) {
	s.eachName(at.function.module, op.Name, func(name summary.Pattern) { s.store(o, name, values, at) })
}

// holdsTarget reports whether a variable holds anything but handles.
func (s *Solver) holdsTarget(v Var) bool {
	for id := range s.Objects(v) {
		if s.objects[id].kind != handleKind {
			return true
		}
	}
	return false
}

// change applies f to each target. With none, the target is something built in.
func (s *Solver) change(targets Var, f func(*object)) {
	s.watch(targets, f)
	s.atRest = append(s.atRest, func() {
		if !s.holdsTarget(targets) {
			f(s.unknown)
		}
	})
}

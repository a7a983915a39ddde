// Package flow works out which Python code can run, by a points-to analysis that builds the
// call graph as it goes. The constraints are solved by package pointsto.
//
// Its abstract objects are functions, classes, modules, one instance for each class, and one
// container for each place that makes one. It ignores the order of statements. A function has
// one context, but a decorator has one for each use. It starts from the project's code, and
// looks into a function only once something can call it.
//
// Whatever it cannot follow escapes. A function that escapes is taken as called. A method of
// an object that escapes is taken as called once any code reads an attribute of that name
// from a value that is unknown. Doubt therefore adds calls, and never drops one. Its limits
// are computed names, which are bounded by the program's strings, and annotations, which are
// trusted to describe unknown values.
package flow

import (
	"context"

	"salve/internal/lang/python/program"
	"salve/internal/reach"
	"salve/internal/reach/pointsto"
	"salve/internal/reach/shortest"
)

// The phases are solved in this order.
const (
	Unreached  = reach.Unreached
	Production = reach.Production
	Doubt      = reach.Doubt
	Tooling    = reach.Tooling
	phases     = Tooling + 1
)

// A Solver analyses one program. It is not safe for concurrent use.
type Solver struct {
	program *program.Program
	// own is found when it is first needed.
	own   *ownCode
	phase reach.Phase

	*pointsto.Solver[constraint]
	// values holds each value by its id.
	values []*value

	unknown, scalar, declaredScalar, data, absent, method *value
	unknownVar, scalarVar                                 Var
	// tool stands for the modules that only tooling loads.
	tool *module
	// trustsTypes is set once an annotation has narrowed an unknown value.
	trustsTypes bool
	// trustsVersion is set once a branch for another version of Python has been left out.
	trustsVersion bool
	// onLoad is the work that waits until some code imports a module.
	onLoad     map[*program.Module][]func(*module)
	externals  map[string]*value
	modules    map[*program.Module]*module
	owners     map[*program.Owner]*owner
	ownerOrder []*owner
	names      map[string]*name
	nameOrder  []*name
	frames     []*frame

	// The work left, from the most urgent to the least.
	started    []func()
	unfinished []*class
	atRest     []func()

	groups  map[receiverKind]*group
	escapes map[escapeCount]int

	reflection
	imports
	doubts
	exposure

	index

	nodes []node
	// sharedCalls holds the lines with a call that leads to functions of several names.
	sharedCalls map[site]bool
	edges       []shortest.Edge[step]
	// ends holds the number of edges at the end of each phase.
	ends  [phases]int
	paths [phases + 1]*shortest.Paths[step]
	// graph is the result, and trails holds the steps to each node that it has been given, by phase.
	graph  *reach.Graph
	trails [phases + 1]map[shortest.Node]trail
}

// An owner is what is known of the project or of one dependency.
type owner struct {
	*program.Owner
	// modules are those of its modules that are loaded.
	modules []*module
	// mentions are the strings of its code that can run.
	mentions []*mention
	traits   trait
	// identifiers holds where its production code names each, once Names is asked.
	identifiers map[string]site
	// tops holds its top-level names, and handed the modules that its code uses as values, once they are asked for.
	tops   []string
	handed map[*module]bool
	// closure holds all that it requires, once dependsOn has been asked.
	closure map[*owner]bool
	// tooling is where tests or tools ask for it, if nothing else loads it.
	tooling *lastStep
	// doubts lists the unread code that could run any part of it.
	doubts []*Gap
	// unpickledAt is where a dependency's production code first loads a pickle.
	unpickledAt *site
	// native lists its compiled modules that running code uses.
	native []*module
}

// New returns a Solver that has run nothing yet. It can already resolve names.
func New(p *program.Program) *Solver {
	s := &Solver{
		program: p, graph: &reach.Graph{},
		unknown: &value{kind: unknownValue}, data: &value{kind: dataValue}, absent: &value{kind: absentValue},
		scalar: &value{kind: scalarValue}, declaredScalar: &value{kind: declaredScalar}, method: &value{kind: builtinMethod},
		values: []*value{nil}, groups: map[receiverKind]*group{}, escapes: map[escapeCount]int{}, onLoad: map[*program.Module][]func(*module){},
		externals: map[string]*value{}, modules: map[*program.Module]*module{},
		owners: map[*program.Owner]*owner{}, names: map[string]*name{},
		nodes: []node{shortest.Start: {phase: Production}},
	}
	s.Solver = pointsto.New(pointsto.Config[constraint]{Apply: s.apply, Limit: maxValues, Unknown: s.idOf(s.unknown), Overflow: s.overflow})
	s.unknownVar, s.scalarVar = s.constant(s.unknown), s.constant(s.scalar)
	s.defUses, s.members = map[*frame]*defUse{}, map[memberKey][]Symbol{}
	s.initImports()
	return s
}

// Solve finds all that can run from the roots, and returns the graph of its calls. Later
// questions add their answers to that. It fails only when ctx ends.
func (s *Solver) Solve(ctx context.Context, roots Roots) (*reach.Graph, error) {
	s.roots = roots
	defer s.program.Wait()
	for s.phase = Production; s.phase < phases; s.phase++ {
		s.start()
		if err := s.settle(ctx); err != nil {
			return nil, err
		}
		s.ends[s.phase] = len(s.edges)
	}
	s.markSharedCalls()
	s.findExposure()
	s.recordCalls()
	s.count()
	return s.graph, nil
}

// settle works until nothing changes. Classes come last, so that their bases are
// known as fully as they can be by the time their members are looked up.
func (s *Solver) settle(ctx context.Context) error {
	for ctx.Err() == nil {
		switch {
		case s.Propagate(ctx):
		case len(s.started) > 0:
			start := s.started[0]
			s.started = s.started[1:]
			start()
		case len(s.unfinished) > 0:
			s.finishClasses()
		case len(s.atRest) > 0:
			waiting := s.atRest
			s.atRest = nil
			for _, work := range waiting {
				work()
			}
		case !s.tryLoose():
			return nil
		}
	}
	return ctx.Err()
}

func (s *Solver) owner(o *program.Owner) *owner {
	known := s.owners[o]
	if known == nil {
		known = &owner{Owner: o}
		s.owners[o], s.ownerOrder = known, append(s.ownerOrder, known)
	}
	return known
}

// label returns how evidence names the owner: "name@version", or "" for the project.
func (o *owner) label() string {
	if o == nil || o.IsProject() {
		return ""
	}
	return reach.Label(o.Package)
}

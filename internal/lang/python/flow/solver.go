// Package flow works out which Python code can run.
//
// It follows functions, classes, instances and modules through variables,
// attributes, arguments and results, starting from the project's code, and only
// looks into a function once something can call it. Whatever it cannot follow
// escapes: a function that escapes is taken as called, and a method of an object
// that escapes is taken as called once any code reads an attribute of that name
// from a value that is unknown. Doubt therefore adds calls, and never drops one.
package flow

import (
	"context"

	"salve/internal/lang/python/program"
	"salve/internal/reach"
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
	// rootFiles holds the paths of the roots' code, once it is needed.
	rootFiles map[string]bool

	program *program.Program
	phase   reach.Phase

	unknown, data, absent          *value
	nothing, unknownCell, dataCell *cell
	externals                      map[string]*value
	modules                        map[*program.Module]*module
	owners                         map[*program.Owner]*owner
	ownerOrder                     []*owner
	names                          map[string]*name
	nameOrder                      []*name
	frames                         []*frame

	// The work left, from the most urgent to the least.
	changed    []*cell
	started    []*frame
	unfinished []*class

	reflection
	imports
	doubts

	index

	nodes []node
	edges []shortest.Edge[step]
	// ends holds the number of edges at the end of each phase.
	ends  [phases]int
	paths [phases]*shortest.Paths[step]
	// graph is the result, and trails holds the steps to each node that it has been given, by phase.
	graph  *reach.Graph
	trails [phases]map[shortest.Node]trail
}

// An owner is what is known of the project or of one dependency.
type owner struct {
	*program.Owner
	// modules are those of its modules that are loaded.
	modules []*module
	// mentions are the strings of its code that can run.
	mentions []*mention
	habits   habit
	// identifiers holds where its production code names each, once Names is asked.
	identifiers map[string]site
	// closure holds all that it requires, once dependsOn has been asked.
	closure map[*owner]bool
	// doubt is set once unread code could run any part of it.
	doubt *Gap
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
		externals: map[string]*value{}, modules: map[*program.Module]*module{},
		owners: map[*program.Owner]*owner{}, names: map[string]*name{},
		nodes: []node{shortest.Start: {phase: Production}},
	}
	s.nothing, s.unknownCell, s.dataCell = constantCell(), constantCell(s.unknown), constantCell(s.data)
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
	s.recordCalls()
	return s.graph, nil
}

// settle works until nothing changes. Classes come last, so that their bases are
// known as fully as they can be by the time their members are looked up.
func (s *Solver) settle(ctx context.Context) error {
	for ctx.Err() == nil {
		switch {
		case len(s.changed) > 0:
			changed := s.changed
			s.changed = nil
			for _, c := range changed {
				s.propagate(c)
			}
		case len(s.started) > 0:
			f := s.started[0]
			s.started = s.started[1:]
			s.run(f)
		case len(s.unfinished) > 0:
			s.finishClasses()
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

// Package usage finds a Java project's entry points, and decides the clauses of notes: what
// its running code calls and names, which values those calls take, and what it sets.
package usage

import (
	"cmp"
	"slices"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/checkout"
	"salve/internal/lang/java/code"
	"salve/internal/lang/java/framework"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/source"
	"salve/internal/vuln"
)

// A Checker answers for one solved program. It is not safe for concurrent use.
type Checker struct {
	program     *callgraph.Program
	files       *checkout.Files
	graph       *reach.Graph
	conventions *framework.Conventions
	entries     map[*callgraph.Method]*entry
	// first holds the first entry point of each kind.
	first  map[string]*callgraph.Method
	bodies map[*callgraph.Method]*body
	reread map[*callgraph.Definition]*code.Class
	checks map[string]reach.Check
	// shape is what its entry points make of the project.
	shape shape
	// mayBeLibrary is set for a command that the build does not make startable.
	mayBeLibrary bool
	accesses     map[field][]callgraph.Use
	numbers      map[string]bool
	trusted      map[code.Ref]bool
	// lambdaTypes holds the interfaces of the project's functions, once they are asked for.
	lambdaTypes map[string]bool
}

// New finds a solved program's entry points, and the best paths from them. The paths of its answers are added to a graph.
func New(program *callgraph.Program, files *checkout.Files, graph *reach.Graph) *Checker {
	c := &Checker{program: program, files: files, graph: graph, conventions: framework.All(), first: map[string]*callgraph.Method{},
		entries: map[*callgraph.Method]*entry{}, bodies: map[*callgraph.Method]*body{}, reread: map[*callgraph.Definition]*code.Class{}, checks: map[string]reach.Check{},
		accesses: map[field][]callgraph.Use{}, numbers: map[string]bool{}, trusted: map[code.Ref]bool{}}
	program.Enter(c.findEntries())
	c.mayBeLibrary = c.shape == command && !files.BuildsCommand()
	return c
}

// Check decides one clause of a note on a package.
func (c *Checker) Check(pkg vuln.Package, clause notes.Clause) reach.Check {
	key := reach.Digest(pkg.Name, pkg.Version, clause)
	if _, known := c.checks[key]; !known {
		c.checks[key] = c.check(pkg, clause)
	}
	return c.checks[key]
}

func (c *Checker) check(pkg vuln.Package, clause notes.Clause) reach.Check {
	switch {
	case len(clause.Call) > 0:
		return c.checkCall(question{clause, pkg})
	case len(clause.Uses) > 0:
		return c.checkUses(question{clause, pkg})
	case clause.Setting != "":
		return c.checkSetting(clause)
	case len(clause.File) > 0:
		return c.checkFile(clause)
	case clause.Release != "":
		return checkRelease(pkg, clause.Release)
	case c.first[clause.Route] != nil && clause.Route != "":
		m := c.first[clause.Route]
		return reach.Check{Outcome: reach.Shown, Says: "the project serves " + c.entries[m].name, Path: c.Store(c.program.PathTo(m))}
	}
	return reach.Check{Outcome: reach.Open}
}

// Store adds a path to the graph. Its end is a node with an edge from each of some lines of the project.
func (c *Checker) Store(path callgraph.Path, sites ...vuln.Evidence) reach.Path {
	path.Trail = c.graph.Extend(0, path.Steps...)
	for _, site := range sites {
		end := c.graph.AddNode(site.Symbol)
		c.graph.AddSite(site, end)
		path.Ends = append(path.Ends, end)
	}
	return path.Path
}

// A question is a clause of a note on a package.
type question struct {
	notes.Clause
	pkg vuln.Package
}

// counts reports whether an archive's use of a class bears on the question. The project's always does.
func (q question) counts(archive *callgraph.Archive, used *callgraph.Class) bool {
	return archive == nil || archive.Name != q.pkg.Name && !slices.Contains(used.Archives(), archive) &&
		!slices.ContainsFunc(q.Except, func(pattern string) bool { return source.Match(pattern, archive.Name) })
}

// A finding is one place that may meet a clause.
type finding struct {
	outcome     reach.Outcome
	says, limit string
	path        callgraph.Path
}

// A tally keeps the worst of the findings on a clause.
type tally struct {
	worst finding
	// sites are the project's lines that may meet it.
	sites []vuln.Evidence
}

func (t *tally) add(f finding) {
	if last := len(f.path.Steps) - 1; f.outcome != reach.Refuted && last >= 0 && f.path.Steps[last].Package == "" {
		t.sites = append(t.sites, f.path.Steps[last])
	}
	rank := func(f finding) int {
		switch {
		case f.path.IsProof() && f.limit == "":
			return 3
		case f.path.IsProof():
			return 2
		case len(f.path.Steps) > 0 && f.path.Steps[len(f.path.Steps)-1].Package == "":
			return 1
		}
		return 0
	}
	if t.worst.says == "" || cmp.Or(cmp.Compare(f.outcome, t.worst.outcome), cmp.Compare(rank(f), rank(t.worst)), cmp.Compare(t.worst.path.Cost, f.path.Cost)) > 0 {
		t.worst = f
	}
}

// result returns the check. Nothing says that no place was found.
func (c *Checker) result(t tally, nothing, assumption string) reach.Check {
	check := reach.Check{Outcome: t.worst.outcome, Says: cmp.Or(t.worst.says, nothing), Limit: t.worst.limit, Path: c.Store(t.worst.path, t.sites...)}
	if check.Outcome == reach.Refuted {
		check.Assumption = assumption
	}
	return check
}

// pathAt returns the way to a line of a method, where a symbol is used.
func (c *Checker) pathAt(m *callgraph.Method, line int32, symbol string) callgraph.Path {
	path := c.program.PathTo(m)
	if last := len(path.Steps) - 1; !path.Steps[last].EntryPoint && path.Steps[last].File == m.Definition.Path && path.Steps[last].Line == int(max(m.Line, 1)) && path.Steps[last].Guess == "" {
		path.Steps = path.Steps[:last]
	}
	path.Steps = append(path.Steps, m.Definition.Place(max(line, m.Line), symbol))
	return path
}

// pathOf returns the way to a declaration or a resource that names a symbol.
func (c *Checker) pathOf(n callgraph.Namer, symbol string) callgraph.Path {
	if n.Method != nil && n.Method.Runs() {
		return c.pathAt(n.Method, n.Line, symbol)
	}
	return placed(n.Place(symbol))
}

// placed returns the path of something that stands in a file, and that no entry point leads to.
func placed(at vuln.Evidence) callgraph.Path {
	return callgraph.Path{Path: reach.Path{Phase: reach.Production, Unexposed: true, Cost: 1 << 20}, Steps: []vuln.Evidence{at}}
}

// who names the code at the end of a path.
func who(path callgraph.Path) string {
	last := path.Steps[len(path.Steps)-1]
	return cmp.Or(last.Package, reach.Place(last))
}

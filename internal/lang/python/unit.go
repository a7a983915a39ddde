package python

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"salve/internal/lang/python/checkout"
	"salve/internal/lang/python/flow"
	"salve/internal/lang/python/program"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/source"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A unit is one environment, with the project's code that runs on it.
type unit struct {
	status  status.Sink
	reader  *program.Reader
	tree    *source.Tree
	files   *checkout.Checkout
	whole   *wholeProject
	env     environment
	roots   flow.Roots
	sources sources
	// notes are those on its findings, by digest.
	notes map[string]notes.Note
	// blind is unread code that could reach any package, or nil.
	blind *reach.Gap
	// checks holds what has been found of each of their clauses.
	checks map[string]reach.Check
	table  table
	// resolver resolves names, and has solved nothing. It is made when it is first needed.
	resolver *flow.Solver
}

// A wholeProject holds what all units share, so that each does not go through all the others' files.
type wholeProject struct {
	digest string
	layout func() *program.Layout
}

func readWhole(tree *source.Tree, files *checkout.Checkout) *wholeProject {
	// The gaps, ignore rules and compiled sources say which absent code matters.
	values := []any{runtime.GOOS, files.Code, files.Unread, tree.Gaps, tree.Excluded}
	for _, file := range tree.Files {
		if path.Base(file) == ".gitignore" {
			values = append(values, tree.IgnoreRules(path.Dir(file)))
		} else if slices.Contains(compiledEndings, path.Ext(file)) {
			values = append(values, file)
		}
	}
	return &wholeProject{reach.Digest(values...), sync.OnceValue(func() *program.Layout {
		var paths []string
		for _, file := range files.Code {
			if file.Inline == "" {
				paths = append(paths, file.Path)
			}
		}
		return program.LayOut(tree.Root, paths)
	})}
}

// A table is what is stored beside the graph.
type table struct {
	Definitions flow.Definitions
	// Noted holds the search for each note, by digest. A condition is traced through
	// values that only the solver has, so these are made while it is there.
	Noted map[string]reach.Search
	// Native holds, by package, its compiled code that is called and could call any of its Python.
	Native map[string]reach.Gap
}

func (u *unit) Has(pkg vuln.Package) bool {
	return slices.ContainsFunc(u.env.packages, func(own vuln.Package) bool { return releaseOf(own) == releaseOf(pkg) })
}

func (u *unit) Table() any { return &u.table }

func (u *unit) Covers(context.Context) bool {
	for digest := range u.notes {
		if _, searched := u.table.Noted[digest]; !searched {
			return false
		}
	}
	return true
}

func (u *unit) Key(context.Context) *reach.Key {
	key := reach.NewKey("python", u.tree.Root, u.env.group.Dir, u.env.ordinal)
	key.Add(u.whole.digest, u.roots, u.env.packages, u.sources.missing, u.env.group.Incomplete)
	for _, o := range u.sources.read {
		key.Add(o.Package, *o.Dist)
		for _, file := range o.Dist.Files {
			if program.IsTemplate(file) || program.MayBePickle(file) || program.IsStartupFile(file) {
				key.AddFile(filepath.Join(o.Root, file))
			}
		}
	}
	return key
}

func (u *unit) Build(ctx context.Context) (*reach.Graph, error) {
	defer u.status.Begin("Following calls", 0, status.Items).Done()
	solver := flow.New(program.New(u.whole.layout(), u.sources.read, u.reader))
	g, err := solver.Solve(ctx, u.roots)
	if err != nil {
		return nil, err
	}
	u.describePackages(solver, g)
	u.checks = map[string]reach.Check{}
	u.table = table{Definitions: solver.Definitions(), Noted: map[string]reach.Search{}, Native: map[string]reach.Gap{}}
	for _, o := range u.sources.read {
		if gap := solver.NativeGap(o); gap != nil {
			u.table.Native[o.Package.Name] = *gap
		}
	}
	for _, digest := range slices.Sorted(maps.Keys(u.notes)) {
		note := u.notes[digest]
		u.table.Noted[digest] = reach.Search{}
		if o := u.owner(note.Package); o != nil && g.Package(o.Package).Phase == reach.Production && ctx.Err() == nil {
			u.table.Noted[digest] = u.searchNote(solver, g.Package(o.Package), reach.Noted(note))
		}
	}
	g.Inputs = u.reader.Digests()
	g.Editable = u.editable(g.Inputs)
	return g, ctx.Err()
}

func (u *unit) names() *flow.Solver {
	if u.resolver == nil {
		u.resolver = flow.New(program.New(program.LayOut(u.tree.Root, nil), u.sources.read, u.reader))
	}
	return u.resolver
}

// owner returns the dependency of that name, or nil if its source was not read.
func (u *unit) owner(name string) *program.Owner {
	if at := slices.IndexFunc(u.sources.read, func(o *program.Owner) bool { return o.Package.Name == name }); at >= 0 {
		return u.sources.read[at]
	}
	return nil
}

// Routes also takes a name without its module, such as Session.send.
func (u *unit) Routes(_ context.Context, g *reach.Graph, symbol string) (routes []reach.Route) {
	found := u.names().Resolve(symbol)
	if len(found) == 0 {
		for _, o := range u.sources.read {
			if len(g.Package(o.Package).Steps) > 0 {
				found = append(found, u.names().ResolveWithin(o, symbol)...)
			}
		}
	}
	for _, definition := range found {
		routes = append(routes, reach.Route{Symbol: definition.String(), Path: u.table.Definitions.Path(definition)})
	}
	return routes
}

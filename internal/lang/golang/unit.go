package golang

import (
	"context"
	"fmt"
	"path"
	"slices"

	"golang.org/x/mod/module"
	"golang.org/x/sync/errgroup"

	"salve/internal/lang/golang/calls"
	"salve/internal/lang/golang/ecosystem"
	"salve/internal/lang/golang/gotool"
	"salve/internal/lang/golang/program"
	"salve/internal/lang/golang/templates"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/vuln"
)

const parallelFetches = 4

// A question is one build of a module or workspace.
type question struct {
	program.Request
	settings gotool.Settings
	notes    *notes.Set
	// watch is what their clauses ask about.
	watch calls.Watch
}

func (q question) requires(name, version string) bool {
	return slices.ContainsFunc(q.Required, func(pkg vuln.Package) bool { return pkg.Name == name && pkg.Version == version })
}

// file names the unit for a reader.
func (q question) file() string {
	if q.Unit.Workspace {
		return path.Join(q.Unit.Dir, "go.work")
	}
	return path.Join(q.Unit.Dir, "go.mod")
}

// A unit is a module or a workspace. Which of its builds are analysed depends on its
// findings, so its graph holds the paths to their flaws, and no others.
type unit struct {
	question
	frontEnd *FrontEnd
	findings []vuln.Finding
	table    table
	// explored is the plain build, once a route is asked for that is not stored.
	explored *analysis
}

// A table is what is stored beside the graph.
type table struct {
	// Answers holds one for each finding, by [unit.keyOf].
	Answers map[string]answer
	// Fitting holds the digests of the notes that speak of the releases in use.
	Fitting map[string]bool
	Routes  map[string][]reach.Route
	// Inputs holds the digest of each part of the project that the analysis turned out to need.
	Inputs map[string]string
}

type answer struct {
	Search reach.Search
	// Located is the digest of the flaw, unless a note gave that or none was needed.
	Located string
	// Open is the flaw's, once its fix has been weighed against the build.
	Open string
}

func (u *unit) keyOf(f vuln.Finding) string {
	note, noted := reach.NoteOn(u.frontEnd.Notes, f)
	return reach.Digest(f.IDs(), reach.Label(f.Package), note, noted, f.Platforms)
}

func (u *unit) Has(pkg vuln.Package) bool { return u.requires(pkg.Name, pkg.Version) }

func (u *unit) Table() any { return &u.table }

// Key counts only which releases the module cache has, since that never changes one.
func (u *unit) Key(context.Context) *reach.Key {
	key := reach.NewKey("go", u.Tree.Root, u.file())
	key.Add(u.settings, u.Tree.Digest(u.Unit), u.Unit, u.Plan)
	for _, pkg := range u.Required {
		key.Add(pkg.Name, pkg.Version, pkg.Via)
		key.AddFile(u.Tool.CacheFile(module.Version{Path: pkg.Name, Version: "v" + pkg.Version}, ".ziphash"))
	}
	return key
}

func (u *unit) Covers(ctx context.Context) bool {
	return u.isUnchanged(u.table.Inputs) && !slices.ContainsFunc(u.findings, func(f vuln.Finding) bool {
		kept, known := u.table.Answers[u.keyOf(f)]
		return !known || kept.Located != "" && kept.Located != digestOf(u.frontEnd.Locate(ctx, f))
	})
}

func (u *unit) Build(ctx context.Context) (*reach.Graph, error) {
	g := &reach.Graph{}
	u.table = table{Answers: map[string]answer{}, Fitting: map[string]bool{}, Routes: map[string][]reach.Route{}, Inputs: map[string]string{}}
	var lookups []*lookup
	plain, err := u.frontEnd.read(ctx, u.question)
	if err == nil {
		lookups = u.locateAll(ctx, plain)
		err = u.frontEnd.follow(ctx, plain, plain.depthFor(lookups))
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		fault := fmt.Sprintf("the Go findings in %s stay undecided: %v", u.file(), err)
		u.frontEnd.Status.Warn(fault)
		status.ReportFault(ctx, vuln.FaultAnalysis, fault)
		for _, pkg := range u.Required {
			g.Packages = append(g.Packages, reach.Package{Source: reach.Source{Package: pkg}, Unread: fmt.Sprintf("The go command could not list the packages of %s: %v.", u.file(), err)})
		}
		g.Incomplete = true
		return g, nil
	}
	g.Assumption = plain.assumption
	for _, pkg := range u.Required {
		g.Packages = append(g.Packages, plain.describe(pkg))
	}
	// The standard library that was read is the installed one, of whatever version.
	if read := plain.packagesOf(program.Stdlib); len(read) > 0 {
		g.Packages = append(g.Packages, plain.describe(vuln.Package{Ecosystem: ecosystem.Go, Name: program.Stdlib, Version: read[0].Module.Version}))
	}
	u.searchAll(ctx, g, plain, lookups)
	u.table.Inputs = plain.inputs()
	for name, count := range plain.counters {
		g.Count(name, count)
	}
	// A download that failed may work the next time.
	g.Incomplete = plain.reportUndownloaded(ctx) || !u.Tool.Offline() && plain.lacksDownloads()
	return g, ctx.Err()
}

// locateAll returns the flaw of each finding in a module that may ship.
func (u *unit) locateAll(ctx context.Context, plain *analysis) (lookups []*lookup) {
	var fetches errgroup.Group
	fetches.SetLimit(parallelFetches)
	for _, f := range u.findings {
		u.table.Answers[u.keyOf(f)] = answer{}
		if !plain.mayShip(f.Package.Name) {
			continue
		}
		l := &lookup{finding: f}
		lookups = append(lookups, l)
		if note, ok := reach.NoteOn(u.frontEnd.Notes, f); ok && slices.ContainsFunc(note.Symbols, func(name string) bool { return plain.locate(f.Package, name).exists() }) {
			l.flaw, u.table.Fitting[reach.Digest(note)] = reach.Noted(note), true
			continue
		}
		fetches.Go(func() error {
			l.flaw = u.frontEnd.Locate(ctx, f)
			return nil
		})
	}
	_ = fetches.Wait() // a failure is part of the flaw
	return lookups
}

// searchAll fills the table with the search for each flaw in a release that is loaded.
func (u *unit) searchAll(ctx context.Context, g *reach.Graph, plain *analysis, lookups []*lookup) {
	lookups = slices.DeleteFunc(lookups, func(l *lookup) bool {
		pkg := g.Package(l.finding.Package)
		return pkg.Unread != "" || pkg.Phase != reach.Production
	})
	located := map[*lookup]string{}
	for _, l := range lookups {
		if l.flaw.Note == nil {
			located[l] = digestOf(l.flaw)
		}
		if file := plain.changedAsset(l.finding.Package, l.flaw.Fix); file != "" {
			l.flaw.Open = "the fix may be in " + file + ", which is not Go code that could be compared"
		}
		l.found = plain.search(g, l.finding.Package, l.flaw)
		l.found.Checks = plain.checkAll(g, l)
		u.recordRoutes(g, plain, l.flaw)
	}
	u.weighBuilds(ctx, g, plain, lookups)
	for _, l := range lookups {
		u.table.Answers[u.keyOf(l.finding)] = answer{l.found, located[l], l.flaw.Open}
	}
}

func (u *unit) recordRoutes(g *reach.Graph, a *analysis, flaw reach.Flaw) {
	for _, s := range flaw.Suspects {
		if s.Weight > reach.Changed {
			u.table.Routes[s.Name] = append(u.table.Routes[s.Name], a.routes(g, s.Name)...)
		}
	}
}

func (u *unit) Fits(_ *reach.Graph, _ *reach.Package, note notes.Note) bool {
	return u.table.Fitting[reach.Digest(note)]
}

func (u *unit) Search(_ *reach.Graph, _ *reach.Package, finding vuln.Finding, flaw *reach.Flaw) reach.Search {
	kept := u.table.Answers[u.keyOf(finding)]
	note, _ := reach.NoteOn(u.notes, finding)
	flaw.Open, flaw.Needs = kept.Open, slices.Concat(flaw.Needs, platformClauses(note, finding.Advisory))
	return kept.Search
}

// allTemplates stands among a table's inputs for every file that may be a template. No path is empty.
const allTemplates = ""

func (q question) digestOf(name string) string {
	if name == allTemplates {
		return templates.Digest(q.Tree.Tree)
	}
	return q.Tree.DigestOf(name)
}

package java

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"salve/internal/lang/java/checkout"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/vuln"
)

const parallelFixes = 8

// A unit is one program. Its graph holds the paths of its findings, and no others.
type unit struct {
	frontEnd *FrontEnd
	project  reach.Project
	part
	list     func() *checkout.Files
	findings []vuln.Finding
	table    table
	// jars is set once they have been fetched, and explored once a route is asked for that is not stored.
	jars     []*fetched
	explored *analysis
}

// A table is what is stored beside the graph.
type table struct {
	// Answers holds one for each finding, by [unit.keyOf].
	Answers map[string]answer
	// Fitting holds the digests of the notes that speak of the releases in use.
	Fitting map[string]bool
	Routes  map[string][]reach.Route
}

type answer struct {
	Search reach.Search
	// Located is the digest of the flaw, unless a note gave that or none was needed.
	Located string
}

func (u *unit) keyOf(f vuln.Finding) string {
	note, complete := reach.NoteOn(u.frontEnd.Notes, f)
	return reach.Digest(f.IDs(), reach.Label(f.Package), note, complete, isGadget(f.Advisory))
}

func digestOf(flaw reach.Flaw) string { return reach.Digest(flaw.Suspects, flaw.Open, flaw.Origin) }

func (u *unit) Has(pkg vuln.Package) bool {
	return slices.ContainsFunc(u.judged, pkg.SameRelease)
}

func (u *unit) Table() any { return &u.table }

func (u *unit) Key(ctx context.Context) *reach.Key {
	tree, files := u.project.Tree, u.list()
	key := reach.NewKey("java", tree.Root, u.group.Dir, u.name)
	key.Add(u.group.Packages, u.compileOnly, u.group.Unknown, u.group.Incomplete, u.group.Plugins, u.project.Deployment.Inline, u.project.Deployment.Images, files.All())
	key.Add(u.linuxImage())
	for _, gap := range tree.Gaps {
		key.Add(gap.Path, gap.Why)
	}
	for _, c := range u.project.Deployment.Commands {
		key.Add(c.Args, c.Env, c.Stage, c.File, c.Line)
	}
	for _, file := range slices.Concat(files.Sources, files.Classes, files.Archives, slices.DeleteFunc(slices.Clone(files.Others), func(file string) bool { return !files.MayBeRead(file) })) {
		key.AddFile(filepath.Join(tree.Root, filepath.FromSlash(file)))
		// The times decide whether a class is current.
		if info, err := fs.Stat(tree.FS(), file); err == nil && len(files.Classes) > 0 {
			key.Add(info.ModTime().UnixNano())
		}
	}
	if hasCode(files) {
		for _, j := range u.fetchJars(ctx, files) {
			key.AddFile(j.file)
		}
	}
	return key
}

func hasCode(files *checkout.Files) bool { return len(files.Sources)+len(files.Classes) > 0 }

func (u *unit) Covers(ctx context.Context) bool {
	return !slices.ContainsFunc(u.findings, func(f vuln.Finding) bool {
		kept, known := u.table.Answers[u.keyOf(f)]
		return !known || kept.Located != "" && kept.Located != digestOf(u.frontEnd.Locate(ctx, f))
	})
}

func (u *unit) Build(ctx context.Context) (*reach.Graph, error) {
	g := &reach.Graph{}
	u.table = table{Answers: map[string]answer{}, Fitting: map[string]bool{}, Routes: map[string][]reach.Route{}}
	// The notes are parsed on first use, which can go on beside the analysis.
	var parsing sync.WaitGroup
	parsing.Go(func() {
		for _, f := range u.findings {
			u.frontEnd.Notes.For(f.Package, f.Advisory)
		}
	})
	a, err := u.analyse(ctx, g)
	if parsing.Wait(); err != nil {
		return nil, err
	}
	g.Assumption, g.Incomplete = a.assumption(), a.reportFaults(ctx)
	for _, pkg := range u.group.Packages {
		g.Packages = append(g.Packages, a.describe(pkg))
	}
	flaws := make([]*reach.Flaw, len(u.findings))
	var fetches errgroup.Group
	fetches.SetLimit(parallelFixes)
	for i, f := range u.findings {
		u.table.Answers[u.keyOf(f)] = answer{}
		if pkg := g.Package(f.Package); pkg.Unread != "" || pkg.Phase != reach.Production {
			continue
		} else if note, ok := reach.NoteOn(u.frontEnd.Notes, f); ok && a.fits(note) {
			flaws[i], u.table.Fitting[reach.Digest(note)] = new(reach.Noted(note)), true
			continue
		}
		fetches.Go(func() error {
			flaws[i] = new(u.frontEnd.Locate(ctx, f))
			return nil
		})
	}
	_ = fetches.Wait() // a failure is part of the flaw
	for i, f := range u.findings {
		if flaws[i] != nil && ctx.Err() == nil {
			u.record(a, g, f, *flaws[i])
		}
	}
	// A note's clause may read any file, and the key has only those that every analysis reads.
	g.Inputs = map[string]string{}
	for _, file := range slices.DeleteFunc(a.files.Opened(), a.files.MayBeRead) {
		file = filepath.Join(u.project.Tree.Root, filepath.FromSlash(file))
		g.Inputs[file] = reach.Stamp(file)
	}
	return g, ctx.Err()
}

func (u *unit) record(a *analysis, g *reach.Graph, f vuln.Finding, flaw reach.Flaw) {
	note, _ := u.frontEnd.Notes.For(f.Package, f.Advisory)
	found := answer{Search: a.search(g.Package(f.Package), f, flaw, note)}
	if flaw.Note == nil {
		found.Located = digestOf(flaw)
	}
	u.table.Answers[u.keyOf(f)] = found
	for _, s := range flaw.Suspects {
		if s.Weight > reach.Changed {
			u.table.Routes[s.Name] = a.routes(s.Name)
		}
	}
}

func (u *unit) Fits(_ *reach.Graph, _ *reach.Package, note notes.Note) bool {
	return u.table.Fitting[reach.Digest(note)]
}

func (u *unit) Search(_ *reach.Graph, _ *reach.Package, finding vuln.Finding, flaw *reach.Flaw) reach.Search {
	if flaw.Note != nil && flaw.Note.Platform == notes.Windows {
		flaw.Needs = append(slices.Clip(flaw.Needs), notes.Clause{Fact: notes.Windows, Ask: "Does production run on Windows?"})
	}
	return u.table.Answers[u.keyOf(finding)].Search
}

func (u *unit) Routes(ctx context.Context, g *reach.Graph, symbol string) []reach.Route {
	if routes, stored := u.table.Routes[symbol]; stored {
		return routes
	}
	if u.explored == nil {
		u.explored, _ = u.analyse(ctx, g) // it fails only when ctx ends
	}
	if u.explored == nil {
		return nil
	}
	return u.explored.routes(symbol)
}

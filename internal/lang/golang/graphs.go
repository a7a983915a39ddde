package golang

import (
	"context"
	"path/filepath"
	"runtime"

	"salve/internal/lang/golang/calls"
	"salve/internal/lang/golang/mention"
	"salve/internal/reach"
)

// A keptGraph is the call graph of one build. It does not depend on the findings.
type keptGraph struct {
	Graph calls.Stored
	// Inputs is like [table.Inputs], and is set if the graph rests on templates.
	Inputs map[string]string
}

// graphOf returns a build's call graph: the one that is kept, if no code that may run has changed.
// It frees the program's text, and fails only when ctx ends.
func (f *FrontEnd) graphOf(ctx context.Context, a *analysis, d depth) (*calls.Graph, error) {
	excerpt := a.bound.Excerpt(ctx, d.follows)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	layout := calls.NewLayout(a.program, a.bound, excerpt)
	a.shed(excerpt)
	key := reach.NewKey(a.Tree.Root, a.file(), a.Build.Settings(), d)
	key.Add(layout.Digest, a.Tree.Gaps, a.Tree.Excluded, a.watch)
	shelf := reach.Shelf("")
	if f.CacheDir != "" {
		shelf = reach.Shelf(filepath.Join(f.CacheDir, "calls"))
	}
	if kept := (keptGraph{}); shelf.Load(key, &kept) && a.isUnchanged(kept.Inputs) {
		a.templates.Used, a.counters["go.graphs.reused"] = kept.Inputs != nil, 1
		return layout.Restore(kept.Graph), nil
	}
	g, err := calls.Build(ctx, a.program, a.bound, excerpt, a.templates, a.watch)
	if err != nil {
		return nil, err
	}
	// Most of the heap has just become garbage. Left alone, it would first grow to twice that size.
	runtime.GC()
	a.counters.Add(g.Counters)
	if g.Fault == "" {
		kept := keptGraph{Graph: layout.Store(g)}
		if a.templates.Used {
			kept.Inputs = a.inputs()
		}
		shelf.Store(key, kept)
	}
	return g, nil
}

// inputs returns the digest of each part of the project that the analysis needed, and that its key does not cover.
func (a *analysis) inputs() map[string]string {
	inputs := map[string]string{}
	for _, name := range a.program.Unlisted {
		inputs[name] = a.digestOf(name)
	}
	if a.templates.Used {
		inputs[allTemplates] = a.digestOf(allTemplates)
	}
	return inputs
}

func (q question) isUnchanged(inputs map[string]string) bool {
	for name, digest := range inputs {
		if q.digestOf(name) != digest {
			return false
		}
	}
	return true
}

// shed frees the text outside an excerpt. Unless the analysis is for exploring, it also
// frees the dead declarations that no flaw names.
func (a *analysis) shed(excerpt mention.Excerpt) {
	for _, pkg := range a.program.Packages {
		a.counters["go.packages"]++
		for _, file := range pkg.Files {
			a.counters["go.bytes.read"] += file.Size()
			for _, piece := range excerpt[file] {
				a.counters["go.bytes.checked"] += len(piece.Text())
			}
			if _, needed := excerpt[file]; !needed {
				file.Release()
			}
		}
	}
	if a.exploring {
		return
	}
	named := map[*mention.Decl]bool{}
	for _, t := range a.targets {
		for _, d := range t.decls {
			named[d] = true
		}
	}
	a.bound.ForgetDead(named)
}

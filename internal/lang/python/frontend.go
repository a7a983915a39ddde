// Package python finds what a Python project can run, through its own code and its
// dependencies'. It reads that code and never runs it.
package python

import (
	"context"
	"fmt"
	"path"
	"slices"

	"salve/internal/lang/python/checkout"
	"salve/internal/lang/python/program"
	"salve/internal/lang/python/pydist"
	"salve/internal/lang/python/pypi"
	"salve/internal/lang/python/summary"
	"salve/internal/lang/python/symbols"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/source"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A FrontEnd is the [reach.FrontEnd] for PyPI packages.
type FrontEnd struct {
	// Index supplies the source that no environment has.
	Index *pypi.Client
	Fixes *symbols.Deriver
	Notes *notes.Set
	// CacheDir keeps module summaries. None are kept if it is empty.
	CacheDir string
	Status   status.Sink
}

// Units implements [reach.FrontEnd]. It gives one unit for each environment.
func (f *FrontEnd) Units(ctx context.Context, project reach.Project, findings []vuln.Finding) ([]reach.Unit, error) {
	files, err := checkout.Scan(ctx, project.Tree, project.Deployment)
	if err != nil {
		return nil, fmt.Errorf("reading the project: %w", err)
	}
	reader := program.NewReader(summary.Cache{Dir: f.CacheDir})
	var units []reach.Unit
	whole := readWhole(project.Tree, files)
	for _, env := range environments(project.Groups, findings) {
		u := &unit{status: f.Status, reader: reader.Fork(), whole: whole, tree: project.Tree, files: files, env: env, sources: f.sources(ctx, env), notes: map[string]notes.Note{}}
		u.roots = env.roots(files, project.Groups, u.sources)
		if installed, ok := env.group.Env.(*pydist.Env); ok {
			u.roots.Python = installed.Python
		}
		for _, i := range env.findings {
			if note, ok := reach.NoteOn(f.Notes, findings[i]); ok {
				u.notes[reach.Digest(note)] = note
			}
		}
		units = append(units, u)
	}
	return units, nil
}

// TakesAnyRelease implements [reach.Unlocked].
func (f *FrontEnd) TakesAnyRelease(tree *source.Tree) bool {
	return slices.ContainsFunc(tree.Files, func(file string) bool { return path.Ext(file) == ".py" || path.Ext(file) == ".ipynb" })
}

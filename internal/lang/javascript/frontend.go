// Package javascript finds what a JavaScript or TypeScript project can run, through its
// own code and its dependencies'. It runs none of that code.
package javascript

import (
	"context"
	"fmt"

	"salve/internal/lang/javascript/checkout"
	"salve/internal/lang/javascript/npm"
	"salve/internal/lang/javascript/symbols"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A FrontEnd is the [reach.FrontEnd] for npm packages.
type FrontEnd struct {
	// Registry supplies the source that node_modules lacks.
	Registry *npm.Client
	Fixes    *symbols.Deriver
	// Notes are those whose clauses are checked.
	Notes *notes.Set
	// CacheDir keeps the summaries of files. None are kept if it is empty.
	CacheDir string
	Status   status.Sink
}

// Units implements [reach.FrontEnd]. It gives one unit for each lockfile.
func (f *FrontEnd) Units(ctx context.Context, project reach.Project, findings []vuln.Finding) ([]reach.Unit, error) {
	files, err := checkout.Scan(ctx, project.Tree, project.Deployment)
	if err != nil {
		return nil, fmt.Errorf("reading the project: %w", err)
	}
	var units []reach.Unit
	whole := readWhole(project, files)
	for _, group := range project.Groups {
		if sub := newSubproject(project.Tree, files, group, project.Groups, findings); len(sub.roots.Watched) > 0 {
			sub.roots.Summaries.Dir = f.CacheDir
			for _, finding := range findings {
				if note, found := f.Notes.For(finding.Package, finding.Advisory); found && sub.Has(finding.Package) {
					sub.notes = append(sub.notes, noted{reach.Label(finding.Package), note})
				}
			}
			sub.deployment = project.Deployment
			sub.frontEnd, sub.whole, units = f, whole, append(units, sub)
		}
	}
	return units, nil
}

// Locate implements [reach.FrontEnd].
func (f *FrontEnd) Locate(ctx context.Context, finding vuln.Finding) reach.Flaw {
	fix, err := f.Fixes.Derive(ctx, finding.Package.Name, finding.Advisory)
	return reach.Derived(finding.Advisory, fix, err, symbols.Named)
}

// Hunks implements [reach.FrontEnd].
func (f *FrontEnd) Hunks(ctx context.Context, finding vuln.Finding) ([]reach.Hunk, error) {
	return f.Fixes.Hunks(ctx, finding.Package.Name, finding.Advisory)
}

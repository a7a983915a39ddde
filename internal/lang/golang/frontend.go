// Package golang finds what a Go project can run, through its own
// code and its dependencies'. It reads that code and never builds or runs it.
//
// Two analyses meet here. A call graph of each build that matters shows what is
// reached, and a bound from syntax alone shows what cannot be, in any build.
package golang

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"salve/internal/lang/golang/builds"
	"salve/internal/lang/golang/gotool"
	"salve/internal/lang/golang/program"
	"salve/internal/lang/golang/symbols"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A FrontEnd is the [reach.FrontEnd] for Go modules.
type FrontEnd struct {
	Tool   *gotool.Client
	Fixes  *symbols.Deriver
	Notes  *notes.Set
	Status status.Sink
	// CacheDir keeps call graphs. None are kept if it is empty.
	CacheDir string
}

// Units implements [reach.FrontEnd]. It gives one unit for each module or workspace.
func (f *FrontEnd) Units(_ context.Context, project reach.Project, findings []vuln.Finding) (units []reach.Unit, _ error) {
	settings, err := f.Tool.Settings()
	if errors.Is(err, gotool.ErrNotInstalled) {
		return nil, fmt.Errorf("%w; install Go", err)
	} else if err != nil {
		return nil, err
	}
	tree := program.Index(project.Tree, settings.Root, settings.ModCache)
	plan := builds.Read(project.Tree, project.Deployment, settings.Requested(builds.Plain.Target))
	watch := watchOf(f.Notes)
	var modules []string
	for _, group := range project.Groups {
		modules = append(modules, group.Dir)
	}
	for _, part := range tree.Units(modules) {
		u := &unit{frontEnd: f, question: question{Request: program.Request{Tool: f.Tool, Tree: tree, Unit: part, Plan: plan, Build: builds.Plain}, settings: settings, notes: f.Notes, watch: watch}}
		for _, group := range project.Groups {
			if slices.Contains(part.Modules, group.Dir) {
				u.Required = append(u.Required, group.Packages...)
			}
		}
		if u.findings = slices.DeleteFunc(slices.Clone(findings), func(finding vuln.Finding) bool { return !u.Has(finding.Package) }); len(u.findings) > 0 {
			units = append(units, u)
		}
	}
	return units, nil
}

// Hunks implements [reach.FrontEnd].
func (f *FrontEnd) Hunks(ctx context.Context, finding vuln.Finding) ([]reach.Hunk, error) {
	note, _ := f.Notes.For(finding.Package, finding.Advisory)
	return f.Fixes.Hunks(ctx, finding.Package, finding.Advisory, slices.Concat(note.Symbols, finding.Symbols))
}

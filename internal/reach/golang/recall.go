package golang

import (
	"context"
	"fmt"
	"path"
	"slices"

	"golang.org/x/mod/module"

	"salve/internal/reach/flaw"
	"salve/internal/reach/golang/program"
	"salve/internal/reach/recall"
	"salve/internal/registry/gotool"
	"salve/internal/vuln"
)

// A question is the findings of one module or workspace.
type question struct {
	program.Request
	settings gotool.Settings
	findings []vuln.Finding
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

func (q question) slot() string { return fmt.Sprintf("%q %q", q.Tree.Root, q.file()) }

// digest identifies a question. The module cache never changes a release, so all
// that counts there is which releases it has.
func (a *Analyzer) digest(q question) string {
	asked := recall.NewQuestion()
	asked.Add(q.settings, q.Tree.Digest, q.Unit, a.Exclude)
	for _, pkg := range q.Required {
		asked.Add(pkg.Name, pkg.Version)
		asked.AddFile(a.Tool.CacheFile(module.Version{Path: pkg.Name, Version: "v" + pkg.Version}, ".ziphash"))
	}
	for _, f := range q.findings {
		note, _ := a.Notes.For(f.Package, f.Advisory)
		asked.Add(f.IDs(), f.Package.Name, f.Package.Version, f.Symbols, note, flaw.AllNoted(a.Notes, f))
	}
	return asked.Digest()
}

// recall returns the kept verdicts on a question, if they still stand.
func (a *Analyzer) recall(ctx context.Context, q question) ([]vuln.Verdict, bool) {
	return recall.Cache(a.CacheDir).Get(q.slot(), recall.Current{
		Question: a.digest(q), Findings: len(q.findings),
		Fix: func(i int) string { return a.derive(ctx, q.findings[i]).digest() },
	})
}

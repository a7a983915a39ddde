package golang

import (
	"context"
	"fmt"
	"path"
	"slices"

	"golang.org/x/mod/module"

	"salve/internal/reach/flaw"
	"salve/internal/reach/golang/program"
	"salve/internal/reach/golang/templates"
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
	asked.Add(q.settings, q.Tree.Digest, q.Unit, q.Plan)
	for _, pkg := range q.Required {
		asked.Add(pkg.Name, pkg.Version, pkg.Via)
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
		Unchanged: q.unchanged,
		Fix:       func(i int) string { return a.derive(ctx, q.findings[i]).digest() },
	})
}

// allTemplates stands among a verdict's inputs for every file that may be a template. No path is empty.
const allTemplates = ""

// inputs returns the digests of what the verdicts rest on beyond their question.
func (j *judge) inputs() map[string]string {
	names, digests := j.program.Unlisted, map[string]string{}
	if j.templates.Used {
		names = append(slices.Clip(names), allTemplates)
	}
	for _, name := range names {
		digests[name] = j.digestOf(name)
	}
	return digests
}

func (q question) unchanged(inputs map[string]string) bool {
	for name, digest := range inputs {
		if q.digestOf(name) != digest {
			return false
		}
	}
	return true
}

func (q question) digestOf(name string) string {
	if name == allTemplates {
		return templates.Digest(q.Tree.Tree)
	}
	return q.Tree.DigestOf(name)
}

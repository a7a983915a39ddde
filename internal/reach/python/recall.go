package python

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"salve/internal/reach/flaw"
	"salve/internal/reach/python/checkout"
	"salve/internal/reach/python/flow"
	"salve/internal/reach/python/program"
	"salve/internal/reach/recall"
	"salve/internal/source"
	"salve/internal/vuln"
)

// A question is the findings of one environment, with all that their verdicts
// depend on apart from the content of code files and fixes.
type question struct {
	tree     *source.Tree
	files    *checkout.Checkout
	env      environment
	roots    flow.Roots
	sources  sources
	findings []vuln.Finding
}

// An answer is a question's verdicts.
type answer = recall.Answer

// slot names the one answer that is kept for an environment.
func (q question) slot() string {
	return fmt.Sprintf("%q %q %q", q.tree.Root, q.env.group.Dir, releaseOf(q.findings[0].Package))
}

// digest identifies a question, as this build of salve would answer it.
func (a *Analyzer) digest(q question) string {
	asked := recall.NewQuestion()
	asked.Add(runtime.GOOS, q.files.Code, q.files.Unread, q.roots, q.env.packages, q.sources.missing, q.env.group.Incomplete)
	// These say which absent code matters.
	asked.Add(q.tree.Gaps, q.tree.Excluded)
	for _, file := range q.tree.Files {
		if path.Base(file) == ".gitignore" {
			asked.Add(q.tree.IgnoreRules(path.Dir(file)))
		} else if slices.Contains(compiledEndings, path.Ext(file)) {
			asked.Add(file)
		}
	}
	for _, o := range q.sources.read {
		asked.Add(o.Package, *o.Dist)
		for _, file := range o.Dist.Files {
			if program.IsTemplate(file) || program.MayBePickle(file) || program.IsStartupFile(file) {
				asked.AddFile(filepath.Join(o.Root, file))
			}
		}
	}
	for _, f := range q.findings {
		note, _ := a.Notes.For(f.Package, f.Advisory)
		asked.Add(f.IDs(), releaseOf(f.Package), note, flaw.AllNoted(a.Notes, f))
	}
	return asked.Digest()
}

// recall returns the kept verdicts on a question, if they still stand.
func (a *Analyzer) recall(ctx context.Context, q question, digest string) ([]vuln.Verdict, bool) {
	return recall.Cache(a.CacheDir).Get(q.slot(), recall.Current{
		Question: digest, Findings: len(q.findings), Unchanged: program.Unchanged,
		Fix: func(i int) string { return a.derive(ctx, q.findings[i]).Digest() },
	})
}

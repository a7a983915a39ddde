package python

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"salve/internal/reach/fixdiff"
	"salve/internal/reach/flaw"
	"salve/internal/reach/python/symbols"
	"salve/internal/status"
	"salve/internal/vuln"
)

// judgeAll returns the verdicts on the findings. Fixes are fetched only for
// the packages that are loaded.
func (a *Analyzer) judgeAll(ctx context.Context, j *judge, findings []vuln.Finding) answer {
	verdicts, flaws := make([]vuln.Verdict, len(findings)), make([]flaw.Flaw, len(findings))
	var loaded []int
	for i, f := range findings {
		var decided bool
		if verdicts[i], decided = j.byImport(f.Package); !decided {
			loaded = append(loaded, i)
		}
	}
	task := a.Status.Begin("Reading fixes", int64(len(loaded)), status.Items)
	var fetches errgroup.Group
	fetches.SetLimit(parallelFetches)
	for _, i := range loaded {
		f := findings[i]
		note, ok := a.Notes.For(f.Package, f.Advisory)
		if ok && flaw.AllNoted(a.Notes, f) && slices.ContainsFunc(note.Symbols, func(name string) bool { return len(j.solver.Resolve(name)) > 0 }) {
			flaws[i] = flaw.Noted(note)
			task.Add(1)
			continue
		}
		fetches.Go(func() error {
			flaws[i] = a.derive(ctx, f)
			flaws[i].Requires = note.Requires
			task.Add(1)
			return nil
		})
	}
	_ = fetches.Wait() // a failure is part of the flaw
	task.Done()
	fixes := map[int]string{}
	for _, i := range loaded {
		if verdicts[i] = flaws[i].Limit(j.byCall(findings[i].Package, flaws[i])); flaws[i].Note == nil {
			fixes[i] = flaws[i].Digest()
		}
	}
	return answer{Verdicts: verdicts, Fixes: fixes}
}

// derive joins the symbols that the advisory names with those that its fix changed.
func (a *Analyzer) derive(ctx context.Context, finding vuln.Finding) flaw.Flaw {
	fix, err := a.Fixes.Derive(ctx, finding.Package.Name, finding.Package.Indexes, finding.Advisory)
	if err != nil {
		fixdiff.ReportFailure(ctx, finding.Advisory, err)
		return flaw.Derived(finding.Advisory, nil, err, symbols.Named)
	}
	code := *fix
	code.Changed = slices.DeleteFunc(slices.Clone(fix.Changed), func(sym symbols.Symbol) bool { return versionValue.MatchString(sym.Name) })
	code.Commit = slices.DeleteFunc(slices.Clone(fix.Commit), versionValue.MatchString)
	f := flaw.Derived(finding.Advisory, &code, nil, symbols.Named)
	if untouched := untouchedFile(finding.Advisory, fix); untouched != "" {
		f.Open = "the advisory blames " + untouched + ", which its fixed release does not change"
	}
	return f
}

// versionValue matches the constants of a module that only holds the version.
var versionValue = regexp.MustCompile(`\._*version_*\.[A-Z]+$`)

// modulePath matches a Python file with at least one of its folders.
var modulePath = regexp.MustCompile(`\w+/\w+\.py\b`)

// untouchedFile returns a file that the advisory's text names when the fix changed
// none of those it names. The advisory then cites the wrong release.
func untouchedFile(adv vuln.Advisory, fix *symbols.Fix) string {
	files := modulePath.FindAllString(adv.Summary+"\n"+fixdiff.Prose(adv.Details), -1)
	for _, file := range files {
		module := "." + strings.TrimSuffix(strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", "."), ".__init__") + "."
		if slices.ContainsFunc(fix.Changed, func(sym symbols.Symbol) bool { return strings.Contains("."+sym.Name+".", module) }) {
			return ""
		}
	}
	if len(files) == 0 {
		return ""
	}
	return files[0]
}

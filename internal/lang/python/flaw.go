package python

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/python/symbols"
	"salve/internal/reach"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

// Locate implements [reach.FrontEnd].
func (f *FrontEnd) Locate(ctx context.Context, finding vuln.Finding) reach.Flaw {
	fix, err := f.Fixes.Derive(ctx, finding.Package.Name, finding.Package.Indexes, finding.Advisory)
	if err != nil {
		return reach.Derived(finding.Advisory, nil, err, symbols.Named)
	}
	code := without(fix, versionValue.MatchString)
	// Without the releases, every change stays a suspect.
	focus, _ := f.Fixes.Focus(ctx, finding.Package.Name, finding.Package.Indexes, finding.Advisory, code)
	code = without(code, func(name string) bool { return slices.Contains(focus.Unrelated, name) })
	flaw := reach.Derived(finding.Advisory, code, nil, func(adv vuln.Advisory, names []string) []string {
		return append(symbols.Named(adv, names), focus.Implied...)
	})
	if flaw.Option = focus.Option; len(focus.Unrelated) > 0 {
		flaw.Assumption = fmt.Sprintf("the flaw lies in or around %s, which the advisory names, and not in the release's other changes", reach.List(focus.Named))
	}
	if untouched := untouchedFile(finding.Advisory, fix); untouched != "" {
		flaw.Open = "the advisory blames " + untouched + ", which its fixed release does not change"
	}
	return flaw
}

// without returns a fix that lacks some symbols and data files.
func without(fix *symbols.Fix, drop func(name string) bool) *symbols.Fix {
	rest := *fix
	rest.Changed = slices.DeleteFunc(slices.Clone(fix.Changed), func(sym symbols.Symbol) bool { return drop(sym.Name) })
	rest.Commit, rest.Data = slices.DeleteFunc(slices.Clone(fix.Commit), drop), slices.DeleteFunc(slices.Clone(fix.Data), drop)
	return &rest
}

// versionValue matches the constants of a module that only holds the version, and a release's date.
var versionValue = regexp.MustCompile(`\.(?:_*version_*|__about__)\.(?:[A-Z]+|(?i:_*(?:major|minor|micro|patch|short|full)_?(?:version)?_*))$|(?i:\._*(?:release|build)_?date_*$)`)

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

package python

import (
	"context"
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
	code := *fix
	code.Changed = slices.DeleteFunc(slices.Clone(fix.Changed), func(sym symbols.Symbol) bool { return versionValue.MatchString(sym.Name) })
	code.Commit = slices.DeleteFunc(slices.Clone(fix.Commit), versionValue.MatchString)
	flaw := reach.Derived(finding.Advisory, &code, nil, symbols.Named)
	if untouched := untouchedFile(finding.Advisory, fix); untouched != "" {
		flaw.Open = "the advisory blames " + untouched + ", which its fixed release does not change"
	}
	return flaw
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

package golang

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/golang/mention"
	"salve/internal/lang/golang/symbols"
	"salve/internal/reach"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

// Locate implements [reach.FrontEnd]. Go's advisories list their symbols completely,
// so a fix is read only for one that lists none.
func (f *FrontEnd) Locate(ctx context.Context, finding vuln.Finding) reach.Flaw {
	if len(finding.Symbols) > 0 {
		return stated(finding)
	}
	// The fix's other files are weighed against the build, and so have no part in Open.
	var code *fixdiff.Fix
	fix, err := f.Fixes.Derive(ctx, finding.Package, finding.Advisory)
	if err == nil {
		code = &fixdiff.Fix{Releases: fix.Releases, Changed: fix.Changed, Commit: fix.Commit}
	}
	flaw := reach.Derived(finding.Advisory, code, err, symbols.Named)
	if flaw.Fix = fix; err != nil {
		return flaw
	}
	for _, entry := range fix.Data {
		if moved, ok := strings.CutPrefix(entry, symbols.Requirement); ok && strings.Contains(finding.Summary+finding.Details, moved) {
			flaw.Open = "the fix may be its move to another release of " + moved
		}
	}
	// A type is named all over its package, and mostly changes only to serve a function that does.
	isType := func(s reach.Suspect) bool {
		return slices.ContainsFunc(fix.Changed, func(changed fixdiff.Symbol) bool { return changed.Name == s.Name && changed.Kind == fixdiff.Class })
	}
	for i, s := range flaw.Suspects {
		if s.Weight == reach.Changed && len(flaw.Suspects) > 1 && isType(s) {
			flaw.Suspects[i].Weight = reach.AmongMany
		}
	}
	return flaw
}

func stated(f vuln.Finding) reach.Flaw {
	flaw := reach.Flaw{Origin: "the advisory"}
	for _, name := range f.Symbols {
		flaw.Suspects = append(flaw.Suspects, reach.Suspect{Name: name, Weight: reach.Stated})
	}
	if records := goRecords(f.Advisory); len(records) > 1 {
		flaw.Assumption = "these symbols cover each of " + strings.Join(records, " and ")
	}
	return flaw
}

// digestOf changes when what is known of a flaw does.
func digestOf(flaw reach.Flaw) string {
	return reach.Digest(flaw.Suspects, flaw.Origin, flaw.Open, *cmp.Or(flaw.Fix, &fixdiff.Fix{}))
}

// changedAsset returns a file of the fix that is no Go code that could be
// compared, and is part of a package in use.
func (a *analysis) changedAsset(pkg vuln.Package, fix *fixdiff.Fix) string {
	if fix == nil {
		return ""
	}
	for _, file := range slices.Concat(fix.Native, fix.Data, fix.Unparsed) {
		for _, p := range a.packagesOf(pkg.Name) {
			name, below := strings.CutPrefix(file, p.Folder+"/")
			if a.bound.Phase(a.bound.Import(p)) > mention.OtherBuild || !below && p.Folder != "." {
				continue
			}
			// C code may include files from any folder below.
			if slices.Contains(p.Assets, name) || p.Cgo && slices.Contains(fix.Native, file) || path.Dir(file) == p.Folder && slices.Contains(fix.Unparsed, file) {
				return file
			}
		}
	}
	return ""
}

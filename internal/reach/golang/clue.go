package golang

import (
	"context"
	"path"
	"slices"
	"strings"

	"salve/internal/reach/fixdiff"
	"salve/internal/reach/flaw"
	"salve/internal/reach/golang/mention"
	"salve/internal/reach/golang/symbols"
	"salve/internal/reach/recall"
	"salve/internal/vuln"
)

// A clue is what is known of where a flaw lies.
type clue struct {
	flaw.Flaw
	// fix is set when the suspects were derived. Its files are weighed against
	// the build, and so have no part in Open.
	fix *fixdiff.Fix
	// assumption is why the suspects may not be all, or empty.
	assumption string
}

func (c clue) digest() string {
	if c.fix == nil {
		return c.Digest()
	}
	return recall.Digest(c.Digest(), *c.fix)
}

// stated returns the clue that a note or the advisory's own fields give, if any.
func (a *Analyzer) stated(j *judge, f vuln.Finding) (c clue, ok bool) {
	note, noted := a.Notes.For(f.Package, f.Advisory)
	if noted && flaw.AllNoted(a.Notes, f) && slices.ContainsFunc(note.Symbols, func(name string) bool { return j.locate(f.Package, name).exists() }) {
		return clue{Flaw: flaw.Noted(note)}, true
	}
	if len(f.Symbols) == 0 {
		return c, false
	}
	c.Origin, c.Requires = "the advisory", note.Requires
	for _, name := range f.Symbols {
		c.Suspects = append(c.Suspects, flaw.Suspect{Name: name, Weight: flaw.Stated})
	}
	if records := slices.DeleteFunc(f.IDs(), func(id string) bool { return !strings.HasPrefix(id, "GO-") }); len(records) > 1 {
		c.assumption = "these symbols cover each of " + strings.Join(records, " and ")
	}
	return c, true
}

// derive returns the clue that the fix gives.
func (a *Analyzer) derive(ctx context.Context, f vuln.Finding) clue {
	c := clue{assumption: "these are all the vulnerable symbols"}
	var code *fixdiff.Fix
	var err error
	if c.fix, err = a.Fixes.Derive(ctx, f.Package, f.Advisory); err == nil {
		code = &fixdiff.Fix{Releases: c.fix.Releases, Changed: c.fix.Changed, Commit: c.fix.Commit}
	}
	c.Flaw = flaw.Derived(f.Advisory, code, err, symbols.Named)
	note, _ := a.Notes.For(f.Package, f.Advisory)
	c.Requires = note.Requires
	if err != nil {
		return c
	}
	for _, entry := range c.fix.Data {
		if moved, ok := strings.CutPrefix(entry, symbols.Requirement); ok && strings.Contains(f.Summary+f.Details, moved) {
			c.Open = "the fix may be its move to another release of " + moved
		}
	}
	// A type is named all over its package, and mostly changes only to serve a function that does.
	isType := func(s flaw.Suspect) bool {
		return slices.ContainsFunc(c.fix.Changed, func(changed fixdiff.Symbol) bool { return changed.Name == s.Name && changed.Kind == fixdiff.Class })
	}
	for i, s := range c.Suspects {
		if s.Weight == flaw.Changed && len(c.Suspects) > 1 && isType(s) {
			c.Suspects[i].Weight = flaw.AmongMany
		}
	}
	return c
}

// changedAsset returns a file of the fix that is no Go code that could be
// compared, and is part of a package in use.
func (j *judge) changedAsset(pkg vuln.Package, fix *fixdiff.Fix) string {
	if fix == nil {
		return ""
	}
	for _, file := range slices.Concat(fix.Native, fix.Data, fix.Unparsed) {
		for _, p := range j.packagesOf(pkg.Name) {
			name, below := strings.CutPrefix(file, p.Folder+"/")
			if j.bound.Phase(j.bound.Import(p)) > mention.OtherBuild || !below && p.Folder != "." {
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

package triage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"salve/internal/advisory"
	"salve/internal/cachedir"
	"salve/internal/lang"
	"salve/internal/notes"
	"salve/internal/reach/fixdiff"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A Flaw is what each source says about the vulnerable code in one package.
type Flaw struct {
	Package string
	// Advisory is nil when only a note knows the flaw.
	Advisory *vuln.Advisory
	Note     *notes.Note
	// Fix is nil when it could not be derived, and NoFix then says why.
	Fix   *fixdiff.Fix
	NoFix string
	// NamedInText holds the fix's symbols that the advisory's prose names.
	NamedInText []string
}

// FindFlaws asks every source about an id, in the named ecosystem or else the likeliest.
// A note is returned even when the advisory or the releases cannot be had.
func FindFlaws(ctx context.Context, c Config, id, ecosystem string) ([]Flaw, error) {
	known, err := c.Languages.LoadNotes(c.Notes...)
	if err != nil {
		return nil, err
	}
	languages, err := c.openLanguages(known)
	if err != nil {
		return nil, err
	}
	filed := known.Find(id)
	l, err := languageOfFlaw(languages, id, ecosystem, filed)
	if err != nil {
		return nil, err
	}
	defer cachedir.Dir(c.CacheDir).Lease().End()
	db, err := c.OpenAdvisories(c.CacheDir, c.Status)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	affected, err := db.Lookup(ctx, l.Ecosystem, id)
	if err != nil {
		if len(filed) == 0 || ctx.Err() != nil {
			return nil, err
		}
		c.Status.Warn(err.Error())
	}

	var flaws []Flaw
	for _, a := range affected {
		flaw := deriveFlaw(ctx, l, a)
		if note, ok := known.For(vuln.Package{Ecosystem: l.Ecosystem, Name: a.Package}, a.Advisory); ok {
			flaw.Note = &note
		}
		flaws = append(flaws, flaw)
	}
	for _, note := range filed {
		if !slices.ContainsFunc(flaws, func(flaw Flaw) bool { return flaw.Package == note.Package }) {
			flaws = append(flaws, Flaw{Package: note.Package, Note: &note, NoFix: "no advisory names the fixed release"})
		}
	}
	if len(flaws) == 0 {
		return nil, status.WithHint(fmt.Errorf("no note and no %s advisory has the id %s", l.Ecosystem, id),
			"see `salve notes list`, or name another --ecosystem; for a recent flaw, run `salve db update`")
	}
	return flaws, ctx.Err()
}

// languageOfFlaw chooses where to look, since each ecosystem's advisories are a download.
func languageOfFlaw(languages lang.Opened, id, named string, filed []notes.Note) (lang.OpenLanguage, error) {
	var names []string
	likeliest := languages[0]
	for _, l := range languages {
		if l.DeriveFix != nil {
			if names = append(names, strings.ToLower(string(l.Ecosystem))); strings.EqualFold(named, string(l.Ecosystem)) {
				return l, nil
			}
		}
		if len(filed) > 0 && filed[0].Ecosystem == l.Ecosystem || len(filed) == 0 && l.IDPrefix != "" && strings.HasPrefix(strings.ToUpper(id), l.IDPrefix) {
			likeliest = l
		}
	}
	if named != "" {
		return likeliest, status.WithHint(fmt.Errorf("no symbols are derived for the ecosystem %q", named), "give --ecosystem with one of %s", strings.Join(names, ", "))
	}
	return likeliest, nil
}

func deriveFlaw(ctx context.Context, l lang.OpenLanguage, a advisory.Affected) Flaw {
	flaw := Flaw{Package: a.Package, Advisory: &a.Advisory}
	if l.DeriveFix == nil {
		flaw.NoFix = fmt.Sprintf("salve does not compare the releases of %s packages", l.Ecosystem)
		return flaw
	}
	fix, err := l.DeriveFix(ctx, a.Package, a.Advisory)
	if err != nil {
		flaw.NoFix = err.Error()
		return flaw
	}
	names := slices.Clone(fix.Commit)
	for _, symbol := range fix.Changed {
		names = append(names, symbol.Name)
	}
	slices.Sort(names)
	if flaw.Fix = fix; l.Named != nil {
		flaw.NamedInText = l.Named(a.Advisory, slices.Compact(names))
	}
	return flaw
}

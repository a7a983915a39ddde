package triage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/advisory"
	"salve/internal/agent"
	"salve/internal/cachedir"
	"salve/internal/lang"
	"salve/internal/lists"
	"salve/internal/notes"
	"salve/internal/status"
	"salve/internal/triage/draft"
	"salve/internal/vuln"
)

// DraftNote has a model write the note on an advisory. name chooses among the packages that
// it affects, and may be empty if there is one. It refuses a flaw that c.Notes has a note on.
func DraftNote(ctx context.Context, c Config, model *agent.Agent, id, name string) (draft.Draft, error) {
	known, err := c.Languages.LoadNotes(c.Notes...)
	if err != nil {
		return draft.Draft{}, err
	}
	languages, err := c.openLanguages(known)
	if err != nil {
		return draft.Draft{}, err
	}
	defer cachedir.Dir(c.CacheDir).Lease().End()
	l, affected, err := c.findDraftable(ctx, languages, id, name)
	if err != nil {
		return draft.Draft{}, err
	}
	f := vuln.Finding{Advisory: affected.Advisory, Package: vuln.Package{Ecosystem: l.Ecosystem, Name: affected.Package}}
	if note, noted := known.For(f.Package, f.Advisory); noted && note.Source != notes.BuiltIn {
		return draft.Draft{}, status.WithHint(fmt.Errorf("%s already has a note on %s", note.Source, f.ID), "remove that line to have it written anew")
	} else if noted {
		c.Status.Warn(fmt.Sprintf("salve has a note of its own on %s, which the draft will replace wherever you use it", f.ID))
	}
	subject, err := readSubject(ctx, l, f)
	if err != nil {
		return draft.Draft{}, fmt.Errorf("cannot read the fix of %s: %w", f.ID, err)
	}
	subject.Dialects = c.Languages.Dialects()
	defer c.Status.Begin("Asking "+model.Model.Model(), 0, status.Items).Done()
	return draft.Write(ctx, model, subject)
}

// findDraftable looks an id up in each ecosystem whose releases a note can be checked against.
func (c Config) findDraftable(ctx context.Context, languages lang.Opened, id, name string) (l lang.OpenLanguage, _ advisory.Affected, _ error) {
	db, err := c.OpenAdvisories(c.CacheDir, c.Status)
	if err != nil {
		return l, advisory.Affected{}, err
	}
	defer db.Close()
	var searched []string
	for _, l := range languages {
		if l.OpenRelease == nil {
			continue
		}
		searched = append(searched, string(l.Ecosystem))
		all, err := db.Lookup(ctx, l.Ecosystem, id)
		if err != nil {
			return l, advisory.Affected{}, err
		}
		chosen := slices.DeleteFunc(slices.Clone(all), func(a advisory.Affected) bool {
			return name != "" && !vuln.Package{Ecosystem: l.Ecosystem, Name: a.Package}.HasName(name)
		})
		if len(chosen) == 1 {
			return l, chosen[0], nil
		}
		if len(all) > 0 {
			names := lists.Map(all, func(a advisory.Affected) string { return a.Package })
			return l, advisory.Affected{}, status.WithHint(fmt.Errorf("%s affects %s", id, strings.Join(names, " and ")), "choose with --package")
		}
	}
	return l, advisory.Affected{}, status.WithHint(fmt.Errorf("no %s advisory has the id %s", strings.Join(searched, " or "), id),
		"notes are drafted for no other ecosystem; for a recent flaw, run `salve db update`")
}

func readSubject(ctx context.Context, l lang.OpenLanguage, f vuln.Finding) (s draft.Subject, err error) {
	s = draft.Subject{Advisory: f.Advisory, Package: f.Package, Flaw: l.FrontEnd.Locate(ctx, f)}
	if s.Flaw.Fix == nil {
		return s, errors.New(cmp.Or(s.Flaw.Open, "its releases cannot be compared"))
	}
	s.Package.Version, _, _ = strings.Cut(s.Flaw.Fix.Releases[0], "..")
	if s.Hunks, err = l.FrontEnd.Hunks(ctx, f); err == nil {
		s.Release, err = l.OpenRelease(ctx, s.Package)
	}
	return s, err
}

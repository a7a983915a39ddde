package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"salve/internal/notes"
	"salve/internal/prose"
	"salve/internal/reach/fixdiff"
	"salve/internal/triage"
	"salve/internal/vuln"
)

// FlawsText writes the vulnerable symbols of each flaw under their sources.
func FlawsText(w io.Writer, flaws []triage.Flaw, screen Screen) error {
	p := newPage(screen)
	for _, flaw := range flaws {
		p.gap()
		if a := flaw.Advisory; a != nil {
			p.line(0, span{Bold, a.ID}, span{Bold, flaw.Package}, span{severityStyle(a.Severity), string(a.Severity)},
				remedy([]vuln.Finding{{Advisory: *a}}))
			p.paragraph(0, Plain, a.Summary, unlimited)
		} else {
			p.line(0, span{Bold, flaw.Note.CVE}, span{Bold, flaw.Package})
		}
		p.note(flaw.Note)
		p.advisorySymbols(flaw.Advisory)
		p.fix(flaw)
	}
	return p.flush(w)
}

func (p *page) source(title, origin string) {
	p.gap()
	p.line(0, span{Bold, title}, span{Faint, origin})
}

var evidenceText = map[notes.Evidence]string{
	notes.EvidenceFix:      "fix. Its symbols cover what the fix changed, so it can dismiss with high confidence.",
	notes.EvidenceRelease:  "release. It was checked in a vulnerable release, but is not shown to cover the fix, so it dismisses at medium at most.",
	notes.EvidenceAdvisory: "advisory. It rests on the advisory's text, so it dismisses at medium at most.",
	notes.EvidenceDraft:    "draft. A model wrote it and code checked it, so its verdicts are of medium confidence at most.",
	"":                     "not recorded, so it dismisses at medium at most.",
}

func (p *page) note(note *notes.Note) {
	if note == nil {
		p.source("NOTE", "none")
		return
	}
	origin := note.Source
	if origin == notes.BuiltIn {
		origin += ", model-labelled"
	}
	if len(note.CheckedIn) > 0 {
		origin += ", checked in " + strings.Join(note.CheckedIn, ", ")
	}
	p.source("NOTE", origin)
	p.paragraph(2, Plain, note.Summary, unlimited)
	p.paragraph(2, Plain, note.Guidance, unlimited)
	p.paragraph(2, Plain, "Evidence: "+evidenceText[note.Evidence], unlimited)
	for _, symbol := range note.AllSymbols() {
		p.line(4, span{cyan, symbol})
		for _, clause := range note.ClausesOn(symbol) {
			p.paragraph(8, Faint, "when "+describeTest(clause.Argument, clause), unlimited)
		}
	}
	p.preconditions(*note)
}

func (p *page) advisorySymbols(a *vuln.Advisory) {
	if a == nil {
		p.source("ADVISORY", "not in the advisory data")
		return
	}
	p.source("ADVISORY", "its own fields name "+prose.Count(len(a.Symbols), "symbol"))
	for _, symbol := range a.Symbols {
		p.line(4, span{cyan, symbol})
	}
}

func (p *page) fix(flaw triage.Flaw) {
	fix := flaw.Fix
	if fix == nil {
		p.source("FIX", "not derived")
		p.paragraph(2, Plain, flaw.NoFix, unlimited)
		return
	}
	p.source("FIX", fmt.Sprintf("%s changed in %s", prose.Count(len(fix.Changed), "symbol"), strings.Join(fix.Releases, ", ")))
	write := func(name string, facts ...string) {
		if slices.Contains(fix.Commit, name) {
			facts = append(facts, "in the fix commit")
		}
		if slices.Contains(flaw.NamedInText, name) {
			facts = append(facts, "named in the text")
		}
		p.line(4, span{cyan, name}, span{Faint, strings.Join(facts, ", ")})
	}
	for _, symbol := range fix.Changed {
		write(symbol.Name, fmt.Sprint(symbol.Change))
	}
	for _, name := range fix.Commit {
		if !slices.ContainsFunc(fix.Changed, func(s fixdiff.Symbol) bool { return s.Name == name }) {
			write(name)
		}
	}
	files := func(what string, paths []string) {
		if len(paths) > 0 {
			p.names(2, span{Plain, what}, paths)
		}
	}
	files("Native code changed:", fix.Native)
	files("Data changed:", fix.Data)
	files("Changed, and not parsed:", fix.Unparsed)
}

// FlawsJSON is [FlawsText] for programs.
func FlawsJSON(w io.Writer, flaws []triage.Flaw) error {
	type advisory struct {
		vuln.Advisory
		Symbols []string `json:"symbols"`
	}
	type fix struct {
		fixdiff.Fix
		NamedInText []string `json:"named_in_text"`
	}
	type entry struct {
		Package  string       `json:"package"`
		Note     *sourcedNote `json:"note"`
		Advisory *advisory    `json:"advisory"`
		Fix      *fix         `json:"fix"`
		NoFix    string       `json:"no_fix,omitempty"`
	}
	entries := []entry{}
	for _, flaw := range flaws {
		e := entry{Package: flaw.Package, Note: withSource(flaw.Note), NoFix: flaw.NoFix}
		if a := flaw.Advisory; a != nil {
			e.Advisory = &advisory{*a, list(a.Symbols)}
			e.Advisory.Aliases = list(a.Aliases)
		}
		if f := flaw.Fix; f != nil {
			e.Fix = &fix{*f, list(flaw.NamedInText)}
			e.Fix.Changed = list(f.Changed)
			for _, paths := range []*[]string{&e.Fix.Commit, &e.Fix.Native, &e.Fix.Data, &e.Fix.Unparsed} {
				*paths = list(*paths)
			}
		}
		entries = append(entries, e)
	}
	return writeJSON(w, struct {
		SchemaVersion int     `json:"schema_version"`
		Flaws         []entry `json:"flaws"`
	}{triage.SchemaVersion, entries})
}

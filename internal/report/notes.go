package report

import (
	"io"

	"salve/internal/lists"
	"salve/internal/notes"
	"salve/internal/prose"
	"salve/internal/triage"
)

// NotesText lists notes under their packages.
func NotesText(w io.Writer, all []notes.Note, screen Screen) error {
	p := newPage(screen)
	idWidth := 0
	for _, note := range all {
		idWidth = max(idWidth, width(note.CVE))
	}
	packages := lists.GroupBy(all, func(n notes.Note) release { return release{ecosystem: n.Ecosystem, name: n.Package} })
	for _, same := range packages {
		p.line(0, span{Bold, same[0].Package})
		for _, note := range same {
			source := span{style: cyan}
			if note.Source != notes.BuiltIn {
				source.text = note.Source
			}
			p.row(2, note.Summary, span{Plain, pad(note.CVE, idWidth)}, source)
		}
	}
	p.gap()
	p.paragraph(0, Plain, prose.Count(len(all), "note")+" on "+prose.Count(len(packages), "package")+". `salve notes show ID` gives one in full.", unlimited)
	return p.flush(w)
}

// NotesJSON is [NotesText] for programs.
func NotesJSON(w io.Writer, all []notes.Note) error {
	sourced := []*sourcedNote{}
	for _, note := range all {
		sourced = append(sourced, withSource(&note))
	}
	return writeJSON(w, struct {
		SchemaVersion int            `json:"schema_version"`
		Notes         []*sourcedNote `json:"notes"`
	}{triage.SchemaVersion, sourced})
}

// A sourcedNote is a note's own JSON form, and where it came from.
type sourcedNote struct {
	notes.Note
	Source string `json:"source"`
}

func withSource(note *notes.Note) *sourcedNote {
	if note == nil {
		return nil
	}
	sourced := &sourcedNote{*note, note.Source}
	sourced.Patterns = list(note.Patterns)
	return sourced
}

package notes

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"salve/internal/vuln"
)

// parse reads JSON Lines, as [textfile.Decode] gives them. Blank lines and
// lines that start with # or // are skipped.
func (d Dialects) parse(name string, text []byte) ([]Note, error) {
	return d.parseWith(map[vuln.Ecosystem]facts{}, name, text)
}

// parseWith is parse for a caller that has read some ecosystems' facts already.
func (d Dialects) parseWith(known map[vuln.Ecosystem]facts, name string, text []byte) ([]Note, error) {
	var notes []Note
	firstLine := map[key]int{}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		// Files that were joined with cat keep their byte order marks.
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		if len(line) == 0 || line[0] == '#' || bytes.HasPrefix(line, []byte("//")) {
			continue
		}
		note, err := d.parseLine(line, known)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
		k := note.key()
		if first, repeated := firstLine[k]; repeated {
			return nil, fmt.Errorf("%s:%d: line %d already has a note on %s in %s; merge the two, or remove one",
				name, number, first, note.CVE, note.Package)
		}
		firstLine[k] = number
		note.Source = fmt.Sprintf("%s:%d", name, number)
		notes = append(notes, note)
	}
	return notes, nil
}

// ParseNote reads one note, as a line of a notes file would give it.
func (d Dialects) ParseNote(object []byte) (Note, error) {
	if len(object) == 0 {
		return Note{}, errors.New("the note is empty")
	}
	return d.parseLine(object, map[vuln.Ecosystem]facts{})
}

const lineHint = "write each note as one JSON object on a line of its own"

func (d Dialects) parseLine(line []byte, known map[vuln.Ecosystem]facts) (Note, error) {
	if line[0] != '{' {
		return Note{}, errors.New("the line does not start with {; " + lineHint)
	}
	if !json.Valid(line) {
		var value any
		return Note{}, fmt.Errorf("not valid JSON: %w; %s", json.Unmarshal(line, &value), lineHint)
	}
	note, err := decodeNote(line)
	if err != nil {
		return Note{}, err
	}
	if err := note.normalize(d, known); err != nil {
		return Note{}, err
	}
	if err := note.validate(); err != nil {
		return Note{}, err
	}
	if err := d[note.Ecosystem].Vocabulary.refuseUnread(note); err != nil {
		return Note{}, err
	}
	if check := d[note.Ecosystem].Check; check != nil {
		return note, check(note)
	}
	return note, note.CheckCondition()
}

package memory

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"salve/internal/status"
	"salve/internal/textfile"
)

// formatVersion is that of exported tips.
const formatVersion = 1

// A Document is tips as they are listed and exported.
type Document struct {
	SchemaVersion int   `json:"schema_version"`
	Tips          []Tip `json:"tips"`
}

// NewDocument returns the tips for export.
func NewDocument(tips []Tip) Document { return Document{formatVersion, append([]Tip{}, tips...)} }

// ReadLessons returns the lessons of a Document, but for those that are retired.
// Their records are left behind: a tip earns its credit where it is used.
func ReadLessons(text []byte) ([]Lesson, error) {
	var d Document
	if err := json.Unmarshal(text, &d); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
		} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
			return nil, fmt.Errorf("%s cannot be of the type %s", mistyped.Field, mistyped.Value)
		}
	}
	switch {
	case d.SchemaVersion > formatVersion:
		return nil, fmt.Errorf("a newer salve wrote it (format %d); upgrade salve", d.SchemaVersion)
	case d.SchemaVersion < 1 || d.Tips == nil:
		return nil, errors.New("it is not an export of tips, which has schema_version and tips")
	}
	var lessons []Lesson
	for i, tip := range d.Tips {
		if err := tip.Check(); err != nil {
			return nil, fmt.Errorf("tip %d: %w", i+1, err)
		}
		if tip.Retired == nil {
			lessons = append(lessons, tip.Lesson)
		}
	}
	return lessons, nil
}

const maxTipsBytes = 8 << 20

// Import adds the tips of exported files, and counts those read and those that were
// new. If one is not valid, it adds none.
func (m *Memory) Import(ctx context.Context, paths []string) (read, added int, err error) {
	var lessons []Lesson
	for _, path := range paths {
		text, err := textfile.Read(path, maxTipsBytes)
		if err != nil {
			return 0, 0, fmt.Errorf("cannot read %s: %w", path, status.Cause(err))
		}
		more, err := ReadLessons(text)
		if err != nil {
			return 0, 0, status.WithHint(fmt.Errorf("%s: %w", path, err), "nothing was imported; `salve tips export` shows the form")
		}
		lessons = append(lessons, more...)
	}
	done, err := m.Consolidate(ctx, lessons, nil)
	return len(lessons), max(0, done.Added-done.Merged), err
}

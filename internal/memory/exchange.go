package memory

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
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

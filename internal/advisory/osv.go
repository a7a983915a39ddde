package advisory

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"salve/internal/textfile"
)

// An osvRecord is the part of the OSV schema that salve reads. The fields whose
// shape each publisher chooses are decoded apart, so that a surprise in one is no fault.
type osvRecord struct {
	ID         string          `json:"id"`
	Modified   string          `json:"modified"`
	Withdrawn  string          `json:"withdrawn"`
	Aliases    []string        `json:"aliases"`
	Related    []string        `json:"related"`
	Upstream   []string        `json:"upstream"`
	Summary    string          `json:"summary"`
	Details    string          `json:"details"`
	Severity   []osvSeverity   `json:"severity"`
	Affected   []osvAffected   `json:"affected"`
	References []osvReference  `json:"references"`
	Database   json.RawMessage `json:"database_specific"`
}

type osvAffected struct {
	Package struct {
		Ecosystem string `json:"ecosystem"`
		Name      string `json:"name"`
	} `json:"package"`
	Severity  []osvSeverity   `json:"severity"`
	Ranges    []osvRange      `json:"ranges"`
	Versions  []string        `json:"versions"`
	Ecosystem json.RawMessage `json:"ecosystem_specific"`
	Database  json.RawMessage `json:"database_specific"`
}

type osvRange struct {
	Type   string     `json:"type"`
	Repo   string     `json:"repo"`
	Events []osvEvent `json:"events"`
}

func (r osvRange) isGit() bool { return strings.EqualFold(r.Type, "GIT") }

type osvEvent struct {
	Introduced   string `json:"introduced"`
	Fixed        string `json:"fixed"`
	LastAffected string `json:"last_affected"`
	Limit        string `json:"limit"`
}

type osvSeverity struct {
	Score string `json:"score"`
}

type osvReference struct {
	Type string `json:"type"`
	URL  string `json:"url"`
}

// databaseFields are the known keys of database_specific.
type databaseFields struct {
	Severity   string   `json:"severity"`
	CWEs       []string `json:"cwe_ids"`
	Categories []string `json:"categories"`
}

// decodeLoosely returns the fields of raw that have the expected shape.
func decodeLoosely[T any](raw json.RawMessage) (fields T) {
	if len(raw) > 0 {
		_ = json.Unmarshal(raw, &fields)
	}
	return fields
}

// parseRecords reads one record or a list of them. JSON of another kind gives
// none. When a field has the wrong type it returns the rest, with the error.
func parseRecords(data []byte) ([]osvRecord, error) {
	data, err := textfile.Text(data)
	if err != nil {
		return nil, err
	}
	records := make([]osvRecord, 1)
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		err = json.Unmarshal(data, &records)
	} else {
		err = json.Unmarshal(data, &records[0])
	}
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
		return nil, explainJSON(data, err)
	}
	nameless := slices.ContainsFunc(records, func(r osvRecord) bool { return r.ID == "" && len(r.Affected) > 0 })
	records = slices.DeleteFunc(records, func(r osvRecord) bool { return r.ID == "" })
	switch {
	case nameless:
		return records, errors.New(`a record has no "id"`)
	case err != nil && len(records) > 0:
		return records, explainJSON(data, err)
	}
	return records, nil
}

// explainJSON restates a decoding error with its line, and without Go's type names.
func explainJSON(data []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", line(syntax.Offset), err)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: unexpected %s in %q", line(mistyped.Offset), mistyped.Value, mistyped.Field)
	}
	return err
}

// parseTime returns the zero time for text that is no date.
func parseTime(text string) time.Time {
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateOnly} {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed.UTC()
		}
	}
	return time.Time{}
}

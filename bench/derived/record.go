package main

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"

	"salve/internal/lang/python/ecosystem"
	"salve/internal/version"
)

// A record is the part of an OSV record that a trial uses.
type record struct {
	ID, Summary, Details, Withdrawn string
	Affected                        []struct {
		Package struct{ Ecosystem, Name string }
		Ranges  []struct {
			Type   string
			Events []span
		}
		Fields struct {
			Functions []string `json:"affected_functions"`
		} `json:"ecosystem_specific"`
	}
}

// A span is one run of affected versions. An OSV event sets one of its fields.
type span struct {
	Introduced   string `json:"introduced,omitempty"`
	Fixed        string `json:"fixed,omitempty"`
	LastAffected string `json:"last_affected,omitempty"`
}

// readRecords returns, by id, every live record that names a function.
func readRecords(archive string) ([]record, error) {
	files, err := zip.OpenReader(archive)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	var records []record
	for _, file := range files.File {
		text, err := fs.ReadFile(files, file.Name)
		if err != nil {
			return nil, err
		}
		var r record
		if err := json.Unmarshal(text, &r); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		if name, _ := r.named(); name != "" && r.Withdrawn == "" {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b record) int { return cmp.Compare(a.ID, b.ID) })
	return records, nil
}

// named returns the first package whose functions the record names, and those.
func (r record) named() (pkg string, functions []string) {
	for _, entry := range r.Affected {
		name := ecosystem.PyPI.Normalize(entry.Package.Name)
		if entry.Package.Ecosystem == string(ecosystem.PyPI) && len(entry.Fields.Functions) > 0 && (pkg == "" || pkg == name) {
			pkg, functions = name, append(functions, entry.Fields.Functions...)
		}
	}
	slices.Sort(functions)
	return pkg, slices.Compact(functions)
}

func (r record) spans(pkg string) []span {
	var spans []span
	for _, entry := range r.Affected {
		for _, versions := range entry.Ranges {
			if versions.Type != "ECOSYSTEM" || ecosystem.PyPI.Normalize(entry.Package.Name) != pkg {
				continue
			}
			for _, event := range versions.Events {
				if last := len(spans) - 1; event.Introduced != "" {
					spans = append(spans, event)
				} else if last >= 0 {
					spans[last].Fixed, spans[last].LastAffected = event.Fixed, event.LastAffected
				}
			}
		}
	}
	return spans
}

func (s span) holds(release string) bool {
	is := func(bound string, orders ...int) bool {
		order, err := version.Compare(ecosystem.PyPI, release, bound)
		return err == nil && slices.Contains(orders, order)
	}
	return (s.Introduced == "0" || is(s.Introduced, 0, 1)) &&
		(s.Fixed == "" || is(s.Fixed, -1)) && (s.LastAffected == "" || is(s.LastAffected, -1, 0))
}

// hiddenID is an id that no note has.
func (r record) hiddenID() string { return "HIDDEN-" + r.ID }

// hidden returns the record for one span, with only its text. It has no function
// names, no alias that leads to a note, and no link that leads to a commit.
func (r record) hidden(pkg string, s span) ([]byte, error) {
	type object = map[string]any
	events := []span{{Introduced: s.Introduced}}
	if s.Introduced = ""; s != (span{}) {
		events = append(events, s)
	}
	return json.Marshal(object{
		"id": r.hiddenID(), "modified": "2000-01-01T00:00:00Z", "summary": r.Summary, "details": r.Details,
		"affected": []object{{
			"package": object{"ecosystem": ecosystem.PyPI, "name": pkg},
			"ranges":  []object{{"type": "ECOSYSTEM", "events": events}},
		}},
	})
}

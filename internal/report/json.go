package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"

	"salve/internal/triage"
	"salve/internal/vuln"
)

// JSON writes a triage for programs.
func JSON(w io.Writer, result *triage.Result, opts Options) error {
	document := struct {
		triage.Result
		Summary outcome `json:"summary"`
	}{*result, outcomeOf(result, opts)}

	document.Faults, document.Excludes, document.Facts = list(result.Faults), list(result.Excludes), list(result.Facts)
	document.Findings, document.Ranges = []vuln.Finding{}, list(result.Ranges)
	for _, f := range opts.listed(result.Findings) {
		document.Findings = append(document.Findings, withLists(f))
	}
	return writeJSON(w, document)
}

func withLists(f vuln.Finding) vuln.Finding {
	f.Aliases = list(f.Aliases)
	f.Package.Via = list(f.Package.Via)
	f.Package.AlsoIn = list(f.Package.AlsoIn)
	f.Verdict.Evidence = list(f.Verdict.Evidence)
	if f.Analysis != nil {
		f.Analysis = new(*f.Analysis)
		f.Analysis.Evidence = list(f.Analysis.Evidence)
	}
	return f
}

// list keeps an empty list from being written as null.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func writeJSON(w io.Writer, document any) error { return encodeJSON(w, document, "  ") }

// encodeJSON escapes more characters than JSON requires, since JSON is often
// printed to a terminal too. The decoded text is unchanged.
func encodeJSON(w io.Writer, document any, indent string) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(document); err != nil {
		return err
	}
	var safe bytes.Buffer
	safe.Grow(encoded.Len())
	for _, r := range encoded.String() {
		if r == '\n' || !isControl(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	_, err := safe.WriteTo(w)
	return err
}

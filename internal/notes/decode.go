package notes

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lists"
)

// A field is a member of a JSON object, and the variable that takes its value:
// a *string, a *[]string or a *[]Clause.
type field struct {
	name string
	into any
}

// decodeNote reads a note from valid JSON.
func decodeNote(object []byte) (Note, error) {
	var n Note
	err := decodeObject(object, []field{
		{"cve_id", &n.CVE},
		{"package", &n.Package},
		{"ecosystem", (*string)(&n.Ecosystem)},
		{"summary", &n.Summary},
		{"patterns", &n.Patterns},
		{"guidance", &n.Guidance},
		{"symbols", &n.Symbols},
		{"direct_symbols", &n.DirectSymbols},
		{"condition", &n.Condition},
		{"via", &n.Via},
		{"needs", &n.Needs},
		{"requires", &n.Requires},
		{"triggers", &n.Triggers},
		{"harmless_users", &n.HarmlessUsers},
		{"platform", &n.Platform},
		{"applies_to", &n.AppliesTo},
		{"checked_in", &n.CheckedIn},
		{"evidence", (*string)(&n.Evidence)},
	})
	return n, err
}

func decodeClause(object []byte) (Clause, error) {
	var c Clause
	err := decodeObject(object, []field{
		{"argument", &c.Argument},
		{"on", &c.On},
		{"from", &c.From},
		{"is", &c.Is},
		{"is_not", &c.IsNot},
		{"attribute", &c.Attribute},
		{"default", &c.Default},
		{"call", &c.Call},
		{"uses", &c.Uses},
		{"filter", &c.Filter},
		{"setting", &c.Setting},
		{"command", &c.Command},
		{"route", &c.Route},
		{"names", &c.Names},
		{"file", &c.File},
		{"release", &c.Release},
		{"exports", &c.Exports},
		{"directive", &c.Directive},
		{"in", &c.In},
		{"with", &c.With},
		{"fact", &c.Fact},
		{"ask", &c.Ask},
		{"any", &c.Any},
		{"all", &c.All},
		{"not", &c.Not},
		{"matches", &c.Matches},
		{"except", &c.Except},
	})
	return c, err
}

// decodeObject fills fields from a JSON object. It goes member by member, since
// json.Unmarshal lets a repeated member replace the first without a word, and a
// lost symbol is a wrong dismissal.
func decodeObject(object []byte, fields []field) error {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return errors.New(`not an object; write it like {"argument": "text", "from": "outside"}`)
	}
	seen := make([]bool, len(fields))
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		i := slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.name, strings.TrimSpace(name)) })
		if i < 0 {
			return fmt.Errorf("unknown field %.60q; use one of %s", name, fieldNames(fields))
		}
		if seen[i] {
			return fmt.Errorf("%q is given twice; merge the two", fields[i].name)
		}
		seen[i] = true
		if err := fields[i].decode(decoder); err != nil {
			return err
		}
	}
	return nil
}

func fieldNames(fields []field) string {
	return strings.Join(lists.Map(fields, func(f field) string { return f.name }), ", ")
}

// decode reads the field's value. Null is the same as leaving the field out,
// and a single item is a list of one.
func (f field) decode(decoder *json.Decoder) error {
	switch into := f.into.(type) {
	case *string:
		if decoder.Decode(into) != nil {
			return fmt.Errorf("%q is not a string; put its value in double quotes", f.name)
		}
		*into = strings.TrimSpace(*into)
		return nil
	case *[]string:
		return decodeStrings(decoder, f.name, into)
	default:
		return decodeClauses(decoder, f.name, into.(*[]Clause))
	}
}

func decodeStrings(decoder *json.Decoder, name string, into *[]string) error {
	var value any
	if err := decoder.Decode(&value); err != nil || value == nil {
		return err
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		text, _ := item.(string)
		if strings.TrimSpace(text) == "" {
			return fmt.Errorf(`%q has an item that is empty or not a string; put each in double quotes, even "False" or "2.0"`, name)
		}
		*into = append(*into, text)
	}
	return nil
}

func decodeClauses(decoder *json.Decoder, name string, into *[]Clause) error {
	var value json.RawMessage
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	var objects []json.RawMessage
	if json.Unmarshal(value, &objects) != nil {
		objects = []json.RawMessage{value}
	}
	for i, object := range objects {
		clause, err := decodeClause(object)
		if err != nil {
			return clauseError(name, i, err)
		}
		*into = append(*into, clause)
	}
	return nil
}

func clauseError(field string, index int, err error) error {
	return fmt.Errorf("%s, clause %d: %w", field, index+1, err)
}

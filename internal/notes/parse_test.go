package notes_test

import (
	"salve/internal/lang/all"

	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"salve/internal/lang/langtest"
	. "salve/internal/notes"
	"salve/internal/textfile"
)

// line returns a valid note with more members added to it.
func line(members string) string {
	return `{"cve_id": "CVE-2099-0001", "package": "acme", "summary": "A flaw.", "guidance": "Upgrade."` + members + "}"
}

// withClause returns a note on acme.load whose condition is the given JSON.
func withClause(condition string) string {
	return line(`, "symbols": ["acme.load"], "condition": ` + condition)
}

const fullNote = `{"cve_id": "CVE-2099-0001", "package": "Acme_Lib", "summary": "A flaw.", "patterns": ["load\\("], ` +
	`"guidance": "Upgrade.", "symbols": ["acme.load", "acme.Session.get"], "direct_symbols": ["acme.Loader"], "condition": [` +
	`{"argument": "text", "from": "outside"}, ` +
	`{"argument": "verify", "on": ["acme.Session.get"], "is": ["False", "0", "''"], "attribute": "verify"}, ` +
	`{"argument": "mode", "on": ["acme.Loader"], "is_not": ["acme.SAFE", "b'raw'", "-1.5"]}], ` +
	`"requires": "Windows", "triggers": ["load", " Loader "], "platform": "Windows", "checked_in": ["1.0", "0.9"]}`

func mustParse(t *testing.T, text string) []Note {
	t.Helper()
	notes, err := parse("notes.jsonl", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return notes
}

func TestABuiltInFactHasItsRuleUnlessTheNoteAsksItsOwnQuestion(t *testing.T) {
	needs := mustParse(t, line(`, "needs": [{"fact": "Form-Data"}, {"fact": "form-data", "ask": "Ours?"}]`))[0].Needs
	if builtIn, own := needs[0], needs[1]; builtIn.Ask == "" || len(builtIn.Rule) == 0 || own.Ask != "Ours?" || len(own.Rule) > 0 {
		t.Errorf("got %+v", needs)
	}
}

func TestParseEveryField(t *testing.T) {
	want := []Note{{
		CVE: "CVE-2099-0001", Package: "acme-lib", Ecosystem: langtest.PyPI,
		Summary: "A flaw.", Patterns: []string{`load\(`}, Guidance: "Upgrade.",
		Symbols:       []string{"acme.load", "acme.Session.get"},
		DirectSymbols: []string{"acme.Loader"},
		Condition: []Clause{
			{Argument: "text", From: FromOutside},
			{Argument: "verify", On: []string{"acme.Session.get"}, Is: []string{"False", "0", "''"}, Attribute: "verify"},
			{Argument: "mode", On: []string{"acme.Loader"}, IsNot: []string{"acme.SAFE", "b'raw'", "-1.5"}},
		},
		Requires: "Windows", Triggers: []string{"load", "Loader"}, Platform: Windows,
		CheckedIn: []string{"1.0", "0.9"}, Source: "notes.jsonl:4",
	}}
	got := mustParse(t, "# ours\n\n  // more\n"+fullNote)
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
	for symbol, count := range map[string]int{"acme.load": 1, "acme.Session.get": 2, "acme.Loader": 2} {
		if clauses := got[0].ClausesOn(symbol); len(clauses) != count {
			t.Errorf("%s: want %d clauses, got %+v", symbol, count, clauses)
		}
	}
}

func TestParseOtherSpellings(t *testing.T) {
	clean := withClause(`[{"argument": "text", "from": "outside"}]`)
	want := mustParse(t, clean)
	for name, text := range map[string]string{
		"one clause":     withClause(`{"argument": "text", "from": "outside"}`),
		"one symbol":     strings.Replace(clean, `["acme.load"]`, `"acme.load"`, 1),
		"nulls":          strings.Replace(clean, "{", `{"patterns": null, "requires": null, "checked_in": [], `, 1),
		"letter case":    strings.NewReplacer("CVE", "cve", `"package": "acme"`, `"Package": "ACME", "ecosystem": "pypi"`, "outside", "Outside").Replace(clean),
		"spaces":         "\t" + strings.NewReplacer(`"acme.load"`, `" acme.load "`, `0001"`, `0001 "`).Replace(clean) + " \n\n",
		"a leftover BOM": "\uFEFF" + clean,
	} {
		if got := mustParse(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\ngot  %+v\nwant %+v", name, got, want)
		}
	}
}

func TestParseOtherEcosystem(t *testing.T) {
	got := mustParse(t, strings.Replace(line(`, "ecosystem": "NPM", "symbols": ["@Acme/lib.js.merge"]`), "acme", "@Acme/lib.js", 1))[0]
	if got.Ecosystem != langtest.NPM || got.Package != "@Acme/lib.js" {
		t.Errorf("got %s %s", got.Ecosystem, got.Package)
	}
}

var badLines = []struct{ text, want string }{
	{"[" + line("") + "]", "does not start with {"},
	{"{", "on a line of its own"},
	{line("") + line(""), "not valid JSON"},
	{line(`, "symbol": ["acme.load"]`), `unknown field "symbol"; use one of cve_id, package`},
	{line(`, "symbols": ["acme.a"], "Symbols": ["acme.b"]`), `"symbols" is given twice`},
	{line(`, "requires": true`), `"requires" is not a string`},
	{line(`, "checked_in": 2.10`), `"checked_in" has an item that is empty or not a string`},
	{line(`, "symbols": ["acme.load", ""]`), `"symbols" has an item that is empty`},
	{line(`, "symbols": ["load"]`), `symbol "load" is not a dotted name`},
	{line(`, "symbols": ["acme.load"], "direct_symbols": ["acme.Loader()"]`), `"acme.Loader()" is not a dotted name`},
	{line(`, "triggers": ["acme.load"]`), `trigger "acme.load" is not an identifier`},
	{line(`, "triggers": ["load", "safe-mode"]`), `trigger "safe-mode" is not an identifier`},
	{line(`, "triggers": [""]`), `"triggers" has an item that is empty`},
	{line(`, "platform": "linux"`), `unknown platform "linux"`},
	{line(`, "ecosystem": "pip"`), `unknown ecosystem "pip"`},
	{line(`, "condition": {"argument": "a", "from": "outside"}`), `without "symbols"`},
	{line(`, "direct_symbols": ["acme.Loader"]`), `without "symbols"`},
	{`{"cve_id": "CVE-2099-0001", "package": "acme", "summary": "A flaw."}`, `"guidance" is missing`},
	{strings.Replace(line(""), "0001", "0001, CVE-2099-0002", 1), "is not an advisory id"},
	{strings.Replace(line(""), "CVE", "ＣＶＥ", 1), "is not an advisory id"},
	{withClause(`{"call": "acme.load"}`), `move this one to "via" or "needs"`},
	{line(`, "via": [{"call": "acme.load", "uses": "acme.Loader"}]`), "via, clause 1: it has 2 of"},
	{line(`, "via": [{"uses": "acme.load", "from": "outside"}]`), "take a test"},
	{line(`, "via": [{"call": "acme.load", "from": "outside"}]`), `"argument" goes with "call" and a test`},
	{line(`, "via": [{"call": "load()"}]`), "is not a dotted name"},
	{line(`, "via": [{"route": "smtp"}]`), "unknown route"},
	{line(`, "needs": [{"route": "http"}, {"any": [{"fact": "lenient-proxi"}]}]`), `needs, clause 2: "lenient-proxi" is no built-in fact`},
	{line(`, "needs": [{"setting": "a.b"}]`), "is not an identifier"},
	{strings.Replace(line(""), "acme", "acme==1.0", 1), "is not a package name"},
	{withClause(`"untrusted"`), "clause 1: not an object"},
	{withClause(`[null]`), "clause 1: not an object"},
	{withClause(`{"from": "outside"}`), `argument "" is not a parameter name`},
	{withClause(`{"argument": "a", "isnot": ["None"]}`), `unknown field "isnot"`},
	{withClause(`[{"argument": "a", "from": "outside"}, {"argument": "b", "is": []}]`), "clause 2: it has 0 of"},
	{withClause(`{"argument": "a", "from": "outside", "is": "None"}`), "it has 2 of"},
	{withClause(`{"argument": "a", "from": "request"}`), `unknown origin "request"`},
	{withClause(`{"argument": "a", "is": [false]}`), `even "False"`},
	{withClause(`{"argument": "a", "is": ["false"]}`), "neither a literal nor a dotted name"},
	{withClause(`{"argument": "a", "is": ["'open"]}`), "neither a literal nor a dotted name"},
	{withClause(`{"argument": "a", "is": "None", "attribute": "s.verify"}`), "is not an attribute name"},
	{withClause(`{"argument": "a", "from": "outside", "on": ["acme.lod"]}`), `"acme.lod", which is not in "symbols"`},
	{strings.Replace(fullNote, "Acme_Lib", "ACME.lib", 1), "line 1 already has a note on CVE-2099-0001 in acme-lib"},
}

func TestParseRefuses(t *testing.T) {
	for _, bad := range badLines {
		_, err := parse("notes.jsonl", []byte(fullNote+"\n\n"+bad.text+"\n"))
		if err == nil {
			t.Errorf("%s: no error", bad.text)
			continue
		}
		message := err.Error()
		if !strings.HasPrefix(message, "notes.jsonl:3: ") || !strings.Contains(message, bad.want) || !strings.Contains(message, "; ") {
			t.Errorf("%s:\ngot  %s\nwant the place, %q and a next step", bad.text, message, bad.want)
		}
	}
}

// FuzzParse checks that an error names its place, and that a note, once
// written out, reads back the same.
func FuzzParse(f *testing.F) {
	f.Add([]byte(fullNote))
	for _, bad := range badLines {
		f.Add([]byte(bad.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		notes, err := parse("notes.jsonl", textfile.Decode(data))
		if err != nil && !strings.HasPrefix(err.Error(), "notes.jsonl:") {
			t.Fatalf("error without a place: %v", err)
		}
		for _, note := range notes {
			written, err := json.Marshal(note)
			if err != nil {
				t.Fatal(err)
			}
			again := mustParse(t, string(written))[0]
			again.Source = note.Source
			if !reflect.DeepEqual(again, note) {
				t.Fatalf("got  %+v\nwant %+v", again, note)
			}
		}
	})
}

var parse = all.Languages().Dialects().Parse

package main

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"salve/internal/lang/python/symbols"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

func TestCaller(t *testing.T) {
	files := fstest.MapFS{
		"lib/__init__.py": {Data: []byte("from .core import parse as load\nLIMIT = 1\n")},
		"lib/core.py": {Data: []byte(`
def parse(text):
    def inner(): pass
def twice(): pass
class Base:
    def read(self): pass
    @property
    def body(self): pass
class Child(Base): pass
`)},
		"lib/other.py": {Data: []byte("def twice(): pass\n")},
	}
	lib := library{files, slices.Sorted(maps.Keys(files))}
	for name, want := range map[string][]string{
		"lib.load":             {"from lib import load as named\n", "named(*arguments)\n"},
		"lib.core.Child.read":  {"from lib.core import Child as named\n", "result.read(*arguments)\n"},
		"lib.core.Base":        {"result.read(*arguments)\n", "result.body\n"},
		"misspelt.Base.read":   {"from lib.core import Base as named\n", "result.read(*arguments)\n"},
		"twice":                nil,
		"lib.LIMIT":            nil,
		"lib.core.parse.inner": nil,
	} {
		found, ok := lib.locate(name)
		if ok != (want != nil) {
			t.Errorf("%s: found is %v", name, ok)
			continue
		}
		for _, line := range want {
			if !strings.Contains(found.caller(), line) {
				t.Errorf("%s: missing %q in:\n%s", name, line, found.caller())
			}
		}
	}
}

func TestHiddenRecord(t *testing.T) {
	var r record
	if err := json.Unmarshal([]byte(`{"id": "A-1", "aliases": ["CVE-2020-1"], "summary": "A flaw",
		"references": [{"type": "FIX", "url": "https://example.com/commit/abcdef1"}],
		"affected": [{"package": {"ecosystem": "PyPI", "name": "Lib"},
			"ecosystem_specific": {"affected_functions": ["lib.load"]},
			"ranges": [{"type": "GIT", "repo": "https://example.com", "events": [{"introduced": "0"}, {"fixed": "abcdef1"}]},
				{"type": "ECOSYSTEM", "events": [{"introduced": "1.0"}, {"fixed": "1.2"}]}]}]}`), &r); err != nil {
		t.Fatal(err)
	}
	pkg, functions := r.named()
	spans := r.spans(pkg)
	if pkg != "lib" || !slices.Equal(functions, []string{"lib.load"}) || len(spans) != 1 {
		t.Fatalf("got %q, %q and %v", pkg, functions, spans)
	}
	for release, want := range map[string]bool{"0.9": false, "1.0": true, "1.1": true, "1.2": false} {
		if spans[0].holds(release) != want {
			t.Errorf("%s: want affected to be %v", release, want)
		}
	}
	hidden, err := r.hidden(pkg, spans[0])
	if err != nil || !strings.Contains(string(hidden), `[{"introduced":"1.0"},{"fixed":"1.2"}]`) {
		t.Fatalf("got %s, %v", hidden, err)
	}
	for _, clue := range []string{`"A-1"`, "CVE-2020-1", "lib.load", "example.com", "abcdef1"} {
		if strings.Contains(string(hidden), clue) {
			t.Errorf("%s is left in %s", clue, hidden)
		}
	}
}

func TestTally(t *testing.T) {
	fix := &symbols.Fix{Changed: []symbols.Symbol{{Change: fixdiff.Modified}, {Change: fixdiff.Added}}}
	trials := []trial{
		{advisory: "A", fix: fix, verdict: vuln.Verdict{Exploitable: vuln.Exploitable}},
		{advisory: "B"},
		{advisory: "C", leftOut: errTooLarge},
	}
	var out strings.Builder
	tallyOf(trials).write(&out)
	for _, want := range []string{"2 projects from 2 advisories: 0 dismissed, 1 exploitable, 1 undecided", "1 with no fix", "median 1,", "unpacked: 1"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("missing %q in:\n%s", want, &out)
		}
	}
	if err := tallyOf(trials).check(1); err != nil {
		t.Error(err)
	}
	if tallyOf(trials).check(2) == nil {
		t.Error("too few advisories passed")
	}
	trials[0].verdict.Exploitable = vuln.Dismissed
	if tallyOf(trials).check(1) == nil {
		t.Error("a dismissal passed")
	}
}

package notes_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"salve/internal/advisory"
	"salve/internal/lang/all"
	"salve/internal/notes"
	"salve/internal/status"
	"salve/internal/vuln"
)

func builtIn(t *testing.T) *notes.Set {
	t.Helper()
	set, err := all.Languages().LoadNotes()
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestBuiltInNotesAreWellFormed(t *testing.T) {
	set := builtIn(t)
	all := set.All()
	if len(all) < 75 {
		t.Errorf("only %d notes", len(all))
	}
	for _, note := range all {
		if _, ok := set.For(vuln.Package{Ecosystem: note.Ecosystem, Name: note.Package}, vuln.Advisory{ID: note.CVE}); !ok {
			t.Errorf("%s belongs in notes/%s.jsonl", note.CVE, note.Package)
		}
		if len(note.Symbols)+len(note.Triggers) > 0 && len(note.CheckedIn) == 0 {
			t.Errorf("%s has symbols or triggers, and names no release to check them in", note.CVE)
		}
		if note.Evidence == "" {
			t.Errorf("%s records no evidence; `make bench-notes` says which it has", note.CVE)
		}
		if len(note.Patterns) == 0 {
			t.Errorf("%s has no patterns", note.CVE)
		}
		for _, pattern := range note.Patterns {
			if _, err := regexp.Compile(pattern); err != nil {
				t.Errorf("%s: %v", note.CVE, err)
			}
		}
	}
}

func TestBuiltInNotesMatchRealAdvisories(t *testing.T) {
	data := os.Getenv("SALVE_TEST_DATA")
	if data == "" {
		t.Skip("set SALVE_TEST_DATA to a folder of real OSV data")
	}
	db, err := advisory.Open(advisory.Config{Dir: t.TempDir(), Source: filepath.Join(data, "osv"), Offline: true, Status: status.Discard})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for _, note := range builtIn(t).All() {
		affected, err := db.Lookup(t.Context(), note.Ecosystem, note.CVE)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.ContainsFunc(affected, func(a advisory.Affected) bool { return a.Package == note.Package }) {
			t.Errorf("%s is not an advisory on %s", note.CVE, note.Package)
		}
		for _, version := range note.CheckedIn {
			found, err := db.Match(t.Context(), []vuln.Package{{Ecosystem: note.Ecosystem, Name: note.Package, Version: version}})
			if err != nil {
				t.Fatal(err)
			}
			if !slices.ContainsFunc(found, func(f vuln.Finding) bool { return slices.Contains(f.IDs(), note.CVE) }) {
				t.Errorf("%s does not affect %s %s", note.CVE, note.Package, version)
			}
		}
	}
}

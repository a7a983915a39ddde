//go:build integration

package java_test

import (
	"os"
	"slices"
	"testing"

	"salve/internal/lang/java"
	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/jar"
	"salve/internal/lang/java/maven"
	"salve/internal/lang/java/usage"
	"salve/internal/lists"
	"salve/internal/notes"
	"salve/internal/status"
)

func builtInNotes(t *testing.T) []notes.Note {
	set, err := notes.Load(notes.Dialects{java.Ecosystem: java.Language.Notes})
	must(t, err)
	return set.All()
}

// Each symbol of a note must be in one of the releases that it was checked in. A note with none must name something of theirs in a clause.
func TestBuiltInNotesNamePublishedCode(t *testing.T) {
	client := maven.NewClient(maven.Config{CacheDir: t.TempDir(), Status: status.Discard})
	checked := slices.DeleteFunc(builtInNotes(t), func(n notes.Note) bool { return n.Evidence == notes.EvidenceAdvisory })
	for _, ofPackage := range lists.GroupBy(checked, func(n notes.Note) string { return n.Package }) {
		t.Run(ofPackage[0].Package, func(t *testing.T) {
			t.Parallel()
			releases := map[string]*callgraph.Program{}
			for _, note := range ofPackage {
				exists := func(name string) bool {
					return slices.ContainsFunc(note.CheckedIn, func(version string) bool {
						if releases[version] == nil {
							file, err := client.Resolver().File(t.Context(), maven.ArtifactOf(note.Package, version, ""))
							must(t, err)
							opened, err := jar.Open(t.Context(), "", func() ([]byte, error) { return os.ReadFile(file) })
							must(t, err)
							releases[version] = callgraph.NewProgram([]*callgraph.Archive{{Jar: opened}})
						}
						p := releases[version]
						s := p.Symbol(name)
						return p.Exists(s) && !s.Class.JDK || len(p.WithPrefix(name+".")) > 0
					})
				}
				for _, name := range note.AllSymbols() {
					if !exists(name) {
						t.Errorf("%s: %v lacks %s", note.CVE, note.CheckedIn, name)
					}
				}
				var named []string
				for c := range notes.Walk(slices.Concat(note.Via, note.Needs)...) {
					named = slices.Concat(named, c.Call, c.Uses)
				}
				if len(note.AllSymbols()) == 0 && !slices.ContainsFunc(named, exists) {
					t.Errorf("%s: %v has nothing that its clauses name", note.CVE, note.CheckedIn)
				}
			}
		})
	}
}

func TestBuiltInNotesHaveValidRanges(t *testing.T) {
	for _, note := range builtInNotes(t) {
		for c := range notes.Walk(slices.Concat(note.Via, note.Needs)...) {
			if _, valid := usage.InRange("1", c.Release); !valid {
				t.Errorf("%s in %s: %q is no range", note.CVE, note.Package, c.Release)
			}
		}
	}
}

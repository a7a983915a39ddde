package notes_test

import (
	"salve/internal/lang/all"

	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"salve/internal/lang/langtest"
	. "salve/internal/notes"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

func write(t *testing.T, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "notes.jsonl")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t *testing.T, files ...string) *Set {
	t.Helper()
	set, err := all.Languages().LoadNotes(files...)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func noteFor(set *Set, name string, ids ...string) (Note, bool) {
	return set.For(vuln.Package{Ecosystem: langtest.PyPI, Name: name}, vuln.Advisory{ID: ids[0], Aliases: ids[1:]})
}

func yamlNote(id, summary string) string {
	return fmt.Sprintf(`{"cve_id": %q, "package": "PyYAML", "summary": %q, "guidance": "Ask us."}`, id, summary)
}

func TestFor(t *testing.T) {
	set := mustLoad(t)
	note, ok := noteFor(set, "PyYAML", "GHSA-6757-jp84-gxfx", "cve-2020-1747", "CVE-2020-1747")
	if !ok || note.CVE != "CVE-2020-1747" || note.Source != BuiltIn || len(note.ClausesOn("yaml.load")) != 2 {
		t.Errorf("got %+v", note)
	}
	if _, ok := noteFor(set, "Python_Multipart", "CVE-2024-24762"); !ok {
		t.Error("the package's name is not normalised")
	}
	if _, ok := noteFor(set, "jinja2", "CVE-2020-1747"); ok {
		t.Error("a note applies to another package")
	}
	if _, ok := set.For(vuln.Package{Ecosystem: langtest.NPM, Name: "pyyaml"}, vuln.Advisory{ID: "CVE-2020-1747"}); ok {
		t.Error("a note applies to another ecosystem")
	}
}

func TestLaterNotesReplaceEarlier(t *testing.T) {
	byID := write(t, "", yamlNote("cve-2020-1747", "By id."))
	byAlias := write(t, yamlNote("GHSA-6757-jp84-gxfx", "By alias."))
	for _, c := range []struct {
		files           []string
		summary, source string
	}{
		{[]string{byID}, "By id.", byID + ":2"},
		{[]string{byAlias}, "By alias.", byAlias + ":1"},
		{[]string{byID, byAlias}, "By alias.", byAlias + ":1"},
		{[]string{byAlias, byID}, "By id.", byID + ":2"},
	} {
		note, _ := noteFor(mustLoad(t, c.files...), "pyyaml", "CVE-2020-1747", "GHSA-6757-jp84-gxfx")
		if note.Summary != c.summary || note.Source != c.source || note.Symbols != nil {
			t.Errorf("want %q from %s and no symbols, got %+v", c.summary, c.source, note)
		}
	}
}

func TestFindAndAll(t *testing.T) {
	builtIn := mustLoad(t).All()
	set := mustLoad(t, write(t, yamlNote("CVE-2020-1747", "Ours."), strings.Replace(line(""), "2099-0001", "2020-1747", 1)))
	found := set.Find(" cve-2020-1747")
	if len(found) != 2 || found[0].Package != "acme" || found[1].Summary != "Ours." {
		t.Errorf("got %+v", found)
	}
	if found := set.Find("CVE-2020-174"); len(found) != 0 {
		t.Errorf("part of an id found %+v", found)
	}
	all := set.All()
	byPackage := func(a, b Note) int {
		return cmp.Or(cmp.Compare(a.Ecosystem, b.Ecosystem), cmp.Compare(a.Package, b.Package))
	}
	if len(all) != len(builtIn)+1 || !slices.IsSortedFunc(all, byPackage) {
		t.Errorf("want %d notes in order, got %d", len(builtIn)+1, len(all))
	}
}

func TestForCoversEveryAlias(t *testing.T) {
	renamed := func(id, members string) string { return strings.Replace(line(members), "CVE-2099-0001", id, 1) }
	set := mustLoad(t, write(t,
		renamed("X-1", `, "symbols": ["acme.a", "acme.both"], "direct_symbols": ["acme.b", "acme.C"], "requires": "Windows", "condition": {"argument": "x", "from": "outside"}`),
		renamed("X-2", `, "symbols": ["acme.both", "acme.b"], "condition": {"argument": "y", "on": "acme.both", "is": "None"}`),
		renamed("X-3", `, "requires": "a proxy"`),
	))
	note, _ := noteFor(set, "acme", "X-1", "X-2")
	condition := []Clause{{Argument: "x", On: []string{"acme.a", "acme.C"}, From: FromOutside}}
	if !slices.Equal(note.Symbols, []string{"acme.a", "acme.both", "acme.b"}) || !slices.Equal(note.DirectSymbols, []string{"acme.C"}) ||
		!reflect.DeepEqual(note.Condition, condition) || note.Requires != "" {
		t.Errorf("got %+v", note)
	}
	note, _ = noteFor(set, "acme", "X-1", "X-3")
	if len(note.AllSymbols()) != 0 || note.Condition != nil || note.Requires != "Windows, or a proxy" {
		t.Errorf("one note has no symbols, so the other's are not complete; got %+v", note)
	}
	if alone, _ := noteFor(set, "acme", "X-1"); len(alone.Symbols) != 2 || alone.Condition[0].On != nil {
		t.Errorf("joining changed the set: %+v", alone)
	}
}

func TestLoadEncodings(t *testing.T) {
	for name, as := range map[string]encoding.Encoding{
		"UTF-8 with a BOM": unicode.UTF8BOM,
		"UTF-16":           unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"Windows-1252":     charmap.Windows1252,
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			text, err := as.NewEncoder().String(line("") + end + yamlNote("X-1", "Café.") + end)
			if err != nil {
				t.Fatal(err)
			}
			path := write(t, text)
			if found := mustLoad(t, path).Find("X-1"); len(found) != 1 || found[0].Summary != "Café." || found[0].Source != path+":2" {
				t.Errorf("%s, %q: got %+v", name, end, found)
			}
		}
	}
}

func TestLoadUnreadable(t *testing.T) {
	huge := write(t)
	if err := os.Truncate(huge, MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	for path, cause := range map[string]error{huge: textfile.ErrTooLarge, huge + ".absent": fs.ErrNotExist} {
		if _, err := all.Languages().LoadNotes(path); !errors.Is(err, cause) || !strings.HasPrefix(err.Error(), path+": ") {
			t.Errorf("%s: want %v, got %v", path, cause, err)
		}
	}
	if _, err := all.Languages().LoadNotes(t.TempDir()); err == nil {
		t.Error("a folder was read as notes")
	}
}

// BenchmarkLoad loads the set and uses the largest built-in file.
func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		set, err := all.Languages().LoadNotes()
		if err != nil {
			b.Fatal(err)
		}
		if _, ok := noteFor(set, "django", "CVE-2022-34265"); !ok {
			b.Fatal("no note")
		}
	}
}

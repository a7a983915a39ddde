package advisory

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"salve/internal/lang/langtest"
	"salve/internal/status"
	"salve/internal/vuln"
)

// An object is a JSON object, usually an OSV record.
type object map[string]any

// osv returns a record about the PyPI package "demo". Events are written
// "introduced 0, fixed 1.0".
func osv(id, events string, aliases ...string) object {
	return object{"id": id, "modified": "2024-01-01T00:00:00Z", "aliases": aliases, "affected": []object{{
		"package": object{"ecosystem": "PyPI", "name": "demo"},
		"ranges":  []object{{"type": "ECOSYSTEM", "events": parseEvents(events)}},
	}}}
}

func parseEvents(text string) []object {
	var events []object
	for event := range strings.SplitSeq(text, ", ") {
		if kind, version, ok := strings.Cut(event, " "); ok {
			events = append(events, object{kind: version})
		}
	}
	return events
}

func (o object) with(key string, value any) object {
	o[key] = value
	return o
}

func (o object) affecting(key string, value any) object {
	o["affected"].([]object)[0][key] = value
	return o
}

func (o object) about(eco vuln.Ecosystem, name string) object {
	return o.affecting("package", object{"ecosystem": eco, "name": name})
}

func (o object) json() []byte {
	text, err := json.Marshal(o)
	if err != nil {
		panic(err)
	}
	return text
}

func zipOf(records ...object) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, record := range records {
		// Stored, so that a test can find a record's bytes and spoil them.
		member, _ := archive.CreateHeader(&zip.FileHeader{Name: record["id"].(string) + ".json"})
		_, _ = member.Write(record.json())
	}
	_ = archive.Close()
	return data.Bytes()
}

func write(t testing.TB, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, data, 0o644))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// warnings is a sink that keeps what it is told.
type warnings struct {
	status.Sink
	mu   sync.Mutex
	said []string
}

func (w *warnings) Warn(message string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.said = append(w.said, message)
}

// expect checks that there is one warning for each of the fragments, and no other.
func (w *warnings) expect(t *testing.T, fragments ...string) {
	t.Helper()
	if !slices.EqualFunc(w.said, fragments, strings.Contains) {
		t.Errorf("warnings are %q, want %q", w.said, fragments)
	}
}

func open(t testing.TB, config Config) (*DB, *warnings) {
	t.Helper()
	sink := &warnings{Sink: status.Discard}
	config.Status = sink
	db, err := Open(config)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db, sink
}

// configFor returns a configuration with a new cache, and neither KEV nor EPSS.
func configFor(t testing.TB, source string) Config {
	return Config{Dir: t.TempDir(), Source: source, KEV: None, EPSS: None}
}

// openRecords returns a DB over a folder that holds the records.
func openRecords(t testing.TB, records ...object) *DB {
	t.Helper()
	source := t.TempDir()
	list, err := json.Marshal(records)
	must(t, err)
	write(t, source, "records.json", list)
	db, _ := open(t, configFor(t, source))
	return db
}

func pkg(eco vuln.Ecosystem, name, version string) vuln.Package {
	return vuln.Package{Ecosystem: eco, Name: name, Version: version}
}

func pypi(name, version string) vuln.Package { return pkg(langtest.PyPI, name, version) }

func match(t testing.TB, db *DB, packages ...vuln.Package) []vuln.Finding {
	t.Helper()
	findings, err := db.Match(t.Context(), packages)
	must(t, err)
	return findings
}

// expect checks a package's findings, each written "ID=alias=alias>fixed_in".
func expect(t *testing.T, db *DB, p vuln.Package, want ...string) {
	t.Helper()
	var got []string
	for _, f := range match(t, db, p) {
		got = append(got, strings.Join(f.IDs(), "=")+">"+f.FixedIn)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s %s: got %q, want %q", p.Name, p.Version, got, want)
	}
}

func expectError(t *testing.T, err error, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if err == nil || !strings.Contains(err.Error(), fragment) {
			t.Errorf("error is %v, want %q in it", err, fragment)
		}
	}
}

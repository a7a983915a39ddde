package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func mustOpen(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func record(t *testing.T, s *Store) string {
	id, err := s.Begin(t.Context(), "triage", "/srv/app")
	err = errors.Join(err,
		s.AddTranscript(t.Context(), id, Transcript{Subject: "CVE-2020-1747", Result: []byte(`{}`), Tools: []byte(`[]`), Messages: []byte(`[{"role":"user"}]`)}),
		s.Finish(t.Context(), id, Finished, map[string]int{"tokens": 7}))
	if err != nil {
		t.Error(err)
	}
	return id
}

// Each released format has a file in testdata, which is never written again.
func TestEveryFormatKeepsOpening(t *testing.T) {
	scripts, _ := migrations.ReadDir("migrations")
	fixtures, _ := filepath.Glob("testdata/format-*.db")
	if len(fixtures) != len(scripts) {
		t.Fatalf("%d formats have %d fixtures", len(scripts), len(fixtures))
	}
	for _, fixture := range fixtures {
		path := filepath.Join(t.TempDir(), "salve.db")
		data, err := os.ReadFile(fixture)
		if err := errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
			t.Fatal(err)
		}
		s := mustOpen(t, path)
		runs, err := s.Runs(t.Context(), 0)
		if err != nil || len(runs) != 1 || runs[0].Target != "/srv/app" || runs[0].State != Finished || string(runs[0].Summary) != `{"tokens":7}` {
			t.Fatalf("%s: got %+v, %v", fixture, runs, err)
		}
		transcripts, err := s.Transcripts(t.Context(), runs[0].ID)
		if err != nil || len(transcripts) != 1 || string(transcripts[0].Messages) != `[{"role":"user"}]` {
			t.Errorf("%s: got %+v, %v", fixture, transcripts, err)
		}
		if surveys, err := s.SurveysOf(t.Context(), runs[0].ID); err != nil || len(surveys) != 1 {
			t.Errorf("%s: got %+v, %v", fixture, surveys, err)
		}
		record(t, s)
	}
}

func TestADamagedFileIsLeftAlone(t *testing.T) {
	path, junk := filepath.Join(t.TempDir(), "salve.db"), strings.Repeat("not a database ", 99)
	must(t, os.WriteFile(path, []byte(junk), 0o600))
	_, err := Open(t.Context(), path)
	if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), path) || string(after) != junk {
		t.Errorf("got %v", err)
	}
}

func TestErrorsShowNoPassword(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, location := range []string{
		"mysql://me:hunter2@127.0.0.1/salve", "host=127.0.0.1 password=hunter2",
		"postgres://me:hunter2%zz@127.0.0.1:x/salve", "POSTGRES://127.0.0.1:x/salve?password=hunter2",
	} {
		if _, err := Open(t.Context(), location); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", location, err)
		}
	}
}

func TestAFormatThatWasNeverReleasedIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "salve.db")
	_, err := mustOpen(t, path).db.Exec(`DELETE FROM migrations; INSERT INTO migrations VALUES (2)`)
	must(t, err)
	if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), "move it away") {
		t.Errorf("got %v", err)
	}
}

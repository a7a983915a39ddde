package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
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
		record(t, s)
	}
}

func TestFindAndDelete(t *testing.T) {
	s := mustOpen(t, filepath.Join(t.TempDir(), "new folder?", "salve.db"))
	id := record(t, s)
	if run, err := s.Find(t.Context(), strings.ToUpper(id[:4])); err != nil || run.ID != id || run.Finished == nil {
		t.Errorf("got %+v, %v", run, err)
	}
	if err := s.Delete(t.Context(), id); err != nil {
		t.Fatal(err)
	}
	_, err := s.Find(t.Context(), id)
	if left, _ := s.Transcripts(t.Context(), id); !errors.Is(err, ErrNoRun) || len(left) > 0 {
		t.Errorf("after deleting: %v, and %d transcripts", err, len(left))
	}
}

func TestSeveralUsersShareANewFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "salve.db")
	var users sync.WaitGroup
	for range 6 {
		users.Go(func() {
			s, err := Open(t.Context(), path)
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			record(t, s)
		})
	}
	users.Wait()
	if runs, err := mustOpen(t, path).Runs(t.Context(), 0); err != nil || len(runs) != 6 {
		t.Errorf("got %d runs, %v", len(runs), err)
	}
}

func TestUnknownFilesAreLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "salve.db")
	if _, err := mustOpen(t, path).db.Exec(`INSERT INTO migrations VALUES (999)`); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), path); !errors.Is(err, ErrNewer) {
		t.Errorf("a newer format: %v", err)
	}

	path, junk := path+"2", strings.Repeat("not a database ", 99)
	if err := os.WriteFile(path, []byte(junk), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Open(t.Context(), path)
	if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), path) || string(after) != junk {
		t.Errorf("a damaged file: %v", err)
	}
}

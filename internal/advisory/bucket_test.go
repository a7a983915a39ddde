package advisory

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"salve/internal/download"
	"salve/internal/lang/langtest"
	"salve/internal/vuln"
)

// A server plays OSV's bucket, on loopback.
type server struct {
	*httptest.Server
	mu       sync.Mutex
	files    map[string][]byte
	asked    []string
	override http.HandlerFunc
}

func serve(t *testing.T, records ...object) *server {
	s := &server{}
	s.publish(records...)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		name := strings.TrimPrefix(r.URL.Path, "/PyPI/")
		s.asked = append(s.asked, name)
		switch data, ok := s.files[name]; {
		case s.override != nil:
			s.override(w, r)
		case !ok:
			http.NotFound(w, r)
		default:
			w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
			http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *server) publish(records ...object) {
	s.change(func() {
		s.files = map[string][]byte{"all.zip": zipOf(records...)}
		for _, record := range records {
			s.files[record["id"].(string)+".json"] = record.json()
			s.files["modified_id.csv"] = fmt.Appendf(s.files["modified_id.csv"], "%s,%s\n", record["modified"], record["id"])
		}
	})
}

func (s *server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
}

// expectAsked checks the files asked for since the last check, in any order.
func (s *server) expectAsked(t *testing.T, want ...string) {
	t.Helper()
	s.change(func() {
		if slices.Sort(s.asked); !slices.Equal(s.asked, want) {
			t.Errorf("asked for %q, want %q", s.asked, want)
		}
		s.asked = nil
	})
}

// openLater opens a DB whose clock is ahead, and whose retries are quick.
func openLater(t *testing.T, config Config, ahead time.Duration) (*DB, *warnings) {
	db, sink := open(t, config)
	db.now = func() time.Time { return time.Now().Add(ahead) }
	db.client.Backoff = time.Millisecond
	return db, sink
}

func TestIncrementalUpdate(t *testing.T) {
	const later = "2024-06-01T00:00:00.123456Z"
	future := osv("FUTURE", "introduced 5").with("modified", "2999-01-01T00:00:00Z")
	s := serve(t, future, osv("A", "introduced 0, fixed 2", "OLD"), osv("B", "introduced 0"), osv("SAME", "introduced 0"))
	db, _ := open(t, configFor(t, s.URL))
	expect(t, db, demo, "A=OLD>2", "B>", "SAME>")
	s.expectAsked(t, "all.zip")

	s.publish(future,
		osv("A", "introduced 0, fixed 3").with("modified", later),
		osv("B", "introduced 0").with("modified", later).with("withdrawn", later),
		osv("SAME", "introduced 0"),
		osv("LATE:1", "introduced 0").with("modified", "2020-01-01T00:00:00Z"))
	statuses, err := db.Update(t.Context(), nil)
	must(t, err)
	s.expectAsked(t, "A.json", "B.json", "LATE:1.json", "modified_id.csv")
	expect(t, db, demo, "A>3", "LATE:1>", "SAME>")
	if got := statuses[0]; got.Records != 4 || !got.Newest.Equal(parseTime(later)) || got.Stale || got.Origin != s.URL {
		t.Errorf("status is %+v", got)
	}
	_, err = db.Update(t.Context(), nil)
	must(t, err)
	s.expectAsked(t, "modified_id.csv")
}

func TestUpdateFallsBackToTheArchive(t *testing.T) {
	var many []byte
	for i := range maxChanges + 1 {
		many = fmt.Appendf(many, "2024-01-01T00:00:00Z,N-%d\n", i)
	}
	for name, spoil := range map[string]func(files map[string][]byte){
		"much has changed": func(files map[string][]byte) { files["modified_id.csv"] = many },
		"no listing":       func(files map[string][]byte) { delete(files, "modified_id.csv") },
		"garbled listing":  func(files map[string][]byte) { files["modified_id.csv"] = []byte("<html>") },
		"no record":        func(files map[string][]byte) { delete(files, "B.json") },
		"garbled record":   func(files map[string][]byte) { files["B.json"] = []byte("{") },
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, osv("A", "introduced 0"))
			db, _ := open(t, configFor(t, s.URL))
			expect(t, db, demo, "A>")
			s.publish(osv("B", "introduced 0"))
			s.change(func() { spoil(s.files) })
			_, err := db.Update(t.Context(), nil)
			must(t, err)
			expect(t, db, demo, "B>")
		})
	}
}

func TestFailedUpdateLeavesTheOldIndexWhole(t *testing.T) {
	next := zipOf(osv("B", "introduced 0").with("summary", "intact"))
	send := func(data []byte) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }
	}
	for name, answer := range map[string]http.HandlerFunc{
		"not a zip":     send([]byte("<html>")),
		"truncated":     send(next[:len(next)/2]),
		"flipped bytes": send(bytes.Replace(next, []byte("intact"), []byte("broken"), 1)),
		"no records":    send(zipOf()),
		"gone":          http.NotFound,
		"server error":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"cut off": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(len(next)))
			_, _ = w.Write(next[:20])
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, osv("A", "introduced 0"))
			config := configFor(t, strings.Replace(s.URL, "//", "//user:secret@", 1))
			db, _ := openLater(t, config, 0)
			expect(t, db, demo, "A>")
			s.change(func() { s.override = answer })
			_, err := db.Update(t.Context(), nil)
			expectError(t, err, s.URL+"/PyPI/all.zip")

			db, sink := openLater(t, config, 2*day)
			expect(t, db, demo, "A>")
			sink.expect(t, "could not refresh the PyPI data")
			if said := fmt.Sprint(err, sink.said); strings.Contains(said, "secret") {
				t.Errorf("the password is in %q", said)
			}
			s.change(func() { s.asked = nil })
			expect(t, db, demo, "A>")
			s.expectAsked(t)
			for _, kind := range []string{"new", "zip"} {
				if left, _ := filepath.Glob(filepath.Join(config.Dir, "*", "*."+kind)); len(left) > 0 {
					t.Errorf("left behind: %q", left)
				}
			}
		})
	}
}

func TestInterruptedUpdate(t *testing.T) {
	s := serve(t, osv("A", "introduced 0"))
	db, _ := open(t, configFor(t, s.URL))
	expect(t, db, demo, "A>")
	ctx, cancel := context.WithCancel(t.Context())
	s.change(func() { s.override = func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() } })
	if _, err := db.Update(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("error is %v", err)
	}
	expect(t, db, demo, "A>")

	// A process that was killed leaves its draft.
	must(t, os.WriteFile(db.pathOf(db.osvSource(langtest.PyPI))+".new", []byte("half"), 0o644))
	s.change(func() { s.override = nil })
	s.publish(osv("A", "introduced 0"), osv("B", "introduced 0"))
	_, err := db.Update(t.Context(), nil)
	must(t, err)
	expect(t, db, demo, "A>", "B>")
}

func TestAgeAndOffline(t *testing.T) {
	s := serve(t, osv("A", "introduced 0"))
	online := configFor(t, s.URL)
	offline := online
	offline.Offline = true
	db, _ := open(t, offline)
	_, err := db.Match(t.Context(), []vuln.Package{demo})
	if expectError(t, err, "salve db update"); !errors.Is(err, download.ErrOffline) {
		t.Errorf("error is %v", err)
	}
	s.expectAsked(t)

	db, _ = open(t, online)
	expect(t, db, demo, "A>")
	s.publish(osv("A", "introduced 0"), osv("B", "introduced 0"))
	db, _ = openLater(t, online, day/2)
	expect(t, db, demo, "A>")
	db, sink := openLater(t, offline, 10*day)
	expect(t, db, demo, "A>")
	sink.expect(t, "stale: PyPI (10 days old); run `salve db update`")
	if statuses, err := db.Status(t.Context()); err != nil || len(statuses) != 1 || !statuses[0].Stale {
		t.Errorf("Status gave %+v, %v", statuses, err)
	}
	s.expectAsked(t, "all.zip")

	db, sink = openLater(t, online, 10*day)
	expect(t, db, demo, "A>", "B>")
	sink.expect(t)
}

func TestMirrorThatLacksAnEcosystem(t *testing.T) {
	db, _ := open(t, configFor(t, serve(t, osv("A", "introduced 0")).URL))
	if got := match(t, db, pkg(langtest.NPM, "demo", "1.0.0"), demo); len(got) != 1 || !slices.Equal(db.Uncovered(), []vuln.Ecosystem{langtest.NPM}) {
		t.Errorf("got %v, and Uncovered is %q", got, db.Uncovered())
	}
}

func TestSharedHomeDownloadsOnce(t *testing.T) {
	s := serve(t, osv("A", "introduced 0"))
	config := configFor(t, s.URL)
	var users sync.WaitGroup
	for range 6 {
		db, _ := open(t, config)
		users.Go(func() {
			if findings, err := db.Match(t.Context(), []vuln.Package{demo}); err != nil || len(findings) != 1 {
				t.Errorf("got %v, %v", findings, err)
			}
		})
	}
	users.Wait()
	s.expectAsked(t, "all.zip")
}

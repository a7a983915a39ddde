package fixdiff

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"salve/internal/download"
)

func TestDiffURL(t *testing.T) {
	for link, want := range map[string]string{
		"https://github.com/o/r/commit/ABCDEF1#diff-1":        "https://github.com/o/r/commit/abcdef1.diff",
		"http://www.github.com/o/r.js/pull/7/commits/abcdef1": "https://github.com/o/r.js/commit/abcdef1.diff",
		"https://gitlab.com/g/sub/r/-/commit/abcdef1.patch":   "https://gitlab.com/g/sub/r/-/commit/abcdef1.diff",
		"https://gitlab.example.org/g/r/commit/abcdef1":       "https://gitlab.example.org/g/r/-/commit/abcdef1.diff",
		"https://github.com/o/r/pull/7":                       "",
		"https://github.com.example.org/o/r/commit/abcdef1":   "",
	} {
		if got := DiffURL(link); got != want {
			t.Errorf("%s gives %q, want %q", link, got, want)
		}
	}
}

// served answers every request from a handler, with no network.
type served http.HandlerFunc

func (s served) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	s(recorder, r)
	resp := recorder.Result()
	resp.Request = r
	return resp, nil
}

func TestFetch(t *testing.T) {
	var refused atomic.Int32
	client := &download.Client{HTTP: &http.Client{Transport: served(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Host == "down.test":
			refused.Add(1)
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Path == "/good":
			_, _ = w.Write([]byte(mail))
		default:
			http.NotFound(w, r)
		}
	})}}
	dir := t.TempDir()
	if _, err := NewForges(&download.Client{Offline: true, HTTP: client.HTTP}, dir).Fetch(t.Context(), "https://up.test/good"); !errors.Is(err, download.ErrOffline) {
		t.Errorf("offline: %v", err)
	}
	for range 2 {
		forges := NewForges(client, dir)
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() {
				if _, err := forges.Fetch(t.Context(), "https://down.test/any"); err == nil || !strings.Contains(err.Error(), "403") {
					t.Errorf("a refusing host: %v", err)
				}
			})
		}
		calls.Wait()
		if _, err := forges.Fetch(t.Context(), "https://up.test/missing"); !errors.Is(err, ErrNoDiff) {
			t.Errorf("a missing commit: %v", err)
		}
		if patches, err := forges.Fetch(t.Context(), "https://up.test/good"); len(patches) != 2 {
			t.Errorf("got %d patches, %v", len(patches), err)
		}
	}
	if refused.Load() != 1 {
		t.Errorf("the refusing host was asked %d times in two runs", refused.Load())
	}
}

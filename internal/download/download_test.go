package download

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// script serves the handlers in turn, and the last one from then on. Its URL holds secrets.
func script(t *testing.T, steps ...http.HandlerFunc) (address string, requests *atomic.Int64) {
	requests = &atomic.Int64{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		steps[min(int(requests.Add(1)), len(steps))-1](w, r)
	}))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "//", "//secret:secret@", 1) + "/file?token=secret", requests
}

func say(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		_ = http.NewResponseController(w).Flush() // so that no length is announced
		_, _ = io.WriteString(w, body)
	}
}

func answer(code int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if len(header) > 0 {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(code)
	}
}

func cutOff(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "5")
	_, _ = io.WriteString(w, "he")
}

func TestGet(t *testing.T) {
	type steps = []http.HandlerFunc
	for _, c := range []struct {
		name     string
		steps    steps
		requests int64
		problem  string
		is       error
	}{
		{"passing faults", steps{answer(503), answer(429, "Retry-After", "0"), say("hello")}, 3, "", nil},
		{"cut off once", steps{cutOff, say("hello")}, 2, "", nil},
		{"redirect", steps{answer(302, "Location", "/other"), say("hello")}, 2, "", nil},
		{"always cut off", steps{cutOff}, 3, "broke off", nil},
		{"changed midway", steps{cutOff, say("other")}, 2, "changed during", nil},
		{"missing", steps{answer(404)}, 1, "404", ErrNotFound},
		{"forbidden", steps{answer(403)}, 1, "403", nil},
		{"long wait", steps{answer(429, "Retry-After", "3600")}, 1, "429 Too Many Requests, and asks for a wait of 1h", nil},
		{"rate limit as 403", steps{answer(403, "Retry-After", "0"), say("hello")}, 2, "", nil},
		{"too large", steps{say("hello, world")}, 1, "limit is 5", ErrTooLarge},
		{"announced too large", steps{answer(200, "Content-Length", "999")}, 1, "limit is 5", ErrTooLarge},
		{"redirect loop", steps{answer(302, "Location", "/file?token=secret")}, maxRedirects, "redirects", nil},
		{"malformed redirect", steps{answer(302, "Location", "/%zz?token=secret")}, 1, "malformed", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			address, requests := script(t, c.steps...)
			resp, err := (&Client{Backoff: time.Millisecond}).Get(t.Context(), Request{URL: address, Limit: 5})
			switch {
			case requests.Load() != c.requests:
				t.Errorf("%d requests, want %d", requests.Load(), c.requests)
			case c.problem == "":
				if err != nil || string(resp.Body) != "hello" {
					t.Errorf("got %+v, %v", resp, err)
				}
			case err == nil || !strings.Contains(err.Error(), c.problem) || strings.Contains(err.Error(), "secret"):
				t.Errorf("error is %v, want %q and no secret", err, c.problem)
			case c.is != nil && !errors.Is(err, c.is):
				t.Errorf("%v is not %v", err, c.is)
			}
		})
	}
}

func TestStall(t *testing.T) {
	address, _ := script(t, func(w http.ResponseWriter, r *http.Request) {
		say("he")(w, r)
		<-r.Context().Done()
	})
	client := Client{Stall: 20 * time.Millisecond, Backoff: time.Millisecond}
	if _, err := client.Get(t.Context(), Request{URL: address}); !errors.Is(err, ErrStalled) {
		t.Errorf("error is %v", err)
	}
}

func TestOffline(t *testing.T) {
	address, requests := script(t, say("hello"))
	if _, err := (&Client{Offline: true}).Get(t.Context(), Request{URL: address}); !errors.Is(err, ErrOffline) || requests.Load() > 0 {
		t.Errorf("error is %v after %d requests", err, requests.Load())
	}
}

func TestNotModified(t *testing.T) {
	address, _ := script(t, func(w http.ResponseWriter, r *http.Request) {
		if user, _, _ := r.BasicAuth(); user == "secret" && r.Header.Get("If-None-Match") == `"1"` {
			w.WriteHeader(http.StatusNotModified)
		}
	})
	resp, err := (&Client{}).Get(t.Context(), Request{URL: address, Header: http.Header{"if-none-match": {`"1"`}}})
	if err != nil || !resp.NotModified {
		t.Errorf("got %+v, %v", resp, err)
	}
}

func TestSaveKeepsGzipPacked(t *testing.T) {
	var packed, saved bytes.Buffer
	_ = gzip.NewWriter(&packed).Close()
	address, _ := script(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(packed.Bytes())
	})
	if _, err := (&Client{}).Save(t.Context(), Request{URL: address}, &saved); err != nil || !bytes.Equal(saved.Bytes(), packed.Bytes()) {
		t.Errorf("saved %q, %v", saved.Bytes(), err)
	}
}

func TestRefusesDowngrade(t *testing.T) {
	plain, requests := script(t, say("hello"))
	server := httptest.NewTLSServer(answer(302, "Location", plain))
	defer server.Close()
	if _, err := (&Client{HTTP: server.Client()}).Get(t.Context(), Request{URL: server.URL}); err == nil || requests.Load() > 0 {
		t.Errorf("error is %v after %d plain requests", err, requests.Load())
	}
}

func TestRedact(t *testing.T) {
	for address, want := range map[string]string{
		"https://user:secret@example.com/a?sig=secret#secret": "https://example.com/a",
		"https://secret@example.com/@scope/name":              "https://example.com/@scope/name",
		"https://user:sec/ret@example.com/a":                  "https://example.com/a",
		"https://user:sec#ret@example.com/a":                  "https://...",
		"user:secret@example.com/a":                           "example.com/a",
	} {
		if got := Redact(address); got != want {
			t.Errorf("%s gives %s, want %s", address, got, want)
		}
	}
}

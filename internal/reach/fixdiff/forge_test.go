package fixdiff

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"salve/internal/download"
	"salve/internal/status"
	"salve/internal/vuln"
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

// warnings keeps what a client warns of.
type warnings struct {
	status.Sink
	all []string
}

func (w *warnings) Warn(message string) { w.all = append(w.all, message) }

// forges returns a new run's Forges, with no token in its environment.
func forges(t *testing.T, handler http.HandlerFunc) (*Forges, *warnings) {
	for _, name := range []string{"GITHUB_TOKEN", "GH_TOKEN", "GITHUB_SERVER_URL", "GH_HOST", "GITLAB_TOKEN", "GITLAB_HOST", "CI_SERVER_URL"} {
		t.Setenv(name, "")
	}
	shown := &warnings{Sink: status.Discard}
	return NewForges(&download.Client{Status: shown, Backoff: time.Millisecond, HTTP: &http.Client{Transport: served(handler)}}), shown
}

func TestFetch(t *testing.T) {
	if _, err := NewForges(&download.Client{Offline: true}).Fetch(t.Context(), "https://up.test/good"); !errors.Is(err, download.ErrOffline) {
		t.Errorf("offline: %v", err)
	}
	f, shown := forges(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/good" {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write([]byte(mail))
	})
	if _, err := f.Fetch(t.Context(), "https://up.test/missing"); !errors.Is(err, ErrNoDiff) {
		t.Errorf("a missing commit: %v", err)
	}
	if patches, err := f.Fetch(t.Context(), "https://up.test/good"); len(patches) != 2 || len(shown.all) > 0 {
		t.Errorf("got %d patches, %v, and the warnings %q", len(patches), err, shown.all)
	}
}

func TestAFailingForgeIsShownAndAskedOnce(t *testing.T) {
	for _, c := range []struct {
		code          int
		header, body  string
		answersFirst  bool
		warning       string
		faults, asked int
	}{
		{code: 429, header: "Retry-After", warning: "wait of 1h0m0s; set GITHUB_TOKEN", faults: 1, asked: 1},
		{code: 429, warning: "429", faults: 1, asked: 3},
		{code: 503, answersFirst: true, warning: "503", faults: 1},
		{code: 403, warning: "403", asked: 1},
		{code: 200, body: "<html>Sign in</html>", warning: "sign-in page", asked: 1},
	} {
		var asked atomic.Int32
		f, shown := forges(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/good" {
				_, _ = w.Write([]byte(mail))
				return
			}
			if asked.Add(1); c.header != "" {
				w.Header().Set(c.header, "3600")
			}
			w.WriteHeader(c.code)
			_, _ = w.Write([]byte(c.body))
		})
		ctx, faults := status.CollectFaults(t.Context())
		if c.answersFirst {
			_, _ = f.Fetch(ctx, "https://github.com/good")
		}
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() {
				if _, err := f.Fetch(ctx, "https://github.com/any"); err == nil || errors.Is(err, ErrNoDiff) {
					t.Errorf("%+v: got %v", c, err)
				}
			})
		}
		calls.Wait()
		if len(shown.all) != 1 || !strings.Contains(shown.all[0], c.warning) || len(faults.All()) != c.faults || c.asked > 0 && int(asked.Load()) != c.asked {
			t.Errorf("%+v: %d requests, the warnings %q and the faults %v", c, asked.Load(), shown.all, faults.All())
		}
	}
}

// oneRelease has one pair of releases, in which any commit changes lib.load.
type oneRelease struct{ err error }

func (oneRelease) Key(version string) string   { return version }
func (oneRelease) Label(version string) string { return version }

func (r oneRelease) Compare(context.Context, string) (Difference, error) {
	return Difference{Before: "1", After: "2"}, r.err
}

func (oneRelease) Patched(context.Context, Difference, []Patch) ([]string, error) {
	return []string{"lib.load"}, nil
}

func TestNoFailureOutlivesItsRun(t *testing.T) {
	dir := t.TempDir()
	adv := vuln.Advisory{ID: "TEST-1", FixedIn: "2", FixCommits: []string{"https://github.com/o/r/commit/abcdef1"}}
	for _, run := range []struct {
		compare               error
		code, faults, symbols int
	}{
		{compare: errors.New("there is no earlier release")},
		{compare: download.AsFault(errors.New("the index is down")), faults: 1},
		{code: http.StatusTooManyRequests, faults: 1},
		{code: http.StatusOK, symbols: 1},
	} {
		f, _ := forges(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(run.code)
			_, _ = w.Write([]byte(mail))
		})
		ctx, faults := status.CollectFaults(t.Context())
		fix, err := (&Deriver{Download: f.download, CacheDir: dir}).Derive(ctx, oneRelease{run.compare}, adv)
		if !errors.Is(err, run.compare) || len(faults.All()) != run.faults || err == nil && len(fix.Commit) != run.symbols {
			t.Errorf("%+v: got %+v, %v and the faults %v", run, fix, err, faults.All())
		}
	}
}

func TestATokenGoesOnlyToItsForge(t *testing.T) {
	const onGitHub, onGitLab, elsewhere = "github.com/o/r/commit/abcdef1.diff", "gitlab.com/g/r/-/commit/abcdef1.diff", "gitlab.other.test/g/r/-/commit/abcdef1.diff"
	const gitHubAPI, gitLabAPI = "api.github.com/repos/o/r/commits/abcdef1 Bearer ", "/api/v4/projects/g%2Fr/repository/commits/abcdef1/diff Bearer "
	for _, c := range []struct{ variables, address, want string }{
		{"GITHUB_TOKEN=hub GITLAB_TOKEN=lab", onGitHub, gitHubAPI + "hub"},
		{"GH_TOKEN=hub GITHUB_SERVER_URL=https://github.com", onGitHub, gitHubAPI + "hub"},
		{"GITHUB_TOKEN=hub GITLAB_TOKEN=lab", onGitLab, "gitlab.com" + gitLabAPI + "lab"},
		{"GITHUB_TOKEN=hub GITLAB_TOKEN=lab", elsewhere, elsewhere},
		{"GITHUB_TOKEN=hub GITHUB_SERVER_URL=https://enterprise.test", onGitHub, onGitHub},
		{"GITLAB_TOKEN=lab CI_SERVER_URL=https://gitlab.other.test", onGitLab, onGitLab},
		{"GITLAB_TOKEN=lab GITLAB_HOST=gitlab.other.test", elsewhere, "gitlab.other.test" + gitLabAPI + "lab"},
		{"GITHUB_TOKEN=expired", onGitHub, gitHubAPI + "expired, " + onGitHub},
	} {
		var asked []string
		f, _ := forges(t, func(w http.ResponseWriter, r *http.Request) {
			asked = append(asked, strings.TrimSpace(r.URL.Host+r.URL.EscapedPath()+" "+r.Header.Get("Authorization")))
			switch {
			case r.Header.Get("Authorization") == "Bearer expired":
				w.WriteHeader(http.StatusUnauthorized)
			case strings.HasPrefix(r.URL.Path, "/api/v4/"):
				_, _ = w.Write([]byte(`[{"old_path": "a.py", "new_path": "a.py", "diff": "@@ -1 +1 @@\n-old\n+new\n"}]`))
			default:
				_, _ = w.Write([]byte("--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-old\n+new\n"))
			}
		})
		for variable := range strings.FieldsSeq(c.variables) {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv(name, value)
		}
		patches, err := f.Fetch(t.Context(), "https://"+c.address)
		if got := strings.Join(asked, ", "); got != c.want || len(patches) != 1 || patches[0].Path != "a.py" || len(patches[0].hunks) != 1 {
			t.Errorf("%s: asked %q, want %q; got %+v, %v", c.variables, got, c.want, patches, err)
		}
	}
}

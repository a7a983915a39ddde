package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"salve/internal/cachedir"
)

func TestTheCacheIsShownLimitedAndCleared(t *testing.T) {
	w := newWorkspace(t)
	usage := func(args ...string) (u cachedir.Usage) {
		run := w.salve(append([]string{"cache", "--format", "json"}, args...)...)
		if err := json.Unmarshal([]byte(run.stdout), &u); err != nil || run.code != 0 {
			t.Fatalf("%v: %+v", err, run)
		}
		return u
	}
	if u := usage(); u.Bytes != 0 || u.Limit != cachedir.DefaultLimit {
		t.Errorf("before any run: %+v", u)
	}
	w.salve("triage", "python", "--python-env", "site")
	w.holds(w.salve("cache").stdout, "advisories", "graphs", "of at most 5.0 GiB")

	w.write("home/cache/graphs/forgotten", strings.Repeat("x", 4<<20))
	forgotten, then := filepath.Join(w.dir, "home/cache/graphs/forgotten"), time.Now().AddDate(0, -1, 0)
	if err := os.Chtimes(forgotten, then, then); err != nil {
		t.Fatal(err)
	}
	w.holds(w.salve("triage", "python", "--python-env", "site", "--max-cache", "2MiB").stdout, "TEST-1")
	if u := usage(); u.Bytes == 0 || u.Bytes > 2<<20 {
		t.Errorf("after a triage with a limit: %+v", u)
	}

	if u := usage("clear"); u.Freed == 0 || u.Bytes != 0 {
		t.Errorf("after clearing: %+v", u)
	}
	w.holds(w.salve("runs", "list").stdout, "triage")
	w.holds(w.salve("triage", "python", "--python-env", "site").stdout, "TEST-1")
}

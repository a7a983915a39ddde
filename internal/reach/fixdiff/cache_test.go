package fixdiff

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestCacheAcrossRuns(t *testing.T) {
	dir := t.TempDir()
	run := func(format int, fresh string, lifetime time.Duration, err error) string {
		cache := Cache[string]{Dir: dir, Format: format}
		got, _ := cache.Get(t.Context(), "key", func() (string, time.Duration, error) { return fresh, lifetime, err })
		return got
	}
	expect := func(step, got, want string) {
		if got != want {
			t.Errorf("%s: got %q, want %q", step, got, want)
		}
	}
	failure := errors.New("offline")
	expect("a failure", run(1, "", 0, failure), "")
	expect("after a failure", run(1, "a", 0, nil), "a")
	expect("warm", run(1, "b", 0, nil), "a")
	expect("another format", run(2, "c", -time.Hour, nil), "c")
	expect("expired, and failing", run(2, "", 0, failure), "c")
	expect("expired", run(2, "d", 0, nil), "d")
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	if err := os.WriteFile(files[0], []byte(`{"format":2,"val`), 0o600); err != nil {
		t.Fatal(err)
	}
	expect("damaged", run(2, "e", 0, nil), "e")
}

func TestCacheForgetsACancelledCall(t *testing.T) {
	var cache Cache[int]
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := cache.Get(ctx, "key", func() (int, time.Duration, error) { cancel(); return 1, 0, nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if got, err := cache.Get(t.Context(), "key", func() (int, time.Duration, error) { return 2, 0, nil }); got != 2 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}

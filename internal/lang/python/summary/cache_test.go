package summary_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"salve/internal/lang/python/summary"
)

const cachedSource = `from .a import *
import b.c as d
__all__ = ["A"]
class A(d.Base, metaclass=d.Meta):
    limit: d.Limit = 1
    @property
    def size(self, n: int = 2, *rest, **options):
        self.seen = [getattr(x, f"on_{n}") for x in rest]
        return lambda: d.run("a.b", *rest, key=n, **options)
if __name__ == "__main__":
    A().size
`

// checkCached fails unless the cache gives what summarising does.
func checkCached(t *testing.T, cache summary.Cache, source string) {
	t.Helper()
	want, err := summary.Summarize([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	// Printing treats nil and empty lists alike.
	if got, err := cache.Summarize([]byte(source)); err != nil || fmt.Sprintf("%+v", got) != fmt.Sprintf("%+v", want) {
		t.Fatalf("got %+v, %v\nwant %+v", got, err, want)
	}
}

// filledCache returns a cache that holds cachedSource, and the file of that entry.
func filledCache(t *testing.T) (summary.Cache, string) {
	cache := summary.Cache{Dir: t.TempDir()}
	checkCached(t, cache, cachedSource)
	entries, _ := filepath.Glob(filepath.Join(cache.Dir, "*", "*"))
	if len(entries) != 1 {
		t.Fatalf("the cache holds %q, want one entry", entries)
	}
	return cache, entries[0]
}

func TestCacheRoundTrip(t *testing.T) {
	cache, entry := filledCache(t)
	old := time.Now().Add(-time.Hour).Truncate(time.Minute)
	if err := os.Chtimes(entry, old, old); err != nil {
		t.Fatal(err)
	}
	checkCached(t, cache, cachedSource)
	checkCached(t, cache, cachedSource+"other = 1\n")
	if info, err := os.Stat(entry); err != nil || !info.ModTime().Equal(old) {
		t.Errorf("a sound entry was written again (%v)", err)
	}
}

func TestDamagedEntryIsReplaced(t *testing.T) {
	cache, entry := filledCache(t)
	sound, err := os.ReadFile(entry)
	if err != nil {
		t.Fatal(err)
	}
	for at := 0; at < len(sound); at += 7 {
		flipped := slices.Clone(sound)
		flipped[at] ^= 0x10
		for _, damaged := range [][]byte{flipped, sound[:at], make([]byte, at), make([]byte, 4)} {
			if err := os.WriteFile(entry, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			checkCached(t, cache, cachedSource)
			if now, _ := os.ReadFile(entry); !bytes.Equal(now, sound) {
				t.Fatalf("damage at byte %d was not repaired", at)
			}
		}
	}
}

func TestUnwritableCacheStillSummarises(t *testing.T) {
	_, file := filledCache(t)
	checkCached(t, summary.Cache{Dir: file}, cachedSource)
}

package cachedir

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

const (
	release = "lang/releases/lib-0123456789abcdef0123456789abcdef"
	block   = blockSize
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// put writes a file of ten blocks, last used so many days ago as its folder.
func put(t *testing.T, d Dir, name string, days int) {
	must(t, os.MkdirAll(filepath.Dir(d.path(name)), 0o700))
	must(t, os.WriteFile(d.path(name), make([]byte, 10*block), 0o600))
	then := time.Now().AddDate(0, 0, -days)
	must(t, os.Chtimes(d.path(name), then, then))
	must(t, os.Chtimes(filepath.Dir(d.path(name)), then, then))
}

func expect(t *testing.T, d Dir, want ...string) {
	t.Helper()
	entries, _, err := d.list(t.Context())
	must(t, err)
	var got []string
	for _, e := range entries {
		name, _ := filepath.Rel(string(d), e.path)
		got = append(got, filepath.ToSlash(name))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the cache holds %q, want %q", got, want)
	}
}

func TestTrimEvictsTheLeastRecentlyUsedWhole(t *testing.T) {
	d := Dir(t.TempDir())
	put(t, d, "graphs/old", 9)
	put(t, d, release+"/a.py", 8)
	put(t, d, release+"/b.py", 5)
	put(t, d, "graphs/new", 2)
	put(t, d, "graphs/read", 30)
	must(t, os.Chtimes(d.path("graphs/read"), time.Now().AddDate(0, 0, -1), time.Time{}))

	for _, step := range []struct {
		blocks int64
		want   []string
	}{
		{60, []string{"graphs/new", "graphs/old", "graphs/read", release}},
		{49, []string{"graphs/new", "graphs/read", release}},
		{39, []string{"graphs/new", "graphs/read"}},
		{19, []string{"graphs/read"}},
	} {
		usage, err := d.Trim(t.Context(), step.blocks*block)
		if must(t, err); usage.Bytes > step.blocks*block {
			t.Errorf("%d bytes are left", usage.Bytes)
		}
		expect(t, d, step.want...)
	}
}

func TestALeaseProtectsWhatItsHolderUses(t *testing.T) {
	d := Dir(t.TempDir())
	put(t, d, release+"/a.py", 9)
	put(t, d, "graphs/idle", 1)
	lease := d.Lease()
	Use(d.path(release))
	_, err := d.Clear(t.Context())
	must(t, err)
	expect(t, d, release)

	// A process that is killed leaves its file, and no lock.
	must(t, lease.lock.Close())
	put(t, d, release+"/a.py", 1)
	then := time.Now().AddDate(0, 0, -2)
	must(t, os.Chtimes(lease.lock.Path(), then, then))
	_, err = d.Clear(t.Context())
	must(t, err)
	expect(t, d)
}

func TestAnEntryInUseIsNeverTakenAway(t *testing.T) {
	d := Dir(t.TempDir())
	for range 100 {
		put(t, d, release+"/a.py", 1)
		var clearing sync.WaitGroup
		clearing.Go(func() { _, _ = d.Clear(t.Context()) })
		lease := d.Lease()
		Use(d.path(release))
		_, absent := os.Stat(d.path(release))
		clearing.Wait()
		if _, err := os.Stat(d.path(release + "/a.py")); absent == nil && err != nil {
			t.Fatal(err)
		}
		lease.End()
	}
}

func TestClearFollowsNoLinkButTheCacheItself(t *testing.T) {
	real, other, link := Dir(t.TempDir()), Dir(t.TempDir()), Dir(filepath.Join(t.TempDir(), "cache"))
	put(t, other, "precious", 9)
	put(t, real, "graphs/old", 9)
	must(t, os.Symlink(string(other), real.path("graphs/link")))
	must(t, os.Symlink(string(real), string(link)))
	usage, err := link.Clear(t.Context())
	if must(t, err); usage.Freed < 10*block {
		t.Errorf("%+v", usage)
	}
	expect(t, other, "precious")
}

func TestQuickRunsSeldomPayForATrim(t *testing.T) {
	d := Dir(t.TempDir())
	const limit = 15 * block
	for i, c := range []struct {
		last ledger
		run  time.Duration
		due  bool
	}{
		{ledger{limit, time.Second, 0}, time.Second, false},
		{ledger{limit, time.Second, 0}, time.Minute, true},
		{ledger{limit, time.Second, 99 * time.Second}, time.Second, true},
		{ledger{2 * limit, time.Second, 0}, time.Second, true},
	} {
		put(t, d, fmt.Sprint("graphs/a", i), 2)
		put(t, d, fmt.Sprint("graphs/b", i), 1)
		d.record(c.last)
		must(t, d.Maintain(t.Context(), limit, c.run))
		if usage, _ := d.Measure(t.Context()); usage.Bytes <= limit != c.due {
			t.Errorf("%+v: %d bytes are left", c, usage.Bytes)
		}
	}
}

package pypi

import (
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"salve/internal/download"
)

const nativeWheel = "big-1-cp312-cp312-manylinux2014_x86_64.whl"

func nativeIndex(t *testing.T) *testIndex {
	x := newIndex(t)
	bulk := strings.Repeat("x", 3<<20)
	x.files[nativeWheel] = zipOf(
		"big.libs/libblas-1a2b.so.3", bulk, "big/__init__.py", "import big._core", "big/_core.cpython-312-x86_64-linux-gnu.so", "PyInit",
		"big/lib/libbig_python.so", bulk, "big/include/big.h", "int f();", "big/util.py", "pass",
		"big-1.dist-info/METADATA", "Name: big\nVersion: 1\nRequires-Dist: other\n")
	return x
}

func TestNativeLibrariesAreListedAndNotDownloaded(t *testing.T) {
	x := nativeIndex(t)
	c := newClient(t, Config{})
	for _, most := range []int{5, 0} {
		dist, err := c.Source(t.Context(), Release{Name: "big", Version: "1"})
		if err != nil {
			t.Fatal(err)
		}
		unread := []string{"big.libs/libblas-1a2b.so.3", "big/include/big.h", "big/lib/libbig_python.so"}
		if !slices.Equal(slices.Sorted(maps.Keys(dist.Unread)), unread) || len(dist.Files) != 6 || len(dist.Requires) != 1 || !strings.Contains(dist.Partial, "libbig_python.so") {
			t.Errorf("%+v", dist)
		}
		for _, file := range dist.Files {
			if _, err := os.Stat(filepath.Join(dist.Root, file)); (err != nil) != slices.Contains(unread, file) {
				t.Errorf("%s: %v", file, err)
			}
		}
		if asked := x.served(); len(asked) > most || slices.Contains(asked, "/files/"+nativeWheel) {
			t.Errorf("asked for %q", asked)
		}
	}
}

func TestWithoutRangesAWheelIsReadWholeUpToALimit(t *testing.T) {
	x := nativeIndex(t)
	x.setIntercept(func(_ http.ResponseWriter, r *http.Request) bool { r.Header.Del("Range"); return false })
	if dist, err := newClient(t, Config{}).Source(t.Context(), Release{Name: "big", Version: "1"}); err != nil || len(dist.Unread) > 0 || len(dist.Files) != 6 {
		t.Errorf("%+v, %v", dist, err)
	}
	x.fields[nativeWheel] = map[string]any{"size": maxWholeWheel + 1}
	if _, err := newClient(t, Config{}).Source(t.Context(), Release{Name: "big", Version: "1"}); !errors.Is(err, download.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestADamagedPartIsRefused(t *testing.T) {
	x := nativeIndex(t)
	x.files[nativeWheel] = []byte(strings.Replace(string(x.files[nativeWheel]), "import big._core", "import big._evil", 1))
	if dist, err := newClient(t, Config{}).Source(t.Context(), Release{Name: "big", Version: "1"}); err == nil {
		t.Errorf("got %+v", dist)
	}
}

package pypi

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"salve/internal/archive"
	"salve/internal/download"
	"salve/internal/lang/python/pydist"
	"salve/internal/lang/python/pypi/simple"
)

var a1 = Release{Name: "a", Version: "1"}

func moduleText(t *testing.T, dist *pydist.Distribution) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dist.Root, dist.Files[0]))
	if err != nil {
		t.Error(err)
	}
	return string(text)
}

func wantSource(t *testing.T, c *Client, release Release, filename string) {
	t.Helper()
	if dist, err := c.Source(t.Context(), release); err != nil {
		t.Error(err)
	} else if got := moduleText(t, dist); got != filename {
		t.Errorf("read %s, want %s", got, filename)
	}
}

func wantFailure(t *testing.T, c *Client, release Release, want error) error {
	t.Helper()
	_, err := c.Source(t.Context(), release)
	if err == nil || want != nil && !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
	return err
}

func TestChoose(t *testing.T) {
	var files []simple.File
	for _, name := range strings.Fields(`a-1-py2.py3-none-any.whl a-1-cp312-cp312-manylinux2014_x86_64.whl a-1-cp39-cp39-manylinux1_x86_64.whl
		a-1-cp313-cp313-manylinux2014_aarch64.whl a-1-cp38-cp38-win_amd64.whl a-1.tar.gz a-1-cp27-cp27mu-manylinux1_x86_64.whl`) {
		files = append(files, simple.File{Filename: name, Size: 1})
	}
	for i, want := range files {
		reversed := slices.Clone(files[i:])
		slices.Reverse(reversed)
		if got := choose(reversed)[0]; got != want {
			t.Errorf("chose %s, want %s", got.Filename, want.Filename)
		}
	}
	files[1].Size = largeWheel + 1
	if got := choose([]simple.File{files[1], files[4], files[5]})[0]; got != files[4] {
		t.Errorf("beside a large wheel, chose %s", got.Filename)
	}
}

func TestWarmSourceNeedsNoIndex(t *testing.T) {
	index, dir := newIndex(t), t.TempDir()
	index.publish("a-1.0", "b-1")
	var all sync.WaitGroup
	for range 8 { // Separate clients share nothing but the folder, as processes do.
		c := newClient(t, Config{CacheDir: dir})
		all.Go(func() { wantSource(t, c, a1, "a-1.0"+pure) })
	}
	all.Wait()
	index.served()
	if err := os.RemoveAll(filepath.Join(dir, cacheFormat, "listings")); err != nil {
		t.Fatal(err)
	}
	wantSource(t, newClient(t, Config{CacheDir: dir}), a1, "a-1.0"+pure)
	offline := newClient(t, Config{CacheDir: dir, Offline: true})
	wantSource(t, offline, a1, "a-1.0"+pure)
	_ = wantFailure(t, offline, Release{Name: "b", Version: "1"}, download.ErrOffline)
	if requests := index.served(); requests != nil {
		t.Errorf("made requests: %v", requests)
	}
}

func TestDamagedCacheIsRebuilt(t *testing.T) {
	newIndex(t).publish("a-1")
	dir := t.TempDir()
	wantSource(t, newClient(t, Config{CacheDir: dir}), a1, "a-1"+pure)
	for _, pattern := range []string{"releases/*/manifest", "choices/*", "listings/*"} {
		paths, _ := filepath.Glob(filepath.Join(dir, cacheFormat, pattern))
		if err := os.Truncate(paths[0], 9); err != nil {
			t.Fatal(err)
		}
	}
	wantSource(t, newClient(t, Config{CacheDir: dir}), a1, "a-1"+pure)
}

func TestHashes(t *testing.T) {
	index := newIndex(t)
	index.publish("a-1", "b-1")
	windows := index.wheel("a-1-cp38-cp38-win32.whl")
	index.fields["b-1"+pure] = map[string]any{"hashes": map[string]string{"sha256": "00"}}
	c := newClient(t, Config{})
	wantSource(t, c, a1, "a-1"+pure)
	wantSource(t, c, Release{Name: "a", Version: "1", Hashes: []string{strings.ToUpper(windows)}}, "a-1-cp38-cp38-win32.whl")
	_ = wantFailure(t, c, Release{Name: "a", Version: "1", Hashes: []string{"sha256:00"}}, ErrHashMismatch)
	_ = wantFailure(t, c, Release{Name: "a", Version: "1", Hashes: []string{"crc:00"}}, nil)
	_ = wantFailure(t, c, Release{Name: "b", Version: "1"}, ErrHashMismatch)
	_ = wantFailure(t, c, Release{Name: "a", Version: "2"}, ErrNotListed)
	_ = wantFailure(t, c, Release{Name: "../a", Version: "1"}, nil)
}

func TestIndexThatOnlyTheProjectNames(t *testing.T) {
	public, private := newIndex(t), otherIndex(t)
	publicDigest := public.wheel("a-1" + pure)
	public.publish("b-1")
	privateDigest := private.wheel("a-1-py3-none-linux_x86_64.whl")
	named := []string{strings.Replace(private.URL, "//", "//me:secret@", 1) + "/simple/"}

	c := newClient(t, Config{})
	wantSource(t, c, a1, "a-1"+pure)
	for _, hashes := range [][]string{nil, {privateDigest}} {
		err := wantFailure(t, c, Release{"a", "1", hashes, named}, ErrIndexNotAllowed)
		if text := err.Error(); !strings.Contains(text, "--allow-index "+private.URL) || strings.Contains(text, "secret") {
			t.Error(text)
		}
	}
	wantSource(t, c, Release{"a", "1", []string{publicDigest}, named}, "a-1"+pure)
	_, unresolved, _ := c.Resolve(t.Context(), Request{Requirements: parseAll(t, []string{"a==1", "b"}), Indexes: named})
	if len(unresolved) != 2 || !strings.Contains(unresolved[0].Why, "--allow-index") || !errors.Is(unresolved[1].Err, ErrIndexNotAllowed) {
		t.Errorf("unresolved: %v", unresolved)
	}
	if requests := private.served(); requests != nil {
		t.Errorf("contacted it: %v", requests)
	}

	allowed := Config{AllowIndexes: []string{private.URL + "/simple"}}
	c = newClient(t, allowed)
	wantSource(t, c, Release{"a", "1", nil, named}, "a-1-py3-none-linux_x86_64.whl")
	wantSource(t, c, Release{"b", "1", nil, named}, "b-1"+pure)
	private.setIntercept(func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusForbidden); return true })
	_ = wantFailure(t, newClient(t, allowed), Release{"a", "1", nil, named}, nil)
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	index, files, dir := newIndex(t), otherIndex(t), t.TempDir()
	index.publish("a-1")
	files.publish("a-1")
	t.Setenv("PIP_INDEX_URL", strings.Replace(index.URL, "//", "//me:secret@", 1)+"/simple")
	index.setIntercept(func(w http.ResponseWriter, r *http.Request) bool {
		if _, password, _ := r.BasicAuth(); password != "secret" {
			w.WriteHeader(http.StatusUnauthorized)
			return true
		}
		if strings.HasPrefix(r.URL.Path, "/files/") {
			http.Redirect(w, r, files.URL+r.URL.Path, http.StatusFound)
			return true
		}
		return false
	})
	files.setIntercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(fmt.Sprint(r.Header), "Basic") || strings.Contains(r.Referer(), "secret") {
			t.Errorf("another host got %v", r.Header)
		}
		return false
	})
	wantSource(t, newClient(t, Config{CacheDir: dir}), a1, "a-1"+pure)
	entries, _ := filepath.Glob(filepath.Join(dir, cacheFormat, "*", "*"))
	for _, entry := range entries {
		if data, _ := os.ReadFile(entry); strings.Contains(string(data), "secret") {
			t.Errorf("%s holds the password", entry)
		}
	}

	netrc := filepath.Join(t.TempDir(), "netrc")
	t.Setenv("NETRC", netrc)
	t.Setenv("PIP_INDEX_URL", index.URL+"/simple")
	_ = wantFailure(t, newClient(t, Config{}), a1, nil)
	if err := os.WriteFile(netrc, []byte("machine 127.0.0.1 login me password secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantSource(t, newClient(t, Config{}), a1, "a-1"+pure)
}

func TestBadDownloadsLeaveNothing(t *testing.T) {
	index, dir := newIndex(t), t.TempDir()
	index.publish("a-1")
	index.files["b-1"+pure] = zipOf("b.py", "", "../outside", "")
	index.setIntercept(func(w http.ResponseWriter, r *http.Request) bool {
		cut := strings.HasPrefix(r.URL.Path, "/files/a-")
		if cut {
			w.Header().Set("Content-Length", "1000")
			_, _ = w.Write([]byte("PK"))
		}
		return cut
	})
	c := newClient(t, Config{CacheDir: dir})
	_ = wantFailure(t, c, a1, nil)
	_ = wantFailure(t, c, Release{Name: "b", Version: "1"}, archive.ErrUnsafePath)
	if left, _ := filepath.Glob(filepath.Join(dir, cacheFormat, "[rtc]*", "*")); left != nil {
		t.Errorf("left %v", left)
	}
	index.setIntercept(nil)
	wantSource(t, c, a1, "a-1"+pure)
}

func TestDeadIndexIsAskedOnce(t *testing.T) {
	index := newIndex(t)
	index.setIntercept(func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) })
	c := newClient(t, Config{})
	_ = wantFailure(t, c, a1, nil)
	index.served()
	if err := wantFailure(t, c, Release{Name: "b", Version: "1"}, nil); !strings.Contains(err.Error(), "cannot reach") || index.served() != nil {
		t.Errorf("asked again: %v", err)
	}
}

func TestOfflineFromDisk(t *testing.T) {
	for variable, folder := range map[string]string{"PIP_FIND_LINKS": ".", "PIP_INDEX_URL": "a"} {
		index, dir := newIndex(t), t.TempDir()
		index.publish("a-1")
		windows := index.wheel("a-1-cp38-cp38-win32.whl")
		write := func(name string, data []byte) {
			if err := errors.Join(os.MkdirAll(filepath.Join(dir, folder), 0o700), os.WriteFile(filepath.Join(dir, folder, name), data, 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		for name, data := range index.files {
			write(name, data)
		}
		t.Setenv(variable, fileURL(dir).String())
		c := newClient(t, Config{Offline: true})
		wantSource(t, c, a1, "a-1"+pure)
		wantSource(t, c, Release{Name: "a", Version: "1", Hashes: []string{windows}}, "a-1-cp38-cp38-win32.whl")
		if versions, err := c.Versions(t.Context(), "A", nil); !slices.Equal(versions, []Version{{Version: "1"}}) {
			t.Errorf("versions: %v, %v", versions, err)
		}
		write("a-1"+pure, zipOf("a-1.dist-info/METADATA", "Name: a\nVersion: 1\n", "a.py", "rebuilt"))
		wantSource(t, c, a1, "rebuilt")
	}
}

func TestPairAndNativeSources(t *testing.T) {
	index := newIndex(t)
	index.publish("a-2", "a-3")
	for _, version := range []string{"1", "2"} {
		top := "a-" + version + "/"
		index.files["a-"+version+".zip"] = zipOf(top+"a.py", "sdist "+version, top+"src/a.c", "", top+"tests/t.c", "",
			top+"gen.c", "/* Generated by Cython 3 */")
	}
	c := newClient(t, Config{})
	old, fixed, err := c.Pair(t.Context(), "a", "1", "2", nil)
	if err != nil || moduleText(t, old) != "sdist 1" || moduleText(t, fixed) != "sdist 2" {
		t.Errorf("got %v, %v, %v", old, fixed, err)
	}
	if _, fixed, err = c.Pair(t.Context(), "a", "1", "3", nil); err != nil || moduleText(t, fixed) != "a-3"+pure {
		t.Errorf("with no kind in common: %v, %v", fixed, err)
	}
	want := map[string]string{"src/a.c": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"}
	for round := range 2 {
		index.served()
		got, err := c.NativeSources(t.Context(), "a", "1", nil)
		if !reflect.DeepEqual(got, want) || round == 1 && index.served() != nil {
			t.Errorf("round %d: got %v, %v", round, got, err)
		}
	}
	if _, err := c.NativeSources(t.Context(), "a", "3", nil); !errors.Is(err, ErrNoSdist) {
		t.Error(err)
	}
}

package symbols

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"salve/internal/download"
	"salve/internal/lang/python/pypi"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

// A site is a package index with one package, "demo", and a forge.
type site struct {
	*httptest.Server
	files    map[string][]byte
	requests atomic.Int32
}

func newSite(t *testing.T) *site {
	s := &site{files: map[string][]byte{}}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PIP_") || strings.HasPrefix(name, "UV_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("PIP_CONFIG_FILE", os.DevNull)
	t.Setenv("UV_NO_CONFIG", "1")
	t.Setenv("PIP_INDEX_URL", s.URL+"/simple")
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	if data, ok := s.files[path.Base(r.URL.Path)]; ok {
		_, _ = w.Write(data)
	} else if r.URL.Path == "/simple/demo/" {
		w.Header().Set("Content-Type", "text/html")
		for name := range s.files {
			fmt.Fprintf(w, "<a href=\"/files/%s\">%[1]s</a>\n", name)
		}
	} else {
		http.NotFound(w, r)
	}
}

// RoundTrip sends the requests for any forge to the site.
func (s *site) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host = "http", s.Listener.Addr().String()
	return s.Client().Transport.RoundTrip(r)
}

// tree holds the files given as name, content, name, content...
func tree(prefix string, files ...string) fstest.MapFS {
	tree := fstest.MapFS{}
	for file := range slices.Chunk(files, 2) {
		tree[prefix+file[0]] = &fstest.MapFile{Data: []byte(file[1]), Mode: 0o644}
	}
	return tree
}

func (s *site) addWheel(t *testing.T, version string, files ...string) {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	files = append(files, "demo-"+version+".dist-info/METADATA", "Name: demo\nVersion: "+version+"\n")
	if err := errors.Join(w.AddFS(tree("", files...)), w.Close()); err != nil {
		t.Fatal(err)
	}
	s.files["demo-"+version+"-py3-none-any.whl"] = data.Bytes()
}

func (s *site) addSdist(t *testing.T, version string, files ...string) {
	var data bytes.Buffer
	packed := gzip.NewWriter(&data)
	w := tar.NewWriter(packed)
	if err := errors.Join(w.AddFS(tree("demo-"+version+"/", files...)), w.Close(), packed.Close()); err != nil {
		t.Fatal(err)
	}
	s.files["demo-"+version+".tar.gz"] = data.Bytes()
}

func (s *site) deriver(t *testing.T, cacheDir string) *Deriver {
	index, err := pypi.New(pypi.Config{CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return &Deriver{Index: index, Download: &download.Client{HTTP: &http.Client{Transport: s}}, CacheDir: cacheDir}
}

func TestDerive(t *testing.T) {
	const unsafe, safe = "def load(text):\n    return eval(text)\n", "def load(text):\n    return parse(text)\n"
	s := newSite(t)
	s.addWheel(t, "1.0", "demo/core.py", "LIMIT = 1\n"+unsafe, "demo/ca.pem", "a", "demo/odd.py", "(", "demo/same.py", "(")
	s.addWheel(t, "1.1rc1", "demo/core.py", "LIMIT = 2\n"+safe)
	s.addWheel(t, "1.1", "demo/core.py", "LIMIT = 2\n"+safe, "demo/ca.pem", "b", "demo/odd.py", "", "demo/same.py", "(",
		"demo/new.py", "class Guard: pass", "demo/tests/test_core.py", "def test(): pass")
	s.files["abcdef1.diff"] = []byte("--- a/src/demo/core.py\n+++ b/src/demo/core.py\n@@ -40,3 +40,3 @@\n LIMIT = 3\n def load(text):\n" +
		"-    return eval(text)\n+    return parse(text)\n")
	adv := vuln.Advisory{
		FixVersions: []string{"1.1.0"},
		FixCommits:  []string{"https://github.com/o/demo/commit/abcdef1", "https://github.com/o/demo/commit/0000000"},
	}
	want := &Fix{
		Releases: []string{"1.0..1.1"},
		Changed: []Symbol{
			{Name: "demo.core.LIMIT", Kind: fixdiff.Value, Change: fixdiff.Modified},
			{Name: "demo.core.load", Kind: fixdiff.Function, Change: fixdiff.Modified},
			{Name: "demo.new.Guard", Kind: fixdiff.Class, Change: fixdiff.Added},
		},
		Commit: []string{"demo.core.load"}, Data: []string{"demo/ca.pem"}, Unparsed: []string{"demo/odd.py"},
	}
	cacheDir := t.TempDir()
	for _, run := range []string{"cold", "warm"} {
		s.requests.Store(0)
		d := s.deriver(t, cacheDir)
		var calls sync.WaitGroup
		for range 4 {
			calls.Go(func() {
				if got, err := d.Derive(t.Context(), "demo", nil, adv); err != nil || !reflect.DeepEqual(got, want) {
					t.Errorf("%s: got %+v, %v", run, got, err)
				}
			})
		}
		calls.Wait()
	}
	if n := s.requests.Load(); n != 0 {
		t.Errorf("the warm run made %d requests", n)
	}

	d := s.deriver(t, cacheDir)
	twins, err := d.Derive(t.Context(), "demo", nil, vuln.Advisory{FixVersions: []string{"1.1rc1", "1.1"}})
	if err != nil || !slices.Equal(twins.Releases, []string{"1.0..1.1", "1.0..1.1rc1"}) {
		t.Errorf("twin records: got %+v, %v", twins, err)
	}
	for versions, cause := range map[string]string{"": "no fixed release", "1.0": "no earlier release", "1.1 2.0": "does not have the fixed"} {
		_, err := d.Derive(t.Context(), "demo", nil, vuln.Advisory{FixVersions: strings.Fields(versions)})
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("fixed in %q: got %v", versions, err)
		}
	}
}

func TestNativeCode(t *testing.T) {
	s := newSite(t)
	for version, files := range map[string][2]string{"1": {"a", "a"}, "2": {"a", "a"}, "3": {"b", "a"}, "4": {"b", "b"}, "5": {"", "b"}} {
		s.addWheel(t, version, "demo/_c.so", "built for "+version, "demo.libs/libz-"+files[1]+".so.1", "z")
		if files[0] != "" {
			s.addSdist(t, version, "src/c.c", files[0])
		}
	}
	d := s.deriver(t, "")
	for _, c := range []struct{ fixed, summary, want string }{
		{"2", "A flaw in the demo library", ""},
		{"2", "The wheels include a vulnerable OpenSSL", "demo/_c.so"},
		{"3", "", "src/c.c"},
		{"4", "", "demo.libs/libz-a.so.1"},
		{"5", "", NativeUnknown},
	} {
		fix, err := d.Derive(t.Context(), "demo", nil, vuln.Advisory{FixedIn: c.fixed, Summary: c.summary})
		if err != nil || strings.Join(fix.Native, ",") != c.want {
			t.Errorf("%+v: got %+v, %v", c, fix, err)
		}
	}
}

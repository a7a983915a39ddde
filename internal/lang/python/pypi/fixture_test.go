package pypi

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"salve/internal/lang/python/pep508"
)

// A testIndex serves packages on loopback, and is the user's only index.
type testIndex struct {
	*httptest.Server
	mu    sync.Mutex
	files map[string][]byte
	// fields are added to a file's entry in the listing.
	fields   map[string]map[string]any
	requests []string
	// intercept may answer a request in the index's place.
	intercept func(http.ResponseWriter, *http.Request) bool
}

func newIndex(t *testing.T) *testIndex {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PIP_") || strings.HasPrefix(name, "UV_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("PIP_CONFIG_FILE", os.DevNull)
	t.Setenv("UV_NO_CONFIG", "1")
	t.Setenv("NETRC", os.DevNull)
	t.Setenv("HOME", t.TempDir())
	index := otherIndex(t)
	t.Setenv("PIP_INDEX_URL", index.URL+"/simple")
	return index
}

func otherIndex(t *testing.T) *testIndex {
	index := &testIndex{files: map[string][]byte{}, fields: map[string]map[string]any{}}
	index.Server = httptest.NewServer(index)
	t.Cleanup(index.Close)
	return index
}

func (x *testIndex) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.requests = append(x.requests, strings.TrimSpace(r.URL.Path+" "+r.Header.Get("Range")))
	if x.intercept != nil && x.intercept(w, r) {
		return
	}
	name := path.Base(r.URL.Path)
	if data, ok := x.files[name]; ok {
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
		return
	}
	var entries []map[string]any
	for filename, data := range x.files {
		if strings.HasPrefix(filename, name+"-") {
			entry := map[string]any{"filename": filename, "url": "../../files/" + filename, "size": len(data),
				"hashes": map[string]string{"sha256": fmt.Sprintf("%x", sha256.Sum256(data))}}
			for key, value := range x.fields[filename] {
				entry[key] = value
			}
			entries = append(entries, entry)
		}
	}
	if entries == nil {
		http.NotFound(w, r)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"files": entries})
}

// served returns the requests since it was last called.
func (x *testIndex) served() []string {
	x.mu.Lock()
	defer x.mu.Unlock()
	requests := x.requests
	x.requests = nil
	return requests
}

func (x *testIndex) setIntercept(intercept func(http.ResponseWriter, *http.Request) bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.intercept = intercept
}

// zipOf takes names and contents in turn.
func zipOf(members ...string) []byte {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for i := 0; i < len(members); i += 2 {
		member, _ := w.CreateHeader(&zip.FileHeader{Name: members[i]})
		_, _ = member.Write([]byte(members[i+1]))
	}
	_ = w.Close()
	return data.Bytes()
}

// wheel adds a wheel, whose one module holds its file name, and returns its digest.
func (x *testIndex) wheel(filename string, requires ...string) string {
	parts := strings.Split(filename, "-")
	metadata := "Name: " + parts[0] + "\nVersion: " + parts[1] + "\n"
	for _, requirement := range requires {
		metadata += "Requires-Dist: " + requirement + "\n"
	}
	x.files[filename] = zipOf(parts[0]+"-"+parts[1]+".dist-info/METADATA", metadata, parts[0]+".py", filename)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(x.files[filename]))
}

// publish adds pure wheels from lines such as "a-1: b>=2 | c".
func (x *testIndex) publish(lines ...string) {
	for _, line := range lines {
		release, requires, _ := strings.Cut(line, ":")
		x.wheel(release+pure, strings.FieldsFunc(requires, func(r rune) bool { return r == '|' })...)
	}
}

const pure = "-py3-none-any.whl"

func newClient(t *testing.T, config Config) *Client {
	t.Helper()
	if config.CacheDir == "" {
		config.CacheDir = t.TempDir()
	}
	c, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func parseAll(t *testing.T, texts []string) []pep508.Requirement {
	t.Helper()
	var all []pep508.Requirement
	for _, text := range texts {
		r, err := pep508.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
	return all
}

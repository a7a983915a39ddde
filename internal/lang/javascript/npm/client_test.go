package npm_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"salve/internal/download"
	"salve/internal/lang/javascript/npm"
)

func tarball(t *testing.T) (data []byte, integrity string) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	w := tar.NewWriter(zipped)
	err := w.WriteHeader(&tar.Header{Name: "package/package.json", Size: 2, Mode: 0o600})
	_, written := w.Write([]byte("{}"))
	if err := errors.Join(err, written, w.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	sum := sha512.Sum512(packed.Bytes())
	return packed.Bytes(), "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
}

// private starts a registry that holds lib and needs a token, and makes it the user's.
// Its tarballs lie outside the path that the token is set for, as GitLab's do.
func private(t *testing.T) (integrity string) {
	data, integrity := tarball(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer opensesame":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/npm/lib":
			fmt.Fprintf(w, `{"versions": {"1.0.0": {"dist": {"tarball": "http://%s/files/1.tgz", "integrity": %q}}, "1.1.0-rc.1": {}, "1.10.0": {}, "1.2.0": {}}}`, r.Host, integrity)
		case r.URL.Path == "/files/1.tgz":
			_, _ = w.Write(data)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	for _, variable := range os.Environ() {
		if key, _, _ := strings.Cut(variable, "="); strings.HasPrefix(strings.ToLower(key), "npm_config_") {
			t.Setenv(key, "")
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("TOKEN", "opensesame")
	settings := fmt.Sprintf("\xef\xbb\xbfregistry = %s/npm/ ; ours\r\n%s/npm/:_authToken=${TOKEN}\r\n", server.URL, strings.TrimPrefix(server.URL, "http:"))
	if err := os.WriteFile(filepath.Join(home, ".npmrc"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	return integrity
}

func TestAReleaseIsCheckedAndKept(t *testing.T) {
	release, cache := npm.Release{Name: "lib", Version: "1.0.0", Hashes: npm.Digests(private(t))}, t.TempDir()
	offline := npm.New(npm.Config{CacheDir: cache, Offline: true})
	if _, err := offline.Source(t.Context(), release); !errors.Is(err, download.ErrOffline) {
		t.Errorf("offline, with nothing kept: %v", err)
	}
	for _, client := range []*npm.Client{npm.New(npm.Config{CacheDir: cache}), offline} {
		dir, err := client.Source(t.Context(), release)
		if err != nil {
			t.Fatal(err)
		}
		if text, err := os.ReadFile(filepath.Join(dir, "package.json")); string(text) != "{}" {
			t.Errorf("package.json holds %q: %v", text, err)
		}
	}
}

func TestANamesakeIsRefused(t *testing.T) {
	private(t)
	for want, release := range map[string]npm.Release{
		"does not match its integrity digest": {Name: "lib", Version: "1.0.0", Hashes: []string{"sha512:00"}},
		"add --allow-index":                   {Name: "lib", Version: "1.0.0", Registries: []string{"https://elsewhere.invalid"}},
		"from git or an archive":              {Name: "lib", Version: "1.0.0", Registries: []string{npm.NoRegistry}},
		"not a name and version":              {Name: "../lib", Version: "1.0.0"},
		"has no version 3.0.0":                {Name: "lib", Version: "3.0.0"},
	} {
		if _, err := npm.New(npm.Config{CacheDir: t.TempDir()}).Source(t.Context(), release); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestBeforeFollowsVersionOrder(t *testing.T) {
	private(t)
	client := npm.New(npm.Config{CacheDir: t.TempDir()})
	for version, want := range map[string]string{"1.10.0": "1.2.0", "1.2.0": "1.0.0", "1.1.0-rc.2": "1.1.0-rc.1", "1.0.0": ""} {
		if got, err := client.Before(t.Context(), npm.Release{Name: "lib", Version: version}); got != want || (err != nil) != (want == "") {
			t.Errorf("before %s: got %q, %v; want %q", version, got, err, want)
		}
	}
}

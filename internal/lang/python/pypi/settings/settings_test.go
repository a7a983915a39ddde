package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// setUp makes a home and a current folder that hold only files.
func setUp(t *testing.T, files map[string]string) string {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PIP_") || strings.HasPrefix(name, "UV_") {
			t.Setenv(name, "")
		}
	}
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("XDG_CONFIG_DIRS", filepath.Join(dir, "system"))
	t.Chdir(dir)
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestPrecedence(t *testing.T) {
	dir := setUp(t, map[string]string{
		".config/pip/pip.conf": "[global]\r\nindex_url = https://global\r\nfind-links = ~/w\r\n[install]\r\nindex-url = https://user\r\nextra-index-url =\r\n https://e1\r\n https://e2",
		"system/pip/pip.conf":  "[install]\nindex-url = https://system",
		".config/uv/uv.toml":   "[[index]]\nname = 'my-corp'\nurl = 'https://corp'\n[[index]]\nurl = 'https://only'\nexplicit = true",
		"system/uv/uv.toml":    "pip.extra-index-url = ['https://e3']",
		"uv.toml":              "extra-index-url = ['https://project']",
		"pip.conf":             "[global]\nextra-index-url = https://project",
	})
	t.Setenv("UV_INDEX_MY_CORP_USERNAME", "me")
	const extras = "https://e1 https://e2 https://me:@corp https://e3 "
	for _, step := range [][3]string{
		{"PIP_NO_INDEX", "no", extras + "https://user"},
		{"UV_DEFAULT_INDEX", "n=https://uv", extras + "https://uv"},
		{"PIP_INDEX_URL", "https://pip", extras + "https://pip"},
		{"PIP_NO_INDEX", "1", ""},
	} {
		t.Setenv(step[0], step[1])
		s, err := Load()
		if got := strings.Join(s.Indexes, " "); err != nil || got != step[2] {
			t.Errorf("with %s: got %s, %v", step[0], got, err)
		}
		if got := fmt.Sprint(s.FindLinks, s.Explicit); got != "["+filepath.Join(dir, "w")+"] [https://only]" {
			t.Error(got)
		}
	}
}

func TestBadFileIsNamed(t *testing.T) {
	for _, name := range []string{".pip/pip.conf", ".config/uv/uv.toml"} {
		setUp(t, map[string]string{name: "\nsecret words"})
		if _, err := Load(); err == nil || !strings.Contains(err.Error(), name+": line 2") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

const netrc = "# machine no login x\nmachine A.example login me\n password \"a b\"\nmacdef m\nmachine no login x\n\ndefault login all password p\n"

func TestNetrc(t *testing.T) {
	if got := fmt.Sprint(parseNetrc(netrc)); got != "map[a.example:me:a%20b]" {
		t.Error(got)
	}
}

func FuzzNetrc(f *testing.F) {
	f.Add(netrc)
	f.Fuzz(func(t *testing.T, text string) {
		if parseNetrc(text)[""] != nil {
			t.Error("a login has no host")
		}
	})
}

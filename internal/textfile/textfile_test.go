package textfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestDecode(t *testing.T) {
	const want = "aé\nb\n"
	for name, input := range map[string]string{
		"plain":             want,
		"UTF-8 with a mark": "\xEF\xBB\xBF" + want,
		"CRLF":              "aé\r\nb\r\n",
		"CR":                "aé\rb\r",
		"Windows-1252":      "a\xE9\nb\n",
		"UTF-16LE":          "\xFF\xFEa\x00\xE9\x00\r\x00\n\x00b\x00\n\x00",
		"UTF-16BE":          "\xFE\xFF\x00a\x00\xE9\x00\n\x00b\x00\n",
		"UTF-16LE, no mark": "a\x00\xE9\x00\n\x00b\x00\n\x00",
		"UTF-32LE":          "\xFF\xFE\x00\x00a\x00\x00\x00\xE9\x00\x00\x00\n\x00\x00\x00b\x00\x00\x00\n\x00\x00\x00",
	} {
		if got := string(Decode([]byte(input))); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "big")
	if err := os.WriteFile(path, []byte("12345"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path, 4); !errors.Is(err, ErrTooLarge) {
		t.Errorf("past the limit: got %v", err)
	}
	if got, err := Read(path, 5); err != nil || string(got) != "12345" {
		t.Errorf("at the limit: got %q, %v", got, err)
	}
	if _, err := Read(dir, 100); err == nil {
		t.Error("a folder was read")
	}
}

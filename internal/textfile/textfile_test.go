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
		"UTF-16LE":          "\xFF\xFEa\x00\xE9\x00\r\x00\n\x00b\x00\n\x00",
		"UTF-16BE":          "\xFE\xFF\x00a\x00\xE9\x00\n\x00b\x00\n",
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

func TestOtherEncodings(t *testing.T) {
	const refused = "refused"
	for name, c := range map[string]struct{ data, read, stored string }{
		"Windows-1252":      {"a\xE9\x80\r\n", "a\uFFFD\n", "aé€\n"},
		"UTF-16LE":          {"\xFF\xFEa\x00\xE9\x00", "aé", "aé"},
		"UTF-32LE":          {"\xFF\xFE\x00\x00a\x00\x00\x00\xE9\x00\x00\x00", refused, "aé"},
		"UTF-32BE":          {"\x00\x00\xFE\xFF\x00\x00\x00a\x00\x00\x00\xE9", refused, "aé"},
		"UTF-16LE, no mark": {"a\x00b\x00", refused, refused},
		"UTF-16BE, no mark": {"\x00a\x00b", refused, refused},
		"a stray NUL":       {"a\x00bc", "a\x00bc", "a\x00bc"},
	} {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(c.data), 0o600); err != nil {
			t.Fatal(err)
		}
		outcome := func(text []byte, err error) string {
			if errors.Is(err, ErrEncoding) {
				return refused
			}
			return string(text)
		}
		if read, stored := outcome(Read(path, 100)), outcome(ReadStored(path, 100)); read != c.read || stored != c.stored {
			t.Errorf("%s: got %q and %q, want %q and %q", name, read, stored, c.read, c.stored)
		}
	}
}

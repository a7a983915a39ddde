package ini

import (
	"reflect"
	"strings"
	"testing"
)

const sample = "# note\n[a]\nurl: https://h.example/?x=1\nlist =\n  one\n  ; no\n\n\ttwo\nsecret\n"

func TestParse(t *testing.T) {
	file, err := Parse(sample)
	if want := (File{"a": {"url": "https://h.example/?x=1", "list": "one\ntwo"}}); !reflect.DeepEqual(file, want) {
		t.Errorf("got %q", file)
	}
	if err == nil || !strings.Contains(err.Error(), "line 9") || strings.Contains(err.Error(), "secret") {
		t.Errorf("got error %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		unix, _ := Parse(text)
		if windows, _ := Parse(strings.ReplaceAll(text, "\n", "\r\n")); !reflect.DeepEqual(unix, windows) {
			t.Errorf("line ends matter: %q and %q", unix, windows)
		}
	})
}

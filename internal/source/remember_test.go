package source

import (
	"errors"
	"testing"
	"testing/fstest"

	"salve/internal/textfile"
)

func TestAFileIsRememberedUntilItIsForgotten(t *testing.T) {
	files := fstest.MapFS{"a.py": {Data: []byte("old")}}
	tree, err := New(t.Context(), files, Options{Remember: true})
	if err != nil {
		t.Fatal(err)
	}
	first, _ := tree.Bytes("a.py", 10)
	first[0], files["a.py"].Data = 'x', []byte("new")
	if again, _ := tree.Bytes("a.py", 10); string(again) != "old" {
		t.Errorf("got %q", again)
	}
	if _, err := tree.Bytes("a.py", 2); !errors.Is(err, textfile.ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
	tree.Forget()
	if fresh, _ := tree.Bytes("a.py", 10); string(fresh) != "new" {
		t.Errorf("got %q", fresh)
	}
}

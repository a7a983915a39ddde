package langtest

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// PushDown puts two lines of comment at the top of a project's files with these endings,
// and a comment at their end. It leaves out installed packages, and files whose start has a meaning.
func PushDown(t *testing.T, dir, comment string, endings ...string) {
	t.Helper()
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !slices.Contains(endings, path.Ext(file)) || strings.Contains(file, "node_modules/") {
			return err
		}
		text, err := root.ReadFile(file)
		if err != nil || len(text) == 0 || text[0] == '#' || text[0] >= utf8.RuneSelf {
			return err
		}
		return root.WriteFile(file, fmt.Appendf(nil, "%s one\n%[1]s two\n%s\n%[1]s three\n", comment, text), 0o600)
	})
	if err != nil {
		t.Fatal(err)
	}
}

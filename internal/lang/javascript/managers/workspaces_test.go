package managers

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"salve/internal/inventory"
	"salve/internal/skill/deps/manager"
)

type folder struct {
	manager.Files
	root string
}

func (f folder) Read(name string) ([]byte, error) { return os.ReadFile(filepath.Join(f.root, name)) }

func TestWorkspacesAreFound(t *testing.T) {
	root, empty := t.TempDir(), &fstest.MapFile{Data: []byte("{}")}
	err := os.CopyFS(root, fstest.MapFS{
		"web/package.json":                           {Data: []byte(`{"workspaces": [".", "./packages/**", "tools/", "!packages/old", "["]}`)},
		"web/packages/a/package.json":                empty,
		"web/packages/a/node_modules/x/package.json": empty,
		"web/packages/old/package.json":              empty,
		"web/packages/link":                          {Data: []byte("a"), Mode: os.ModeSymlink},
		"web/tools/package.json":                     empty,
		"web/other/package.json":                     empty,
	})
	if err != nil {
		t.Fatal(err)
	}
	m := New(manager.Project{Group: inventory.Group{Dir: "web"}, Root: root, Files: folder{root: root}}, nil)
	if want := []string{"web/package.json", "web/packages/a/package.json", "web/tools/package.json"}; !slices.Equal(m.manifests, want) {
		t.Errorf("got %q, want %q", m.manifests, want)
	}
}

package program

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"salve/internal/textfile"
)

// MaxFileSize is the size in bytes of the largest source file that is read.
const MaxFileSize = 64 << 20

var errOutside = errors.New("it is outside the project; triage a folder that holds both")

// A Tree is the Go code of a project's folder.
type Tree struct {
	// Root is absolute, with no links in it.
	Root string
	// Digest changes when any of the code does, the vendored code too.
	Digest string
	// folders hold Go files, and modules hold a go.mod. Both are slash-separated
	// and relative to Root.
	folders []string
	modules map[string]bool
}

// Scan walks a project. It passes over the absolute folders in skip.
func Scan(ctx context.Context, dir string, skip ...string) (*Tree, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, err
	}
	t, hash, seen := &Tree{Root: root, modules: map[string]bool{}}, sha256.New(), map[string]bool{}
	err = filepath.WalkDir(root, func(full string, entry fs.DirEntry, err error) error {
		name, _ := t.relative(full)
		switch {
		case err != nil:
			fmt.Fprintf(hash, "%q %v\n", name, err) // the go command reports it if it matters
			return nil
		case entry.IsDir() && (entry.Name() == ".git" || slices.Contains(skip, full)):
			return fs.SkipDir
		case entry.Type()&fs.ModeSymlink != 0:
			target, _ := os.Readlink(full)
			fmt.Fprintf(hash, "%q %q\n", name, target)
		}
		if entry.IsDir() || !bearsOnBuild(entry.Name()) {
			return ctx.Err()
		}
		text, err := t.read(full)
		fmt.Fprintf(hash, "%q %x %v\n", name, sha256.Sum256(text), err)
		switch folder := path.Dir(name); {
		case entry.Name() == "go.mod":
			t.modules[folder] = true
		case path.Ext(name) == ".go" && !seen[folder]:
			seen[folder], t.folders = true, append(t.folders, folder)
		}
		return nil
	})
	t.Digest = fmt.Sprintf("%x", hash.Sum(nil))
	return t, err
}

func bearsOnBuild(name string) bool {
	return path.Ext(name) == ".go" || path.Ext(name) == ".s" ||
		slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt"}, name)
}

func (t *Tree) absolute(name ...string) string {
	return filepath.Join(t.Root, filepath.FromSlash(path.Join(name...)))
}

func (t *Tree) relative(full string) (name string, inside bool) { return relative(t.Root, full) }

func relative(dir, full string) (name string, inside bool) {
	name, err := filepath.Rel(dir, full)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

// read follows no link that leads out of the project.
func (t *Tree) read(full string) ([]byte, error) {
	target, err := filepath.EvalSymlinks(full)
	if err != nil {
		return nil, err
	}
	if _, inside := t.relative(target); !inside {
		return nil, errOutside
	}
	return textfile.ReadBytes(target, MaxFileSize)
}

// moduleOf returns the folder of the module that a folder belongs to, or "".
func (t *Tree) moduleOf(folder string) string {
	for ; !t.modules[folder]; folder = path.Dir(folder) {
		if folder == "." {
			return ""
		}
	}
	return folder
}

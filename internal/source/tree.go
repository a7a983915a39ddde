// Package source is the one view of a project's files. A [Tree] is walked once,
// with one set of rules for links, excludes and limits, and everything that
// reads a project is handed that tree.
//
// Nothing is skipped without a trace. A file is either listed by [Tree.Files],
// or lies in a folder that was set aside (installed packages and caches), or
// was excluded by the user, or is covered by a [Gap].
//
// All paths are slash-separated and relative to the project. No path or link
// leads out of it.
package source

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"salve/internal/status"
)

// Options says how a tree is walked.
type Options struct {
	// Exclude holds patterns for the files and folders to pass over, as in [ParseGlobs].
	Exclude []string
	// Distrust is for a project that may be hiding something: no marker file,
	// such as pyvenv.cfg or CACHEDIR.TAG, keeps a folder from being read.
	Distrust bool
	// Remember makes the tree read each file only once, as far as there is room, until
	// [Tree.Forget]. It is for work that passes over the project several times.
	Remember bool
}

// A Tree is a project's files. It is read-only, and safe for concurrent use.
type Tree struct {
	// Root is the project's folder, absolute and with no links in it. It is
	// empty for a tree that is not on the disk.
	Root string
	// Files are the project's own files, sorted. What a link inside the project
	// leads to is listed under the link's path as well as under its own.
	Files []string
	// SetAside are the folders of installed packages and caches. Their files are
	// not listed, but can be read.
	SetAside []Folder
	// Links are the symbolic links that stay inside the project.
	Links []Link
	// Excluded are the files and folders that [Options.Exclude] matched.
	Excluded []string
	// Gaps are the parts of the project that could not be looked at.
	Gaps []Gap

	fsys    fs.FS
	options Options
	exclude Globs
	// real holds the path of each listed file or folder that is reached by a link.
	real    map[string]string
	folders map[string]bool
	ignores func() map[string][]IgnoreRule
	memory  atomic.Pointer[memory]
}

// A Link is a symbolic link. Its Target need not exist.
type Link struct{ Path, Target string }

// Open walks the project in a folder.
func Open(ctx context.Context, dir string, options Options) (*Tree, error) {
	full, err := RealPath(dir)
	var root *os.Root
	if err == nil {
		root, err = os.OpenRoot(full)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the project %s: %w", dir, status.Cause(err))
	}
	return walk(ctx, full, root.FS(), options)
}

// New walks a project that is not a folder on the disk. Its links are seen if
// fsys implements [fs.ReadLinkFS].
func New(ctx context.Context, fsys fs.FS, options Options) (*Tree, error) {
	return walk(ctx, "", fsys, options)
}

func walk(ctx context.Context, root string, fsys fs.FS, options Options) (*Tree, error) {
	exclude, err := ParseGlobs(options.Exclude)
	if err != nil {
		return nil, err
	}
	t := &Tree{Root: root, fsys: fsys, options: options, exclude: exclude, real: map[string]string{}, folders: map[string]bool{}}
	t.ignores = sync.OnceValue(t.readIgnoreRules)
	if options.Remember {
		t.memory.Store(&memory{files: map[string][]byte{}})
	}
	w := &walker{Tree: t}
	if err := w.visit(ctx, ".", "."); err != nil {
		return nil, err
	}
	if err := w.followLinks(ctx); err != nil {
		return nil, err
	}
	slices.Sort(t.Files)
	t.addSubmodules()
	return t, nil
}

// Has reports whether name is one of [Tree.Files].
func (t *Tree) Has(name string) bool {
	_, found := slices.BinarySearch(t.Files, name)
	return found
}

// HasFolder reports whether name is a folder that was walked.
func (t *Tree) HasFolder(name string) bool { return t.folders[name] }

// Below returns those of [Tree.Files] that lie in a folder, at any depth. The
// caller must not change the result.
func (t *Tree) Below(dir string) []string {
	if dir == "." {
		return t.Files
	}
	first, _ := slices.BinarySearch(t.Files, dir+"/")
	end, _ := slices.BinarySearch(t.Files, dir+"0") // '0' follows '/'
	return t.Files[first:end:end]
}

// Real returns the path, with no links in it, of a listed file or folder.
func (t *Tree) Real(name string) string {
	if real, linked := t.real[name]; linked {
		return real
	}
	return name
}

// IsExcluded reports whether the user excluded a path, or a folder that holds it.
func (t *Tree) IsExcluded(name string) bool {
	for ; name != "." && name != "/" && len(t.exclude) > 0; name = path.Dir(name) {
		if t.exclude.Match(name) {
			return true
		}
	}
	return false
}

// IsBelow reports whether a path lies in a folder, at any depth.
func IsBelow(name, dir string) bool {
	return dir == "." || len(name) > len(dir) && name[len(dir)] == '/' && strings.HasPrefix(name, dir)
}

// RealPath returns a path on the disk as an absolute one with no links in it.
func RealPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}

// Resolved is [RealPath] as far as that can be had, for a path that need not exist.
func Resolved(name string) string {
	if absolute, err := filepath.Abs(name); err == nil {
		name = absolute
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

// Within reports whether a path on the disk is a folder, or lies in it. Both are absolute.
func Within(dir, name string) bool {
	rel, err := filepath.Rel(dir, name)
	return err == nil && dir != "" && filepath.IsLocal(rel)
}

// FolderInRepository returns dir's path from the root of its git work tree, or
// "" when it is in none.
func FolderInRepository(dir string) string {
	for root := dir; ; root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			return filepath.ToSlash(strings.TrimPrefix(dir[len(root):], string(filepath.Separator)))
		}
		if root == filepath.Dir(root) {
			return ""
		}
	}
}

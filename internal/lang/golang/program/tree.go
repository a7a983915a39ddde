package program

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/source"
)

// MaxFileSize is the size in bytes of the largest source file that is read.
const MaxFileSize = 64 << 20

var errOutside = errors.New("it is outside the project; triage a folder that holds both")

// A Tree is the Go code among a project's files.
type Tree struct {
	*source.Tree
	// digests holds that of each module's listed code, by its folder, and layout that of what bears on them all.
	digests map[string]string
	layout  string
	// folders hold Go files, and modules hold a go.mod.
	folders []string
	modules map[string]bool
}

// Index finds a project's Go code. It passes over the absolute folders in skip.
func Index(files *source.Tree, skip ...string) *Tree {
	t, layout, seen := &Tree{Tree: files, modules: map[string]bool{}, digests: map[string]string{}}, sha256.New(), map[string]bool{}
	skipped := func(name string) bool {
		return slices.ContainsFunc(skip, func(full string) bool {
			dir, inside := t.relative(full)
			return inside && source.IsBelow(name, dir)
		})
	}
	names := slices.DeleteFunc(slices.Clone(files.Files), func(name string) bool { return !bearsOnBuild(name) || skipped(name) })
	for _, name := range names {
		switch folder := path.Dir(name); {
		case path.Base(name) == "go.mod":
			t.modules[folder] = true
			fmt.Fprintf(layout, "%q\n", name)
		case strings.HasPrefix(path.Base(name), "go.work"):
			fmt.Fprintf(layout, "%q %s %s\n", name, t.DigestOf(name), t.DigestOf(path.Join(folder, "vendor/modules.txt")))
		case path.Ext(name) == ".go" && !seen[folder] && files.Real(folder) == folder:
			seen[folder], t.folders = true, append(t.folders, folder)
		}
	}
	for _, name := range names {
		module := t.moduleOf(path.Dir(name))
		t.digests[module] = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %q %s", t.digests[module], name, t.DigestOf(name))))
	}
	fmt.Fprintf(layout, "%q %q %v %s", files.Links, files.Excluded, files.Gaps, t.digests[""])
	t.layout = fmt.Sprintf("%x", layout.Sum(nil))
	return t
}

// Digest changes when any listed code does that a unit can build: its modules', and that of
// the folders which it takes in a dependency's place. See [Tree.DigestOf] for the rest.
func (t *Tree) Digest(unit Unit) string {
	hash := sha256.New()
	fmt.Fprintln(hash, t.layout)
	for _, folder := range t.foldersOf(unit) {
		fmt.Fprintln(hash, t.digests[t.moduleOf(folder)], t.digests[t.moduleOf(t.Real(folder))])
		// These count even where the tree leaves them out.
		fmt.Fprintln(hash, t.DigestOf(path.Join(folder, "go.mod")), t.DigestOf(path.Join(folder, "vendor/modules.txt")))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// DigestOf identifies the content of a file, or the code in a folder, listed or not.
func (t *Tree) DigestOf(name string) string {
	if t.Has(name) {
		return t.digestOfFile(name)
	}
	entries, err := fs.ReadDir(t.FS(), name)
	if err != nil {
		return t.digestOfFile(name)
	}
	hash := sha256.New()
	for _, entry := range entries {
		if bearsOnBuild(entry.Name()) {
			fmt.Fprintf(hash, "%q %s\n", entry.Name(), t.digestOfFile(path.Join(name, entry.Name())))
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (t *Tree) digestOfFile(name string) string {
	text, err := t.Bytes(name, MaxFileSize)
	return fmt.Sprintf("%x %v", sha256.Sum256(text), err)
}

func bearsOnBuild(name string) bool {
	return path.Ext(name) == ".go" || path.Ext(name) == ".s" ||
		slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum"}, path.Base(name))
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
func (t *Tree) read(name ...string) ([]byte, error) {
	text, err := t.Bytes(path.Join(name...), MaxFileSize)
	if errors.Is(err, source.ErrOutside) {
		err = errOutside
	}
	return text, err
}

// moduleOf returns the folder of the module that a folder belongs to, or "".
func (t *Tree) moduleOf(folder string) string {
	for ; !t.modules[folder]; folder = path.Dir(folder) {
		if folder == path.Dir(folder) {
			return ""
		}
	}
	return folder
}

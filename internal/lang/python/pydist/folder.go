package pydist

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"salve/internal/source"
	"salve/internal/textfile"
)

// maxMetadataSize limits each metadata file. The largest RECORDs are near 10 MB.
const maxMetadataSize = 64 << 20

var errLeavesRoot = errors.New("it is a link to a file outside the environment")

type entryKind int

const (
	absent entryKind = iota
	regular
	directory
	// refused is a link that leaves the root, a link to a folder or a device.
	refused
)

// A folder is an import root that is read without ever leaving it. It lists
// each directory once, which is far cheaper than a stat for each file.
type folder struct {
	root     string
	listings map[string]map[string]entryKind
}

// newFolder takes an absolute path with no links in it.
func newFolder(root string) *folder {
	return &folder{root: root, listings: map[string]map[string]entryKind{}}
}

func (f *folder) abs(name string) string {
	return filepath.Join(f.root, filepath.FromSlash(name))
}

// kind looks up a clean, slash-separated path.
func (f *folder) kind(name string) entryKind {
	if name == "." {
		return directory
	}
	if !fs.ValidPath(name) {
		return absent
	}
	dir := "."
	for {
		first, rest, more := strings.Cut(name, "/")
		kind := f.list(dir)[first]
		if !more || kind == refused {
			return kind
		}
		if kind != directory {
			return absent
		}
		dir, name = path.Join(dir, first), rest
	}
}

// list returns the entries of a path whose kind is directory.
func (f *folder) list(dir string) map[string]entryKind {
	if listing, ok := f.listings[dir]; ok {
		return listing
	}
	// What cannot be listed is absent, and callers report what they miss.
	entries, _ := os.ReadDir(f.abs(dir))
	listing := make(map[string]entryKind, len(entries))
	for _, entry := range entries {
		switch {
		case entry.IsDir():
			listing[entry.Name()] = directory
		case entry.Type().IsRegular(), f.linksToOwnFile(path.Join(dir, entry.Name())):
			listing[entry.Name()] = regular
		default:
			listing[entry.Name()] = refused
		}
	}
	f.listings[dir] = listing
	return listing
}

func (f *folder) linksToOwnFile(name string) bool {
	target, err := filepath.EvalSymlinks(f.abs(name))
	return err == nil && source.Within(f.root, target) && isRegular(target)
}

func (f *folder) read(name string) (string, error) {
	switch f.kind(name) {
	case absent:
		return "", fs.ErrNotExist
	case refused:
		return "", errLeavesRoot
	default:
		text, err := textfile.Read(f.abs(name), maxMetadataSize)
		return string(text), err
	}
}

// walk visits name, or everything under it, except folders.
func (f *folder) walk(name string, visit func(string, entryKind)) {
	switch kind := f.kind(name); kind {
	case absent:
	case directory:
		for child := range f.list(name) {
			if child != "__pycache__" {
				f.walk(path.Join(name, child), visit)
			}
		}
	default:
		visit(name, kind)
	}
}

func isRegular(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode().IsRegular()
}

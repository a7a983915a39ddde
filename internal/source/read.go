package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"salve/internal/status"
	"salve/internal/textfile"
)

// ErrOutside is the error for a path or a link that leaves the project.
var ErrOutside = errors.New("it is outside the project")

// maxLinks is how many links one path may pass through, as on Linux.
const maxLinks = 40

// resolve returns a path with no links in it. What follows a part that does not
// exist is kept as it is.
func (t *Tree) resolve(name string) (string, error) {
	if path.IsAbs(name) {
		return "", ErrOutside
	}
	done, rest := ".", name
	for links := 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(done, part)
		if !fs.ValidPath(next) {
			return "", ErrOutside
		}
		if _, linked := t.real[next]; !linked && t.folders[next] {
			done = next
			continue
		}
		target, err := fs.ReadLink(t.fsys, next)
		if err != nil {
			done = next
			continue
		}
		if links++; links > maxLinks {
			return "", errors.New("too many links")
		}
		if filepath.IsAbs(target) {
			if target, err = filepath.Rel(t.Root, target); err != nil {
				return "", ErrOutside
			}
			done = "."
		}
		rest = filepath.ToSlash(target) + "/" + rest
	}
	return done, nil
}

// FS returns the whole project as a file system, with the folders that are set
// aside or excluded. It follows the links that stay inside the project.
func (t *Tree) FS() fs.FS { return linkedFS{t} }

type linkedFS struct{ tree *Tree }

func (l linkedFS) Open(name string) (fs.File, error) {
	real, info, err := l.tree.stat(name)
	if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		err = errNotRegular
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return l.tree.fsys.Open(real)
}

var errNotRegular = errors.New("not a regular file")

func (t *Tree) stat(name string) (real string, info fs.FileInfo, err error) {
	if real = t.Real(name); !t.Has(name) {
		real, err = t.resolve(name)
	}
	if err == nil {
		info, err = fs.Stat(t.fsys, real)
	}
	return real, info, status.Cause(err)
}

// open opens a regular file. It refuses pipes and devices, which could block or never end.
func (t *Tree) open(name string) (fs.File, int64, error) {
	real := t.Real(name)
	if !t.Has(name) { // the walk saw that a listed file is regular
		var info fs.FileInfo
		var err error
		if real, info, err = t.stat(name); err != nil {
			return nil, 0, err
		} else if !info.Mode().IsRegular() {
			return nil, 0, errNotRegular
		}
	}
	file, err := t.fsys.Open(real)
	if err != nil {
		return nil, 0, status.Cause(err)
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		_ = file.Close() // it was only opened
		return nil, 0, cmp.Or(status.Cause(err), errNotRegular)
	}
	return file, info.Size(), nil
}

// Bytes returns the content of a regular file of at most limit bytes. The file
// need not be listed. Errors do not repeat its name; one for a larger file wraps
// [textfile.ErrTooLarge].
func (t *Tree) Bytes(name string, limit int64) ([]byte, error) {
	if data, ok := t.memory.Load().get(name); ok && int64(len(data)) <= limit {
		return data, nil
	}
	file, size, err := t.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if size > limit {
		return nil, fmt.Errorf("%w: %d bytes, and the limit is %d", textfile.ErrTooLarge, size, limit)
	}
	data := make([]byte, size)
	if _, err = io.ReadFull(file, data); err == nil {
		t.memory.Load().put(name, data)
	}
	return data, status.Cause(err)
}

// Text is [Tree.Bytes], decoded by [textfile.Text].
func (t *Tree) Text(name string, limit int64) ([]byte, error) {
	data, err := t.Bytes(name, limit)
	if err != nil {
		return nil, err
	}
	return textfile.Text(data)
}

// Shebang returns what follows "#!" on a script's first line, or "".
func (t *Tree) Shebang(name string) string {
	file, _, err := t.open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 256)) // what was read is enough
	line, _, _ := strings.Cut(string(textfile.Decode(start)), "\n")
	if interpreter, isScript := strings.CutPrefix(line, "#!"); isScript {
		return strings.TrimSpace(interpreter)
	}
	return ""
}

// MayBeScript reports whether a file's name leaves open that it starts with "#!".
func MayBeScript(name string) bool {
	ext := path.Ext(name)
	return ext == "" || ext == ".cgi" || ext == ".fcgi" || ext == ".in" || strings.ContainsAny(ext, "0123456789-_") ||
		strings.Contains("/"+name, "/bin/")
}

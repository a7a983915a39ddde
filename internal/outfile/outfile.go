// Package outfile writes a result where the user asked for it, and never leaves
// half a file.
package outfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"salve/internal/source"
	"salve/internal/status"
)

// A Path is where a result goes: standard output, or the path in --output.
type Path string

// IsStdout reports whether the path names standard output.
func (o Path) IsStdout() bool { return o == "" || o == "-" || o == "/dev/stdout" }

// Name is for messages.
func (o Path) Name() string {
	if o.IsStdout() {
		return "standard output"
	}
	return string(o)
}

// Identity is the same for any two spellings of one output.
func (o Path) Identity() string {
	if o.IsStdout() {
		return ""
	}
	return filepath.Join(source.Resolved(filepath.Dir(string(o))), filepath.Base(string(o)))
}

// isStream reports whether the path is a pipe or a device, which must be
// written to and not replaced.
func (o Path) isStream() bool {
	info, err := os.Lstat(string(o))
	if err != nil {
		return false
	}
	if info.Mode()&os.ModeSymlink != 0 {
		path := filepath.Clean(string(o))
		return strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/")
	}
	return !info.Mode().IsRegular() && !info.IsDir()
}

// Check fails now if Write would fail after all the work.
func (o Path) Check() error {
	if o.IsStdout() || o.isStream() {
		return nil
	}
	if info, err := os.Stat(string(o)); err == nil && info.IsDir() {
		return o.explain(errors.New("it is a folder"))
	}
	draft, err := o.createDraft()
	if err != nil {
		return o.explain(err)
	}
	return o.explain(errors.Join(draft.Close(), os.Remove(draft.Name())))
}

// Write gives the output to render. A file changes all at once, or not at all.
// A symbolic link is replaced, not followed: the project may have planted it.
func (o Path) Write(render func(*os.File) error) error {
	switch {
	case o.IsStdout():
		return render(os.Stdout)
	case o.isStream():
		stream, err := os.OpenFile(string(o), os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return o.explain(err)
		}
		return o.explain(errors.Join(render(stream), stream.Close()))
	default:
		return o.explain(o.replace(render))
	}
}

func (o Path) replace(render func(*os.File) error) error {
	draft, err := o.createDraft()
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if old, err := os.Lstat(string(o)); err == nil && old.Mode().IsRegular() {
		// Some file systems have no modes; the result matters more.
		_ = draft.Chmod(old.Mode().Perm())
	}
	if err := errors.Join(render(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), string(o))
}

func (o Path) createDraft() (*os.File, error) {
	name := filepath.Join(filepath.Dir(string(o)), ".salve-"+rand.Text())
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func (o Path) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", o, status.Cause(err))
}

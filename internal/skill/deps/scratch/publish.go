package scratch

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"salve/internal/source"
)

const (
	journalVersion = 1
	draftSuffix    = ".salve-draft"
)

// ErrEdited is wrapped by the error for a file that is not as a Change expects.
var ErrEdited = errors.New("was edited in the meantime")

// A Tree is the user's project, held against other runs of salve.
type Tree struct {
	root    *os.Root
	lock    *flock.Flock
	journal string
}

// A journal is on disk for as long as a publication may be half done.
type journal struct {
	Version int      `json:"version"`
	Changes []Change `json:"changes"`
}

// Hold locks the project in dir, with a file in the folder state. If a run was
// killed while it replaced files, Hold puts them back, and returns their paths.
func Hold(dir, state string) (tree *Tree, restored []string, err error) {
	if dir, err = source.RealPath(dir); err != nil {
		return nil, nil, err
	}
	if err := os.MkdirAll(state, 0o700); err != nil {
		return nil, nil, err
	}
	stem := filepath.Join(state, fmt.Sprintf("%.12x", sha256.Sum256([]byte(dir))))
	t := &Tree{lock: flock.New(stem + ".lock"), journal: stem + ".json"}
	if free, err := t.lock.TryLock(); err != nil {
		return nil, nil, err
	} else if !free {
		return nil, nil, fmt.Errorf("another salve is changing %s; wait for it to end", dir)
	}
	if t.root, err = os.OpenRoot(dir); err != nil {
		return nil, nil, errors.Join(err, t.lock.Close())
	}
	if restored, err = t.recover(); err != nil {
		return nil, nil, errors.Join(err, t.Close())
	}
	return t, restored, nil
}

// Close releases the project.
func (t *Tree) Close() error { return errors.Join(t.root.Close(), t.lock.Close()) }

// Holds reports whether all the changes are made already.
func (t *Tree) Holds(changes []Change) bool {
	return !slices.ContainsFunc(changes, func(c Change) bool { return !t.holds(c.Path, c.After) })
}

// Publish makes all the changes or none, and may be repeated. It takes no context, as it is brief
// and must not stop half way.
func (t *Tree) Publish(changes []Change) error {
	if t.Holds(changes) {
		return nil
	}
	if err := t.record(changes); err != nil {
		return fmt.Errorf("cannot write the journal: %w", err)
	}
	if err := t.replace(changes); err != nil {
		_, undoErr := t.recover()
		return errors.Join(err, undoErr)
	}
	return os.Remove(t.journal)
}

// replace writes every draft before it renames the first, so that a full disk
// stops it while nothing has changed.
func (t *Tree) replace(changes []Change) error {
	for _, c := range changes {
		if err := t.draft(c); err != nil {
			return fmt.Errorf("cannot write %s: %w", c.Path, err)
		}
	}
	for _, c := range changes {
		if !t.holds(c.Path, c.Before) {
			return fmt.Errorf("%s %w", c.Path, ErrEdited)
		}
	}
	for _, c := range changes {
		var err error
		if c.After == nil {
			err = t.root.Remove(c.Path)
		} else {
			err = t.root.Rename(c.Path+draftSuffix, c.Path)
		}
		if err != nil {
			return fmt.Errorf("cannot replace %s: %w", c.Path, err)
		}
	}
	return nil
}

func (t *Tree) draft(c Change) error {
	old, err := t.root.Lstat(c.Path)
	switch {
	case err == nil && !old.Mode().IsRegular():
		return errors.New("it is a link out of the project")
	case c.After == nil:
		return nil
	}
	if err := t.root.MkdirAll(path.Dir(c.Path), 0o777); err != nil {
		return err
	}
	file, err := t.root.OpenFile(c.Path+draftSuffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old != nil {
		// Some file systems have neither modes nor owners.
		_ = file.Chmod(old.Mode().Perm())
		keepOwner(file, old)
	}
	_, err = file.Write(c.After)
	return errors.Join(err, file.Sync(), file.Close())
}

func (t *Tree) holds(name string, content []byte) bool {
	data, err := t.root.ReadFile(name)
	if content == nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return err == nil && bytes.Equal(data, content)
}

func (t *Tree) record(changes []Change) error {
	file, err := os.OpenFile(t.journal+draftSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(journal{journalVersion, changes}), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), t.journal)
}

// recover undoes the publication that the journal describes, unless it is
// complete. A file that someone has edited since is theirs, and stays.
func (t *Tree) recover() (restored []string, err error) {
	data, err := os.ReadFile(t.journal)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var pending journal
	if err == nil {
		err = json.Unmarshal(data, &pending)
	}
	if err != nil || pending.Version != journalVersion {
		return nil, fmt.Errorf("the journal of an earlier run cannot be read; check the project's dependency files, then delete %s", t.journal)
	}
	var undo []Change
	for _, c := range Reverse(pending.Changes) {
		// With its draft still there, a file was never replaced.
		if t.root.Remove(c.Path+draftSuffix) != nil && t.holds(c.Path, c.Before) {
			undo, restored = append(undo, c), append(restored, c.Path)
		}
	}
	if len(undo) == len(pending.Changes) {
		undo, restored = nil, nil
	}
	if err := t.replace(undo); err != nil {
		return nil, err
	}
	return restored, os.Remove(t.journal)
}

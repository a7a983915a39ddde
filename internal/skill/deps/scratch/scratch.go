// Package scratch gives upgrades a copy of a project to happen in, and carries
// the verified changes back to the user's tree: all of them, or none.
package scratch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/gofrs/flock"

	"salve/internal/skill/deps/command"
	"salve/internal/source"
)

const (
	prefix   = "salve-fix-"
	lockName = "lock"
)

// A Copy is a project's files in a temporary folder, without its environments.
type Copy struct {
	// Origin is the user's folder and Dir its copy. Both are absolute.
	Origin, Dir string
	// Spare is an empty folder for environments.
	Spare string

	// top is Origin, or the root of the repository that holds it; root is its copy.
	top, root string
	home      string
	lock      *flock.Flock
	// files and folders hold what a State is made of.
	files, folders []string
}

// New copies the project in dir, except the folders in skip. If it is part of a
// git repository, the rest of the repository's files are there to be read too.
func New(ctx context.Context, dir string, skip ...string) (_ *Copy, err error) {
	origin, err := source.RealPath(dir)
	if err != nil {
		return nil, err
	}
	sweep()
	home, err := os.MkdirTemp("", prefix)
	if err != nil {
		return nil, fmt.Errorf("cannot make a scratch folder: %w; set TMPDIR to a folder that can be written", err)
	}
	c := &Copy{Origin: origin, top: origin, home: home, lock: flock.New(filepath.Join(home, lockName))}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	if _, err := c.lock.TryLock(); err != nil {
		return nil, err
	}
	if home, err = source.RealPath(home); err != nil {
		return nil, err
	}
	repo, _ := OpenRepository(ctx, origin) // a project needs none
	if repo != nil {
		c.top = repo.top
	}
	c.root, c.Spare = filepath.Join(home, "tree", filepath.Base(c.top)), filepath.Join(home, "spare")
	c.Dir, _ = c.mapped(origin)
	if err := errors.Join(os.MkdirAll(c.root, 0o700), os.Mkdir(c.Spare, 0o700)); err != nil {
		return nil, err
	}
	if repo != nil {
		repo.lend(ctx, c.root)
		err = c.copySiblings(ctx, repo)
	}
	if err == nil {
		err = c.copyProject(ctx, append(skip, home))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot copy the project to %s: %w", os.TempDir(), err)
	}
	return c, nil
}

// Close removes the copy. What it cannot remove, a later New does.
func (c *Copy) Close() {
	_ = c.lock.Close()
	remove(c.home)
}

// sweep removes the copies of runs that were killed.
func sweep() {
	left, _ := filepath.Glob(filepath.Join(os.TempDir(), prefix+"*", lockName))
	for _, name := range left {
		// A new copy's lock exists for a moment before it is held.
		if info, err := os.Lstat(name); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		lock := flock.New(name)
		free, _ := lock.TryLock()
		if _ = lock.Close(); free {
			remove(filepath.Dir(name))
		}
	}
}

// remove also takes folders that a tool made read-only.
func remove(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}

// mapped returns the place in the copy of a path in the user's tree.
func (c *Copy) mapped(name string) (string, bool) {
	rel, err := filepath.Rel(c.top, name)
	if err != nil || !filepath.IsLocal(rel) {
		return name, false
	}
	return filepath.Join(c.root, rel), true
}

// Holds reports whether a path lies in the copy, or in one of its environments.
func (c *Copy) Holds(name string) bool { return source.Within(filepath.Dir(c.Spare), name) }

// Describe names a place that the copy holds, for a user who never sees the copy.
func (c *Copy) Describe(name string) string {
	if rel, err := filepath.Rel(c.Dir, name); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return "the new environment"
}

// Runner returns the user's environment, with whatever leads to the user's tree
// or to salve's keys taken out of it.
func (c *Copy) Runner(limit time.Duration) command.Runner {
	r := command.Runner{Dir: c.Dir, Limit: limit, Env: slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasPrefix(name, "SALVE_") && strings.HasSuffix(name, "_KEY")
	})}.Without(gitPlaces...).Without("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONHOME", "INIT_CWD", "OLDPWD")
	for _, name := range []string{"PATH", "PYTHONPATH", "NODE_PATH", "GOWORK"} {
		var places []string
		for _, place := range filepath.SplitList(r.Get(name)) {
			inCopy, _ := c.mapped(place)
			places = append(places, inCopy)
			// The package manager itself may live in the project's environment.
			if name == "PATH" && inCopy != place {
				places = append(places, place)
			}
		}
		if len(places) > 0 {
			r = r.With(name + "=" + strings.Join(places, string(os.PathListSeparator)))
		}
	}
	return r
}

// Track adds files, which need not exist, to what a State holds. A name that
// ends with a slash stands for all that is in that folder.
func (c *Copy) Track(names ...string) {
	for _, name := range names {
		if folder, ok := strings.CutSuffix(name, "/"); ok {
			c.folders = append(c.folders, folder)
			continue
		}
		// A change goes to the file, and leaves a link to it in place.
		if target, err := filepath.EvalSymlinks(c.path(name)); err == nil {
			name, _ = filepath.Rel(c.Dir, target)
		}
		if filepath.IsLocal(name) {
			c.files = append(c.files, path.Clean(filepath.ToSlash(name)))
		}
	}
}

func (c *Copy) path(name string) string { return filepath.Join(c.Dir, filepath.FromSlash(name)) }

// State reads the tracked files.
func (c *Copy) State() (State, error) {
	names := slices.Clone(c.files)
	for _, folder := range c.folders {
		err := fs.WalkDir(os.DirFS(c.Dir), folder, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				names = append(names, name)
			}
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	state := State{}
	for _, name := range names {
		if data, err := os.ReadFile(c.path(name)); err == nil {
			state[name] = unique.Make(string(data))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return state, nil
}

// Restore puts the tracked files back as they were in state.
func (c *Copy) Restore(state State) error {
	now, err := c.State()
	if err != nil {
		return err
	}
	for _, change := range now.Changes(state) {
		name := c.path(change.Path)
		if change.After == nil {
			err = os.Remove(name)
		} else {
			err = errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, change.After, 0o666))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

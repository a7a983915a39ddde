package scratch

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/source"
)

// leftBehind hold history, caches and installed dependencies.
var leftBehind = strings.Fields(`.git .hg .svn .bzr .jj node_modules .pnpm-store __pycache__
	.tox .nox .mypy_cache .pytest_cache .ruff_cache`)

func (c *Copy) copyProject(ctx context.Context, skip []string) error {
	for i, name := range skip {
		skip[i], _ = source.RealPath(name) // what does not exist needs no skipping
	}
	return filepath.WalkDir(c.Origin, func(name string, entry fs.DirEntry, err error) error {
		target, _ := c.mapped(name)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, fs.ErrPermission), errors.Is(err, fs.ErrNotExist):
			return nil // the user's own tests could not read it either
		case err != nil:
			return err
		case name == c.Origin:
			return os.MkdirAll(target, 0o777)
		case slices.Contains(leftBehind, entry.Name()), slices.Contains(skip, name), isEnvironment(name, entry):
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		case entry.IsDir():
			return os.MkdirAll(target, 0o777)
		}
		return c.copyFile(name)
	})
}

func isEnvironment(name string, entry fs.DirEntry) bool {
	return !entry.Type().IsRegular() && source.IsEnvironment(name)
}

// copySiblings copies the repository's files outside the project, which it may
// include, or depend on by path.
func (c *Copy) copySiblings(ctx context.Context, repo *Repository) error {
	if c.top == c.Origin {
		return nil
	}
	listing, err := repo.git(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	for _, name := range slices.Compact(strings.Split(listing, "\x00")) {
		if name == "" || strings.HasPrefix(name, repo.prefix) {
			continue
		}
		if err := errors.Join(ctx.Err(), c.copyFile(filepath.Join(c.top, name))); err != nil {
			return err
		}
	}
	return nil
}

// copyFile copies a file or a link. No link to a file leads out of the copy,
// since a package manager would write through it.
func (c *Copy) copyFile(name string) error {
	target, _ := c.mapped(name)
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil // deleted, or a link to nothing
	}
	if real, err := filepath.EvalSymlinks(name); err == nil && real != name {
		if inCopy, inside := c.mapped(real); inside || info.IsDir() {
			return os.Symlink(inCopy, target)
		}
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	from, err := os.Open(name)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	// Build tools go by the times.
	return errors.Join(err, to.Close(), os.Chtimes(target, info.ModTime(), info.ModTime()))
}

package scratch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/skill/deps/command"
	"salve/internal/source"
)

// gitPlaces would lead git to another repository than the one it runs in.
var gitPlaces = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}

// A Repository is the git work tree that holds a project.
type Repository struct {
	top string
	// prefix is the project's path in it: empty, or with a final slash.
	prefix string
	runner command.Runner
}

// A Commit is a message and the changes that go with it.
type Commit struct {
	Message string
	Changes []Change
}

// OpenRepository fails unless git tracks some file under dir.
func OpenRepository(ctx context.Context, dir string) (*Repository, error) {
	dir, err := source.RealPath(dir)
	if err != nil {
		return nil, err
	}
	r := &Repository{runner: command.Runner{Dir: dir, Env: os.Environ()}.Without(gitPlaces...).With("GIT_LITERAL_PATHSPECS=1", "GIT_OPTIONAL_LOCKS=0")}
	places, err := r.git(ctx, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return nil, err
	}
	if tracked, err := r.git(ctx, "ls-tree", "--name-only", "HEAD"); err != nil || tracked == "" {
		return nil, errors.New("no file of the project is committed")
	}
	r.top, r.prefix, _ = strings.Cut(places, "\n")
	r.top, err = source.RealPath(r.top)
	r.runner.Dir = r.top
	return r, err
}

func (r *Repository) git(ctx context.Context, args ...string) (string, error) {
	// The monitor is a command that the repository's own settings may name.
	out, err := r.runner.Run(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	if said := command.LastLines(err, 1); said != "" {
		err = fmt.Errorf("git %s: %s", args[0], said)
	}
	return strings.TrimSuffix(out, "\n"), err
}

// lend makes dir a repository with the same history, for builds that take their
// version from it. It shares the objects, and cannot push back. A build that
// needs it and finds none fails the first test run, so errors are left to that.
func (r *Repository) lend(ctx context.Context, dir string) {
	if _, err := r.git(ctx, "clone", "--quiet", "--shared", "--no-checkout", "--", r.top, dir); err == nil {
		_, _ = r.git(ctx, "-C", dir, "remote", "set-url", "--push", "origin", os.DevNull)
		_, _ = r.git(ctx, "-C", dir, "read-tree", "HEAD")
	}
}

// CheckCommit says why changes to these files of the project cannot be committed.
func (r *Repository) CheckCommit(ctx context.Context, files []string) error {
	for _, who := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if _, err := r.git(ctx, "var", who); err != nil {
			return errors.New("git does not know who you are; set user.name and user.email with `git config`")
		}
	}
	for _, head := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"} {
		if _, err := r.git(ctx, "rev-parse", "--quiet", "--verify", head); err == nil {
			return errors.New("a merge, a cherry-pick or a revert is in progress; finish it first")
		}
	}
	for batch := range slices.Chunk(r.paths(files), pathsAtOnce) {
		status, err := r.git(ctx, append([]string{"status", "--porcelain", "-z", "--untracked-files=all", "--"}, batch...)...)
		if err != nil {
			return err
		}
		if first, _, _ := strings.Cut(status, "\x00"); len(first) > 3 {
			return fmt.Errorf("%s has changes of yours that are not committed; commit or stash them first", first[3:])
		}
	}
	return nil
}

// pathsAtOnce keeps a command line within every system's limit.
const pathsAtOnce = 200

func (r *Repository) paths(files []string) []string {
	return lists.Map(files, func(file string) string { return r.prefix + file })
}

// Commit adds commits to the current branch, and has publish bring the work tree
// in line with them. Whatever else is staged or edited stays so. No hook runs,
// and the branch moves once, after every commit was made.
func (r *Repository) Commit(ctx context.Context, commits []Commit, publish func() error) (ids []string, err error) {
	var files []string
	for _, commit := range commits {
		for _, c := range commit.Changes {
			files = append(files, c.Path)
		}
	}
	files = lists.Set(files)
	if err := r.CheckCommit(ctx, files); err != nil {
		return nil, err
	}
	head, err := r.git(ctx, "rev-parse", "HEAD")
	if err != nil {
		return nil, err
	}
	if ids, err = r.write(ctx, head, commits); err != nil {
		return nil, err
	}
	if err := publish(); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	if _, err := r.git(ctx, "update-ref", "-m", "salve fix", "HEAD", ids[len(ids)-1], head); err != nil {
		return nil, fmt.Errorf("the files are upgraded, but not committed: %w", err)
	}
	for batch := range slices.Chunk(r.paths(files), pathsAtOnce) {
		if _, err := r.git(ctx, append([]string{"reset", "--quiet", "HEAD", "--"}, batch...)...); err != nil {
			return ids, fmt.Errorf("the upgrades are committed, but git's index still has the old files: %w; `git add` them", err)
		}
	}
	return ids, nil
}

// write makes the commits in an index of their own, on no branch.
func (r *Repository) write(ctx context.Context, parent string, commits []Commit) (ids []string, err error) {
	dir, err := os.MkdirTemp("", "salve-commit-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	apart := *r
	apart.runner = r.runner.With("GIT_INDEX_FILE=" + filepath.Join(dir, "index"))
	if _, err := apart.git(ctx, "read-tree", parent); err != nil {
		return nil, err
	}
	sign := "--no-gpg-sign"
	if wanted, _ := r.git(ctx, "config", "--type=bool", "commit.gpgsign"); wanted == "true" {
		sign = "--gpg-sign"
	}
	for _, commit := range commits {
		for _, c := range commit.Changes {
			if err := apart.stage(ctx, c, filepath.Join(dir, "content")); err != nil {
				return nil, err
			}
		}
		tree, err := apart.git(ctx, "write-tree")
		if err != nil {
			return nil, err
		}
		if parent, err = r.git(ctx, "commit-tree", sign, "-p", parent, "-m", commit.Message, tree); err != nil {
			return nil, err
		}
		ids = append(ids, parent)
	}
	return ids, nil
}

func (r *Repository) stage(ctx context.Context, c Change, spare string) error {
	name := r.prefix + c.Path
	entry, err := r.git(ctx, "ls-files", "--stage", "--", name)
	if err != nil {
		return err
	}
	if c.After == nil {
		_, err := r.git(ctx, "update-index", "--force-remove", "--", name)
		return err
	}
	mode, _, tracked := strings.Cut(entry, " ")
	if !tracked {
		if c.Before != nil {
			return nil // the project ignores this file, as libraries do their lockfile
		}
		mode = "100644"
	}
	if err := os.WriteFile(spare, c.After, 0o600); err != nil {
		return err
	}
	// With --path, git converts line ends and encodings as it would for the file.
	blob, err := r.git(ctx, "hash-object", "-w", "--path", name, spare)
	if err == nil {
		_, err = r.git(ctx, "update-index", "--add", "--cacheinfo", mode, blob, name)
	}
	return err
}

package pypi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"salve/internal/lang/python/pydist"
	"salve/internal/lang/python/pypi/layout"
	"salve/internal/lang/python/pypi/simple"
)

// maxUnlabelledTries bounds the downloads that look for a lockfile's hash on
// an index which states no hashes.
const maxUnlabelledTries = 8

// A Release names what to fetch.
type Release struct {
	Name, Version string
	// Hashes are the lockfile's, each "algorithm:hex". Indexes are those that
	// the project names for the package.
	Hashes, Indexes []string
}

// An artifact is a file that was chosen, with all that identifies its content.
type artifact struct {
	simple.File
	// OneOf holds a lockfile's hashes, when the listing did not vouch for one.
	OneOf []string `json:",omitempty"`
	// Stamp is set for a file on disk, which may be replaced.
	Stamp string `json:",omitempty"`
}

// key is the same on every index that serves the same bytes.
func (a artifact) key() []string {
	key := append([]string{a.Filename, a.Digest}, a.OneOf...)
	if !strings.HasPrefix(a.Digest, "sha256:") {
		key = append(key, a.URL, a.Stamp)
	}
	return key
}

func artifacts(files ...simple.File) []artifact {
	list := make([]artifact, len(files))
	for i, file := range files {
		list[i] = artifact{File: file, Stamp: stamp(file.URL)}
	}
	return list
}

// withChoice passes use the files that find picks. A choice that worked is
// kept for good, under key, so the next call needs no listing.
func (c *Client) withChoice(name string, key []string, find func() ([]artifact, error), use func([]artifact) error) error {
	path := c.cache.path("choices", name, key...)
	chosen, ok := load[[]artifact](path)
	replaced := func(a artifact) bool { return a.Stamp != stamp(a.URL) }
	// If it fails now, the file may have moved: look it up again.
	if ok && len(chosen) > 0 && !slices.ContainsFunc(chosen, replaced) && use(chosen) == nil {
		return nil
	}
	chosen, err := find()
	if err != nil {
		return err
	}
	if err := use(chosen); err != nil {
		return err
	}
	// The result is in hand, and a cache that is read-only only costs time.
	_ = c.cache.store(path, chosen)
	return nil
}

// Source downloads, verifies and unpacks a release, or finds it in the cache.
// The caller must not write under the result's Root.
func (c *Client) Source(ctx context.Context, release Release) (*pydist.Distribution, error) {
	name, err := checkName(release.Name)
	if err != nil {
		return nil, err
	}
	sc, locked := c.scope(release.Indexes), checkableDigests(release.Hashes)
	var dist *pydist.Distribution
	switch {
	case len(locked) == 0 && sc.refusal != nil:
		err = sc.refusal
	case len(locked) == 0 && len(release.Hashes) > 0:
		err = errors.New("none of the lockfile's hashes is of a kind that salve can check; lock it with SHA-256")
	default:
		err = c.withChoice(name, append([]string{"source", sc.key, release.Version}, locked...), func() ([]artifact, error) {
			if len(locked) > 0 {
				return c.findLocked(ctx, sc, name, release.Version, locked)
			}
			return c.findAlike(ctx, sc, name, release.Version)
		}, func(chosen []artifact) (err error) {
			dist, err = c.distribution(ctx, name, release.Version, chosen[0])
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", name, release.Version, err)
	}
	return dist, nil
}

// findAlike chooses one file for each version, of the same kind if it can.
func (c *Client) findAlike(ctx context.Context, sc scope, name string, versions ...string) ([]artifact, error) {
	releases := make([][]simple.File, len(versions))
	for i, version := range versions {
		var err error
		if releases[i], err = c.releaseFiles(ctx, sc, name, version); err != nil {
			return nil, err
		}
	}
	return artifacts(choose(releases...)...), nil
}

// findLocked chooses among the files that have one of the locked digests. A
// match proves which file it is, so any source will do.
func (c *Client) findLocked(ctx context.Context, sc scope, name, version string, locked []string) ([]artifact, error) {
	var failure error
	listed := false
	for _, s := range sc.sources {
		files, err := c.list(ctx, s, name)
		failure = cmp.Or(failure, err)
		var matching, unlabelled []simple.File
		for _, file := range slices.Concat(filesOf(files, version)) {
			listed = true
			algorithm, _, _ := strings.Cut(file.Digest, ":")
			if slices.Contains(locked, file.Digest) {
				matching = append(matching, file)
			} else if !someHasPrefix(locked, algorithm+":") {
				unlabelled = append(unlabelled, file)
			}
		}
		if len(matching) > 0 {
			return artifacts(choose(matching)...), nil
		}
		slices.SortFunc(unlabelled, byPreference)
		for _, a := range artifacts(unlabelled[:min(len(unlabelled), maxUnlabelledTries)]...) {
			a.OneOf = locked
			if _, err := c.distribution(ctx, name, version, a); err == nil {
				return []artifact{a}, nil
			} else if !errors.Is(err, ErrHashMismatch) {
				failure = cmp.Or(failure, err)
			}
		}
	}
	if failure == nil && listed {
		failure = fmt.Errorf("%w: no file on the package index has one of the lockfile's hashes; check which index it was locked from", ErrHashMismatch)
	}
	return nil, cmp.Or(sc.refusal, failure, ErrNotListed)
}

// Pair returns two releases of a package for comparing them: from the same
// kind of file wherever both have one, so that they differ only as the code does.
func (c *Client) Pair(ctx context.Context, name, older, newer string, indexes []string) (old, new *pydist.Distribution, err error) {
	if name, err = checkName(name); err != nil {
		return nil, nil, err
	}
	sc := c.scope(indexes)
	if err = sc.refusal; err == nil {
		err = c.withChoice(name, []string{"pair", sc.key, older, newer}, func() ([]artifact, error) {
			return c.findAlike(ctx, sc, name, older, newer)
		}, func(chosen []artifact) error {
			var other errgroup.Group
			other.Go(func() (err error) { old, err = c.distribution(ctx, name, older, chosen[0]); return err })
			var err error
			new, err = c.distribution(ctx, name, newer, chosen[len(chosen)-1])
			return cmp.Or(other.Wait(), err)
		})
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s %s and %s: %w", name, older, newer, err)
	}
	return old, new, nil
}

// NativeSources maps the path of each C, C++, Cython and Rust source in a
// release's sdist to its SHA-256. Tests, documentation and what Cython generated
// are left out, so a fix in native code can be told from a mere rebuild.
func (c *Client) NativeSources(ctx context.Context, name, version string, indexes []string) (map[string]string, error) {
	name, err := checkName(name)
	if err != nil {
		return nil, err
	}
	var sums map[string]string
	sc := c.scope(indexes)
	if err = sc.refusal; err == nil {
		err = c.withChoice(name, []string{"native", sc.key, version}, func() ([]artifact, error) {
			files, err := c.releaseFiles(ctx, sc, name, version)
			best := bestOfKind([][]simple.File{files}, sdist, byPreference)
			if best == nil {
				return nil, cmp.Or(err, ErrNoSdist)
			}
			return artifacts(best...), nil
		}, func(chosen []artifact) (err error) {
			sums, err = remember(c, c.cache.path("native", name, chosen[0].key()...), func() (found map[string]string, err error) {
				err = c.withDownload(ctx, chosen[0], func(file, _ string) error {
					found, err = layout.NativeSources(ctx, file)
					return err
				})
				return found, err
			})
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", name, version, err)
	}
	return sums, nil
}

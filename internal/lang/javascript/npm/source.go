package npm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/archive"
	"salve/internal/cachedir"
	"salve/internal/download"
)

const maxTarballBytes = 512 << 20

// Source returns the folder that holds a release's files, as they were published.
func (c *Client) Source(ctx context.Context, r Release) (string, error) {
	if slices.Contains(r.Registries, NoRegistry) {
		return "", ErrNotPublished
	}
	_, r.Hashes = strongest(r.Hashes)
	identity := strings.Join(r.Hashes, " ")
	if identity == "" {
		registry, err := c.registry(r)
		if err != nil {
			return "", err
		}
		identity = registry
	}
	sum := sha256.Sum256([]byte(r.Name + " " + r.Version + " " + identity))
	dir := filepath.Join(c.config.CacheDir, fmt.Sprintf("%x", sum[:16]))
	cachedir.Use(dir)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if c.config.Offline {
		return "", download.ErrOffline
	}
	select {
	case c.turns <- struct{}{}:
		defer func() { <-c.turns }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	defer cachedir.Use(dir)
	return dir, c.install(ctx, r, dir)
}

// install makes dir appear whole, or not at all.
func (c *Client) install(ctx context.Context, r Release, dir string) error {
	if err := os.MkdirAll(c.config.CacheDir, 0o700); err != nil {
		return err
	}
	work, err := os.MkdirTemp(c.config.CacheDir, "partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	tarball, unpacked := filepath.Join(work, "release.tgz"), filepath.Join(work, "files")
	if err := c.fetch(ctx, r, tarball); err != nil {
		return err
	}
	contents, err := archive.Unpack(ctx, tarball, unpacked, archive.DefaultLimits)
	if err != nil {
		return err
	}
	// The one top folder is "package" by custom only.
	at := slices.IndexFunc(contents.Files, func(file string) bool { return strings.Count(file, "/") == 1 && path.Base(file) == "package.json" })
	if at < 0 {
		return errors.New("its tarball holds no package.json")
	}
	if err := os.Rename(filepath.Join(unpacked, path.Dir(contents.Files[at])), dir); err != nil {
		if _, missing := os.Stat(dir); missing != nil { // else another process was first
			return err
		}
	}
	return nil
}

// fetch saves a release's tarball. With a digest to go by it tries the usual
// address first, which spares the package's listing.
func (c *Client) fetch(ctx context.Context, r Release, file string) error {
	registry, err := c.registry(r)
	if err != nil {
		return err
	}
	if len(r.Hashes) > 0 {
		err := c.save(ctx, registry, fmt.Sprintf("%s/%s/-/%s-%s.tgz", registry, r.Name, path.Base(r.Name), r.Version), r.Hashes, file)
		if !errors.Is(err, download.ErrNotFound) {
			return err
		}
	}
	found, err := c.list(ctx, registry, r.Name)
	if err != nil {
		return err
	}
	listed, ok := found.Versions[r.Version]
	if !ok {
		return fmt.Errorf("%s has no version %s of %s (%w)", download.Redact(registry), r.Version, r.Name, download.ErrNotFound)
	}
	if len(r.Hashes) == 0 {
		r.Hashes = Digests(listed.Dist.Integrity + " " + listed.Dist.Shasum)
	}
	return c.save(ctx, registry, listed.Dist.Tarball, r.Hashes, file)
}

func (c *Client) save(ctx context.Context, registry, address string, digests []string, file string) error {
	s, err := c.session()
	if err != nil {
		return err
	}
	algorithm, digests := strongest(digests)
	if len(digests) == 0 {
		return errors.New("neither the lockfile nor the registry gives a digest to check it by")
	}
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	sum := algorithm.new()
	_, err = s.download.Save(ctx, download.Request{URL: address, Header: s.settings.header(address, registry), Limit: maxTarballBytes}, io.MultiWriter(out, sum))
	if err := errors.Join(err, out.Close()); err != nil {
		return err
	}
	if !slices.Contains(digests, fmt.Sprintf("%s:%x", algorithm.name, sum.Sum(nil))) {
		return fmt.Errorf("%s does not match its integrity digest, so it is not the locked release", download.Redact(address))
	}
	return nil
}

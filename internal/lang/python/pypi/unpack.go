package pypi

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"salve/internal/cachedir"
	"salve/internal/download"
	"salve/internal/lang/python/pydist"
	"salve/internal/lang/python/pypi/layout"
)

const (
	maxFileSize = 4 << 30
	// Smaller downloads are over too soon for a progress bar of their own.
	progressBarSize = 10 << 20
	manifestFile    = "manifest"
)

func (c *Client) distribution(ctx context.Context, name, version string, a artifact) (*pydist.Distribution, error) {
	dir, release, err := c.unpacked(ctx, name, a)
	if err != nil {
		return nil, err
	}
	dist := &pydist.Distribution{
		Name: name, Version: version, Root: filepath.Join(dir, layout.SiteDir),
		Files: release.Files, Requires: release.Requires, EntryPoints: release.EntryPoints, Partial: release.Partial,
	}
	dist.Configures, dist.Unread = release.Configures, release.Unread
	for _, script := range release.Scripts {
		dist.Scripts = append(dist.Scripts, filepath.Join(dir, layout.ScriptsDir, script))
	}
	return dist, nil
}

func (c *Client) releaseDir(name string, a artifact) string {
	return c.cache.path("releases", name, a.key()...)
}

// unpacked returns the folder that holds an artifact's release, and its manifest.
func (c *Client) unpacked(ctx context.Context, name string, a artifact) (dir string, release *layout.Release, err error) {
	// Parts of a file cannot be checked against its digest, so they stand only for their URL.
	whole, parts := c.releaseDir(name, a), c.cache.path("releases", name, append(a.key(), a.URL, "parts")...)
	defer c.busy.lock(whole)()
	for _, dir := range []string{whole, parts} {
		cachedir.Use(dir)
		if release = readManifest(dir); release != nil {
			return dir, release, nil
		}
	}
	lay := layout.Wheel
	if kindOf(a.File) == sdist {
		lay = layout.Sdist
	}
	install := func(file, scratch string, unread []*zip.FileHeader) error {
		draft := filepath.Join(scratch, "release")
		if release, err = lay(ctx, name, file, draft); err != nil {
			return fmt.Errorf("%s: %w", a.Filename, err)
		}
		if dir = whole; len(unread) > 0 {
			dir = parts
			release.AddUnread(unread)
		}
		if err := writeManifest(draft, release); err != nil {
			return err
		}
		return publishRelease(draft, dir, scratch)
	}
	if err = errWhole; a.mayHoldBulk() {
		err = c.withParts(ctx, a, install)
	}
	if errors.Is(err, errWhole) {
		err = c.withDownload(ctx, a, func(file, scratch string) error { return install(file, scratch, nil) })
	}
	return dir, release, err
}

// publishRelease moves a draft into place. A damaged release there goes to scratch.
func publishRelease(draft, dir, scratch string) error {
	defer cachedir.Use(dir)
	if publish(draft, dir) == nil || readManifest(dir) != nil { // Another process may have won.
		return nil
	}
	_ = os.Rename(dir, filepath.Join(scratch, "damaged"))
	if err := publish(draft, dir); err != nil && readManifest(dir) == nil {
		return err
	}
	return nil
}

// withDownload passes use a verified copy of the artifact, and scratch space.
// Both are gone when it returns.
func (c *Client) withDownload(ctx context.Context, a artifact, use func(file, scratch string) error) error {
	scratch, remove, err := c.cache.scratch()
	if err != nil {
		return err
	}
	defer remove()
	file, err := os.Create(filepath.Join(scratch, "download"))
	if err != nil {
		return err
	}
	v := newVerifier(a)
	if err := cmp.Or(c.fetch(ctx, a, io.MultiWriter(file, v)), file.Close(), v.verify()); err != nil {
		return err
	}
	return use(file.Name(), scratch)
}

func (c *Client) fetch(ctx context.Context, a artifact, w io.Writer) error {
	path := localPath(a.URL)
	if path == "" {
		req := download.Request{URL: a.URL, Limit: maxFileSize}
		if a.Size > progressBarSize {
			req.Label = a.Filename
		}
		_, err := c.net.save(ctx, req, w)
		return err
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return cmp.Or(err, fmt.Errorf("%s is not a regular file of at most %d bytes", path, int64(maxFileSize)))
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, file)
	return errors.Join(err, file.Close())
}

// A manifest is one line of JSON and then the files, split by NUL bytes. For
// thousands of files that is far quicker to read than JSON alone.
type manifest struct {
	*layout.Release
	FileBytes int
}

func writeManifest(dir string, release *layout.Release) error {
	files := strings.Join(release.Files, "\x00")
	head, err := json.Marshal(manifest{release, len(files)})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, manifestFile), append(append(head, '\n'), files...), 0o600)
}

// readManifest returns nil when the release is absent or damaged.
func readManifest(dir string) *layout.Release {
	data, err := os.ReadFile(filepath.Join(dir, manifestFile))
	head, files, _ := bytes.Cut(data, []byte("\n"))
	var m manifest
	if err != nil || json.Unmarshal(head, &m) != nil || m.Release == nil || m.FileBytes != len(files) {
		return nil
	}
	if _, err := os.Stat(filepath.Join(dir, layout.SiteDir)); err != nil {
		return nil
	}
	if len(files) > 0 {
		m.Files = strings.Split(string(files), "\x00")
	}
	return m.Release
}

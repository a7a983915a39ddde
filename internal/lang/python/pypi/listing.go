package pypi

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"salve/internal/download"
	"salve/internal/lang/python/pypi/simple"
	"salve/internal/textfile"
)

const (
	listingLife    = 15 * time.Minute
	maxListingSize = 128 << 20
	// maxMemoListings bounds memory: a large listing takes megabytes.
	maxMemoListings = 32
)

// A listing is what a source held at one time. No files means no such package.
type listing struct {
	Fetched time.Time
	Files   []simple.File
}

func (l *listing) fresh() bool { return l != nil && time.Since(l.Fetched).Abs() < listingLife }

// list returns a package's files on one source. The caller must not change them.
func (c *Client) list(ctx context.Context, s source, name string) ([]simple.File, error) {
	if dir := localPath(s.url.String()); dir != "" {
		files, err := listLocal(dir, name)
		return simple.Of(name, files), err
	}
	page, label := s.url, "find-links"
	if !s.flat {
		page, label = *s.url.JoinPath(name + "/"), name
	}
	path := c.cache.path("listings", label, page.String())
	defer c.busy.lock(path)()
	known := c.listings.load(path)
	if !known.fresh() {
		files, err := c.fetchListing(ctx, s, page.String())
		switch {
		case err == nil:
			if !s.flat {
				files = simple.Of(name, files)
			}
			known = &listing{Fetched: time.Now(), Files: files}
			if err := c.storeListing(path, known); err != nil {
				return nil, err
			}
		case known == nil || ctx.Err() != nil:
			return nil, err
		case !errors.Is(err, download.ErrOffline):
			c.warnOnce(fmt.Sprintf("%s cannot be read, so its cached listings are used; newer releases may be missed", s))
		}
	}
	if s.flat {
		return simple.Of(name, known.Files), nil
	}
	return known.Files, nil
}

func (c *Client) fetchListing(ctx context.Context, s source, page string) ([]simple.File, error) {
	resp, err := c.net.get(ctx, download.Request{URL: page, Header: http.Header{"Accept": {simple.Accept}}, Limit: maxListingSize})
	if answer, ok := errors.AsType[*download.StatusError](err); ok {
		switch {
		case errors.Is(err, download.ErrNotFound), answer.Code == http.StatusForbidden && c.opensRoot(ctx, s):
			return nil, nil
		case answer.Code == http.StatusUnauthorized, answer.Code == http.StatusForbidden:
			return nil, fmt.Errorf("%w; check the index's credentials in your pip settings or .netrc", err)
		}
	}
	if err != nil {
		return nil, err
	}
	base, err := url.Parse(resp.URL)
	if err != nil {
		return nil, fmt.Errorf("%s redirected to a malformed URL", s)
	}
	files, err := simple.Parse(resp.Body, base)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", download.Redact(page), err)
	}
	return files, nil
}

// opensRoot tells an index on object storage, which answers 403 for a name
// that it lacks, from one that refuses us. It does not download the root page.
func (c *Client) opensRoot(ctx context.Context, s source) bool {
	_, err := c.net.get(ctx, download.Request{URL: s.url.JoinPath("/").String(), Limit: 1})
	return err == nil || errors.Is(err, download.ErrTooLarge)
}

// listLocal reads a page, a folder of files, or an index laid out in folders.
func listLocal(path, name string) ([]simple.File, error) {
	if strings.HasSuffix(path, ".html") {
		page, err := textfile.ReadBytes(path, maxListingSize)
		if err != nil {
			return nil, err
		}
		return simple.Parse(page, fileURL(path))
	}
	files, err := listLocal(filepath.Join(path, name, "index.html"), name)
	if err == nil {
		return files, nil
	}
	if errors.Is(err, textfile.ErrTooLarge) || errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	for _, dir := range []string{path, filepath.Join(path, name)} {
		entries, err := os.ReadDir(dir)
		if errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		for _, entry := range entries {
			if len(entry.Name()) > len(name) && strings.EqualFold(entry.Name()[:1], name[:1]) {
				files = append(files, simple.File{Filename: entry.Name(), URL: fileURL(filepath.Join(dir, entry.Name())).String()})
			}
		}
	}
	return slices.Clip(files), nil
}

func (c *Client) storeListing(path string, l *listing) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(l); err != nil {
		return err
	}
	c.listings.keep(path, l)
	return c.cache.write(path, data.Bytes())
}

// A listingMemo keeps a few decoded listings in front of the cache.
type listingMemo struct {
	mu   sync.Mutex
	kept map[string]*listing
}

// load returns nil when nothing readable is cached.
func (m *listingMemo) load(path string) *listing {
	m.mu.Lock()
	l := m.kept[path]
	m.mu.Unlock()
	if l != nil {
		return l
	}
	data, err := os.ReadFile(path)
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&l) != nil {
		return nil
	}
	m.keep(path, l)
	return l
}

func (m *listingMemo) keep(path string, l *listing) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.kept == nil || len(m.kept) == maxMemoListings {
		m.kept = map[string]*listing{}
	}
	m.kept[path] = l
}

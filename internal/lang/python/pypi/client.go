// Package pypi gets Python releases from the user's package indexes, and
// resolves requirements against them. It never runs any of their code.
package pypi

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"salve/internal/lang/python/pypi/settings"
	"salve/internal/status"
)

var (
	// ErrIndexNotAllowed is wrapped by the error for a package that may come
	// from an index which only the project names.
	ErrIndexNotAllowed = errors.New("only the project names its index")
	// ErrNotListed is wrapped by the error for a package or a version that no
	// index has a wheel or an sdist of.
	ErrNotListed = errors.New("no wheel or sdist is on the package index")
	// ErrHashMismatch is wrapped by the error for a file that is not the one
	// that the index or the lockfile describes.
	ErrHashMismatch = errors.New("hash mismatch")
	// ErrNoSdist is wrapped by NativeSources' error for a release of wheels alone.
	ErrNoSdist = errors.New("the release has no sdist")
)

// Config sets up a Client.
type Config struct {
	// CacheDir is made on first use. Processes can share it.
	CacheDir string
	// Offline limits the client to its cache and to indexes on disk.
	Offline bool
	// AllowIndexes may be contacted when a project names them.
	AllowIndexes []string
	Status       status.Sink
}

// A Client is safe for concurrent use.
type Client struct {
	cache  *cache
	net    *network
	status status.Sink
	// sources are the user's own, in order of priority. A project may name
	// those, and the permitted ones.
	sources, permitted []source

	busy     keyedMutex
	listings listingMemo
	warned   sync.Map
}

// New reads the user's pip and uv settings. It makes no request.
func New(config Config) (*Client, error) {
	if config.CacheDir == "" {
		return nil, errors.New("no cache folder is set for Python packages")
	}
	dir, err := filepath.Abs(config.CacheDir)
	if err != nil {
		return nil, err
	}
	user, err := settings.Load()
	if err != nil {
		return nil, fmt.Errorf("reading your pip and uv settings: %w", err)
	}
	c := &Client{cache: &cache{dir: filepath.Join(dir, cacheFormat)}, status: cmp.Or(config.Status, status.Discard)}
	pages, pageErr := parseSources(user.FindLinks)
	indexes, indexErr := parseSources(user.Indexes)
	explicit, explicitErr := parseSources(user.Explicit)
	if err := cmp.Or(pageErr, indexErr, explicitErr); err != nil {
		return nil, fmt.Errorf("in your pip or uv settings: %w", err)
	}
	allowed, err := parseSources(config.AllowIndexes)
	if err != nil {
		return nil, fmt.Errorf("--allow-index: %w", err)
	}
	for i := range pages {
		pages[i].flat = true
	}
	c.sources = distinctSources(slices.Concat(pages, indexes))
	c.permitted = slices.Concat(c.sources, explicit, allowed)
	c.net = newNetwork(config, user, slices.Concat(pages, indexes, explicit, allowed))
	return c, nil
}

func (c *Client) warnOnce(message string) {
	if _, again := c.warned.LoadOrStore(message, true); !again {
		c.status.Warn(message)
	}
}

// Package npm downloads releases from the user's npm registry. It checks them
// against the lockfile's digests, and runs none of their scripts.
package npm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"salve/internal/download"
	"salve/internal/lang/javascript/ecosystem"
	"salve/internal/status"
	"salve/internal/version"
)

const (
	parallelDownloads = 16
	maxListingBytes   = 128 << 20
)

var (
	// ErrNotPublished is the error for a package that no registry holds.
	ErrNotPublished = errors.New("it is installed from git or an archive, whose code may differ from the published release")
	// ErrNotAllowed is wrapped by the error for a release on a registry that only the project names.
	ErrNotAllowed = errors.New("your npm settings do not name")
)

// Config says how a Client works.
type Config struct {
	// CacheDir keeps unpacked releases.
	CacheDir string
	Offline  bool
	// AllowRegistries are those that only a project names, and that may be asked.
	AllowRegistries []string
	Status          status.Sink
}

// A Client is safe for concurrent use. It reads the user's settings when it
// first needs them.
type Client struct {
	config   Config
	session  func() (*session, error)
	fallback func() (string, error)
	turns    chan struct{}
	listings sync.Map // of func() (listing, error), by address
}

type session struct {
	settings settings
	download *download.Client
}

// New returns a Client.
func New(config Config) *Client {
	if config.Status == nil {
		config.Status = status.Discard
	}
	return &Client{
		config: config, fallback: sync.OnceValues(askClient), turns: make(chan struct{}, parallelDownloads),
		session: sync.OnceValues(func() (*session, error) {
			found, err := userSettings()
			if err != nil {
				return nil, err
			}
			client, err := found.httpClient()
			return &session{found, &download.Client{Offline: config.Offline, Status: config.Status, HTTP: client}}, err
		}),
	}
}

// A Release is one version of a package.
type Release struct {
	Name, Version string
	// Hashes are the lockfile's digests, each "algorithm:hex".
	Hashes []string
	// Registries are those that the project names for it. They are untrusted.
	Registries []string
}

var (
	validName    = regexp.MustCompile(`^(@[\w~-][\w.~-]*/)?[\w~-][\w.~!*'()-]*$`)
	validVersion = regexp.MustCompile(`^\d[\w.+-]*$`)
)

// registry returns the registry to ask for a release. The user's own serves in
// place of another only where a digest can tell the release from a namesake.
func (c *Client) registry(r Release) (string, error) {
	if !validName.MatchString(r.Name) || r.Version != "" && !validVersion.MatchString(r.Version) {
		return "", fmt.Errorf("%.80q is not a name and version that a registry can hold", r.Name+"@"+r.Version)
	}
	s, err := c.session()
	if err != nil {
		return "", err
	}
	for _, named := range r.Registries {
		if slices.ContainsFunc(c.config.AllowRegistries, func(allowed string) bool { return sameRegistry(allowed, named) }) {
			return strings.TrimRight(named, "/"), nil
		}
	}
	own := s.settings[ScopeKey(r.Name)]
	if own == "" {
		own = s.settings["registry"]
	}
	if own == "" {
		if own, err = c.fallback(); err != nil {
			return "", err
		}
	}
	for _, named := range r.Registries {
		if len(r.Hashes) == 0 && !sameRegistry(own, named) {
			return "", fmt.Errorf("the project takes it from %s, which %w; add --allow-index with that address", download.Redact(named), ErrNotAllowed)
		}
	}
	return strings.TrimRight(own, "/"), nil
}

func sameRegistry(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }

// A listing is a registry's record of a package.
type listing struct {
	Versions map[string]struct {
		Dist struct{ Tarball, Integrity, Shasum string }
	}
}

// Listing returns the registry's record of a package: JSON whose "versions" have what an
// installer needs of each release's package.json.
func (c *Client) Listing(ctx context.Context, name string) ([]byte, error) {
	registry, err := c.registry(Release{Name: name})
	if err != nil {
		return nil, err
	}
	return c.getListing(ctx, registry, listingAddress(registry, name))
}

func listingAddress(registry, name string) string {
	return registry + "/" + strings.Replace(name, "/", "%2f", 1)
}

func (c *Client) getListing(ctx context.Context, registry, address string) ([]byte, error) {
	s, err := c.session()
	if err != nil {
		return nil, err
	}
	header := s.settings.header(address, registry)
	header.Set("Accept", "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8")
	resp, err := s.download.Get(ctx, download.Request{URL: address, Header: header, Limit: maxListingBytes})
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}

func (c *Client) list(ctx context.Context, registry, name string) (listing, error) {
	address := listingAddress(registry, name)
	get, _ := c.listings.LoadOrStore(address, sync.OnceValues(func() (found listing, err error) {
		body, err := c.getListing(ctx, registry, address)
		if err != nil {
			return found, err
		}
		if err := json.Unmarshal(body, &found); err != nil {
			return found, download.AsFault(fmt.Errorf("%s did not answer as an npm registry does; check the registry in your npm settings", download.Redact(address)))
		}
		return found, nil
	}))
	found, err := get.(func() (listing, error))()
	if ctx.Err() != nil {
		c.listings.Delete(address) // the next caller may have more time
	}
	return found, err
}

// Before returns the release that comes before a version: the highest lower one,
// passing over prereleases unless the version is one.
func (c *Client) Before(ctx context.Context, r Release) (string, error) {
	registry, err := c.registry(r)
	if err != nil {
		return "", err
	}
	found, err := c.list(ctx, registry, r.Name)
	if err != nil {
		return "", err
	}
	lower := func(a, b string) bool {
		order, err := version.Compare(ecosystem.NPM, a, b)
		return err == nil && order < 0
	}
	best := ""
	for v := range found.Versions {
		if lower(v, r.Version) && (!strings.Contains(v, "-") || strings.Contains(r.Version, "-")) && (best == "" || lower(best, v)) {
			best = v
		}
	}
	if best == "" {
		return "", fmt.Errorf("the registry has no release of %s before %s", r.Name, r.Version)
	}
	return best, nil
}
